"""Export one kind of bundled data: the schemas, the vectors or the Unicode tables."""

from collections.abc import Mapping
from pathlib import Path

from tokspec import resources
from tokspec.reference.unicode import TABLES
from tokspec.tokenizer.regex import charsets

SOURCE_DIRECTORIES = {
    "schemas": [resources.SCHEMAS],
    "vectors": [resources.GOLDEN],
    "unicode": [TABLES, charsets.TABLE.parent],
}


def read_directory(directory: Path, glob: str = "*.json") -> dict[str, bytes]:
    """Return the content of each file under `directory` that matches `glob`, by relative path."""
    paths = filter(Path.is_file, directory.rglob(glob))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def read_data_files(kind: str) -> dict[str, bytes]:
    """Return the JSON files of `kind`, a key of `SOURCE_DIRECTORIES`, by relative path."""
    tables = map(read_directory, SOURCE_DIRECTORIES[kind])
    return {name: content for table in tables for name, content in table.items()}


def write_data_files(files: Mapping[str, bytes], output_directory: Path) -> None:
    """Write `files` under `output_directory`, replacing those of the same names."""
    for name, content in files.items():
        path = output_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
