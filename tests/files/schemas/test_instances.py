"""The published instances under four validators, and what an editor shows."""

import json

import jsonschema
import pytest

from scripts.record.record_schema_instances import record_tests
from scripts.support.schema_tools import HOVER_MARK, load_instances, run_node_validators
from tokspec.engines.session_pool import SessionPool
from tokspec.files.schemas import list_schema_errors, list_schema_names, load_schema

EVERY_SCHEMA = pytest.mark.parametrize("name", list_schema_names())
MODEL = {"type": "BPE", "vocab": {"a": 0}, "merges": []}
METASPACE = {"type": "Metaspace", "replacement": "_"}
# The members of a tokenizer.json, the text that VS Code underlines, and a part of its message.
MISTAKES = [
    ({"model": MODEL | {"merges": [["a", "b"], "a b"]}}, '"a b"', 'Expected "array"'),
    ({"model": MODEL | {"merges": ["a b", "ab"]}}, '"ab"', "exactly one space between them"),
    ({"model": MODEL | {"vocab": {"a": "0"}}}, '"0"', 'Expected "integer"'),
    ({"model": {"vocab": {}, "merges": [], "fuse_unk": 1}}, "1", "Expected one of boolean, null"),
    ({"pre_tokenizer": {"type": "Metaspace"}}, '"pre_tokenizer"', 'Missing property "replacement"'),
    ({"pre_tokenizer": {"type": "Metaspac"}}, '"Metaspac"', '"Metaspace", "ByteLevel"'),
    ({"decoder": METASPACE | {"prepend_scheme": "1st"}}, '"1st"', '"always", "first", "never"'),
    (
        {"normalizer": {"type": "Precompiled", "precompiled_charsmap": "a b c d"}},
        '"a b c d"',
        "base64",
    ),
    (
        {"version": "2.0", "model": MODEL | {"byte_level": False, "merges": ["a b"]}},
        '"a b"',
        'Expected "array"',
    ),
]
HOVERS = {"Metaspace": "visible marker", "first": "Only the piece at the start"}
HOVER_TEXT = json.dumps({"model": MODEL, "pre_tokenizer": METASPACE | {"prepend_scheme": "first"}})


@pytest.fixture(scope="module")
def node_reports():
    """The reports by schema. tokenizer/any has results for MISTAKES and HOVERS at its end."""
    texts = {
        name: [json.dumps(test["data"]) for test in load_instances(name)]
        for name in list_schema_names()
    }
    texts["tokenizer/any"] += [json.dumps({"model": MODEL} | members) for members, *_ in MISTAKES]
    texts["tokenizer/any"] += [HOVER_TEXT.replace(value, HOVER_MARK + value) for value in HOVERS]
    return run_node_validators(texts)


def list_disagreements(name, verdicts):
    """Return the descriptions of the instances of `name` that `verdicts` contradict."""
    tests = load_instances(name)
    pairs = zip(tests, verdicts[: len(tests)], strict=True)
    return [test["description"] for test, verdict in pairs if verdict != test["valid"]]


@EVERY_SCHEMA
def test_python_validators_give_published_verdicts(name):
    documents = [test["data"] for test in load_instances(name)]
    validator = jsonschema.Draft7Validator(load_schema(name))
    verdicts = [validator.is_valid(document) for document in documents]
    assert set(verdicts) == {True, False}
    assert list_disagreements(name, verdicts) == []
    assert list_disagreements(name, [not list_schema_errors(name, d) for d in documents]) == []


@pytest.mark.oracle
def test_node_tools_give_published_verdicts_and_precise_messages(node_reports):
    """This is one test so that parallel test workers share one Node process."""
    assert {name: r.schema_error for name, r in node_reports.items() if r.schema_error} == {}
    for name, report in node_reports.items():
        assert list_disagreements(name, [r.is_ajv_valid for r in report.results]) == [], name
        assert list_disagreements(name, [not r.diagnostics for r in report.results]) == [], name
    results = node_reports["tokenizer/any"].results[-len(MISTAKES) - len(HOVERS) :]
    for (_, underlined, message), result in zip(MISTAKES, results, strict=False):
        assert {text for text, _ in result.diagnostics} == {underlined}
        assert any(message in actual for _, actual in result.diagnostics)
    for description, result in zip(HOVERS.values(), results[len(MISTAKES) :], strict=True):
        assert description in result.hover


@pytest.mark.parametrize("name", ["tokenizer/1.0", "tokenizer/2.0"])
def test_library_loads_valid_tokenizers(name):
    """The exception needs a lookup in the vocabulary, which a schema cannot express."""
    valid_tests = [test for test in load_instances(name) if test["valid"]]
    rejected = {
        test["description"] for test in valid_tests if test["comment"].endswith("rejects it")
    }
    assert rejected <= {"merge of a token that is not in the vocabulary"}


@pytest.mark.oracle
def test_recorded_labels_are_current():
    with SessionPool() as pool:
        assert record_tests(pool, "tokenizer/any") == load_instances("tokenizer/any")
