"""The features that a tokenizer.json uses, named as the vectors name them."""

from collections.abc import Iterator
from functools import cache

from msgspec import NODEFAULT, structs

from tokspec.tokenizer import components as c
from tokspec.tokenizer.v2 import components as v2

_SLOTS = ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder")
_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_CHOICE_FIELDS = ("behavior", "prepend_scheme")
_V2_CHOICE_FIELDS = ("prepend", "whitespace_match")
# Accepted in these slots, where they change nothing.
_NO_EFFECT_FEATURES = (
    "pre_tokenizer.ByteLevel.trim_offsets",
    "post_processor.ByteLevel.use_regex",
    "decoder.ByteLevel.",
    "decoder.Metaspace.split",
)
# Required fields that count as a feature only if their value differs from this one.
TYPICAL_VALUES = {
    "Metaspace.replacement": "▁",
    "WordPiece.continuing_subword_prefix": "##",
    "WordPiece.max_input_chars_per_word": 100,
    "WordPiece.prefix": "##",
    "BPEDecoder.suffix": "</w>",
    "CTC.pad_token": "<pad>",
    "CTC.word_delimiter_token": "|",
    "Strip.start": 0,
    "Strip.stop": 0,
}
_get_fields = cache(structs.fields)


def get_used_features(file: c.TokenizerFile) -> set[str]:
    """Return the names of the components and options that the tokenizer.json `file` uses.

    A component is `SLOT.Type`, as in `model.BPE`, and an option is `SLOT.Type.option[.Value]`.
    """
    used = {name for slot in _SLOTS for name in _iter_component_features(slot, getattr(file, slot))}
    used.update(_iter_added_token_features(file.added_tokens))
    if isinstance(file, v2.TokenizerFile):
        used.update(_iter_v2_features(file))
    if file.truncation:
        used.update(_iter_truncation_features(file.truncation))
    if file.padding:
        used.update(_iter_padding_features(file.padding))
    return {name for name in used if not name.startswith(_NO_EFFECT_FEATURES)}


def _iter_component_features(slot: str, component: c.Component | None) -> Iterator[str]:
    """Yield the feature names of `component` and its options, such as `model.BPE.dropout`."""
    if component is None:
        return
    name = f"{slot}.{component.type}"
    yield name
    if isinstance(component, c.AnySequence):
        for member in structs.astuple(component)[0]:
            yield from _iter_component_features(slot, member)
        return
    for field in _get_fields(type(component)):
        value = getattr(component, field.name)
        if isinstance(value, c.Pattern):
            yield f"{name}.pattern.{value.kind}"
        elif field.name in _CHOICE_FIELDS:
            yield f"{name}.{field.name}.{value}"
        elif _is_set(value, TYPICAL_VALUES.get(f"{component.type}.{field.name}", field.default)):
            yield f"{name}.{field.name}"


def _iter_v2_features(file: v2.TokenizerFile) -> Iterator[str]:
    """Yield the feature names for the fields that only tokenizer.json version 2.0 has."""
    if file.byte_level:
        yield "model.BPE.byte_level"
    if step := file.piece_normalizer:
        yield f"piece_normalizer.{step.type}"
    if isinstance(step, v2.Metaspace):
        for option in _V2_CHOICE_FIELDS:
            yield f"piece_normalizer.Metaspace.{option}.{getattr(step, option)}"


def _is_set(value: object, default: object) -> bool:
    """Return whether an option's `value` differs from `default`, or is True if it has none."""
    if default is NODEFAULT:
        return value is True
    # Files write an unused prefix or suffix as "" as often as null.
    return value != default and value != ""


def _iter_added_token_features(tokens: tuple[c.AddedToken, ...]) -> Iterator[str]:
    if tokens:
        yield "added_tokens"
    for flag in _TOKEN_FLAGS:
        if any(getattr(token, flag) for token in tokens):
            yield f"added_tokens.{flag}"


def _iter_truncation_features(truncation: c.Truncation) -> Iterator[str]:
    yield "truncation"
    yield f"truncation.strategy.{truncation.strategy}"
    yield f"truncation.direction.{truncation.direction}"
    if truncation.stride:
        yield "truncation.stride"


def _iter_padding_features(padding: c.Padding) -> Iterator[str]:
    yield "padding"
    yield f"padding.strategy.{'Fixed' if isinstance(padding.strategy, int) else padding.strategy}"
    yield f"padding.direction.{padding.direction}"
    if padding.pad_to_multiple_of:
        yield "padding.pad_to_multiple_of"
    if padding.pad_type_id:
        yield "padding.pad_type_id"
