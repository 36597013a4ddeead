"""Aggregate graded cases into a report, and decide whether the run fails."""

import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import get_args

import msgspec
from msgspec.structs import replace

from tokspec.certification import report as model
from tokspec.certification.changes_text import count_changes
from tokspec.certification.excerpts import format_config_excerpt, get_tokens_by_id
from tokspec.certification.grading import Grade, get_main_aspect
from tokspec.certification.known_failures import KnownFailures, list_covered, list_not_passing
from tokspec.certification.profiles import evaluate_profiles
from tokspec.certification.report import (
    FAILING_OUTCOMES,
    IDS,
    OUTCOMES,
    CaseOutcome,
    CertificationReport,
)
from tokspec.certification.runner import CaseResult
from tokspec.certification.ungraded import list_first_ungraded
from tokspec.certification.unsupported_options import find_unsupported_options
from tokspec.certification.vectors import Case, Layer, Suite
from tokspec.engines.protocol import CAPABILITIES, GGUF_LAYER, HelloResponse
from tokspec.formatting import format_count
from tokspec.version import __version__

_MAX_REASON_LENGTH = 200


def summarize_results(
    hello: HelloResponse,
    suite: Suite,
    results: Sequence[CaseResult],
    rerun: Sequence[str],
    known: KnownFailures | None = None,
    published: bool = True,
    origin: model.Origin = "custom",
) -> CertificationReport:
    """Return the report of `results`.

    `rerun` holds the arguments of `tokspec certify` that select the adapter and the suite. Profiles
    are evaluated only on the `published` suite: they are meaningless for custom vectors.
    """
    claims = get_adapter_claims(hello, origin)
    tables = _build_tables(result for result in results if result.case.quirk is None)
    case_count = sum(len(group.cases) for group in suite.groups)
    return CertificationReport(
        version=1,
        tokspec=__version__,
        implementation=claims,
        suite=model.SuiteRun(suite.version, suite.digest, case_count, len(results)),
        profiles=evaluate_profiles(suite.groups, results) if published else {},
        features=tables[IDS],
        capabilities={name: model.CapabilityResult(tables[name]) for name in CAPABILITIES},
        quirks=_build_quirk_results(results),
        failures=list_failed_cases(results, rerun),
        not_passing=list_not_passing(results, claims.capabilities),
        changes=known.find_changes(results, claims, suite) if known else None,
        change_notes=known.build_comparison(claims, suite).list_notes() if known else [],
        unjudged=list_first_ungraded(results, claims),
        other_crashes=list_other_crashes(results),
        covered=list_covered(results, claims),
        unread=sorted({r.group.feature for r in results if not hello.reads_layer(r.group.layer)}),
    )


def list_failure_reasons(
    report: CertificationReport, required: Sequence[str] = (), regressions_only: bool = False
) -> list[str]:
    """Return the reasons why the run of `report` must exit 1, or [] if it passes."""
    reasons = []
    changes = [change for change in report.changes or () if change.fails_run(regressions_only)]
    counts = count_changes(changes)
    if counts["regression"]:
        runtime_count = count_changes(c for c in changes if c.is_runtime_likely)["regression"]
        cause = f" ({runtime_count:,} likely caused by the runtime)" if runtime_count else ""
        regressions = format_count(counts["regression"], "regression")
        reasons.append(f"{regressions} from the known failures{cause}")
    if changed := counts["fix"] + counts["other"]:
        reasons.append(f"{format_count(changed, 'change')} from the known failures")
    if new := counts["not_covered"]:
        reasons.append(f"{format_count(new, 'non-passing case')} not covered by the known failures")
    if report.changes is None and report.failures:
        failed = len({failure.case for failure in report.failures})
        reasons.append(f"{format_count(failed, 'core case')} wrong, crashed or timed out")
    if report.changes is None and report.other_crashes:
        crashed = format_count(len(report.other_crashes), "quirk or ungraded case")
        reasons.append(f"{crashed} crashed or timed out")
    if not report.count_grades("pass"):
        reasons.append("no core case passes")
    return reasons + [
        f"the required profile {name} is not certified"
        for name in required
        if name not in report.profiles or not report.profiles[name].certified
    ]


def list_other_crashes(results: Iterable[CaseResult]) -> list[model.UngradedCase]:
    """Return the crashes and timeouts that `list_failed_cases` does not list."""
    return [
        model.UngradedCase(
            result.id, result.group.feature, result.main_aspect, crash.outcome, crash.reason
        )
        for result in results
        if (crash := result.crash) and (result.case.quirk or result.outcome not in FAILING_OUTCOMES)
    ]


