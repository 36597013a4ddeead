"""Format values and token lists, and build `Change` records from them."""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Literal

from tokspec.comparison.structure.changes import Change, Extension
from tokspec.comparison.texts import sample_evenly
from tokspec.formatting import escape_text, format_count, quote_text

ABSENT = object()
_MAX_VALUE_LENGTH = 100
_MAX_SAMPLES = 24


def format_value(value: object) -> str:
    text = escape_text(json.dumps(value, ensure_ascii=False))
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}..."


def format_list(tokens: Collection[str], noun: str = "token") -> str:
    """Return the count and the first of `tokens`, such as `5 tokens ("a", "b", "c", ...)`."""
    ellipsis = ", ..." if len(tokens) > 3 else ""
    examples = ", ".join(map(quote_text, islice(tokens, 3)))
    return f"{format_count(len(tokens), noun)} ({examples}{ellipsis})"


def sample_tokens(tokens: Collection[str]) -> tuple[str, ...]:
    """Return an evenly spaced sample of at most _MAX_SAMPLES distinct `tokens`."""
    return tuple(sample_evenly(tokens, _MAX_SAMPLES))


def find_first_difference(old: Sequence[object], new: Sequence[object]) -> int:
    """Return the length of the common prefix of `old` and `new`."""
    indices = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(indices, min(len(old), len(new)))


def get_change_kind(old: object, new: object) -> Literal["added", "removed", "changed"]:
    """Return "added" if `old` is ABSENT, "removed" if `new` is, and otherwise "changed"."""
    return "added" if old is ABSENT else "removed" if new is ABSENT else "changed"


def build_value_change(file: str, subject: str, old: object, new: object) -> Change:
    """Return the report entry for the setting `subject` of `file` going from `old` to `new`."""
    if old is ABSENT:
        message = f"set to {format_value(new)}"
    elif new is ABSENT:
        message = f"removed (was {format_value(old)})"
    else:
        message = f"{format_value(old)} becomes {format_value(new)}"
    return Change(get_change_kind(old, new), file, subject, message)


def build_table_change(
    file: str,
    subject: str,
    old: Mapping[str, Mapping[str, object]],
    new: Mapping[str, Mapping[str, object]],
) -> Change | None:
    """Return the change between `old` and `new`, which map tokens to their id or flags, or None."""
    gained = [token for token in new if token not in old]
    groups = {
        "gains": gained,
        "loses": [token for token in old if token not in new],
    }
    for token in (token for token in old if token in new):
        for field, value in new[token].items():
            if old[token][field] != value:
                verb = (
                    "renumbers" if field == "id" else f"sets {field} to {format_value(value)} for"
                )
                groups.setdefault(verb, []).append(token)
    phrases = [f"{verb} {format_list(tokens)}" for verb, tokens in groups.items() if tokens]
    affected = [token for tokens in groups.values() for token in tokens]
    if not affected:
        return None
    change_type = Extension if affected == gained else Change
    return change_type("changed", file, subject, "; ".join(phrases), sample_tokens(affected))
