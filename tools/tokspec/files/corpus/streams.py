"""Decompression, decoding and line reading, with their errors as messages for the user."""

import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from tokspec.errors import TokspecError
from tokspec.files.documents import translate_os_errors

MAX_RECORD_LENGTH = 10_000_000  # characters in a line or a record; docs/limits.md states it
_GZIP_MAGIC = b"\x1f\x8b"

# A decoded value, after its `Record.number` and its location for error messages.
Row = tuple[int, str, Any]


@contextlib.contextmanager
def translate_read_errors(name: str) -> Iterator[None]:
    """Raise I/O, gzip and UTF-8 errors as a `TokspecError` about the file `name`."""
    with translate_os_errors(Path(name)):
        try:
            yield
        except UnicodeDecodeError as error:
            invalid = error.object[error.start : error.end].hex(" ")
            raise TokspecError(
                f"{name} is not UTF-8 (it has the byte {invalid}): save it as UTF-8"
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TokspecError(f"{name} is a corrupt or truncated gzip file: {error}") from None


def decompress_stream(file: BinaryIO) -> BinaryIO:
    """Return a stream of the content from its start: `file` itself unless it is gzipped."""
    file.seek(0)
    is_gzipped = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    file.seek(0)
    return cast(BinaryIO, gzip.GzipFile(fileobj=file)) if is_gzipped else file


def decode_stream(stream: BinaryIO, newline: str | None = None) -> TextIO:
    return io.TextIOWrapper(stream, encoding="utf-8-sig", newline=newline)


def iter_lines(file: TextIO, name: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number and its line ending."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_LENGTH + 2), ""), 1):
        if len(line) > MAX_RECORD_LENGTH and len(line.rstrip("\r\n")) > MAX_RECORD_LENGTH:
            raise create_length_error(f"{name}:{number}")
        yield number, line


def create_length_error(location: str) -> TokspecError:
    return TokspecError(f"{location} is longer than {MAX_RECORD_LENGTH:,} characters")
