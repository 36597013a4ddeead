"""The schemas of tokspec's own formats agree, field by field, with the types that write them."""

import msgspec
import pytest
from msgspec import inspect

from tokspec.certification.known_failures import _KnownFailuresFile
from tokspec.certification.model_results import ModelResults
from tokspec.certification.release_diff import ReleaseDiff
from tokspec.certification.report import CertificationReport
from tokspec.comparison.corpus_statistics import CorpusStatistics
from tokspec.files.schemas import load_schema
from tokspec.validation import report as validation_report
from tokspec.validation.baseline import BaselineFile
from tokspec.workflows.compat.report import CompatReport
from tokspec.workflows.diff.report import DiffReport
from tokspec.workflows.export.suite import SuiteManifest
from tokspec.workflows.export.tags import SuiteTags
from tokspec.workflows.upgrade.report import TargetReport as UpgradeTarget

# By schema name, and after `#` the location in it that the type describes.
TYPES_BY_SCHEMA = {
    "baseline/v1": BaselineFile,
    "certify-report/v1": CertificationReport,
    "compat-report/v1": CompatReport,
    "diff-report/v1": DiffReport,
    "known-failures/v1": _KnownFailuresFile,
    "model-results/v1": ModelResults,
    "report-diff/v1": ReleaseDiff,
    "suite-manifest/v1": SuiteManifest,
    "suite-tags/v1": SuiteTags,
    "upgrade-report/v1#/properties/targets": list[UpgradeTarget],
    "validate-report/v1#/definitions/target": validation_report.TargetReport,
}
INTENDED_DIFFERENCES = {
    # Each list holds only some outcomes, and their types share one alias.
    "certify-report/v1": {
        "/failures/*/outcome: only the type allows ['blocked', 'pass', 'unsupported']",
        "/other_crashes/*/outcome: only the type allows "
        "['blocked', 'pass', 'unsupported', 'wrong']",
        "/unjudged/*/outcome: only the type allows ['crash', 'pass', 'timeout', 'wrong']",
    },
    "report-diff/v1": {
        "/failures/*/outcome: only the type allows ['blocked', 'pass', 'unsupported']"
    },
    # These are always written, but a stored report without them stays valid.
    "compat-report/v1": {
        "/servers: only the type requires it",
        "/template_engines: only the type requires it",
    },
    # A line of `--format jsonl` adds the report's header to a target.
    "validate-report/v1": {": only the schema or the type has ['tokspec', 'version']"},
}
JSON_TYPES = {
    (inspect.NoneType,): "null",
    (inspect.BoolType,): "boolean",
    (inspect.IntType,): "integer",
    (inspect.FloatType,): "number",
    (inspect.StrType,): "string",
    (inspect.CollectionType, inspect.TupleType, inspect.NamedTupleType): "array",
    (inspect.DictType, inspect.StructType): "object",
}
VALUE_TYPES = {type(None): "null", bool: "boolean", int: "integer", str: "string"}


def list_branches(root, schema):
    """Return the alternatives of `schema`, with references resolved."""
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return list_branches(root, target)
    members = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if members and ("type" not in schema or all("const" in member for member in members)):
        return [branch for member in members for branch in list_branches(root, member)]
    return [schema]


def list_schema_values(branch):
    return [branch["const"]] if "const" in branch else branch.get("enum", [])


def list_schema_types(branch):
    declared = branch.get("type") or [VALUE_TYPES[type(v)] for v in list_schema_values(branch)]
    return [declared] if isinstance(declared, str) else declared


def list_literal_values(info):
    if isinstance(info, inspect.EnumType):
        return [member.value for member in info.cls]
    return list(info.values) if isinstance(info, inspect.LiteralType) else []


def list_json_types(info):
    names = [name for classes, name in JSON_TYPES.items() if isinstance(info, classes)]
    return names or [VALUE_TYPES[type(value)] for value in list_literal_values(info)]


