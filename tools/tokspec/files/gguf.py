"""The header of a GGUF file: its keys and its list of tensors. The weights are never read."""

import array
import contextlib
import enum
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.limits import MAX_FILE_BYTES, MAX_GGUF_ENTRIES, MAX_GGUF_STRINGS
from tokspec.files.problems import Problem, ProblemKind, detect_placeholder
from tokspec.files.ranges import RangedFile
from tokspec.formatting import quote_text

MAGIC = b"GGUF"
SPLIT_NUMBER, SPLIT_COUNT, SPLIT_TENSORS = "split.no", "split.count", "split.tensors.count"
_VERSIONS = (2, 3)  # version 1 has 32-bit counts
_LEGACY_MAGICS = (b"lmgg", b"fmgg", b"tjgg")  # GGML, GGMF and GGJT
_MAX_DIMENSIONS = 4
_MAX_COUNT = 2**30  # llama.cpp accepts no larger count or length
_INITIAL_READ_BYTES = 2**18
_PART_NAME = re.compile(r"(?P<stem>.*)-(?P<number>\d{5})-of-(?P<count>\d{5})\.gguf", re.DOTALL)
_LENGTH = struct.Struct("<Q")


class ValueType(enum.StrEnum):
    """The GGUF value types, in the order of their type codes."""

    U8 = "u8"
    I8 = "i8"
    U16 = "u16"
    I16 = "i16"
    U32 = "u32"
    I32 = "i32"
    F32 = "f32"
    BOOL = "bool"
    STRING = "string"
    ARRAY = "array"
    U64 = "u64"
    I64 = "i64"
    F64 = "f64"


VALUE_TYPES = tuple(ValueType)
# The format characters of `struct` and `array`.
NUMBER_FORMATS = {
    kind: letter for kind, letter in zip(VALUE_TYPES, "BbHhIifB  Qqd", strict=True) if letter != " "
}


class GgufValue(msgspec.Struct, frozen=True):
    """A metadata value. String bytes that are not UTF-8 are kept as lone surrogates."""

    kind: ValueType  # of the members, in an array
    is_array: bool
    content: Any

    @property
    def type_name(self) -> str:
        return f"{self.kind}[]" if self.is_array else str(self.kind)


class Tensor(msgspec.Struct, frozen=True):
    name: str
    shape: tuple[int, ...]  # the length of a row comes first
    type_code: int
    offset: int  # from the start of the weights


class GgufHeader(msgspec.Struct, frozen=True):
    """The header of one file. If `problem` is set, it has no values or tensors."""

    name: str
    file_size: int
    values: dict[str, GgufValue] = {}
    tensors: list[Tensor] = []
    keys_end: int = 0  # in bytes
    end: int = 0
    problem: Problem | None = None

    def get(self, key: str, type_name: str) -> Any:
        """Return the content of `key` if its type is `type_name`, otherwise None."""
        value = self.values.get(key)
        return value.content if value and value.type_name == type_name else None

    def to_json(self) -> dict[str, Any]:
        """Return the metadata in the form of the schema gguf/v1."""

        def replace_surrogates(member: Any) -> Any:
            is_text = isinstance(member, str)
            return member.encode(errors="replace").decode() if is_text else member

        return {
            replace_surrogates(key): [*map(replace_surrogates, value.content)]
            if value.is_array
            else replace_surrogates(value.content)
            for key, value in self.values.items()
        }


class Gguf(msgspec.Struct, frozen=True):
    """The files of a GGUF model. The first has the metadata, and any others only tensors."""

    file: RangedFile
    header: GgufHeader
    other_parts: dict[str, GgufHeader | None] = {}  # by name; None for one that is missing


def read_gguf(file: RangedFile) -> Gguf:
    """Read the headers of the model in `file`.

    `file` may be any part of a split model, if the first part is in the same directory.
    """
    name_match = _PART_NAME.fullmatch(file.name)
    if name_match and int(name_match["number"]) > 1:
        file = (
            file.open_sibling(format_part_name(name_match["stem"], 1, int(name_match["count"])))
            or file
        )
    header = read_header(file)
    count = header.get(SPLIT_COUNT, "u16") or 1
    parts: dict[str, GgufHeader | None] = {}
    if name_match and file.name == format_part_name(name_match["stem"], 1, count):
        for number in range(2, count + 1):
            part = file.open_sibling(name := format_part_name(name_match["stem"], number, count))
            parts[name] = read_header(part) if part else None
            if part is None:
                break
    return Gguf(file, header, parts)


