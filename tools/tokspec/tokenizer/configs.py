"""Typed views of the JSON config files. A value of the wrong type is omitted."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from tokspec.files.cache import cached
from tokspec.tokenizer.declared_tokens import (
    ROLES,
    DeclaredToken,
    Location,
    parse_declared_id,
    read_named_tokens,
    read_token,
    read_tokens,
)

UNLIMITED_THRESHOLD = 10**20  # transformers treats a greater `model_max_length` as unlimited
_DECODER_KEY = "added_tokens_decoder"
TOKEN_LIST_KEYS = ("additional_special_tokens", "extra_special_tokens")
TOKEN_ID_KEYS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
# The nested configs that transformers builds a model for text from.
_TEXT_SECTION_KEYS = (
    *("text_config", "thinker_config", "vlm_config"),
    *("text_encoder", "decoder", "encoder"),
)
_MAX_SECTION_DEPTH = 3
# A config with one of these keys generates audio codes, or tokens of a second vocabulary.
_OUTPUT_VOCABULARY_KEYS = frozenset(
    {"audio_encoder", "codec_config", "composer_vocab_size", "delay_pattern", "num_codebooks"}
    | {"semantic_config", "speech_config", "tgt_vocab_size"}
)


class ChatTemplate(msgspec.Struct, frozen=True):
    name: str
    source: str
    location: Location


class SpecialTokens(msgspec.Struct, frozen=True):
    """special_tokens_map.json, and the same keys in tokenizer_config.json."""

    file: str
    values: Mapping[str, Any]
    roles: Mapping[str, DeclaredToken | None]  # None removes the class's default
    extras: tuple[DeclaredToken, ...]  # special, but without a role

    def get_location(self, *steps: str | int) -> Location:
        """Return the location in this file of the value at the keys and indexes `steps`."""
        return Location(self.file).join_path(*steps)


class TokenizerConfig(SpecialTokens, frozen=True):
    tokenizer_class: str | None
    # added_tokens_decoder, by id; None where the key is absent
    added: tuple[DeclaredToken, ...] | None
    chat_templates: tuple[ChatTemplate, ...]


class ConfigInt(msgspec.Struct, frozen=True):
    value: int
    location: Location


class ConfigSection(msgspec.Struct, frozen=True):
    """A config file's top level, or a config nested in it."""

    location: Location
    values: Mapping[str, Any]


class ModelConfig(msgspec.Struct, frozen=True):
    """The tokenizer-related values of config.json or generation_config.json."""

    file: str
    values: Mapping[str, Any]
    model_type: str | None
    vocab_size: ConfigInt | None
    token_ids: Mapping[str, tuple[ConfigInt, ...]]  # by key; `eos_token_id` may list several
    sections: tuple[ConfigSection, ...]  # those that describe the text model, innermost first
    has_output_vocabulary: bool  # the ids that the model generates are not the tokenizer's

    def get_text_value(self, key: str) -> Any:
        """Return the value of `key` in the innermost of `sections` that sets it, or None."""
        values = (section.values.get(key) for section in self.sections)
        return next((value for value in values if value is not None), None)

    @property
    def architectures(self) -> tuple[str, ...]:
        names = self.values.get("architectures")
        return tuple(map(str, names)) if isinstance(names, list) else ()


def read_special_tokens(file: str, values: Mapping[str, Any]) -> SpecialTokens:
    """Return the named (`bos_token`, ...) and extra special tokens in the config `values`."""
    root = Location(file)
    roles: dict[str, DeclaredToken | None] = {
        role: None for role in ROLES if values.get(role, 0) is None
    }
    named = {key: value for key, value in values.items() if key.endswith("_token")}
    roles.update(read_named_tokens(named, root))
    for key in ("extra_special_tokens", "model_specific_special_tokens"):
        if isinstance(values.get(key), dict):
            roles.update(read_named_tokens(values[key], root.join_path(key)))
    extras = (
        token
        for key in TOKEN_LIST_KEYS
        for token in read_tokens(values.get(key), root.join_path(key))
    )
    return SpecialTokens(file, values, roles, tuple(extras))


def read_tokenizer_config(file: str, values: Mapping[str, Any]) -> TokenizerConfig:
    """Return a typed view of `values`, the parsed content of tokenizer_config.json."""
    special = read_special_tokens(file, values)
    return TokenizerConfig(
        file,
        values,
        special.roles,
        special.extras,
        tokenizer_class=_as_string(values.get("tokenizer_class")),
        added=_read_decoder_tokens(values[_DECODER_KEY], file) if _DECODER_KEY in values else None,
        chat_templates=tuple(
            iter_chat_templates(values.get("chat_template"), special.get_location("chat_template"))
        ),
    )


