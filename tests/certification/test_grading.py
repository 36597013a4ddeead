"""Outcomes, statuses and exit codes, on adapters that are wrong on purpose."""

import json
import shlex
from xml.etree import ElementTree

import pytest

from tokspec.certification.grading import grade_reply
from tokspec.certification.recording import to_expected_output
from tokspec.certification.vectors import DecodeCase, ExpectedOutput
from tokspec.engines.protocol import DecodeResponse, Failure, HelloResponse, Ok
from tokspec.files.schemas import get_schema_validator


def get_counts(report, feature, capability=None):
    """Return the case count per outcome of `feature`, in `capability` or else for token ids."""
    table = report["capabilities"][capability] if capability else report
    return table["features"][feature]["counts"]


def test_correct_adapter_passes_despite_quirks(certify_toy):
    """A wrong output on a quirk case is reported, but does not change the exit status."""
    result = certify_toy("noisy")
    assert result.exit_code == 0
    assert result.report["features"]["model.Toy"] == {"status": "conformant", "counts": {"pass": 5}}
    assert get_counts(result.report, "model.Toy", "pairs") == {"pass": 1}
    assert get_counts(result.report, "rejects.broken") == {"pass": 1}
    assert result.report["quirks"] == {
        "quirk-odd": {"counts": {"pass": 1}, "follows": {"new@2": 1}},
        "quirk-odder": {"counts": {"wrong": 1}, "follows": {}},
    }


def test_unclaimed_layer_is_unsupported(certify_toy):
    """`folder` cases are unsupported for an adapter without that layer, unless it is required."""
    assert get_counts(certify_toy("").report, "config.toy") == {"unsupported": 1}
    assert get_counts(certify_toy("", "--require", "folder").report, "config.toy") == {"wrong": 1}


@pytest.mark.parametrize(
    ("fault", "feature", "capability", "expected", "exit_code"),
    [
        ("ignore-lowercase", "normalizer.Lowercase", None, {"pass": 1, "wrong": 1}, 1),
        ("ignore-lowercase", "normalizer.Lowercase", "offsets", {"pass": 1, "blocked": 1}, 1),
        ("bad-host-model", "normalizer.Lowercase", None, {"blocked": 2}, 0),
        ("bad-host-model ignore-lowercase", "normalizer.Lowercase", None, {"blocked": 2}, 0),
        ("partly-bad-host-model", "normalizer.Lowercase", None, {"pass": 1, "blocked": 1}, 0),
        ("partly-bad-host-model ignore-lowercase", "normalizer.Lowercase", None, {"blocked": 2}, 0),
        ("reject-lowercase", "normalizer.Lowercase", None, {"unsupported": 2}, 0),
        ("reject-all", "normalizer.Lowercase", None, {"blocked": 2}, 1),
        ("reject-all", "model.Toy", None, {"unsupported": 5}, 1),
        ("reject-all", "rejects.broken", None, {"blocked": 1}, 1),
        ("decline", "normalizer.Lowercase", None, {"unsupported": 2}, 1),
        ("decline", "rejects.broken", None, {"blocked": 1}, 1),
        ("lenient", "rejects.broken", None, {"wrong": 1}, 1),
        ("panic-on-broken", "rejects.broken", None, {"crash": 1}, 1),
        ("raise", "model.Toy", None, {"pass": 4, "wrong": 1}, 1),
        ("bad-offsets", "model.Toy", None, {"pass": 5}, 1),
        ("bad-offsets", "model.Toy", "offsets", {"wrong": 5}, 1),
        ("bad-offsets", "normalizer.Lowercase", "offsets", {"blocked": 2}, 1),
        ("bad-decode", "model.Toy", "decode", {"wrong": 1}, 1),
        ("ids-only bad-offsets", "model.Toy", "offsets", {"unsupported": 4}, 0),
        ("ids-only", "model.Toy", "pairs", {"unsupported": 1}, 0),
    ],
)
def test_fault_gives_expected_outcomes(
    certify_toy, fault, feature, capability, expected, exit_code
):
    """Each bug of the toy adapter gives the `expected` outcome counts and `exit_code`."""
    result = certify_toy(fault)
    assert get_counts(result.report, feature, capability) == expected
    assert result.exit_code == exit_code
    get_schema_validator("certify-report/v1").validate(
        json.loads(json.dumps(result.report).replace("\\ud800", ""))
    )


