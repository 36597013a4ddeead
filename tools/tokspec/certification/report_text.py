"""Format a certification report as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

import click

from tokspec.certification.changes_text import is_new_failure, iter_text_blocks
from tokspec.certification.failed_cases import format_failed_case
from tokspec.certification.report import (
    IDS,
    OUTCOMES,
    OWN_MODEL,
    CaseOutcome,
    CertificationReport,
    FailedCase,
    FeatureResult,
    FeatureStatus,
    UngradedCase,
)
from tokspec.certification.vectors import Layer
from tokspec.engines.protocol import (
    CAPABILITIES,
    CHAT_TEMPLATE_LAYER,
    GGUF_LAYER,
    REQUEST_CAPABILITIES,
)
from tokspec.formatting import escape_text, format_count

_MAX_LISTED_FAILURES = 10
_MAX_LISTED_UNMET = 3
_PRIMARY_ASPECTS = (IDS, *REQUEST_CAPABILITIES)  # the other aspects depend on these
_STATUS_COLORS: dict[FeatureStatus, str] = {
    "conformant": "green",
    "nonconformant": "red",
    "blocked": "yellow",
    "unsupported": "bright_black",
}


def format_report(
    report: CertificationReport, failure_reasons: Sequence[str], show_all: bool = False
) -> str:
    """Return `report` as text. Failures come first, to keep the tables and verdict on screen."""
    sections = [
        *_format_failures(report, show_all),
        "\n".join(_format_other_crashes(report, show_all)),
        format_report_tables(report),
        *_format_changes(report),
        format_report_verdict(report, failure_reasons),
    ]
    return "\n\n".join(filter(None, sections))


def format_report_tables(report: CertificationReport) -> str:
    """Return the feature, capability, quirk and profile tables of `report` as text."""
    sections = (
        _format_features(report),
        _format_capabilities(report),
        _format_quirks(report),
        _format_profiles(report),
    )
    return "\n\n".join(filter(None, ("\n".join(section) for section in sections)))


def format_outcome_counts(counts: Mapping[CaseOutcome, int]) -> str:
    return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if outcome in counts)


def _format_failures(report: CertificationReport, show_all: bool) -> Iterator[str]:
    """Yield a text block per failed case: all with `show_all`, or else a limited selection."""
    failures = report.failures
    if report.changes is not None and not show_all:
        changed = {c.case for c in report.changes if c.fails_run(False) or is_new_failure(c)}
        failures = [failure for failure in failures if failure.case in changed]
    listed = (
        failures if show_all else _select_representative_failures(failures)[:_MAX_LISTED_FAILURES]
    )
    for failure in listed:
        heading, _, body = format_failed_case(failure).partition("\n")
        yield f"{click.style(heading, fg='red', bold=True)}\n{body}"
    if hidden_count := len(failures) - len(listed):
        yield f"{format_count(hidden_count, 'more failure')}: --all-failures shows them."


def format_crash(crash: UngradedCase) -> str:
    reason = crash.reason.partition("\n")[0]
    return escape_text(f"{crash.outcome} in {crash.aspect}: {crash.case}: {reason}")


def _format_other_crashes(report: CertificationReport, show_all: bool) -> Iterator[str]:
    """Yield a line per crash or timeout of a quirk, control or blocked case."""
    crashes = report.other_crashes if show_all or report.changes is None else []
    listed = crashes if show_all else crashes[:_MAX_LISTED_FAILURES]
    yield from map(format_crash, listed)
    if hidden_count := len(crashes) - len(listed):
        yield f"and {hidden_count:,} more: --all-failures shows them."


def _select_representative_failures(failures: list[FailedCase]) -> list[FailedCase]:
    """Return the shortest of `failures` for each feature and outcome, with `ids` first.

    If there is only one feature, return all of them, or only the shrunk ones where an aspect has
    any.
    """
    ordered = sorted(failures, key=lambda f: (f.aspect != IDS, f.feature, len(str(f.request))))
    if len({failure.feature for failure in failures}) == 1:
        shrunk = {failure.aspect for failure in failures if _is_shrunk(failure)}
        return [
            failure for failure in ordered if _is_shrunk(failure) or failure.aspect not in shrunk
        ]
    shortest: dict[tuple[str, CaseOutcome], FailedCase] = {}
    for failure in ordered:
        shortest.setdefault((failure.feature, failure.outcome), failure)
    return list(shortest.values())


def _is_shrunk(failure: FailedCase) -> bool:
    """Return whether `failure` is a minimized input that `certify --tokenizer` found."""
    return failure.feature == OWN_MODEL and "/shrunk-" in failure.case


def _get_claimed_tables(report: CertificationReport) -> dict[str, dict[str, FeatureResult]]:
    """Return the tables without unclaimed layers and capabilities, which get a summary line."""
    unread = set(report.unread)
    return {
        aspect: {name: result for name, result in table.items() if name not in unread}
        for aspect, table in report.get_tables().items()
        if aspect == IDS or aspect in report.implementation.capabilities
    }


def _format_features(report: CertificationReport) -> Iterator[str]:
    """Yield a row per feature: its status in `ids`, then the capabilities with another status."""
    tables = _get_claimed_tables(report)
    names = sorted({name for table in tables.values() for name in table})
    # A template engine has hundreds of features, which the next table counts.
    if report.implementation.is_template_engine:
        statuses = ((name, r.status) for table in tables.values() for name, r in table.items())
        names = sorted({name for name, status in statuses if status != "conformant"})
    width = max(map(len, ["Feature", *map(escape_text, names)]))
    if names:
        yield click.style(f"{'Feature':<{width}}  {'Status':<13}  Core cases", bold=True)
    for name in names:
        results = {aspect: table[name] for aspect, table in tables.items() if name in table}
        yield f"{escape_text(name):<{width}}  {_format_row(results)}"
        yield from _format_ungraded_reasons(
            [case for case in report.unjudged if case.feature == name]
        )


def _format_ungraded_reasons(entries: list[UngradedCase]) -> Iterator[str]:
    """Yield the first reason for each outcome. A reason in `ids` supersedes the others."""
    seen: set[object] = set()
    for entry in sorted(entries, key=lambda entry: entry.aspect != IDS):
        if seen.isdisjoint([entry.reason, (IDS, entry.outcome)]):
            seen |= {entry.reason, (entry.aspect, entry.outcome)}
            table = "" if entry.aspect == IDS else f" in {entry.aspect}"
            case = entry.case.removeprefix(f"{entry.feature}/")
            yield click.style(
                escape_text(f"    {entry.outcome}{table} ({case}): {entry.reason}"), dim=True
            )


def _format_row(results: dict[str, FeatureResult]) -> str:
    """Return one feature's status, counts and notes, from its `results` by aspect."""
    (aspect, main), *others = sorted(
        results.items(), key=lambda row: row[0] not in _PRIMARY_ASPECTS
    )
    status = click.style(f"{main.status:<13}", fg=_STATUS_COLORS[main.status])
    notes = [format_outcome_counts(main.counts) + ("" if aspect == IDS else f" (in {aspect})")]
    notes += [f"without {', '.join(main.gaps)}"] if main.gaps else []
    notes += [
        click.style(f"{other} {result.status}", fg=_STATUS_COLORS[result.status])
        for other, result in others
        if result.status == "nonconformant" or main.status == "conformant" != result.status
    ]
    return f"{status}  {'; '.join(notes)}"


