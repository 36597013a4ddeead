"""Rules about GGUF files that load, but split text differently than in training."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, filterfalse, product, repeat
from operator import contains
from string import ascii_lowercase, digits

from msgspec.structs import replace

from tokspec.files.cache import cached
from tokspec.formatting import quote_text
from tokspec.readers.llama_cpp.outcome import GENERIC_PRE, GgufLoadSuccess
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.tokenizer.byte_alphabet import to_byte_level
from tokspec.tokenizer.gguf_vocabulary import GgufVocabulary, TokenType
from tokspec.validation.rule import Diagnostic, Rule, Severity, Verdict, format_total
from tokspec.validation.rules.gguf.builds import (
    RECONVERT_HELP,
    build_header_pointer,
    create_diagnostic,
    format_rewrite_command,
)

GGUF_MISSING_PRE = Rule(
    "gguf-missing-pre",
    """A BPE has no `tokenizer.ggml.pre`, or has the name `default`.

    llama.cpp then splits text with generic patterns that were not made for the model. For SmolLM2,
    21 of 200 edge-case texts get different token ids. Files from before the key existed have this
    fault.

    `tokspec diff DIRECTORY FILE` lists the names that split as the source does. Set one with
    `gguf-new-metadata --pre-tokenizer`.""",
    Severity.WARNING,
)
GGUF_PRE_UNLIKE_VOCABULARY = Rule(
    "gguf-pre-unlike-vocabulary",
    """The vocabulary was most likely trained with a different pre-tokenizer than
    `tokenizer.ggml.pre` names.

    Any known name loads without a warning. But training merges only inside a split, so a large
    vocabulary shows where its text was split: whether it has tokens such as `10`, ` 1` and `_id`.
    This is a heuristic, and two names that differ in other ways cannot be told apart by it.

    `tokspec diff DIRECTORY FILE` gives a definite answer, and lists the names that split as the
    source does.""",
    Severity.WARNING,
)
GGUF_NO_MERGES = Rule(
    "gguf-no-merges",
    """A BPE has an empty list of merges, or a SentencePiece model has no scores.

    llama.cpp loads it without a warning. With no merges, a text comes out nearly one byte at a
    time. With no scores, pieces are joined in the wrong order. The same goes for equal scores,
    which the converter writes for a Llama or Mistral directory that lacks its `tokenizer.model`.

    Convert the model again, from a directory that has its `tokenizer.json` or
    `tokenizer.model`.""",
    Severity.ERROR,
)
GGUF_BAD_MERGE = Rule(
    "gguf-bad-merge",
    """A merge does not have two halves, or makes a token that is not in the vocabulary.

    llama.cpp checks neither. It skips the first kind. Where the second kind applies last, it
    encodes the result byte by byte, and drops each space or other byte that it then finds no token
    for.

    Convert the model again.""",
    Severity.WARNING,
)

_CHOOSE_PRE_HELP = (
    "`tokspec diff DIRECTORY FILE` lists the names that split as the source does. "
    f"Set one with {format_rewrite_command('--pre-tokenizer NAME')}"
)
_LARGE_VOCABULARY = 20_000  # merges
_TOY_VOCABULARY = 1_000  # tokens
_MIN_INDICATORS = 8
# For each probe text, similar tokens that a large vocabulary has unless its pre-tokenizer splits
# them.
_INDICATOR_TOKENS = {
    "10": [*map("".join, product(digits, digits))],
    " 1": [f" {digit}" for digit in digits],
    "_id": [*map("".join, product("_.-(/", ascii_lowercase))],
    ".\n": [f"{mark}\n" for mark in ".,:;?!)]}>\"'{*"],
}
# For each probe text whose tokens training would create, recorded texts and byte offsets with the
# same kind of boundary. A model that is trained on lines has seen no line break.
_TRAINED_BOUNDARIES = {
    "10": [("10", 1)],
    " 1": [(" 1", 1), ("12 345 6789", 3)],
    "_id": [("_id", 1)],
}


def check_pre(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report a `tokenizer.ggml.pre` that is missing, generic or unlikely for the vocabulary."""
    vocabulary, pre = loaded.vocabulary, loaded.pre
    if pre is None or not loaded.model.reads_pre:
        return
    if (vocabulary.pre or GENERIC_PRE) == GENERIC_PRE:
        detail = f"is {quote_text(GENERIC_PRE)}" if vocabulary.pre else "is missing"
        message = f"{g.PRE} {detail}, so text is split by patterns that are not this model's"
        diagnostic = create_diagnostic(loaded, GGUF_MISSING_PRE, g.PRE, message, _CHOOSE_PRE_HELP)
        yield replace(diagnostic, effect=Verdict.DIFFERS)
    elif pre.splitting is not None and len(vocabulary.merges) >= _LARGE_VOCABULARY:
        pieces = loaded.build.get_piece_lengths(pre)
        for text, indicators in _INDICATOR_TOKENS.items():
            match_count = sum(to_byte_level(indicator) in loaded.ids for indicator in indicators)
            if len(pieces[text]) > 1 and match_count >= _MIN_INDICATORS:
                detail = f"splits {quote_text(text)}, though the vocabulary has such tokens"
            elif not match_count and _is_never_split(text, pieces):
                detail = f"keeps {quote_text(text)} whole, though the vocabulary has no such token"
            else:
                continue
            message = f"{g.PRE} is {quote_text(vocabulary.pre or '')}, which {detail}"
            yield create_diagnostic(
                loaded, GGUF_PRE_UNLIKE_VOCABULARY, g.PRE, message, _CHOOSE_PRE_HELP
            )
            return