def test_crash_or_timeout_affects_only_its_case(certify_toy):
    result = certify_toy("fragile", "--timeout", 2)
    assert get_counts(result.report, "model.Toy") == {"pass": 3, "crash": 1, "timeout": 1}
    assert result.report["features"]["normalizer.Lowercase"]["status"] == "conformant"
    assert "fatal toy error" in result.stdout


def test_failure_has_details_and_rerun_command(certify_toy, certify):
    result = certify_toy("ignore-lowercase")
    for part in ("normalizer-lowercase: ", '"lowercase": true', 'text="aB"'):
        assert part in result.stdout
    assert 'token 1: expected 98 for "b", got 66' in result.stdout
    (failure,) = result.report["failures"]
    rerun = certify(*shlex.split(failure["rerun"])[2:])
    assert rerun.report["suite"]["cases_run"] == 1
    assert rerun.report["failures"] == [failure]


def test_single_case_uses_all_control_cases(certify_toy):
    """A case selected with --case is still blocked by the failing control of another case."""
    result = certify_toy("partly-bad-host-model ignore-lowercase", "--case", "*/toy/ab")
    assert get_counts(result.report, "normalizer.Lowercase") == {"blocked": 1}


def test_unread_layer_is_summarized_in_one_line(certify_toy):
    result = certify_toy("")
    assert result.report["unread"] == ["config.toy"]
    assert "config.toy" not in result.stdout
    assert "Not read: tokenizer-2.0, folder (1 feature)" in result.stdout


def test_similar_texts_are_escaped():
    """A mismatch between composed and decomposed é is reported with Unicode escapes."""
    case = DecodeCase(
        name="x", ids=[1], skip_special_tokens=False, expected=ExpectedOutput(text="é")
    )
    (result_grade,) = grade_reply(
        case, case.expected, Ok(DecodeResponse("e\u0301")), HelloResponse("toy", "1")
    ).values()
    assert result_grade.reason == 'character 0: expected "\\u00e9", got "e"'


def test_handshake_failure_is_reported_once(certify_toy):
    result = certify_toy("no-hello")
    assert (result.exit_code, result.stdout, result.report) == (2, "", None)
    assert result.stderr.count("cannot find libtoy") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "specify exactly one of an adapter name"),
        (["kitokn"], "Did you mean kitoken?"),
        (["kitoken@latest"], "not an exact version"),
        (["reference@1"], "built in"),
        (["--command", "no-such-program-anywhere"], "cannot run no-such-program-anywhere"),
        (["--command", "'open"], "cannot parse --command"),
        (["reference", "--feature", "lowercase"], "Similar names: normalizer.Lowercase"),
        (["reference", "--save-vectors", "x.json"], "--save-vectors requires --tokenizer"),
        (["reference", "--known-failures", __file__], "not a version 1 known-failures file"),
    ],
)
def test_invalid_arguments_exit_2(certify, toy_suite, arguments, message):
    result = certify(*arguments, "--vectors", toy_suite)
    assert result.exit_code == 2
    assert message in result.stderr


def test_wrong_output_is_escaped_in_terminal_and_junit(certify_toy, tmp_path):
    result = certify_toy("bad-decode", "--junit", tmp_path / "junit.xml")
    assert "\\u001b[2J</failure>\\ud800" in result.stdout
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    failed = [test.attrib for test in root.iter("testcase") if test.find("failure") is not None]
    assert failed == [
        {"classname": "decode", "name": "model.Toy"},
        {"classname": "certification", "name": "verdict"},
    ]
    assert root.get("failures") == "2"
    assert set(root.attrib) == {"name", "tests", "failures", "errors"}  # as xUnit's schema has it
    assert all(set(suite.attrib) == {*root.attrib, "skipped"} for suite in root)