def _format_capabilities(report: CertificationReport) -> Iterator[str]:
    """Yield the feature count per status for each aspect, then what the adapter lacks."""
    tables = {aspect: table for aspect, table in _get_claimed_tables(report).items() if table}
    if tables:
        yield click.style(f"{'Graded in':<20} Features", bold=True)
    for aspect, table in tables.items():
        statuses = Counter(result.status for result in table.values())
        parts = (f"{statuses[status]} {status}" for status in _STATUS_COLORS if status in statuses)
        yield f"{aspect:<20} {', '.join(parts)}"
    absent = [name for name in CAPABILITIES if name not in report.implementation.capabilities]
    if absent and not report.implementation.is_template_engine:
        yield f"Not offered: {', '.join(absent)}"
    if report.unread:
        omitted = (*report.implementation.layers, CHAT_TEMPLATE_LAYER)
        layers = [name for name in get_args(Layer) if name not in omitted]
        yield f"Not read: {', '.join(layers)} ({format_count(len(report.unread), 'feature')})"


def _format_quirks(report: CertificationReport) -> Iterator[str]:
    """Yield the outcome counts of the quirk cases, and how many match each oracle."""
    if report.quirks:
        counts: Counter[CaseOutcome] = Counter()
        follows: Counter[str] = Counter()
        for quirk in report.quirks.values():
            counts.update(quirk.counts)
            follows.update(quirk.follows)
        yield f"Quirks, which never decide certification: {format_outcome_counts(counts)}"
        if follows:
            parts = (
                f"{escape_text(oracle)} in {count}" for oracle, count in sorted(follows.items())
            )
            yield f"  the same output as {', as '.join(parts)}"


