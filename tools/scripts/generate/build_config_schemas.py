"""Write the schemas of tokenizer_config.json and its side files. `--check` only compares."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import yaml

from scripts.generate.class_options import Schema, iter_class_options
from tokspec.files.schema_unions import map_subschemas
from tokspec.resources import SCHEMAS

SOURCE = Path(__file__).with_name("config_schemas.yaml")
_KEYWORDS_BY_TYPE = {
    "array": ("items",),
    "object": ("required", "properties", "additionalProperties"),
}
_UNSPECIFIED_COMMENT = "no vector: the specification does not define this option of the class"


def select_for_generation(entries: dict[str, Schema], generation: str) -> dict[str, Schema]:
    """Return the `entries` whose `only` allows `generation`, with their `in` overrides for it."""
    return {
        name: entry.get("in", {}).get(generation)
        or {keyword: value for keyword, value in entry.items() if keyword not in ("only", "in")}
        for name, entry in entries.items()
        if generation in entry.get("only", [generation])
    }


def add_comments(properties: dict[str, Schema], comments: dict[str, str]) -> dict[str, Schema]:
    """Return `properties`, with a `$comment` on each key that `comments` has."""
    return {
        key: schema | {"$comment": comments[key]} if key in comments else schema
        for key, schema in properties.items()
    }


def invert_pairing(pairing: dict[str, list[str]]) -> dict[str, str]:
    return {key: comment for comment, keys in pairing.items() for key in keys}


def expand_shorthands(schema: Schema) -> Schema:
    """Return `schema` in the form that editors and code generators understand."""
    if "message" in schema:
        return {"const": schema["message"], "not": {"const": schema["message"]}}
    if values := schema.pop("values", None):
        branches = [{"const": value, "description": text} for value, text in values.items()]
        return schema | {"type": "string", "anyOf": branches}
    types = schema.get("type")
    if isinstance(types, list) and len({*types} - {"null"}) > 1 and "items" in schema:
        branches = [
            {"type": name}
            | {key: schema.pop(key) for key in _KEYWORDS_BY_TYPE.get(name, ()) if key in schema}
            for name in schema.pop("type")
        ]
        return schema | {"anyOf": list(map(expand_shorthands, branches))}
    if types == "object":
        schema.setdefault("additionalProperties", True)  # or generated models drop unknown keys
    return schema


def list_written_classes(entry: Schema) -> list[str]:
    """Return the `tokenizer_class` values of an `entry` of `classes` in the source."""
    suffixes = entry.get("suffixes", ["", "Fast"])
    return [f"{name}Tokenizer{suffix}" for name in entry["names"] for suffix in suffixes]


def build_class_branch(definition_name: str, classes: list[str]) -> Schema:
    """Return an if/then schema that applies a definition to the `tokenizer_class` `classes`."""
    selector = {"description": f"The classes that read {definition_name}.", "enum": classes}
    return {
        "if": {"required": ["tokenizer_class"], "properties": {"tokenizer_class": selector}},
        "then": {"$ref": f"#/definitions/{definition_name}"},
    }


def build_recorded_definitions(
    source: Schema, generation: str
) -> dict[str, tuple[list[str], Schema]]:
    """Return the classes and the definition of each set of options that `source` does not list."""
    written = {
        name: entry["keys"]
        for entry in source["classes"].values()
        for name in list_written_classes(entry)
    }
    descriptions = {
        key: schema["description"] for keys in written.values() for key, schema in keys.items()
    } | source["option_descriptions"]
    classes_by_options: dict[str, list[str]] = {}
    for name, options in iter_class_options(generation):
        added = {
            key: {"description": descriptions[key], **schema}
            for key, schema in options.items()
            if key not in source["keys"] and key not in written.get(name, ())
        }
        if added:
            classes_by_options.setdefault(json.dumps(added), []).append(name)
    return {
        f"{classes[0].replace('Tokenizer', '')}Options": (
            classes,
            {
                "description": f"Options of {classes[0]}, with the types that it loads.",
                "$comment": _UNSPECIFIED_COMMENT,
                "type": "object",
                "properties": json.loads(options_json),
            },
        )
        for options_json, classes in classes_by_options.items()
    }


def build_config_body(source: Schema, generation: str) -> Schema:
    """Return the tokenizer_config.json schema for `generation` from the parsed YAML `source`."""
    class_definitions = build_recorded_definitions(source, generation)
    for group, entry in source["classes"].items():
        keys = select_for_generation(entry["keys"], generation)
        class_definitions[f"{group}Keys"] = (
            list_written_classes(entry),
            {
                "description": f"Keys of the {', '.join(entry['names'])} tokenizers.",
                "$comment": _UNSPECIFIED_COMMENT,
                "type": "object",
                "properties": add_comments(keys, source["class_pairing"].get(group, {})),
            },
        )
    properties = select_for_generation(source["keys"], generation)
    return {
        "title": f"tokenizer_config.json ({generation})",
        "description": f"{source['generations'][generation]} {source['other_keys']}",
        "properties": add_comments(properties, invert_pairing(source["pairing"])),
        "allOf": [build_class_branch(name, row[0]) for name, row in class_definitions.items()],
        "definitions": select_for_generation(source["definitions"], generation)
        | {name: definition for name, (_, definition) in class_definitions.items()},
    }


def build_side_file_body(entry: Schema) -> Schema:
    """Return the schema for an `entry` of `side_files` in the source."""
    body = {key: value for key, value in entry.items() if key not in ("pairing", "comment")}
    if properties := entry.get("properties"):
        comments: dict[str, str] = (
            dict.fromkeys(properties, str(entry["comment"]))
            if "comment" in entry
            else invert_pairing(entry["pairing"])
        )
        body["properties"] = add_comments(properties, comments)
    return body


def build_schemas() -> dict[str, Any]:
    """Return every generated schema by its name, FAMILY/VERSION."""
    source = yaml.safe_load(SOURCE.read_text(encoding="utf-8"))
    bodies = {
        f"tokenizer-config/{generation}": build_config_body(source, generation)
        for generation in source["generations"]
    } | {f"{name}/v1": build_side_file_body(entry) for name, entry in source["side_files"].items()}
    return {
        name: map_subschemas(
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "$id": f"urn:tokspec:schema:{name.replace('/', ':')}",
                "$comment": "Generated by tools/scripts/generate/build_config_schemas.py.",
                "title": body["title"],
                "description": body["description"],
                "type": "object",
                **body,
            },
            expand_shorthands,
        )
        for name, body in bodies.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit 1 if a schema is out of date")
    check = parser.parse_args().check
    stale = 0
    for name, schema in build_schemas().items():
        path = SCHEMAS / f"{name}.json"
        text = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        if not check:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
        elif path.read_text(encoding="utf-8") != text:
            print(f"{path} is out of date", file=sys.stderr)
            stale = 1
    return stale


if __name__ == "__main__":
    sys.exit(main())
