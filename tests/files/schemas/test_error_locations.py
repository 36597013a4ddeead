"""A violation inside an `anyOf` is reported at its own location."""

import json

import pytest

import tokspec

MODEL = {"type": "BPE", "vocab": {"a": 0}, "merges": []}


@pytest.mark.parametrize(
    ("members", "pointer", "message"),
    [
        ({"model": MODEL | {"merges": ["a b", "ab"]}}, "/model/merges/1", "exactly one space"),
        ({"model": MODEL | {"merges": [["a", "b"], "a b"]}}, "/model/merges/1", '"array"'),
        ({"model": {"vocab": {"a": "0"}, "merges": []}}, "/model/vocab/a", '"integer"'),
        ({"model": {"vocab": [["a", "0"]]}}, "/model/vocab/0/1", '"number"'),
        ({"normalizer": "NFC"}, "/normalizer", '"null"'),
        ({"normalizer": {}}, "/normalizer", '"type" is a required property'),
        ({"normalizer": {"type": "nfc"}}, "/normalizer/type", '"NFC"'),
        (
            {"decoder": {"type": "Sequence", "decoders": [{"type": "BPEDecoder"}]}},
            "/decoder/decoders/0",
            "suffix",
        ),
        (
            {"pre_tokenizer": {"type": "Punctuation", "behavior": "x"}},
            "/pre_tokenizer/behavior",
            '"Removed"',
        ),
        ({"version": "2.0"}, "/model", '"byte_level" is a required property'),
        ({"version": "3.0"}, "/version", '"2.0"'),
    ],
)
def test_violation_names_innermost_value(tmp_path, members, pointer, message):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"model": MODEL} | members), encoding="utf-8")
    (finding,) = tokspec.validate(
        path, schema="tokenizer/any", select=["schema-violation"]
    ).findings
    assert finding.pointer == pointer
    assert message in finding.message
