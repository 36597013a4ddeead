"""Match the patterns of Split and Replace as the library does."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Protocol

from tokspec.tokenizer.components import Pattern
from tokspec.tokenizer.regex.backtracking import MAX_BACKTRACKS, BacktrackingProgram
from tokspec.tokenizer.regex.errors import (
    BacktrackLimitError,
    InvalidPatternError,
    PatternTooSlowError,
    UnsupportedRegexError,
)
from tokspec.tokenizer.regex.syntax import parse_regex
from tokspec.tokenizer.regex.translation import TranslatedRegex, translate
from tokspec.tokenizer.regex.tree import RegexNode

__all__ = [
    "BacktrackLimitError",
    "InvalidPatternError",
    "Matcher",
    "PatternTooSlowError",
    "Span",
    "UnsupportedRegexError",
    "compile_pattern",
    "find_spans",
    "find_unsupported_syntax",
]

Span = tuple[int, int]

# The library limits only the work at each start index, so tokspec limits the total time.
_BASE_TIMEOUT_SECONDS = 3.0
_SECONDS_PER_CHARACTER = 3e-5
_MAX_TIME_CHECK_INTERVAL = 100


class Matcher(Protocol):
    def find_matches(self, text: str) -> list[Span]:
        """Return the matches in `text`, in code points.

        An empty match directly after another match is skipped.
        """


@lru_cache(maxsize=256)
def compile_pattern(pattern: Pattern) -> Matcher:
    """Return a matcher for `pattern`, or raise `InvalidPatternError`.

    For an unsupported regex, `find_matches` raises `UnsupportedRegexError`.
    """
    if pattern.kind != "Regex":
        return _LiteralMatcher(pattern.text)
    try:
        return _RegexMatcher(parse_regex(pattern.text))
    except UnsupportedRegexError as error:
        return _UnsupportedMatcher(str(error))


def find_unsupported_syntax(pattern: Pattern) -> str | None:
    """Return the construct of `pattern` that is outside the supported regex subset, if any.

    It is unknown whether the library compiles such a regex, and what it matches.
    """
    matcher = compile_pattern(pattern)
    return matcher.form if isinstance(matcher, _UnsupportedMatcher) else None


def find_spans(
    match: Callable[[int], int | None],
    length: int,
    check_time: Callable[[], None] = lambda: None,
    interval: int = 1,
) -> Iterator[Span]:
    """Yield the match spans in a text of `length`. `match` maps a start index to the match end."""
    start, last_end, attempts = 0, -1, 0
    while start <= length:
        end = match(start)
        if end is not None and end != last_end:
            yield start, (last_end := end)
        start = end if end is not None and end > start else start + 1
        if (attempts := attempts + 1) % interval == 0:
            check_time()


class _LiteralMatcher:
    def __init__(self, literal: str) -> None:
        self._literal = literal

    def find_matches(self, text: str) -> list[Span]:
        spans = []
        start = text.find(self._literal)
        while start >= 0:
            spans.append((start, start + len(self._literal)))
            start = text.find(self._literal, start + max(len(self._literal), 1))
        return spans


class _UnsupportedMatcher:
    def __init__(self, form: str) -> None:
        """`form` is the regex construct that tokspec does not support."""
        self.form = form

    def find_matches(self, text: str) -> list[Span]:
        """Always raise `UnsupportedRegexError`: the matches of this regex are unknown."""
        raise UnsupportedRegexError(self.form)


class _RegexMatcher:
    def __init__(self, tree: RegexNode) -> None:
        self._tree = tree

    @cached_property
    def _translation(self) -> TranslatedRegex | None:
        """The regex translated for Python's `re`, or None if `re` may match differently."""
        return translate(self._tree)

    @cached_property
    def _program(self) -> BacktrackingProgram:
        """The regex compiled for the slower engine that counts backtracks."""
        return BacktrackingProgram(self._tree)

    def find_matches(self, text: str) -> list[Span]:
        """Return the match spans in `text`, or raise `PatternTooSlowError` at the CPU limit."""
        # Per-thread CPU time, which other threads and machine load do not affect.
        deadline = time.thread_time() + _BASE_TIMEOUT_SECONDS + _SECONDS_PER_CHARACTER * len(text)

        def check_time() -> None:
            if time.thread_time() > deadline:
                raise PatternTooSlowError

        match, interval = self._select_matcher(text, check_time)
        return list(find_spans(match, len(text), check_time, interval))

    def _select_matcher(
        self, text: str, check_time: Callable[[], None]
    ) -> tuple[Callable[[int], int | None], int]:
        """Return the fastest safe match function for `text`, and the attempts per time check."""
        if translation := self._translation:
            for measure_runs in False, True:
                if (
                    failures := translation.estimate_max_backtracks(text, measure_runs)
                ) <= MAX_BACKTRACKS:
                    interval = int(MAX_BACKTRACKS / max(failures, 1))
                    return translation.create_matcher(text), min(interval, _MAX_TIME_CHECK_INTERVAL)
        return self._program.create_matcher(text, check_time), _MAX_TIME_CHECK_INTERVAL
