"""The rules about a model directory."""

import pytest

import tokspec
from tokspec.readers.registry import TRANSFORMERS
from tokspec.validation.catalog import load_rules
from tokspec.validation.fixes import plan_fixes, write_fixes
from tokspec.validation.options import ValidationOptions

# Reported for a config that is validated as a single file, as the examples show.
SINGLE_FILE_RULES = {"vocabulary-needed", "lossy-class", "legacy-unset"}
# It needs an old reader: see test_calls.py.
OLD_READER_RULES = {"cleanup-spaces-unset"}
# These need a specific directory name, or 100,000 tokens: see test_traits.py.
TRAIT_RULES = {
    "class-from-name",
    "vocabulary-displaced",
    "mistral-regex-warning",
    "mistral-regex-forced",
}


def format_findings(result):
    return [f"{f.severity} {f.rule} {f.file} {f.pointer or ''}".strip() for f in result.findings]


def get_rule_names(result):
    return {finding.rule for finding in result.findings}


def test_fault_gives_expected_finding_and_verdicts(case, make_directory):
    result = tokspec.validate(make_directory(case))
    assert case["is"] in format_findings(result)
    assert [result.readers[name] for name in TRANSFORMERS] == case.get("verdicts", "ok ok").split()


def test_valid_directory_does_not_trigger_rule(case, make_directory):
    rule = case["is"].split()[1]
    result = tokspec.validate(make_directory({"from": case.get("from", "generic")}))
    assert result.valid
    assert rule not in get_rule_names(result) or set(case) <= {"is", "from", "verdicts"}


def test_fix_removes_finding_and_is_idempotent(case, make_directory):
    directory, rule = make_directory(case), case["is"].split()[1]
    is_offered = any(f.fix for f in tokspec.validate(directory).findings if f.rule == rule)
    write_fixes(
        plan_fixes(str(directory), ValidationOptions(select=frozenset([rule])), unsafe=True)
    )
    assert (rule in get_rule_names(tokspec.validate(directory))) != is_offered
    assert not plan_fixes(
        str(directory), ValidationOptions(select=frozenset([rule])), unsafe=True
    ).applied


def test_every_directory_rule_has_case(cases, repository):
    package = repository / "tools/tokspec/validation/rules/directory"
    source = "".join(path.read_text(encoding="utf-8") for path in package.glob("*.py"))
    defined = {name for name in load_rules() if f'    "{name}",\n' in source}
    assert len(defined) > 40
    assert (
        defined - {case["is"].split()[1] for case in cases}
        <= SINGLE_FILE_RULES | TRAIT_RULES | OLD_READER_RULES
    )


def test_faults_covering_both_major_versions_are_errors(make_directory):
    """Two load errors that together affect transformers 4 and 5 both have severity error."""
    config = {"extra_special_tokens": ["<s>"], "model_input_names": None}
    findings = format_findings(tokspec.validate(make_directory({"tokenizer_config.json": config})))
    assert [line.split()[1] for line in findings if line.startswith("error")] == [
        "extra-special-tokens-list",
        "config-value-refused",
    ]


def test_single_version_fault_stays_warning_despite_error(examples):
    """A load error in one transformers version stays a warning next to an unrelated error."""
    findings = format_findings(tokspec.validate(examples / "arithmetic"))
    assert findings[:2] == [
        "error unk-not-in-vocab tokenizer.json /model/unk_token",
        "warning no-tokenizer-class tokenizer.json",
    ]


def test_unmodeled_class_is_unknown(make_directory):
    """A tokenizer class that tokspec does not model gives the verdict `unknown`."""
    directory = make_directory({"tokenizer_config.json": {"tokenizer_class": "FlaubertTokenizer"}})
    result = tokspec.validate(directory)
    assert result.valid
    assert {result.readers[name] for name in TRANSFORMERS} == {"unknown"}
    assert "FlaubertTokenizer" in result.unchecked[0].reason


def test_python_class_with_tokenizer_json_is_unknown(make_directory):
    """ByT5Tokenizer, which ignores tokenizer.json, gives `unknown` if that file is present."""
    config = {"tokenizer_class": "ByT5Tokenizer", "extra_ids": 0}
    result = tokspec.validate(make_directory({"tokenizer_config.json": config}))
    assert {result.readers[name] for name in TRANSFORMERS} == {"unknown"}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("t5", {"vocabulary-needed", "lossy-class", "legacy-unset"}),
        ("t5-before", {"tokenizer-json-discarded"}),
        ("t5-after", {"legacy-unset"}),
        ("byt5", {"leaked-home-path", "model-max-length-unset", "decoding-spaces-added-tokens"}),
        ("opt-hausa", {"added-token-cuts-words", "embedding-rows-needed", "roles-share-token"}),
    ],
)
def test_single_example_config_is_valid_with_notes(examples, config, expected):
    result = tokspec.validate(examples / config / "tokenizer_config.json")
    assert result.valid
    assert expected <= get_rule_names(result)


def test_value_rejected_by_both_versions_gives_one_finding(make_directory):
    directory = make_directory({"special_tokens_map.json": {"extra_special_tokens": 3}})
    (finding,) = tokspec.validate(directory, select=["config-value-refused"]).findings
    assert set(finding.effects) == set(TRANSFORMERS)
