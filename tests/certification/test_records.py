"""The recorded results are current, and the real libraries still give them."""

import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.record.record_results import (
    PAGE,
    format_summary_table,
)
from scripts.support.releases import list_graded_impls
from tokspec import __version__, resources
from tokspec.certification.job import CertificationJob
from tokspec.certification.profiles import load_profiles
from tokspec.certification.report import load_recorded_reports
from tokspec.certification.report_text import format_report_tables
from tokspec.certification.vectors import load_suite
from tokspec.engines.catalog import REFERENCE, find_bundled_adapter
from tokspec.engines.launch import get_environment_python
from tokspec.files.schemas import get_schema_validator

RERECORD_HINT = "run tools/scripts/record/record_results.py"
LSTRIP = re.compile(r'"lstrip":\s*true')


def get_label(impl):
    """Return NAME@VERSION for the adapter `impl`, with its default version if it names none."""
    if impl == REFERENCE:
        return f"{impl}@{__version__}"
    bundled = find_bundled_adapter(impl)
    build_prefix = "b" if bundled.manifest.runtime == "host" else ""  # as llama.cpp reports it
    return f"{bundled.name}@{build_prefix}{bundled.release}"


def get_record_path(impl):
    """Return the path of the bundled certification report of the adapter `impl`."""
    return resources.RESULTS / f"{get_label(impl)}.json"


@pytest.fixture(scope="module")
def records():
    """The bundled certification reports, by NAME@VERSION."""
    return {report.implementation.label: report for report in load_recorded_reports()}


def test_every_adapter_has_record_of_current_suite(records):
    suite = load_suite()
    assert sorted(records) == sorted(map(get_label, list_graded_impls())), RERECORD_HINT
    for label, report in records.items():
        assert report.suite.digest == suite.digest, f"{label}: {RERECORD_HINT}"
        assert report.suite.cases_run == report.suite.cases


def test_records_match_current_profiles(records):
    """Each bundled report's unmet features follow from its failures and today's profiles."""
    groups = load_suite().groups
    for name, profile in load_profiles().items():
        needed = [group for group in groups if profile.requires_group(group)]
        for label, report in records.items():
            if profile.layer in report.implementation.layers:
                failing = report.not_passing.get(profile.deciding_aspects[-1], {})
                unmet = {group.feature for group in needed if group.id in failing}
                assert report.profiles[name].unmet == sorted(unmet), f"{label}: {RERECORD_HINT}"


def test_records_match_schema_and_have_no_local_paths():
    for path in resources.RESULTS.glob("*.json"):
        text = path.read_text(encoding="ascii")
        get_schema_validator("certify-report/v1").validate(json.loads(text))
        assert "tokspec/environments" not in text
        assert "/tokspec-" not in text


def test_docs_match_records():
    """The result tables in the manual match the bundled certification reports."""
    assert format_summary_table() in PAGE.read_text(encoding="utf-8"), RERECORD_HINT


@pytest.mark.parametrize(
    ("impl", "profile"),
    [
        ("reference", "full"),
        ("tokenizers", "full"),
        ("transformers", "folder"),
        ("transformers@4.57.6", "folder"),
    ],
)
def test_oracles_and_reference_are_certified(records, impl, profile):
    report = records[get_label(impl)]
    assert report.profiles[profile].certified
    assert report.failures == []


@pytest.mark.parametrize(
    ("impl", "failing_feature", "conformant_feature"),
    [
        ("tokenizers@0.23.2", "truncation.strategy.LongestFirst", "padding"),
        ("kitoken", "added_tokens.lstrip", "normalizer.NFKC"),
        ("tokenizers-js", "model.WordPiece.unk_token", "model.WordPiece"),
        ("iree-tokenizer", "normalizer.NFKD", "normalizer.NFD"),
    ],
)
def test_known_bug_is_reported_under_its_feature(
    records, impl, failing_feature, conformant_feature
):
    report = records[get_label(impl)]
    assert failing_feature in {
        failure.feature for failure in report.failures if failure.outcome == "wrong"
    }
    assert report.features[conformant_feature].status == "conformant"


