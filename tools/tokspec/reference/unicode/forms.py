"""The normalization forms of UAX #15, as edits so that offsets are tracked.

The first character of a decomposition consumes the original, and the rest are insertions.
Reordering keeps those counts, and a composite consumes the sum of its parts.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from tokspec.reference.piece import Edit
from tokspec.reference.unicode import CharMap, UnicodeProperty

SYLLABLES = range(0xAC00, 0xD7A4)
LEADS, VOWELS, TAILS = range(0x1100, 0x1113), range(0x1161, 0x1176), range(0x11A8, 0x11C3)
TAIL_VARIANTS = len(TAILS) + 1  # of one lead and vowel: with no tail, then with each


class NormalizationForms:
    """The normalization forms in one version of Unicode, whose tables' names end in `suffix`."""

    def __init__(self, suffix: str) -> None:
        self.classes = UnicodeProperty[int](f"combining-class{suffix}")
        self.canonical = CharMap(f"canonical{suffix}")  # full decompositions, without Hangul
        self.compatible = CharMap(f"compatible{suffix}")
        self.composed = CharMap(f"composed{suffix}")  # two characters to their primary composite

    def to_nfd(self, text: str) -> Iterator[Edit]:
        return self._decompose(text, self.canonical)

    def to_nfkd(self, text: str) -> Iterator[Edit]:
        return self._decompose(text, self.compatible)

    def to_nfc(self, text: str) -> list[Edit]:
        return self._compose(self.to_nfd(text))

    def to_nfkc(self, text: str) -> list[Edit]:
        return self._compose(self.to_nfkd(text))

    def _decompose(self, text: str, table: CharMap) -> Iterator[Edit]:
        """Yield the edits that decompose `text` by `table`, with marks in canonical order."""
        expansions = (
            _decompose_hangul(char) if ord(char) in SYLLABLES else table.apply(char)
            for char in text
        )
        edits = (
            Edit(part, 0 if index else 1)
            for parts in expansions
            for index, part in enumerate(parts)
        )
        for _, run in groupby(edits, key=lambda edit: not self._get_combining_class(edit)):
            yield from sorted(run, key=self._get_combining_class)

    def _compose(self, edits: Iterable[Edit]) -> list[Edit]:
        """Return the decomposed `edits` after Unicode canonical composition."""
        result: list[Edit] = []
        starter = None
        for edit in edits:
            if starter is not None:
                unblocked = starter == len(result) - 1 or self._get_combining_class(
                    result[-1]
                ) < self._get_combining_class(edit)
                composite = _compose_pair(result[starter].text, edit.text, self.composed)
                if unblocked and len(composite) == 1:
                    result[starter] = Edit(
                        composite, result[starter].consumed_count + edit.consumed_count
                    )
                    continue
            if not self._get_combining_class(edit):
                starter = len(result)
            result.append(edit)
        return result

    def _get_combining_class(self, edit: Edit) -> int:
        return self.classes[edit.text]


UNICODE_9 = NormalizationForms("")
UNICODE_17 = NormalizationForms("-17")


def _decompose_hangul(syllable: str) -> str:
    rest, tail = divmod(SYLLABLES.index(ord(syllable)), TAIL_VARIANTS)
    lead, vowel = divmod(rest, len(VOWELS))
    return chr(LEADS[lead]) + chr(VOWELS[vowel]) + (chr(TAILS[tail - 1]) if tail else "")


def _compose_pair(first: str, second: str, composed: CharMap) -> str:
    """Return the composite of `first` and `second`, or both if they do not compose."""
    left, right = ord(first), ord(second)
    if left in LEADS and right in VOWELS:
        return chr(
            SYLLABLES[(LEADS.index(left) * len(VOWELS) + VOWELS.index(right)) * TAIL_VARIANTS]
        )
    if left in SYLLABLES[::TAIL_VARIANTS] and right in TAILS:
        return chr(left + TAILS.index(right) + 1)
    return composed.apply(first + second)
