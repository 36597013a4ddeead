"""Open the target that a label names: a path or a hub address."""

import os
import re
import shlex
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path

from tokspec.errors import TokspecError
from tokspec.files.counts import check_padding, check_token_counts
from tokspec.files.documents import Document, check_length, read_file
from tokspec.files.families import (
    FILE_NAMES,
    JSON_FAMILIES,
    TEMPLATE_DIRECTORY,
    FileFamily,
    detect_family_by_content,
    detect_family_by_name,
    has_unk_line,
    is_gguf,
    should_read_file,
)
from tokspec.files.gguf import MAGIC, read_gguf
from tokspec.files.hub_addresses import is_on_hub, parse_address
from tokspec.files.problems import detect_placeholder
from tokspec.files.ranges import LocalFile, RangedFile
from tokspec.files.sentencepiece_model import is_tiktoken
from tokspec.files.targets import GgufFile, ModelDirectory, SingleFile, Target

_ADAPTER_CONFIG = "adapter_config.json"
_HUB_NAME = re.compile(r"(\w[\w.-]*/[\w.-]+)(?<!\.json)")
# Many projects have a config.json, so these files do not identify a tokenizer directory.
_AUXILIARY_FAMILIES = (
    FileFamily.MODEL_CONFIG,
    FileFamily.GENERATION_CONFIG,
    FileFamily.PROCESSOR_TEMPLATE,
    FileFamily.OTHER_JSON,
)
_FAMILY_BY_SUFFIX = {
    ".jinja": FileFamily.CHAT_TEMPLATE,
    ".model": FileFamily.SENTENCEPIECE,
    ".spm": FileFamily.SENTENCEPIECE,
}


def open_recognized_target(
    label: str, *, takes_gguf: bool = False, runs_library: bool = True
) -> Target:
    """Like `open_target`, but reject a single file of unknown family.

    `runs_library` means that a real library may load the target, so its padding is limited.
    """
    target = open_target(label)
    if isinstance(target, GgufFile) and not takes_gguf:
        raise TokspecError(
            f"{label} is a GGUF file, but this command needs its source model directory. "
            "validate, diff and certify --gguf accept a GGUF file"
        )
    if isinstance(target, ModelDirectory) and not has_tokenizer_files(target.names):
        raise TokspecError(f"{label} is an adapter with no tokenizer files. Pass its base model")
    for document in target.documents.values():
        if isinstance(target, SingleFile) and document.family is FileFamily.OTHER_JSON:
            cause = document.problem.detail if document.problem else "it is not a tokenizer file"
            raise TokspecError(f"{label}: {cause}")
    if runs_library:
        check_padding(target.get("tokenizer.json"))
    return target


def open_target(target: str | os.PathLike[str], family: FileFamily | None = None) -> Target:
    """Read the tokenizer files of `target`. `family` overrides detection for a single file."""
    label = os.fspath(target)
    if "\0" in label:
        raise TokspecError("a target's name contains a NUL character")
    if _is_gguf_target(label):
        return GgufFile(label, read_gguf(open_ranged_file(label)))
    if is_on_hub(label):
        from tokspec.files.hub import fetch_snapshot  # its client takes 0.2 s to import

        snapshot = fetch_snapshot(parse_address(label))
        fetched: Target
        if snapshot.is_file:
            fetched = _open_file(label, snapshot.path, family)
        else:
            fetched = _open_directory(label, snapshot.path, snapshot.names)
        fetched.revision, fetched.may_be_stale = snapshot.revision, snapshot.is_cached
        fetched.hub_tags = snapshot.tags
        return fetched
    path = Path(label)
    if os.path.isdir(label):  # noqa: PTH112  (unlike Path.is_dir, it never raises)
        return _open_directory(label, path, _list_file_names(path))
    if (name := _HUB_NAME.fullmatch(label)) and not os.path.lexists(path.parent):
        raise TokspecError(f"{label}: no such file or directory. For the hub, write hf://{name[1]}")
    return _open_file(label, path, family)


def open_ranged_file(label: str) -> RangedFile:
    """Open `label`, a path or `hf://org/name[@revision]/file`. Offline, use the cached copy."""
    if not is_on_hub(label):
        return LocalFile(Path(label))
    from tokspec.files.hub_ranges import open_hub_file

    return open_hub_file(parse_address(label))


def _is_gguf_target(label: str) -> bool:
    """Return whether `label` names a GGUF file, by suffix or a local file's magic number."""
    if is_on_hub(label):
        return is_gguf(parse_address(label).path.name)
    if not os.path.isfile(label):  # noqa: PTH113  (unlike Path.is_file, it never raises)
        return False
    # Ollama keeps its files under their digests.
    has_known_name = detect_family_by_name(Path(label).name) is not None
    return is_gguf(label) or (
        not has_known_name and open_ranged_file(label).read(0, len(MAGIC)) == MAGIC
    )


