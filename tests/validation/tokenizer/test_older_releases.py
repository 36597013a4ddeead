"""tokenizers before 0.20 selects a component by its fields, and sees its repeated keys."""

import json

import pytest

import tokspec
from scripts.verify.compare_verdicts import compare_targets
from scripts.verify.verdicts.corpora import write_single_file_target
from tokspec.readers.registry import TOKENIZERS_ORACLE

READER = "tokenizers@0.19.1"
VOCAB = {"a": 0, "b": 1, "ab": 2, "?": 3}
MODEL = json.dumps({"type": "BPE", "vocab": VOCAB, "merges": ["a b"], "unk_token": "?"})
UNTYPED_PAIRS = {"vocab": VOCAB, "merges": [["a", "b"]]}
# By name: the members of tokenizer.json as JSON text, and the verdict for `READER`.
CASES = {
    "repeated-type": ({"normalizer": '{"type": "NFC", "type": "NFC"}'}, "refuses"),
    "repeated-field": ({"decoder": '{"suffix": "a", "suffix": "a"}'}, "refuses"),
    "repeated-ignored-key": ({"normalizer": '{"type": "NFC", "x": 1, "x": 1}'}, "ok"),
    "array": ({"pre_tokenizer": '["Whitespace"]'}, "refuses"),
    "fields-of-another-type": ({"normalizer": '{"type": "Strip", "prepend": "a"}'}, "unknown"),
    "untyped-pairs": ({"model": json.dumps(UNTYPED_PAIRS)}, "refuses"),
    "untyped-dropout-as-word-level": (
        {"model": json.dumps({"vocab": VOCAB, "merges": ["a b"], "unk_token": "?", "dropout": 0})},
        "differs",
    ),
    "untyped-pairs-as-word-level": (
        {"model": json.dumps({**UNTYPED_PAIRS, "unk_token": "?"})},
        "differs",
    ),
}


def write_case(directory, name):
    members = {"model": MODEL, **CASES[name][0]}
    text = "{" + ", ".join(f'"{key}": {value}' for key, value in members.items()) + "}"
    return write_single_file_target(directory, name, text.encode(), ["aba"])


@pytest.mark.parametrize("name", CASES)
def test_verdict(tmp_path, name):
    path = write_case(tmp_path, name).directory / "tokenizer.json"
    assert tokspec.validate(path, readers=[READER]).readers[READER] == CASES[name][1]


@pytest.mark.oracle
def test_library_confirms_verdicts(tmp_path):
    targets = [write_case(tmp_path, name) for name in CASES]
    stats = compare_targets(targets, [TOKENIZERS_ORACLE, READER])
    assert (stats.wrong, stats.missed) == ([], [])
