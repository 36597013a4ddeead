"""Check that no real tokenizer class loads a value that the generated class options reject.

The values differ from those that record_class_options.py tries.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from scripts.generate.class_options import READERS_BY_GENERATION, resolve_class_names
from scripts.record.record_class_options import run_probe
from tokspec.files.schemas import get_schema_validator, load_schema
from tokspec.readers.registry import TRANSFORMERS

VALUES: list[Any] = [
    *(None, True, False, -1, 2, 103, 2.5, "false", "en", "en_XX"),
    *([0, 0, 0, 0], ["en", "de"], {"enable_sampling": False}, {"content": "<x>"}),
]


def list_rejected_settings(reader: str) -> dict[str, list[tuple[str, Any]]]:
    """Return, by real class, each option and value that a schema for `reader` rejects."""
    classes = resolve_class_names(reader)
    settings: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for generation in (g for g, readers in READERS_BY_GENERATION.items() if reader in readers):
        schema = load_schema(schema_name := f"tokenizer-config/{generation}")
        validator = get_schema_validator(schema_name)
        rows = (
            (name, key, option)
            for branch in schema["allOf"]
            if (definition := branch["then"]["$ref"].rpartition("/")[2]).endswith("Options")
            for name in branch["if"]["properties"]["tokenizer_class"]["enum"]
            if name in classes
            for key, option in schema["definitions"][definition]["properties"].items()
        )
        for name, key, option in rows:
            token = {"__type": "AddedToken", "content": str(option.get("default"))}
            for value in (*VALUES, token, option.get("default")):
                is_new = json.dumps([key, value]) not in map(json.dumps, settings[classes[name]])
                if not validator.is_valid({"tokenizer_class": name, key: value}) and is_new:
                    settings[classes[name]].append((key, value))
    return {name: rows for name, rows in settings.items() if rows}


@click.command(help=__doc__)
def main() -> None:
    has_failed = False
    for reader in TRANSFORMERS:
        settings = list_rejected_settings(reader)
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "settings.json")
            path.write_text(json.dumps(settings), encoding="utf-8")
            accepted = run_probe(reader, str(path))
        for row in accepted:
            click.echo(f"{reader} loads {json.dumps(row)}")
        rejected_count = sum(map(len, settings.values()))
        click.echo(
            f"{reader} loads {len(accepted)} of the {rejected_count} values that the schemas "
            f"reject, in {len(settings)} classes"
        )
        has_failed |= bool(accepted)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
