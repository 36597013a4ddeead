"""Typed access to the tokenizer metadata of a GGUF header."""

import enum
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count

from tokspec.files.cache import cached
from tokspec.files.gguf import SPLIT_NUMBER, GgufHeader, ValueType

ARCHITECTURE, NAME, TEMPLATE = "general.architecture", "general.name", "tokenizer.chat_template"


def format_gguf_key(name: str) -> str:
    return f"tokenizer.ggml.{name}"


MODEL, PRE, TOKENS, MERGES = map(format_gguf_key, ("model", "pre", "tokens", "merges"))
SCORES, TYPES, CHARSMAP = map(format_gguf_key, ("scores", "token_type", "precompiled_charsmap"))
ADD_BOS, ADD_EOS, ADD_SPACE = map(
    format_gguf_key, ("add_bos_token", "add_eos_token", "add_space_prefix")
)
# By role. Of two keys for one role, the later wins.
ID_KEYS = {
    role: tuple(format_gguf_key(f"{stem}_token_id") for stem in stems or [role])
    for role, *stems in (
        ("bos",),
        ("eos",),
        ("eot",),
        ("eom",),
        ("unk", "unknown"),
        ("sep", "seperator"),
        ("pad", "padding"),
        ("mask",),
        ("fim_pre", "fim_pre", "prefix"),
        ("fim_suf", "fim_suf", "suffix"),
        ("fim_mid", "fim_mid", "middle"),
        ("fim_pad",),
        ("fim_rep",),
        ("fim_sep",),
    )
}


class TokenType(enum.IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


# Tokens of these types are split out of the text before the model runs.
MATCHED_WHOLE = frozenset({TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED})


def format_token_type(code: int) -> str:
    """Return the name of the GGUF token type `code`, such as "user-defined", or its number."""
    is_known = code in list(TokenType)
    return TokenType(code).name.lower().replace("_", "-") if is_known else str(code)


class GgufVocabulary:
    """The tokenizer keys of a header. A key with the wrong value type is treated as missing."""

    def __init__(self, header: GgufHeader) -> None:
        self.header = header
        self.model, self.pre = self.get_string(MODEL), self.get_string(PRE)
        self.tokens: Sequence[str] = header.get(TOKENS, "string[]") or ()
        self.merges: Sequence[str] = header.get(MERGES, "string[]") or ()

    def has_key(self, key: str) -> bool:
        return key in self.header.values

    def get_string(self, key: str) -> str | None:
        """Return the string under `key` as llama.cpp reads it: up to its first NUL."""
        value: str | None = self.header.get(key, "string")
        return value and value.partition("\0")[0]

    def get_bool(self, key: str) -> bool | None:
        value: bool | None = self.header.get(key, "bool")
        return value

    def get_declared_id(self, role: str) -> tuple[str, int] | None:
        """Return the key and id that the header declares for `role`. The id may be out of range."""
        declared = ((key, self.header.get(key, "u32")) for key in reversed(ID_KEYS[role]))
        return next(((key, token_id) for key, token_id in declared if token_id is not None), None)

    @cached_property
    def types(self) -> Sequence[int]:
        """The type of each token, by id."""
        value = self.header.values.get(TYPES)
        is_usable = value and value.is_array and value.kind in (ValueType.I32, ValueType.U32)
        declared = value.content[: len(self.tokens)] if value and is_usable else ()
        return [*declared, *[TokenType.NORMAL.value] * (len(self.tokens) - len(declared))]

    @cached()
    def get_ids_of_type(self, token_type: TokenType) -> list[int]:
        types = self.types
        candidate_ids = (
            range(len(types)) if token_type is TokenType.NORMAL else self._non_normal_ids
        )
        return [token_id for token_id in candidate_ids if types[token_id] == token_type]

    @cached_property
    def _non_normal_ids(self) -> list[int]:
        return list(compress(count(), map(TokenType.NORMAL.value.__ne__, self.types)))

    @property
    def charsmap(self) -> bytes | None:
        """The bytes of `tokenizer.ggml.precompiled_charsmap`, or None."""
        value = self.header.values.get(CHARSMAP)
        is_bytes = value and value.type_name in ("u8[]", "i8[]")
        return value.content.tobytes() if value and is_bytes else None

    @property
    def is_later_shard(self) -> bool:
        """Whether this is a shard of a split GGUF file after the first, with no tokenizer."""
        return bool(self.header.get(SPLIT_NUMBER, "u16")) and not self.has_key(MODEL)

    @property
    def non_model_kind(self) -> str | None:
        """The file's kind if it is not a language model, such as an adapter or a projector."""
        architecture = self.get_string(ARCHITECTURE)
        kind = (
            architecture
            if architecture in ("clip", "controlvector")
            else self.get_string("general.type")
        )
        return None if self.has_key(MODEL) or kind == "model" else kind

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each token. A duplicate token has its last id."""
        return dict(zip(self.tokens, range(len(self.tokens)), strict=True))

    @cached_property
    def templates(self) -> dict[str, str]:
        """The default and the named chat templates, by key."""
        keys = (k for k in self.header.values if k == TEMPLATE or k.startswith(f"{TEMPLATE}."))
        return {key: source for key in keys if (source := self.get_string(key)) is not None}


def split_merge(merge: str) -> tuple[str, str] | None:
    """Split `merge` into its two parts. The left part may start with a space."""
    separator_index = merge.find(" ", 1)
    return None if separator_index < 0 else (merge[:separator_index], merge[separator_index + 1 :])


def format_merge(parts: tuple[str, str]) -> str:
    """Join `parts` as the converter does, which writes a space inside a part as `Ġ`."""
    return " ".join(part.replace(" ", "Ġ") for part in parts)
