"""Expand command-line arguments into the targets to validate."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path

from tokspec.errors import TokspecError
from tokspec.files.documents import read_file
from tokspec.files.families import (
    TEMPLATE_DIRECTORY,
    TEMPLATE_FILE,
    FileFamily,
    detect_family_by_name,
    has_unk_line,
    is_gguf,
)
from tokspec.files.hub_addresses import is_on_hub
from tokspec.files.opening import has_tokenizer_files
from tokspec.files.problems import detect_placeholder
from tokspec.files.related_files import MODEL_INDEX

# A hub cache marks the files that a repository lacks with empty files under .no_exist.
_SKIPPED_DIRECTORIES = frozenset({".git", ".no_exist", ".locks"})
# Word lists, spelling checkers and many other programs use these names too.
_AMBIGUOUS_NAMES = frozenset({"vocab.json", "vocab.txt", "merges.txt"})
_CONFIG_DIRECTORIES = (TEMPLATE_DIRECTORY, "1_Pooling")  # part of their parent's target
_ADAPTER_CONFIG = "adapter_config.json"
_STANDALONE_SUFFIX = re.compile(r"\.(jinja|gguf)$")  # servers store these in separate directories
_MODEL_CONFIG = re.compile(rb'"(model_type|architectures)"\s*:')
_ID_TABLE = re.compile(rb'[^[{]*\{\s*"([^"\\]|\\.)*"\s*:\s*\d')


def expand_targets(
    labels: Iterable[str], recursive: bool, whole_folder: bool, *, includes_standalone: bool = False
) -> Iterator[str]:
    """Yield the target labels for `labels`, searching subdirectories if `recursive`.

    With `includes_standalone`, the search also yields what only `validate` reads: GGUF files, and
    LoRA adapters and chat templates that have no tokenizer in their directory.
    """
    if whole_folder:
        labels = dict.fromkeys(target for label in labels for target in _list_file_targets(label))
    for label in labels:
        is_searched = recursive and not is_on_hub(label)
        targets = _iter_targets(label, includes_standalone) if is_searched else iter(())
        # If there is no match, validating `label` itself reports the reason.
        yield next(targets, label)
        yield from targets


def _list_file_targets(label: str) -> list[str]:
    """Return the targets whose validation reads the file `label`.

    A GGUF file is its own target, and so is a chat template in a directory without a tokenizer.
    """
    if is_on_hub(label) or is_gguf(label) or not Path(label).is_file():
        return [label]
    directory = Path(label).parent
    directory = directory.parent if directory.name in _CONFIG_DIRECTORIES else directory
    if _is_tokenizer_directory(directory) or (directory / _ADAPTER_CONFIG).is_file():
        return [str(directory)]
    if detect_family_by_name(Path(label).name) is FileFamily.CHAT_TEMPLATE:
        return [label]
    pipeline = directory.parent if "text_encoder" in directory.name else directory
    tokenizers = pipeline.glob("*tokenizer*") if (pipeline / MODEL_INDEX).is_file() else ()
    return [str(path) for path in sorted(tokenizers) if _is_tokenizer_directory(path)]


def _iter_targets(root: str, includes_standalone: bool) -> Iterator[str]:
    """Yield the targets under `root`, sorted by name.

    A symlinked directory is yielded but not searched, so symlink cycles are harmless. A directory
    that cannot be listed is yielded too, so that validation reports the reason.
    """
    listing_errors: list[OSError] = []
    for directory, subdirectories, _ in os.walk(root, onerror=listing_errors.append):
        subdirectories[:] = sorted(
            name for name in subdirectories if name not in _SKIPPED_DIRECTORIES
        )
        links = (path for name in subdirectories if (path := Path(directory, name)).is_symlink())
        for label in (directory, *map(str, links)):
            yield from _iter_directory_targets(label, includes_standalone)
    yield from (error.filename for error in listing_errors)


def _iter_directory_targets(directory: str, includes_standalone: bool) -> Iterator[str]:
    """Yield `directory` if it is a target, and then its files that are targets of their own."""
    names = _list_file_names(Path(directory))
    if _is_tokenizer_directory(Path(directory)) or (
        includes_standalone and _ADAPTER_CONFIG in names
    ):
        yield directory
    elif includes_standalone and TEMPLATE_FILE in names:
        yield str(Path(directory, TEMPLATE_FILE))
    if includes_standalone:
        yield from (str(Path(directory, name)) for name in sorted(names) if is_gguf(name))


def _list_file_names(directory: Path) -> set[str]:
    """Return the names of the files in `directory`, or an empty set if it cannot be listed."""
    return set(next((files for _, _, files in os.walk(directory)), []))


def _is_tokenizer_directory(directory: Path) -> bool:
    """Return whether `directory` contains tokenizer files.

    An ambiguous file name needs a second indicator, one that corruption of that file rarely
    removes.
    """
    names = _list_file_names(directory)
    if has_tokenizer_files(
        name for name in names - _AMBIGUOUS_NAMES if not _STANDALONE_SUFFIX.search(name)
    ):
        return True
    if not names & _AMBIGUOUS_NAMES:
        return False
    try:
        data = {
            name: read_file(directory / name) for name in names & {*_AMBIGUOUS_NAMES, "config.json"}
        }
    except TokspecError:
        return True  # checking it reports the reason
    return bool(
        _MODEL_CONFIG.search(data.get("config.json", b""))
        or has_unk_line(data.get("vocab.txt", b""))
        or data.get("merges.txt", b"").removeprefix(BOM_UTF8).startswith(b"#version")
        or ("merges.txt" in data and _ID_TABLE.match(data.get("vocab.json", b"")))
        or (len(names & _AMBIGUOUS_NAMES) > 1 and any(map(detect_placeholder, data.values())))
    )
