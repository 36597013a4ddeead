"""A baseline accepts the findings that it lists, and no others. Unused waivers are reported."""

import json
import shutil

import jsonschema
import pytest
from msgspec.structs import replace

from tokspec.errors import IncompleteCheckError
from tokspec.files.schemas import load_schema
from tokspec.validation.fingerprints import compute_fingerprint
from tokspec.validation.output.printer import FORMATS
from tokspec.validation.rule import Diagnostic, Rule

GATE = ("validate", "-j1", "--strict", "--fail-on", "differs,fails,refuses")
BASELINE = ("--baseline", "baseline.json")
WRITE_BASELINE = ("--write-baseline", "baseline.json")


@pytest.fixture
def baseline(run, models):
    """The path of a baseline of `models`."""
    assert run(*GATE, "good", "bad", *WRITE_BASELINE).exit_code == 0
    return models / "baseline.json"


@pytest.fixture
def write_added_tokens(write, reported_faults):
    """A function that writes tokenizer.json with added tokens. Those with an umlaut are mangled."""
    source = reported_faults / "added-token-mangled-by-bytelevel/bad/tokenizer.json"

    def write_tokenizer(*contents, indent=None):
        file = json.loads(source.read_bytes())
        template = file["added_tokens"].pop()
        file["added_tokens"] += [
            template | {"id": template["id"] + index, "content": content}
            for index, content in enumerate(contents)
        ]
        write("tokenizer.json", json.dumps(file, indent=indent, sort_keys=bool(indent)))

    return write_tokenizer


@pytest.mark.parametrize("output_format", FORMATS)
def test_accepted_finding_passes_in_every_format(run, baseline, output_format):
    completed = run(*GATE, "good", "bad", *BASELINE, "--format", output_format)
    assert completed.exit_code == 0
    assert "stale" not in completed.output
    if output_format == "json":
        report = json.loads(completed.stdout)
        jsonschema.validate(report, load_schema("validate-report/v1"))
        assert [f["rule"] for f in report["targets"][1]["baselined"]] == ["unk-not-in-vocab"]
    elif output_format in ("sarif", "github"):
        assert "unk-not-in-vocab" not in completed.stdout


def test_file_matches_schema_and_is_stable(run, baseline):
    data = baseline.read_bytes()
    jsonschema.validate(json.loads(data), load_schema("baseline/v1"))
    for arguments in (["./bad/"], ["good"], ["bad", "--select", "shadowed-key"]):
        run(*GATE, *arguments, *WRITE_BASELINE)
        assert baseline.read_bytes() == data


@pytest.mark.parametrize(
    ("old", "new", "expected_status"),
    [
        (["Zürich"], ["Zürich"], 0),
        (["Zürich"], ["<first>", "Zürich"], 0),
        (["Zürich"], ["Köln"], 1),
        (["Zürich"], ["Zürich", "Köln"], 1),
        (["Zürich", "Köln"], ["Zürich", "Köln"], 0),
        (["Zürich", "Köln"], ["Zürich", "Münster"], 1),
    ],
)
def test_entry_survives_only_same_subject(run, write_added_tokens, old, new, expected_status):
    command = ("validate", "tokenizer.json", "--strict")
    write_added_tokens(*old)
    run(*command, *WRITE_BASELINE)
    write_added_tokens(*new, indent=4)
    assert run(*command, *BASELINE).exit_code == expected_status


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ('prints "<a>" (line 1)', 'the marker "<a>" is printed (line 7)', True),
        ('"key" has "a"', '"a" is there', True),
        ("no token has id 58 (line 1)", "id 58, on line 2, is unused in 5.3.0", True),
        ("no token has id 58", "no token has id 59", False),
    ],
)
def test_fingerprint_ignores_message_text(old, new, is_same):
    diagnostic = Diagnostic(Rule("mock-rule", ""), "config.json", "/key", old, "")
    reworded = replace(diagnostic, message=new)
    assert (compute_fingerprint(diagnostic, None) == compute_fingerprint(reworded, None)) == is_same


