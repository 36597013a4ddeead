"""A target's files as typed documents. Each is None if it is missing or cannot be parsed."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from tokspec.files.cache import cached
from tokspec.files.families import TEMPLATE_DIRECTORY, FileFamily
from tokspec.files.targets import Target
from tokspec.tokenizer import configs, get_parse_result
from tokspec.tokenizer.components import AddedToken, TokenizerFile
from tokspec.tokenizer.configs import ChatTemplate, ModelConfig, SpecialTokens, TokenizerConfig
from tokspec.tokenizer.declared_tokens import DeclaredToken, Location, get_flag_values

TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
MODEL_CONFIG = "config.json"
GENERATION_CONFIG = "generation_config.json"
LEGACY_TEMPLATE = "chat_template.json"
ADAPTER_CONFIG = "adapter_config.json"
PROCESSOR_CONFIG = "processor_config.json"
PREPROCESSOR_CONFIG = "preprocessor_config.json"
SENTENCE_CONFIG = "sentence_bert_config.json"


class ModelFiles:
    def __init__(self, target: Target, *, inherits: bool = True) -> None:
        self.target = target
        self._inherited = target.inherited if inherits else {}

    @property
    def cache_key(self) -> Hashable:
        """The target's key for cached results."""
        return self.target.cache_key, bool(self._inherited)

    def has_file(self, name: str) -> bool:
        return self.target.get(name) is not None

    def get_json_object(self, name: str) -> Mapping[str, Any] | None:
        """Return the content of the file `name` if it is a JSON object.

        An adapter inherits the configs of its base model.
        """
        document = self.target.get(name) or self._inherited.get(name)
        return document.value if document and isinstance(document.value, dict) else None

    @cached_property
    def tokenizer(self) -> TokenizerFile | None:
        """The parsed tokenizer.json, or None if it is missing or tokenizers rejects it."""
        document = self.target.get(TOKENIZER)
        return get_parse_result(document).file if document else None

    @cached_property
    def tokenizer_config(self) -> TokenizerConfig | None:
        values = self.get_json_object(TOKENIZER_CONFIG)
        return None if values is None else configs.read_tokenizer_config(TOKENIZER_CONFIG, values)

    @cached_property
    def special_tokens_map(self) -> SpecialTokens | None:
        values = self.get_json_object(SPECIAL_TOKENS_MAP)
        return None if values is None else configs.read_special_tokens(SPECIAL_TOKENS_MAP, values)

    @cached_property
    def added_tokens(self) -> tuple[DeclaredToken, ...] | None:
        """The tokens of added_tokens.json, sorted by id."""
        values = self.get_json_object(ADDED_TOKENS)
        return None if values is None else configs.read_added_tokens(ADDED_TOKENS, values)

    @cached_property
    def file_tokens(self) -> tuple[DeclaredToken, ...]:
        """The added tokens of tokenizer.json, with their declared ids."""
        return _to_declared_tokens(self.tokenizer.added_tokens) if self.tokenizer else ()

    @cached_property
    def model_config(self) -> ModelConfig | None:
        """The tokenizer-related values of config.json."""
        values = self.get_json_object(MODEL_CONFIG)
        return None if values is None else configs.read_model_config(MODEL_CONFIG, values)

    @cached_property
    def generation_config(self) -> ModelConfig | None:
        values = self.get_json_object(GENERATION_CONFIG)
        return None if values is None else configs.read_model_config(GENERATION_CONFIG, values)

    @property
    def template_files(self) -> list[str]:
        """The names of the target's chat template files."""
        documents = self.target.documents
        return [name for name in documents if documents[name].family is FileFamily.CHAT_TEMPLATE]

    @cached_property
    def chat_templates(self) -> tuple[ChatTemplate, ...]:
        """The effective templates. Any template file overrides all templates of the config."""
        if not self.template_files:
            return self.tokenizer_config.chat_templates if self.tokenizer_config else ()
        return tuple(
            ChatTemplate(_get_template_name(name), document.text, Location(name))
            for name in self.template_files
            if not (document := self.target.documents[name]).problem
        )

    def find_default_template(self, name: str) -> ChatTemplate | None:
        """Return the template in the file `name`: a Jinja file, or JSON with `chat_template`."""
        if name in self.template_files:
            return next((t for t in self.chat_templates if t.location.file == name), None)
        if isinstance(source := (self.get_json_object(name) or {}).get("chat_template"), str):
            return ChatTemplate("default", source, Location(name, "/chat_template"))
        return None

    @property
    def shadowed_chat_templates(self) -> tuple[ChatTemplate, ...]:
        """The templates in tokenizer_config.json that a template file overrides."""
        config = self.tokenizer_config
        return config.chat_templates if config and self.template_files else ()


@cached()
def _to_declared_tokens(tokens: tuple[AddedToken, ...]) -> tuple[DeclaredToken, ...]:
    """Return the added `tokens` of tokenizer.json, each with its location in that file."""
    return tuple(
        DeclaredToken(
            t.content, Location(TOKENIZER, f"/added_tokens/{index}"), t.id, *get_flag_values(t)
        )
        for index, t in enumerate(tokens)
    )


def _get_template_name(file: str) -> str:
    """Return the name of the chat template in `file`: its stem if in `TEMPLATE_DIRECTORY`.

    Any other file holds the template "default".
    """
    path = PurePosixPath(file)
    return path.stem if str(path.parent) == TEMPLATE_DIRECTORY else "default"
