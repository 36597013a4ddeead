"""Determine how the user's code loads a directory: with which class, and which arguments."""

import json
from collections.abc import Mapping
from typing import Any

from tokspec.errors import TokspecError
from tokspec.files.related_files import MODEL_INDEX, find_model_index, get_component_name
from tokspec.files.targets import Target
from tokspec.formatting import quote_text

_CODE_ARGUMENTS = ("trust_remote_code", "auto_map", "code_revision")
_LOCATION_ARGUMENTS = (
    *("pretrained_model_name_or_path", "name_or_path", "config", "subfolder", "revision"),
    *("cache_dir", "force_download", "local_files_only", "proxies", "token", "use_auth_token"),
    *("vocab", "merges", "tokenizer_object"),
)


def check_load_arguments(arguments: Mapping[str, Any]) -> None:
    """Raise TokspecError for an argument that can run code or select files, or is not JSON."""
    for name, value in arguments.items():
        subject = f"the load argument {quote_text(str(name))}"
        if not (isinstance(name, str) and name.isidentifier()) or name.startswith("_"):
            raise TokspecError(f"{subject} is not the name of a public keyword argument")
        if name in _CODE_ARGUMENTS:
            raise TokspecError(f"{subject} is about a target's own code, which tokspec never runs")
        if name in _LOCATION_ARGUMENTS or name.endswith(("_file", "_files", "_path")):
            raise TokspecError(f"{subject} selects files to load: name them in the target instead")
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise TokspecError(f"{subject} needs a JSON value: {error}") from None


def find_pipeline_class(target: Target) -> str | None:
    """Return the class that model_index.json, in the parent directory, names for `target`.

    Raises TokspecError if that file is invalid, or the class is not one of transformers.
    """
    if (model_index := find_model_index(target)) is None:
        return None
    component = get_component_name(target)
    match model_index.value.get(component):
        case None | [None, None]:
            return None
        case ["transformers", str(class_name)]:
            return class_name
        case [str(library), str(class_name)]:
            raise TokspecError(
                f"{MODEL_INDEX} names {quote_text(f'{library}.{class_name}')}, which is code "
                "outside transformers, and tokspec never runs that"
            )
    raise TokspecError(
        f"{MODEL_INDEX} does not map {quote_text(component)} to a library and a class"
    )