@pytest.mark.parametrize(
    "change", [{"severity": "warning"}, {"effects": {"fails": ["tokenizers@0.23.3"]}}]
)
def test_worse_finding_is_new(run, baseline, change):
    content = json.loads(baseline.read_bytes())
    content["targets"]["bad"][0] |= change
    baseline.write_text(json.dumps(content))
    assert run("validate", "bad", *BASELINE).exit_code == 1


def test_entry_covers_only_its_target(run, baseline, models):
    shutil.copytree(models / "bad", models / "copy")
    assert run("validate", "copy", *BASELINE).exit_code == 1


def test_accepted_verdict_does_not_mask_new_one(run, baseline, write):
    config = {"added_tokens_decoder": {"3": {"content": "a b"}}}
    write("bad/tokenizer_config.json", config | {"tokenizer_class": "PreTrainedTokenizerFast"})
    completed = run("validate", "bad", *BASELINE, "--fail-on", "differs,fails")
    assert (completed.exit_code, "--fail-on differs" in completed.stdout) == (1, True)


def test_incomplete_check_fails_and_writes_nothing(run, baseline, monkeypatch):
    def raise_timeout(_context):
        raise IncompleteCheckError("timeout")

    monkeypatch.setattr("tokspec.validation.rules.files.SCHEMA_CHECKS", (raise_timeout,))
    completed = run(*GATE, "bad", *BASELINE)
    assert (completed.exit_code, "stale" in completed.stderr) == (2, False)
    assert run(*GATE, "bad", "--write-baseline", "new.json").exit_code == 2
    assert not baseline.with_name("new.json").exists()


def test_unread_base_is_never_accepted(run, write):
    write("adapter/adapter_config.json", {"base_model_name_or_path": "org/name"})
    for option in (WRITE_BASELINE, BASELINE):
        completed = run(*GATE, "adapter", *option)
        assert (completed.exit_code, "base-not-read" in completed.stdout) == (1, True)


def test_stale_entry_is_reported(run, baseline, models):
    assert "stale" not in run("validate", "good", *BASELINE).stderr
    shutil.copy(models / "good/tokenizer.json", models / "bad")
    completed = run("validate", "bad", *BASELINE)
    assert (completed.exit_code, "stale entry unk-not-in-vocab" in completed.stderr) == (0, True)
    shutil.rmtree(models / "bad")
    assert "does not exist" in run("validate", "good", *BASELINE, "--format", "github").stdout
    run("validate", "good", *WRITE_BASELINE)
    assert json.loads(baseline.read_bytes())["targets"] == {}


def test_setting_is_relative_to_settings_file(run, baseline, write, monkeypatch):
    write("pyproject.toml", '[tool.tokspec]\nbaseline = "baseline.json"\n')
    monkeypatch.chdir(baseline.with_name("bad"))
    assert run(*GATE, ".").exit_code == 0


@pytest.mark.usefixtures("models")
def test_other_file_is_neither_read_nor_overwritten(run, write):
    assert run("validate", "good", *BASELINE).exit_code == 2
    path = write("baseline.json", '{"name": "app"}')
    for option in (BASELINE, WRITE_BASELINE):
        assert run("validate", "good", *option).exit_code == 2
    assert path.read_text() == '{"name": "app"}'


@pytest.mark.parametrize(
    ("waiver", "expected"),
    [
        ('target = "bad"\nignore = ["unk-not-in-vocab"]\nallow = ["fails"]', None),
        ('target = "go*"\nignore = ["unk-not-in-vocab"]', None),
        ('target = "hf://org/*"\nignore = ["unk-not-in-vocab"]', None),
        ('target = "bda"\nignore = ["unk-not-in-vocab"]', "matches no target"),
        ('target = "models/*"\nignore = ["unk-not-in-vocab"]', "matches no target"),
        ('target = "b*"\nignore = ["shadowed-key"]', "matches no shadowed-key"),
        ('target = "bad"\nallow = ["differs"]', "matches no differs"),
    ],
)
@pytest.mark.usefixtures("models")
def test_unused_waiver_is_reported(run, write, waiver, expected):
    write("pyproject.toml", f"[[tool.tokspec.waivers]]\n{waiver}")
    stderr = run("validate", "bad").stderr
    assert expected in stderr if expected else stderr == ""
