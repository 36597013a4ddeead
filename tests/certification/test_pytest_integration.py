"""`pytest conformance` and `tokspec.testing`, each run in a pytest subprocess."""

import json
import subprocess
import sys
from contextlib import nullcontext

import pytest

from tokspec.testing import checker

USER_TEST_MODULE = """
import pytest
from tokspec.testing import case_ids, checker

@pytest.fixture(scope="session")
def suite():
    with checker(command={command!r}, vectors={vectors!r}, known_failures={known!r}) as started:
        yield started

@pytest.mark.parametrize("case", case_ids(vectors={vectors!r}))
def test_conformance(suite, case):
    suite.check(case)
"""


def run_pytest(directory, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *map(str, arguments)]
    return subprocess.run(
        command, cwd=directory, capture_output=True, encoding="utf-8", check=False
    )


@pytest.fixture
def conformance(repository, toy_command, toy_suite):
    """A function that runs `pytest conformance` on the toy adapter with `fault`."""

    def run(fault, *arguments):
        options = [f"--command={toy_command(fault)}", f"--vectors={toy_suite}"]
        return run_pytest(repository, "conformance", *options, *arguments)

    return run


@pytest.mark.parametrize("workers", [0, 2])
def test_pytest_report_matches_certify(conformance, certify_toy, tmp_path, workers):
    path = tmp_path / "from-pytest.json"
    run = conformance("ignore-lowercase", f"--report={path}", "-n", workers)
    assert run.returncode == 1
    assert "1 failed, 10 passed, 1 skipped, 1 xfailed" in run.stdout
    assert "normalizer.Lowercase  nonconformant  1 pass, 1 wrong" in run.stdout
    assert json.loads(path.read_bytes()) == certify_toy("ignore-lowercase").report


def test_declining_everything_fails_session(conformance):
    """pytest exits 1 if the adapter replies `unsupported` to every load."""
    run = conformance("decline")
    assert run.returncode == 1
    assert "no core case passes" in run.stdout


@pytest.mark.parametrize("workers", [0, 2])
def test_handshake_failure_ends_session_with_one_message(conformance, workers):
    run = conformance("no-hello", "-n", workers)
    assert run.returncode == 2
    assert (run.stdout + run.stderr).count("cannot find libtoy") == 1


def test_required_profile_turns_skip_into_failure(toy_command, toy_suite):
    options = {"command": toy_command("reject-lowercase"), "vectors": toy_suite}
    with checker(**options) as lenient:
        lenient.check("model.Toy/toy/plain")
        with pytest.raises(pytest.skip.Exception):
            lenient.check("normalizer.Lowercase/toy/ab")
    with checker(**options, require="full") as strict:
        strict.check("model.Toy/toy/plain")
        with pytest.raises(pytest.fail.Exception, match="required profile"):
            strict.check("normalizer.Lowercase/toy/ab")


@pytest.mark.parametrize(
    ("fault", "is_worker", "fails"),
    [
        ("reject-all", False, True),
        ("reject-all", True, True),
        ("reject-lowercase", False, True),
        ("reject-lowercase", True, False),
    ],
)
def test_checker_needs_passing_case(toy_command, toy_suite, monkeypatch, fault, is_worker, fails):
    """An xdist worker that got only skipped cases fails only if the whole suite has no pass."""
    monkeypatch.setenv("PYTEST_XDIST_WORKER", "gw0")
    if not is_worker:
        monkeypatch.delenv("PYTEST_XDIST_WORKER")
    with (
        pytest.raises(pytest.fail.Exception, match="no core case") if fails else nullcontext(),
        checker(command=toy_command(fault), vectors=toy_suite) as suite,
        pytest.raises(pytest.skip.Exception),
    ):
        suite.check("normalizer.Lowercase/toy/ab")


def test_user_test_detects_fixed_known_failure(toy_command, toy_suite, certify_toy, tmp_path):
    """In a test module that uses `tokspec.testing`, a known failure that now passes fails."""
    known = tmp_path / "known.json"
    certify_toy("ignore-lowercase raise", "--write-known-failures", known)
    source = USER_TEST_MODULE.format(
        command=toy_command("raise"), vectors=str(toy_suite), known=str(known)
    )
    (tmp_path / "test_own.py").write_text(source, encoding="utf-8")
    run = run_pytest(tmp_path, "-n", 2)
    assert "normalizer.Lowercase/toy/ab in ids: was wrong, now pass" in run.stdout
    assert "1 failed, 9 passed, 1 skipped, 2 xfailed" in run.stdout
