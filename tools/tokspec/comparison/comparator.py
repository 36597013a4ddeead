"""`compare_engines`: the one search for requests on which two engines differ."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tokspec.comparison.shrink import shrink_request
from tokspec.engines.engine import Engine, IncompleteRequestError
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import AnyRequest, Decode, Encode, Reply, RoundTrip

MismatchT = TypeVar("MismatchT", bound=Hashable)

# Yields the ways in which the expected and the actual reply to a request differ.
MismatchFinder = Callable[[AnyRequest, Reply, Reply], Iterable[MismatchT]]
# Receives a request, the expected and the actual reply, and whether they mismatch.
RequestObserver = Callable[[AnyRequest, Reply, Reply, bool], None]

_MAX_INCOMPLETE_PER_SEARCH = 2  # each may cost a whole timeout
# After a crash each attempt may restart the library, and after a timeout it may cost another.
_MAX_SHRINK_ATTEMPTS_AFTER = {"crash": 20, "timeout": 0}
_MAX_SHRINKS_PER_DIFFERENCE = 4  # many requests shrink to one counterexample


@dataclass(frozen=True)
class Search(Generic[MismatchT]):
    """Requests to compare, what counts as a mismatch, and how many differences to report."""

    requests: Iterable[AnyRequest]  # consumed lazily
    find_mismatches: MismatchFinder[MismatchT]
    max_differences: int | None = None  # the search ends when it has this many
    max_per_mismatch: int = 1  # distinct counterexamples for each mismatch
    max_shrink_attempts: int = 0
    # If the expected reply is not binding, the actual engine, which may hang, is not asked.
    is_binding: Callable[[Reply], bool] = lambda _: True
    # A secondary mismatch is reported only if the search finds no other.
    is_secondary: Callable[[MismatchT], bool] = lambda _: False
    max_crashes: int = 1  # of the actual engine, after which the search ends
    observer: RequestObserver | None = None  # not called for shrink attempts


@dataclass(frozen=True)
class Difference(Generic[MismatchT]):
    request: AnyRequest
    expected: Reply
    actual: Reply
    mismatch: MismatchT


@dataclass
class EngineComparison(Generic[MismatchT]):
    """What `compare_engines` found. No differences means equal only if it is complete."""

    differences: list[Difference[MismatchT]] = field(default_factory=list)
    # For each request that did not complete: the library, the request and the cause.
    incomplete_requests: list[str] = field(default_factory=list)
    mismatch_counts: Counter[MismatchT] = field(default_factory=Counter)  # reported or not
    request_count: int = 0  # that both engines answered

    @property
    def error(self) -> str | None:
        """The cause, if a request did not complete."""
        if not self.incomplete_requests:
            return None
        first, *others = self.incomplete_requests
        return first + f" ({len(others) + 1} requests did not complete)" * bool(others)

    def require_complete(self) -> list[Difference[MismatchT]]:
        """Return the differences, or raise IncompleteRequestError if a request did not complete."""
        if self.error:
            raise IncompleteRequestError(self.error)
        return self.differences


def compare_engines(
    expected: Engine,
    actual: Engine,
    *searches: Search[MismatchT],
    stop_at: Callable[[Difference[MismatchT]], bool] = lambda _: False,
) -> EngineComparison[MismatchT]:
    """Run `searches` in order, until they end or a difference satisfies `stop_at`.

    A request that does not complete is recorded, and the other requests are still sent.
    """
    comparison = EngineComparison[MismatchT]()
    for search in searches:
        for difference in _SearchRunner(expected, actual, search, comparison).iter_differences():
            comparison.differences.append(difference)
            if stop_at(difference):
                return comparison
    return comparison


class _SearchRunner(Generic[MismatchT]):
    def __init__(
        self,
        expected: Engine,
        actual: Engine,
        search: Search[MismatchT],
        comparison: EngineComparison[MismatchT],
    ) -> None:
        self._expected, self._actual = expected, actual
        self._search = search
        self._comparison = comparison
        self._incomplete_count = 0
        self._counterexamples: dict[MismatchT, list[AnyRequest]] = {}
        self._shrink_counts = Counter[MismatchT]()

    def iter_differences(self) -> Iterator[Difference[MismatchT]]:
        """Yield the differences to report, shrunk and distinct."""
        secondary, difference_count = None, 0
        for difference in self._iter_raw_differences():
            self._comparison.mismatch_counts[difference.mismatch] += 1
            if self._search.is_secondary(difference.mismatch):
                secondary = secondary or difference
            elif distinct := self._select_difference(difference):
                yield distinct
                if (difference_count := difference_count + 1) == self._search.max_differences:
                    return
        if secondary and not difference_count:
            yield self._shrink_difference(secondary)

    def _iter_raw_differences(self) -> Iterator[Difference[MismatchT]]:
        """Yield every difference unshrunk, until the requests end or too many crash or hang."""
        requests, crash_count = iter(self._search.requests), 0
        while self._incomplete_count < _MAX_INCOMPLETE_PER_SEARCH:
            try:  # generating a request may query an engine too
                if (request := next(requests, None)) is None:
                    return
                differences = self._compare_request(request, self._search.observer)
            except IncompleteRequestError as error:
                self._record_incomplete(error)
                continue
            if differences is not None:
                self._comparison.request_count += 1
                yield from differences
                crash_count += any(map(_get_fatal_kind, differences))
                if crash_count == self._search.max_crashes:
                    return  # each further crash costs a restart

    def _compare_request(
        self, request: AnyRequest, observer: RequestObserver | None = None
    ) -> list[Difference[MismatchT]] | None:
        """Return a difference for each mismatch, or None if the expected reply is not binding."""
        if not self._search.is_binding(expected := self._expected.send_request(request)):
            return None
        actual = self._actual.send_request(request)
        mismatches = list(self._search.find_mismatches(request, expected, actual))
        if observer:
            observer(request, expected, actual, bool(mismatches))
        return [Difference(request, expected, actual, mismatch) for mismatch in mismatches]

    def _select_difference(self, difference: Difference[MismatchT]) -> Difference[MismatchT] | None:
        """Return `difference` shrunk, or None if it adds nothing to those already reported."""
        mismatch, limit = difference.mismatch, self._search.max_per_mismatch
        known = self._counterexamples.setdefault(mismatch, [])
        if (
            len(known) >= limit
            or self._shrink_counts[mismatch] >= limit * _MAX_SHRINKS_PER_DIFFERENCE
            or any(_contains_input(difference.request, request) for request in known)
        ):
            return None
        self._shrink_counts[mismatch] += 1
        shrunk = self._shrink_difference(difference)
        if shrunk.request in known:
            return None
        known.append(shrunk.request)
        return shrunk

    def _shrink_difference(self, difference: Difference[MismatchT]) -> Difference[MismatchT]:
        """Return the shortest request that was seen to have the same mismatch."""
        shortest = difference
        max_attempts = self._search.max_shrink_attempts
        if kind := _get_fatal_kind(difference):
            max_attempts = min(max_attempts, _MAX_SHRINK_ATTEMPTS_AFTER[kind])

        def has_same_mismatch(request: AnyRequest) -> bool:
            nonlocal shortest
            for candidate in self._compare_request(request) or ():
                if candidate.mismatch == difference.mismatch:
                    shortest = candidate
                    return True
            return False

        try:
            shrink_request(difference.request, has_same_mismatch, max_attempts)
        except IncompleteRequestError as error:
            self._record_incomplete(error)
        return shortest

    def _record_incomplete(self, error: IncompleteRequestError) -> None:
        """Count a request that timed out or crashed, and store each distinct message once."""
        self._incomplete_count += 1
        if str(error) not in self._comparison.incomplete_requests:
            self._comparison.incomplete_requests.append(str(error))


def _get_fatal_kind(difference: Difference[MismatchT]) -> str | None:
    """Return "crash" or "timeout" if the actual reply ended the library's process."""
    reply = difference.actual
    if isinstance(reply, Failure) and reply.kind in _MAX_SHRINK_ATTEMPTS_AFTER:
        return reply.kind
    return None


def _contains_input(request: AnyRequest, counterexample: AnyRequest) -> bool:
    """Return whether `request` contains `counterexample`, and so probably has the same cause."""
    match request, counterexample:
        case Encode(text, None, special), Encode(part, None, same) if part and special == same:
            return part in text
        case RoundTrip(text, skip), RoundTrip(part, same) if part and skip == same:
            return part in text
        case Decode(ids), Decode([*part_ids]) if part_ids:
            return set(part_ids) <= set(ids)
    return False
