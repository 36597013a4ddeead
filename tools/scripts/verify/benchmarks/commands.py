"""The command lines that the benchmark rows time."""

import sys
from collections.abc import Collection
from pathlib import Path

from scripts.verify.benchmarks.measurement import Command
from tokspec.engines.launch import get_environment_python
from tokspec.readers.registry import TOKENIZERS_ORACLE, TRANSFORMERS

FROM_PRETRAINED = """
import sys, transformers
for directory in sys.argv[1:]:
    transformers.AutoTokenizer.from_pretrained(directory)
"""


def build_tokspec_command(
    label: str, *arguments: str | Path, statuses: Collection[int] = (0,)
) -> Command:
    return Command(label, [sys.executable, "-m", "tokspec", *arguments], statuses)


def build_validate_command(
    label: str, *arguments: str | Path, statuses: Collection[int] = (0,)
) -> Command:
    """Return a `validate` command that reads no project settings."""
    return build_tokspec_command(label, "validate", "--isolated", *arguments, statuses=statuses)


def build_from_file_command(path: Path) -> Command:
    """Return the baseline command that loads `path` with `Tokenizer.from_file`."""
    code = "import sys, tokenizers; tokenizers.Tokenizer.from_file(sys.argv[1])"
    arguments: list[str | Path] = [get_environment_python(TOKENIZERS_ORACLE), "-c", code, path]
    return Command("`Tokenizer.from_file`", arguments)


def build_from_pretrained_command(*directories: Path) -> Command:
    """Return the baseline command that loads each of `directories` in one process."""
    python = get_environment_python(TRANSFORMERS[-1])
    label = "`from_pretrained`" + (" on each" if len(directories) > 1 else "")
    return Command(label, [python, "-c", FROM_PRETRAINED, *directories])


def install_readers(*readers: str) -> None:
    """Install the environments of `readers`, so that no run includes an installation."""
    for reader in readers:
        get_environment_python(reader)
