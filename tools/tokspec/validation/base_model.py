"""Attach a target's base model to it, so that an adapter and its base are validated as one."""

import re
from pathlib import PurePosixPath

from msgspec.structs import replace

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.hub_addresses import HubAddress
from tokspec.files.opening import open_recognized_target
from tokspec.files.targets import GgufFile, ModelDirectory, Target
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import (
    ADAPTER_CONFIG,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    ModelFiles,
)
from tokspec.validation.report import BaseModelDiff
from tokspec.validation.rule import Context, Diagnostic

AUTO_BASE = "auto"  # the value of `--base` that fetches the base that each adapter names
INHERITED_FILES = (MODEL_CONFIG, GENERATION_CONFIG)
_BASE_NAME_KEY = "base_model_name_or_path"
_REPOSITORY = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")
_REVISION = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*")


def attach_base_model(target: Target, label: str | None) -> Target:
    """Open the base model `label`, store it in `target`, and return `target`.

    An adapter inherits the base's model configs. With `AUTO_BASE`, a base that the hub does not
    provide becomes `target.base_error`.
    """
    if label is None or isinstance(target, GgufFile):
        return target
    if label != AUTO_BASE:
        target.base = open_recognized_target(label, runs_library=False)
    elif is_adapter(target) and (address := get_base_address(target)):
        try:
            target.base = open_recognized_target(address, runs_library=False)
        except IncompleteCheckError:
            raise
        except TokspecError as error:
            target.base_error = str(error)
    if target.base and is_adapter(target):
        if not target.get(MODEL_CONFIG):  # transformers then loads both configs from the base
            target.documents.pop(GENERATION_CONFIG, None)
        target.inherited = {
            name: document
            for name in INHERITED_FILES
            if not target.get(name) and (document := target.base.get(name))
        }
    return target


def is_adapter(target: Target) -> bool:
    return isinstance(target, ModelDirectory) and target.get(ADAPTER_CONFIG) is not None


def get_base_address(target: Target) -> str | None:
    """Return the hub address of the base that adapter_config.json names. A path gives None."""
    config = ModelFiles(target).get_json_object(ADAPTER_CONFIG) or {}
    name, revision = config.get(_BASE_NAME_KEY), config.get("revision")
    if not isinstance(name, str) or not _REPOSITORY.fullmatch(name):
        return None
    if revision and not _REVISION.fullmatch(str(revision)):
        return None
    return str(HubAddress(name, revision if isinstance(revision, str) else None, PurePosixPath()))


def get_adapter_key_pointer(target: Target, key: str = _BASE_NAME_KEY) -> str | None:
    """Return the JSON pointer to `key` in adapter_config.json, or None if the key is absent."""
    return f"/{key}" if key in (ModelFiles(target).get_json_object(ADAPTER_CONFIG) or {}) else None


def relocate_inherited(diagnostics: list[Diagnostic], target: Target) -> list[Diagnostic]:
    """Return `diagnostics`, with those in a file of the base model moved to the adapter's files.

    No fix edits the base. Its `vocab_size` is not reported, since an adapter can save more rows.
    """
    relocated = []
    for diagnostic in diagnostics:
        if diagnostic.fix and any(edit.file in target.inherited for edit in diagnostic.fix.edits):
            diagnostic = replace(diagnostic, fix=None)
        if diagnostic.file not in target.inherited:
            relocated.append(diagnostic)
        elif not (diagnostic.pointer or "").endswith("/vocab_size"):
            relocated.append(_relocate_diagnostic(diagnostic, target))
    return relocated


def _relocate_diagnostic(diagnostic: Diagnostic, target: Target) -> Diagnostic:
    """Locate `diagnostic` where the adapter declares its token, else where it names its base."""
    config = ModelFiles(target).tokenizer_config
    roles = filter(None, config.roles.values()) if config else ()
    location = next(
        (token.location for token in roles if token.content == diagnostic.subject),
        Location(ADAPTER_CONFIG, get_adapter_key_pointer(target) or ""),
    )
    return replace(
        diagnostic,
        file=location.file,
        pointer=location.pointer or None,
        line=None,
        offset=None,
        message=f"with the base model's {diagnostic.file}, {diagnostic.message}",
        help=f"in the {diagnostic.file} of the base model that you load or merge with, "
        f"{diagnostic.help}",
    )


def compare_with_base(context: Context) -> BaseModelDiff | None:
    """Return the changes from the base model that have an effect, or None if there is no base."""
    if context.target.base is None:
        return None
    from tokspec.validation.base_changes import list_base_changes

    base = context.target.base
    return BaseModelDiff(base.label, list_base_changes(base, context.target))
