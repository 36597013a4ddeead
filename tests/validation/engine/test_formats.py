"""Each output format is well formed, whatever the tokens and paths contain."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import msgspec
import pytest

import tokspec
from tokspec.files.schemas import load_schema
from tokspec.validation.output.printer import FORMATS

SARIF_SCHEMA = Path(__file__).parent / "data" / "sarif-2.1.0-rtm.5.json"
HOSTILE = "\x1b[2J\x9b</script>\n::error::forged\r\u202e\u2028%0A{0}[a](b)"


@pytest.fixture
def targets(models, write, tokenizer):
    """Targets that are valid, invalid, missing, and full of hostile text."""
    hostile_name = "odd, name" if sys.platform == "win32" else "odd, \x1b[2J\n::error::name"
    tokenizer["model"]["unk_token"] = HOSTILE
    write(f"{hostile_name}/tokenizer.json", json.dumps(tokenizer, ensure_ascii=False))
    surrogate = HOSTILE + "\ud800"
    config = {"tokenizer_class": surrogate, "pad_token": surrogate, surrogate: 1}
    write(f"{hostile_name}/tokenizer_config.json", config)
    write(f"{hostile_name}/added_tokens.json", {surrogate: HOSTILE})
    write("raw/tokenizer.json", '{"a": ' + HOSTILE)
    return ["good", "bad", "nowhere", hostile_name, "raw/tokenizer.json"]


@pytest.mark.parametrize("output_format", FORMATS)
def test_hostile_text_is_escaped(run, targets, output_format):
    completed = run("validate", "--notes", "--format", output_format, *targets, color=True)
    output = re.sub(r"\x1b\[\d+m", "", completed.output)  # tokspec's own colours
    assert "forged" in output
    assert "internal error" not in output
    assert output.replace("\n", "").isprintable()
    assert not re.search(r"(?m)^\s*::error::", output)
    if output_format in ("json", "jsonl", "sarif"):
        assert "</script>" not in completed.stdout
        lines = completed.stdout.splitlines() if output_format == "jsonl" else [completed.stdout]
        assert all(map(msgspec.json.decode, lines))  # a strict parser


def test_json_and_jsonl_match_schema_and_api(run, targets):
    report = json.loads(run("validate", "--format", "json", *targets).stdout)
    lines = map(json.loads, run("validate", "--format", "jsonl", *targets).stdout.splitlines())
    schema = jsonschema.Draft7Validator(load_schema("validate-report/v1"))
    schema.validate(report)
    for line, result in zip(lines, report["targets"], strict=True):
        schema.validate(line)
        assert line == {"version": 1, "tokspec": tokspec.__version__, **result}
    assert report["targets"][1] == tokspec.validate("bad").to_dict()


def test_sarif_matches_schema(run, targets):
    report = json.loads(run("validate", "--format", "sarif", *targets).stdout)
    jsonschema.validate(report, json.loads(SARIF_SCHEMA.read_bytes()))
    [sarif_run] = report["runs"]
    assert not sarif_run["invocations"][0]["executionSuccessful"]
    regions = {}
    for result in sarif_run["results"]:
        assert sarif_run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        location = result["locations"][0]["physicalLocation"]
        assert re.fullmatch(r"[\w%./-]+", location["artifactLocation"]["uri"])
        regions[result["level"], location["artifactLocation"]["uri"]] = location["region"]
    region = {"startLine": 19, "startColumn": 18, "endColumn": 25}
    assert regions["error", "bad/tokenizer.json"] == region


def test_sarif_over_limit_keeps_highest_severity(run, write, models, monkeypatch):
    monkeypatch.setattr("tokspec.validation.output.sarif.MAX_RESULTS", 1)
    write("good/tokenizer_config.json", {"tokenizer_class": "TokenizersBackend"})
    completed = run("validate", "--format", "sarif", "-j1", models / "good", models / "bad")
    (sarif_run,) = json.loads(completed.stdout)["runs"]
    assert [result["level"] for result in sarif_run["results"]] == ["error"]
    notification = sarif_run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    assert "only the 1 most severe" in notification
    assert notification in completed.stderr


def test_github_annotation_is_one_line_with_location(run, targets):
    lines = run("validate", "--format", "github", *targets).stdout.splitlines()
    assert all(re.match(r"::(error|warning|notice) (\w+=[^,:]*,?)+::", line) for line in lines)
    location = "file=bad/tokenizer.json,line=19,endLine=19,col=18,endColumn=25::"
    assert f"::error title=tokspec (unk-not-in-vocab),{location}" in "\n".join(lines)
