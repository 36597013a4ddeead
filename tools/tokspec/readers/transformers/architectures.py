"""Each architecture's embedding and output layer, recorded by record_architectures.py."""

import functools
from collections.abc import Iterable
from pathlib import Path

import msgspec

from tokspec.tokenizer.configs import ModelConfig

ARCHITECTURES_PATH = Path(__file__).with_name("data") / "architectures.json"


class Architecture(msgspec.Struct, frozen=True, omit_defaults=True):
    """The tensors of a model class that have a row for each token id, under all their names."""

    model_type: str
    prefix: str  # `base_model_prefix`, which loading adds to a checkpoint's names or removes
    embedding: tuple[str, ...]
    output: tuple[str, ...] = ()  # empty unless the output layer spans the tokenizer's vocabulary
    is_tied: bool = False  # unless config.json has `tie_word_embeddings`


class TokenTensors(msgspec.Struct, frozen=True):
    """The names under which a model's checkpoint can hold its embedding and its output layer."""

    embedding: frozenset[str]
    output: frozenset[str]
    is_tied: bool


@functools.cache
def load_architectures() -> dict[str, Architecture]:
    """Return the recorded architectures by class name."""
    return msgspec.json.decode(ARCHITECTURES_PATH.read_bytes(), type=dict[str, Architecture])


def find_token_tensors(config: ModelConfig | None) -> TokenTensors | None:
    """Return the tensor names for the architecture of config.json, or None if it is not recorded.

    Without `architectures`, every class of the `model_type` applies.
    """
    if config is None:
        return None
    recorded = load_architectures()
    if config.architectures:
        classes = [recorded[name] for name in config.architectures if name in recorded]
    else:
        classes = [entry for entry in recorded.values() if entry.model_type == config.model_type]
    if not classes:
        return None
    parts = (config.values, config.values.get("text_config"))
    settings = (part.get("tie_word_embeddings") for part in parts if isinstance(part, dict))
    default = any(entry.is_tied for entry in classes)
    return TokenTensors(
        frozenset().union(*(_vary_prefix(entry.embedding, entry.prefix) for entry in classes)),
        frozenset().union(*(_vary_prefix(entry.output, entry.prefix) for entry in classes)),
        next((setting for setting in settings if isinstance(setting, bool)), default),
    )


def _vary_prefix(names: Iterable[str], prefix: str) -> set[str]:
    """Return `names` as they are, with `prefix` and without it."""
    return {
        variant
        for name in names
        for variant in (name, f"{prefix}.{name}", name.removeprefix(f"{prefix}."))
    }
