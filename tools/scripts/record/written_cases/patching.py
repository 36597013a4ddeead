"""Build a group's files by applying patches to an empty directory."""

import json
from collections.abc import Iterable
from typing import Any

from scripts.record.written_cases.documents import DELETE, Patch
from scripts.record.written_cases.shorthands import expand_shorthands
from tokspec.certification.vectors import VectorFiles, to_vector_file
from tokspec.errors import TokspecError

TOKENIZER = "tokenizer.json"


def build_files(patches: Iterable[Patch], texts: list[str]) -> VectorFiles:
    """Return the files that `patches` produce. Some vocabularies are generated from `texts`."""
    directory: dict[str, Any] = {}
    edits: dict[str, Any] = {}
    for patch in patches:
        for target, value in patch.items():
            file, colon, path = target.rpartition(":")
            file = file if colon else TOKENIZER
            if path == "@edit":
                _set_path(edits, [file], value)
            else:
                _set_path(directory, [file, *path.split(".")] if path else [file], value)
    if isinstance(directory.get(TOKENIZER), dict):
        expand_shorthands(directory[TOKENIZER], texts)
    return {
        name: to_vector_file(_apply_edit(_serialize(content), edits.get(name)))
        for name, content in directory.items()
    }


def _set_path(root: dict[str, Any], path: list[str], value: Any) -> None:
    """Set `path` in `root` to a copy of `value`. `DELETE` removes it; a final `-` appends."""
    parent: Any = root
    try:
        for step in path[:-1]:
            parent = parent[int(step)] if isinstance(parent, list) else parent.setdefault(step, {})
        if isinstance(parent, list) and path[-1] == "-":
            parent.append(_copy_tree(value))
            return
        key = int(path[-1]) if isinstance(parent, list) else path[-1]
        if value is DELETE:
            del parent[key]
        else:
            parent[key] = _copy_tree(value)
    except (LookupError, ValueError, TypeError, AttributeError):
        raise TokspecError(f"nothing to patch at {'.'.join(path)}") from None


def _copy_tree(value: Any) -> Any:
    """Return a deep copy of `value`. Unlike deepcopy, this unshares two uses of one YAML anchor."""
    if isinstance(value, dict):
        return {key: _copy_tree(item) for key, item in value.items()}
    return [_copy_tree(item) for item in value] if isinstance(value, list) else value


def _serialize(content: Any) -> bytes:
    if isinstance(content, bytes):
        return content
    if isinstance(content, str):
        return content.encode("utf-8")
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode("utf-8")


def _apply_edit(content: bytes, edit: list[str | bytes] | None) -> bytes:
    """Return `content` with the first `edit[0]` replaced by `edit[1]`; raise if it is absent."""
    if edit is None:
        return content
    old, new = map(_serialize, edit)
    if old not in content:
        raise TokspecError(f"@edit finds no {edit[0]!r}")
    return content.replace(old, new, 1)
