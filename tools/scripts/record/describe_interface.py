"""Print, as JSON, the names that the installed tokspec offers to other programs.

It runs under any release, so it uses only the public API and the command group.
"""

import importlib
import inspect
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tokspec.cli import main
from tokspec.testing import case_ids

PUBLIC_MODULES = ("tokspec", "tokspec.strategies", "tokspec.testing")
UNDOCUMENTED_MEMBERS = ("tokspec.testing.Checker.result", "tokspec.UpgradeResult.exit_status")
CLASSES_WITHOUT_PUBLIC_CONSTRUCTOR = ("Checker", "Comparison", "UpgradeResult")
# The schemas of tokspec's own formats. The others describe tokenizer files.
FORMAT_SCHEMA_SUFFIXES = ("-report", "known-failures", "model-results", "vectors", "protocol")


def iter_commands(command: click.Command, command_path: str) -> Iterator[tuple[str, Any]]:
    """Yield each command's options by flag, and its arguments by index."""
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    by_name: dict[str, click.Parameter] = {
        str(index): parameter for index, parameter in enumerate(arguments)
    }
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            by_name |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], parameter)
    yield command_path, {name: describe_option(parameter) for name, parameter in by_name.items()}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if subcommand := command.get_command(context, name):
                yield from iter_commands(subcommand, f"{command_path} {name}")


def describe_option(parameter: click.Parameter) -> dict[str, Any]:
    return {
        "takes_value": not getattr(parameter, "is_flag", False),
        "repeats": parameter.multiple or parameter.nargs == -1,
        "required": parameter.required,
        "choices": list(getattr(parameter.type, "choices", ())),
    }


def iter_public_api() -> Iterator[tuple[str, Any]]:
    """Yield the parameters of each public function, class and method; None for an attribute."""
    for module in map(importlib.import_module, PUBLIC_MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            has_public_signature = name not in CLASSES_WITHOUT_PUBLIC_CONSTRUCTOR
            yield path, describe_parameters(value) if has_public_signature else None
            if inspect.isclass(value):
                for member in sorted({*dir(value), *inspect.get_annotations(value)}):
                    if not (member.startswith("_") or hasattr(Exception, member)):
                        yield f"{path}.{member}", describe_parameters(getattr(value, member, None))


def describe_parameters(value: Any) -> dict[str, Any] | None:
    """Return each parameter's position and whether it is required; None without a signature."""
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        return None
    return {
        name: {
            "position": None if parameter.kind is parameter.KEYWORD_ONLY else position,
            "required": parameter.default is parameter.empty,
        }
        for position, (name, parameter) in enumerate(signature.parameters.items())
    }


def run_tokspec(*arguments: str) -> str:
    command = [sys.executable, "-m", "tokspec", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def read_export(kind: str) -> dict[str, Any]:
    """Run `tokspec export` for `kind`, and return the parsed JSON files by relative path."""
    with tempfile.TemporaryDirectory() as directory:
        run_tokspec("export", kind, directory)
        paths = sorted(Path(directory).rglob("*.json"))
        return {p.relative_to(directory).as_posix(): json.loads(p.read_bytes()) for p in paths}


def iter_schema_paths(
    schema: Any, root: dict[str, Any], path: str = "", references: tuple[str, ...] = ()
) -> Iterator[str]:
    """Yield the path of each key that `schema` declares, and `PATH=VALUE` for each enum value."""
    if isinstance(schema, list):
        for member in schema:
            yield from iter_schema_paths(member, root, path, references)
    if not isinstance(schema, dict):
        return
    if (reference := schema.get("$ref")) and reference not in references:
        definition = root
        for key in reference.split("/")[1:]:
            definition = definition[key]
        yield from iter_schema_paths(definition, root, path, (*references, reference))
    for value in [schema["const"]] if "const" in schema else schema.get("enum", ()):
        yield f"{path}={json.dumps(value)}"
    for key, member in schema.get("properties", {}).items():
        yield f"{path}/{key}"
        yield from iter_schema_paths(member, root, f"{path}/{key}", references)
    for keyword in ("items", "additionalProperties", "propertyNames"):
        yield from iter_schema_paths(schema.get(keyword), root, f"{path}/*", references)
    for keyword in ("allOf", "anyOf", "oneOf", "then", "else"):
        yield from iter_schema_paths(schema.get(keyword), root, path, references)


def list_cases_by_group() -> dict[str, list[str]]:
    """Return the names of the conformance suite's cases, by group id."""
    groups: dict[str, list[str]] = {}
    for case in case_ids():
        group, _, name = case.rpartition("/")
        groups.setdefault(group, []).append(name)
    return groups


def describe_interface() -> dict[str, Any]:
    """Return the commands, Python API, rules, schemas and case ids of the installed tokspec."""
    groups = [group for file in read_export("vectors").values() for group in file["groups"]]
    schemas = read_export("schemas")
    return {
        "commands": dict(iter_commands(main, "tokspec")),
        "api": {
            name: parameters
            for name, parameters in iter_public_api()
            if name not in UNDOCUMENTED_MEMBERS
        },
        "rules": [line.split()[0] for line in run_tokspec("explain").splitlines()],
        "schemas": list(schemas),
        "formats": {
            name: sorted(set(iter_schema_paths(schema, schema)))
            for name, schema in schemas.items()
            if name.partition("/")[0].endswith(FORMAT_SCHEMA_SUFFIXES)
        },
        "features": sorted({group["feature"] for group in groups}),
        "cases": list_cases_by_group(),
    }


if __name__ == "__main__":
    print(json.dumps(describe_interface()))
