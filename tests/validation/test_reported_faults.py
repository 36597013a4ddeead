"""Each fault in tests/faults is reported at its root cause, and its fixed copy has no warning."""

import contextlib
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import tokspec
from tokspec.cli import main
from tokspec.validation.catalog import load_rules

CASES = {
    path.parent.name: json.loads(path.read_bytes())
    for path in sorted(Path(__file__).parents[1].glob("faults/*/case.json"))
}
# Only a release that is not recorded shows it.
WITH_RUN = "config-version-crashes-4-57-2"
# Only other programs do, so the tests of `compat` name them.
WITH_COMPAT = {"generation-block-unportable", "gemma-without-tokenizer-model"}
# Popular models have these too, and no use raises them.
NOTES = {"merges-as-pairs", "model-max-length-sentinel"}
VALID_MODELS = sorted(Path(__file__).parents[1].glob("valid-models/*/case.json"))
# Faults whose finding points at a sibling of the reported location.
POINTERS = {
    "metaspace-prefix-conflict": "/pre_tokenizer/add_prefix_space",
    "wrong-split-regex": "/pre_tokenizer/pretokenizers/0/pattern",
}


def get_severities(result):
    """Map the (file, pointer, rule) of each finding in `result` to its severity."""
    return {(f.file, f.pointer or "", f.rule): f.severity for f in result.findings}


def run_validate(directory, case):
    """Map the (file, pointer, rule) of each finding to its severity and uses, for `case`."""
    target = next(directory.glob("*.gguf"), directory)
    arguments = ["validate", str(target), "--isolated", "--format", "json"]
    with contextlib.chdir(directory.parent):  # `--base` names a sibling directory
        result = CliRunner().invoke(main, [*arguments, *case.get("arguments", ())])
    assert result.exit_code in (0, 1), result.output
    return {
        (f["file"], f["pointer"] or "", f["rule"]): (f["severity"], f["uses"])
        for f in reversed(json.loads(result.stdout)["targets"][0]["findings"])
    }


@pytest.mark.parametrize("name", sorted(CASES.keys() - {WITH_RUN, *WITH_COMPAT}))
def test_fault_is_reported_at_root_cause(get_fault_directories, name):
    """Only the bad directory of fault `name` has the finding at the location in case.json."""
    case = CASES[name]
    bad, good = (run_validate(directory, case) for directory in get_fault_directories(name))
    location = case["file"], POINTERS.get(name, case["pointer"])
    reported = {key[2]: bad[key][0] for key in bad.keys() - good.keys() if key[:2] == location}
    assert reported
    assert (set(reported.values()) == {"note"}) == (name in NOTES)
    assert name not in load_rules() or name in reported
    named_uses = set(case.get("arguments", ()))
    assert all(severity == "note" or named_uses & set(uses) for severity, uses in good.values())


@pytest.mark.parametrize("path", VALID_MODELS, ids=lambda path: path.parent.name)
def test_valid_model_has_no_warning(path):
    """Only a GGUF name that is newer than the recorded builds gets a warning."""
    case, directory = json.loads(path.read_bytes()), path.with_name("model")
    findings = run_validate(directory, case)
    actual = [(key[2], severity) for key, (severity, _) in findings.items() if severity != "note"]
    is_newer_name = path.parent.name.startswith("gguf-newer-")
    assert actual == [(case["false_rule"], "warning")] * is_newer_name


def test_use_raises_counted_notes(get_fault_directories):
    directory = get_fault_directories("developer-role-dropped")[0]
    default, serving = (tokspec.validate(directory, use=use) for use in ((), "serving"))
    assert default.count("warning") == 0
    assert serving.count("warning") == default.notes_by_use["serving"] > 0
    assert serving.notes_by_use["serving"] == 0
    with pytest.raises(tokspec.TokspecError, match="training or serving"):
        tokspec.validate(directory, use="train")


@pytest.mark.parametrize("name", sorted(CASES.keys() & {WITH_RUN, *WITH_COMPAT}))
def test_remaining_good_directories_have_no_warning(get_fault_directories, name):
    """The fixed copies of the faults that only `--run` or `compat` detects have no warning."""
    tokspec.validate(get_fault_directories(name)[1]).raise_for_failure(strict=True)


@pytest.mark.oracle
def test_run_reports_fault_of_unrecorded_release(get_fault_directories):
    """`run=True` reports a load error of transformers 4.57.2, which tokspec cannot predict."""
    reader, case = "transformers@4.57.2", CASES[WITH_RUN]
    bad, good = tokspec.validate_many(get_fault_directories(WITH_RUN), readers=[reader], run=True)
    assert (bad.readers, good.readers) == ({reader: "refuses"}, {reader: "ok"})
    assert get_severities(bad)[case["file"], case["pointer"], "library-refuses"] == "error"
    good.raise_for_failure(strict=True)


@pytest.mark.parametrize(
    "name",
    ["appended-token-is-not-eos", "eos-token-disagrees-with-config", "turn-end-not-a-stop-id"],
)
def test_wrong_eos_gives_one_finding(get_fault_directories, name):
    result = tokspec.validate(get_fault_directories(name)[0])
    assert [f.rule for f in result.findings if f.severity != "note"] == [name]
