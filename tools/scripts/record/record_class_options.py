"""Record the options of every tokenizer class, from which the config schemas are generated."""

import json
import subprocess
from pathlib import Path
from typing import Any

import click

from scripts.generate.class_options import OPTIONS_PATH
from tokspec.engines.launch import get_environment_python
from tokspec.readers.registry import TRANSFORMERS

PROBE = Path(__file__).parents[1] / "in_reader" / "probe_class_options.py"


def run_probe(reader: str, *arguments: str) -> Any:
    """Return the JSON output of probe_class_options.py in the environment of `reader`."""
    command = [str(get_environment_python(reader)), str(PROBE), *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if process.returncode != 0:
        raise click.ClickException(f"the probes failed in {reader}:\n{process.stderr}")
    return json.loads(process.stdout.splitlines()[-1])


@click.command(help=__doc__)
def main() -> None:
    releases = []
    for reader in TRANSFORMERS:
        rows = (f'  "{name}": {json.dumps(value)}' for name, value in run_probe(reader).items())
        releases.append(f' "{reader}": {{\n' + ",\n".join(rows) + "\n }")
    OPTIONS_PATH.write_text("{\n" + ",\n".join(releases) + "\n}\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
