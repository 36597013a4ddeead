"""Rules for steps before the model that load, and then make the library panic on some text."""

import re
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokspec.comparison.edge_cases import CHARACTER_CLASS_SAMPLES
from tokspec.engines.requests import Encode
from tokspec.errors import IncompleteCheckError
from tokspec.formatting import quote_text
from tokspec.reference import EncodingError, UndefinedBehaviorError, errors
from tokspec.tokenizer import components as c
from tokspec.tokenizer.charsmap import Charsmap
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.tokenizer.patterns import compile_pattern
from tokspec.validation.rule import Check, Context, Diagnostic, Rule, Verdict
from tokspec.validation.rules.tokenizer.loaded_file import (
    LoadedCheck,
    LoadedFile,
    run_on_loaded_file,
)

FIXED_LENGTH_ZERO = Rule(
    errors.ZeroFixedLengthError.cause,
    """A `FixedLength` pre-tokenizer has a `length` of 0.

    The file loads, and tokenizers 0.x panics on every text that reaches it.

    Give it a positive length, or remove it.""",
)
LOST_ALIGNMENT = Rule(
    errors.LostAlignmentError.cause,
    """A normalizer inserts text before the first character, and a later step rewrites it.

    A `Replace` whose pattern matches the empty string at the start, such as `^`, leaves characters
    that have no offset, and so does an empty `Prepend`. tokenizers 0.x panics when `Lowercase`, a
    Unicode form or `ByteLevel` processes them.

    Use `Prepend` to add a prefix, and remove a `Prepend` that adds nothing.""",
)
REGEX_GIVES_UP = Rule(
    errors.RegexBacktrackingError.cause,
    """A regex backtracks so much on a short text that the library panics.

    With a repeat inside a repeat, as in `(a+)+$`, each further character doubles the work.
    Oniguruma stops after ten million steps, and tokenizers 0.x panics. One such text from a user
    fails a whole batch.

    Remove the inner repeat, or make it atomic: `(?>a+)`.""",
)
CORRUPT_CHARSMAP = Rule(
    errors.CharsmapLookupError.cause,
    """The trie in a `precompiled_charsmap` has an out-of-bounds offset.

    The file loads, and the library panics on the characters whose lookup reaches that offset.

    Convert the SentencePiece `.model` file again, or remove a normalizer that has no rules.""",
)
ADDED_TOKENS_OVERLAP = Rule(
    errors.AddedTokensOverlapError.cause,
    """One added token has `rstrip`, and another is whitespace and has `lstrip`.

    The first consumes the whitespace that the second is matched in, and tokenizers 0.x panics.

    Set `lstrip` to false on the whitespace token.""",
)
ADDED_TOKEN_NORMALIZES_TO_EMPTY = Rule(
    errors.EmptyAddedTokenError.cause,
    """The normalizer removes the whole text of an added token that has `"normalized": true`.

    The empty text then matches everywhere. tokenizers 0.x splits words into single letters, and
    panics on a character outside ASCII.

    Set `normalized` to false, so that the token is matched before the normalizer runs.""",
)
_SPACES = (" ", "\t", "\n", "\u2003")
_REPEAT_COUNT = 40  # each character doubles the work of a regex that backtracks without end


class PanicCandidate(NamedTuple):
    """A step that may panic, with the texts that could trigger the panic."""

    rule: Rule
    cause: type[EncodingError]
    pointer: str
    message: str
    help: str
    texts: Iterable[str]