@contextlib.contextmanager
def provide_local_path(gguf: Gguf) -> Iterator[Path]:
    """Yield a local path from which the vocabulary of `gguf` can be loaded.

    For a file on the hub, this is a temporary copy with only the metadata.
    """
    if gguf.file.path:
        yield gguf.file.path
        return
    data = gguf.file.read(0, gguf.header.keys_end or _INITIAL_READ_BYTES)
    if not gguf.header.problem:
        key = _LENGTH.pack(len(SPLIT_COUNT)) + SPLIT_COUNT.encode()
        data = data[:8] + _LENGTH.pack(0) + data[16:].replace(key, key.upper())  # disable splitting
    import tempfile  # slow to import, and seldom needed

    with tempfile.TemporaryDirectory(prefix="tokspec-") as directory:
        (path := Path(directory, "vocabulary.gguf")).write_bytes(data)
        yield path


def format_part_name(stem: str, number: int, count: int) -> str:
    """Return the file name of part `number` of a GGUF model split into `count` files."""
    return f"{stem}-{number:05}-of-{count:05}.gguf"


def read_header(file: RangedFile) -> GgufHeader:
    """Return the header of `file`. Raise `TokspecError` if it exceeds a limit."""
    try:
        return _HeaderParser(file).parse_header()
    except _HeaderError as error:
        return GgufHeader(file.name, file.size, problem=error.args[0])


class _HeaderError(Exception): ...


