"""Format `validate` results for a terminal."""

import itertools
import json
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

import click

from tokspec.formatting import escape_text, format_count, quote_text, truncate_message
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import CURRENT, RECORDED, get_release_sort_key
from tokspec.validation.report import CorpusReport, Finding, TargetReport
from tokspec.validation.rule import Severity, Verdict

_SEVERITY_COLORS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_VERDICT_COLORS = {Verdict.OK: "green", Verdict.DIFFERS: "yellow", Verdict.UNKNOWN: "cyan"}
_MAX_COUNTEREXAMPLE_LENGTH = 80
_PREVIEW_LENGTH = 30
_JSON_HINT = "--format json prints it in full"
_MAX_EXAMPLES = 3
_RULES_WITH_LIBRARY_ERROR = ("library-refuses", "library-fails")
T = TypeVar("T")


def format_result(result: TargetReport, gate_failures: list[str], show_notes: bool) -> str:
    """Return the terminal report for one target: its findings, then its verdicts by release.

    `gate_failures` are the reasons why `result` fails `--fail-on` or `--strict`.
    """
    visible_findings = [f for f in result.findings if show_notes or f.severity is not Severity.NOTE]
    blocks = [_format_finding(result, finding) for finding in visible_findings]
    lines = [_format_headline(result, show_notes)]
    current_verdicts = {v for reader, v in result.readers.items() if not _is_old_release(reader)}
    for verdict, names in sorted(
        _format_readers_by_verdict(result.readers).items(),
        key=lambda item: item[0] not in current_verdicts,
    ):
        label = click.style(f"{verdict:<9}", fg=_VERDICT_COLORS.get(verdict, "red"))
        lines.append(f"  {label} {names}")
        lines += [
            f"            {reason}"
            for reason in _iter_verdict_reasons(result, verdict, visible_findings)
        ]
    for unchecked in result.unchecked:
        file_prefix = f"{escape_text(unchecked.file)}: " if unchecked.file else ""
        lines.append(f"  unchecked {file_prefix}{unchecked.reason}")
    lines += [f"  {label:<9} {text}" for label, text in iter_summary_details(result)]
    lines += [
        f"  {click.style('failed by', fg='red', bold=True)} {reason}" for reason in gate_failures
    ]
    return "\n\n".join([*blocks, "\n".join(lines)])


def _is_old_release(reader: str) -> bool:
    """Return whether `reader` is a recorded release that is not current."""
    return reader in RECORDED and reader not in CURRENT


def format_result_error(result: TargetReport) -> str | None:
    """Return the error of `result` with the target's name exactly once, or None."""
    name = escape_text(result.target)
    return f"{name}: {result.error}" if result.error and name not in result.error else result.error


