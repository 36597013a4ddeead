"""Read the configs that a model keeps in other directories than its tokenizer's."""

import os
import posixpath
from pathlib import Path, PurePosixPath

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.cache import cached
from tokspec.files.documents import Document, read_file
from tokspec.files.families import FileFamily
from tokspec.files.hub_addresses import is_on_hub, parse_address
from tokspec.files.targets import ModelDirectory, Target

MODEL_INDEX = "model_index.json"  # of a diffusers pipeline
_SENTENCE_MODULES = "modules.json"
_POOLING_CONFIG = "1_Pooling/config.json"


@cached()
def find_pooling_config(target: Target) -> Document | None:
    """Return the config of a sentence-transformers model's pooling module, or None."""
    return _read_config(target, _POOLING_CONFIG) if _SENTENCE_MODULES in target.names else None


@cached()
def find_encoder_config(target: Target) -> Document | None:
    """Return the config of the text encoder that a diffusers pipeline pairs with `target`.

    The names pair them: `tokenizer_2` feeds `text_encoder_2`.
    """
    if not isinstance(target, ModelDirectory):
        return None
    name = get_component_name(target)
    encoder_name = name.replace("tokenizer", "text_encoder")
    index = find_model_index(target) if encoder_name != name else None
    if index is None or not {name, encoder_name} <= index.value.keys():
        return None
    return _read_config(target, f"../{encoder_name}/config.json")


def find_model_index(target: Target) -> Document | None:
    """Return the model_index.json in the parent directory of `target`, or None."""
    return _read_config(target, f"../{MODEL_INDEX}") if get_component_name(target) else None


def get_component_name(target: Target) -> str:
    """Return the name of the directory `target`, which is empty for a hub repository's root."""
    if is_on_hub(target.label):
        return parse_address(target.label).path.name
    return _join_path(target, ".").name


def find_related_file(target: Target, name: str) -> Document | None:
    """Return the config in another directory that a finding names as `name`, or None."""
    return find_encoder_config(target) if name.startswith("../") else None


def _join_path(target: Target, name: str) -> Path:
    """Return the absolute path of `name`, relative to `target`, without resolving symlinks.

    A symlinked component belongs to the pipeline that contains the link, under the link's name.
    """
    return Path(os.path.abspath(target.root / name))  # noqa: PTH100


def _read_config(target: Target, name: str) -> Document | None:
    """Return the JSON object at `name`, relative to `target`, or None if there is no such file.

    Raise IncompleteCheckError if the file has other content.
    """
    path = _join_path(target, name)
    if not path.exists() and target.revision and not target.may_be_stale:
        path = _fetch_file(target, name) or path
    if not path.exists():
        return None
    document = Document(name, read_file(path), FileFamily.OTHER_JSON)
    if not isinstance(document.value, dict):
        cause = document.problem.detail if document.problem else "it is not a JSON object"
        raise IncompleteCheckError(f"{name} cannot be read: {cause}")
    return document


def _fetch_file(target: Target, name: str) -> Path | None:
    """Download `name` from the commit of `target`. Return None if the repository lacks it."""
    from tokspec.files.hub import fetch_file  # its client takes 0.2 s to import

    address = parse_address(target.label)
    path = PurePosixPath(posixpath.normpath(address.path / name))
    try:
        return fetch_file(address.repository, str(path), target.revision)
    except IncompleteCheckError:
        raise
    except TokspecError:
        return None
