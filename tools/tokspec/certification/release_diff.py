"""`tokspec report --diff`: what changed between two certification reports."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

import click
import msgspec

from tokspec.certification import changes_text
from tokspec.certification.failed_cases import format_failed_case
from tokspec.certification.profiles import get_optional_settings
from tokspec.certification.report import (
    CHANGE_KINDS,
    CRASH_OUTCOMES,
    IDS,
    QUIRKS,
    CertificationReport,
    ChangeKind,
    FailedCase,
    Implementation,
    OutcomeChange,
    SuiteRun,
)
from tokspec.certification.run_comparison import (
    CaseOutcomes,
    RunComparison,
    RunScope,
    index_outcomes,
    sort_changes,
)
from tokspec.certification.suite_history import CaseKey
from tokspec.errors import TokspecError
from tokspec.formatting import escape_text, format_count
from tokspec.markdown import build_fence, format_code
from tokspec.results import CommandResult

_MAX_DETAILED_FAILURES = 5


class ComparedRun(msgspec.Struct, frozen=True):
    implementation: Implementation
    suite: SuiteRun


class Certificate(msgspec.Struct, frozen=True):
    """A profile, or with `capability` one that the profile's certificate lists."""

    profile: str
    capability: str | None = None


class ReleaseDiff(msgspec.Struct, CommandResult, frozen=True, kw_only=True):
    """The result of `diff_reports`, as schemas/report-diff/v1.json describes it."""

    version: Literal[1] = 1
    old: ComparedRun
    new: ComparedRun
    notes: list[str]
    counts: dict[ChangeKind, int]
    certificates_gained: list[Certificate]
    certificates_lost: list[Certificate]
    features: dict[str, dict[ChangeKind, int]]
    changes: list[OutcomeChange]
    failures: list[FailedCase]  # the regressions whose details the new report has

    def get_error(self) -> None:
        return None

    def has_failed(self) -> bool:
        return bool(self.counts["regression"])

    def format_text(self) -> str:
        """Return the terminal text. It ends with the summary, which stays on screen."""
        labels = (escape_text(run.implementation.label) for run in (self.old, self.new))
        summary = f"{' -> '.join(labels)}: {self._format_counts()}"
        blocks = [
            *map(format_failed_case, self.failures[:_MAX_DETAILED_FAILURES]),
            *changes_text.iter_text_blocks(self.changes),
            "\n".join(
                escape_text(f"{heading}: {', '.join(names)}")
                for heading, names in self._iter_certificate_labels()
            ),
            "\n".join(map(escape_text, self.notes)),
            click.style(summary, fg="red" if self.has_failed() else "green", bold=True),
        ]
        return "\n\n".join(filter(None, blocks))

    def format_markdown(self) -> str:
        """Return Markdown for a pull request. It starts with the summary."""
        old, new = (format_code(run.implementation.label) for run in (self.old, self.new))
        blocks = [f"## Conformance of {new}, compared with {old}", f"**{self._format_counts()}**"]
        blocks += (
            f"{heading}: {', '.join(map(format_code, names))}"
            for heading, names in self._iter_certificate_labels()
        )
        # A note can quote a runtime's name, in which GitHub would link a URL or a mention.
        blocks += (f"> {format_code(note)}" for note in self.notes)
        blocks += changes_text.iter_markdown_blocks(self.changes)
        blocks += ["### Details of regressions"] if self.failures else []
        for text in map(format_failed_case, self.failures[:_MAX_DETAILED_FAILURES]):
            fence = build_fence(text, 3)
            blocks.append(f"{fence}text\n{text}\n{fence}")
        return "\n\n".join(blocks)

    def _format_counts(self) -> str:
        regressions = format_count(self.counts["regression"], "regression")
        fixes = format_count(self.counts["fix"], "fix", "fixes")
        return f"{regressions}, {fixes}, {format_count(self.counts['other'], 'other change')}"

    def _iter_certificate_labels(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the headings for lost and gained certificates, each with a label per profile."""
        for verb, members in (
            ("lost", self.certificates_lost),
            ("gained", self.certificates_gained),
        ):
            labels = []
            for profile, certificates in groupby(members, lambda member: member.profile):
                names = ", ".join(filter(None, (member.capability for member in certificates)))
                labels.append(f"{profile} (only in {names})" if names else profile)
            if labels:
                yield f"Certificates {verb}", labels


class _ReportOutcomes:
    """The outcomes of `report` by case, and which cases it graded."""

    def __init__(self, report: CertificationReport) -> None:
        self.scope = RunScope(report.implementation, report.suite, report.covered)
        self._outcomes = index_outcomes(report.not_passing)
        self._unread = set(report.unread)
        self._aspects = {IDS, QUIRKS, *report.implementation.capabilities}
        if report.covered is None and report.suite.cases_run < report.suite.cases:
            # A partial report of the first release: only the cases that it lists certainly ran.
            covered: dict[str, list[str]] = {}
            for group_id, name in self._outcomes:
                covered.setdefault(group_id, []).append(name)
            self.scope = RunScope(report.implementation, report.suite, covered)
        self.not_passing = {k: v for k, v in self._outcomes.items() if self.is_claimed(k)}

    def is_claimed(self, key: CaseKey) -> bool:
        """Return False if the case `key` is in an unread layer, or its call is not offered."""
        outcomes: CaseOutcomes = self._outcomes.get(key, {})
        if QUIRKS in outcomes and not self.scope.has_run_case(key):
            return False
        return key[0].partition("/")[0] not in self._unread and all(
            aspect in self._aspects or outcome in CRASH_OUTCOMES
            for aspect, outcome in outcomes.items()
        )


def diff_reports(old: CertificationReport, new: CertificationReport) -> ReleaseDiff:
    """Return what changed from `old` to `new`. Raises TokspecError if they share no feature."""
    if _get_run_features(old).isdisjoint(_get_run_features(new)):
        raise TokspecError("the two reports have no feature in common, so nothing can be compared")
    before, after = _ReportOutcomes(old), _ReportOutcomes(new)
    comparison = RunComparison(before.scope, after.scope, bool(old.profiles and new.profiles))
    layers = {*old.implementation.layers, *new.implementation.layers}
    changes = sort_changes(
        [*comparison.iter_claim_changes(layers), *_iter_case_changes(comparison, before, after)]
    )
    regressions = {(c.case, c.aspect) for c in changes if c.kind == "regression"}
    lost = list(_iter_missing_certificates(old, new, changes, "regression"))
    counts = changes_text.count_changes(changes)
    return ReleaseDiff(
        old=ComparedRun(old.implementation, old.suite),
        new=ComparedRun(new.implementation, new.suite),
        notes=[*comparison.list_notes(), *_iter_scope_notes(old, new, lost)],
        counts={kind: counts[kind] for kind in CHANGE_KINDS},
        certificates_gained=list(_iter_missing_certificates(new, old, changes, "fix")),
        certificates_lost=lost,
        features={
            feature: dict(sorted(by_kind.items()))
            for feature, by_kind in changes_text.count_changes_by_feature(changes).items()
        },
        changes=changes,
        failures=[f for f in new.failures if (f.case, f.aspect) in regressions],
    )


def _get_run_features(report: CertificationReport) -> set[str]:
    return {feature for table in report.get_tables().values() for feature in table}


def _iter_case_changes(
    comparison: RunComparison, before: _ReportOutcomes, after: _ReportOutcomes
) -> Iterator[OutcomeChange]:
    """Yield the changes in each case that `after` graded and that does not pass in either run."""
    for key in before.not_passing | after.not_passing:
        old_outcomes, new_outcomes = (run.not_passing.get(key, {}) for run in (before, after))
        has_passed = after.scope.has_run_case(key) and after.is_claimed(key)
        if new_outcomes or (has_passed and comparison.is_same_case(key)):
            yield from comparison.iter_case_changes(
                key, old_outcomes, new_outcomes, was_claimed=before.is_claimed(key)
            )


def _iter_missing_certificates(
    report: CertificationReport,
    other: CertificationReport,
    changes: Sequence[OutcomeChange],
    kind: ChangeKind,
) -> Iterator[Certificate]:
    """Yield the certificates of `report` that `other` lacks because of `changes` of `kind`.

    A certificate that `other` lacks only because it is partial, or of another suite, is omitted.
    """
    causes = [change for change in changes if change.kind == kind]
    aspects = {change.aspect for change in causes}
    features = {c.case.partition("/")[0] for c in causes if c.case and c.aspect == IDS}
    if aspects & ({*report.implementation.layers} - {*other.implementation.layers}):
        features.update(other.unread)
    for name, profile in report.profiles.items():
        if not profile.certified or (counterpart := other.profiles.get(name)) is None:
            continue
        if not counterpart.certified:
            if features.intersection(counterpart.unmet):
                yield Certificate(name)
            continue
        for capability in profile.capabilities:
            aspect = IDS if capability in get_optional_settings() else capability
            if capability not in counterpart.capabilities and aspect in aspects:
                yield Certificate(name, capability)


def _iter_scope_notes(
    old: CertificationReport, new: CertificationReport, lost: Sequence[Certificate]
) -> Iterator[str]:
    """Yield a note for each partial run, and for profiles that `new` lacks without a regression."""
    for age, suite in (("old", old.suite), ("new", new.suite)):
        if suite.cases_run < suite.cases:
            yield (
                f"The {age} run is partial ({suite.cases_run:,} of {suite.cases:,} cases). "
                "Only cases that both ran are compared."
            )
    if names := [
        name
        for name, profile in old.profiles.items()
        if profile.certified and Certificate(name) not in lost
        if name in new.profiles and not new.profiles[name].certified
    ]:
        yield f"Certified in the old run only, with no regression as the cause: {', '.join(names)}."
