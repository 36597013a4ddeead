"""Strategies for tokenizer_config.json and for each side file in isolation."""

import functools

from hypothesis import strategies as st

from tokspec.fuzzing.schema_strategies import MOSTLY, RARELY, Json, SchemaStrategies, Strategy
from tokspec.fuzzing.texts import SPECIAL_TOKENS, WORDS

CHAT_TEMPLATES = (
    "{% for message in messages %}{{ message.role }}: {{ message.content }}{{ eos_token }}\n"
    "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}",
    "{{ bos_token }}{%- for message in messages -%}\n  {{- message['content'] | trim -}}\n"
    "  {{- eos_token if message['role'] == 'assistant' else ' → ' -}}\n{%- endfor -%}",
)
NO_LENGTH_LIMIT = int(1e30)
_TEMPLATE = st.sampled_from(CHAT_TEMPLATES)
_LENGTHS = st.sampled_from((512, NO_LENGTH_LIMIT, 8, None))
_TOKENS = st.lists(st.sampled_from((*SPECIAL_TOKENS, *WORDS)), min_size=1, max_size=6)
# Constraints that the schemas cannot express: templates compile, and no path names a missing file.
_CONFIG_FIELDS: dict[str, Strategy] = {
    "model_max_length": _LENGTHS,
    "max_len": _LENGTHS,
    "chat_template": st.one_of(
        _TEMPLATE,
        st.fixed_dictionaries({"default": _TEMPLATE}, optional={"tool_use": _TEMPLATE}),
        _TEMPLATE.map(lambda template: [{"name": "default", "template": template}]),
    ),
    "auto_map": st.builds(lambda: {"AutoTokenizer": ["tokenization_own.OwnTokenizer", None]}),
    "tokenizer_file": st.none(),
    "vocab_file": st.none(),
    "init_inputs": st.builds(list),
    "fast_tokenizer_files": st.builds(list),
    "response_template": st.none(),
}


@functools.cache
def get_config_strategies(schema_name: str) -> SchemaStrategies:
    """Return the cached Hypothesis strategies for the side-file schema `schema_name`."""
    return SchemaStrategies(schema_name, SPECIAL_TOKENS, only_examples=True)


def draw_generic_keys(draw: st.DrawFn, schema: SchemaStrategies) -> Json:
    """Draw about half of the tokenizer_config.json keys that all tokenizer classes share.

    Keys that `schema` forbids are omitted.
    """
    overrides = _CONFIG_FIELDS | {"added_tokens_decoder": _draw_added_tokens_decoder(schema)}
    return {
        key: draw(overrides[key] if key in overrides else schema.get_field_strategy("", key))
        for key, field in schema.get_fields("").items()
        if field.get("not") != {} and draw(RARELY if key == "auto_map" else st.booleans())
    }


def draw_class_keys(draw: st.DrawFn, schema: SchemaStrategies, name: str) -> Json:
    """Draw the tokenizer_config.json keys specific to the transformers class `name`."""
    return {"tokenizer_class": name} | schema.draw_object(
        draw, get_class_definitions(schema)[name], {}
    )


def get_class_definitions(schema: SchemaStrategies) -> dict[str, str]:
    """Map each tokenizer class in `schema` to the name of the definition of its keys."""
    return {
        name: branch["then"]["$ref"].rpartition("/")[2]
        for branch in schema.schema["allOf"]
        for name in branch["if"]["properties"]["tokenizer_class"]["enum"]
    }


@st.composite
def draw_tokenizer_config(draw: st.DrawFn, version: str = "any") -> Json:
    schema = get_config_strategies(f"tokenizer-config/{version}")
    config = draw_generic_keys(draw, schema)
    if draw(MOSTLY):
        config |= draw_class_keys(
            draw, schema, draw(st.sampled_from(list(get_class_definitions(schema))))
        )
    if "T5" in (config.get("tokenizer_class") or ""):
        sentinels = [f"<extra_id_{number}>" for number in range(config.setdefault("extra_ids", 3))]
        config["additional_special_tokens"] = sentinels
    return config


@st.composite
def _draw_added_tokens_decoder(draw: st.DrawFn, schema: SchemaStrategies) -> Json:
    """Draw the `added_tokens_decoder` of tokenizer_config.json: AddedToken objects by id."""
    return {
        str(token_id): schema.draw_object(draw, "AddedToken", {"content": st.just(content)})
        for content, token_id in draw(draw_added_tokens_file()).items()
    }


@st.composite
def draw_special_tokens_map(draw: st.DrawFn) -> Json:
    return get_config_strategies("special-tokens-map/v1").draw_object(draw, "", {})


@st.composite
def draw_added_tokens_file(draw: st.DrawFn) -> Json:
    """Draw an added_tokens.json, which maps tokens to consecutive ids."""
    first = draw(st.sampled_from((100, 30522, 32000, 50257)))
    return {token: first + index for index, token in enumerate(dict.fromkeys(draw(_TOKENS)))}


@st.composite
def draw_vocab_file(draw: st.DrawFn) -> Json:
    """Draw a vocab.json: token ids by token or, rarely, one such table for each language."""

    def draw_vocabulary() -> Json:
        words = draw(_TOKENS)
        tokens = dict.fromkeys(["<unk>", *"".join(words), *words])
        return {token: index for index, token in enumerate(tokens)}

    return (
        {"eng": draw_vocabulary(), "hau": draw_vocabulary()} if draw(RARELY) else draw_vocabulary()
    )
