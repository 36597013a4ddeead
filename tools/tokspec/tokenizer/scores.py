"""Unigram scores as the library reads them, which is not always the nearest 64-bit float."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from msgspec import Raw, json

from tokspec.tokenizer.nodes import U64_MAX


def parse_score(literal: str) -> float:
    """Parse `literal`: round the digits that fit 64 bits, then scale by a rounded power of ten."""
    mantissa, _, power = literal.lower().removeprefix("-").partition("e")
    integer_part, _, fraction = mantissa.partition(".")
    digits = (integer_part + fraction).lstrip("0")
    kept = digits[:20] if int(digits[:20] or 0) <= U64_MAX else digits[:19]
    exponent = int(max(-1e9, min(float(power or 0), 1e9))) - len(fraction) + len(digits) - len(kept)
    value = float(int(kept or 0))
    while exponent < -308 and value:
        value, exponent = value / 1e308, exponent + 308
    if value:
        scale = float(f"1e{abs(exponent)}")
        value = value * scale if exponent >= 0 else value / scale
    return -value if literal.startswith("-") else value


def format_exact_score(score: float) -> str:
    """Return a literal that both the library and Python parse as exactly `score`, if one exists."""
    if parse_score(shortest := repr(score)) == score:
        return shortest
    for digits in range(16, 21):
        mantissa, _, power = f"{score:.{digits - 1}e}".partition("e")
        nearest, exponent = int(mantissa.replace(".", "")), int(power) - digits + 1
        step = max(1, int(math.ulp(nearest)) // 2)
        for offset in (0, 1, -1, 2, -2, 3, -3):
            literal = f"{nearest + offset * step}e{exponent}"
            if parse_score(literal) == score == float(literal):
                return literal
    return shortest


class Scores(Sequence[float]):
    """The scores of a vocabulary's JSON text, parsed on first use: most checks never need them."""

    def __init__(self, vocab: Raw) -> None:
        self._vocab = vocab

    @cached_property
    def _values(self) -> list[float]:
        """The Unigram scores by id, rounded as tokenizers rounds them."""
        entries = json.decode(self._vocab, type=list[tuple[Raw, Raw]])
        return [parse_score(bytes(score).decode()) for _, score in entries]

    def parse_approximate(self) -> list[float]:
        """Return the scores to within a rounding error of the library's, which is much faster."""
        return [score for _, score in json.decode(self._vocab, type=list[tuple[Raw, float]])]

    def get_literals(self, indexes: Iterable[int]) -> list[str]:
        """Return the scores at `indexes` as they are written, without parsing the others."""
        entries = json.decode(self._vocab, type=list[Raw])
        return [bytes(json.decode(entries[n], type=tuple[Raw, Raw])[1]).decode() for n in indexes]

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __iter__(self) -> Iterator[float]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Scores) and self._vocab == other._vocab:
            return True
        return isinstance(other, Sequence) and self._values == list(other)
