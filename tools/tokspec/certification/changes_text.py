"""Format the changes between two runs as text or Markdown: regressions first, then by feature."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import click

from tokspec.certification.report import (
    CHANGE_KINDS,
    CRASH_OUTCOMES,
    FAILING_OUTCOMES,
    NOT_COVERED,
    QUIRKS,
    ChangeKind,
    OutcomeChange,
)
from tokspec.certification.vectors import Layer
from tokspec.formatting import escape_text
from tokspec.markdown import format_code, format_table

_MAX_LISTED_REGRESSIONS = 50
_MAX_LISTED_CHANGES = 10
_HEADINGS: dict[ChangeKind, str] = {
    "regression": "Regressions",
    "fix": "Fixes",
    "other": "Other changes",
    "not_covered": "Not graded in the earlier run",
    "runtime": "Caused by the runtime, not by the library",
    "tokspec": "Not comparable, because tokspec's cases or adapter changed",
}
_FEATURE_COLUMNS: dict[ChangeKind, str] = {
    "regression": "Regressed",
    "fix": "Fixed",
    "other": "Other",
}


def format_outcome_change(change: OutcomeChange) -> str:
    """Return a line that gives a difference from the earlier run: "was X, now Y"."""
    noun = "layer" if change.aspect in get_args(Layer) else "capability"
    subject = f"{change.case} in {change.aspect}" if change.case else f"{noun} {change.aspect}"
    before = NOT_COVERED if change.known == NOT_COVERED else f"was {change.known}"
    cause = " (likely cause: the runtime's Unicode version)" * change.is_runtime_likely
    return escape_text(f"{subject}: {before}, now {change.now}{cause}")


def is_new_failure(change: OutcomeChange) -> bool:
    """Return whether the case of `change` fails now, and did not fail in the earlier run."""
    failing = CRASH_OUTCOMES if change.aspect == QUIRKS else FAILING_OUTCOMES
    return change.now in failing and change.known not in failing


def count_changes(changes: Iterable[OutcomeChange]) -> Counter[ChangeKind]:
    """Return the number of cases, capabilities and layers that have a change of each kind."""
    subjects = {(change.kind, change.case or change.aspect) for change in changes}
    return Counter(kind for kind, _ in subjects)


def count_changes_by_feature(changes: Iterable[OutcomeChange]) -> dict[str, Counter[ChangeKind]]:
    """Return the library's changes by feature, with the most regressions and fixes first."""
    by_feature: dict[str, list[OutcomeChange]] = {}
    for change in changes:
        if change.case and change.kind in _FEATURE_COLUMNS:
            by_feature.setdefault(change.case.partition("/")[0], []).append(change)
    counts = {feature: count_changes(members) for feature, members in by_feature.items()}
    return dict(sorted(counts.items(), key=lambda i: (-i[1]["regression"], -i[1]["fix"], i[0])))


def iter_text_blocks(changes: Sequence[OutcomeChange]) -> Iterator[str]:
    """Yield the terminal text of `changes`: regressions, counts by feature, then other kinds."""
    for kind in CHANGE_KINDS:
        heading, lines, omitted = _build_section(changes, kind)
        if lines:
            body = (f"  {line}" for line in filter(None, [*lines, omitted]))
            yield "\n".join([click.style(heading, bold=True), *body])
        if kind == "regression" and (rows := _build_feature_rows(changes)):
            table = [["Feature", *_FEATURE_COLUMNS.values()], *rows]
            width = max(len(row[0]) for row in table)
            header, *body_lines = (
                f"{name:<{width}}{''.join(f'{cell:>11}' for cell in cells)}".rstrip()
                for name, *cells in table
            )
            yield "\n".join([click.style(header, bold=True), *body_lines])


def iter_markdown_blocks(changes: Sequence[OutcomeChange]) -> Iterator[str]:
    """Yield the same sections as `iter_text_blocks`, as Markdown."""
    for kind in CHANGE_KINDS:
        heading, lines, omitted = _build_section(changes, kind)
        if lines:
            yield f"### {heading}"
            items = filter(None, [*map(format_code, lines), omitted])
            yield "\n".join(f"- {item}" for item in items)
        if kind == "regression" and (rows := _build_feature_rows(changes)):
            yield "### Cases by feature"
            yield format_table(
                ["Feature", *_FEATURE_COLUMNS.values()],
                ([format_code(name), *cells] for name, *cells in rows),
                ["---", *["--:"] * len(_FEATURE_COLUMNS)],
            )


def _build_section(
    changes: Sequence[OutcomeChange], kind: ChangeKind
) -> tuple[str, list[str], str]:
    """Return the heading of the `changes` of `kind`, their first lines, and a line for the rest."""
    members = [change for change in changes if change.kind == kind]
    limit = _MAX_LISTED_REGRESSIONS if kind == "regression" else _MAX_LISTED_CHANGES
    omitted = f"and {len(members) - limit:,} more: the JSON lists all under `changes`"
    return (
        f"{_HEADINGS[kind]}: {count_changes(members)[kind]:,}",
        [format_outcome_change(change) for change in members[:limit]],
        omitted if len(members) > limit else "",
    )


def _build_feature_rows(changes: Sequence[OutcomeChange]) -> list[list[str]]:
    return [
        [escape_text(feature), *(f"{counts[k]:,}" if counts[k] else "" for k in _FEATURE_COLUMNS)]
        for feature, counts in count_changes_by_feature(changes).items()
    ]
