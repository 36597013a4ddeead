"""Known-failures files across revisions of the suite, and the suite's history."""

import json

import click
import pytest
from msgspec.structs import replace

from tokspec.certification.excerpts import get_tokens_by_id
from tokspec.certification.grading import Grade, get_main_aspect
from tokspec.certification.known_failures import KnownFailures, write_known_failures
from tokspec.certification.profiles import find_profile
from tokspec.certification.report_text import format_report
from tokspec.certification.runner import CaseResult
from tokspec.certification.suite_history import find_fingerprints, load_suite_history
from tokspec.certification.summary import list_failure_reasons, summarize_results
from tokspec.certification.vectors import load_suite
from tokspec.engines.protocol import HelloResponse, Runtime
from tokspec.files.schemas import get_schema_validator

HELLO = HelloResponse("toy", "1", ("decode",))
OLD_CASE = "model.WordLevel/lookup/words"
OTHER_CASE = "normalizer.Lowercase/characters"
# Added after suite 0.1.0, and edited after commit 4f79370.
EDITED_CASE = "scale.long_text/distinct-words/early-words-again"
UNICODE_CASE = "unicode.class_versions/byte-level-letters"


@pytest.fixture(scope="module")
def suite():
    return load_suite()


@pytest.fixture
def run(suite):
    """A function that returns the report of the cases whose ids start with one of `selected`.

    Those that start with one of `wrong` are wrong, and the others pass.
    """

    def build_report(selected, wrong=(), known=None, hello=HELLO, origin="custom"):
        results = [
            CaseResult(group, case, {get_main_aspect(case): Grade(outcome)})
            for group, case in suite.iter_cases()
            if (case_id := group.get_case_id(case)).startswith(selected)
            for outcome in ["wrong" if case_id.startswith(wrong) else "pass"]
        ]
        known = known and KnownFailures(known, published=True)
        return summarize_results(hello, suite, results, [], known, origin=origin)

    return build_report


def get_kinds(report):
    return {change.case or change.aspect: change.kind for change in report.changes}


def test_history_ends_with_current_suite(suite):
    """If this fails, run tools/scripts/record/record_suite_history.py."""
    assert load_suite_history().revisions[-1].digest == suite.digest


@pytest.mark.parametrize("release", ["0.1.0", "4f79370"])
def test_history_has_cases_of_release(repository, release):
    directory = repository / "tests/released" / release
    groups = json.loads((directory / "cases.json").read_bytes())
    digest = json.loads((directory / "certify/report.json").read_bytes())["suite"]["digest"]
    assert set(find_fingerprints(digest)) == {(g, name) for g in groups for name in groups[g]}


def test_first_release_file_distinguishes_new_case_from_regression(repository, run):
    path = repository / "tests/released/0.1.0/certify/known-failures.json"
    hello = replace(HELLO, capabilities=("tokens", "pairs", "decode"))
    cases = (OLD_CASE, EDITED_CASE)
    report = run(cases, wrong=cases, known=path, hello=hello)
    assert get_kinds(report) == {OLD_CASE: "regression", EDITED_CASE: "tokspec"}


@pytest.mark.oracle
def test_grown_adapter_does_not_fail_first_release_file(certify, repository):
    """Commit f00998d wrote this file, before its `tokenizers` adapter offered `batches`."""
    path = repository / "tests/certification/known-failures-f00998d.json"
    result = certify("tokenizers@0.23.3", "--feature", "added_tokens", "--known-failures", path)
    assert "capability batches: was not offered, now offered" in result.stdout
    assert result.exit_code == 0


def test_edited_case_is_not_regression(run, suite, tmp_path):
    path, cases = tmp_path / "known.json", (OLD_CASE, EDITED_CASE)
    report = run(cases)
    released = replace(report.suite, digest=load_suite_history().revisions[1].digest)
    write_known_failures(path, replace(report, suite=released), suite)
    report = run(cases, wrong=cases, known=path)
    assert get_kinds(report) == {OLD_CASE: "regression", EDITED_CASE: "tokspec"}
    assert list_failure_reasons(run(cases, wrong=(EDITED_CASE,), known=path)) == []


