"""Schemas for the recorded options of tokenizer classes that config_schemas.yaml does not list."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tokspec.readers.registry import TRANSFORMERS, TRANSFORMERS_4, TRANSFORMERS_5
from tokspec.readers.transformers.releases import load_release

OPTIONS_PATH = Path(__file__).with_name("class_options.json")  # from record_class_options.py
READERS_BY_GENERATION = {
    "v1": (TRANSFORMERS_4,),
    "v2": (TRANSFORMERS_4,),
    "v3": (TRANSFORMERS_5,),
    "any": TRANSFORMERS,
}
Schema = dict[str, Any]


def resolve_class_names(reader: str) -> dict[str, str]:
    """Map each `tokenizer_class` of `reader` to the class that AutoTokenizer loads for it."""
    names = load_release(reader).class_names
    return {name: names.get(f"{name}Fast", cls) for name, cls in names.items()}


def iter_class_options(generation: str) -> Iterator[tuple[str, dict[str, Schema]]]:
    """Yield each `tokenizer_class` of `generation`, with the schema of each of its options."""
    recorded = json.loads(OPTIONS_PATH.read_bytes())
    tables: dict[str, list[dict[str, Schema]]] = {}
    for reader in READERS_BY_GENERATION[generation]:
        for name, cls in resolve_class_names(reader).items():
            if cls in recorded[reader]:
                tables.setdefault(name, []).append(recorded[reader][cls])
    for name, releases in sorted(tables.items()):
        keys = sorted({key for options in releases for key in options})
        yield name, {key: _merge_records([table.get(key) for table in releases]) for key in keys}


def _merge_records(records: Sequence[Schema | None]) -> Schema:
    """Return a schema that accepts each value that one release does.

    A record is None where the release does not have the option, and so ignores its value.
    """
    schema: Schema = {}
    type_lists = [record.get("types") if record else None for record in records]
    if all(type_lists):
        types = list(dict.fromkeys(name for names in type_lists for name in names or ()))
        if "number" in types:
            types = [name for name in types if name != "integer"]
        schema["type"] = types[0] if len(types) == 1 else types
    defaults = [record["default"] for record in records if record and "default" in record]
    if defaults and all(default == defaults[0] for default in defaults):
        schema["default"] = defaults[0]
    # Editors complete `examples`, and the fuzzer draws from them.
    is_boolean = any(isinstance(default, bool) for default in defaults)
    return schema | {"examples": [True, False] if is_boolean else defaults[-1:] or [None]}
