"""Invariants of every published schema."""

import json
import subprocess
import sys

import jsonschema
import pytest

from tokspec.resources import SCHEMAS

EVERY_SCHEMA = pytest.mark.parametrize(
    "path", sorted(SCHEMAS.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
CONDITIONS = ("if", "not")  # these test a property that is described elsewhere


def iter_subschemas(schema):
    if not isinstance(schema, dict):
        return
    yield schema
    for keyword, value in schema.items():
        if keyword in ("properties", "definitions", "patternProperties"):
            children = value.values()
        elif keyword in (*CONDITIONS, "const", "enum", "default", "examples"):
            children = []
        else:
            children = value if isinstance(value, list) else [value]
        for child in children:
            yield from iter_subschemas(child)


@EVERY_SCHEMA
def test_schema_is_self_contained_draft_07_with_urn(path):
    schema = json.loads(path.read_bytes())
    jsonschema.Draft7Validator.check_schema(schema)
    assert schema["$schema"] == "http://json-schema.org/draft-07/schema#"
    assert schema["$id"] == f"urn:tokspec:schema:{path.parent.name}:{path.stem}"
    for reference in {part["$ref"] for part in iter_subschemas(schema) if "$ref" in part}:
        assert reference.removeprefix("#/definitions/") in schema["definitions"]


@EVERY_SCHEMA
def test_every_property_has_a_description(path):
    schema = json.loads(path.read_bytes())

    def is_described(field):
        if isinstance(field, bool) or "description" in field:
            return True
        target = field.get("$ref", "").removeprefix("#/definitions/")
        return "description" in schema.get("definitions", {}).get(target, {})

    fields = [
        item for part in iter_subschemas(schema) for item in part.get("properties", {}).items()
    ]
    assert [name for name, field in fields if not is_described(field)] == []


@pytest.mark.parametrize("script_name", ["build_config_schemas.py", "build_tokenizer_schema.py"])
def test_generated_schemas_are_up_to_date(repository, script_name):
    script = repository / "tools" / "scripts" / "generate" / script_name
    subprocess.run([sys.executable, script, "--check"], check=True)


def test_check_jsonschema_needs_only_the_schema_file(examples, tmp_path):
    schema = tmp_path / "schema.json"
    schema.write_bytes((SCHEMAS / "tokenizer-config" / "any.json").read_bytes())
    bad = tmp_path / "tokenizer_config.json"
    bad.write_text('{"tokenizer_class": "T5Tokenizer", "extra_ids": "100"}', encoding="utf-8")
    files = [*examples.glob("*/tokenizer_config.json"), bad]
    command = [sys.executable, "-m", "check_jsonschema", "-o", "json", "--schemafile", schema]
    result = subprocess.run([*command, *files], capture_output=True, check=False)
    errors = json.loads(result.stdout)["errors"]
    assert [(error["filename"], error["path"]) for error in errors] == [(str(bad), "$.extra_ids")]
