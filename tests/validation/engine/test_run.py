"""`validate --run` and `--python`, on the real libraries."""

import json
import shlex
import sys

import jsonschema
import pytest

import tokspec
from tokspec.engines.launch import get_environment_python
from tokspec.engines.process import AdapterProcess
from tokspec.engines.requests import Encode
from tokspec.files.opening import open_target
from tokspec.files.schemas import load_schema
from tokspec.validation.check import validate_target
from tokspec.validation.engine import CheckResults, run_checks
from tokspec.validation.options import ValidationOptions
from tokspec.validation.rule import Context, Diagnostic, Rule, Verdict
from tokspec.validation.run.runner import Runner
from tokspec.validation.text import format_result

ORACLE, OLD, NEW = "tokenizers@0.23.3", "transformers@4.57.6", "transformers@5.27.1"
SLOW = "transformers-slow@4.57.6"
CUSTOM = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
BERT = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\nworld\n"


@pytest.fixture(scope="module")
def runner():
    """A `Runner` with processes for tokenizers, transformers 4 and transformers 5."""
    with Runner([ORACLE, OLD, NEW], None) as running:
        yield running


@pytest.fixture
def validate_with_run(runner, monkeypatch):
    """A function that validates a directory as `--run` does.

    Its `predicted_from` injects the diagnostics of another directory, as a wrong prediction.
    """
    options = ValidationOptions(runner.predicted_readers)

    def run_directory(directory, predicted_from=None):
        checked = run_checks(
            Context(open_target(str(predicted_from or directory)), readers=options.readers)
        )
        monkeypatch.setattr("tokspec.validation.check.run_checks", lambda _: checked)
        return validate_target(open_target(str(directory)), options, runner)

    return run_directory


def get_rule_names(result, severity):
    return [finding.rule for finding in result.findings if finding.severity == severity]


@pytest.mark.oracle
def test_missing_package_is_load_error_only_in_user_environment(validate_with_run, write):
    """XLMTokenizer imports sacremoses, which tokspec's environments do not have."""
    write("xlm/vocab.json", {"<s>": 0, "</s>": 1, "<pad>": 2, "<unk>": 3})
    write("xlm/merges.txt", "")
    directory = write("xlm/tokenizer_config.json", {"tokenizer_class": "XLMTokenizer"}).parent
    result = validate_with_run(directory)
    assert (result.exit_status, result.readers[OLD]) == (2, "unknown")
    assert "sacremoses" in result.error
    assert get_rule_names(result, "error") == []

    python = get_environment_python(OLD)
    result = tokspec.validate(directory, readers=["transformers"], python=python)
    assert (result.exit_status, result.readers[OLD]) == (1, "refuses")


def test_unknown_verdict_suggests_run_command(run, write):
    write("a b/tokenizer_config.json", {"tokenizer_class": "BertweetTokenizer"})
    (target,) = json.loads(run("validate", "a b", "--format", "json").stdout)["targets"]
    assert target["evidence"] == {OLD: "predicted", NEW: "predicted"}
    assert shlex.split(target["run_command"])[:4] == ["tokspec", "validate", "a b", "--run"]
    for output_format in ("text", "github", "sarif"):
        assert target["run_command"] in run("validate", "a b", "--format", output_format).stdout


def test_no_command_is_offered_for_custom_code(write):
    """No `--run` command is suggested for a tokenizer whose `auto_map` names custom code."""
    result = tokspec.validate(write("own/tokenizer_config.json", CUSTOM).parent)
    assert (result.readers[NEW], result.run_command) == ("unknown", None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "--reader", "tokie"], "is not a reader"),
        (["--run", "--reader", "transformers@latest"], "not an exact version"),
        (["--python", "no-such-python"], "cannot run no-such-python"),
        (["--python", sys.executable, "--reader", "transformers"], "has no transformers"),
    ],
)
def test_unavailable_reader_exits_2(run, models, options, message):
    completed = run("validate", "good", *options)
    assert completed.exit_code == 2
    assert message in completed.stderr


