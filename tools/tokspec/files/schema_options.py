"""The options of a schema, and the requirements and vectors that its `$comment`s pair them with.

A pairing is `requirements: ID, ID; features: NAME, NAME`, or ends in `no vector: REASON`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from tokspec.errors import TokspecError
from tokspec.files.pointers import build_pointer, is_within, split_pointer
from tokspec.files.schema_unions import Schema
from tokspec.files.schemas import list_path_values, list_schema_names, load_schema

_PAIRING = re.compile(
    r"(?:requirements: (?P<requirements>[^;]+)(?:; |$))?"
    r"(?:features: (?P<features>[^;]+)(?:; |$))?"
    r"(?:no vector: (?P<reason>.+))?"
)
_SCHEMA_NAME = re.compile(r"(?:.*[/:\\])?([\w-]+)[/:\\]([\w.]+?)(?:\.json)?")
_MEMBER_KEYWORDS = ("definitions", "properties", "patternProperties", "anyOf", "oneOf", "allOf")


@dataclass(frozen=True)
class Pairing:
    """The requirement ids and features of a subschema, or the reason that it has no vector."""

    requirements: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    no_vector_reason: str | None = None


@dataclass(frozen=True)
class SchemaLocation:
    """A subschema. Its `pairing` is its own, or that of the nearest enclosing subschema."""

    pointer: str
    schema: Schema
    pairing: Pairing | None


def parse_pairing(comment: str) -> Pairing | None:
    """Return the pairing in the `$comment` text `comment`, or None if it is another comment."""
    match = _PAIRING.fullmatch(comment) if comment else None
    if match is None:
        return None
    requirements, features = (
        tuple(match[name].split(", ")) if match[name] else ()
        for name in ("requirements", "features")
    )
    return Pairing(requirements, features, match["reason"])


def iter_schema_locations(
    schema: Schema, pointer: str = "", inherited: Pairing | None = None
) -> Iterator[SchemaLocation]:
    """Yield `schema`, which is at `pointer`, and its subschemas other than conditional ones."""
    pairing = parse_pairing(schema.get("$comment", "")) or inherited
    yield SchemaLocation(pointer, schema, pairing)
    for keyword, value in schema.items():
        if keyword in _MEMBER_KEYWORDS or (keyword == "items" and isinstance(value, list)):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            children = {build_pointer(keyword, key): member for key, member in members}
        elif keyword in ("items", "additionalProperties"):
            children = {build_pointer(keyword): value}
        else:
            continue
        for suffix, child in children.items():
            if isinstance(child, dict):
                yield from iter_schema_locations(child, pointer + suffix, pairing)


def find_schema_location(reference: str) -> tuple[str, SchemaLocation] | None:
    """Return the schema name and subschema of `reference`, or None if it names no schema.

    `reference` is a schema's name, `$id`, path or URL, and optionally `#` and a JSON pointer. A
    pointer to a keyword, as in a validator's error, gives the subschema that contains it.
    """
    base, _, fragment = reference.partition("#")
    match = _SCHEMA_NAME.fullmatch(base)
    if match is None or (name := f"{match[1]}/{match[2]}") not in list_schema_names():
        return None
    schema, pointer = load_schema(name), unquote(fragment)
    locations = {location.pointer: location for location in iter_schema_locations(schema)}
    path = [int(step) if step.isdecimal() else step for step in split_pointer(pointer)]
    if pointer[:1] not in ("", "/") or len(list_path_values(schema, path)) <= len(path):
        raise TokspecError(
            f"the schema {name} has no location {pointer}. "
            f"`tokspec explain {name}` lists its properties and definitions"
        )
    return name, locations[max((key for key in locations if is_within(pointer, key)), key=len)]