def test_hard_coded_splitting_blocks_other_pre_tokenizers(records):
    """If a library fails `ByteLevel.use_regex`, features tested on top of it are only blocked."""
    features = records[get_label("onnxruntime-extensions")].features
    assert features["pre_tokenizer.ByteLevel.use_regex"].status == "nonconformant"
    for blocked_feature in ("Whitespace", "Digits", "Split.behavior.Removed", "CharDelimiterSplit"):
        assert features[f"pre_tokenizer.{blocked_feature}"].status == "blocked"


def sample_groups(job, stride):
    """Return every `stride`th group of `job`, from an offset that changes with the suite."""
    return job.groups[int(job.suite.digest, 16) % stride :: stride]


def run_groups(job, groups):
    """Return the report of running only `groups` of `job`."""
    with job.start_session() as session:
        results = [result for group in groups for result in job.run_group(session, group)]
    return job.build_report(session.hello, results)


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("impl", "options", "stride"),
    [
        ("tokenizers", {"profiles": ["full"]}, 1),
        ("transformers", {"profiles": ["folder"]}, 12),
        ("reference", {"profiles": ["full"]}, 12),
        ("kitoken", {"profiles": ["full"]}, 12),
        ("tokenizers-js", {"profiles": ["full"]}, 12),
        ("tokenizers@0.23.2", {"features": ["truncation*"]}, 1),
        ("tokie", {"features": ["model.*"]}, 4),
    ],
)
def test_adapter_reproduces_record(monkeypatch, impl, options, stride):
    """Certifying `impl` again gives the outcomes of its bundled report."""
    monkeypatch.setenv("RUST_BACKTRACE", "0")
    job = CertificationJob(impl=impl, known_failures=get_record_path(impl), **options)
    report = run_groups(job, sample_groups(job, stride))
    assert [change for change in report.changes if not change.is_runtime_likely] == []
    assert report.count_grades("pass")


@pytest.mark.oracle
def test_pytest_conformance_certifies_only_complete_profile(repository):
    """A run that `-k` restricts certifies nothing, although all its tests pass."""

    def run_pytest(*options):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "conformance"]
        command += ["--impl=tokenizers", "--only-profile=wordpiece", "--require=wordpiece"]
        command += [f"--known-failures={get_record_path('tokenizers')}", *options]
        return subprocess.run(
            command, cwd=repository, capture_output=True, encoding="utf-8", check=False
        )

    complete, partial = run_pytest(), run_pytest("-k", "model.WordPiece")
    assert complete.returncode == 0, complete.stdout[-3000:]
    assert f"{'wordpiece':<18} certified" in complete.stdout
    assert partial.returncode == 1
    assert "the required profile wordpiece is not certified" in partial.stdout
    assert "failed" not in partial.stdout.splitlines()[-1]


@pytest.mark.oracle
def test_single_bug_fails_only_its_feature():
    """A loader that ignores `lstrip` fails only `added_tokens.lstrip` and whole pipelines."""
    with contextlib.chdir(Path(__file__).parent):
        job = CertificationJob(
            loader="unstripping_loader:Loader", python=get_environment_python("tokenizers")
        )
        # The bug changes no other file.
        groups = [
            group
            for group in job.groups
            if LSTRIP.search(str(group.files.get("tokenizer.json")))
            or group.feature == "normalizer.NFKC"
        ]
        report = run_groups(job, groups)
    failed = {failure.feature for failure in report.failures}
    assert {name for name in failed if not name.startswith("pipeline.")} == {"added_tokens.lstrip"}
    assert all("added-token-lstrip" in failure.requirements for failure in report.failures)
    for profile, aspect in (("byte-level-bpe", "ids"), ("wordpiece", "offsets")):
        required = filter(load_profiles()[profile].requires_group, groups)
        assert {group.id for group in required} & set(report.not_passing[aspect])
    offsets = report.capabilities["offsets"].features
    assert offsets["normalizer.NFKC"].status == "conformant"  # though it counts in bytes


def test_pair_only_feature_shows_pair_status(records):
    """A feature whose cases are all text pairs has its `pairs` status in the feature table."""
    rows = format_report_tables(records["tokenizers@0.23.2"]).splitlines()
    [row] = (row for row in rows if row.startswith("truncation.strategy.LongestFirst"))
    assert "nonconformant" in row.split()[1]
    assert "(in pairs)" in row
