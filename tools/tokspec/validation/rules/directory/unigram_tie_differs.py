"""Detect Unigram ties that a class breaks differently, because Python parses the scores."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.scores import Scores, parse_score
from tokspec.validation.rule import Diagnostic, Rule, Severity, Verdict
from tokspec.validation.rules.directory.counterexamples import TokenizerPair
from tokspec.validation.rules.directory.messages import (
    UPGRADE_HELP,
    create_diagnostic,
    format_class_name,
    locate_class,
)

UNIGRAM_TIE_DIFFERS = Rule(
    "unigram-tie-differs",
    """The class rounds Unigram scores differently than `tokenizers`, which breaks ties differently.

    In transformers 5 a named class, such as `T5Tokenizer`, reads the scores of `tokenizer.json`
    with Python's JSON parser. That of `tokenizers`, which transformers 4 uses, can differ in the
    last bit. The bit decides only between segmentations of equal score, such as the same pieces in
    another order in a run of one character, so ordinary text is rarely affected.

    If the ids must be identical, run `tokspec upgrade`. It writes scores that both parsers read
    alike.""",
)

# The pieces that can occur in a run of one ASCII character.
_RUN_PIECE = re.compile(r"▁?(?:([!-~])\1*)?")
_RUN_LENGTHS = (3, 4, 5, 7, 10)


def check_unigram_tie_differs(outcome: LoadOutcome, pair: TokenizerPair) -> Iterator[Diagnostic]:
    """Report a run of one character that the class segments differently than tokenizer.json."""
    cls, model = outcome.settings.cls, pair.actual.model
    if not (cls and cls.rebuilds and isinstance(model, c.Unigram)):
        return
    if not isinstance(model.scores, Scores):
        return
    # Models of only these pieces are much faster to build than those of the whole vocabulary.
    indexes = [n for n, piece in enumerate(model.pieces) if _RUN_PIECE.fullmatch(piece)]
    pieces = [model.pieces[n] for n in indexes]
    literals = model.scores.get_literals(indexes)
    expected, actual = (list(map(parse, literals)) for parse in (parse_score, float))
    rounded = {p[-1:] for p, a, b in zip(pieces, expected, actual, strict=True) if a != b}
    repeated = {piece[-1] for piece in pieces if len(piece.lstrip("▁")) > 1}
    characters = repeated if "▁" in rounded else repeated & rounded
    if not characters:
        return
    file = replace(pair.actual, added_tokens=(), post_processor=None)
    reduced = TokenizerPair(
        *(replace(file, model=c.Unigram(pieces, s)) for s in (expected, actual))
    )
    # Without an unknown token, a text that needs any other piece raises, and is skipped.
    texts = (char * length for length in _RUN_LENGTHS for char in sorted(characters))
    if counterexample := reduced.find_counterexample(texts, reduced.actual, shrink=False):
        text, *ids = counterexample
        before, after = (quote_text(" ".join(pieces[n] for n in row)) for row in ids)
        yield create_diagnostic(
            locate_class(outcome),
            UNIGRAM_TIE_DIFFERS,
            f"{format_class_name(outcome)} rounds the last bit of some scores differently, which "
            f"decides ties: {quote_text(text)} is split as {after}, not {before}",
            f"ordinary text is rarely affected. For identical ids, {UPGRADE_HELP}",
            effect=Verdict.DIFFERS,
            counterexample=Encode(text),
            max_severity=Severity.NOTE,
        )