def _is_never_split(text: str, pieces: dict[str, list[int]]) -> bool:
    """Return whether `pieces` show no split at any boundary of the kind in the probe `text`.

    If the pre-tokenizer splits at some of them, a vocabulary without such tokens is no evidence.
    """
    boundaries = _TRAINED_BOUNDARIES.get(text, ())
    return bool(boundaries) and all(
        offset not in accumulate(pieces[probe]) for probe, offset in boundaries
    )


def check_merges(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report an empty merge list, and merges that are malformed or produce no known token."""
    vocabulary = loaded.vocabulary
    if not loaded.model.needs_merges or vocabulary.header.get(g.MERGES, "string[]") is None:
        return
    if not vocabulary.merges and (token := _find_multicharacter_token(loaded)):
        message = (
            f"{g.MERGES} is empty, so no text is merged into a token such as {quote_text(token)}"
        )
        diagnostic = create_diagnostic(loaded, GGUF_NO_MERGES, g.MERGES, message, RECONVERT_HELP)
        yield replace(diagnostic, effect=Verdict.DIFFERS)
    elif bad_ranks := _find_bad_merges(vocabulary):
        halves = g.split_merge(merge := vocabulary.merges[bad_ranks[0]])
        detail = (
            f"makes {quote_text(''.join(halves))}, which is not in the vocabulary"
            if halves
            else "has no space"
        )
        message = (
            f"{quote_text(merge)} in {g.MERGES} {detail}{format_total(len(bad_ranks), 'merge')}"
        )
        diagnostic = create_diagnostic(loaded, GGUF_BAD_MERGE, g.MERGES, message, RECONVERT_HELP)
        yield replace(
            diagnostic, pointer=build_header_pointer(g.MERGES, bad_ranks[0]), count=len(bad_ranks)
        )


@cached()
def _find_bad_merges(vocabulary: GgufVocabulary) -> list[int]:
    """Return the ranks of invalid merges. The common case of none needs no Python-level loop."""
    merges, ids = vocabulary.merges, vocabulary.ids
    joined = map(str.replace, merges, repeat(" "), repeat(""), repeat(1))
    if not any(filterfalse(ids.__contains__, joined)) and all(map(contains, merges, repeat(" "))):
        return []
    halves = map(g.split_merge, merges)
    return [rank for rank, pair in enumerate(halves) if not pair or "".join(pair) not in ids]


def check_scores(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report a SentencePiece vocabulary whose scores are missing or all equal."""
    is_scored = loaded.model.algorithm in ("SPM", "UGM")
    if is_scored and not loaded.vocabulary.has_key(g.SCORES) and _find_multicharacter_token(loaded):
        message = f"{g.SCORES} is missing, so every piece ranks the same"
        diagnostic = create_diagnostic(loaded, GGUF_NO_MERGES, g.SCORES, message, RECONVERT_HELP)
        yield replace(diagnostic, effect=Verdict.DIFFERS)
    scores: Sequence[float] = loaded.vocabulary.header.get(g.SCORES, "f32[]") or []
    # In a toy vocabulary, the order may not matter.
    if is_scored and len(scores) > _TOY_VOCABULARY and scores.count(scores[0]) == len(scores):
        message = f"every element of {g.SCORES} is {scores[0]:g}, so every piece ranks the same"
        help_text = "convert the model again, from a directory that has its tokenizer.model"
        diagnostic = create_diagnostic(loaded, GGUF_NO_MERGES, g.SCORES, message, help_text)
        yield replace(diagnostic, effect=Verdict.DIFFERS, severity=Severity.WARNING)


def _find_multicharacter_token(loaded: GgufLoadSuccess) -> str | None:
    """Return a normal token longer than one character. A vocabulary without one needs no merges."""
    normal = (loaded.tokens[n] for n in loaded.vocabulary.get_ids_of_type(TokenType.NORMAL))
    return next(
        (token for token in normal if len(token) > 1 and token not in loaded.matched_tokens), None
    )