def test_failing_new_case_is_reported_and_prevents_certificate(run, suite, tmp_path):
    path, profile = tmp_path / "known.json", find_profile("wordpiece")
    old_digest = load_suite_history().revisions[0].digest
    old_keys = find_fingerprints(old_digest)
    groups = tuple(f"{group.id}/" for group in suite.groups if profile.requires_group(group))
    new_case = next(
        group.get_case_id(case)
        for group, case in suite.iter_cases()
        if profile.requires_group(group) and (group.id, case.name) not in old_keys
        if not case.quirk and get_main_aspect(case) == "ids"
    )
    report = run(groups)
    assert list_failure_reasons(report, ["wordpiece"]) == []
    old_suite = replace(report.suite, digest=old_digest)
    write_known_failures(path, replace(report, suite=old_suite), suite)
    report = run(groups, wrong=(new_case,), known=path)
    assert list_failure_reasons(report) == []
    assert list_failure_reasons(report, ["wordpiece"]) == [
        "the required profile wordpiece is not certified"
    ]
    text = click.unstyle(format_report(report, []))
    assert f"--case {new_case}" in text
    assert "known failures, which do not list 1 failing case" in text.splitlines()[-1]


def test_new_crash_in_unclaimed_request_fails_run(run, suite, tmp_path):
    """The adapter claims nothing new, so tokspec cannot be the cause."""
    path = tmp_path / "known.json"
    write_known_failures(path, run((OLD_CASE,), origin="environment"), suite)
    group, case = next(row for row in suite.iter_cases() if get_main_aspect(row[1]) == "stream")
    results = [CaseResult(group, case, {"stream": Grade("crash")})]
    known = KnownFailures(path, published=True)
    report = summarize_results(HELLO, suite, results, [], known, origin="environment")
    assert get_kinds(report) == {group.get_case_id(case): "not_covered"}


def test_full_run_writes_no_coverage(run, suite, tmp_path):
    path = tmp_path / "known.json"
    write_known_failures(path, run(("",), wrong=(OLD_CASE,)), suite)
    assert path.stat().st_size < 600
    assert get_schema_validator("known-failures/v1").is_valid(json.loads(path.read_bytes()))
    report = run((EDITED_CASE, OLD_CASE), wrong=(EDITED_CASE,), known=path)
    assert get_kinds(report) == {EDITED_CASE: "regression", OLD_CASE: "fix"}


def test_merge_keeps_cases_that_did_not_run(run, suite, tmp_path):
    path = tmp_path / "known.json"
    write_known_failures(path, run((OLD_CASE, OTHER_CASE), wrong=(OLD_CASE, OTHER_CASE)), suite)
    with_offsets = replace(HELLO, capabilities=("offsets", "decode"))
    write_known_failures(path, run((OTHER_CASE,), hello=with_offsets), suite, merge=True)
    document = json.loads(path.read_bytes())
    assert document["not_passing"] == {"ids": {"model.WordLevel/lookup": {"wrong": ["words"]}}}
    assert document["covered"] == {"model.WordLevel/lookup": ["words"], OTHER_CASE: ["*"]}
    assert document["implementation"]["capabilities"] == ["decode"]


@pytest.mark.parametrize(
    ("origin", "kind", "reason"),
    [("release", "runtime", None), ("custom", "regression", "likely caused by the runtime")],
)
def test_unicode_version_is_named_as_cause(run, suite, tmp_path, origin, kind, reason):
    path, cases = tmp_path / "known.json", (UNICODE_CASE, OLD_CASE)
    old, new = (
        replace(HELLO, runtime=Runtime("node", *versions))
        for versions in (("20.20.2", "17.0"), ("22.14.0", "16.0"))
    )
    write_known_failures(path, run(cases, hello=old, origin=origin), suite)
    report = run(cases, wrong=(UNICODE_CASE,), known=path, hello=new, origin=origin)
    assert set(get_kinds(report).values()) == {kind}
    assert "node 22.14.0 (Unicode 16.0)" in report.change_notes[0]
    assert [reason in text for text in list_failure_reasons(report)] == [True] * bool(reason)


def test_token_strings_of_added_tokens_match_oracle(suite):
    """A failure shows the token of the id that the library assigns, not of the stated id."""
    pairs = [
        (get_tokens_by_id(group).get(token_id), token)
        for group, case in suite.iter_cases()
        if group.feature == "added_tokens.id" and case.expected.tokens and not case.quirk
        for token_id, token in zip(case.expected.ids, case.expected.tokens, strict=True)
    ]
    assert pairs
    assert [pair for pair in pairs if pair[0] != pair[1]] == []
