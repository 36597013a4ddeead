"""Compare two releases of the schemas on random edits of real files."""

import copy
import json
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jsonschema_rs

from scripts.verify.schema_checks.real_files import iter_documents, truncate_tables
from tokspec.files.pointers import build_pointer
from tokspec.files.schema_options import iter_schema_locations
from tokspec.files.schemas import list_schema_errors, load_schema
from tokspec.fuzzing.families import build_sample_strategy, iter_samples

_VALUES: list[Any] = [None, True, False, 0, 1, -1, 256, 2**32, 0.5, "", "a", "a b", "a b c", [], {}]
_VERSION_2_SAMPLE_COUNT = 60


class DocumentEditor:
    """Edits documents at random, with the keys and constants of a schema."""

    def __init__(self, schemas: Sequence[dict[str, Any]], rng: random.Random) -> None:
        self._rng = rng
        parts = [part.schema for schema in schemas for part in iter_schema_locations(schema)]
        self._keys = sorted({key for part in parts for key in part.get("properties", ())}) or ["a"]
        self._constants = [part["const"] for part in parts if "const" in part] or ["a"]

    def edit_document(self, original: Any) -> Any:
        """Return a copy of `original` with one to three members removed, replaced or added."""
        document, rng = copy.deepcopy(original), self._rng
        for _ in range(rng.choice((1, 1, 2, 3))):
            containers = list(_iter_containers(document))
            # Prefer shallow containers, or the members of tables would get most edits.
            _, parent = rng.choices(containers, [4.0**-depth for depth, _ in containers])[0]
            keys: list[Any] = list(parent) if isinstance(parent, dict) else [*range(len(parent))]
            values = rng.choice((_VALUES, self._constants, [value for _, value in containers]))
            value = copy.deepcopy(rng.choice(values))
            operation = rng.choice(("remove", "replace", "add", "untag")) if keys else "add"
            if operation == "add" and isinstance(parent, dict):
                parent[rng.choice(self._keys)] = value
            elif operation == "add":
                parent.append(value)
            elif operation == "replace":
                parent[rng.choice(keys)] = value
            else:
                del parent["type" if operation == "untag" and "type" in keys else rng.choice(keys)]
        return document


def _iter_containers(value: Any, depth: int = 0) -> Iterator[tuple[int, Any]]:
    """Yield the depth and value of each array and object in `value`. The root counts as depth 1."""
    if isinstance(value, dict | list):
        yield max(depth, 1), value
        for member in value.values() if isinstance(value, dict) else value:
            yield from _iter_containers(member, depth + 1)


def _load_originals(family: str, paths: Sequence[Path]) -> list[Any]:
    """Return the documents to edit. Few published tokenizers are version 2.0, so generate some."""
    documents = [truncate_tables(value, 4) for _, value in iter_documents(paths)]
    if family == "tokenizer":
        samples = iter_samples(build_sample_strategy("tokenizer/2.0"), seed=0)
        documents += [
            truncate_tables(next(samples).document, 4) for _ in range(_VERSION_2_SAMPLE_COUNT)
        ]
    return [document for document in documents if isinstance(document, dict)]


def compare_edits(
    files: Mapping[str, Sequence[Path]], old_directory: Path, count: int, seed: int
) -> int:
    """Check `count` edits of each family's `files` against each of its schemas, old and new.

    Print each disagreement, and return their number. A new error at a top-level key of a config
    that the old schema does not check for that class is counted separately.
    """
    disagreement_count = 0
    for family, paths in files.items():
        old_schemas = {
            f"{family}/{path.stem}": json.loads(path.read_bytes())
            for path in sorted(old_directory.glob(f"{family}/*.json"))
        }
        if not old_schemas or not (originals := _load_originals(family, paths)):
            continue
        validators = {
            name: jsonschema_rs.Draft7Validator(old_schemas[name]) for name in old_schemas
        }
        rng = random.Random(seed)
        editor = DocumentEditor([load_schema(name) for name in old_schemas], rng)
        outcomes: Counter[str] = Counter()
        for _ in range(count):
            document = editor.edit_document(rng.choice(originals))
            for name, validator in validators.items():
                old = {build_pointer(*e.instance_path) for e in validator.iter_errors(document)}
                new = {build_pointer(*e.instance_path) for e in list_schema_errors(name, document)}
                outcome = _classify_outcome(old_schemas[name], old, new)
                outcomes[outcome] += 1
                if outcome in ("disagree", "other locations"):
                    print(
                        f"{outcome}: {name} {old - new} {new - old} {json.dumps(document)[:2000]}"
                    )
        print(f"{family}: {count} edits of {len(originals)} files: {dict(outcomes)}")
        disagreement_count += outcomes["disagree"]
    return disagreement_count


def _classify_outcome(old_schema: dict[str, Any], old: set[str], new: set[str]) -> str:
    """Return how the JSON pointers of the `new` errors relate to those of the `old` errors."""
    if old == new:
        return "both reject" if old else "both accept"
    common_keys = old_schema.get("properties", {})
    added_keys = {"".join(pointer.split("/")[1:2]) for pointer in new - old}
    if (
        "tokenizer_class" in common_keys
        and old <= new
        and added_keys.isdisjoint({"", *common_keys})
    ):
        return "added class key"
    return "other locations" if old and new else "disagree"