def iter_summary_details(result: TargetReport) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for the base, corpus, release changes, run and uses of `result`."""
    if result.base:
        change_count = format_count(len(result.base.changes), "change")
        yield "base", f"{escape_text(result.base.target)}: {change_count}"
        for base_change in result.base.changes:
            file_prefix = f"{escape_text(base_change.file)}, " if base_change.file else ""
            yield "", f"  {file_prefix}{base_change.subject}: {base_change.message}"
    if result.corpus:
        first, *other_lines = _iter_corpus_lines(result.corpus)
        yield from [("texts", first), *(("", f"  {line}") for line in other_lines)]
    for release_change in result.release_changes:
        yield "changes", f"{release_change.aspect} (predicted): {release_change.message}"
    if result.upgrade_command:
        yield "to repair", escape_text(result.upgrade_command)
    if run_readers := [name for name, evidence in result.evidence.items() if evidence == "run"]:
        yield "ran", _format_readers(run_readers, result.readers)
    already_reported = {
        name
        for finding in result.findings
        if finding.rule in _RULES_WITH_LIBRARY_ERROR
        for name in finding.effects
    }
    errors = {
        name: truncate_message(error)
        for name, error in result.library_errors.items()
        if name not in already_reported
    }
    for error, names in _group_readers(errors):
        yield "raised", f"{names}: {error}"
    changes = {
        name: f"predicted {verdict}, but the run gave {result.readers[name]}"
        for name, verdict in result.contradicted.items()
    }
    for change, names in _group_readers(changes):
        yield "corrected", f"{names}: {change}"
    for use, note_count in result.notes_by_use.items():
        if note_count:
            yield (
                use,
                f"--use {use} would warn of {format_count(note_count, 'note')}",
            )
    if result.run_command:
        yield "to check", escape_text(result.run_command)


def _iter_corpus_lines(report: CorpusReport) -> Iterator[str]:
    """Yield the report lines for the `--texts` corpus: token counts, lengths and lost text."""
    figures = report.figures
    rate, per_word = figures.unknown_rate, figures.tokens_per_word
    over_limit = f", {report.texts_over_limit:,} over the limit of {report.limit or 0:,}"
    folded = f", {figures.characters_folded:,} of them only in case"
    text_count = format_count(figures.texts, "text")
    yield f"{escape_text(report.file)}: {text_count}, run in {report.reader}"
    yield f"tokens: {figures.tokens:,}" + (f", {per_word:.2f} per word" if per_word else "")
    yield f"unknown tokens: {'not known' if rate is None else f'{rate:.2%}'}"
    yield (
        f"lengths: median {figures.median_length:,}, longest {figures.longest_length:,}"
        + (over_limit if report.limit else ", with no limit set")
    )
    yield f"failed round trips: {figures.failed_round_trips:,}"
    yield f"characters lost: {figures.characters_lost:,}{folded * bool(figures.characters_folded)}"
    for lost in figures.most_lost:
        yield f"  {lost.count:>7,}  {quote_text(lost.character)} {lost.name}"
    yield f"words that collapse: {figures.collapsed_words:,}"
    yield from (
        f"  {' = '.join(map(quote_text, group))}" for group in figures.collapses[:_MAX_EXAMPLES]
    )
    if figures.worst_lines:
        yield "worst lines:"
    for worst_line in figures.worst_lines[:_MAX_EXAMPLES]:
        effect = "raises" if worst_line.raises else f"loses {worst_line.characters_lost:,}"
        yield f"  line {worst_line.line:,} {effect}: {quote_text(worst_line.text)}"


def format_finding_details(finding: Finding) -> dict[str, str]:
    """Return the texts that follow the message of `finding`, by label."""
    parts = {}
    if finding.witness is not None:
        parts["counterexample"] = _format_counterexample(finding.witness)
    parts |= {
        str(verdict): names
        for verdict, names in _format_readers_by_verdict(finding.effects).items()
    }
    if ok_readers := dict.fromkeys(set(finding.readers) - finding.effects.keys(), Verdict.OK):
        parts["in"] = _format_readers_by_verdict(ok_readers)[Verdict.OK]
    if finding.uses:
        parts["matters for"] = ", ".join(finding.uses)
    if finding.help:
        parts["help"] = finding.help
    if finding.fix:
        flag = "--fix" if finding.fix.safe else "--fix --unsafe-fixes"
        parts["fix"] = f"{flag} will {finding.fix.description}"
    return parts


def _format_counterexample(counterexample: str) -> str:
    """Return `counterexample` quoted, or a summary if it is a chat or a long text."""
    if chat := _describe_chat(counterexample):
        return f"{chat}; {_JSON_HINT}, as input for tokspec encode --chat"
    if len(counterexample) <= _MAX_COUNTEREXAMPLE_LENGTH:
        return quote_text(counterexample, None)
    words = counterexample.split(" ")
    if len(words) > 1 and len(set(words)) == 1:
        return f"{quote_text(words[0])} {len(words):,} times, with spaces between; {_JSON_HINT}"
    start = quote_text(counterexample[:_PREVIEW_LENGTH])
    return f"a text of {len(counterexample):,} characters that starts {start}; {_JSON_HINT}"


def _describe_chat(counterexample: str) -> str | None:
    """Return a summary of `counterexample` if it is a chat in JSON, otherwise None."""
    try:
        chat = json.loads(counterexample) if counterexample.startswith('{"messages": [') else {}
        roles = ", ".join(message["role"] for message in chat.pop("messages"))
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    options = [key if key == "tools" else f"{key}={value}" for key, value in chat.items()]
    return truncate_message(
        f"a chat ({roles})" + (f" with {', '.join(options)}" if options else "")
    )


def _iter_verdict_reasons(
    result: TargetReport, verdict: Verdict, visible_findings: list[Finding]
) -> Iterator[str]:
    """Yield the causes of `verdict` that neither `visible_findings` nor a library error
    explains.
    """
    if verdict in (Verdict.OK, Verdict.UNKNOWN):
        return
    readers = {name for name, actual in result.readers.items() if actual is verdict}
    unexplained = readers - result.library_errors.keys()
    for finding in (*visible_findings, *result.findings, *result.unreported, *result.baselined):
        explained = {name for name in unexplained if finding.effects.get(name) is verdict}
        if explained and finding not in visible_findings:
            prefix = f"in {_format_readers(explained, readers)}, " if explained < readers else ""
            yield f"{prefix}because of {finding.rule}: {finding.message}"
        unexplained -= explained


def _format_headline(result: TargetReport, show_notes: bool) -> str:
    """Return the line with the target's name, its validity and its finding counts."""
    name = click.style(escape_text(result.target), bold=True)
    if result.error:
        return f"{name}: {click.style('not checked', fg='red', bold=True)}"
    counts = [
        format_count(n, severity)
        for severity in reversed(Severity)
        if (n := result.count(severity))
    ]
    state = click.style(*(("valid", "green") if result.valid else ("invalid", "red")), bold=True)
    hint = " (--notes shows them)" if result.count(Severity.NOTE) and not show_notes else ""
    baselined = f", {len(result.baselined):,} in the baseline" if result.baselined else ""
    return f"{name}: {', '.join([state, *counts])}{hint}{baselined}"


