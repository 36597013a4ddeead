"""Errors from compiling or matching a regex."""

from tokspec.errors import TokspecError


class InvalidPatternError(TokspecError):
    """The library does not compile the regex. The message is the library's."""


class BacktrackLimitError(Exception):
    """The library exceeds its limit of ten million backtracks, and panics."""


class PatternTooSlowError(Exception):
    """tokspec's own limit was reached, which says nothing about the library."""


class UnsupportedRegexError(PatternTooSlowError):
    """The regex has a construct that SPEC.md does not define. The argument is that construct."""
