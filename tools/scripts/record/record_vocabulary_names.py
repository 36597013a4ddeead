"""Record the names of the vocabulary files that the tokenizer classes of transformers declare.

    python tools/scripts/record/record_vocabulary_names.py

The source is parsed, not imported, since many classes import libraries that are not installed.
"""

import ast
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tokspec.engines.launch import get_environment_python
from tokspec.files.families import VOCABULARY_NAMES_PATH
from tokspec.readers.registry import TRANSFORMERS

_PRINT_PACKAGE_PATH = "import importlib.util as u; print(u.find_spec('transformers').origin)"
_PICKLE_SUFFIXES = (".pkl", ".bin")  # tokspec opens no pickle


def collect_vocabulary_names() -> list[str]:
    """Return the values of `vocab_files_names` in every oracle."""
    names = set[str]()
    for reader in TRANSFORMERS:
        command: list[str | Path] = [
            get_environment_python(reader),
            "-I",
            "-c",
            _PRINT_PACKAGE_PATH,
        ]
        package = Path(subprocess.check_output(command, text=True).strip()).parent
        for path in package.rglob("tokenization_*.py"):
            names.update(_iter_declared_names(ast.parse(path.read_bytes())))
    return sorted(name for name in names if not name.endswith(_PICKLE_SUFFIXES))


def _iter_declared_names(module: ast.Module) -> Iterator[str]:
    """Yield the file names that `module` assigns to `vocab_files_names`, in any letter case."""
    for node in ast.walk(module):
        match node:
            case ast.Assign([ast.Name(name)], ast.Dict(_, values)) if (
                name.lower() == "vocab_files_names"
            ):
                yield from (str(value.value) for value in values if isinstance(value, ast.Constant))


if __name__ == "__main__":
    VOCABULARY_NAMES_PATH.write_text(json.dumps(collect_vocabulary_names(), indent=2) + "\n")