def _format_finding(result: TargetReport, finding: Finding) -> str:
    """Return `finding` like a compiler error: message, location, source excerpt and help."""
    color = _SEVERITY_COLORS[finding.severity]
    margin = " " * len(str(finding.line or ""))
    location = escape_text(result.path_of(finding))
    if finding.line is not None:
        location += f":{finding.line}:{finding.column}"
    title = click.style(f"{finding.severity}[{finding.rule}]", fg=color, bold=True)
    lines = [f"{title}: {click.style(finding.message, bold=True)}", f"{margin}--> {location}"]
    if excerpt := finding.excerpt:
        carets = click.style("^" * max(1, _get_display_width(excerpt.marked)), fg=color, bold=True)
        lines += [
            f"{margin} |",
            f"{finding.line} | {excerpt.before}{excerpt.marked}{excerpt.after}",
            f"{margin} | {' ' * _get_display_width(excerpt.before)}{carets}",
        ]
    lines += [
        f"{margin} = {label}: {text}" for label, text in format_finding_details(finding).items()
    ]
    return "\n".join(lines)


def _format_readers_by_verdict(verdicts: Mapping[str, Verdict]) -> dict[Verdict, str]:
    """Return the formatted reader list for each value in `verdicts`, worst first."""
    grouped = dict(_group_readers(verdicts))
    return {verdict: grouped[verdict] for verdict in reversed(Verdict) if verdict in grouped}


def _group_readers(by_reader: Mapping[str, T]) -> Iterator[tuple[T, str]]:
    """Yield each distinct value of `by_reader` with the formatted list of releases that have it."""
    for value in dict.fromkeys(by_reader.values()):
        readers = [name for name in by_reader if by_reader[name] == value]
        yield value, _format_readers(readers, by_reader)


def _format_readers(selected: Collection[str], all_readers: Collection[str]) -> str:
    """Format `selected`, as in `tokenizers 0.13.3 to 0.23.3; transformers 5.27.1`.

    A range covers only recorded releases, so an unrecorded one is listed separately.
    """
    libraries: dict[str, list[str]] = {}
    sorted_readers = sorted({*RECORDED, *all_readers}, key=get_release_sort_key)
    for (library, is_selected, is_recorded), group in itertools.groupby(
        sorted_readers,
        lambda name: (ReaderId.parse(name).library, name in selected, name in RECORDED),
    ):
        releases = [escape_text(ReaderId.parse(name).version) for name in group]
        if is_recorded and len(releases) > 2:
            releases = [f"{releases[0]} to {releases[-1]}"]
        if is_selected:
            libraries.setdefault(library, []).extend(releases)
    return "; ".join(f"{library} {', '.join(versions)}" for library, versions in libraries.items())


def _get_display_width(text: str) -> int:
    """Return the width of `text` in terminal cells, allowing for CJK and combining characters."""
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )
