"""The table of config keys that hold token ids, and a walk over their values."""

import enum
import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tokspec.tokenizer.configs import ModelConfig
from tokspec.tokenizer.declared_tokens import Location


class IdKind(enum.Enum):
    """What an id must agree with."""

    ROLE = enum.auto()  # the tokenizer's token for the role, such as `pad_token`
    PLACEHOLDER = enum.auto()  # the token that the processor writes for the role
    NAMED = enum.auto()  # the token of a fixed name, if the tokenizer has it
    ROW = enum.auto()  # any token, or any spare row of the embedding


class IdKey(NamedTuple):
    # Matches the path of an integer in a config: the key, then "/" and each index or member name.
    pattern: str
    kind: IdKind
    subject: str = ""  # the role or token; `\\1` is the pattern's first group


class DeclaredId(NamedTuple):
    value: int
    location: Location
    key: str
    kind: IdKind
    subject: str


# The first match applies. Other keys, such as a codec's ids, are not the tokenizer's.
ID_KEYS = (
    IdKey(r"(bos|eos|pad|sep|mask)_token_id(?:/\d+)?", IdKind.ROLE, r"\1_token"),
    IdKey(r"forced_(eos)_token_id(?:/\d+)?", IdKind.ROLE, r"\1_token"),
    IdKey(
        r"((?:image|video|audio|vision)(?:_start|_end)?|[be]o[ia])_token_(?:id|index)",
        IdKind.PLACEHOLDER,
        r"\1_token",
    ),
    # Whisper
    IdKey(r"lang_to_id/(.+)", IdKind.NAMED, r"\1"),
    IdKey(r"task_to_id/(.+)", IdKind.NAMED, r"<|\1|>"),
    IdKey(r"no_timestamps_token_id", IdKind.NAMED, "<|notimestamps|>"),
    IdKey(r"prev_sot_token_id", IdKind.NAMED, "<|startofprev|>"),
    IdKey(r"decoder_start_token_id(?:/\d+)?", IdKind.NAMED, "<|startoftranscript|>"),
    # SeamlessM4T, and Qwen's omni models
    IdKey(r"text_decoder_lang_to_code_id/(.+)", IdKind.NAMED, r"__\1__"),
    IdKey(r"(im_start|im_end)_token_id", IdKind.NAMED, r"<|\1|>"),
    IdKey(r"(?:forced_bos|question|user|system|assistant|timestamp)_token_id", IdKind.ROW),
    IdKey(r"(?:begin_)?suppress_tokens/\d+", IdKind.ROW),
    IdKey(r"(?:bad|force)_words_ids(?:/\d+)+", IdKind.ROW),
    IdKey(r"forced_decoder_ids/\d+/1", IdKind.ROW),
    IdKey(r"sequence_bias/\d+/0/\d+", IdKind.ROW),
)
_ID_KEY_HINT = re.compile(r"token|_ids?$|bias")
_MAX_VALUE_DEPTH = 3


def iter_declared_ids(config: ModelConfig) -> Iterator[DeclaredId]:
    """Yield each id in the text sections of `config` that is under a key of `ID_KEYS`."""
    for section in config.sections:
        for key in filter(_ID_KEY_HINT.search, section.values):
            for steps, value in _iter_integers(section.values[key], (key,)):
                path = "/".join(map(str, steps))
                for pattern, row in _compile_id_keys():
                    if match := pattern.fullmatch(path):
                        location = section.location.join_path(*steps)
                        yield DeclaredId(value, location, key, row.kind, match.expand(row.subject))
                        break


def find_placeholder_ids(config: ModelConfig | None) -> set[int]:
    """Return the ids in `config` for which the model may substitute its own vectors."""
    declared = iter_declared_ids(config) if config else ()
    return {entry.value for entry in declared if entry.kind is IdKind.PLACEHOLDER}


@functools.cache
def _compile_id_keys() -> list[tuple[re.Pattern[str], IdKey]]:
    return [(re.compile(row.pattern), row) for row in ID_KEYS]


def _iter_integers(
    value: Any, steps: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], int]]:
    """Yield each integer in the JSON `value`, with `steps` extended by its keys and indexes."""
    if type(value) is int:
        yield steps, value
    elif isinstance(value, list | dict) and len(steps) <= _MAX_VALUE_DEPTH:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _iter_integers(item, (*steps, step))
