"""Each rule on the smallest file that breaks it."""

import importlib
import json
import pkgutil

import pytest

import tokspec
from tokspec.tokenizer import parse_tokenizer
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.validation.fixes import plan_fixes
from tokspec.validation.options import ValidationOptions
from tokspec.validation.rule import Rule
from tokspec.validation.rules import tokenizer as package


def format_findings(result):
    """Return "severity rule pointer" for each finding of `result`."""
    return [f"{f.severity} {f.rule} {f.pointer}" for f in result.findings]


def build_added_token(content, id_, **flags):
    names = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"id": id_, "content": content} | dict.fromkeys(names, False) | flags


def test_valid_files_have_no_finding(validate_file, valid_file, byte_level):
    for file in (valid_file, byte_level):
        result = validate_file(file)
        assert format_findings(result) == []
        assert set(result.readers.values()) == {"ok"}
        assert result.oldest_tokenizers == "0.13.3"


def test_one_cause_gives_one_finding(validate_file, case):
    """Each faults.yaml case gives its expected finding, and no others than it lists in "also"."""
    actual = format_findings(validate_file(case["text"]))
    assert case["is"] in actual
    assert [line.split()[1] for line in actual if line != case["is"]] == case.get("also", [])


def test_layout_does_not_change_the_findings(validate_file, case):
    """Indentation, key order and CRLF line endings do not change a file's findings."""
    if "edit" not in case:
        saved = json.dumps(json.loads(case["text"]), indent="\t", sort_keys=True)
        assert sorted(format_findings(validate_file(saved.replace("\n", "\r\n")))) == sorted(
            format_findings(validate_file(case["text"]))
        )


def test_fix_removes_finding(validate_file, path, case):
    rule = case["is"].split()[1]
    (finding,) = (f for f in validate_file(case["text"]).findings if f.rule == rule)
    if "fix" not in case:
        assert finding.fix is None or not finding.fix.safe
        return
    assert finding.fix.safe == (case["fix"] == "safe")
    (change,) = plan_fixes(
        str(path), ValidationOptions(select=frozenset([rule])), unsafe=True
    ).changes
    result = validate_file(change.new.decode())
    assert result.valid
    assert rule not in [f.rule for f in result.findings]


def test_every_rule_has_a_case(cases):
    """faults.yaml has a case for every tokenizer.json rule except `invalid-json`."""
    modules = (
        f"{package.__name__}.{module.name}" for module in pkgutil.iter_modules(package.__path__)
    )
    values = (value for name in modules for value in vars(importlib.import_module(name)).values())
    rules = {value.name for value in values if isinstance(value, Rule)} - {"invalid-json"}
    assert rules == {case["is"].split()[1] for case in cases}


def test_the_arithmetic_example_fails_on_100(examples):
    """examples/arithmetic has one error, `unk-not-in-vocab`, with the counterexample "100"."""
    result = tokspec.validate(examples / "arithmetic" / "tokenizer.json")
    (finding,) = result.findings
    assert (finding.rule, finding.severity, finding.witness) == ("unk-not-in-vocab", "error", "100")
    assert (finding.line, finding.column) == (224, 18)
    assert set(result.readers.values()) == {"fails"}


def test_unneeded_unknown_token_is_no_error(validate_file, byte_level):
    """A missing `unk_token` is a note in a complete byte-level BPE, an error if it lacks a byte."""
    byte_level["model"]["unk_token"] = "<unk>"
    assert format_findings(validate_file(byte_level)) == ["note unk-not-in-vocab /model/unk_token"]
    vocab = byte_level["model"]["vocab"]
    vocab["<unused>"] = vocab.pop("ð")  # the first byte of every emoji
    (finding,) = validate_file(byte_level).findings
    assert finding.severity == "error"
    assert finding.witness.encode()[0] == 0xF0


def test_adding_the_unknown_token_keeps_the_added_ids(validate_file, path, valid_file):
    valid_file["model"]["unk_token"] = "[UNK]"
    valid_file["added_tokens"] = [build_added_token("<a>", 6), build_added_token("<b>", 7)]
    validate_file(valid_file)
    (change,) = plan_fixes(str(path), ValidationOptions(), unsafe=True).changes
    fixed = parse_tokenizer(change.new)
    assert get_added_token_ids(fixed) == {"<a>": 6, "<b>": 7}
    assert fixed.model.vocab["[UNK]"] == 8


def test_many_bad_merges_are_one_finding(validate_file, valid_file):
    valid_file["model"]["merges"] += [f"a x{number}" for number in range(50_000)]
    (finding,) = validate_file(valid_file).findings
    assert (finding.pointer, finding.count) == ("/model/merges/2", 50_000)


