"""What a release's processors and models require of a tokenizer, recorded from their source."""

import functools
from pathlib import Path

import msgspec

MODEL_REQUIREMENTS_PATH = Path(__file__).with_name("data") / "surroundings.json"


class Processor(msgspec.Struct, frozen=True, omit_defaults=True):
    """The tokens that its constructor reads from the tokenizer and from its own config."""

    required: tuple[str, ...] = ()  # it raises without them
    defaults: dict[str, str] = {}  # the token that it takes, and does not add, without the role
    # The default of each argument that names a token, or that decides how many an image gets.
    arguments: dict[str, str | int | None] = {}
    adds_tokens: bool = False  # it adds its placeholders to the tokenizer


class ModelRequirements(msgspec.Struct, frozen=True):
    processors: dict[str, Processor] = {}  # by class; only those that use a token
    # by model type
    processor_by_type: dict[str, str] = msgspec.field(name="processor_of", default={})
    # Model types with a table of positions, which raise on a longer input.
    learned_positions: tuple[str, ...] = ()
    # Those of them that number positions from just after the padding id, as RoBERTa does.
    positions_after_padding: tuple[str, ...] = ()
    # Model types by the position that their sequence classifier or text encoder pools.
    pooled_at_start: tuple[str, ...] = ()
    pooled_at_eos: tuple[str, ...] = ()  # found by `eos_token_id`
    pooled_before_padding: dict[str, int | None] = {}  # with the default of `pad_token_id`
    # Model types such as CLIP, which embed a text for comparison and never generate.
    contrastive: tuple[str, ...] = ()
    image_processors: str = ""  # the classes, after `strip_backend_suffix`; space-separated


def strip_backend_suffix(class_name: str) -> str:
    """Return the name of an image processor class without the suffix that selects its backend."""
    return class_name.removesuffix("Fast").removesuffix("Pil")


@functools.cache
def _load_all_requirements() -> dict[str, ModelRequirements]:
    return msgspec.json.decode(
        MODEL_REQUIREMENTS_PATH.read_bytes(), type=dict[str, ModelRequirements]
    )


def get_model_requirements(reader: str) -> ModelRequirements:
    """Return what the processors and models of the release `reader` require of a tokenizer."""
    return _load_all_requirements().get(reader, ModelRequirements())