def read_added_tokens(file: str, values: Mapping[str, Any]) -> tuple[DeclaredToken, ...]:
    """Return the tokens in the `values` of added_tokens.json, sorted by id.

    The file has no flags: a token is special if a role names it.
    """
    tokens = [
        DeclaredToken(
            content,
            Location(file).join_path(content),
            token_id,
            normalized=True,
            special=False,
            is_bare_string=True,
        )
        for content, token_id in values.items()
        if isinstance(token_id, int)
    ]
    return tuple(sorted(tokens, key=_get_sort_id))


def read_model_config(file: str, values: Mapping[str, Any]) -> ModelConfig:
    """Return the model type, vocabulary size and special token ids in the config `values`."""
    has_output_vocabulary = _has_output_vocabulary(values)
    root = ConfigSection(Location(file), values)
    sections = tuple(
        section
        for section in _iter_text_sections(root, _MAX_SECTION_DEPTH)
        if not has_output_vocabulary or section.location.pointer == "/text_encoder"
    )

    def read_ints(key: str) -> tuple[ConfigInt, ...]:
        """Return the integers under `key` in the innermost section that has any.

        For `eos_token_id`, `generate` prefers the outermost.
        """
        ordered = sections[::-1] if key == "eos_token_id" else sections
        config_ints = (
            _read_ints(section.values.get(key), section.location.join_path(key))
            for section in ordered
        )
        return next(filter(None, config_ints), ())

    return ModelConfig(
        file,
        values,
        model_type=_as_string(values.get("model_type")),
        vocab_size=next(iter(read_ints("vocab_size")), None),
        token_ids={key: config_ints for key in TOKEN_ID_KEYS if (config_ints := read_ints(key))},
        sections=sections,
        has_output_vocabulary=has_output_vocabulary,
    )


def _iter_text_sections(section: ConfigSection, depth: int) -> Iterator[ConfigSection]:
    """Yield the text configs nested up to `depth` levels in `section`, and then `section`."""
    for key in _TEXT_SECTION_KEYS if depth else ():
        values = section.values.get(key)
        # The encoder of a speech model has ids of its own, for CTC.
        if isinstance(values, dict) and (key != "encoder" or "conv_dim" not in values):
            nested = ConfigSection(section.location.join_path(key), values)
            yield from _iter_text_sections(nested, depth - 1)
    yield section


def _has_output_vocabulary(values: Mapping[str, Any]) -> bool:
    """Return whether the config `values` gives the decoder another vocabulary than the input's."""
    nested = (values.get(key) for key in ("encoder", "decoder"))
    sizes = [
        *(v.get("vocab_size") for v in nested if isinstance(v, dict) and "conv_dim" not in v),
        *map(values.get, ("vocab_size", "decoder_vocab_size") * ("decoder_vocab_size" in values)),
    ]
    has_two_sizes = len({size for size in sizes if type(size) is int}) > 1
    return has_two_sizes or not _OUTPUT_VOCABULARY_KEYS.isdisjoint(values)


def _as_string(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _get_sort_id(token: DeclaredToken) -> int:
    return token.id or 0


def _read_ints(value: Any, location: Location) -> tuple[ConfigInt, ...]:
    """Return the integers in `value`, a scalar or a list, each with its location."""
    if isinstance(value, list):
        return tuple(
            ConfigInt(n, location.join_path(i)) for i, n in enumerate(value) if type(n) is int
        )
    return (ConfigInt(value, location),) if type(value) is int else ()


@cached()
def _read_decoder_tokens(entries: Any, file: str) -> tuple[DeclaredToken, ...]:
    """Return the valid tokens in `entries`, the value of `added_tokens_decoder`, sorted by id."""
    if not isinstance(entries, dict):
        return ()
    # An id needs no escape in a pointer.
    tokens = (
        read_token(entry, Location(file, f"/{_DECODER_KEY}/{key}"), number)
        for key, entry in entries.items()
        if (number := parse_declared_id(key)) is not None
    )
    return tuple(sorted(filter(None, tokens), key=_get_sort_id))


def iter_chat_templates(value: Any, location: Location) -> Iterator[ChatTemplate]:
    """Yield the templates of a `chat_template` `value`: a string, a map or a list of objects."""
    if isinstance(value, str):
        yield ChatTemplate("default", value, location)
    elif isinstance(value, dict):
        for name, source in value.items():
            if isinstance(source, str):
                yield ChatTemplate(name, source, location.join_path(name))
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            if isinstance(entry, dict) and isinstance(source := entry.get("template"), str):
                yield ChatTemplate(
                    str(entry.get("name")), source, location.join_path(index, "template")
                )
