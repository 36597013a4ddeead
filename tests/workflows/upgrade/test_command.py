"""`tokspec upgrade` and `tokspec.upgrade`, through their public interfaces."""

import json

import jsonschema
import pytest
from msgspec.structs import replace

import tokspec
from tokspec.engines.launch import get_environment_python
from tokspec.files.schemas import load_schema
from tokspec.workflows.upgrade import formatters, summary

pytestmark = pytest.mark.oracle
OLD, NEW = "transformers@4.57.6", "transformers@5.27.1"


def test_missing_target_does_not_stop_other_targets(
    cli, create_directory, create_changing_directory, tmp_path
):
    create_changing_directory("all/a"), create_directory("all/b")
    sides = ("--from", get_environment_python(OLD), "--to", "5.27.1", "--jobs", "2")
    process = cli(
        "upgrade", "absent", "all", "-r", *sides, "--fix", "--format", "json", cwd=tmp_path
    )
    report = json.loads(process.stdout)
    jsonschema.validate(report, load_schema("upgrade-report/v1"))
    assert (process.returncode, report["from"]) == (2, OLD)
    assert "absent: no such file or directory" in process.stderr
    assert [(t["readers"][NEW]["verdict"], t["repair"]["status"]) for t in report["targets"]] == [
        ("unknown", "impossible"),
        ("changes", "written"),
        ("same", "not-needed"),
    ]


def test_summary_groups_targets_by_cause(upgrade, create_directory):
    changed, label = upgrade(create_directory("a", digits=True)), "b`|<i>"
    results = [changed, replace(changed, target=label), upgrade(create_directory("c"))]
    lines = [line.split() for line in summary.iter_summary_lines(results)]
    assert [NEW, "changes", "ids", "class-overrides-tokenizer-json", "2", "2"] in lines
    assert [NEW, "same", "1"] in lines
    page = list(formatters.iter_markdown_lines(OLD, results))
    assert "3 targets: 1 the same, 2 changed, 0 broken, 0 unknown. Repairs: 2 available." in page
    assert f"### `` {label} ``" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"from_": "no/python"}, "neither a release"),
        ({"ignore_aspects": ["id"]}, "not one of the aspects"),
        ({"load_arguments": {"trust_remote_code": True}}, "never runs"),
        ({"load_arguments": {"tokenizer_file": "other.json"}}, "selects files"),
        ({"load_arguments": {"pad_token": object()}}, "needs a JSON value"),
        ({"fix": True, "out": "x"}, "mutually exclusive"),
    ],
)
def test_invalid_option_raises(options, message):
    with pytest.raises(tokspec.TokspecError, match=message):
        tokspec.upgrade("model", **{"from_": OLD, "to": NEW, **options})


def test_tokenizers_repair_edits_only_tokenizer_json(create_directory):
    added_tokens = {"258": {"content": "<only>", "special": True}}
    directory = create_directory(added_tokens_decoder=added_tokens)
    config = (directory / "tokenizer_config.json").read_bytes()
    file = json.loads((path := directory / "tokenizer.json").read_bytes())
    file["model"]["merges"] = [["1", "2"]]
    path.write_text(json.dumps(file))
    result = tokspec.upgrade(directory, "tokenizers@0.23.3", "tokenizers@0.19.1", fix=True)
    assert (result.verdict, result.repair.status) == ("breaks", "written")
    assert json.loads(path.read_bytes())["model"]["merges"] == ["1 2"]
    assert (directory / "tokenizer_config.json").read_bytes() == config


def test_invalid_last_record_fails_before_any_target(tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text('{"body": "a"}\n' * 3000 + "{\n")
    with pytest.raises(tokspec.TokspecError, match=r"3,?001"):
        tokspec.upgrade(
            "absent", OLD, NEW, texts=corpus, texts_format="jsonl", text_fields=["body"]
        )