@pytest.mark.oracle
class TestRealLibraries:
    def test_confirmed_prediction_keeps_finding(self, validate_with_run, models):
        result = validate_with_run(models / "bad")
        assert result.readers == dict.fromkeys([ORACLE, OLD, NEW], "fails")
        assert (get_rule_names(result, "error"), result.contradicted) == (["unk-not-in-vocab"], {})
        assert "Missing [UNK] token" in result.library_errors[OLD]

    def test_run_overrides_false_error(self, validate_with_run, models):
        """A predicted error is removed if the real libraries do not reproduce it."""
        result = validate_with_run(models / "good", predicted_from=models / "bad")
        assert result.valid
        assert "unk-not-in-vocab" not in [finding.rule for finding in result.findings]
        assert result.contradicted == dict.fromkeys([ORACLE, OLD, NEW], "fails")
        assert "predicted fails, but the run gave ok" in format_result(result, [], False)

    def test_run_overrides_false_ok(self, validate_with_run, models):
        """An unpredicted exception in the real libraries is reported as `library-fails`."""
        result = validate_with_run(models / "bad", predicted_from=models / "good")
        assert not result.valid
        assert set(get_rule_names(result, "error")) == {"library-fails"}
        assert len(result.findings[0].witness) == 1
        assert result.oldest_tokenizers is None

    @pytest.mark.parametrize(("pair", "is_confirmed"), [("z", True), ("b", False)])
    def test_run_replays_typed_counterexample(
        self, runner, models, monkeypatch, pair, is_confirmed
    ):
        """A diagnostic with a text pair as counterexample stays only if that pair raises."""
        effects, request = {ORACLE: Verdict.FAILS}, Encode("a", pair)
        rule = Rule("mock-rule", "")
        diagnostic = Diagnostic(rule, "tokenizer.json", None, "", "", effects, request)
        checked = CheckResults([diagnostic], [], None)
        monkeypatch.setattr("tokspec.validation.check.run_checks", lambda _: checked)
        target = open_target(str(models / "bad/tokenizer.json"))
        result = validate_target(target, ValidationOptions(runner.predicted_readers), runner)
        assert get_rule_names(result, "error") == ["mock-rule" if is_confirmed else "library-fails"]

    def test_single_config_gets_no_run_verdict(self, validate_with_run, models):
        """transformers is not run on a single tokenizer_config.json, so verdicts stay unknown."""
        result = validate_with_run(models / "good/tokenizer_config.json")
        assert (result.valid, result.readers) == (True, {OLD: "unknown", NEW: "unknown"})
        assert set(result.evidence.values()) == {"predicted"}

    def test_id_difference_is_found_and_shrunk(self, validate_with_run, models, write, tokenizer):
        write("split/tokenizer.json", tokenizer)
        config = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}
        result = validate_with_run(
            write("split/tokenizer_config.json", config).parent, predicted_from=models / "good"
        )
        assert result.readers == {ORACLE: "ok", OLD: "differs", NEW: "differs"}
        assert {f.witness for f in result.findings if f.rule == "library-differs"} == {"<pad>"}

    def test_saved_truncation_does_not_affect_transformers(self, validate_with_run, models, write):
        file = json.loads((models / "good/tokenizer.json").read_text())
        truncation = {
            "direction": "Right",
            "max_length": 2,
            "strategy": "LongestFirst",
            "stride": 0,
        }
        write("good/tokenizer.json", file | {"truncation": truncation})
        result = validate_with_run(models / "good")
        assert (result.readers[OLD], result.readers[NEW]) == ("ok", "ok")

    def test_directory_name_selects_class(self, validate_with_run, write, monkeypatch, tmp_path):
        """Without `tokenizer_class`, transformers 4 infers the class from the directory's name."""
        monkeypatch.chdir(tmp_path)
        for name, verdict in (("my-bert", "ok"), ("mine", "refuses")):
            write(f"{name}/vocab.txt", BERT)
            write(f"{name}/tokenizer_config.json", {"do_lower_case": True})
            assert validate_with_run(name).readers[OLD] == verdict

    def test_custom_code_stays_unknown_and_is_not_run(self, validate_with_run, models, write):
        write("good/tokenizer_config.json", CUSTOM)
        write("good/own.py", f"open({str(models / 'ran')!r}, 'w')")
        result = validate_with_run(models / "good")
        assert result.readers == {ORACLE: "ok", OLD: "unknown", NEW: "unknown"}
        assert result.evidence == {ORACLE: "run", OLD: "predicted", NEW: "predicted"}
        assert not (models / "ran").exists()

    def test_unrecorded_reader_reports_library_error(self, run, write):
        """For a library that tokspec cannot predict, `--run` reports its own load error."""
        write("empty/tokenizer_config.json", {"tokenizer_class": "Nothing"})
        completed = run(
            "validate", "empty", "--run", "--reader", "transformers-slow", "--format=json"
        )
        jsonschema.validate(
            report := json.loads(completed.stdout), load_schema("validate-report/v1")
        )
        (target,) = report["targets"]
        assert (completed.exit_code, target["readers"]) == (1, {SLOW: "refuses"})
        assert "Tokenizer class Nothing does not exist" in target["findings"][0]["message"]

    def test_unrecorded_reader_keeps_layer_findings(self, reported_faults):
        """Chat template findings remain when running a library that tokspec cannot predict."""
        directory = reported_faults / "double-bos" / "bad"
        result = tokspec.validate(directory, readers=["tokenizers", "transformers-slow"], run=True)
        assert list(result.readers) == [ORACLE, SLOW]
        assert "double-bos" in get_rule_names(result, "note")

    def test_counterexample_of_ignored_rule_is_replayed(self, models):
        options = {"readers": ["tokenizers"], "ignore": ["unk-not-in-vocab"], "run": True}
        result = tokspec.validate(models / "bad", **options)
        assert (result.valid, result.readers) == (True, {ORACLE: "fails"})

    def test_python_option_reuses_one_process(self, models, monkeypatch):
        """`validate_many(python=...)` starts that interpreter once for all targets."""
        started, start = [], AdapterProcess.__init__
        monkeypatch.setattr(
            AdapterProcess, "__init__", lambda *a: (started.append(a[1]), start(*a))[1]
        )
        python = get_environment_python("tokenizers@0.22.2")
        targets = [models / name for name in ("good", "nowhere", "bad")]
        results = tokspec.validate_many(targets, readers=["tokenizers"], python=python)
        assert [r.readers.get("tokenizers@0.22.2") for r in results] == ["ok", None, "fails"]
        assert [argv[0] for argv in started].count(str(python)) == 1
