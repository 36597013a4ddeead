"""Check real files against the types that datamodel-codegen and json2ts generate."""

import itertools
import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scripts.support.schema_tools import create_tool, load_instances
from scripts.verify.schema_checks.real_files import iter_documents, truncate_tables
from tokspec.engines.environments import (
    ensure_node_program,
    ensure_python_environment,
    find_node_tool,
)
from tokspec.files.schemas import get_schema_validator, list_schema_names
from tokspec.resources import SCHEMAS

_PYTHON_TOOL = create_tool(
    "python",
    "datamodel-code-generator",
    "0.119.0",
    Path(__file__).parents[2] / "in_reader" / "round_trip_types.py",
    ("pydantic==2.14.4",),
)
_NODE_TOOL = create_tool(
    "node",
    "json-schema-to-typescript",
    "16.0.0",
    Path(__file__).with_name("generate_types.mjs"),
    ("typescript@7.1.2",),
)
_TYPESCRIPT_TABLE_SIZE = 50


def check_generated_types(family: str, paths: Sequence[Path]) -> int:
    """Check the valid `paths` and instances against the widest schema of `family`.

    Print a summary and each failure, and return the number of failures.
    """
    names = [name for name in list_schema_names() if name.startswith(f"{family}/")]
    name = f"{family}/any" if f"{family}/any" in names else f"{family}/v1"
    validator = get_schema_validator(name)
    documents = {
        path: truncate_tables(value, _TYPESCRIPT_TABLE_SIZE)
        for path, value in iter_documents(paths)
        if validator.is_valid(value)
    }
    file_count = len(documents)
    with tempfile.TemporaryDirectory() as scratch:
        for index, test in enumerate(itertools.chain(*map(load_instances, names))):
            if validator.is_valid(test["data"]):
                path = Path(scratch, f"instance-{index}.json")
                path.write_text(json.dumps(test["data"]), encoding="utf-8")
                documents[path] = test["data"]
        schema_path = SCHEMAS / f"{name}.json"
        failures = _run_round_trips(schema_path, list(documents), Path(scratch))
        failures += _compile_typescript(schema_path, documents, Path(scratch))
    print(
        f"{name}: {file_count} valid files of {len(paths)}, "
        f"{len(documents) - file_count} instances, {len(failures)} failures",
        *failures,
        sep="\n  ",
    )
    return len(failures)


def _run_round_trips(schema_path: Path, paths: list[Path], scratch: Path) -> list[str]:
    """Return a message for each of `paths` that the pydantic models reject or change."""
    command = [ensure_python_environment(_PYTHON_TOOL), _PYTHON_TOOL.program, schema_path, scratch]
    process = subprocess.run([*command, *paths], stdout=subprocess.PIPE, text=True, check=True)
    return process.stdout.splitlines()


def _compile_typescript(schema_path: Path, documents: dict[Path, Any], scratch: Path) -> list[str]:
    """Return tsc's errors for `documents` as literals of the generated type, and each property
    that has the type `unknown`.
    """
    node, program = find_node_tool("node", _NODE_TOOL), ensure_node_program(_NODE_TOOL)
    types = subprocess.check_output([node, program, schema_path], encoding="utf-8")
    (scratch / "types.ts").write_text(types, encoding="utf-8")
    lines = [
        f"export const file{index}: Root = {json.dumps(value)};"
        for index, value in enumerate(documents.values())
    ]
    source = "\n".join([*lines, 'import type { Root } from "./types";'])
    (scratch / "files.ts").write_text(source, encoding="utf-8")
    compiler = program.parent / "node_modules" / "typescript" / "bin" / "tsc"
    command = [node, str(compiler), "--strict", "--noEmit", "--pretty", "false", "files.ts"]
    process = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, text=True, check=False)
    errors = [line[:300] for line in process.stdout.splitlines() if not line.startswith(" ")]
    if process.returncode and not errors:
        errors = [f"tsc exited with status {process.returncode}"]
    untyped_keys = re.findall(r"^ *(\S+?)\??: unknown;", types, re.MULTILINE)
    return errors + [f"json2ts gives {key} the type unknown" for key in untyped_keys]
