"""`compat` on the recorded results, which tests/certification checks against the real libraries."""

import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

from scripts.support.hub_pins import get_pinned_target
from tokspec.certification.vectors import load_suite
from tokspec.cli import main
from tokspec.errors import TokspecError
from tokspec.files.schemas import load_schema
from tokspec.readers.tokenizers import list_version_2_readers
from tokspec.workflows.compat.compatibility import assess_compatibility
from tokspec.workflows.compat.recorded_runs import load_tokenizer_reports

EXAMPLES = Path(__file__).with_name("generation-block-unportable")
SCHEMA = load_schema("compat-report/v1")
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
MODEL = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}


@pytest.fixture
def compat(tmp_path, monkeypatch):
    """Return a function that runs `tokspec compat`, and returns its validated JSON report."""
    monkeypatch.setenv("TOKSPEC_CACHE_DIR", str(tmp_path / "cache"))

    def run(target=None, **parts):
        """Assess `target`, or else a small BPE tokenizer.json with the top-level keys `parts`."""
        if target is None:
            target = tmp_path / "tokenizer.json"
            document = {"version": "1.0", "pre_tokenizer": BYTES, "model": MODEL, **parts}
            target.write_text(json.dumps(document), encoding="utf-8")
        result = CliRunner().invoke(main, ["compat", str(target), "--format", "json"])
        assert result.exit_code == 0, result.output
        assert not (tmp_path / "cache").exists(), "compat installed something"
        jsonschema.validate(report := json.loads(result.stdout), SCHEMA)
        return report

    return run


def get_assessment(report, prefix):
    """Return the result of the first library in `report` whose name starts with `prefix`."""
    return next(a for name, a in report["implementations"].items() if name.startswith(prefix))


def get_subjects(report, prefix):
    """Return the subjects of the token id concerns of the library that starts with `prefix`."""
    return {
        c["subject"] for c in get_assessment(report, prefix)["concerns"] if c["aspect"] == "ids"
    }


def build_added_tokens(**flags):
    off = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return [{"id": 3, "content": "<m>", "special": True, **off, **flags}]


def test_every_recorded_implementation_has_verdict(compat):
    report = compat()
    assert set(report["implementations"]) == {
        r.implementation.label for r in load_tokenizer_reports()
    }
    assert {"model.BPE", "pre_tokenizer.ByteLevel"} <= set(report["features"])
    assert get_assessment(report, "tokenizers@0.23.3")["verdict"] == "handles"
    assert any("llama.cpp" in entry for entry in report["not_assessed"])


def test_unsupported_option_is_reported_only_if_needed(compat):
    """Missing support for `add_special_tokens` is reported only if tokens would be added."""
    assert "add_special_tokens" not in get_subjects(
        compat(added_tokens=build_added_tokens()), "web-tokenizers"
    )
    processor = {"type": "BertProcessing", "cls": ["<m>", 3], "sep": ["<m>", 3]}
    report = compat(added_tokens=build_added_tokens(), post_processor=processor)
    assert "add_special_tokens" in get_subjects(report, "web-tokenizers")
    assert get_assessment(report, "web-tokenizers")["verdict"] == "at-risk"


def test_missing_byte_tokens_are_reported(compat):
    assert "byte-alphabet-gap" in get_subjects(compat(), "fastokens")
    assert "byte-alphabet-gap" not in get_subjects(compat(EXAMPLES / "good"), "fastokens")


def test_missing_vocabulary_files_fail_only_libraries_that_need_them(compat):
    report = compat(EXAMPLES / "good")
    assert get_assessment(report, "transformers-slow")["verdict"] == "refuses"
    assert get_assessment(report, "onnxruntime-extensions")["verdict"] != "refuses"


def test_risks_have_inputs_and_existing_cases(compat):
    """Each predicted wrong output has an input, and each cited test vector exists."""
    report = compat(EXAMPLES / "good")
    concerns = [c for item in report["implementations"].values() for c in item["concerns"]]
    risks = [c for c in concerns if c["kind"] in ("wrong", "partly-refused")]
    assert risks
    assert all(concern["input"] for concern in risks)
    cases = {group.get_case_id(case) for group, case in load_suite().iter_cases()}
    assert {concern["case"] for concern in concerns} <= {None, *cases}


