"""Iterate over the components of a tokenizer.json, and make edited copies of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tokspec.fuzzing.pipelines import SEQUENCE_MEMBER_KEYS
from tokspec.fuzzing.schema_strategies import SLOTS, Json
from tokspec.tokenizer import parse_tokenizer

JsonPath = tuple[str | int, ...]
ABSENT: Any = object()


@dataclass(frozen=True)
class FaultEdit:
    """An edit that introduces one fault, and the `validate` rule that reports it."""

    rule: str
    path: JsonPath
    new_value: Any
    reported_path: JsonPath | None = None  # the finding's location, if not `path`


def copy_with_edit(value: Any, path: JsonPath, new_value: Any) -> Any:
    """Return a copy of `value` with `new_value` at `path`. ABSENT deletes; unchanged parts are
    shared.
    """
    if not path:
        return new_value
    copy = value.copy()
    if len(path) > 1:
        copy[path[0]] = copy_with_edit(value[path[0]], path[1:], new_value)
    elif new_value is ABSENT:
        del copy[path[0]]
    else:
        copy[path[0]] = new_value
    return copy


def iter_document_parts(document: Json) -> Iterator[tuple[JsonPath, str, Json]]:
    """Yield the path, definition name and value of each part of `document` that the schema
    defines.
    """
    for slot in SLOTS:
        if component := document.get(slot):
            yield from _iter_components(
                slot, (slot,), component, _get_component_type(document, slot)
            )
    for index, token in enumerate(document.get("added_tokens", ())):
        yield ("added_tokens", index), "added_token", token
    for key in ("truncation", "padding"):
        if document.get(key):
            yield (key,), key, document[key]


def _get_component_type(document: Json, slot: str) -> str:
    """Return the `type` of `document[slot]`, inferred by the parser if the key is absent."""
    name: str = document[slot].get("type") or getattr(parse_tokenizer(document), slot).type
    return name


def _iter_components(
    slot: str, path: JsonPath, part: Json, name: str
) -> Iterator[tuple[JsonPath, str, Json]]:
    """Yield the path, SLOT.Type name and value of `part`, then of its nested Sequence members."""
    yield path, f"{slot}.{name}", part
    if name == "Sequence":
        for index, member in enumerate(part[SEQUENCE_MEMBER_KEYS[slot]]):
            yield from _iter_components(
                slot, (*path, SEQUENCE_MEMBER_KEYS[slot], index), member, member["type"]
            )
