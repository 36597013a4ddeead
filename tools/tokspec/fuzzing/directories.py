"""Generate model directories whose files are consistent with each other."""

from hypothesis import strategies as st

from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing import named_classes
from tokspec.fuzzing.configs import draw_generic_keys, get_config_strategies
from tokspec.fuzzing.named_classes import DirectoryContents
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.vocabularies import get_model_token_ids

_ROLES = ("unk_token", "eos_token", "bos_token", "pad_token")
_FLAGS = ("content", "single_word", "lstrip", "rstrip", "normalized")
# These must agree with the other files, as must every key that names a token. Any other key of the
# schema may have any value.
_DEPENDENT_KEYS = (
    "add_prefix_space", "auto_map", "backend", "fix_mistral_regex", "tokenizer_class",
    "tokenizer_file", "vocab_file",
)  # fmt: skip


@st.composite
def draw_directory(
    draw: st.DrawFn,
    version: str,
    tokenizer_files: st.SearchStrategy[Sample],
    *,
    allow_named_classes: bool,
) -> Sample:
    """Draw a tokenizer with the side files of `version`. `allow_named_classes` adds GPT-2 and
    BERT.
    """
    generation = draw(st.sampled_from(("v2", "v1", "v3"))) if version == "any" else version
    schema = get_config_strategies(f"tokenizer-config/{generation}")
    class_strategy = (
        draw(st.sampled_from((None, None, named_classes.draw_gpt2, named_classes.draw_bert)))
        if allow_named_classes
        else None
    )
    contents = (
        draw(class_strategy(schema))
        if class_strategy
        else _build_generic_contents(draw(tokenizer_files))
    )
    independent_keys = {
        key: value
        for key, value in draw_generic_keys(draw, schema).items()
        if not _is_dependent_key(key)
    }
    config = independent_keys | contents.roles | contents.keys
    side_files = _SIDE_FILE_BUILDERS[generation](contents, config)
    files = contents.sample.files | {"tokenizer_config.json": config} | side_files
    return Sample(files, contents.sample.texts)


def _is_dependent_key(key: str) -> bool:
    """Return whether the tokenizer_config.json `key` must agree with the other files."""
    names_tokens = key.endswith(("_token", "_tokens", "_tokens_decoder"))
    return key in _DEPENDENT_KEYS or (names_tokens and key != "split_special_tokens")


def _build_generic_contents(sample: Sample) -> DirectoryContents:
    """Return `sample` with matching special-token roles and PreTrainedTokenizerFast config keys."""
    document = sample.document
    specials = [token["content"] for token in document.get("added_tokens", ()) if token["special"]]
    keys: Json = {"tokenizer_class": "PreTrainedTokenizerFast"}
    pre_tokenizer = document.get("pre_tokenizer") or {}
    if pre_tokenizer.get("type") == "ByteLevel":  # transformers 4.57 obeys this key, even if absent
        keys["add_prefix_space"] = pre_tokenizer["add_prefix_space"]
    return DirectoryContents(sample, dict(zip(_ROLES, specials, strict=False)), keys)


def _index_added_tokens(contents: DirectoryContents) -> dict[str, Json]:
    """Return the `added_tokens` entries of tokenizer.json, keyed by content."""
    return {token["content"]: token for token in contents.sample.document.get("added_tokens", ())}


def _build_special_tokens_map(contents: DirectoryContents) -> Json:
    added = _index_added_tokens(contents)
    return {
        role: {key: added[text][key] for key in _FLAGS} for role, text in contents.roles.items()
    }


def _build_v1_side_files(contents: DirectoryContents, config: Json) -> Json:
    """Return special_tokens_map.json, and added_tokens.json for tokens outside the vocabulary."""
    vocab = get_model_token_ids(contents.sample.document["model"])
    outside_vocab = {
        text: token["id"]
        for text, token in _index_added_tokens(contents).items()
        if text not in vocab
    }
    files = {"special_tokens_map.json": _build_special_tokens_map(contents)}
    return files | ({"added_tokens.json": outside_vocab} if outside_vocab else {})


def _build_v2_side_files(contents: DirectoryContents, config: Json) -> Json:
    """Return special_tokens_map.json, and `config` with an `added_tokens_decoder`, by file name."""
    decoder = {
        str(token["id"]): {key: token[key] for key in (*_FLAGS, "special")}
        for token in sorted(_index_added_tokens(contents).values(), key=lambda token: token["id"])
    }
    return {
        "tokenizer_config.json": config | {"added_tokens_decoder": decoder},
        "special_tokens_map.json": _build_special_tokens_map(contents),
    }


def _build_v3_side_files(contents: DirectoryContents, config: Json) -> Json:
    """Return `config` with a `backend`, and a string template moved to chat_template.jinja."""
    config = config | {"backend": "tokenizers"}
    files = {"tokenizer_config.json": config}
    if not isinstance(config.get("chat_template"), str):
        return files
    return files | {TEMPLATE_FILE: config.pop("chat_template")}


_SIDE_FILE_BUILDERS = {
    "v1": _build_v1_side_files,
    "v2": _build_v2_side_files,
    "v3": _build_v3_side_files,
}
