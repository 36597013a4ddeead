"""One file of a target: its bytes, read once, and their lazily parsed forms."""

import contextlib
import hashlib
import stat
from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from tokspec.errors import TokspecError
from tokspec.files.cache import SequenceKey
from tokspec.files.families import JSON_FAMILIES, FileFamily
from tokspec.files.json_parsing import JsonParseResult, find_duplicate_keys, parse_json
from tokspec.files.limits import MAX_FILE_BYTES, MAX_JSON_VALUES, MAX_LINES
from tokspec.files.model_lists import ModelLists, read_model_lists
from tokspec.files.problems import Problem, ProblemKind, detect_placeholder, diagnose_decode_error
from tokspec.files.sentencepiece_model import load_processor

_CHUNK_BYTES = 1 << 16


class Document:
    """A file's bytes and the name that findings report. Parsing is lazy."""

    def __init__(self, name: str, data: bytes, family: FileFamily) -> None:
        self.name = name
        self.data = data
        self.family = family

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def cache_key(self) -> Hashable:
        return self.family, SequenceKey(self.data)

    @property
    def is_json(self) -> bool:
        return self.family in JSON_FAMILIES

    @cached_property
    def model_lists(self) -> ModelLists | None:
        """The separately parsed vocabulary and merges, or None.

        If present, the file is standard JSON, and only `value` parses all of it.
        """
        may_be_tokenizer = self.family in (FileFamily.TOKENIZER, FileFamily.OTHER_JSON)
        return read_model_lists(self.data) if may_be_tokenizer else None

    @cached_property
    def parsed_json(self) -> JsonParseResult:
        return parse_json(self.data)

    @property
    def value(self) -> Any:
        """The JSON value as Python parses it, of any type. None if there is a `problem`."""
        return self.parsed_json.value

    @property
    def outline(self) -> Any:
        """Like `value`, but a tokenizer's vocabulary and merges may be None."""
        return self.model_lists.outline if self.model_lists else self.value

    @property
    def strict_problem(self) -> Problem | None:
        """The reason why tokenizers rejects JSON that Python accepts, or None."""
        return None if self.model_lists else self.parsed_json.strict_problem

    @cached_property
    def duplicate_keys(self) -> list[str]:
        """The JSON pointers of the keys that occur more than once in their object."""
        if self.model_lists:
            return find_duplicate_keys(self.model_lists.remainder, self.outline)
        return [] if self.parsed_json.problem else find_duplicate_keys(self.data, self.value)

    @cached_property
    def text(self) -> str:
        """The text as Python's `open` reads it. Requires that `problem` is None."""
        return self.data.decode("utf-8").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def sentencepiece(self) -> Any:
        """The file as a `SentencePieceProcessor`, or None if that library rejects it."""
        return load_processor(self.data)

    @cached_property
    def problem(self) -> Problem | None:
        """The reason why `data` is not valid syntax for `family`, or None."""
        if self.is_json:
            return None if self.model_lists else self.parsed_json.problem
        if self.family is FileFamily.NOT_COVERED:
            return None
        if problem := detect_placeholder(self.data):
            return problem
        if self.family is FileFamily.SENTENCEPIECE:
            detail = "the file is not a complete SentencePiece model"
            return (
                Problem(ProblemKind.INVALID_SENTENCEPIECE, detail)
                if self.sentencepiece is None
                else None
            )
        try:
            self.data.decode("utf-8")
        except UnicodeDecodeError as error:
            return diagnose_decode_error(error)
        return None


def read_file(path: Path) -> bytes:
    """Return the bytes of the regular file `path`. Its type and size are checked first."""
    with translate_os_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TokspecError(f"{path} is not a regular file")
        check_size(str(path), status.st_size)
        return path.read_bytes()


@contextlib.contextmanager
def translate_os_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` from reading `path` into a `TokspecError`."""
    try:
        yield
    except FileNotFoundError:
        if path.is_symlink():
            raise TokspecError(f"{path} links to {path.readlink()}, which is missing") from None
        raise TokspecError(f"{path}: no such file or directory") from None
    except OSError as error:
        raise TokspecError(f"cannot read {path}: {error.strerror}") from None


def check_length(document: Document) -> None:
    """Reject a `document` that is within the size limit but would parse to gigabytes."""
    if document.is_json:
        max_count, delimiters, noun = MAX_JSON_VALUES, b",[{", "commas and brackets"
    else:
        max_count, delimiters, noun = MAX_LINES, b"\n", "lines"
    if _exceeds_count(document.data, delimiters, max_count):
        raise TokspecError(f"{document.name} is too large: it has over {max_count:,} {noun}")


def _exceeds_count(data: bytes, delimiters: bytes, max_count: int) -> bool:
    """Return whether `data` has more than `max_count` bytes from `delimiters`.

    Counting stops as soon as the remaining bytes cannot change the result.
    """
    ignored_bytes = bytes(byte for byte in range(256) if byte not in delimiters)
    count = start = 0
    while count <= max_count < count + len(data) - start:
        count += len(data[start : (start := start + _CHUNK_BYTES)].translate(None, ignored_bytes))
    return count > max_count


def check_size(name: str, size: int) -> None:
    """Raise `TokspecError` if the file `name`, of `size` bytes, exceeds `MAX_FILE_BYTES`."""
    if size > MAX_FILE_BYTES:
        raise TokspecError(
            f"{name} is too large: it has {size:,} bytes, "
            f"and the limit is {MAX_FILE_BYTES // 2**20} MiB"
        )
