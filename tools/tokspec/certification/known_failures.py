"""Read and write the known-failures file, and compare a run with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from tokspec.certification.grading import get_main_aspect
from tokspec.certification.report import (
    IDS,
    QUIRKS,
    CaseNames,
    CaseOutcome,
    CertificationReport,
    Implementation,
    NotPassing,
    OutcomeChange,
    SuiteRun,
    read_document,
    write_document,
)
from tokspec.certification.run_comparison import (
    ALL_CASES,
    CaseOutcomes,
    RunComparison,
    RunScope,
    index_outcomes,
    sort_changes,
)
from tokspec.certification.runner import CaseResult
from tokspec.certification.suite_history import CaseKey
from tokspec.certification.vectors import Case, Suite, VectorGroup
from tokspec.engines.protocol import ENCODING_FIELDS

_FIRST_SUITE = "0.1.0"


class _KnownFailuresFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """The report fields that a later run is compared with, so any report is a valid file."""

    version: Literal[1]
    implementation: Implementation
    not_passing: NotPassing
    suite: SuiteRun | None = None  # files of the first release have none
    covered: CaseNames | None = None  # None: every case that `implementation` claims


class KnownFailures:
    """A parsed known-failures file: the outcomes of an earlier run, to compare a new run with."""

    def __init__(self, path: Path, *, published: bool) -> None:
        """Read `path`. `published`: the run uses the published suite, whose history is known."""
        file = read_document(path, _KnownFailuresFile, "known-failures file")
        self.scope = RunScope(file.implementation, file.suite, file.covered)
        self._outcomes = index_outcomes(file.not_passing)
        self._published = published
        # The first release did not record which cases a partial run selected.
        self.has_coverage = file.suite is not None and (
            file.suite.version != _FIRST_SUITE or file.suite.cases_run == file.suite.cases
        )

    def find_changes(
        self, results: Sequence[CaseResult], claims: Implementation, suite: Suite
    ) -> list[OutcomeChange]:
        """Return the changes in `results`, a run of `suite`, with regressions first."""
        comparison = self.build_comparison(claims, suite)
        keys = {(group.id, case.name) for group, case in suite.iter_cases()}
        changes = list(comparison.iter_claim_changes({result.group.layer for result in results}))
        for key, outcomes in self._outcomes.items():
            if key not in keys:
                changes += comparison.iter_removed_case_changes(key, outcomes)
        for result in results:
            changes += self._iter_case_changes(comparison, result)
        return sort_changes(changes)

    def find_claim_changes(
        self, claims: Implementation, layers: Iterable[str], suite: Suite
    ) -> list[OutcomeChange]:
        """Return the capabilities and `layers` that were added to or removed from `claims`."""
        return list(self.build_comparison(claims, suite).iter_claim_changes(layers))

    def find_case_changes(
        self, result: CaseResult, claims: Implementation, suite: Suite
    ) -> list[OutcomeChange]:
        """Return each aspect in which the outcome of `result` differs from the file.

        `claims` are the adapter's current layers and capabilities. Other cases have no changes.
        """
        return list(self._iter_case_changes(self.build_comparison(claims, suite), result))

    def get_comparable_outcomes(
        self, claims: Implementation, suite: Suite
    ) -> dict[CaseKey, CaseOutcomes]:
        """Return the file's outcomes for each case that it covers and `suite` has unchanged."""
        comparison = self.build_comparison(claims, suite)
        return {
            key: self._outcomes.get(key, {})
            for key in _iter_claimed_keys(suite, self.scope.implementation)
            if self.scope.has_run_case(key) and comparison.is_same_case(key)
        }

    def build_comparison(self, claims: Implementation, suite: Suite) -> RunComparison:
        """Return the comparison of the file with a run of `suite` by an adapter with `claims`."""
        scope = RunScope(claims, SuiteRun(suite.version, suite.digest))
        return RunComparison(self.scope, scope, self._published)

    def _iter_case_changes(
        self, comparison: RunComparison, result: CaseResult
    ) -> Iterator[OutcomeChange]:
        claims, key = comparison.new.implementation, (result.group.id, result.case.name)
        if not result.is_claimed_by(claims):
            return
        was_claimed = _is_claimed(result.group, result.case, self.scope.implementation)
        before = self._outcomes.get(key, {})
        if not was_claimed and not result.crash:
            before = {}  # a report lists the cases that it does not claim as unsupported
        after = dict(_iter_not_passing(result, claims.capabilities))
        yield from comparison.iter_case_changes(key, before, after, was_claimed=was_claimed)


