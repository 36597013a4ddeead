"""No crash or timeout exits 0: the implementation's exits 1, and an oracle's exits 2."""

import shlex
import sys

import pytest
from msgspec.structs import replace

from tokspec.certification import oracles, own_model
from tokspec.certification.vectors import DecodeCase, load_suite, write_vectors
from tokspec.engines.session import start_session
from tokspec.files.schemas import get_schema_validator
from tokspec.testing import checker

# The reference with one fault on the text "trigger".
FAULTY_REFERENCE = """
import json, os, pathlib, sys, time
from tokspec.engines.builtin import ReferenceAdapter
adapter, fault, marker = ReferenceAdapter(), sys.argv[1], pathlib.Path(os.environ["TMPDIR"], "seen")
for line in sys.stdin.buffer:
    request = json.loads(line)
    if request.get("text") == "trigger" and not marker.exists():
        if fault == "crash-once":
            marker.touch()
        if fault.startswith("crash"):
            os._exit(3)
        time.sleep(600 if fault == "timeout" else 0)
        request["text"] = "12"
    print(json.dumps(adapter.handle_request(request)), flush=True)
"""


def get_command(fault):
    """Return the command line of a reference adapter that has `fault` on the text "trigger"."""
    return shlex.join([sys.executable, "-c", FAULTY_REFERENCE, fault])


@pytest.mark.parametrize(
    ("faults", "feature", "case"),
    [
        ("exit-on-quirk", "model.Toy", "model.Toy/toy/odder"),
        ("exit-on-control", "normalizer.*", "normalizer.Lowercase/toy/ab"),
        ("exit-on-feature partly-bad-host-model", "normalizer.*", "normalizer.Lowercase/toy/ab"),
    ],
)
def test_ungraded_crash_fails_unless_listed(
    certify_toy, toy_command, toy_suite, tmp_path, faults, feature, case
):
    """A crash on a quirk, control or blocked case fails the run, unless it is a known failure."""
    known = tmp_path / "known.json"
    selection = ("--feature", feature, "--feature", "model.Toy")
    result = certify_toy(faults, *selection, "--write-known-failures", known)
    assert (result.exit_code, result.report["failures"]) == (1, [])
    assert [crash["case"] for crash in result.report["other_crashes"]] == [case]
    assert f"crash in ids: {case}" in result.stdout
    get_schema_validator("certify-report/v1").validate(result.report)
    assert certify_toy(faults, *selection, "--known-failures", known).exit_code == 0
    with (
        checker(command=toy_command(*faults.split()), vectors=toy_suite) as suite,
        pytest.raises(pytest.fail.Exception, match="crash in ids"),
    ):
        suite.check(case)


def test_load_crash_for_unoffered_call_must_be_listed(certify, toy_command, toy_suite, tmp_path):
    """A load crash must be a known failure, even if the adapter supports none of the
    group's calls.
    """
    basics, lowercase, *_ = load_suite(toy_suite).groups
    decodes = [case for case in basics.cases if isinstance(case, DecodeCase)]
    vectors, known = tmp_path / "vectors.json", tmp_path / "known.json"
    write_vectors(vectors, [basics, replace(lowercase, control_files=None, cases=decodes)])

    def run(option, *faults):
        return certify(
            "--command", toy_command("ids-only", *faults), "--vectors", vectors, option, known
        )

    assert run("--write-known-failures").exit_code == 0
    assert run("--known-failures", "exit-on-load").exit_code == 1
    run("--write-known-failures", "exit-on-load")
    assert run("--known-failures", "exit-on-load").exit_code == 0


@pytest.fixture
def certify_model(certify, examples, monkeypatch, tmp_path):
    """Run `certify --tokenizer` with the reference as the oracle, and no large inputs."""
    monkeypatch.setattr(own_model, "iter_large_inputs", lambda _: [])

    def run(*arguments, oracle_fault=None, preceding_count=0):
        def start_oracle(_name, **_):
            if oracle_fault is None:
                return start_session("reference")
            return start_session(command=get_command(oracle_fault), timeout=3)

        monkeypatch.setattr(oracles, "start_session", start_oracle)
        texts = tmp_path / "texts.txt"
        texts.write_text("1\n" * preceding_count + "trigger\n", encoding="utf-8")
        return certify(*arguments, "--tokenizer", examples / "arithmetic", "--texts", texts)

    return run


@pytest.mark.parametrize(("fault", "cause"), [("crash", "crashed"), ("timeout", "timed out")])
def test_oracle_failure_exits_2_and_writes_nothing(certify_model, tmp_path, fault, cause):
    flags = ("--save-vectors", "--write-known-failures", "--junit", "--save-files")
    outputs = [word for flag in flags for word in (flag, tmp_path / "out" / flag)]
    result = certify_model("reference", *outputs, oracle_fault=fault)
    assert (result.exit_code, result.report) == (2, None)
    assert f"{cause} on `encode` of 'trigger'" in result.stderr
    assert not (tmp_path / "out").exists()


def test_unreproduced_crash_exits_1(certify_model):
    """An adapter that crashes once during recording fails, although every case then passes."""
    result = certify_model("--command", get_command("crash-once"))
    assert (result.exit_code, result.report["failures"]) == (1, [])
    assert "no graded case reproduced" in result.stdout


@pytest.mark.parametrize("fault", ["wrong", "crash"])
def test_text_after_first_chunk_is_compared(certify_model, fault):
    """A failure is found even on a line of --texts that follows 2,001 others."""
    result = certify_model("--command", get_command(fault), preceding_count=2_001)
    assert result.exit_code == 1
    assert {failure["request"]["text"] for failure in result.report["failures"]} == {"trigger"}
