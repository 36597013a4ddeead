"""A candidate repair: a directory's files with the edits made so far, in memory."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from tokspec.files.documents import Document, read_file
from tokspec.files.edits import Remove, SetValue, apply_edits
from tokspec.files.families import FileFamily, is_loadable_file
from tokspec.files.pointers import split_pointer
from tokspec.files.targets import Target
from tokspec.formatting import escape_text, truncate_message

_MAX_VALUE_LENGTH = 70


@dataclass(frozen=True)
class RepairCandidate:
    files: Mapping[str, bytes]
    edits: Mapping[tuple[str, str], str] = field(default_factory=dict)  # descriptions by location

    @classmethod
    def from_target(cls, target: Target) -> Self:
        """Read every file of `target` that a tokenizer class may open."""
        paths = {
            name: target.root / name for name in sorted(target.names) if is_loadable_file(name)
        }
        return cls({name: read_file(path) for name, path in paths.items() if path.is_file()})

    def select_files(
        self, names: Collection[str], original: "RepairCandidate"
    ) -> "RepairCandidate":
        """Return `original` with only this candidate's edits to the files in `names`."""
        files = {name: data for name, data in self.files.items() if name in names}
        edits = {key: edit for key, edit in self.edits.items() if key[0] in names}
        return RepairCandidate({**original.files, **files}, edits)

    def get_values(self, file: str) -> dict[str, Any]:
        """Return the JSON object in `file`, or an empty one if it is absent or not an object."""
        value = self._get_document(file).value
        return value if isinstance(value, dict) else {}

    def with_file(self, file: str, data: bytes, description: str) -> "RepairCandidate":
        """Return a copy in which `file` contains `data`, with `description` listed as an edit."""
        message = escape_text(f"{file}: {description}")
        return RepairCandidate(
            {**self.files, file: data}, {**self.edits, (file, description): message}
        )

    def with_values(self, file: str, values: Mapping[str, Any]) -> "RepairCandidate":
        """Return a copy with `values`, which are keyed by JSON pointer, set in `file`."""
        return self._apply_edits(file, [SetValue(file, *item) for item in values.items()])

    def with_keys(self, file: str, values: Mapping[str, Any]) -> "RepairCandidate":
        """Return a copy with the top-level keys of `values` set in `file`, where they differ."""
        current = self.get_values(file)
        changed = {k: v for k, v in values.items() if k not in current or current[k] != v}
        return self.with_values(file, {f"/{key}": value for key, value in changed.items()})

    def copy_without_key(self, file: str, key: str) -> "RepairCandidate":
        """Return a copy with the top-level `key` removed from the JSON `file`, if present."""
        return self._apply_edits(
            file, [Remove(file, f"/{key}")] if key in self.get_values(file) else []
        )

    def _apply_edits(self, file: str, edits: list[SetValue] | list[Remove]) -> "RepairCandidate":
        """Return a copy with `edits` applied to the JSON `file`, which is created if absent."""
        if not edits:
            return self
        data = apply_edits(self._get_document(file), edits)
        if file not in self.files:
            data = json.dumps(json.loads(data), indent=2, ensure_ascii=False).encode() + b"\n"
        descriptions = {(file, edit.pointer): f"{file}: {_describe_edit(edit)}" for edit in edits}
        return RepairCandidate({**self.files, file: data}, {**self.edits, **descriptions})

    def _get_document(self, file: str) -> Document:
        """Return `file` as a JSON document, which is an empty object if the file is absent."""
        return Document(file, self.files.get(file, b"{}"), FileFamily.OTHER_JSON)


def _describe_edit(edit: SetValue | Remove) -> str:
    key_path = escape_text(".".join(split_pointer(edit.pointer)))
    if isinstance(edit, Remove):
        return f"remove {key_path}"
    value = json.dumps(edit.value, ensure_ascii=False)
    return f"set {key_path} to {truncate_message(value, _MAX_VALUE_LENGTH)}"
