"""Equivalent rewrites of a schema's `anyOf`.

The published schemas use `anyOf`, which code generators understand. A validator reports only that
no branch matched, so errors come from a copy in which `if` first selects one branch.
"""

from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

_DATA_KEYWORDS = ("const", "enum", "default", "examples")
_MAPPING_KEYWORDS = ("properties", "patternProperties", "definitions", "dependencies")


def map_subschemas(schema: Any, rewrite: Callable[[Schema], Schema]) -> Any:
    """Return a copy of `schema` with `rewrite` applied to each subschema, innermost first."""
    if isinstance(schema, list):
        return [map_subschemas(member, rewrite) for member in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _MAPPING_KEYWORDS:
            copy[keyword] = {key: map_subschemas(member, rewrite) for key, member in value.items()}
        elif keyword not in _DATA_KEYWORDS:
            copy[keyword] = map_subschemas(value, rewrite)
    return rewrite(copy)


def resolve_reference(root: Schema, schema: Schema) -> Schema:
    """Return the definition in `root` that `schema` refers to, or `schema` without a `$ref`."""
    while "$ref" in schema:
        schema = root["definitions"][schema["$ref"].removeprefix("#/definitions/")]
    return schema


def collapse_enum(schema: Schema) -> Schema:
    """Return `schema` with an `enum` in place of an `anyOf` whose branches are all constants."""
    branches = schema.get("anyOf")
    if not branches or not all("const" in branch for branch in branches):
        return schema
    rest = {keyword: value for keyword, value in schema.items() if keyword != "anyOf"}
    return rest | {"enum": [branch["const"] for branch in branches]}


def build_dispatch_schema(root: Schema) -> Schema:
    """Return a schema that accepts what `root` does, and reports errors in one branch of each
    `anyOf`: the branch that the value's JSON type and tag select.
    """

    def rewrite_union(schema: Schema) -> Schema:
        schema = collapse_enum(schema)
        if "anyOf" not in schema:
            return schema
        branches = schema.pop("anyOf")
        dispatch = {"if": {"anyOf": branches}, "else": _build_dispatch_chain(root, branches)}
        return schema | {"allOf": [*schema.get("allOf", ()), dispatch]}

    dispatch_schema: Schema = map_subschemas(root, rewrite_union)
    return dispatch_schema


def _build_dispatch_chain(root: Schema, branches: list[Schema]) -> Schema:
    """Return nested if/then/else that fails, with precise errors, if all of `branches` fail."""
    targets = [resolve_reference(root, branch) for branch in branches]
    if not all("type" in target for target in targets):
        return {"anyOf": branches}
    json_types = [name for target in targets for name in _list_json_types(target)]
    chain: Schema = {"type": list(dict.fromkeys(json_types))}
    pairs = list(zip(targets, branches, strict=True))
    if tag := _find_tag(targets):
        rows = [(_build_tag_selector(target, tag), branch) for target, branch in pairs]
        values = [target["properties"][tag]["const"] for target in targets]
        chain |= {"required": [tag], "properties": {tag: {"enum": values}}}
    else:
        rows = [(_build_shape_selector(root, target), branch) for target, branch in pairs]
        rows += [({"type": target["type"]}, branch) for target, branch in pairs]
    for selector, branch in reversed(rows):
        chain = {"if": selector, "then": branch, "else": chain}
    return chain


def _list_json_types(schema: Schema) -> list[str]:
    return [schema["type"]] if isinstance(schema["type"], str) else list(schema["type"])


def _find_tag(branches: list[Schema]) -> str | None:
    """Return the property that is a constant in every one of `branches`, or None."""
    tables = [branch.get("properties", {}) for branch in branches]
    for key in tables[0]:
        if all(isinstance(table.get(key), dict) and "const" in table[key] for table in tables):
            return str(key)
    return None


def _build_tag_selector(branch: Schema, tag: str) -> Schema:
    """Return the condition for an object to belong to `branch`, whose constant property is `tag`.

    Where `tag` is optional, the `else` of `branch` identifies an object without it.
    """
    selector: Schema = {"type": "object", "properties": {tag: branch["properties"][tag]}}
    if tag in branch.get("required", ()):
        return selector | {"required": [tag]}
    return selector | {"if": {"required": [tag]}, "else": branch.get("else", True)}


def _build_shape_selector(root: Schema, branch: Schema) -> Schema:
    """Return a test of the JSON types in `branch`: its own, its first item's and its values'."""
    selector = {"type": branch["type"]}
    for keyword in ("items", "additionalProperties"):
        member = branch.get(keyword)
        if isinstance(member, dict) and "type" in (member := resolve_reference(root, member)):
            member_type = {"type": member["type"]}
            selector[keyword] = [member_type] if keyword == "items" else member_type
    return selector
