"""The one cache for results that are derived from documents.

The cache owns the results, and no document or target refers to it. A result may therefore refer
to its target without a reference cycle, and is freed when it is evicted or its scope ends.
Only the results of `cached_across_targets` functions outlive a scope, in a `BatchCache`.
"""

import functools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from typing import Any, ParamSpec, TypeVar

from msgspec import Raw

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

DEFAULT_MAX_ENTRIES = 8
MAX_BATCH_ENTRIES = 2  # a target's and its base model's; each may retain a whole vocabulary
_MISSING = object()

_Entries = dict[tuple[Hashable, ...], Any]  # by the keys of the arguments, least recent first
_Cache = dict[object, _Entries]  # by function
_active_cache: ContextVar[_Cache | None] = ContextVar("cache", default=None)
_batch_cache: ContextVar[_Cache | None] = ContextVar("batch_cache", default=None)


@contextmanager
def cache_scope() -> Iterator[None]:
    """Cache results until the block, or the decorated call, ends.

    A nested scope uses the outer one's cache, so targets with an equal file parse it once.
    """
    cache = _active_cache.get()
    token = _active_cache.set({} if cache is None else cache)
    try:
        yield
    finally:
        _active_cache.reset(token)


class BatchCache:
    """The results of `cached_across_targets` functions, for targets that are checked in turn."""

    def __init__(self) -> None:
        self._cache: _Cache = {}

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Use this cache until the block ends. Only one thread may do so at a time."""
        token = _batch_cache.set(self._cache)
        try:
            yield
        finally:
            _batch_cache.reset(token)


def cached(
    max_entries: int = DEFAULT_MAX_ENTRIES,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Keep a function's `max_entries` most recently used results. Callers must not mutate them.

    Outside `cache_scope`, every call computes its result.
    """
    return lambda function: _memoize(function, max_entries, _active_cache.get)


def cached_across_targets(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Like `cached`, but an active `BatchCache` keeps the results for the next targets.

    The result must depend on the arguments alone, and refer to no target and no file position.
    """

    def get_cache() -> _Cache | None:
        cache = _batch_cache.get()
        return _active_cache.get() if cache is None else cache

    return _memoize(function, MAX_BATCH_ENTRIES, get_cache)


def _memoize(
    function: Callable[Parameters, Result], max_entries: int, get_cache: Callable[[], _Cache | None]
) -> Callable[Parameters, Result]:
    """Wrap `function` to keep its `max_entries` most recently used results in `get_cache()`."""

    @functools.wraps(function)
    def get_result(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if (cache := get_cache()) is None:
            return function(*args, **kwargs)
        entries = cache.setdefault(function, {})
        key = (*map(_get_key, args), *((name, _get_key(kwargs[name])) for name in kwargs))
        result: Result = entries.pop(key, _MISSING)
        if result is _MISSING:
            result = function(*args, **kwargs)
        entries[key] = result
        if len(entries) > max_entries:
            del entries[next(iter(entries))]
        return result

    return get_result


def evict_results(subject: object) -> None:
    """Free the results of the calls whose first argument was `subject`, or had its content."""
    prefix = (_get_key(subject),)
    for entries in (_active_cache.get() or {}).values():
        for key in [key for key in entries if key[:1] == prefix]:
            del entries[key]


def _get_key(argument: object) -> Hashable:
    """Return the cache key of `argument`. Documents and targets are keyed by their content."""
    if (key := getattr(argument, "cache_key", None)) is not None:
        return "content", key
    if argument is None or isinstance(argument, str | int | frozenset | PurePath):
        return type(argument).__name__, argument
    return SequenceKey(argument) if isinstance(argument, tuple | Raw) else IdentityKey(argument)


class IdentityKey:
    """A key that compares by identity.

    Parsed JSON needs it too, since `==` treats 1 as true and ignores key order.
    """

    __slots__ = ("_value",)

    def __init__(self, value: object) -> None:
        self._value = value  # referenced, so that no other object gets its id

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdentityKey) and self._value is other._value


class SequenceKey:
    """Hashes by length: comparing 30,000 added tokens, or raw JSON, is faster than hashing."""

    __slots__ = ("_items",)

    def __init__(self, items: tuple[object, ...] | bytes | Raw) -> None:
        self._items = items

    def __hash__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SequenceKey) and (
            self._items is other._items or self._items == other._items
        )
