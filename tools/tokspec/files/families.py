"""The file families of a tokenizer directory, detected by name or by content."""

import enum
import functools
import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

TEMPLATE_FILE = "chat_template.jinja"


class FileFamily(enum.StrEnum):
    """A kind of file. If it has a schema, its value is the directory name in schemas/."""

    TOKENIZER = "tokenizer"
    TOKENIZER_CONFIG = "tokenizer-config"
    SPECIAL_TOKENS_MAP = "special-tokens-map"
    ADDED_TOKENS = "added-tokens"
    VOCAB = "vocab"
    MODEL_CONFIG = "model-config"
    GENERATION_CONFIG = "generation-config"
    OTHER_JSON = "json"
    MERGES = "merges"
    VOCAB_LINES = "vocab-lines"
    SENTENCEPIECE = "sentencepiece"
    CHAT_TEMPLATE = "chat-template"
    PROCESSOR_TEMPLATE = "chat-template-json"
    NOT_COVERED = "not-covered"


# The canonical name of each family comes first.
FILE_NAMES = {
    FileFamily.TOKENIZER: ("tokenizer.json",),
    FileFamily.TOKENIZER_CONFIG: ("tokenizer_config.json",),
    FileFamily.SPECIAL_TOKENS_MAP: ("special_tokens_map.json",),
    FileFamily.ADDED_TOKENS: ("added_tokens.json",),
    FileFamily.VOCAB: ("vocab.json",),
    FileFamily.MODEL_CONFIG: ("config.json",),
    FileFamily.GENERATION_CONFIG: ("generation_config.json",),
    FileFamily.OTHER_JSON: (
        "normalizer.json",
        "processor_config.json",
        "preprocessor_config.json",
        "adapter_config.json",
        "sentence_bert_config.json",
    ),
    FileFamily.MERGES: ("merges.txt",),
    FileFamily.VOCAB_LINES: ("vocab.txt",),
    FileFamily.SENTENCEPIECE: (
        "tokenizer.model",
        "spiece.model",
        "sentencepiece.bpe.model",
        "sentencepiece.model",
        "spm.model",
        "source.spm",
        "target.spm",
    ),
    FileFamily.CHAT_TEMPLATE: (TEMPLATE_FILE,),
    FileFamily.PROCESSOR_TEMPLATE: ("chat_template.json",),
    FileFamily.NOT_COVERED: ("tekken.json", "tiktoken.model"),
}
TEMPLATE_DIRECTORY = "additional_chat_templates"
JSON_FAMILIES = frozenset(
    family for family, names in FILE_NAMES.items() if all(name.endswith(".json") for name in names)
)

_FAMILY_BY_NAME = {name: family for family, names in FILE_NAMES.items() for name in names}
# Written by tools/scripts/record/record_vocabulary_names.py.
VOCABULARY_NAMES_PATH = Path(__file__).with_name("vocabulary_names.json")
# Mistral's tokenizer.model.v3, and the tokenizer.4.0.0.json of `fast_tokenizer_files`.
_VERSIONED_NAME = re.compile(r"tokenizer\.(model\.v\d\w*|\d+(\.\d+)*\.json)")
_PIPELINE_KEYS = {"added_tokens", "normalizer", "pre_tokenizer", "post_processor", "decoder"}
_CONFIG_KEYS = {
    "tokenizer_class",
    "added_tokens_decoder",
    "model_max_length",
    "chat_template",
    "clean_up_tokenization_spaces",
    "do_lower_case",
    "add_prefix_space",
    "add_bos_token",
    "padding_side",
    "extra_ids",
}


def detect_family_by_name(name: str) -> FileFamily | None:
    """Return the family of `name`, a path relative to a tokenizer directory, or None."""
    path = PurePosixPath(name)
    if name in _FAMILY_BY_NAME:
        return _FAMILY_BY_NAME[name]
    if str(path.parent) == TEMPLATE_DIRECTORY and path.suffix == ".jinja":
        return FileFamily.CHAT_TEMPLATE
    if path.name == name and path.suffix in (".gguf", ".tiktoken"):
        return FileFamily.NOT_COVERED
    return None


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def should_read_file(name: str) -> bool:
    """Return whether tokspec reads the file `name`. GGUF files have weights, so are only listed."""
    return detect_family_by_name(name) not in (None, FileFamily.NOT_COVERED)


def is_loadable_file(name: str) -> bool:
    """Return whether any transformers class may open `name`. False for code and weights."""
    if detect_family_by_name(name):
        return not is_gguf(name)
    return name in _read_vocabulary_names() or _VERSIONED_NAME.fullmatch(name) is not None


@functools.cache
def _read_vocabulary_names() -> frozenset[str]:
    return frozenset(json.loads(VOCABULARY_NAMES_PATH.read_bytes()))


def detect_family_by_content(value: Any) -> FileFamily | None:
    """Return the family of the parsed JSON `value`, or None if it is ambiguous."""
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(value.get("model"), dict) and (
        "vocab" in value["model"] or _PIPELINE_KEYS & value.keys()
    ):
        return FileFamily.TOKENIZER
    if set(map(type, value.values())) == {int}:
        return _detect_id_table_family(value)
    if isinstance(value.get("vocab"), list) and isinstance(value.get("config"), dict):
        return FileFamily.NOT_COVERED  # tekken
    if "model_type" in value or "architectures" in value:
        return FileFamily.MODEL_CONFIG
    if _CONFIG_KEYS & value.keys():
        return FileFamily.TOKENIZER_CONFIG
    if _PIPELINE_KEYS & value.keys() or is_keras_tokenizer(value):
        return FileFamily.TOKENIZER
    if all(key.endswith(("_token", "_special_tokens")) for key in value):
        return FileFamily.SPECIAL_TOKENS_MAP
    return None


def is_keras_tokenizer(value: Any) -> bool:
    """Return whether `value` is from Keras's `Tokenizer.to_json()`, possibly JSON-encoded twice."""
    if isinstance(value, str):
        return value.startswith('{"class_name": "Tokenizer"')
    return isinstance(value, dict) and value.get("class_name") == "Tokenizer"


def has_unk_line(data: bytes) -> bool:
    """Return whether `data` has an `[UNK]` line, which identifies a WordPiece vocab.txt."""
    return re.search(rb"(?m)^\[UNK\]\r?$", data) is not None


def _detect_id_table_family(table: dict[str, int]) -> FileFamily:
    """Guess from its keys and smallest value which file a JSON object of integers is."""
    if table.keys() <= _CONFIG_KEYS:
        return FileFamily.TOKENIZER_CONFIG
    if all(key.endswith("_token_id") for key in table):
        return FileFamily.GENERATION_CONFIG
    return FileFamily.VOCAB if min(table.values()) <= 1 else FileFamily.ADDED_TOKENS
