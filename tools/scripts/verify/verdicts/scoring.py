"""Run the real readers on a target, and count the wrong verdicts of `validate`."""

import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scripts.verify.verdicts.corpora import MIXED_TEXT, CorpusTarget
from scripts.verify.verdicts.real_readers import IdsByInput, Input, RealReaders
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.readers.registry import TOKENIZERS, TOKENIZERS_ORACLE, TRANSFORMERS
from tokspec.validation.check import check_target
from tokspec.validation.options import ValidationOptions
from tokspec.validation.results import Finding, Result
from tokspec.validation.rule import Severity, Verdict

_RANDOM = {"added-tokens-alike", "bpe-dropout"}  # the ids change from one run to the next
_NO_VOCABULARY = ("missing-vocabulary", "vocabulary-displaced")
_PAIR = ("a", "b")
_WORDS = (("hello", None), ("world", None))


@dataclass
class VerdictStats:
    counts: dict[str, Counter[str]] = field(default_factory=dict)  # by reader
    wrong: list[str] = field(default_factory=list)  # claims that the reader does not confirm
    missed: list[str] = field(default_factory=list)  # `ok`, though some text shows otherwise
    unknown: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)  # a reader timed out or died
    totals: Counter[str] = field(default_factory=Counter)


def compare_target(
    target: CorpusTarget, readers: Sequence[str], real: RealReaders, tally: VerdictStats
) -> None:
    """Validate `target`, run the real `readers` on it, and count the outcomes in `tally`."""
    result = _validate_target(target, readers)
    tally.totals["targets"] += 1
    if result.error:
        is_crash = target.is_single_file or "Error" in result.error
        tally.totals["tracebacks" if is_crash else "not validated"] += 1
        (tally.wrong if is_crash else tally.missed).append(f"{target.name}: {result.error}")
        return
    inputs = _collect_inputs(target, result)
    outputs = {
        reader: real.get_ids(reader, target, inputs)
        for reader in readers
        if reader in result.readers and (reader in TOKENIZERS or not _has_custom_code(target))
    }
    for reader in outputs:
        counts = tally.counts.setdefault(reader, Counter())
        for outcome, detail in _iter_outcomes(target, result, reader, outputs):
            counts[outcome] += 1
            if outcome == "unknown":
                tally.unknown.append(f"{target.name}: {reader}: {_explain_unknown(result, reader)}")
            if detail:
                messages = tally.missed if outcome == "missed" else tally.wrong
                messages.append(f"{target.name}: {reader}: {detail}")
    _count_errors(target, result, outputs, tally)
    _count_major_versions(target, result, outputs, tally)


def _validate_target(target: CorpusTarget, readers: Sequence[str]) -> Result:
    """Return the `validate` result for `target`, opening a directory under its `load_name`."""
    options = ValidationOptions(readers=tuple(readers))
    if target.is_single_file:
        return check_target(str(target.directory / "tokenizer.json"), options)
    with tempfile.TemporaryDirectory() as working_directory, contextlib.chdir(working_directory):
        link = Path(target.load_name)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target.directory)
        return check_target(target.load_name, options)


def _has_custom_code(target: CorpusTarget) -> bool:
    configs = (target.directory / name for name in ("tokenizer_config.json", "config.json"))
    return any(path.is_file() and b'"auto_map"' in path.read_bytes() for path in configs)


def _has_saved_limits(target: CorpusTarget) -> bool:
    """Return whether `target` saves padding or truncation, which only tokenizers applies."""
    path = target.directory / "tokenizer.json"
    return path.is_file() and bool(re.search(rb'"(padding|truncation)":\s*\{', path.read_bytes()))


def _explain_unknown(result: Result, reader: str) -> str:
    """Return the reasons and rules that make the verdict for `reader` `unknown` in `result`."""
    reasons = [unchecked.reason for unchecked in result.unchecked if reader in unchecked.readers]
    rules = [f.rule for f in result.findings if f.effects.get(reader) is Verdict.UNKNOWN]
    return "; ".join(reasons + rules)


def _collect_inputs(target: CorpusTarget, result: Result) -> list[Input]:
    """Return the inputs to encode: the texts of `target` and the counterexamples in `result`.

    A pair and edge-case texts are added if a `differs` finding has no counterexample.
    """
    texts = [*target.texts, *(f.witness for f in result.findings if f.witness is not None)]
    inputs: list[Input] = [(text, None) for text in dict.fromkeys(texts)]
    if any(f.witness is None and Verdict.DIFFERS in f.effects.values() for f in result.findings):
        inputs += [_PAIR, *_WORDS, *((text, None) for text in EDGE_CASE_TEXTS)]
    return inputs


