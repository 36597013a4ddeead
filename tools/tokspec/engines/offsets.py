"""Convert offsets from UTF-8 bytes or UTF-16 units to code points."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from tokspec.engines.protocol import OffsetUnit

Span = tuple[int, int]


def convert_to_code_points(
    spans: list[Span], unit: OffsetUnit, texts: Sequence[str]
) -> list[Span] | None:
    """Return `spans` converted from `unit` to code points, or None if that is ambiguous.

    A reply does not say which text of a pair a token came from, so a span is converted only if all
    the `texts` that could contain it give the same result.
    """
    if unit == "codepoint":
        return spans
    tables = [_compute_boundaries(text, unit) for text in texts]
    converted = []
    for span in spans:
        candidates = [table for table in tables if all(_is_boundary(table, edge) for edge in span)]
        conversions = {_convert_span(span, table) for table in candidates or tables}
        if len(conversions) > 1:
            return None
        converted.append(conversions.pop())
    return converted


def _compute_boundaries(text: str, unit: OffsetUnit) -> list[int]:
    """Return the start of each code point of `text` in `unit`, then the end of the text."""
    encoding, width = ("utf-8", 1) if unit == "utf8" else ("utf-16-le", 2)
    sizes = (len(char.encode(encoding, "surrogatepass")) // width for char in text)
    return list(accumulate(sizes, initial=0))


def _is_boundary(table: list[int], position: int) -> bool:
    """Return whether `position` is in `table`, the sorted offsets of a text's code points."""
    index = bisect_left(table, position)
    return index < len(table) and table[index] == position


def _convert_span(span: Span, table: list[int]) -> Span:
    """Convert `span`, widening it to whole characters. An out-of-range span stays out of range."""
    start, end = span
    return bisect_right(table, start) - 1, bisect_left(table, end)
