"""Format results for a terminal, and as Markdown for a ticket or a pull request."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

import click

from tokspec.comparison.impact import describe_impact
from tokspec.engines.session import LoadOptions
from tokspec.files.hub_addresses import is_on_hub
from tokspec.files.related_files import MODEL_INDEX
from tokspec.formatting import escape_text
from tokspec.workflows.upgrade.report import (
    LOADING,
    BehaviorChange,
    RepairReport,
    RepairStatus,
    TargetReport,
    UpgradeVerdict,
)
from tokspec.workflows.upgrade.summary import HEADINGS, format_totals, group_by_cause

_BACKUP_NOTE = "an interrupted run replaced a file. The original is saved as"
_COLORS = {
    UpgradeVerdict.SAME: "green",
    UpgradeVerdict.CHANGES: "yellow",
    UpgradeVerdict.BREAKS: "red",
    UpgradeVerdict.UNKNOWN: "magenta",
}


def iter_text_lines(result: TargetReport) -> Iterator[str]:
    """Yield one model's terminal report: each release's verdict and changes, then the repair."""
    name = click.style(escape_text(result.target), bold=True)
    for reader, reader_result in result.readers.items():
        verdict = click.style(reader_result.verdict, fg=_COLORS[reader_result.verdict], bold=True)
        accepted_aspects = ", ".join(
            dict.fromkeys(change.aspect for change in reader_result.accepted)
        )
        note = (
            f" ({reader_result.reason})"
            if reader_result.reason
            else f", apart from {accepted_aspects}" * bool(accepted_aspects)
        )
        yield f"{name}: {verdict} in {escape_text(reader + note)}"
        for change in reader_result.changes:
            yield from _iter_change_lines(change)
    if result.loaded_with:
        yield f"  = note: {escape_text(_describe_load_options(result.loaded_with))}"
    if result.verdict in (UpgradeVerdict.CHANGES, UpgradeVerdict.BREAKS):
        yield from _iter_repair_lines(result.repair, result)
    elif result.repair.caution:
        yield f"  = note: {result.repair.caution}"
    for backup in result.backups:
        yield f"  = note: {_BACKUP_NOTE} {escape_text(backup)}"


def _describe_load_options(options: LoadOptions) -> str:
    parts = [f"{name}={json.dumps(value)}" for name, value in options.arguments.items()]
    if options.class_name:
        parts.insert(0, f"{options.class_name}, as {MODEL_INDEX} specifies")
    return f"loaded with {', '.join(parts)}"


def _iter_change_lines(change: BehaviorChange) -> Iterator[str]:
    """Yield the description, effect and cause of `change`, or one line if it is secondary."""
    if change.follows:
        yield f"  {change.aspect}: also differs, as a result of the change in {change.follows}"
        return
    yield f"  {click.style(change.heading, bold=True)}: {change.message}"
    yield f"    = effect: {change.consequence}"
    if change.impact:
        yield f"    = impact: {describe_impact(change.impact)}"
    if change.cause:
        yield f"    = cause: {escape_text(change.cause)}" + f" [{change.rule}]" * bool(change.rule)


def _iter_repair_lines(repair: RepairReport, result: TargetReport) -> Iterator[str]:
    """Yield the edits of `repair` and whether they were written, or why it is impossible."""
    label = click.style("repair", bold=True)
    if repair.status is RepairStatus.IMPOSSIBLE:
        yield f"  {label}: impossible, because {repair.reason}"
        remaining = [change for change in repair.remaining if not change.follows]
        for change in remaining:
            reader = escape_text(change.reader)
            yield f"    = remains in {reader}: {change.heading}: {change.message}"
        for change in (change for change in repair.side_effects if not change.follows):
            reader = escape_text(change.reader)
            yield f"    = would change in {reader}: {change.heading}: {change.message}"
        aspects = dict.fromkeys(change.heading for change in remaining)
        if aspects and LOADING not in aspects:
            flags = " ".join(f"--ignore-aspect {aspect}" for aspect in aspects)
            yield f"    = help: to accept these changes and repair the rest, add {flags}"
        return
    yield f"  {label}:"
    yield from (f"    {edit}" for edit in repair.edits)
    if repair.caution:
        yield f"    = note: {repair.caution}"
    accepted_aspects = ", ".join(dict.fromkeys(change.aspect for change in repair.accepted))
    verification = (
        "every named release was run on the repaired files, and behaves as before"
        + f" apart from {accepted_aspects}" * bool(accepted_aspects)
    )
    if repair.status is RepairStatus.WRITTEN:
        written = click.style("written", fg="green", bold=True)
        yield f"  {written} to {escape_text(str(repair.folder))}: {verification}"
    else:
        options = "--out DIR" if is_on_hub(result.target) else "--fix or --out DIR"
        yield f"  available: {verification}" + f". Write it with {options}" * (not result.error)


def iter_markdown_lines(old: str, results: Sequence[TargetReport]) -> Iterator[str]:
    """Yield the Markdown report of an upgrade from release `old`: a summary, then details."""
    yield from (f"## Upgrade from {_format_code(old)}", "", format_totals(results), "")
    yield from (_format_row(HEADINGS), _format_row("---" for _ in HEADINGS))
    for group in group_by_cause(results):
        reader, verdict, aspect, cause, *counts = group.cells
        yield _format_row(
            [_format_code(reader), verdict, aspect, cause and _format_code(cause), *counts]
        )
    for result in results:
        if result.verdict is not UpgradeVerdict.SAME or result.backups:
            yield from ("", f"### {_format_code(result.target)}", "")
            yield from _iter_markdown_details(result)
            yield from (f"- Note: {_BACKUP_NOTE} {_format_code(path)}" for path in result.backups)


def _iter_markdown_details(result: TargetReport) -> Iterator[str]:
    """Yield one model's verdicts, changes and repair as Markdown list items."""
    repair = result.repair
    if result.verdict is UpgradeVerdict.UNKNOWN:
        yield f"- **unknown**: {_format_code(str(repair.reason))}"
        return
    for reader, reader_result in result.readers.items():
        yield f"- **{reader_result.verdict}** in {_format_code(reader)}"
        yield from (
            f"  - {_format_markdown_change(change)}"
            for change in reader_result.changes
            if not change.follows
        )
    if result.loaded_with:
        yield f"- Note: {_format_code(_describe_load_options(result.loaded_with))}"
    reason = repair.reason or result.error
    yield f"- Repair: **{repair.status}**" + (f": {_format_code(reason)}" if reason else "")
    if repair.status is RepairStatus.IMPOSSIBLE:
        yield from (
            f"  - Remains: {_format_markdown_change(c)}" for c in repair.remaining if not c.follows
        )
        for change in (change for change in repair.side_effects if not change.follows):
            reader = _format_code(change.reader)
            yield f"  - Would change in {reader}: {_format_markdown_change(change)}"
    else:
        yield from (f"  - {_format_code(edit)}" for edit in repair.edits)
        if repair.caution:
            yield f"  - Note: {_format_code(repair.caution)}"


def _format_markdown_change(change: BehaviorChange) -> str:
    rule = f" Cause: {_format_code(change.rule)}." if change.rule else ""
    impact = f" Impact: {describe_impact(change.impact)}." if change.impact else ""
    message = _format_code(change.message)
    return f"{change.heading}: {message}, so {change.consequence}.{impact}{rule}"


def _format_row(cells: Iterable[str]) -> str:
    escaped = (cell.replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _format_code(text: str) -> str:
    """Return `text` as a code span, in which untrusted text cannot form a link, tag or mention."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{escape_text(text)}{padding}{fence}"
