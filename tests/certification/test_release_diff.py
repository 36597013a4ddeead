"""`tokspec report --diff`."""

import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from tokspec.certification.release_diff import Certificate, diff_reports
from tokspec.certification.report import ProfileResult, find_report
from tokspec.cli import main
from tokspec.files.schemas import get_schema_validator


def run_diff(*arguments):
    return CliRunner().invoke(main, ["report", "--diff", *map(str, arguments)])


@pytest.fixture
def save_report(certify_toy, tmp_path):
    """A function that certifies the toy adapter with `faults`, and returns the report's path."""

    def save(name, faults, *arguments):
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps(certify_toy(faults, *arguments).report), "utf-8")
        return path

    return save


def test_regressions_come_first_and_fail_only_gate(save_report):
    paths = save_report("old", "ignore-lowercase"), save_report("new", "raise")
    result = run_diff(*paths)
    assert result.exit_code == 0
    regression = result.stdout.index("model.Toy/toy/plain in ids: was pass, now wrong")
    assert regression < result.stdout.index("toy/ab in ids: was wrong, now pass")
    result = run_diff(*paths, "--format", "json", "--regressions-only")
    document = json.loads(result.stdout)
    assert result.exit_code == 1
    assert get_schema_validator("report-diff/v1").is_valid(document)
    assert document["features"] == {
        "model.Toy": {"regression": 1},
        "normalizer.Lowercase": {"fix": 1},
    }


def test_partial_run_gives_no_false_regression_or_fix(save_report):
    full = save_report("full", "ignore-lowercase")
    partial = save_report("partial", "", "--feature", "model.*")
    for paths in ((full, partial), (partial, full)):
        assert "0 regressions, 0 fixes" in run_diff(*paths).stdout
    unrelated = save_report("unrelated", "", "--feature", "rejects.*")
    assert run_diff(partial, unrelated, "--regressions-only").exit_code == 2


def test_lost_capability_is_one_regression(save_report):
    old, new = save_report("old", ""), save_report("new", "ids-only")
    changes = json.loads(run_diff(old, new, "--format", "json").stdout)["changes"]
    assert [(change["case"], change["kind"]) for change in changes] == [(None, "regression")] * 4


def test_recorded_releases_gain_and_lose_same_certificates():
    old, new = find_report("tokenizers@0.13.3"), find_report("tokenizers@0.23.3")
    gained = diff_reports(old, new).certificates_gained
    assert Certificate("byte-level-bpe") in gained
    assert diff_reports(new, old).certificates_lost == gained


def test_certificate_is_not_lost_without_regression():
    old = find_report("tokenizers@0.23.3")
    unmet = ProfileResult(False, [], ["model.WordPiece"])
    diff = diff_reports(old, replace(old, profiles=old.profiles | {"wordpiece": unmet}))
    assert diff.certificates_lost == []
    assert "wordpiece" in diff.notes[0]


def test_markdown_keeps_names_as_text(save_report):
    old, new = save_report("old", ""), save_report("new", "raise")
    for path in (old, new):
        text = path.read_text("utf-8").replace("model.Toy", "a|`<b>\\n# @c")
        path.write_text(text, "utf-8")
    lines = run_diff(old, new, "--format", "markdown").stdout.splitlines()
    assert "| `` a\\|`<b>\\n# @c `` | 1 |  |  |" in lines
    assert "- `` a|`<b>\\n# @c/toy/plain in ids: was pass, now wrong ``" in lines
