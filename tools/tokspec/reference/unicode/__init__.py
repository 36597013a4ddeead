"""Unicode properties, each at the version that the oracle uses for it, and none from Python.

tools/scripts/generate/derive_unicode.py writes the tables. Each is read when it is first used.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")
TABLES = Path(__file__).parent / "tables"


class UnicodeTable:
    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def data(self) -> Any:
        """The parsed content of `tables/<name>.json`."""
        return json.loads((TABLES / f"{self.name}.json").read_bytes())


class UnicodeProperty(UnicodeTable, Generic[Value]):
    """A value for every character, stored as the first code point of each run."""

    def __getitem__(self, char: str) -> Value:
        value: Value = self.data["values"][bisect_right(self.data["starts"], ord(char)) - 1]
        return value


class BinaryProperty(UnicodeProperty[bool]):
    def __contains__(self, char: Any) -> bool:
        return self[char]

    def count_leading(self, chars: Iterable[str]) -> int:
        """Return how many consecutive characters at the start of `chars` have the property."""
        return len(list(takewhile(self.__contains__, chars)))

    def count_trailing(self, text: str) -> int:
        """Return how many consecutive characters at the end of `text` have the property."""
        return self.count_leading(reversed(text))


class CharMap(UnicodeTable):
    def apply(self, text: str) -> str:
        """Return the mapping of `text`, or `text` itself if the table has none."""
        mapped: str = self.data["map"].get(text, text)
        return mapped


# Unicode 8.0
PUNCTUATION = BinaryProperty("punctuation")  # category P, and the ASCII symbols
CONTROL = BinaryProperty("control")  # Cc, Cf and Co
NONSPACING_MARK = BinaryProperty("nonspacing-mark")  # Mn

# Unicode 9.0
MARK = BinaryProperty("mark")  # M
SCRIPT = UnicodeProperty[str | None]("script")

# Unicode 16.0
WORD = BinaryProperty("word")  # Alphabetic, M, Nd, Pc and Join_Control

# Unicode 17.0
WHITESPACE = BinaryProperty("whitespace")  # White_Space
NUMERIC = BinaryProperty("numeric")  # N
LOWERCASE = CharMap("lowercase")
GRAPHEME_CLASS = UnicodeProperty[str]("grapheme-class")  # the letters that `graphemes` explains

# For version 2.0 of the format
PUNCTUATION_16 = BinaryProperty("punctuation-16")
NUMERIC_18 = BinaryProperty("numeric-18")
LOWERCASE_18 = CharMap("lowercase-18")
# Alphabetic and Join_Control of 18.0; M, Nd and Pc of 8.0
SINGLE_WORD = BinaryProperty("single-word")