def test_save_files_writes_case_files(certify_toy, tmp_path):
    certify_toy("", "--case", "rejects.*", "--save-files", tmp_path / "out")
    saved = tmp_path / "out" / "rejects.broken" / "toy" / "tokenizer.json"
    assert json.loads(saved.read_bytes())["broken"]


class TestKnownFailures:
    @pytest.fixture
    def known(self, certify_toy, tmp_path):
        """The path of a known-failures file for the toy adapter with the fault
        `ignore-lowercase`.
        """
        path = tmp_path / "known.json"
        certify_toy("ignore-lowercase", "--write-known-failures", path)
        return path

    def test_no_change_exits_0(self, certify_toy, known, tmp_path):
        junit = tmp_path / "junit.xml"
        result = certify_toy("ignore-lowercase", "--known-failures", known, "--junit", junit)
        assert (result.exit_code, result.report["changes"]) == (0, [])
        assert ElementTree.parse(junit).getroot().get("failures") == "0"

    def test_only_executed_cases_are_compared(self, certify_toy, known):
        assert certify_toy("", "--known-failures", known, "--feature", "model.*").exit_code == 0

    @pytest.mark.parametrize(
        ("faults", "change"),
        [
            ("", "normalizer.Lowercase/toy/ab in ids: was wrong, now pass"),
            ("ignore-lowercase raise", "model.Toy/toy/plain in ids: was pass, now wrong"),
            ("reject-lowercase", "normalizer.Lowercase/toy/cd in ids: was pass, now unsupported"),
            ("ignore-lowercase ids-only", "capability offsets: was offered, now not offered"),
        ],
    )
    def test_any_change_exits_1(self, certify_toy, known, faults, change):
        result = certify_toy(faults, "--known-failures", known)
        assert result.exit_code == 1
        assert change in result.stdout

    def test_entry_for_missing_case_is_change(self, certify_toy, known):
        """A known failure whose case is not in the suite is reported as a change."""
        known.write_text(known.read_text("utf-8").replace('["ab"]', '["ab", "gone"]'), "utf-8")
        result = certify_toy("ignore-lowercase", "--known-failures", known)
        assert [change["now"] for change in result.report["changes"]] == ["not in the suite"]

    def test_uncovered_case_is_not_regression(self, certify_toy, known):
        """A failing case that the known-failures run did not execute is reported as "not
        covered".
        """
        certify_toy("", "--feature", "model.*", "--write-known-failures", known)
        result = certify_toy("ignore-lowercase raise", "--known-failures", known)
        known_outcomes = {change["case"]: change["known"] for change in result.report["changes"]}
        assert known_outcomes["model.Toy/toy/plain"] == "pass"
        assert known_outcomes["normalizer.Lowercase/toy/ab"] == "not covered"
        assert "1 non-passing case not covered by the known failures" in result.stdout
        assert certify_toy("", "--known-failures", known).exit_code == 0

    def test_unclaimed_layer_is_omitted(self, certify_toy, known):
        """The file omits the cases of a layer that is not read, and losing a layer is one
        change.
        """
        document = json.loads(known.read_bytes())
        assert get_schema_validator("known-failures/v1").is_valid(document)
        assert "config.toy" not in json.dumps(document)
        document["implementation"]["layers"].append("folder")
        known.write_text(json.dumps(document), "utf-8")
        result = certify_toy("ignore-lowercase", "--known-failures", known)
        assert len(result.report["changes"]) == 1
        assert "layer folder: was read, now not read" in result.stdout

    def test_run_with_no_passing_case_fails(self, certify_toy, known):
        certify_toy("decline", "--write-known-failures", known)
        result = certify_toy("decline", "--known-failures", known)
        assert result.exit_code == 1
        assert "no core case passes" in result.stdout


def test_invalid_oracle_result_requires_no_output():
    assert to_expected_output(Failure("error", "raised")).error
    assert to_expected_output(Failure("error", "null id", is_invalid_result=True)) is None
