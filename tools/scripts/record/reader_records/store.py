"""Write readers/transformers/data/, where each class and each component is stored once."""

import hashlib
import json
from pathlib import Path
from typing import Any

from tokspec.readers.reader_id import ReaderId
from tokspec.readers.transformers.releases import CLASSES, COMPONENTS, DATA, get_release_path

INDEX = DATA / "releases.json"
WIDTH = 160
Json = dict[str, Any]


def list_recorded_readers() -> list[str]:
    """Return the recorded releases as `transformers@VERSION`, oldest first."""
    return [str(ReaderId("transformers", version)) for version in _read_table(INDEX, "backends")]


def read_record(reader: str) -> Json:
    """Return the record of `reader` with its class and component references expanded."""
    record: Json = json.loads(get_release_path(reader).read_bytes())
    classes, components = _read_table(CLASSES, "classes"), _read_table(COMPONENTS, "components")
    record["classes"] = {
        name: _map_slots(classes[key], components.__getitem__)
        for name, key in record["classes"].items()
    }
    return record


def write_record(record: Json) -> None:
    """Store the release `record` and drop the classes and components that no release references."""
    reader = record["reader"]
    records = {
        other_reader: read_record(other_reader)
        for other_reader in list_recorded_readers()
        if other_reader != reader
    }
    records[reader] = record
    classes: Json = {}
    components: Json = {}

    def store_component(template: Any) -> str:
        kind = template.get("type") or next(iter(template)).lstrip("$") if template else "none"
        return _store_by_digest(components, template, f"{kind}-")

    for release in records.values():
        keys = {
            name: _store_by_digest(classes, _map_slots(entry, store_component))
            for name, entry in release["classes"].items()
        }
        _write_json(get_release_path(release["reader"]), {**release, "classes": keys})
    _write_json(CLASSES, {"version": 1, "classes": dict(sorted(classes.items()))})
    _write_json(COMPONENTS, {"version": 1, "components": dict(sorted(components.items()))})
    backends = {
        ReaderId.parse(name).version: release["backend"] for name, release in records.items()
    }
    oldest_first = sorted(backends, key=parse_version)
    _write_json(INDEX, {"version": 1, "backends": {key: backends[key] for key in oldest_first}})


def parse_version(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _map_slots(entry: Json, transform: Any) -> Json:
    """Return the class record `entry` with `transform` applied to each pipeline component."""
    recipes = {
        source: {
            **recipe,
            "pipeline": {s: transform(part) for s, part in recipe["pipeline"].items()},
        }
        for source, recipe in entry.get("recipes", {}).items()
    }
    return {**entry, "recipes": recipes}


def _store_by_digest(table: Json, value: Any, prefix: str = "") -> str:
    """Add `value` to `table` under `prefix` plus a hash of its content, and return that key."""
    key = prefix + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]
    table.setdefault(key, value)
    return key


def _read_table(path: Path, key: str) -> Json:
    """Return the object under `key` in the JSON file `path`, or {} if the file is missing."""
    return dict(json.loads(path.read_bytes())[key]) if path.exists() else {}


def _write_json(path: Path, value: Json) -> None:
    path.write_text(_format_json(value) + "\n", encoding="utf-8", newline="\n")


def _format_json(value: Any, indent: str = "") -> str:
    """Return `value` as JSON with short values on one line, so that diffs are readable."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(flat) + len(indent) <= WIDTH or not isinstance(value, dict):
        return flat
    inner = indent + " "
    members = (
        f"{inner}{json.dumps(key)}: {_format_json(part, inner)}" for key, part in value.items()
    )
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"