def iter_mismatches(root, schema, info, path, omits_null=False):
    """Yield each difference between `schema` and the msgspec type `info`, which is at `path`."""
    if isinstance(info, inspect.AnyType):
        return
    branches = list_branches(root, schema)
    members = info.types if isinstance(info, inspect.UnionType) else [info]
    ignored = {"null"} if omits_null else set()
    expected = {name for member in members for name in list_json_types(member)} - ignored
    actual = {name for branch in branches for name in list_schema_types(branch)} - ignored
    if actual != expected:
        yield f"{path}: JSON types {sorted(actual)}, expected {sorted(expected)}"
        return
    expected = {value for member in members for value in list_literal_values(member)} - {None}
    actual = {value for branch in branches for value in list_schema_values(branch)} - {None}
    if expected - actual:
        yield f"{path}: only the type allows {sorted(expected - actual)}"
    if expected and actual - expected:
        yield f"{path}: only the schema allows {sorted(actual - expected)}"
    for member in members:
        for branch in branches:
            if set(list_json_types(member)) & set(list_schema_types(branch)):
                yield from iter_member_mismatches(root, branch, member, path)


def iter_member_mismatches(root, schema, info, path):
    """Yield the differences in the items, values or fields of the container type `info`."""
    if isinstance(info, inspect.CollectionType):
        yield from iter_mismatches(root, schema.get("items", {}), info.item_type, f"{path}/*")
    elif isinstance(info, inspect.DictType):
        values = [*schema.get("properties", {}).values(), schema.get("additionalProperties")]
        for value in [value for value in values if isinstance(value, dict)] or [{}]:
            yield from iter_mismatches(root, value, info.value_type, f"{path}/*")
    elif isinstance(info, inspect.StructType):
        fields = {field.encode_name: field for field in info.fields}
        properties, required = schema.get("properties", {}), schema.get("required", ())
        omits_defaults = info.cls.__struct_config__.omit_defaults
        if names := fields.keys() ^ properties.keys():
            yield f"{path}: only the schema or the type has {sorted(names)}"
        for name in sorted(fields.keys() & properties.keys()):
            field, field_path = fields[name], f"{path}/{name}"
            if field.required and name not in required:
                yield f"{field_path}: only the type requires it"
            if omits_defaults and not field.required and name in required:
                yield f"{field_path}: the schema requires it, but its default is omitted"
            omits_null = omits_defaults and field.default is None
            yield from iter_mismatches(root, properties[name], field.type, field_path, omits_null)


@pytest.mark.parametrize("name", TYPES_BY_SCHEMA)
def test_schema_matches_its_type(name, monkeypatch):
    # That module imports this name only for type checkers.
    monkeypatch.setattr(validation_report, "CorpusStatistics", CorpusStatistics, raising=False)
    schema_name, _, pointer = name.partition("#")
    info = inspect.type_info(TYPES_BY_SCHEMA[name])
    mismatches = set(iter_mismatches(load_schema(schema_name), {"$ref": pointer}, info, ""))
    mismatches -= INTENDED_DIFFERENCES.get(schema_name, set())
    assert not mismatches, "\n".join(sorted(mismatches))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda tags: tags["properties"].pop("groups"), "only the schema or the type has"),
        (lambda tags: tags["required"].remove("groups"), "only the type requires it"),
        (lambda tags: tags["properties"]["groups"].update(items={"type": "null"}), "JSON types"),
        (lambda tags: tags["properties"]["layer"]["enum"].pop(), "only the type allows"),
    ],
)
def test_comparison_detects_edited_schema(edit, message):
    schema = msgspec.json.decode(msgspec.json.encode(load_schema("suite-tags/v1")))
    edit(schema["properties"]["profiles"]["additionalProperties"])
    (mismatch,) = iter_mismatches(schema, schema, inspect.type_info(SuiteTags), "")
    assert message in mismatch
