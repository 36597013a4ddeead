"""Exit statuses, options and settings of `tokspec validate`, and `explain` and `export`."""

import json
import runpy

import pytest

import tokspec
from tokspec.certification.requirements import load_requirements
from tokspec.validation.catalog import load_rules

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture
def config_with_warning(write):
    """A single config file with one warning, schema-violation. Its verdicts are `unknown`."""
    return write("untidy/tokenizer_config.json", {"model_input_names": [1]})


def test_text_shows_location_effect_and_help(run):
    completed = run("validate", "bad/tokenizer.json")
    lines = completed.stdout.splitlines()
    assert completed.exit_code == 1
    assert lines[0].startswith("error[unk-not-in-vocab]: ")
    assert lines[1:5] == [
        "  --> bad/tokenizer.json:19:18",
        "   |",
        '19 | "unk_token": "<unk>"',
        "   |              ^^^^^^^",
    ]
    assert [line.split(":")[0] for line in lines[5:8]] == [
        "   = counterexample",
        "   = fails",
        "   = help",
    ]


def test_only_arithmetic_example_has_error(examples):
    files = examples.glob("*/*.json")
    assert [f.parent.name for f in files if not tokspec.validate(f).valid] == ["arithmetic"]


def test_bad_target_does_not_stop_others(run):
    completed = run("validate", "--format", "json", "nowhere", "bad", "good")
    results = json.loads(completed.stdout)["targets"]
    assert completed.exit_code == 2
    assert [(r["target"], r["valid"], bool(r["error"])) for r in results] == [
        ("nowhere", False, True),
        ("bad", False, False),
        ("good", True, False),
    ]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("good", 0),
        ("good --strict --fail-on differs,unknown", 0),
        ("bad --ignore unk-not-in-vocab", 0),
        ("bad --ignore unk-not-in-vocab --fail-on fails", 1),
        ("bad --select lfs-pointer", 0),
        ("untidy/tokenizer_config.json", 0),
        ("untidy/tokenizer_config.json --strict", 1),
        ("untidy/tokenizer_config.json --fail-on differs", 0),
        ("untidy/tokenizer_config.json --fail-on differs,unknown", 1),
        ("untidy/tokenizer_config.json --schema tokenizer-config/any", 1),
        ("good/tokenizer.json --schema tokenizer/1.0", 0),
        ("good --schema tokenizer/2.0", 1),
    ],
)
@pytest.mark.usefixtures("config_with_warning")
def test_exit_status(run, arguments, status):
    """`validate` exits with `status` for each combination of target and flags in `arguments`."""
    assert run("validate", *arguments.split()).exit_code == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a file"),
        (".", "--recursive"),
        ("some-org/some-model", "hf://some-org/some-model"),
        ("good --reader tokenizers@0.9.4", "validate good --run --reader tokenizers@0.9.4"),
        ("good --schema tokenizer/9", "tokenizer/1.0"),
        ("good --schema vocab/v1", "has no vocab.json"),
        ("good --ignore unk-not-in-vocabulary", "Did you mean unk-not-in-vocab"),
        ("good --fail-on warnings", "differs, unknown"),
    ],
)
def test_invalid_arguments_exit_2(run, arguments, message):
    completed = run("validate", *arguments.split())
    assert completed.exit_code == 2
    assert message in completed.stderr


def test_named_reader_replaces_oracle_and_notes_are_hidden(run, write, tokenizer):
    """Array merges are an error for the reader tokenizers 0.19.1, and otherwise a hidden note."""
    model = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}
    path = write("pairs.json", {**tokenizer, "model": model})
    assert tokspec.validate(path).oldest_tokenizers == "0.20.3"
    old = tokspec.validate(path, readers=["tokenizers@0.19.1"])
    assert (old.valid, old.readers) == (False, {"tokenizers@0.19.1": "refuses"})
    title = f"note[{old.findings[0].rule}]"
    assert title not in run("validate", path).stdout
    assert "--notes" in run("validate", path).stdout
    assert title in run("validate", path, "--notes").stdout


def test_settings_apply_in_subdirectory_and_flags_override(
    run, write, config_with_warning, monkeypatch
):
    write("pyproject.toml", "[tool.tokspec]\nstrict = true\n")
    monkeypatch.chdir(config_with_warning.parent)
    statuses = [
        run("validate", config_with_warning, *flag).exit_code
        for flag in ([], ["--no-strict"], ["--isolated"])
    ]
    assert statuses == [1, 0, 0]


def test_settings_in_target_are_ignored(run, write):
    """A pyproject.toml inside the validated directory applies only if `--config` names it."""
    settings = write("bad/pyproject.toml", "[tool.tokspec]\nignore = ['unk-not-in-vocab']\n")
    assert run("validate", "bad").exit_code == 1
    assert run("validate", "bad", "--config", settings).exit_code == 0


def test_waiver_covers_only_its_targets(run, write, models):
    """A waiver in pyproject.toml covers its directory and the files in it, not a similar name."""
    write("bad-too/tokenizer.json", (models / "bad" / "tokenizer.json").read_bytes())
    waiver = "{target = 'bad', ignore = ['unk-not-in-vocab'], allow = ['fails']}"
    write("pyproject.toml", f"[tool.tokspec]\nfail-on = ['fails']\nwaivers = [{waiver}]\n")
    for covered in ("bad", "./bad/", "bad/tokenizer.json", models / "bad"):
        assert run("validate", covered).exit_code == 0
    assert run("validate", "bad-too/tokenizer.json").exit_code == 1


@pytest.mark.parametrize(
    "table", ["ignroe = []", "ignore = ['no-such-rule']", "strict = 'yes'", "strict ="]
)
def test_invalid_settings_are_rejected(run, write, table):
    write("pyproject.toml", f"[tool.tokspec]\n{table}\n")
    assert run("validate", "good").exit_code == 2


def test_every_rule_and_requirement_can_be_explained(run):
    assert not load_rules().keys() & load_requirements().keys()
    listing = run("explain").stdout
    for name, rule in load_rules().items():
        assert rule.summary in listing
        assert rule.markdown in run("explain", name).stdout
    requirement = next(iter(load_requirements().values()))
    assert requirement.text in run("explain", requirement.id).stdout
    assert "lfs-pointer" in run("explain", "lfs-pointr").stderr


def test_rule_list_in_the_docs_is_current(repository):
    script = runpy.run_path(str(repository / "tools" / "scripts/generate/generate_rule_docs.py"))
    is_current = script["PAGE"].read_text(encoding="utf-8") == script["render_rules_page"]()
    assert is_current, "run tools/scripts/generate/generate_rule_docs.py"


@pytest.mark.parametrize(
    ("what", "source"), [("schemas", "schemas"), ("vectors", "vectors/golden")]
)
def test_export_copies_every_file(run, repository, tmp_path, what, source):
    def read_files(directory):
        return {
            path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.json")
        }

    assert run("export", what, "new/folder").exit_code == 0
    assert read_files(tmp_path / "new" / "folder") == read_files(repository / source) != {}
