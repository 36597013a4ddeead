"""The settings by which a loaded tokenizer builds a batch."""

from typing import Any

from tokspec.readers.transformers.outcome import LoadOutcome
from tokspec.tokenizer.configs import UNLIMITED_THRESHOLD

INPUT_NAMES = "model_input_names"
MAX_LENGTH_KEY = "model_max_length"
_OPTIONAL_INPUTS = ("token_type_ids", "attention_mask")


def get_batch_settings(outcome: LoadOutcome) -> dict[str, Any]:
    """Return the batch settings of `outcome` by config key. A length of None is unlimited.

    The config overrides tokenizer.json, which overrides the class.
    """
    settings, cls = outcome.settings, outcome.settings.cls
    if cls is None:
        return {}
    limit = settings.get(MAX_LENGTH_KEY, settings.get("max_len", cls.max_length))
    values = {
        INPUT_NAMES: settings.get(INPUT_NAMES, list(cls.model_input_names)),
        MAX_LENGTH_KEY: None
        if isinstance(limit, int | float) and limit > UNLIMITED_THRESHOLD
        else limit,
    }
    file = outcome.model_files.tokenizer if cls.recipes and not outcome.discarded_by else None
    for key, saved, default in (
        ("padding_side", file and file.padding, cls.padding_side),
        ("truncation_side", file and file.truncation, cls.truncation_side),
    ):
        values[key] = settings.get(key, saved.direction.lower() if saved else default)
    return values


def get_inherited_settings(outcome: LoadOutcome, slot: str) -> dict[str, Any]:
    """Return the config keys inherited from `slot`: tokenizer.json's padding or truncation."""
    settings, cls, file = outcome.settings, outcome.settings.cls, outcome.model_files.tokenizer
    if cls is None or file is None or not outcome.has_ids:
        return {}
    key, inherited = f"{slot}_side", {}
    if (side := get_batch_settings(outcome)[key]) != getattr(cls, key):
        inherited[key] = side
    if slot == "padding" and file.padding and "pad_token" not in outcome.roles:
        inherited["pad_token"] = file.padding.pad_token
    return {key: value for key, value in inherited.items() if key not in settings.entries}


def list_optional_inputs(outcome: LoadOutcome) -> list[str]:
    """Return the keys that a default call returns in addition to `input_ids`."""
    names = get_batch_settings(outcome).get(INPUT_NAMES)
    return [name for name in _OPTIONAL_INPUTS if isinstance(names, list | str) and name in names]
