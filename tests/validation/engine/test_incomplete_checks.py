"""A check that does not finish exits 2, names the cause, and writes no fix."""

import json

import pytest

import tokspec
from tokspec.engines.process import AdapterProcess
from tokspec.engines.protocol import Failure
from tokspec.errors import IncompleteCheckError
from tokspec.validation.rules import files

FIX = ("--fix", "--unsafe-fixes")
RUN = ("--run", "--reader", "tokenizers")
TEXTS = ("--texts", "texts.txt")


@pytest.fixture(autouse=True)
def texts(write):
    """Write the one-line corpus texts.txt for `--texts`."""
    return write("texts.txt", "a b\n")


def read_files(directory):
    """Return the bytes of each file in `directory`, by name."""
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def get_incomplete_results(completed):
    """Assert that `completed` exited 2 with no valid target, and return its JSON results."""
    results = json.loads(completed.stdout)["targets"]
    assert completed.exit_code == 2
    assert not any(result["valid"] for result in results)
    return results


@pytest.mark.oracle
@pytest.mark.parametrize("kind", ["timeout", "crash"])
@pytest.mark.parametrize(
    ("arguments", "op"), [(RUN, "load"), (RUN, "encode"), (TEXTS, "load"), (TEXTS, "round_trips")]
)
def test_adapter_failure_exits_2_and_writes_no_fix(run, models, monkeypatch, kind, arguments, op):
    exchange = AdapterProcess.exchange_line

    def fail_on_op(process, line, timeout):
        if json.loads(line)["op"] == op:
            return Failure(kind, "injected failure", is_incomplete=True)
        return exchange(process, line, timeout)

    monkeypatch.setattr(AdapterProcess, "exchange_line", fail_on_op)
    original_files = read_files(models / "bad")
    for target_arguments in (["good"], ["bad", *FIX]):
        completed = run("validate", *target_arguments, *arguments, "--format=json")
        (result,) = get_incomplete_results(completed)
        assert "injected failure" in result["error"]
    assert read_files(models / "bad") == original_files


@pytest.mark.oracle
def test_run_and_texts_check_fixed_files(run, models, write):
    """With `--fix`, `--run` and `--texts` use the fixed files, not the originals."""
    write("texts.txt", "a z\n")  # encoding "z" raises until the fix is made
    completed = run("validate", "bad", *FIX, *RUN, *TEXTS, "--format=json")
    (result,) = json.loads(completed.stdout)["targets"]
    assert (completed.exit_code, result["corpus"]["figures"]["failed_texts"]) == (0, 0)
    assert result["sha256"] == tokspec.validate(models / "bad").sha256


@pytest.mark.oracle
def test_directory_reader_loads_fixed_files(run, models):
    """With `--fix --run`, transformers loads the fixed directory, not the original."""
    completed = run(
        "validate", "bad", *FIX, "--run", "--reader=transformers@4.57.6", "--format=json"
    )
    (result,) = json.loads(completed.stdout)["targets"]
    assert (result["readers"], result["contradicted"]) == ({"transformers@4.57.6": "ok"}, {})


@pytest.mark.parametrize(
    ("error", "cause"),
    [(IncompleteCheckError("time limit"), "time limit"), (KeyError("bug"), "internal error")],
)
def test_unfinished_rule_exits_2_and_writes_no_fix(run, models, monkeypatch, error, cause):
    def check_mock(_context):
        raise error

    monkeypatch.delenv("TOKSPEC_DEBUG")
    monkeypatch.setattr(files, "CHECKS", (check_mock, *files.CHECKS))
    original_files = read_files(models / "bad")
    for arguments in (FIX, ()):
        (result,) = get_incomplete_results(run("validate", "bad", *arguments, "--format=json"))
        assert cause in result["error"]
    assert "unk-not-in-vocab" in [finding["rule"] for finding in result["findings"]]
    assert run("validate", "bad", "--diff").exit_code == 2
    assert read_files(models / "bad") == original_files
    result = tokspec.validate(models / "good")
    assert result.exit_status == 2
    with pytest.raises(tokspec.TokspecError, match=cause):
        result.raise_for_failure()


@pytest.mark.oracle
@pytest.mark.parametrize("target", ["good/tokenizer_config.json", "rejected.json"])
def test_unencoded_corpus_exits_2(run, models, write, tokenizer, target):
    """`--texts` exits 2 if the target is a single config file or a tokenizer that does not load."""
    write("rejected.json", tokenizer | {"normalizer": {"type": "Nothing"}})
    completed = run("validate", target, *TEXTS, "--select=corpus-text-raises", "--format=json")
    (result,) = get_incomplete_results(completed)
    assert "the corpus was not encoded" in result["error"]


def test_texts_and_targets_cannot_share_stdin(cli):
    completed = cli("validate", "--texts", "-", "--targets-from", "-", input="a\n")
    assert completed.returncode == 2
    assert "cannot both read standard input" in completed.stderr