def test_split_words_are_counted_and_listed(validate_file, byte_level):
    """`added-token-cuts-words` lists the words that an added token splits, unless `single_word`."""
    words = ["Ġcity", "Ġcircle", "Ġdog", "Ġci"]
    vocab = byte_level["model"]["vocab"]
    vocab |= {word: 256 + index for index, word in enumerate(words)}
    byte_level["added_tokens"] = [build_added_token(" ci", 260)]
    (finding,) = validate_file(byte_level, select=["added-token-cuts-words"]).findings
    assert (finding.count, finding.witness) == (2, " city")
    assert '" ci|ty", " ci|rcle"' in finding.message
    byte_level["added_tokens"] = [build_added_token(" ci", 260, single_word=True)]
    assert not validate_file(byte_level, select=["added-token-cuts-words"]).findings


def test_wrong_regex_is_found_by_sampling(validate_file):
    """Number tokens that the Digits pre-tokenizer splits are found in a large vocabulary."""
    tokens = ["?", *(f"w{chr(0x4E00 + n)}" for n in range(20_000)), *map(str, range(10, 1000))]
    model = {"type": "WordLevel", "unk_token": "?", "vocab": {t: i for i, t in enumerate(tokens)}}
    file = {"model": model, "pre_tokenizer": {"type": "Digits", "individual_digits": True}}
    assert format_findings(validate_file(file)) == [
        "warning unreachable-vocab /pre_tokenizer",
        "note unicode-version /pre_tokenizer",
    ]


@pytest.mark.parametrize(
    ("change", "oldest"),
    [
        ({"model": {"ignore_merges": True}}, "0.13.3"),  # every token has its merges
        ({"model": {"ignore_merges": True, "merges": ["a b"]}}, "0.19.1"),
        ({"model": {"merges": [["a", "b"], ["ab", "c"]]}}, "0.20.3"),
        ({"pre_tokenizer": {"type": "FixedLength", "length": 5}}, "0.21.4"),
        ({"model": {"merges": ["a x"]}}, None),
    ],
)
def test_oldest_release(validate_file, valid_file, change, oldest):
    """`oldest_tokenizers` is the oldest release that correctly reads the file with `change`."""
    file = valid_file | {key: valid_file[key] | fields for key, fields in change.items()}
    assert validate_file(file).oldest_tokenizers == oldest


def test_huge_id_hole_is_counted_not_enumerated(validate_file, valid_file):
    valid_file["model"]["vocab"]["d"] = 4_000_000_000
    result = validate_file(valid_file)
    (finding,) = result.findings
    assert (finding.rule, finding.count) == ("vocab-id-hole", 4_000_000_000 - 6)
    assert result.readers["tokenizers@1.0.0"] == "unknown"


def test_bad_and_good_files_differ_by_one_rule(reported_faults):
    """Each reported fault's bad tokenizer.json violates exactly one more rule than the good one."""
    rules = {
        "added-token-mangled-by-bytelevel": "added-token-mangled",
        "baked-truncation": "saved-truncation",
        "byte-alphabet-gap": "byte-alphabet-gap",
        "merge-out-of-vocab": "merge-not-in-vocab",
        "merges-as-pairs": "merges-as-pairs",
        "metaspace-prefix-conflict": "metaspace-prefix-conflict",
        "special-token-normalized": "special-token-normalized",
        "vocab-id-hole": "vocab-id-hole",
        "wordpiece-unk-missing": "unk-not-in-vocab",
        "wrong-split-regex": "unreachable-vocab",
    }
    for fault, rule in rules.items():
        bad, good = (
            tokspec.validate(reported_faults / fault / variant / "tokenizer.json")
            for variant in ("bad", "good")
        )
        assert {f.rule for f in bad.findings} - {f.rule for f in good.findings} == {rule}
        assert good.valid


@pytest.mark.parametrize(
    ("multiple", "length", "verdict"), [(8, "24", "ok"), (2**32, "4,294,967,296", "unknown")]
)
def test_padding_is_rounded_up_and_may_not_fit_in_memory(
    validate_file, valid_file, multiple, length, verdict
):
    padding = {"strategy": {"Fixed": 18}, "direction": "Right", "pad_to_multiple_of": multiple}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "?"}
    result = validate_file(valid_file | {"padding": padding}, select=["saved-padding"])
    assert f"pad every input to {length} tokens" in result.findings[0].message
    assert result.readers["tokenizers@0.23.3"] == verdict
