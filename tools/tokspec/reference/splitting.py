"""Find delimiters in a piece, and split it with one of the five behaviours."""

from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

from tokspec.reference.piece import Piece, Span
from tokspec.tokenizer.components import Behavior, Pattern
from tokspec.tokenizer.patterns import compile_pattern

# Which neighbours stay together: (the left one is a delimiter, the right one is).
JOINED: dict[Behavior, set[tuple[bool, bool]]] = {
    "Isolated": set(),
    "MergedWithPrevious": {(False, True)},
    "MergedWithNext": {(True, False)},
    "Contiguous": {(True, True), (False, False)},
}


def find_pattern(pattern: Pattern, text: str) -> list[Span]:
    """Return the matches of `pattern` in `text`. An empty text never matches."""
    return compile_pattern(pattern).find_matches(text) if text else []


def find_chars(chars: Container[str], text: str) -> list[Span]:
    """Return a one-character span for each character of `text` that is in `chars`."""
    return [(index, index + 1) for index, char in enumerate(text) if char in chars]


def split(
    piece: Piece, matches: list[Span], behavior: Behavior, invert: bool = False
) -> list[Piece]:
    """Split `piece` at `matches` or, if `invert` is set, at the text between them."""
    parts = [
        (span, matched != invert) for span, matched in _iter_segments(matches, len(piece.text))
    ]
    if behavior == "Removed":
        return [kept for span, delimiter in parts if not delimiter for kept in piece.slice(*span)]
    starts = [
        start
        for (_, left), ((start, _), right) in pairwise(parts)
        if (left, right) not in JOINED[behavior]
    ]
    return split_at(piece, [0, *starts])


def split_at(piece: Piece, starts: Iterable[int]) -> list[Piece]:
    """Return the non-empty parts of `piece` that begin at `starts`, dropping any earlier text."""
    return [part for span in pairwise([*starts, len(piece.text)]) for part in piece.slice(*span)]


def _iter_segments(matches: list[Span], length: int) -> Iterator[tuple[Span, bool]]:
    """Yield `matches` and the non-empty gaps around them, each with whether it is a match."""
    consumed = 0
    for start, end in matches:
        if start != consumed:
            yield (consumed, start), False
        yield (start, end), True
        consumed = end
    if consumed != length:
        yield (consumed, length), False