def format_gguf_hint(directory: str, names: Iterable[str]) -> str | None:
    """Return a hint on how to validate the GGUF files in `names`, or None if there are none."""
    # A projector for images has no vocabulary.
    gguf_names = sorted(filter(is_gguf, names), key=lambda name: ("mmproj" in name, name))
    if not gguf_names:
        return None
    first = shlex.quote(f"{directory.rstrip('/')}/{gguf_names[0]}")
    count_suffix = f" ({len(gguf_names):,} GGUF files in this directory)" * (len(gguf_names) > 1)
    return f"a GGUF file must be passed by path: tokspec validate {first}{count_suffix}"


def has_tokenizer_files(names: Iterable[str]) -> bool:
    families = map(detect_family_by_name, names)
    return any(family and family not in _AUXILIARY_FAMILIES for family in families)


def _list_file_names(directory: Path) -> list[str]:
    try:
        names = [path.name for path in directory.iterdir()]
        if (templates := directory / TEMPLATE_DIRECTORY).is_dir():
            names += [f"{TEMPLATE_DIRECTORY}/{path.name}" for path in templates.iterdir()]
    except OSError as error:
        raise TokspecError(f"cannot read {directory}: {error.strerror}") from None
    return names


def _open_directory(label: str, directory: Path, names: list[str]) -> ModelDirectory:
    """Read the tokenizer files among `names` in `directory`. Only an adapter may have none."""
    if not has_tokenizer_files(filterfalse(is_gguf, names)) and (
        hint := format_gguf_hint(label, names)
    ):
        raise TokspecError(f"{label} contains no other tokenizer files, and {hint}")
    if not has_tokenizer_files(names) and _ADAPTER_CONFIG not in names:
        raise TokspecError(
            f"{label} contains no tokenizer files, such as tokenizer.json or "
            "tokenizer_config.json. Pass the subdirectory that does, or use validate --recursive"
        )
    documents = {
        name: _create_document(
            name, read_file(directory / name) if should_read_file(name) else b"", family
        )
        for name in sorted(names)
        if (family := detect_family_by_name(name))
    }
    return ModelDirectory(label, directory, documents, names)


def _open_file(label: str, path: Path, family: FileFamily | None) -> SingleFile:
    """Read `path` as a single-file target, detecting its file type unless `family` is given."""
    family = family or detect_family_by_name(path.name)
    if family is FileFamily.NOT_COVERED and path.is_file():
        document = Document(path.name, b"", family)
    elif family:
        document = _create_document(path.name, read_file(path), family)
    else:
        document = _create_detected_document(path.name, read_file(path))
    standard_names = FILE_NAMES[document.family]
    name = path.name if detect_family_by_name(path.name) is document.family else standard_names[0]
    return SingleFile(label, path.parent, name, document)


def _create_document(name: str, data: bytes, family: FileFamily) -> Document:
    """Return a `Document` of `data` after checking limits. A tiktoken file is `NOT_COVERED`."""
    if family is FileFamily.SENTENCEPIECE and is_tiktoken(data):
        family = FileFamily.NOT_COVERED
    check_length(document := Document(name, data, family))
    check_token_counts(document)
    return document


def _create_detected_document(name: str, data: bytes) -> Document:
    """Return a `Document` for a file with a nonstandard `name`, detecting its file type."""
    document = _create_document(name, data, FileFamily.OTHER_JSON)
    family = _detect_family(document)
    if family in JSON_FAMILIES:
        document.family = family  # a new document would parse the bytes again
        check_token_counts(document)
        return document
    return _create_document(name, data, family)


def _detect_family(document: Document) -> FileFamily:
    """Return the family of a `document` with a nonstandard name: by content, else by suffix."""
    name, data = document.name, document.data
    if family := detect_family_by_content(document.outline):
        return family
    if is_tiktoken(data):
        return FileFamily.NOT_COVERED
    if data.startswith(b"#version"):
        return FileFamily.MERGES
    if re.match(rb"\n.\n.{1,64}\x15", data, re.DOTALL):  # a protobuf piece, then its score
        return FileFamily.SENTENCEPIECE
    for family, standard_names in FILE_NAMES.items():
        if name.endswith(standard_names):
            return family
    if family := _FAMILY_BY_SUFFIX.get(Path(name).suffix):
        return family
    if has_unk_line(data):
        return FileFamily.VOCAB_LINES
    is_meant_as_json = name.endswith(".json") or re.match(rb'\W{0,8}\{\s*"', data)
    if detect_placeholder(data) or (is_meant_as_json and document.problem):
        return FileFamily.TOKENIZER if b'"pre_tokenizer"' in data else FileFamily.OTHER_JSON
    raise TokspecError(
        f"{name} is not a tokenizer file that tokspec recognises. "
        "If it is JSON, specify its type with --schema, such as --schema tokenizer/1.0"
    )
