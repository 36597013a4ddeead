"""Shrink a text, a list of ids or a chat to the part that reproduces a difference."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from tokspec.engines.requests import AnyRequest

DEFAULT_MAX_ATTEMPTS = 400
_SHRUNK_FIELDS = ("text", "words", "pair", "ids", "messages")

Items = TypeVar("Items", bound=Sequence[Any])
R = TypeVar("R", bound=AnyRequest)


def shrink(
    items: Items, still_fails: Callable[[Items], bool], max_attempts: int = DEFAULT_MAX_ATTEMPTS
) -> Items:
    """Delete ever smaller slices of `items` while `still_fails`, up to `max_attempts` calls."""
    results: dict[str, bool] = {}

    def is_failing(candidate: Items) -> bool:
        key = repr(candidate)  # messages cannot be hashed
        if key not in results and len(results) < max_attempts:
            results[key] = still_fails(candidate)
        return results.get(key, False)

    width = max(len(items) // 2, 1)
    while len(results) < max_attempts:
        shorter = _remove_slices(items, width, is_failing)
        if width == 1 and len(shorter) == len(items):
            break
        # Small widths decrease by one, so that two or three items can be removed together.
        items, width = shorter, max(width // 2 if width > 6 else width - 1, 1)
    return items


def _remove_slices(items: Any, width: int, is_failing: Callable[[Any], bool]) -> Any:
    """Return `items` without each slice of length `width` that `is_failing` does not need."""
    start = 0
    while start < len(items):
        candidate = items[:start] + items[start + width :]
        # An empty counterexample is useful only if nothing longer reproduces the difference.
        if candidate and is_failing(candidate):
            items = candidate
        else:
            start += width
    return items


def shrink_request(
    request: R, still_fails: Callable[[R], bool], max_attempts: int = DEFAULT_MAX_ATTEMPTS
) -> R:
    """Shrink each sequence field of `request`, with `max_attempts` for each."""
    for field in _SHRUNK_FIELDS:
        if getattr(request, field, None):
            request = _shrink_field(request, field, still_fails, max_attempts)
    return request


def _shrink_field(request: R, field: str, still_fails: Callable[[R], bool], max_attempts: int) -> R:
    """Return `request` with the sequence in `field` shortened while `still_fails` is true."""

    def replace_field(items: Sequence[Any]) -> R:
        return replace(request, **{field: items})

    return replace_field(
        shrink(getattr(request, field), lambda s: still_fails(replace_field(s)), max_attempts)
    )
