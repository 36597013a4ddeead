"""`tokspec adapter`: run one adapter on this process's own stdin and stdout."""

import os
import subprocess
import sys

import click

from tokspec.engines.catalog import list_adapter_names
from tokspec.engines.launch import build_launch_config


@click.command(name="adapter", epilog=f"Adapters: {', '.join(list_adapter_names())}.")
@click.argument("impl")
@click.option("--python", metavar="EXE", help="Use the library installed for this interpreter.")
def command(impl: str, python: str | None) -> None:
    """Run the adapter IMPL (NAME or NAME@VERSION) on stdin and stdout.

    Reads one JSON request per line and writes one JSON reply per line, until the end of input.
    """
    argv = build_launch_config(impl, python=python).argv
    if sys.platform == "win32":  # on Windows, exec returns the console to the shell at once
        sys.exit(subprocess.call(argv))
    os.execvp(argv[0], argv)
