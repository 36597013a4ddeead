"""Rules that run the tokenizer on the corpus given by `--texts`."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode, RoundTrip
from tokspec.formatting import format_count, quote_text
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.validation.corpus import build_corpus_report
from tokspec.validation.rule import (
    Check,
    Context,
    Diagnostic,
    Rule,
    Severity,
)

CORPUS_TEXT_RAISES = Rule(
    "corpus-text-raises",
    """Encoding raises on texts of the corpus that `--texts` names.

    Another finding usually gives the cause, such as an unknown token that is not in the
    vocabulary.""",
    Severity.ERROR,
)
CORPUS_CHARACTERS_LOST = Rule(
    "corpus-characters-lost",
    """Characters of the corpus that `--texts` names are lost by encoding and decoding.

    They become the unknown token, or the normalizer removes or replaces them, so the model can
    neither read nor write them. White space, case and canonically equivalent forms do not count.

    If they matter in your language, add them to the vocabulary or choose another model.""",
    Severity.WARNING,
)
CORPUS_WORDS_COLLAPSE = Rule(
    "corpus-words-collapse",
    """Distinct words of the corpus that `--texts` names get the same ids.

    A normalizer that strips accents does this to languages that mark tone or vowels, and the model
    cannot tell the words apart. Words that differ only in case do not count.

    Choose a model whose tokenizer keeps those marks.""",
    Severity.WARNING,
)


def check_corpus(context: Context) -> Iterator[Diagnostic]:
    """Report encoding errors, lost characters and words with equal ids in the `--texts` corpus."""
    assert context.texts is not None
    report = build_corpus_report(context, context.texts)
    target, statistics = context.target, report.figures
    file = TOKENIZER if target.get(TOKENIZER) else next(iter(target.documents))
    if statistics.failed_texts:
        worst_line = statistics.worst_lines[0]
        yield Diagnostic(
            CORPUS_TEXT_RAISES,
            file,
            None,
            f"encoding raises on {statistics.failed_texts:,} of your texts, "
            f"for example on line {worst_line.line}",
            "fix the tokenizer's other findings",
            count=statistics.failed_texts,
        )
    if statistics.most_lost:
        first, count = (
            statistics.most_lost[0],
            statistics.characters_lost - statistics.characters_folded,
        )
        yield Diagnostic(
            CORPUS_CHARACTERS_LOST,
            file,
            None,
            f"your texts lose {format_count(count, 'character')}, most often "
            f"{quote_text(first.character)} ({first.name}, {format_count(first.count, 'time')})",
            "if these characters matter, add them to the vocabulary or choose another model",
            counterexample=RoundTrip(first.character),
            count=count,
        )
    if statistics.collapses:
        first_word, second_word, *_ = statistics.collapses[0]
        yield Diagnostic(
            CORPUS_WORDS_COLLAPSE,
            file,
            None,
            f"{quote_text(first_word)} and {quote_text(second_word)} get the same ids, and "
            f"{statistics.collapsed_words:,} distinct words of your texts share their ids with "
            "another word",
            "if the difference matters, choose a model whose tokenizer keeps it",
            counterexample=Encode(first_word),
            count=statistics.collapsed_words,
        )


CHECKS: tuple[Check, ...] = (check_corpus,)
