"""Build Hypothesis strategies from a published schema, one definition at a time.

hypothesis-jsonschema cannot follow recursive references and stalls on long if/then chains, so it
gets each field of a definition separately, and the callers compose the definitions.
"""

import functools
from collections.abc import Container, Mapping
from typing import Any

from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema

from tokspec.files.schema_unions import collapse_enum, map_subschemas, resolve_reference
from tokspec.files.schemas import load_schema
from tokspec.fuzzing.texts import SHORT_STRINGS

Json = dict[str, Any]
Strategy = st.SearchStrategy[Any]

SLOTS = ("normalizer", "piece_normalizer", "pre_tokenizer", "model", "post_processor", "decoder")
MOSTLY = st.sampled_from((True, True, True, True, False))
RARELY = st.sampled_from((False,) * 7 + (True,))

# Lengths and counts only matter when a short text can reach them.
_MAX_INTEGER = 6
_MAX_LIST_LENGTH = 4


class SchemaStrategies:
    """Strategies for the definitions of one schema. The name "" means the whole document."""

    def __init__(self, schema_name: str, strings: tuple[str, ...], *, only_examples: bool) -> None:
        """Load the schema `schema_name`. String fields without a pattern draw from `strings`.

        With `only_examples`, a field that has `examples` draws only those.
        """
        self._only_examples = only_examples
        self.schema: Json = map_subschemas(load_schema(schema_name), collapse_enum)
        self._parts = find_tokenizer_parts(self.schema)
        self._formats: dict[str, st.SearchStrategy[str]] = {"fuzz": st.sampled_from(strings)}
        self.get_field_strategy = functools.cache(self._build_field_strategy)

    def get_definition(self, name: str) -> Json:
        """Return the JSON Schema definition `name`, or the root schema for "".

        A part of tokenizer.json is named as in `find_tokenizer_parts`.
        """
        if name in self._parts:
            return self._parts[name]
        return self.resolve_reference(self.schema["definitions"][name]) if name else self.schema

    def resolve_reference(self, schema: Json) -> Json:
        """Return the definition that the `$ref` of `schema` names, or `schema` if it has none."""
        return resolve_reference(self.schema, schema)

    def list_types(self, slot: str) -> list[str]:
        """Return the component types of `slot`, in schema order."""
        prefix = f"{slot}."
        return [name.removeprefix(prefix) for name in self._parts if name.startswith(prefix)]

    def get_fields(self, name: str) -> dict[str, Json]:
        """Return the JSON Schema `properties` of the definition `name`."""
        fields: dict[str, Json] = self.get_definition(name).get("properties", {})
        return fields

    def draw_object(
        self,
        draw: st.DrawFn,
        name: str,
        overrides: Mapping[str, Strategy],
        forced_keys: Container[str] = (),
    ) -> Json:
        """Draw an object for the definition `name`, using the strategies in `overrides` for their
        fields.
        """
        required = {"type", *self.get_definition(name).get("required", ())}
        return {
            key: draw(overrides[key] if key in overrides else self.get_field_strategy(name, key))
            for key in self.get_fields(name)
            if key in required or key in forced_keys or draw(MOSTLY)
        }

    def build_strategy(self, schema: Json) -> Strategy:
        """Return a Hypothesis strategy for small values that match the JSON Schema `schema`."""
        return from_schema(self._simplify_schema(schema), custom_formats=self._formats)

    def _build_field_strategy(self, name: str, key: str) -> Strategy:
        """Return a strategy for the property `key` of the definition `name`."""
        return self.build_strategy(self.get_fields(name)[key])

    def _simplify_schema(self, schema: Any) -> Any:
        """Return `schema` with references inlined, restricted to values that a test can
        distinguish.
        """
        if isinstance(schema, list):
            return [self._simplify_schema(member) for member in schema]
        if not isinstance(schema, dict):
            return schema
        simplified = dict(self.resolve_reference(schema))
        for keyword in ("items", "additionalProperties", "anyOf", "oneOf", "allOf"):
            if keyword in simplified:
                simplified[keyword] = self._simplify_schema(simplified[keyword])
        if "properties" in simplified:
            simplified["properties"] = {
                k: self._simplify_schema(v) for k, v in simplified["properties"].items()
            }
        if self._only_examples and "examples" in simplified:
            return {"enum": simplified["examples"]}
        return _add_bounds(simplified)


def find_tokenizer_parts(schema: Json) -> dict[str, Json]:
    """Return the definitions of a tokenizer.json `schema` by name: SLOT.Type for each component,
    `added_token`, `truncation` and `padding`. Any other schema has none.
    """
    definitions = schema.get("definitions", {})
    if "Model" not in definitions:
        return {}
    parts = {}
    for name in (*SLOTS, "added_token", "truncation", "padding"):
        definition = definitions.get(name.title().replace("_", ""), {"anyOf": []})
        if "anyOf" not in definition:
            parts[name] = definition
        for branch in definition.get("anyOf", ()):
            component = resolve_reference(schema, branch)
            parts[f"{name}.{component['properties']['type']['const']}"] = component
    return parts


@functools.cache
def get_tokenizer_strategies(version: str) -> SchemaStrategies:
    """Return the cached Hypothesis strategies for the tokenizer.json schema of `version`."""
    return SchemaStrategies(f"tokenizer/{version}", SHORT_STRINGS, only_examples=False)


def _add_bounds(schema: Json) -> Json:
    """Restrict `schema` in place to listed strings and small integers, arrays and objects."""
    json_types = schema.get("type", ())
    if "string" in json_types and "pattern" not in schema:
        schema["format"] = "fuzz"
    if "integer" in json_types:
        minimum = schema.setdefault("minimum", 0)
        schema["maximum"] = min(schema.get("maximum", 2**32), minimum + _MAX_INTEGER)
    if "array" in json_types:
        schema.setdefault("maxItems", _MAX_LIST_LENGTH)
    if "object" in json_types and schema.get("additionalProperties", True) is True:
        schema["additionalProperties"] = False
    elif "object" in json_types and "properties" not in schema:
        schema.setdefault("maxProperties", _MAX_LIST_LENGTH)
    return schema
