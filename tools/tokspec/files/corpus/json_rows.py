"""Stream the values of JSON Lines and JSON files.

The `json` module decodes each value. ijson is unsuitable for arrays: its C backend replaces an
unpaired surrogate with `?`, which would change the text under test, and it gives no line numbers.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from tokspec.errors import TokspecError
from tokspec.files.corpus.records import is_message
from tokspec.files.corpus.streams import MAX_RECORD_LENGTH, Row, create_length_error, iter_lines

_READ_LENGTH = 1 << 16
_MAX_LITERAL_LENGTH = 12  # an escaped surrogate pair
_NON_WHITESPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder()


def iter_jsonl_rows(file: TextIO, name: str) -> Iterator[Row]:
    """Yield the line number, error location and JSON value of each non-blank line."""
    for number, line in iter_lines(file, name):
        if not line.strip():
            continue
        try:
            value = _DECODER.decode(line.removesuffix("\n"))
        except (ValueError, RecursionError) as error:
            is_unclosed = isinstance(error, json.JSONDecodeError) and error.pos == len(error.doc)
            hint = "; if values span lines, pass --texts-format json" if is_unclosed else ""
            raise TokspecError(
                f"{name}:{number}: the line is not valid JSON ({_describe_error(error)}){hint}"
            ) from None
        yield number, f"{name}:{number}", value


def iter_json_rows(file: TextIO, name: str, allow_chats: bool) -> Iterator[Row]:
    """Yield the elements of a top-level array, or each value of a sequence such as JSON Lines.

    With `allow_chats`, an array that starts with a message is one chat, not an array of records.
    """
    scanner = _JsonScanner(file, name)
    if scanner.peek_character() == "[" and not (allow_chats and scanner.is_at_chat()):
        yield from _iter_elements(scanner, name)
        return
    while scanner.peek_character():
        yield scanner.line, f"{name}:{scanner.line}", scanner.read_value()


def _iter_elements(scanner: "_JsonScanner", name: str) -> Iterator[Row]:
    """Yield the number, error location and value of each element of a top-level array."""
    scanner.skip_character("[")
    number = 0
    while scanner.peek_character() != "]":
        if number:
            scanner.skip_character(",")
            scanner.peek_character()
        number += 1
        yield number, f"{name}:{scanner.line} (record {number})", scanner.read_value()
    scanner.skip_character("]")
    if scanner.peek_character():
        raise TokspecError(
            f"{name}:{scanner.line}: data follows the top-level array; "
            "for one message list per line, pass --texts-format jsonl"
        )


class _JsonScanner:
    """A sliding buffer that holds at least the current value."""

    def __init__(self, file: TextIO, name: str) -> None:
        self.line = 1
        self._file = file
        self._name = name
        self._buffer = ""
        self._offset = 0

    def peek_character(self) -> str:
        """Skip whitespace and return the next character, or "" at the end of the file."""
        while not (match := _NON_WHITESPACE.search(self._buffer, self._offset)):
            self._advance_to(len(self._buffer))
            if not self._extend_buffer():
                return ""
        self._advance_to(match.start())
        return match.group()

    def skip_character(self, expected: str) -> None:
        if (actual := self.peek_character()) != expected:
            description = repr(actual) if actual else "the end of the file"
            raise TokspecError(
                f"{self._name}:{self.line}: invalid JSON (expected {expected!r}, got {description})"
            )
        self._offset += 1

    def is_at_chat(self) -> bool:
        """Return whether the array at the current offset starts with a message."""
        while not (match := _NON_WHITESPACE.search(self._buffer, self._offset + 1)):
            if not self._extend_buffer():
                return False
        return match.group() == "{" and is_message(self._decode(match.start() - self._offset)[0])

    def read_value(self) -> Any:
        value, end = self._decode(0)
        self._advance_to(end)
        return value

    def _decode(self, distance: int) -> tuple[Any, int]:
        """Return the value that starts `distance` characters ahead, and its end offset."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._offset + distance)
            except json.JSONDecodeError as error:
                line = self.line + self._buffer.count("\n", self._offset, error.pos)
                # A string that the buffer cuts off is reported at its opening quote.
                may_be_cut_off = error.pos >= len(self._buffer) - _MAX_LITERAL_LENGTH or (
                    self._buffer[error.pos] == '"' and self._buffer.find("\n", error.pos) < 0
                )
                if not (may_be_cut_off and self._extend_buffer()):
                    raise TokspecError(f"{self._name}:{line}: invalid JSON ({error.msg})") from None
            except (ValueError, RecursionError) as error:
                raise TokspecError(
                    f"{self._name}:{self.line}: invalid JSON ({_describe_error(error)})"
                ) from None
            else:
                self._check_length(end)
                return value, end

    def _extend_buffer(self) -> bool:
        """Double the unread part of the buffer. Return false at the end of the file."""
        self._check_length(len(self._buffer))
        unread = self._buffer[self._offset :]
        length = min(max(len(unread), _READ_LENGTH), MAX_RECORD_LENGTH + 1 - len(unread))
        self._buffer, self._offset = unread + self._file.read(length), 0
        return len(self._buffer) > len(unread)

    def _check_length(self, end: int) -> None:
        """Raise if the value from the current offset to `end` exceeds `MAX_RECORD_LENGTH`."""
        if end - self._offset > MAX_RECORD_LENGTH:
            raise create_length_error(f"the JSON value at {self._name}:{self.line}")

    def _advance_to(self, offset: int) -> None:
        self.line += self._buffer.count("\n", self._offset, offset)
        self._offset = offset


def _describe_error(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg}: column {error.colno}"
    return "nested too deeply" if isinstance(error, RecursionError) else str(error)
