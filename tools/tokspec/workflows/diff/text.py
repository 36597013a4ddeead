"""The text output of `diff`."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from click import style

from tokspec.comparison.corpus_statistics import CorpusStatistics
from tokspec.comparison.structure.changes import VocabularyChange
from tokspec.comparison.structure.messages import find_first_difference
from tokspec.formatting import escape_text, format_count, quote_text
from tokspec.workflows.diff.report import (
    AspectDifference,
    CorpusComparison,
    DiffCounterexample,
    DiffReport,
    ReaderComparison,
)

# How much of an output is shown, around the first difference.
_EXCERPT_LENGTHS: dict[type, int] = {list: 12, str: 70}
_INPUT_LABELS = {
    "ids": "ids of",
    "pair": "pair",
    "truncated": "ids with truncation=True of",
    "padded": 'ids with padding="max_length" of',
    "decoded": "decoded text of",
    "decoded-skipping": "decoded text, special tokens skipped, of",
}
# The aspect that each kind of counterexample shows.
_ASPECT_BY_KIND = {
    "ids": "ids",
    "pair": "pairs",
    "decoded": "decoding",
    "decoded-skipping": "decoding",
    "chat": "chat",
}
_ID_VERDICTS = {
    "same": ("every token keeps its id", "green"),
    "safe-extension": ("a safe extension", "green"),
    "shrunk": ("tokens were removed, and the rest keep their ids", "yellow"),
    "corrupt": ("corrupt for a model trained on the old ids", "red"),
}


def iter_report_lines(comparison: DiffReport) -> Iterator[str]:
    """Yield the terminal report: file changes, the id summary, then each library's result."""
    changes = comparison.changes
    heading = format_count(len(changes), "semantic change") if changes else "No semantic change"
    yield style(escape_text(f"{heading} from {comparison.old} to {comparison.new}"), bold=True)
    by_file = sorted(changes, key=lambda change: (change.file is None, change.file or ""))
    for file, group in groupby(by_file, lambda change: change.file):
        yield f"  {escape_text(file or 'effective token ids')}"
        yield from (escape_text(f"    {change.subject}: {change.message}") for change in group)
    if comparison.vocabulary:
        yield from ("", _format_vocabulary_change(comparison.vocabulary))
    for name, reader in comparison.readers.items():
        yield ""
        yield from _iter_reader_lines(name, reader)
    if comparison.not_run:
        yield from ("", f"note: {comparison.not_run}.")


def _format_vocabulary_change(ids: VocabularyChange) -> str:
    phrase, color = _ID_VERDICTS[ids.verdict]
    names = ("kept", "moved", "reassigned", "removed", "added")
    counts = ", ".join(f"{getattr(ids, name):,} {name}" for name in names if getattr(ids, name))
    rows = f"The embedding needs {format_count(ids.new_rows, 'row')}"
    rows += "" if ids.old_rows == ids.new_rows else f", not {ids.old_rows:,}"
    return f"{style('Ids:', bold=True)} {style(phrase, fg=color)} ({counts}). {rows}."


def _iter_reader_lines(name: str, reader: ReaderComparison) -> Iterator[str]:
    """Yield the verdict of the library `name`, its counterexamples and its corpus statistics."""
    color = "green" if reader.verdict == "none-found" else "red"
    name += f", against {reader.against}" if reader.against else ""
    heading = f"{style(escape_text(name), bold=True)}: {style(reader.verdict, fg=color)}"
    texts = format_count(reader.texts_tried, "text")
    chats = f" and {format_count(reader.chats_tried, 'chat')}" if reader.chats_tried else ""
    errors = {"old": reader.old_load_error, "new": reader.new_load_error}
    if any(errors.values()):
        yield heading + (", because neither side loads" if all(errors.values()) else "")
        for side, error in errors.items():
            yield f"  {side}  {'does not load: ' + _format_first_line(error) if error else 'loads'}"
    elif reader.error:
        yield f"{heading}, and the comparison did not finish"
        yield f"  {_format_first_line(reader.error)}"
    elif reader.texts_with_other_ids:
        yield f"{heading}, with different token ids for {reader.texts_with_other_ids:,} of {texts}"
    elif any(d.aspect == "ids" for d in reader.aspects):
        yield heading
    elif reader.witnesses or reader.aspects:
        yield f"{heading}, though all {texts} tested get the same token ids with default arguments"
    else:
        yield f"{heading} in {texts}{chats}, which is a sample, not a proof"
    for example in reader.witnesses:
        yield from _iter_counterexample_lines(example)
    reported_aspects = {_ASPECT_BY_KIND.get(example.kind) for example in reader.witnesses}
    for difference in reader.aspects:
        if difference.aspect not in reported_aspects:
            yield from _iter_aspect_lines(difference)
    if reader.corpus:
        yield from _iter_corpus_lines(reader.corpus)


