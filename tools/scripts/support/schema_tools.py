"""The schemas' instances, and third-party JSON Schema tools at pinned releases."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from tokspec.engines.catalog import AdapterManifest, BundledAdapter
from tokspec.engines.environments import ensure_node_program, find_node_tool
from tokspec.files.schemas import load_schema
from tokspec.resources import SCHEMA_INSTANCES

HOVER_MARK = "\0"


class TextResult(msgspec.Struct, frozen=True):
    """Ajv's verdict on one text, and VS Code's diagnostics as (underlined text, message)."""

    is_ajv_valid: bool
    diagnostics: list[tuple[str, str]]
    hover: str | None


class SchemaReport(msgspec.Struct, frozen=True):
    """The results for one schema, or the error with which strict Ajv rejects it."""

    schema_error: str | None
    results: list[TextResult]


def create_tool(
    runtime: Literal["python", "node"],
    package: str,
    release: str,
    program: Path,
    requires: tuple[str, ...] = (),
) -> BundledAdapter:
    """Describe `program` and its packages as an adapter, which gives it a cached environment."""
    manifest = AdapterManifest(1, runtime, str(program), package, release, requires=requires)
    return BundledAdapter(package, release, manifest)


def load_instances(schema_name: str) -> list[dict[str, Any]]:
    """Return the published tests of the schema `schema_name`."""
    groups = json.loads((SCHEMA_INSTANCES / f"{schema_name}.json").read_bytes())
    return [test for group in groups for test in group["tests"]]


def run_node_validators(texts: Mapping[str, Sequence[str]]) -> dict[str, SchemaReport]:
    """Check the JSON `texts`, by schema name, with Ajv and VS Code's service in one process."""
    program = Path(__file__).with_name("run_validators.mjs")
    tool = create_tool("node", "ajv", "8.21.0", program, ("vscode-json-languageservice@5.7.2",))
    jobs = {name: {"schema": load_schema(name), "texts": texts[name]} for name in texts}
    command = [find_node_tool("node", tool), str(ensure_node_program(tool))]
    process = subprocess.run(
        command, input=json.dumps(jobs).encode(), stdout=subprocess.PIPE, check=True
    )
    return msgspec.json.decode(process.stdout, type=dict[str, SchemaReport])