def get_adapter_claims(
    hello: HelloResponse, origin: model.Origin = "custom"
) -> model.Implementation:
    """Return the name, version, capabilities and layers that the handshake `hello` declares."""
    offered = [name for name in CAPABILITIES if hello.has_capability(name)]
    layers: list[str] = [layer for layer in get_args(Layer) if hello.reads_layer(layer)]
    layers = [GGUF_LAYER] if hello.reads_layer(GGUF_LAYER) else layers
    return model.Implementation(hello.name, hello.version, offered, layers, origin, hello.runtime)


def list_failed_cases(
    results: Iterable[CaseResult], rerun: Sequence[str]
) -> list[model.FailedCase]:
    """Return a report entry for each wrong, crashed or timed-out aspect of a non-quirk case."""
    failed = (r for r in results if r.case.quirk is None and r.outcome in FAILING_OUTCOMES)
    failures = []
    for group, members in groupby(failed, key=lambda result: result.group):
        config, vocabulary = format_config_excerpt(group), get_tokens_by_id(group)
        failures += [
            _add_token_strings(
                _build_failed_case(result, aspect, config, rerun), result.case, vocabulary
            )
            for result in members
            for aspect, grade in result.grades.items()
            if grade.outcome in FAILING_OUTCOMES
        ]
    return failures


def _build_failed_case(
    result: CaseResult, aspect: str, config: str, rerun: Sequence[str]
) -> model.FailedCase:
    """Return the report entry for `result` in `aspect`, with a command that reruns it."""
    grade = result.grades[aspect]
    request = msgspec.to_builtins(result.case)
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    needs_others = result.group.feature == model.EARLIER_LOADS
    selection = ["--feature", result.group.feature] if needs_others else ["--case", result.id]
    return model.FailedCase(
        case=result.id,
        feature=result.group.feature,
        aspect=aspect,
        outcome=grade.outcome,
        reason=grade.reason,
        requirements=result.group.requirements,
        config=config,
        request={k: v for k, v in request.items() if k not in ("name", "expected", "control")},
        expected=grade.expected,
        actual=grade.actual,
        rerun=join(["tokspec", "certify", *rerun, *selection]),
    )


def _add_token_strings(
    failure: model.FailedCase, case: Case, vocabulary: dict[int, str]
) -> model.FailedCase:
    """Return `failure` with the token strings of its ids from `vocabulary`, if it compares ids."""
    contains_ids = failure.aspect == get_main_aspect(case) and failure.expected == case.expected.ids
    if not (contains_ids and vocabulary and isinstance(failure.actual, list)):
        return failure
    return replace(
        failure,
        expected_tokens=[*map(vocabulary.get, failure.expected)],
        actual_tokens=[*map(vocabulary.get, failure.actual)],
    )


def _build_tables(core: Iterable[CaseResult]) -> dict[str, dict[str, model.FeatureResult]]:
    """Return the results of the `core` (non-quirk) cases, aggregated by aspect and feature."""
    grades: dict[str, dict[str, list[Grade]]] = {a: defaultdict(list) for a in (IDS, *CAPABILITIES)}
    for result in core:
        for aspect, grade in result.grades.items():
            grades[aspect][result.group.feature].append(grade)
    return {
        aspect: {name: _build_feature_result(name, by_feature[name]) for name in sorted(by_feature)}
        for aspect, by_feature in grades.items()
    }


def _build_feature_result(name: str, grades: list[Grade]) -> model.FeatureResult:
    """Return the status, outcome counts and first reason of the feature `name` from `grades`."""
    counts = _count_outcomes(grade.outcome for grade in grades)
    if unsupported := find_unsupported_options(name, grades):
        return model.FeatureResult("conformant", counts, gaps=unsupported)
    status = model.compute_feature_status(counts)
    deciding = FAILING_OUTCOMES if status == "nonconformant" else (status,)
    reason = next((grade.reason for grade in grades if grade.outcome in deciding), "")
    return model.FeatureResult(
        status, counts, reason.partition("\n")[0][:_MAX_REASON_LENGTH] or None
    )


def _build_quirk_results(results: Iterable[CaseResult]) -> dict[str, model.QuirkResult]:
    """Return the outcome counts and oracle matches of the quirk cases, by quirk id."""
    by_reason: dict[str, list[CaseResult]] = defaultdict(list)
    for result in results:
        if result.case.quirk is not None:
            by_reason[result.case.quirk.reason].append(result)
    return {
        reason: model.QuirkResult(
            _count_outcomes(result.outcome for result in members),
            dict(Counter(oracle for result in members for oracle in result.follows)),
        )
        for reason, members in sorted(by_reason.items())
    }


def _count_outcomes(outcomes: Iterable[CaseOutcome]) -> dict[CaseOutcome, int]:
    counts = Counter(outcomes)
    return {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}