@run_on_loaded_file
def check_panics(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report normalizers, pre-tokenizers and added tokens that make tokenizers panic."""
    failure_at_load = None
    try:
        loaded.tokenizer.load()
    except UndefinedBehaviorError as failure:
        failure_at_load = failure
    reported = set()
    for candidate in _iter_candidates(loaded, is_loadable=failure_at_load is None):
        # The reference runs a 2.0 file as 0.23.3 would, which 1.0.0 need not follow.
        if candidate.rule in reported or not loaded.get_effects(candidate.cause.cause):
            continue
        if isinstance(failure_at_load, candidate.cause):
            yield _diagnose_load_panic(loaded, candidate)
            break
        try:
            text = loaded.find_counterexample(
                candidate.cause, loaded.tokenizer.split_into_words, candidate.texts
            )
        except errors.ResourceLimitError:
            if REGEX_GIVES_UP not in reported:
                raise
            continue  # that finding explains the timeout
        if text is not None:
            reported.add(candidate.rule)
            yield loaded.build_diagnostic(
                candidate.rule,
                candidate.pointer,
                f"{candidate.message}, so encoding {quote_text(text)} panics",
                candidate.help,
                effects=_get_panic_effects(loaded, candidate, Verdict.FAILS),
                counterexample=Encode(text),
            )


def has_runaway_regex(context: Context) -> bool:
    """Return whether a regex in tokenizer.json is reported to exceed the backtracking limit."""
    return context.target.get(TOKENIZER) is not None and any(
        isinstance(item, Diagnostic) and item.rule is REGEX_GIVES_UP
        for item in check_panics(context)
    )


def run_with_text_search(check: LoadedCheck) -> Check:
    """Like `run_on_loaded_file`, but give `check` no time for texts if a regex backtracks badly.

    Each text could then take seconds.
    """

    def has_safe_regexes(context: Context) -> bool:
        """Return whether `check_panics` finished and found no catastrophic backtracking."""
        results = check_panics(context)
        try:
            return all(isinstance(f, Diagnostic) and f.rule is not REGEX_GIVES_UP for f in results)
        except IncompleteCheckError:
            return False  # `check_panics` raises it again when the engine runs that check

    return run_on_loaded_file(check, has_safe_regexes)


def _get_panic_effects(
    loaded: LoadedFile, candidate: PanicCandidate, verdict: Verdict
) -> dict[str, Verdict]:
    """Return `verdict` for the releases that panic, and `unknown` for the others.

    No oracle defines the ids that the others return.
    """
    panicking = loaded.get_effects(candidate.cause.cause)
    return {
        reader: verdict if reader in panicking else Verdict.UNKNOWN for reader in loaded.loaders
    }


def _diagnose_load_panic(loaded: LoadedFile, candidate: PanicCandidate) -> Diagnostic:
    """Return the diagnostic for a panic while the added tokens are normalized during loading."""
    effects = _get_panic_effects(loaded, candidate, Verdict.REFUSES)
    message = f"{candidate.message}, so the library panics on an added token while loading"
    return loaded.build_diagnostic(
        candidate.rule, candidate.pointer, message, candidate.help, effects=effects
    )


def _iter_candidates(loaded: LoadedFile, is_loadable: bool) -> Iterator[PanicCandidate]:
    """Yield each step or added token that may make tokenizers panic, with texts to try.

    Added tokens are skipped unless `is_loadable`.
    """
    steps = list(loaded.iter_steps("normalizer", "pre_tokenizer"))
    for pointer, step in steps:
        yield from _iter_step_candidates(loaded, pointer, step)
    if is_loadable:
        yield from _iter_added_token_candidates(loaded)
    for pointer, step in steps:
        if isinstance(step, c.Split | c.Replace) and step.pattern.kind == "Regex":
            yield PanicCandidate(
                REGEX_GIVES_UP,
                errors.RegexBacktrackingError,
                f"{pointer}/pattern/Regex",
                "the regex backtracks past Oniguruma's limit",
                "remove the repeat inside a repeat, or make it atomic with (?>...)",
                _iter_backtracking_texts(loaded, step.pattern),
            )


def _iter_step_candidates(
    loaded: LoadedFile, pointer: str, step: c.Component
) -> Iterator[PanicCandidate]:
    """Yield a candidate if `step` may panic: zero length, corrupt charsmap or lost offsets."""
    if isinstance(step, c.FixedLength) and not step.length:
        yield PanicCandidate(
            FIXED_LENGTH_ZERO,
            errors.ZeroFixedLengthError,
            f"{pointer}/length",
            "FixedLength cannot split text into pieces of length 0",
            "set a positive length, or remove the pre-tokenizer",
            (*CHARACTER_CLASS_SAMPLES, *loaded.sample_words),
        )
    elif isinstance(step, c.Precompiled):
        yield PanicCandidate(
            CORRUPT_CHARSMAP,
            errors.CharsmapLookupError,
            f"{pointer}/precompiled_charsmap",
            "the charsmap has an out-of-bounds offset",
            "convert the SentencePiece model again, or remove the normalizer",
            _iter_charsmap_texts(Charsmap(step.precompiled_charsmap)),
        )
    elif step == c.Prepend("") or (isinstance(step, c.Replace) and step.content):
        texts = (
            [*CHARACTER_CLASS_SAMPLES, *_list_sample_matches(step.pattern)]
            if isinstance(step, c.Replace)
            else CHARACTER_CLASS_SAMPLES
        )
        if isinstance(step, c.Replace):
            texts = [
                t
                for t in loaded.iter_until_deadline(texts)
                if (0, 0) in _find_spans(step.pattern, t)
            ]
        if texts:
            yield PanicCandidate(
                LOST_ALIGNMENT,
                errors.LostAlignmentError,
                pointer,
                f"this {step.type} produces characters that have no input offset, "
                "and a later step modifies them",
                "add a prefix with a Prepend that is not empty, or remove this step",
                texts,
            )


def _iter_added_token_candidates(loaded: LoadedFile) -> Iterator[PanicCandidate]:
    """Yield the added tokens that may panic: empty once normalized, or whitespace with `lstrip`."""
    tokens, tokenizer = loaded.file.added_tokens, loaded.tokenizer
    stripping = [token.content for token in tokens if token.rstrip]
    for index, token in enumerate(tokens):
        text = tokenizer.added.texts[tokenizer.added_ids[token.content]] if token.content else None
        if text == "" and token.normalized:
            yield PanicCandidate(
                ADDED_TOKEN_NORMALIZES_TO_EMPTY,
                errors.EmptyAddedTokenError,
                f"/added_tokens/{index}/content",
                f"the normalizer removes all of the added token {quote_text(token.content)}",
                'set "normalized" to false',
                ("😀", "中", "é"),
            )
        elif text and text.isspace() and token.lstrip:
            yield PanicCandidate(
                ADDED_TOKENS_OVERLAP,
                errors.AddedTokensOverlapError,
                f"/added_tokens/{index}/lstrip",
                f"{quote_text(token.content)} is matched in whitespace "
                "that an rstrip token has consumed",
                'set "lstrip" to false',
                (first + token.content + end for first in stripping[:8] for end in _SPACES),
            )


def _iter_charsmap_texts(charsmap: Charsmap) -> Iterator[str]:
    """Yield texts that may reach the corrupt entries of `charsmap`."""
    for key in charsmap.iter_corrupt_keys():
        endings = (b"", b"\xa0", b"\xa0\xa0", b"\x90\x80\x80", b"\x80\x80", "\u0301".encode())
        texts = ((key + ending).decode(errors="ignore") for ending in endings)
        yield from (
            filter(None, dict.fromkeys(texts))
            if key
            else (*CHARACTER_CLASS_SAMPLES, *string.printable)
        )


def _mask_operators(pattern: c.Pattern) -> str:
    """Return the text of `pattern` with a NUL in place of each operator and character class."""
    return re.sub(r"\\[pP]\{[^}]*\}|\\[a-zA-Z]|\{[\d,]*\}|[][(){}|?*+^$\\]", "\0", pattern.text)


def _list_sample_matches(pattern: c.Pattern) -> list[str]:
    """Return short texts that `pattern` may match: common ones, then its own literals."""
    literals = _mask_operators(pattern)
    literal_texts = [*filter(None, literals.split("\0")), *literals.replace("\0", "")]
    return list(dict.fromkeys(["a", "1", " ", "A", ".", "\n", "a ", *literal_texts]))[:40]


def _iter_backtracking_texts(loaded: LoadedFile, pattern: c.Pattern) -> Iterator[str]:
    """Yield repeats that end in a mismatch and make `pattern` exceed the backtracking limit.

    The library may skip a text that lacks the regex's literals, so one ending contains them.
    """
    units, has_timed_out = _list_sample_matches(pattern), False
    words = _mask_operators(pattern).replace("\0", "")[-_REPEAT_COUNT:]
    texts = (unit * _REPEAT_COUNT + end for unit in units for end in ("!", "z", f"!{words}!"))
    for text in loaded.iter_until_deadline(texts):
        try:
            _find_spans(pattern, text)
        except errors.RegexBacktrackingError:
            yield text
        except errors.RegexTimeoutError:
            has_timed_out = True
    if has_timed_out:
        raise errors.RegexTimeoutError


@errors.translate_errors()
def _find_spans(pattern: c.Pattern, text: str) -> list[tuple[int, int]]:
    """Return the (start, end) offsets of the matches of `pattern` in `text`."""
    return compile_pattern(pattern).find_matches(text)