def _format_profiles(report: CertificationReport) -> Iterator[str]:
    """Yield a row per profile: certified with its capabilities, or its unmet features."""
    run_features = {name for table in report.get_tables().values() for name in table}
    # In a partial run, omit the profiles that have features that were not run.
    results = {
        name: result
        for name, result in report.profiles.items()
        if run_features.issuperset(result.unmet)
    }
    if report.suite.cases_run == report.suite.cases:
        results = report.profiles
    if results:
        yield click.style(f"{'Profile':<18} Result", bold=True)
    for name, profile in results.items():
        if profile.certified:
            extras = f", with {', '.join(profile.capabilities)}" if profile.capabilities else ""
            yield f"{name:<18} {click.style('certified', fg='green')}{extras}"
        elif set(profile.unmet) <= set(report.unread):
            yield f"{name:<18} not certified: its layer is not read"
        else:
            hidden_count = len(profile.unmet) - _MAX_LISTED_UNMET
            unmet = ", ".join(profile.unmet[:_MAX_LISTED_UNMET]) + (
                f" and {hidden_count} more" * (hidden_count > 0)
            )
            yield f"{name:<18} not certified: {escape_text(unmet)}"


def _format_changes(report: CertificationReport) -> Iterator[str]:
    """Yield the text blocks of the changes from the known failures, if there are any."""
    if report.changes:
        yield from iter_text_blocks(report.changes)
        advice = "To accept these changes, write the known-failures file again."
        yield "\n".join([*map(escape_text, report.change_notes), advice])


def format_report_verdict(report: CertificationReport, failure_reasons: Sequence[str]) -> str:
    """Return the final line: the library, the cases run, and `failure_reasons` or success."""
    suite = report.suite
    scope = (
        f"{format_count(suite.cases_run, 'case')} of suite {suite.version} ({suite.digest[:12]})"
    )
    converted = ", reading a converted file" * (GGUF_LAYER in report.implementation.layers)
    subject = escape_text(f"{report.implementation.label}{converted}, on {scope}:")
    if failure_reasons:
        return f"{subject} {click.style('; '.join(failure_reasons), fg='red', bold=True)}"
    success_text = "no core case fails"
    if report.changes is not None:
        noun = "regression" if report.changes else "change"
        success_text = f"no {noun} from the known failures"
    blocked = sum(result.counts.get("blocked", 0) for result in report.features.values())
    blocked_note = f"; {blocked:,} blocked in ids, where a control fails" if blocked else ""
    color = "green"
    if unlisted := {change.case for change in report.changes or () if is_new_failure(change)}:
        success_text += f", which do not list {format_count(len(unlisted), 'failing case')}"
        color = "yellow"
    return f"{subject} {click.style(success_text, fg=color, bold=True)}{blocked_note}"
