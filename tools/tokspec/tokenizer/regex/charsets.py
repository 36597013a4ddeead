"""Sets of characters, and those that a regex can name, as Unicode 16.0 has them.

tools/scripts/generate/derive_unicode.py writes the table.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

TABLE = Path(__file__).parent / "regex-classes.json"
_END = 0x110000


class CharSet(NamedTuple):
    """`edges` are the code points at which membership changes, in order."""

    edges: tuple[int, ...]

    def contains(self, char: str) -> bool:
        return bisect_right(self.edges, ord(char)) % 2 == 1

    def iter_ranges(self) -> Iterator[tuple[int, int]]:
        """Yield the set's half-open (start, end) ranges of code points."""
        return zip(self.edges[::2], self.edges[1::2], strict=True)

    def __invert__(self) -> "CharSet":
        return CharSet(tuple(sorted({0, _END}.symmetric_difference(self.edges))))

    def __and__(self, other: "CharSet") -> "CharSet":
        return ~union([~self, ~other])


def union(sets: Iterable[CharSet]) -> CharSet:
    edges: list[int] = []
    for start, end in sorted(span for chars in set(sets) for span in chars.iter_ranges()):
        if not edges or start > edges[-1]:
            edges += start, end
        elif end > edges[-1]:
            edges[-1] = end
    return CharSet(tuple(edges))


def from_range(first: str, last: str) -> CharSet:
    """Return the set of characters from `first` to `last`, inclusive."""
    return CharSet((ord(first), ord(last) + 1))


def from_chars(chars: Iterable[str]) -> CharSet:
    return union(from_range(char, char) for char in chars)


ANY = CharSet((0, _END))
LINE_FEED = from_chars("\n")


@cache
def _load_table() -> Any:
    """Return the Unicode property and case folding data in regex-classes.json."""
    return json.loads(TABLE.read_bytes())


def normalize_property_name(name: str) -> str:
    """Return the Unicode property `name` in lower case, without spaces, `_` or `-`."""
    return re.sub("[ _-]", "", name).lower()


def is_property(name: str) -> bool:
    """Return whether `name` is a Unicode category, script or property in the table."""
    return normalize_property_name(name) in _load_table()["names"]


@cache
def from_properties(*names: str) -> CharSet:
    """Return the characters in any of `names`: general categories, scripts or binary properties."""
    table = _load_table()
    encoded_sets = (table["sets"][table["names"][normalize_property_name(name)]] for name in names)
    return union(CharSet(tuple(int(edge, 16) for edge in edges.split())) for edges in encoded_sets)


@cache
def from_shorthand(letter: str, in_brackets: bool) -> CharSet:
    """Return the characters that a backslash followed by `letter`, one of `sdwhSDWH`, matches."""
    if letter.isupper():
        return ~from_shorthand(letter.lower(), in_brackets)
    if letter == "w":
        return union(
            [
                from_properties("Alphabetic", "M", "Nd", "Pc"),
                from_chars("" if in_brackets else "²³¹¼½¾"),
            ]
        )
    return from_properties({"s": "White_Space", "d": "Nd", "h": "ASCII_Hex_Digit"}[letter])


POSIX: dict[str, Callable[[], CharSet]] = {
    "alnum": lambda: from_properties("Alphabetic", "Nd"),
    "alpha": lambda: from_properties("Alphabetic"),
    "ascii": lambda: from_properties("ASCII"),
    "blank": lambda: union([from_properties("Zs"), from_chars("\t")]),
    "cntrl": lambda: from_properties("Cc"),
    "digit": lambda: from_properties("Nd"),
    "graph": lambda: ~from_properties("White_Space", "Cc", "Cn", "Cs"),
    "lower": lambda: from_properties("Lowercase"),
    "print": lambda: ~from_properties("Cc", "Cn", "Cs", "Zl", "Zp"),
    "punct": lambda: from_properties("P", "S"),
    "space": lambda: from_properties("White_Space"),
    "upper": lambda: from_properties("Uppercase"),
    "word": lambda: from_shorthand("w", True),
    "xdigit": lambda: from_properties("ASCII_Hex_Digit"),
}


def fold_case(text: str) -> str:
    """Return the full case folding of `text`, in which one character may become several."""
    folding = _load_table()["folding"]
    return "".join(folding.get(char, char) for char in text)


@cache
def get_inverse_foldings() -> dict[str, str]:
    """Return a map from each folded text to the single characters that fold to it."""
    chars_by_fold: dict[str, str] = {}
    for char, text in _load_table()["folding"].items():
        chars_by_fold[text] = chars_by_fold.get(text, text if len(text) == 1 else "") + char
    return chars_by_fold


def add_case_variants(chars: CharSet) -> CharSet:
    """Return `chars` plus every character with the same case folding as one of them."""
    added = (cases for cases in get_inverse_foldings().values() if any(map(chars.contains, cases)))
    return union([chars, *map(from_chars, added)])
