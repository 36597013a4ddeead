"""Read tensor shapes from the headers of a model's safetensors files."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

import msgspec

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.problems import ProblemKind, detect_placeholder
from tokspec.files.ranges import RangedFile
from tokspec.files.targets import Target

MAX_HEADER_BYTES = 100_000_000  # the format's own limit, also applied to an index
MAX_SHARDS = 16  # shards with a selected tensor, or all if there is no index
_INITIAL_READ_BYTES = 2**16
_LENGTH_BYTES = 8
T = TypeVar("T")


class TensorHeader(msgspec.Struct, frozen=True):
    file: str
    name: str
    shape: tuple[int, ...]


class _Entry(msgspec.Struct):
    shape: tuple[int, ...]


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


def read_tensors(
    target: Target, stem: str, is_selected: Callable[[str], object]
) -> list[TensorHeader] | None:
    """Return the selected tensors of `STEM.safetensors` or its shards, or None if neither exists.

    Raise `IncompleteCheckError` if a header or the index is corrupt or exceeds a limit, and
    `TokspecError` if the weights were not downloaded: a shard is missing or is a Git LFS pointer.
    """
    files = _select_files(target, stem, is_selected)
    if files is None:
        return None
    if len(files) > MAX_SHARDS:
        raise IncompleteCheckError(f"more than {MAX_SHARDS} shards would have to be read")
    return [
        TensorHeader(file, name, _decode_json(entry, _Entry, file).shape)
        for file in files
        for name, entry in _read_header(target.open_ranged_file(file)).items()
        if is_selected(name)
    ]


def _select_files(
    target: Target, stem: str, is_selected: Callable[[str], object]
) -> list[str] | None:
    """Return the safetensors files that may hold a selected tensor, or None if none exist."""
    unsharded, index = f"{stem}.safetensors", f"{stem}.safetensors.index.json"
    if unsharded in target.names:
        return [unsharded]
    if index not in target.names:
        shard = re.compile(rf"{stem}-\d+-of-\d+\.safetensors")
        return sorted(filter(shard.fullmatch, target.names)) or None
    file = target.open_ranged_file(index)
    if file.size > MAX_HEADER_BYTES:
        raise IncompleteCheckError(f"{index} is larger than {MAX_HEADER_BYTES:,} bytes")
    weight_map = _decode_json(file.read(0, file.size), _Index, index).weight_map
    files = sorted({weight_map[name] for name in weight_map if is_selected(name)})
    # Only listed names are opened, which prevents path traversal.
    if missing := [name for name in files if name not in target.names]:
        raise TokspecError(f"{index} names {missing[0]}, which is not in the directory")
    return files


def _read_header(file: RangedFile) -> Mapping[str, msgspec.Raw]:
    """Return the undecoded JSON entry of each tensor in the safetensors `file`, by name."""
    start = file.read(0, _INITIAL_READ_BYTES)
    end = _LENGTH_BYTES + int.from_bytes(start[:_LENGTH_BYTES], "little")
    if end > min(file.size, MAX_HEADER_BYTES):
        problem = detect_placeholder(start)
        cause = problem.detail if problem else "its header is truncated, or it has another format"
        is_absent = problem is not None and problem.cause is ProblemKind.LFS_POINTER
        error_type = TokspecError if is_absent else IncompleteCheckError
        raise error_type(f"{file.name} cannot be read: {cause}")
    data = start[:end] + file.read(len(start), max(end - len(start), 0))
    return _decode_json(data[_LENGTH_BYTES:], dict[str, msgspec.Raw], file.name)


def _decode_json(data: bytes | msgspec.Raw, result_type: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(data, type=result_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise IncompleteCheckError(f"{name} cannot be read: {error}") from None
