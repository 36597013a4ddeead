"""The result of encoding: lists with an entry for each token, and the overflow windows."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from tokspec.reference.errors import check_windows
from tokspec.reference.piece import Span


class Encoding(Struct):
    ids: list[int] = []
    tokens: list[str] = []
    offsets: list[Span] = []
    type_ids: list[int] = []
    attention_mask: list[int] = []
    overflow: list["Encoding"] = []
    special_tokens_mask: list[int] = []
    word_ids: list[int | None] = []

    @staticmethod
    def from_special_tokens(
        ids: Sequence[int], tokens: Sequence[str], type_id: int, attention: int = 1
    ) -> "Encoding":
        """Return an encoding of special or padding `tokens`, which cover no input text."""
        count = len(ids)
        return Encoding(
            ids=list(ids),
            tokens=list(tokens),
            offsets=[(0, 0)] * count,
            type_ids=[type_id] * count,
            attention_mask=[attention] * count,
            special_tokens_mask=[1] * count,
            word_ids=[None] * count,
        )

    def _get_columns(self) -> dict[str, list[Any]]:
        """Return the per-token lists by field name: every field except `overflow`."""
        return {name: column for name, column in asdict(self).items() if name != "overflow"}

    def get_window(self, start: int, end: int) -> "Encoding":
        """Return the tokens from index `start` to `end` as an encoding without overflow."""
        return Encoding(**{name: column[start:end] for name, column in self._get_columns().items()})

    @staticmethod
    def chain(parts: Iterable["Encoding"]) -> "Encoding":
        """Concatenate `parts`, dropping their overflow."""
        result = Encoding()
        for part in parts:
            for name, column in part._get_columns().items():
                getattr(result, name).extend(column)
        return result

    def __add__(self, other: "Encoding") -> "Encoding":
        return Encoding.chain([self, other])

    def copy_with_type_id(self, type_id: int) -> "Encoding":
        """Return a copy with every type id set to `type_id`. Quirk: overflow is unchanged."""
        return replace(self, type_ids=[type_id] * len(self.ids))

    def map_windows(self, transform: Callable[["Encoding"], "Encoding"]) -> "Encoding":
        """Return a copy with `transform` applied to this encoding and to each overflow encoding."""
        return replace(transform(self), overflow=[transform(window) for window in self.overflow])

    def join(self, other: "Encoding") -> "Encoding":
        """Append `other`. Every other combination of their windows becomes overflow."""
        check_windows(len(self.ids + other.ids), self.overflow, other.overflow)
        pairs = [(left, right) for left in self.overflow for right in (other, *other.overflow)]
        pairs += [(self, right) for right in other.overflow]
        return replace(self + other, overflow=[left + right for left, right in pairs])
