"""Descriptions of transformers' model classes, from in_reader/describe_architectures.py."""

import json
import subprocess
from pathlib import Path
from typing import Any

from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TRANSFORMERS_5

_SCRIPT = Path(__file__).parents[1] / "in_reader" / "describe_architectures.py"
_CACHE_DIRECTORY = Path.home() / ".cache" / "tokspec" / "architectures"


def load_descriptions(python: Path | None) -> dict[str, dict[str, Any]]:
    """Return each class's description by name. `python` first describes those that are not cached.

    A class that could not be built, or has no single table of tokens, has the key `skipped`.
    """
    if python:
        subprocess.run([python, _SCRIPT, _CACHE_DIRECTORY], check=True)
    directory = _CACHE_DIRECTORY / ReaderId.parse(TRANSFORMERS_5).version
    modules = (json.loads(path.read_bytes()) for path in sorted(directory.iterdir()))
    return {name: entry for module in modules for name, entry in module.items()}
