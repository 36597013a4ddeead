"""The documents to record for each schema: written ones, real outputs, and edits of both."""

import functools
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tokspec.certification.vectors import load_suite
from tokspec.engines.requests import Encode
from tokspec.files.pointers import build_pointer
from tokspec.fuzzing.edits import ABSENT, JsonPath, copy_with_edit
from tokspec.resources import GOLDEN, MODEL_RESULTS, RESULTS, ROOT
from tokspec.workflows.export.suite import build_suite_files

_WRITTEN = Path(__file__).with_name("written.yaml")
_RELEASED = ROOT / "tests" / "released" / "4f79370"
_TOKEN_TABLES = ("vocab", "special_tokens")  # their keys are data
_MAX_OUTPUT_EDITS = 4
# An object with more members is a table. The first limit applies if all of them are objects.
_MAX_OBJECT_COUNT = 8
_MAX_KEY_COUNT = 40
_OUTPUT_FILES = {
    "certify-report/v1": _RELEASED / "certify-vectors" / "report.json",
    "compat-report/v1": _RELEASED / "compat" / "stdout.json",
    "diff-report/v1": _RELEASED / "diff" / "stdout.json",
    "known-failures/v1": _RELEASED / "certify" / "known-failures.json",
    "model-results/v1": MODEL_RESULTS,
    "upgrade-report/v1": _RELEASED / "upgrade" / "stdout.json",
    "validate-report/v1": _RELEASED / "validate" / "stdout.json",
}


@functools.cache
def _load_written_documents() -> dict[str, Any]:
    documents: dict[str, Any] = yaml.safe_load(_WRITTEN.read_bytes())
    return documents


def list_written_documents(schema_name: str) -> list[tuple[str, Any]]:
    """Return the description and value of each written document of a schema, and of its edits."""
    sections = _load_written_documents()
    section = sections.get(schema_name) or sections.get(schema_name.partition("/")[0], {})
    base = section.get("base", {})
    documents = []
    for description, members in section.get("edited", {}).items():
        documents.append((description, base | members))
        documents += _iter_edits(description, base | members, _iter_members(members))
    documents += [(name, base | members) for name, members in section.get("unedited", {}).items()]
    distinct: dict[str, tuple[str, Any]] = {}
    for description, document in documents:
        distinct.setdefault(json.dumps(document, sort_keys=True), (description, document))
    return list(distinct.values())


def list_output_documents(schema_name: str) -> list[tuple[str, Any]]:
    """Return a shortened real output in tokspec's own format `schema_name`, then edits of it."""
    if (output := _read_output(schema_name)) is None:
        return []
    output = _shorten_output(output)
    members = (((key,), value) for key, value in output.items())
    edits = itertools.islice(_iter_edits("output", output, members), _MAX_OUTPUT_EDITS)
    return [("output", output), *edits]


def _read_output(schema_name: str) -> Any:
    """Return a document of `schema_name` that tokspec wrote, or None if there is no source."""
    family, _, version = schema_name.partition("/v")
    if schema_name in _OUTPUT_FILES:
        return json.loads(_OUTPUT_FILES[schema_name].read_bytes())
    if family == "vectors":
        paths = [*sorted(_RELEASED.glob("findings/*.json")), *sorted(GOLDEN.rglob("*.json"))]
        documents = (json.loads(path.read_bytes()) for path in paths)
        return next((value for value in documents if value["version"] == int(version)), None)
    if family == "report-diff":
        reports = [str(RESULTS / f"tokenizers@{release}.json") for release in ("0.23.2", "0.23.3")]
        return json.loads(_run_tokspec("report", "--diff", *reports, "--format", "json"))
    if family == "baseline":
        with tempfile.TemporaryDirectory() as directory:
            target = shutil.copy(ROOT / "examples" / "arithmetic" / "tokenizer.json", directory)
            path = Path(directory, "baseline.json")
            _run_tokspec("validate", target, "--isolated", "--write-baseline", str(path))
            return json.loads(path.read_bytes())
    if family.startswith("suite-"):
        return json.loads(_build_suite_files()[f"{family.removeprefix('suite-')}.json"])
    if family == "protocol":
        return {"id": 1, **Encode("a b").to_message()}
    return None


@functools.cache
def _build_suite_files() -> dict[str, bytes]:
    return build_suite_files(load_suite())


def _run_tokspec(*arguments: str) -> bytes:
    command = [sys.executable, "-m", "tokspec", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout


def _shorten_output(value: Any) -> Any:
    """Return `value` with one member in each array of objects, and in each table of them."""
    if isinstance(value, list):
        has_objects = any(isinstance(member, dict) for member in value)
        return [_shorten_output(member) for member in value[: 1 if has_objects else 2]]
    if not isinstance(value, dict):
        return value
    has_only_objects = all(isinstance(member, dict) for member in value.values())
    is_table = len(value) > (_MAX_OBJECT_COUNT if has_only_objects else _MAX_KEY_COUNT)
    return {key: _shorten_output(value[key]) for key in list(value)[: 1 if is_table else None]}


def _iter_members(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """Yield the path and value of each object member in `value`, following first items only."""
    if isinstance(value, list) and value:
        yield from _iter_members(value[0], (*path, 0))
    elif isinstance(value, dict):
        for key, member in value.items():
            yield (*path, key), member
            if key not in _TOKEN_TABLES:
                yield from _iter_members(member, (*path, key))


def _iter_edits(
    description: str, document: Any, members: Iterator[tuple[JsonPath, Any]]
) -> Iterator[tuple[str, Any]]:
    """Yield `document` without each of `members`, and with a value of another type in its place."""
    for path, value in members:
        pointer = build_pointer(*path)
        replacement = "7" if isinstance(value, int | float | None) else 7
        yield f"{description}, without {pointer}", copy_with_edit(document, path, ABSENT)
        yield (
            f"{description}, with {json.dumps(replacement)} at {pointer}",
            copy_with_edit(document, path, replacement),
        )
