"""The arguments that a class is built with: tokenizer_config.json, then the older side files."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from tokspec.files.cache import cached
from tokspec.files.families import FileFamily
from tokspec.files.sentencepiece_pieces import Pieces, read_pieces
from tokspec.readers.transformers.config_values import ConfigEntry, build_entries
from tokspec.readers.transformers.file_parts import iter_raw_added_tokens
from tokspec.readers.transformers.releases import Release, TokenizerClass
from tokspec.readers.transformers.token_lists import ADDITIONAL, TokenLists, merge_token_lists
from tokspec.readers.transformers.traits import Traits
from tokspec.tokenizer.declared_tokens import (
    ROLES,
    DeclaredToken,
    Location,
    is_tagged,
    read_named_tokens,
    read_token,
)
from tokspec.tokenizer.model_files import (
    SPECIAL_TOKENS_MAP,
    TOKENIZER,
    TOKENIZER_CONFIG,
    ModelFiles,
)

FALLBACK_MODEL = "tokenizer.model"
_BOOLEAN_OPTIONS = ("add_bos_token", "add_eos_token")
SENTINEL_PREFIX = "<extra_id_"


def build_sentinels(count: int) -> list[str]:
    """Return the first `count` T5 sentinel tokens: `<extra_id_0>`, `<extra_id_1>` and so on."""
    return [f"{SENTINEL_PREFIX}{number}>" for number in range(count)]


def find_overriding_files(model_files: ModelFiles, traits: Traits) -> dict[str, str]:
    """Map each name that overrides a class's vocabulary file to the file that matched.

    This applies only without tokenizer.json. The library searches the directory listing and uses
    the matched text as a file name, so tokenizer.model.v3 makes it look for the missing
    `tokenizer.model.`.
    """
    names = sorted(name for name in model_files.target.names if "/" not in name)
    if not traits.overriding_files or any(TOKENIZER in name for name in names):
        return {}
    pattern = "|".join(
        re.escape(file) + (r"\.*" if file == FALLBACK_MODEL else "")
        for file in traits.overriding_files
    )
    return {match[0]: name for name in names if (match := re.search(pattern, name))}


def list_vocabulary_files(settings: "LoadSettings", cls: TokenizerClass) -> list[str]:
    """Return the files that `cls` reads if there is no tokenizer.json."""
    if cls.recipes and (overrides := find_overriding_files(settings.model_files, settings.traits)):
        return [min(overrides), *cls.files[1:]]
    return list(cls.files)


@cached()
def _deduplicate_by_id(tokens: tuple[DeclaredToken, ...]) -> tuple[DeclaredToken, ...]:
    """Return `tokens` sorted by id, keeping the last one for each id."""
    by_id = {token.id or 0: token for token in tokens}
    return tuple(by_id[number] for number in sorted(by_id))


class LoadSettings:
    """The constructor arguments of a class. If `cls` is None (unknown), no defaults are added."""

    def __init__(
        self, model_files: ModelFiles, release: Release, cls: TokenizerClass | None
    ) -> None:
        """Merge tokenizer_config.json and, if it is read, special_tokens_map.json."""
        self.model_files, self.release, self.cls = model_files, release, cls
        self.traits = release.traits
        self.config = build_entries(model_files.get_json_object(TOKENIZER_CONFIG), TOKENIZER_CONFIG)
        # added_tokens_decoder, even an empty one, turns the older side files off.
        self.reads_side_files = "added_tokens_decoder" not in self.config
        token_map = (
            model_files.get_json_object(SPECIAL_TOKENS_MAP) if self.reads_side_files else None
        )
        self.token_map = build_entries(token_map, SPECIAL_TOKENS_MAP)
        self.entries = self.config | {
            key: entry.to_tagged() for key, entry in self.token_map.items()
        }

    def get(self, key: str, default: Any = None) -> Any:
        """Return the value of `key` in the merged config files, or `default`."""
        return self.entries[key].value if key in self.entries else default

    def get_location(self, key: str) -> Location:
        """Return the file and pointer of `key`; in tokenizer_config.json if it is absent."""
        return (
            self.entries[key].location
            if key in self.entries
            else Location(TOKENIZER_CONFIG).join_path(key)
        )

    def get_option_state(self, option: str) -> str:
        """Return `absent`, `null`, `true`, `false` or `other` for the config key `option`."""
        if option not in self.entries:
            return "absent"
        value = self.get(option)
        return "null" if value is None else str(value).lower() if type(value) is bool else "other"

    @property
    def template_files(self) -> list[str]:
        """The chat template files that the release opens."""
        traits = self.traits
        return [
            name
            for name in self.model_files.template_files
            if (traits.reads_template_directory if "/" in name else traits.reads_template_file)
        ]

    @cached_property
    def roles(self) -> dict[str, DeclaredToken]:
        """The special tokens by key, in order of adding: `bos_token` etc., then custom ones."""
        defaults = self.cls.roles if self.cls else {}
        if pieces := self.generic_pieces:
            defaults = {**defaults, **pieces.roles}
        custom_roles = [key for key in defaults if key not in ROLES]
        if self.traits.any_key_names_a_token:
            is_overridden = self.traits.file_overrides_add_options and self.model_files.has_file(
                TOKENIZER
            )
            dropped = _BOOLEAN_OPTIONS if is_overridden else ()
            custom_roles += [
                k for k in self.entries if k.endswith("_token") and k not in (*ROLES, *dropped)
            ]
        roles = {}
        for name in (*ROLES, *(custom_roles if self.traits.any_key_names_a_token else ())):
            if name in self.entries:
                is_token = isinstance(self.get(name), str) or is_tagged(self.get(name))
                token = read_token(*self.entries[name]) if is_token else None
            else:
                token = self._create_default_token(defaults.get(name), name)
            if token:
                roles[name] = token
        for table in self.lists.tables:
            roles.update(read_named_tokens(*table))
        return roles

    def _create_default_token(self, content: str | None, key: str) -> DeclaredToken | None:
        if content is None:
            return None
        return DeclaredToken(
            content, self.get_location(key), is_bare_string=True, is_class_default=True
        )

    @cached_property
    def lists(self) -> TokenLists:
        """The merged `additional_special_tokens` and `extra_special_tokens` of the configs."""
        # A SentencePiece model's control pieces replace the constructor's list.
        drops_additional = self._converts_sentencepiece
        return merge_token_lists(self.config, self.token_map, self.traits, drops_additional)

    @property
    def listed(self) -> list[ConfigEntry] | None:
        """The unnamed special tokens that the files list, or None if they give no list."""
        return self.lists.additional if self.lists.extra is None else self.lists.extra

    @property
    def _converts_sentencepiece(self) -> bool:
        """Whether the class converts a `.model` file because tokenizer.json is absent."""
        names = list_vocabulary_files(self, self.cls) if self.cls and self.cls.recipes else ()
        has_model = any(
            name.endswith(".model") and self.model_files.has_file(name) for name in names
        )
        return has_model and not self.model_files.has_file(TOKENIZER)

    @property
    def generic_pieces(self) -> Pieces | None:
        """The SentencePiece model, if the class converts one and applies its settings."""
        if not (self.cls and self.cls.converts_generically) or self.model_files.has_file(TOKENIZER):
            return None
        document = self.model_files.target.get(list_vocabulary_files(self, self.cls)[0])
        is_valid = document and document.family is FileFamily.SENTENCEPIECE and not document.problem
        return read_pieces(document) if document and is_valid else None

    @property
    def sentinel_count(self) -> int:
        """`extra_ids`, for a class that has sentinels."""
        default = self.cls.sentinels if self.cls else None
        count = self.get("extra_ids", default)
        return max(count, 0) if default is not None and isinstance(count, int) else 0

    @property
    def adds_sentinels(self) -> bool:
        """Whether the class adds sentinel tokens.

        T5 adds them to a list that has none. ByT5, a Python class, only creates a missing list.
        """
        if self.lists.additional is None:
            return True
        return self.listed_sentinel_count == 0 and self.cls is not None and bool(self.cls.recipes)

    @property
    def listed_sentinel_count(self) -> int:
        """The number of `<extra_id_N>` tokens in `additional_special_tokens`."""
        return sum(SENTINEL_PREFIX in str(entry.value) for entry in self.lists.additional or ())

    @cached_property
    def extras(self) -> tuple[DeclaredToken, ...]:
        """The special tokens without a role."""
        listed = [token for entry in self.listed or () if (token := read_token(*entry))]
        if self.cls is None or self.lists.extra is not None:
            return tuple(listed)
        implied = list(self.cls.extras if self.listed is None else self.cls.forced_extras)
        if self.adds_sentinels:
            implied += build_sentinels(self.sentinel_count)
        defaults = filter(
            None, (self._create_default_token(content, ADDITIONAL) for content in implied)
        )
        return (*defaults, *listed) if self.cls.forced_extras_lead else (*listed, *defaults)

    @cached_property
    def declared(self) -> tuple[DeclaredToken, ...]:
        """The added tokens with a declared id, sorted by id. For a duplicate id the later wins."""
        config = self.model_files.tokenizer_config
        if config and config.added is not None:
            tokens: tuple[DeclaredToken, ...] = config.added
        else:
            model_files = self.model_files
            file_tokens = (
                model_files.file_tokens
                if model_files.tokenizer
                else iter_raw_added_tokens(model_files)
            )
            tokens = (*self._iter_added_tokens_file(), *filter(None, file_tokens))
        return _deduplicate_by_id(tokens)

    def _iter_added_tokens_file(self) -> Iterator[DeclaredToken]:
        """Yield the tokens of added_tokens.json, special if a config names them as such."""
        named = [t for role, t in self.roles.items() if role in ROLES and not t.is_class_default]
        is_list_visible = self.lists.extra is not None or not self.traits.takes_extra_as_list
        listed = self.extras if is_list_visible else ()
        special = {token.content for token in (*named, *listed) if not token.is_class_default}
        for token in self.model_files.added_tokens or ():
            is_special = token.content in special
            yield replace(
                token, special=is_special, normalized=not is_special, is_bare_string=False
            )
