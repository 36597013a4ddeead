"""Compute the line, column and a short excerpt for a location in a file, at any line length."""

import itertools
import re

import msgspec

from tokspec.files.cache import cached
from tokspec.files.documents import Document
from tokspec.files.json_spans import JsonSpans
from tokspec.files.pointers import split_pointer
from tokspec.formatting import escape_text

_CONTEXT_LENGTH = 36  # characters shown on each side of the marked text
_MAX_MARKED_LENGTH = 60
_MAX_CHARACTER_BYTES = 4


class Excerpt(msgspec.Struct, frozen=True):
    """Part of one source line, safe to print."""

    before: str
    marked: str
    after: str


class Position(msgspec.Struct, frozen=True):
    """Lines and columns count from 1, and columns count code points."""

    line: int
    column: int
    end_column: int
    excerpt: Excerpt


def locate_pointer(document: Document, pointer: str, at_key: bool = False) -> Position:
    """Return the position of `pointer` in `document`, or of its nearest existing parent."""
    spans = _get_spans(document)
    path = spans.resolve_pointer(pointer)
    member, exists = path[-1], len(path) > len(split_pointer(pointer))
    is_container = spans.is_container(member.value_start)
    if member.key_end > member.start and (at_key or is_container or not exists):
        return locate_bytes(document.data, member.start, member.key_end)
    end = spans.find_value_end(member.value_start) if len(path) > 1 else None
    return locate_bytes(document.data, member.value_start, end)


def locate_line(data: bytes, line: int) -> Position:
    """Return the position and excerpt of the 1-based `line` of `data`."""
    breaks = itertools.islice(re.finditer(rb"\n", data), line - 1)
    start = max((match.end() for match in breaks), default=0)
    return locate_bytes(data, start, len(data))


def locate_bytes(data: bytes, start: int, end: int | None = None) -> Position:
    """Return the position of `data[start:end]`, clipped to one line.

    Without `end`, the position covers one character.
    """
    line_start = data.rfind(b"\n", 0, start) + 1
    before = _decode_text(data[line_start:start])
    max_bytes = (_MAX_MARKED_LENGTH + _CONTEXT_LENGTH + 1) * _MAX_CHARACTER_BYTES
    line_tail = data[start : start + max_bytes].partition(b"\n")[0].removesuffix(b"\r")
    following = _decode_text(line_tail)
    width = (
        1 if end is None else min(len(_decode_text(line_tail[: end - start])), _MAX_MARKED_LENGTH)
    )
    unindented = before.lstrip(" \t")
    after = following[width:]
    excerpt = Excerpt(
        escape_text(
            unindented if len(unindented) <= _CONTEXT_LENGTH else f"...{before[-_CONTEXT_LENGTH:]}"
        ),
        escape_text(following[:width]),
        escape_text(after if len(after) <= _CONTEXT_LENGTH else f"{after[:_CONTEXT_LENGTH]}..."),
    )
    column = len(before) + 1
    return Position(data.count(b"\n", 0, start) + 1, column, column + width, excerpt)


@cached()
def _get_spans(document: Document) -> JsonSpans:
    return JsonSpans(document.data, has_duplicate_keys=bool(document.duplicate_keys))


def _decode_text(data: bytes) -> str:
    return data.decode("utf-8", "replace")