def _iter_counterexample_lines(example: DiffCounterexample) -> Iterator[str]:
    """Yield the input of `example`, then the old and the new output."""
    if example.kind == "chat":
        prompt = " with a generation prompt" if example.add_generation_prompt else ""
        yield f"  chat{prompt} {escape_text(json.dumps(example.messages, ensure_ascii=False))}"
    else:
        second = "" if example.pair is None else f", {quote_text(example.pair)}"
        yield f"  {_INPUT_LABELS[example.kind]} {quote_text(example.text)}{second}"
    yield from _iter_output_lines(example.old, example.new, example.error)


def _iter_aspect_lines(difference: AspectDifference) -> Iterator[str]:
    """Yield the name and input of `difference`, then the old and the new value."""
    input_text = "" if difference.input is None else f" for {_format_excerpt(difference.input, 0)}"
    yield f"  {difference.aspect}: {escape_text(difference.subject)}{input_text}"
    yield from _iter_output_lines(difference.old, difference.new, difference.error)


def _iter_output_lines(old: Any, new: Any, error: str | None) -> Iterator[str]:
    """Yield excerpts of `old` and `new` at their first difference, or `error` for a None."""
    if _is_batch(old) and _is_batch(new):
        old, new = next(((a, b) for a, b in zip(old, new, strict=False) if a != b), (old, new))
    start = (
        find_first_difference(old, new)
        if type(old) in _EXCERPT_LENGTHS and type(new) in _EXCERPT_LENGTHS
        else 0
    )
    for side, output in (("old", old), ("new", new)):
        if output is None and error is not None:
            yield f"    {side}  raises: {_format_first_line(error)}"
        else:
            yield f"    {side}  {_format_excerpt(output, start)}"


def _is_batch(output: Any) -> bool:
    return isinstance(output, list) and all(isinstance(row, list) for row in output)


def _format_excerpt(output: Any, difference_index: int) -> str:
    """Format the part of `output` around `difference_index`."""
    width = _EXCERPT_LENGTHS.get(type(output))
    if width is None or len(output) <= width:
        return escape_text(json.dumps(output, ensure_ascii=False))
    start = max(difference_index - width // 3, 0)
    excerpt = escape_text(json.dumps(output[start : start + width], ensure_ascii=False))
    before, after = "... " * (start > 0), " ..." * (start + width < len(output))
    length = f" ({format_count(len(output), 'id')})" if isinstance(output, list) else ""
    return f"{before}{excerpt}{after}{length}"


def _format_first_line(message: str) -> str:
    return escape_text(message.strip().partition("\n")[0][:200])


def _iter_corpus_lines(corpus: CorpusComparison) -> Iterator[str]:
    """Yield a table of the old and the new tokenizer's statistics on the user's texts."""
    old, new = _format_statistics(corpus.old), _format_statistics(corpus.new)
    yield f"  {'on your ' + format_count(corpus.old.texts, 'text'):<26}{'old':>10}{'new':>10}"
    yield from (f"    {name:<24}{old[name]:>10}{new[name]:>10}" for name in old)


def _format_statistics(statistics: CorpusStatistics) -> dict[str, str]:
    rate, per_word = statistics.unknown_rate, statistics.tokens_per_word
    return {
        "unknown-token rate": "unknown" if rate is None else f"{rate:.2%}",
        "characters lost": f"{statistics.characters_lost:,}",
        "failed round trips": f"{statistics.failed_round_trips:,}",
        "tokens per word": "unknown" if per_word is None else f"{per_word:.2f}",
        "words that collapse": f"{statistics.collapsed_words:,}",
        "texts that raise": f"{statistics.failed_texts:,}",
    }
