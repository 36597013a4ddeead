"""Encode and decode common words that the vocabulary has, and check that they come back."""

from collections.abc import Iterator
from itertools import product

from msgspec.structs import replace

from tokspec.engines.requests import RoundTrip
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import look_up_token_ids
from tokspec.tokenizer.byte_alphabet import format_byte_token
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.tokenizer.patterns import InvalidPatternError
from tokspec.tokenizer.token_codec import TokenCodec
from tokspec.validation.outcomes import run_on_primary_outcome
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.directory.messages import create_diagnostic, locate_key

# These rules name a cause of the loss.
_CAUSE_RULES = (
    *("byte-alphabet-gap", "class-overrides-tokenizer-json", "decoder-mismatch"),
    *("ordinary-word-is-special", "pad-token-is-ordinary", "pipeline-of-another-vocabulary"),
    *("space-marker-unused", "unknown-text-dropped", "unreachable-vocab"),
)
ORDINARY_WORDS_LOST = Rule(
    "ordinary-words-lost",
    """Common words that the vocabulary has do not survive encoding and decoding.

    If a capitalised word becomes the unknown token, the vocabulary is lower-case and nothing
    lower-cases the text. If words run together, the pre-tokenizer removes the spaces and the
    decoder does not put them back.

    Lower-case the text in the normalizer, or use a pre-tokenizer and decoder that keep spaces.""",
    Severity.WARNING,
    is_superseded_by=lambda _, other: (
        other.rule.name in _CAUSE_RULES
        and (other.severity or other.rule.severity) is not Severity.NOTE
    ),
)

# None has a doubled letter, which a CTC decoder collapses.
_COMMON_WORDS = ("the", "and", "with", "that", "this", "for", "are", "was", "world", "time")
_PROBE_WORD_COUNT = 2
# A trained vocabulary without capital letters shows that its text was lower-cased. A smaller one
# may be an alphabet that has none by design.
_MIN_TRAINED_VOCABULARY_SIZE = 1000


@run_on_primary_outcome
def check_ordinary_words_lost(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report common words that are lost, or joined, when special tokens are skipped in decoding."""
    if (file := outcome.tokenizer) is None or len(words := _find_words(file)) < _PROBE_WORD_COUNT:
        return
    lower_text = " ".join(words)
    is_trained = c.get_vocab_size(file.model) >= _MIN_TRAINED_VOCABULARY_SIZE
    accepts_capitals = is_trained or _has_lower_case_option(outcome)
    for text in (lower_text, lower_text.title()) if accepts_capitals else (lower_text,):
        if (decoded := _round_trip(file, text)) is None:
            return
        letters = "".join(filter(str.isalpha, decoded.lower()))
        is_lost = any(word not in letters for word in words)
        if is_lost or "".join(words) in decoded.lower():
            location, help_text = _explain_loss(outcome, is_lost, is_cased=text != lower_text)
            result = "loses words" if is_lost else "loses its spaces"
            yield create_diagnostic(
                location,
                ORDINARY_WORDS_LOST,
                f"{quote_text(text)} {result} when it is encoded, and decoded with "
                "skip_special_tokens=True",
                help_text,
                counterexample=RoundTrip(text, skip_special_tokens=True),
            )
            return


def _has_lower_case_option(outcome: LoadOutcome) -> bool:
    cls = outcome.settings.cls
    return cls is not None and "do_lower_case" in cls.own_options


def _round_trip(file: c.TokenizerFile, text: str) -> str | None:
    """Encode and decode `text`. Return None if the pipeline raises, which other rules report."""
    from tokspec.reference.errors import EncodingError, ResourceLimitError
    from tokspec.validation.rules.fast_bpe import UnmergedBPE, create_fast_tokenizer

    tokenizer = create_fast_tokenizer(file, UnmergedBPE)
    try:
        if isinstance(file.model, c.Unigram):
            model_input = "".join(word.text for word in tokenizer.split_into_words(text))
            model = _select_pieces(file.model, model_input)
            tokenizer = create_fast_tokenizer(replace(file, model=model))
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        return tokenizer.decode(ids, skip_special_tokens=True)
    except ResourceLimitError:
        raise
    except (EncodingError, InvalidPatternError):
        return None


def _select_pieces(model: c.Unigram, text: str) -> c.Unigram:
    """Return `model` with only the pieces that can encode `text`, which is much quicker to build.

    Its ids and scores differ, but it covers the same parts of `text`.
    """
    unknown = [] if model.unk_id is None else [model.pieces[model.unk_id]]
    candidates = {piece for piece in model.pieces if piece in text}
    if model.byte_fallback:
        candidates.update(look_up_token_ids(model, set(map(format_byte_token, text.encode()))))
    pieces = [*unknown, *sorted(candidates)]
    return replace(model, pieces=pieces, scores=[-1.0] * len(pieces), unk_id=0 if unknown else None)


def _find_words(file: c.TokenizerFile) -> list[str]:
    """Return up to `_PROBE_WORD_COUNT` of `_COMMON_WORDS` that are tokens of `file`."""
    codec = TokenCodec(file)
    forms = product(_COMMON_WORDS, ("", codec.space))
    word_by_token = {f"{space}{word}{codec.suffix}": word for word, space in forms}
    ids = look_up_token_ids(file.model, word_by_token)
    words = dict.fromkeys(word for token, word in word_by_token.items() if token in ids)
    return list(words)[:_PROBE_WORD_COUNT]


def _explain_loss(outcome: LoadOutcome, is_lost: bool, *, is_cased: bool) -> tuple[Location, str]:
    """Return the location and help for lost words or, unless `is_lost`, for lost spaces."""
    if not (is_lost and is_cased):
        pointer = "/pre_tokenizer" if outcome.source == TOKENIZER else ""
        return (
            Location(outcome.source or TOKENIZER, pointer),
            "restore the normalizer, pre-tokenizer and decoder that the vocabulary was trained "
            "with. If they are these, train it again with ByteLevel or Metaspace alone",
        )
    if _has_lower_case_option(outcome):
        return (
            locate_key(outcome, "do_lower_case"),
            f'the vocabulary lacks capital letters: set "do_lower_case" to true in '
            f"{TOKENIZER_CONFIG}, and lower-case in the normalizer of any {TOKENIZER}",
        )
    return (
        Location(TOKENIZER, "/normalizer"),
        "the vocabulary lacks capital letters: add a Lowercase normalizer",
    )
