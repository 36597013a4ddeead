"""Find the config of the model that reads a tokenizer's ids, and its maximum input length."""

from typing import NamedTuple

from tokspec.files.related_files import find_encoder_config
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.model_requirements import get_model_requirements
from tokspec.tokenizer.configs import ModelConfig, read_model_config

_POSITION_KEYS = ("max_position_embeddings", "n_positions")


class PositionLimit(NamedTuple):
    limit: int
    are_learned: bool  # a longer input raises
    follow_padding: bool  # the model derives positions from pad_token_id


def get_model_config(outcome: LoadOutcome) -> ModelConfig | None:
    """Return the config of the text encoder in a diffusers pipeline, or else config.json."""
    if document := find_encoder_config(outcome.model_files.target):
        return read_model_config(document.name, document.value)
    return outcome.model_files.model_config


def get_text_model_type(config: ModelConfig) -> str:
    """Return the `model_type` of the innermost text config, or "" if there is none."""
    model_type = config.get_text_value("model_type")
    return model_type if isinstance(model_type, str) else ""


def get_position_limit(outcome: LoadOutcome) -> PositionLimit | None:
    """Return the model's maximum input length according to its config, or None if unknown."""
    if (config := get_model_config(outcome)) is None:
        return None
    for values in (section.values for section in config.sections):
        limit = next((n for n in map(values.get, _POSITION_KEYS) if type(n) is int and n > 0), None)
        if limit is None:
            continue
        requirements = get_model_requirements(outcome.reader)
        model_type = values.get("model_type") or config.model_type
        are_learned = (
            model_type in requirements.learned_positions
            and values.get("position_embedding_type", "absolute") == "absolute"
            and values.get("position_biased_input", True) is not False
            and values.get("use_learned_position_embeddings", True) is not False
            and not any(key.startswith("rope_") for key in values)
        )
        if are_learned and model_type in requirements.positions_after_padding:
            pad_id = values.get("pad_token_id")
            return PositionLimit(limit - (pad_id if type(pad_id) is int else 1) - 1, True, True)
        return PositionLimit(limit, are_learned, False)
    return None
