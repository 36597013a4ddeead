"""Compare the settings by which a processor counts an image's tokens with the model's config."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from tokspec.files.edits import SetValue
from tokspec.readers.transformers import LoadOutcome
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity
from tokspec.validation.rules.directory.messages import create_diagnostic
from tokspec.validation.rules.directory.processor_settings import (
    LoadedProcessor,
    find_processor,
    get_image_setting,
)

IMAGE_TOKEN_COUNT_MISMATCH = Rule(
    "image-token-count-mismatch",
    """The processor writes another number of placeholders than the model has features for.

    The processor computes the number from its own config, and the model from `config.json`. If the
    two differ, every call with an image raises: "Image features and image tokens do not match". A
    key that is missing takes the default of the processor class, which fits only some models.

    Set the key that the finding names.""",
    Severity.WARNING,
)

_Config = Mapping[str, Any]
_STRATEGY = "vision_feature_select_strategy"
# The features that a vision encoder returns in addition to those of the patches.
_CLASS_FEATURE_COUNTS = {"clip_vision_model": 1, "dinov2": 1, "siglip_vision_model": 0}


class _CountSetting(NamedTuple):
    class_pattern: str  # matches the processor's class name without "Processor"
    key: str
    # Raises if the configs lack a usable value.
    compute_expected: Callable[[_Config, LoadedProcessor], object]
    is_image_setting: bool = False  # of the image processor


def _get_vision_value(config: _Config, key: str) -> Any:
    """Return `key` of the vision config, or the first of its height and width."""
    value = config["vision_config"][key]
    return value[0] if isinstance(value, list) else value


def _count_patches(config: _Config, scale: float = 1) -> int:
    """Return the number of patches in an image, with each side multiplied by `scale`."""
    side = _get_vision_value(config, "image_size") // _get_vision_value(config, "patch_size")
    return round(float(side * scale) ** 2)


def _count_additional_tokens(config: _Config, processor: LoadedProcessor) -> int:
    """Return the `num_additional_image_tokens` that fits. The strategy "default" drops one."""
    model_drops: bool = config.get(_STRATEGY, "default") == "default"
    processor_drops: bool = processor.get_setting(_STRATEGY).value == "default"
    class_count = _CLASS_FEATURE_COUNTS[_get_vision_value(config, "model_type")]
    return class_count - model_drops + processor_drops


def _compute_merge_size(config: _Config, processor: LoadedProcessor) -> object:
    """Return the `spatial_merge_size` that gives Pixtral's processor the model's block size."""
    size = _get_vision_value(config, "patch_size") / processor.get_setting("patch_size").value
    size *= config.get("spatial_merge_size", 2 if config["model_type"] == "mistral3" else 1)
    return int(size) if size == int(size) else None


_LLAVA = "Llava|LlavaNext|LlavaNextVideo|VideoLlava"
_QWEN = r"Qwen2VL|Qwen2_5_VL|Qwen3VL|Glm4v"
_COUNT_SETTINGS = (
    _CountSetting(_LLAVA, "patch_size", lambda c, _: _get_vision_value(c, "patch_size")),
    _CountSetting(_LLAVA, "num_additional_image_tokens", _count_additional_tokens),
    _CountSetting("Pixtral", "spatial_merge_size", _compute_merge_size),
    _CountSetting(
        "LlavaOnevision|Janus|DeepseekVL", "num_image_tokens", lambda c, _: _count_patches(c)
    ),
    _CountSetting("Gemma3", "image_seq_length", lambda c, _: c["mm_tokens_per_image"]),
    _CountSetting("Gemma3n", "image_seq_length", lambda c, _: c["vision_soft_tokens_per_image"]),
    _CountSetting("Gemma3n", "audio_seq_length", lambda c, _: c["audio_soft_tokens_per_image"]),
    _CountSetting(
        "Blip2|InstructBlip(Video)?", "num_query_tokens", lambda c, _: c["num_query_tokens"]
    ),
    _CountSetting(
        "Idefics2", "image_seq_len", lambda c, _: c["perceiver_config"]["resampler_n_latents"]
    ),
    _CountSetting(
        "Idefics3|SmolVLM", "image_seq_len", lambda c, _: _count_patches(c, 1 / c["scale_factor"])
    ),
    _CountSetting(
        "InternVL", "image_seq_length", lambda c, _: _count_patches(c, float(c["downsample_ratio"]))
    ),
    _CountSetting("PaliGemma", "image_seq_length", lambda c, _: _count_patches(c), True),
    _CountSetting(_QWEN, "patch_size", lambda c, _: _get_vision_value(c, "patch_size"), True),
    _CountSetting(
        _QWEN, "merge_size", lambda c, _: _get_vision_value(c, "spatial_merge_size"), True
    ),
)


def check_image_token_count(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report each setting of `_COUNT_SETTINGS` that does not fit config.json."""
    config = outcome.model_files.model_config
    if config is None or config.values.keys().isdisjoint(("image_token_id", "image_token_index")):
        return
    if (processor := find_processor(outcome, outcome.reader)) is None:
        return
    for row in _COUNT_SETTINGS:
        if not re.fullmatch(row.class_pattern, processor.name.removesuffix("Processor")):
            continue
        get_setting = (
            partial(get_image_setting, processor.outcome.model_files)
            if row.is_image_setting
            else processor.get_setting
        )
        actual, location = get_setting(row.key)
        try:
            expected = row.compute_expected(config.values, processor)
        except (LookupError, TypeError, ValueError, ArithmeticError):
            continue
        # An image processor's defaults are not recorded, and an old release may lack the key.
        arguments = processor.traits.arguments
        is_known = actual is not None if row.is_image_setting else row.key in arguments
        if type(expected) is int and actual != expected and is_known:
            help_text = f'set "{row.key}" to {expected} in {location.file}'
            edit = SetValue(location.file, location.pointer, expected)
            yield create_diagnostic(
                location,
                IMAGE_TOKEN_COUNT_MISMATCH,
                f"{row.key} of {processor.name} is {actual if type(actual) is int else 'unset'}, "
                f"but the model in {config.file} needs {expected}, so a call with an image raises",
                help_text,
                fix=Fix(help_text, (edit,)) if outcome.model_files.has_file(edit.file) else None,
            )