class _HeaderParser:
    """Parses a header of unknown length, reading ahead by half of the bytes read so far."""

    def __init__(self, file: RangedFile) -> None:
        self._file = file
        self._data = file.read(0, _INITIAL_READ_BYTES)
        self._offset = 0
        self._section = "the 24-byte preamble"
        self._strings_left = MAX_GGUF_STRINGS

    def parse_header(self) -> GgufHeader:
        self._check_format()
        tensor_count = self._read_count("tensors", min_item_size=24, limit=MAX_GGUF_ENTRIES)
        values: dict[str, GgufValue] = {}
        for _ in range(self._read_count("keys", min_item_size=13, limit=MAX_GGUF_ENTRIES)):
            self._section = "the list of keys"
            (key,) = self._read_strings(1)
            if key in values:
                raise self._create_invalid_error(f"the key {quote_text(key)} occurs twice")
            self._section = f"the key {quote_text(key)}"
            values[key] = self._read_value()
        self._section, keys_end = "the list of tensors", self._offset
        tensors = [self._read_tensor() for _ in range(tensor_count)]
        return GgufHeader(self._file.name, self._file.size, values, tensors, keys_end, self._offset)

    def _check_format(self) -> None:
        """Consume the magic number and version. Raise unless little-endian GGUF 2 or 3."""
        if not MAGIC.startswith(self._data[:4]) or not self._data:
            if problem := detect_placeholder(self._data):
                raise _HeaderError(problem)
            if self._data[:4] in _LEGACY_MAGICS:
                raise self._create_unsupported_error(
                    "this is a GGML file, the format that GGUF replaced"
                )
            raise self._create_invalid_error('the file does not start with "GGUF"')
        self._read_bytes(4)
        version = self._read_bytes(4)
        if int.from_bytes(version, "big") in (1, *_VERSIONS):
            cause, detail = ProblemKind.UNSUPPORTED_GGUF, "the file is big-endian"
            raise _HeaderError(Problem(cause, detail, is_big_endian=True))
        if (number := int.from_bytes(version, "little")) not in _VERSIONS:
            raise self._create_unsupported_error(f"the file has GGUF version {number}, not 2 or 3")

    def _read_value(self) -> GgufValue:
        kind = self._read_type()
        if kind is not ValueType.ARRAY:
            (content,) = self._read_elements(kind, 1)
            return GgufValue(kind, False, bool(content) if kind is ValueType.BOOL else content)
        if (kind := self._read_type()) is ValueType.ARRAY:
            raise self._create_invalid_error(f"{self._section} contains nested arrays")
        size = struct.calcsize(NUMBER_FORMATS.get(kind, "Q"))
        return GgufValue(kind, True, self._read_elements(kind, self._read_count("members", size)))

    def _read_type(self) -> ValueType:
        if (code := self._read_number("<I")) >= len(VALUE_TYPES):
            raise self._create_invalid_error(
                f"{self._section} has the type {code}, which is not a GGUF value type"
            )
        return VALUE_TYPES[code]

    def _read_elements(self, kind: ValueType, count: int) -> Any:
        if kind is ValueType.STRING:
            return self._read_strings(count)
        numbers = array.array(NUMBER_FORMATS[kind])
        numbers.frombytes(self._read_bytes(count * numbers.itemsize))
        if sys.byteorder == "big":
            numbers.byteswap()
        return numbers

    def _read_strings(self, count: int) -> list[str]:
        """Read `count` strings. This is the hot loop, so its state is in local variables."""
        self._strings_left -= count
        if self._strings_left < 0:
            raise self._create_size_error(f"declares over {MAX_GGUF_STRINGS:,} strings")
        strings: list[str] = []
        append, unpack_length = strings.append, _LENGTH.unpack_from
        data, offset, buffer_size = self._data, self._offset, len(self._data)
        for _ in range(count):
            start = offset + 8
            if (
                start > buffer_size
                or (offset := start + unpack_length(data, offset)[0]) > buffer_size
            ):
                self._offset = start - 8
                self._read_bytes(self._read_count("bytes in a string", min_item_size=1))
                data, offset, buffer_size = self._data, self._offset, len(self._data)
            append(data[start:offset].decode("utf-8", "surrogateescape"))
        self._offset = offset
        return strings

    def _read_tensor(self) -> Tensor:
        (name,) = self._read_strings(1)
        if (dimensions := self._read_number("<I")) > _MAX_DIMENSIONS:
            raise self._create_invalid_error(
                f"the tensor {quote_text(name)} declares {dimensions:,} dimensions"
            )
        shape = tuple(self._read_number("<q") for _ in range(dimensions))
        return Tensor(name, shape, self._read_number("<I"), self._read_number("<Q"))

    def _read_count(self, noun: str, min_item_size: int, limit: int = _MAX_COUNT) -> int:
        """Read a 64-bit count of `noun`. Raise if it exceeds `limit` or the file size."""
        count = self._read_number("<Q")
        section = "the header" if self._offset <= 24 else self._section
        if count > _MAX_COUNT or (count > limit and count * min_item_size > self._file.size):
            raise self._create_invalid_error(f"{section} declares {count:,} {noun}")
        if self._offset + count * min_item_size > self._file.size:
            raise self._create_truncated_error(f"{section} declares {count:,} {noun}")
        if count > limit:
            raise self._create_size_error(f"declares {count:,} {noun}, and the limit is {limit:,}")
        return count

    def _read_number(self, layout: str) -> int:
        number: int = struct.unpack(layout, self._read_bytes(struct.calcsize(layout)))[0]
        return number

    def _read_bytes(self, length: int) -> bytes:
        """Consume `length` bytes, reading more of the file into the buffer if needed."""
        start, end, buffer_size = self._offset, self._offset + length, len(self._data)
        if buffer_size < end <= self._file.size:
            if end > MAX_FILE_BYTES:
                raise self._create_size_error(f"is over {MAX_FILE_BYTES // 2**20} MiB")
            self._data += self._file.read(buffer_size, max(end - buffer_size, buffer_size // 2))
        if end > len(self._data):
            raise self._create_truncated_error(f"{self._section} is incomplete")
        self._offset = end
        return self._data[start:end]

    def _create_truncated_error(self, detail: str) -> _HeaderError:
        message = f"the file ends after {self._file.size:,} bytes, but {detail}"
        return _HeaderError(Problem(ProblemKind.CUT_OFF, message))

    def _create_invalid_error(self, detail: str) -> _HeaderError:
        return _HeaderError(Problem(ProblemKind.INVALID_GGUF, detail))

    def _create_unsupported_error(self, detail: str) -> _HeaderError:
        return _HeaderError(Problem(ProblemKind.UNSUPPORTED_GGUF, detail))

    def _create_size_error(self, detail: str) -> TokspecError:
        return TokspecError(f"{self._file.name} is too large or damaged: its header {detail}")