def _iter_outcomes(
    target: CorpusTarget, result: Result, reader: str, outputs: Mapping[str, IdsByInput]
) -> Iterator[tuple[str, str | None]]:
    """Yield the counters to increment for `reader`'s verdict, given the real ids in `outputs`.

    Each comes with a message if the ids contradict the verdict, and with None otherwise.
    """
    verdict, actual = result.readers[reader], outputs[reader]
    yield "verdicts", None
    if verdict is Verdict.UNKNOWN:
        yield "unknown", None
    elif (verdict is Verdict.REFUSES) == (actual is None):
        yield "right", None
    else:
        yield (
            "wrong",
            f"the verdict is {verdict}, but loading {'fails' if actual is None else 'succeeds'}",
        )
        return
    if verdict in (Verdict.FAILS, Verdict.DIFFERS):
        claims = [finding for finding in result.findings if finding.effects.get(reader) is verdict]
        unconfirmed = [f for f in claims if not _is_confirmed(f, reader, outputs)]
        yield verdict, None
        if unconfirmed:
            yield (
                f"unshown {verdict}",
                f"{unconfirmed[0].rule} {verdict} on {unconfirmed[0].witness!r}",
            )
    elif verdict is Verdict.OK and actual and _RANDOM.isdisjoint(f.rule for f in result.findings):
        is_emptied = any(finding.rule in _NO_VOCABULARY for finding in result.findings)
        is_limited = reader not in TOKENIZERS and _has_saved_limits(target)
        baselines = [] if is_emptied or is_limited else _get_baselines(reader, outputs)
        for text_pair, ids in actual.items():
            differs = any(baseline.get(text_pair) not in (None, ids) for baseline in baselines)
            if text_pair[1] is None and (ids is None or differs):
                yield (
                    "missed",
                    f"ok, but {'fails' if ids is None else 'differs'} on {text_pair[0]!r}",
                )
                break


def _get_baselines(
    reader: str, outputs: Mapping[str, IdsByInput]
) -> list[dict[Input, list[int] | None]]:
    """Return the tokenizer.json oracle's ids or, without them, those of the `folder` layer's
    oracles.
    """
    if oracle := outputs.get(TOKENIZERS_ORACLE):
        return [oracle]
    others = () if reader in TOKENIZERS else TRANSFORMERS
    return [
        ids_by_input
        for other_reader in others
        if other_reader != reader and (ids_by_input := outputs.get(other_reader))
    ]


def _is_confirmed(finding: Finding, reader: str, outputs: Mapping[str, IdsByInput]) -> bool:
    """Return whether the real ids in `outputs` show the effect of `finding` on `reader`."""
    effect, actual = finding.effects.get(reader), outputs.get(reader)
    if actual is None:
        return effect is Verdict.REFUSES and reader in outputs
    inputs = list(actual) if finding.witness is None else [(finding.witness, None)]
    if effect is Verdict.FAILS:
        return any(actual[text_pair] is None for text_pair in inputs)
    if finding.rule in _NO_VOCABULARY:  # there is no baseline, but all words get the same ids
        return actual[_WORDS[0]] == actual[_WORDS[1]]
    return effect is Verdict.DIFFERS and any(
        actual[text_pair] is not None and baseline.get(text_pair) not in (None, actual[text_pair])
        for baseline in _get_baselines(reader, outputs)
        for text_pair in inputs
    )


def _count_errors(
    target: CorpusTarget, result: Result, outputs: Mapping[str, IdsByInput], tally: VerdictStats
) -> None:
    """Count the error findings. One is true if a reader that it names breaks as it claims."""
    for finding in result.findings:
        breaking = (Verdict.REFUSES, Verdict.FAILS)
        named = [r for r in outputs if finding.effects.get(r) in breaking]
        if finding.severity is Severity.ERROR and named:
            tally.totals["errors"] += 1
            if not any(outputs[r] is None or _is_confirmed(finding, r, outputs) for r in named):
                tally.totals["false errors"] += 1
                tally.wrong.append(f"{target.name}: false error {finding.rule}")


def _count_major_versions(
    target: CorpusTarget, result: Result, outputs: Mapping[str, IdsByInput], tally: VerdictStats
) -> None:
    """Count a published `target` on which transformers 4 and 5 differ, and if it is flagged."""
    old, new = ((outputs.get(reader) or {}).get((MIXED_TEXT, None)) for reader in TRANSFORMERS)
    if target.name.startswith("wild/") and None not in (old, new) and old != new:
        tally.totals["wild directories on which transformers 4 and 5 differ"] += 1
        if any(result.readers[reader] is Verdict.DIFFERS for reader in TRANSFORMERS):
            tally.totals["of them flagged"] += 1