def write_known_failures(
    path: Path, report: CertificationReport, suite: Suite, merge: bool = False
) -> None:
    """Write the non-passing cases of `report`, a run of `suite`, to `path`.

    With `merge`, an existing file's entries are kept for the cases that `report` did not run.
    """
    claims, published = report.implementation, bool(report.profiles)
    not_passing = index_outcomes(report.not_passing)
    outcomes: dict[CaseKey, CaseOutcomes] = {
        (group_id, name): not_passing.get((group_id, name), {})
        for group_id, names in (report.covered or {}).items()
        for name in names
    }
    claimed_keys = set(_iter_claimed_keys(suite, claims))
    if merge and path.exists():
        known = KnownFailures(path, published=published)
        previous = known.get_comparable_outcomes(claims, suite)
        if kept_keys := (previous.keys() & claimed_keys) - outcomes.keys():
            outcomes |= {key: previous[key] for key in kept_keys}
            # The kept cases were not graded in a new output, which must not count as passing.
            ungraded = set(ENCODING_FIELDS) - set(known.scope.implementation.capabilities)
            claims = replace(
                claims, capabilities=[name for name in claims.capabilities if name not in ungraded]
            )
    keys = ((group.id, case.name) for group, case in suite.iter_cases())
    outcomes = {key: outcomes[key] for key in keys if key in outcomes}
    file = _KnownFailuresFile(
        1,
        claims,
        _group_outcomes(outcomes),
        replace(report.suite, cases_run=max(report.suite.cases_run, len(outcomes))),
        _abbreviate_coverage(outcomes, claimed_keys) if published else _group_names(outcomes),
    )
    write_document(path, file)


def list_not_passing(results: Iterable[CaseResult], offered: list[str]) -> NotPassing:
    """Return the names of the non-passing cases, by aspect, group id and outcome.

    `offered` are the adapter's capabilities. Secondary outputs outside them are omitted.
    """
    return _group_outcomes(
        {(r.group.id, r.case.name): dict(_iter_not_passing(r, offered)) for r in results}
    )


def list_covered(results: Iterable[CaseResult], claims: Implementation) -> CaseNames:
    """Return the case names of `results` by group id, if the adapter's `claims` include them."""
    return _group_names((r.group.id, r.case.name) for r in results if r.is_claimed_by(claims))


def _abbreviate_coverage(
    outcomes: Mapping[CaseKey, CaseOutcomes], claimed_keys: set[CaseKey]
) -> CaseNames | None:
    """Return None if `outcomes` has all `claimed_keys`, or else its names with `*` for a group."""
    incomplete_groups = {group_id for group_id, _ in claimed_keys - outcomes.keys()}
    if not incomplete_groups:
        return None
    return {
        group_id: names if group_id in incomplete_groups else [ALL_CASES]
        for group_id, names in _group_names(outcomes).items()
    }


def _iter_claimed_keys(suite: Suite, claims: Implementation) -> Iterator[CaseKey]:
    return ((g.id, case.name) for g, case in suite.iter_cases() if _is_claimed(g, case, claims))


def _is_claimed(group: VectorGroup, case: Case, claims: Implementation) -> bool:
    """Return whether `claims` include the layer of `group` and the request of `case`."""
    reads_layer = not claims.layers or group.layer in claims.layers
    return reads_layer and get_main_aspect(case) in (IDS, *claims.capabilities)


def _group_names(keys: Iterable[CaseKey]) -> CaseNames:
    names: CaseNames = {}
    for group_id, name in keys:
        names.setdefault(group_id, []).append(name)
    return names


def _group_outcomes(outcomes: Mapping[CaseKey, CaseOutcomes]) -> NotPassing:
    """Return the case names in `outcomes` by aspect, group id and outcome."""
    not_passing: NotPassing = {}
    for (group_id, name), by_aspect in outcomes.items():
        for aspect, outcome in by_aspect.items():
            by_outcome = not_passing.setdefault(aspect, {}).setdefault(group_id, {})
            by_outcome.setdefault(outcome, []).append(name)
    return not_passing


def _iter_not_passing(result: CaseResult, offered: list[str]) -> Iterator[tuple[str, CaseOutcome]]:
    """Yield each aspect of `result` that does not pass, with its outcome.

    If the main aspect fails, only it is yielded, since the others depend on it.
    """
    if result.case.quirk is not None:
        if result.outcome != "pass":
            yield QUIRKS, result.outcome
        return
    (main, main_grade), *others = result.grades.items()
    if main_grade.outcome != "pass":
        yield main, main_grade.outcome
        return
    for aspect, grade in others:
        if grade.outcome != "pass" and aspect in offered:
            yield aspect, grade.outcome