def test_unread_template_file_is_reported(compat, tmp_path):
    def get_reasons(directory):
        concerns = get_assessment(compat(directory), "transformers-js")["concerns"]
        return [c["reason"] for c in concerns if c["aspect"] == "chat"]

    assert get_reasons(EXAMPLES / "good") == [
        "does not read chat_template.jinja, and so finds no template"
    ]
    directory = shutil.copytree(EXAMPLES / "good", tmp_path / "both")
    config = json.loads((directory / "tokenizer_config.json").read_bytes())
    config["chat_template"] = (directory / "chat_template.jinja").read_text("utf-8")
    (directory / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    assert get_reasons(directory) == []


def test_generation_block_is_reported_only_if_present(compat):
    bad, good = (compat(EXAMPLES / variant)["template_engines"] for variant in ("bad", "good"))
    assert bad["minijinja@3.1.0"]["verdict"] == "refuses"
    assert [c["subject"] for c in bad["minijinja@3.1.0"]["concerns"]] == [
        "jinja.statement.generation"
    ]
    assert [item["concerns"] for item in good.values()] == [[], [], []]


def test_servers_refer_only_to_assessed_releases(compat):
    report = compat()
    assert {"vLLM", "SGLang", "TGI", "TEI", "Ollama", "transformers.js"} <= report["servers"].keys()
    for server in report["servers"].values():
        assert set(server["same_as"]) <= report["implementations"].keys()


@pytest.mark.parametrize(
    ("name", "advice"),
    [("tokenizer", "Did you mean"), ("transformers@5.19.0", "--run"), ("node-llama-cpp", "--gguf")],
)
def test_unassessable_library_raises(name, advice):
    with pytest.raises(TokspecError, match=advice):
        assess_compatibility(str(EXAMPLES / "good"), [name])


@pytest.mark.oracle
def test_run_confirms_prediction(cli):
    """`compat --run` gives the expected verdicts in real libraries, with a shrunk input."""
    names = ["iree-tokenizer", "tokenizers@0.23.3", "tokenizers@0.19.1", "minijinja"]
    options = [word for name in names for word in ("--impl", name)]
    process = cli("compat", EXAMPLES / "bad", "--run", "--format", "json", *options)
    report = json.loads(process.stdout)
    jsonschema.validate(report, SCHEMA)
    assessments = {**report["implementations"], **report["template_engines"]}
    assert [(item["verdict"], item["evidence"]) for item in assessments.values()] == [
        (verdict, "run") for verdict in ("at-risk", "handles", "refuses", "refuses")
    ]
    concern = get_assessment(report, "iree")["concerns"][0]
    assert len(concern["input"]["text"]) <= 2
    assert concern["found"] != concern["expected"]


def test_start_failure_keeps_prediction(cli):
    """Without `node`, `--run` exits 2 and still prints the JavaScript library's prediction."""
    without_node = {**os.environ, "PATH": ""}
    process = cli("compat", EXAMPLES / "good", "--run", "--impl", "tokenizers-js", env=without_node)
    assert process.returncode == 2
    assert "as predicted" in process.stdout
    assert "`node` is not on PATH" in process.stdout


def test_modeled_release_that_is_no_default_reader_gets_findings_of_validate(cli):
    report = json.loads(cli("compat", EXAMPLES / "bad", "--format", "json").stdout)
    for reader in list_version_2_readers():
        assessment = report["implementations"][reader]
        assert assessment["verdict"] == "at-risk"
        assert "unicode-version" in [concern["subject"] for concern in assessment["concerns"]]


def test_old_release_rejects_merge_pairs(compat):
    report = compat(model={**MODEL, "merges": [["a", "b"]]})
    assert "model.BPE.merges.pairs" in report["features"]
    assert get_assessment(report, "tokenizers@0.13.3")["verdict"] == "refuses"
    assert get_assessment(compat(), "tokenizers@0.13.3")["verdict"] != "refuses"


def test_untested_pattern_adds_regex_features(compat):
    """A Split regex that no vector pipeline uses adds its syntax to the reported features."""
    split = {"type": "Split", "pattern": {"Regex": "^a"}, "behavior": "Isolated", "invert": False}
    features = compat(pre_tokenizer=split)["features"]
    assert [name for name in features if name.startswith("regex.")] == [
        "regex.anchors",
        "regex.syntax",
    ]


def test_directory_without_tokenizer_json_is_assessed(compat, examples):
    report = compat(examples / "byt5")
    assert "class.ByT5.bytes" in report["features"]
    assert get_assessment(report, "kitoken")["verdict"] == "refuses"
    assert get_assessment(report, "transformers@5")["verdict"] == "handles"


def test_file_fault_does_not_affect_oracle_verdict(compat, examples):
    """The tokenizers release that defines correct output handles even a faulty tokenizer.json."""
    report = compat(examples / "arithmetic/tokenizer.json")
    assert get_assessment(report, "tokenizers@0.23.3")["verdict"] == "handles"


@pytest.mark.hub
def test_overriding_class_puts_transformers_5_at_risk(compat):
    """transformers 5 is `at-risk` for SmolLM2, whose class overrides tokenizer.json."""
    report = compat(get_pinned_target("HuggingFaceTB/SmolLM2-135M-Instruct"))
    verdicts = [get_assessment(report, f"transformers@{major}")["verdict"] for major in (4, 5)]
    assert verdicts == ["handles", "at-risk"]


def test_invalid_file_error_suggests_validate(cli, tmp_path):
    (tmp_path / "tokenizer.json").write_text('{"model": 3}', encoding="utf-8")
    process = cli("compat", tmp_path)
    assert (process.returncode, process.stdout) == (2, "")
    assert "tokspec validate" in process.stderr
