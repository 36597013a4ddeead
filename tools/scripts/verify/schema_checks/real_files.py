"""The distinct JSON files of real models, by schema family."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from scripts.support.hub_pins import REVISIONS, get_pinned_target
from tokspec.files.opening import open_target
from tokspec.files.targets import ModelDirectory

FILE_NAMES = {
    "tokenizer": "tokenizer.json",
    "tokenizer-config": "tokenizer_config.json",
    "special-tokens-map": "special_tokens_map.json",
    "added-tokens": "added_tokens.json",
    "vocab": "vocab.json",
    "chat-template-json": "chat_template.json",
    "generation-config": "generation_config.json",
    "processor-config": "processor_config.json",
}
_MAX_TABLE_SIZE = 100  # a larger array or object is a vocabulary, merges or added tokens


def collect_real_files(
    directories: Sequence[Path], families: Sequence[str]
) -> dict[str, list[Path]]:
    """Return the distinct files of `families` in the pinned hub models and under `directories`."""
    roots = [*_iter_hub_directories(), *directories]
    files = {}
    for family in families:
        paths = (path for root in roots for path in sorted(root.rglob(FILE_NAMES[family])))
        by_digest = {hashlib.sha256(path.read_bytes()).digest(): path for path in paths}
        files[family] = list(by_digest.values())
    return files


def _iter_hub_directories() -> Iterator[Path]:
    for model in REVISIONS:
        target = open_target(get_pinned_target(model))
        assert isinstance(target, ModelDirectory)
        yield target.fetch_all_files()


def iter_documents(paths: Sequence[Path]) -> Iterator[tuple[Path, Any]]:
    """Yield the path and value of each of `paths` that is standard JSON."""
    for path in paths:
        try:
            yield path, msgspec.json.decode(path.read_bytes())
        except (msgspec.DecodeError, UnicodeDecodeError):
            print(f"skipped, since it is not standard JSON: {path}")


def truncate_tables(value: Any, size: int) -> Any:
    """Return a copy of `value` in which each large array or object keeps `size` members."""
    if not isinstance(value, dict | list):
        return value
    limit = size if len(value) > _MAX_TABLE_SIZE else None
    if isinstance(value, list):
        return [truncate_tables(member, size) for member in value[:limit]]
    members = itertools.islice(value.items(), limit)
    return {key: truncate_tables(member, size) for key, member in members}
