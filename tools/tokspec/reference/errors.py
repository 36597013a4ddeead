"""Errors from encoding or decoding with a file that loads."""

from collections.abc import Iterator, Sized
from contextlib import contextmanager
from math import prod

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.tokenizer.charsmap import CorruptCharsmapError
from tokspec.tokenizer.patterns import (
    BacktrackLimitError,
    PatternTooSlowError,
    UnsupportedRegexError,
)

MAX_SIZE = 4_000_000


class EncodingError(TokspecError):
    """`cause` is a stable id for the error, and `reason` is a human-readable message."""

    cause: str
    reason: str

    def __str__(self) -> str:
        return self.reason


class SpecifiedError(EncodingError):
    """The specification requires an error."""


class UndefinedBehaviorError(EncodingError):
    """The oracle panics, never returns, or is nondeterministic."""

    is_random = False


class ReferenceLimitError(EncodingError):
    """A limitation of tokspec was reached, which says nothing about the oracle."""


class ResourceLimitError(ReferenceLimitError, IncompleteCheckError):
    """A time or size limit was exceeded. Any other `ReferenceLimitError` is an unmodelled case."""


class UnkNotInVocabError(SpecifiedError):
    cause = "unk-not-in-vocab"
    reason = "the text needs the unknown token, which is not in the model's vocabulary"


class UnkIdMissingError(SpecifiedError):
    cause = "unk-id-missing"
    reason = "the text needs the unknown token, and the Unigram model has no unk_id"


class NoSecondTextError(SpecifiedError):
    cause = "truncation-needs-pair"
    reason = "the truncation strategy applies only to the second text, which is missing"


class TooShortToTruncateError(SpecifiedError):
    cause = "truncation-impossible"
    reason = "the text to truncate is too short to bring the input within max_length"


class StreamPrefixError(SpecifiedError):
    cause = "stream-takes-back"
    reason = "an id changes text that the stream has already sent"


class StrideTooLongError(UndefinedBehaviorError):
    cause = "stride-too-long"
    reason = "the truncation stride is not smaller than the window"


class LostAlignmentError(UndefinedBehaviorError):
    cause = "lost-alignment"
    reason = "a normalizer rewrites text that an earlier one inserted before the first character"


class AddedTokensOverlapError(UndefinedBehaviorError):
    cause = "added-tokens-overlap"
    reason = "an lstrip token lies inside the whitespace that an rstrip token has consumed"


class AmbiguousAddedTokenError(UndefinedBehaviorError):
    cause = "added-tokens-alike"
    is_random = True
    reason = "two added tokens normalize to the same text, so the id is nondeterministic"


class EmptyAddedTokenError(UndefinedBehaviorError):
    cause = "added-token-normalizes-to-empty"
    reason = "an added token that normalizes to nothing makes matching panic or never end"


class ZeroFixedLengthError(UndefinedBehaviorError):
    cause = "fixed-length-zero"
    reason = "FixedLength cannot split into pieces of length 0"


class RandomDropoutError(UndefinedBehaviorError):
    cause = "dropout"
    is_random = True
    reason = "BPE dropout skips merges at random"


class UndeclaredTemplateTokenError(UndefinedBehaviorError):
    cause = "template-token-undeclared"
    reason = "the template names a special token that it does not declare"


class TemplateMissingTextError(UndefinedBehaviorError):
    cause = "template-single-uses-b"
    reason = "the template for a single text uses the second text"


class ChainedTemplateError(UndefinedBehaviorError):
    cause = "template-after-template"
    reason = "a template receives neither one nor two parts from the preceding template"


class DuplicateIdError(UndefinedBehaviorError):
    cause = "shared-id"
    is_random = True
    reason = "two tokens of the vocabulary have this id, so the token is nondeterministic"


class StripOutOfRangeError(UndefinedBehaviorError):
    cause = "strip-past-token"
    reason = "the Strip decoder removes more characters than the token has"


class RegexBacktrackingError(UndefinedBehaviorError):
    cause = "regex-gives-up"
    reason = "a regular expression exceeds Oniguruma's backtracking limit"


class CharsmapLookupError(UndefinedBehaviorError):
    cause = "corrupt-charsmap"
    reason = "the precompiled charsmap has an out-of-bounds offset"


class RegexTimeoutError(ResourceLimitError):
    cause = "regex-too-slow"
    reason = "a regular expression exceeds tokspec's time limit"


class UnspecifiedRegexError(ReferenceLimitError):
    cause = "regex-outside-dialect"
    reason = "a regular expression has a construct that the specification does not define"


class ResultTooLargeError(ResourceLimitError):
    cause = "too-large"
    reason = f"the result would exceed the limit of {MAX_SIZE:,} characters or tokens"


class UnspecifiedV2RegexError(ReferenceLimitError):
    cause = "foreign-regex"
    reason = "a regular expression has a construct that version 2.0 does not define"


class MixedVersionsError(ReferenceLimitError):
    cause = "mixed-versions"
    reason = "the file declares version 2.0, but has a pre-tokenizer that only version 1.0 defines"


def check_size(size: int) -> None:
    """Raise if `size` exceeds `MAX_SIZE`. A tiny file can produce a result of any size."""
    if size > MAX_SIZE:
        raise ResultTooLargeError


def check_windows(width: int, *overflows: Sized) -> None:
    """Check the size of a result with one window of `width` for each combination of `overflows`."""
    check_size((width + 1) * prod(len(overflow) + 1 for overflow in overflows))


@contextmanager
def translate_errors() -> Iterator[None]:
    """Convert regex and charsmap errors to subclasses of `EncodingError`."""
    try:
        yield
    except BacktrackLimitError as error:
        raise RegexBacktrackingError from error
    except UnsupportedRegexError as error:
        raise UnspecifiedRegexError from error
    except PatternTooSlowError as error:
        raise RegexTimeoutError from error
    except CorruptCharsmapError as error:
        raise CharsmapLookupError from error
