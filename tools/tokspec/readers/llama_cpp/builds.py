"""The traits of each llama.cpp build, recorded from the real library by record_llama_cpp.py."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

DATA = Path(__file__).with_name("data")

# Defects that one build may reject and another may load.
GgufDefect = Literal[
    "empty-key",
    "repeated-token",
    "short-scores",
    "short-types",
    "default-id-out-of-range",
    "empty-charsmap",
    "bad-charsmap",
]


class GgufModelTraits(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a value of `tokenizer.ggml.model` means."""

    algorithm: str
    default_ids: dict[str, int] = {}  # by role
    first: str | None = None  # the role of the prepended token, unless a key disables it
    last: str | None = None
    always_frames: bool = False  # adds `first` and `last` regardless of the metadata keys
    adds_space: bool = False
    needs_merges: bool = False
    needs_byte_tokens: bool = False  # the load fails without them
    reads_pre: bool = False


class PreTokenizerTraits(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a value of `tokenizer.ggml.pre` means."""

    splitting: int | None  # an index into `Build.splittings`; None where it is not byte-level
    adds_bos: bool = False
    always_adds_bos: bool = False
    has_default_bos: bool = True
    ignores_merges: bool = False
    cleans_spaces: bool = False
    needs_merges: bool = True


class TokenTextEffect(msgspec.Struct, frozen=True, omit_defaults=True):
    """The effect of a token's text. Such a token is matched as a unit, whatever its type."""

    role: str | None = None  # unless a key gives that role
    stops: bool = False  # with or without the role


class StopTokenExemption(msgspec.Struct, frozen=True):
    token: str
    # with all of these in the vocabulary, it does not end generation
    required_tokens: list[str] = msgspec.field(name="beside")
    is_matched: bool


class NameEffect(msgspec.Struct, frozen=True, omit_defaults=True):
    """The effect if the value of `key` contains `part`. Only the first matching effect applies."""

    key: str
    part: str
    needs: list[str] = []  # without one of these tokens, the load fails
    lstrip: list[str] = []
    rstrip_all_but: list[str] | None = None


class Build(msgspec.Struct, frozen=True):
    version: Literal[1]
    name: str
    architectures: list[str]
    tensor_types: dict[int, tuple[int, int]]  # values in a block, and its bytes
    key_types: dict[str, list[str]]  # the accepted value types of each key that the build reads
    refuses: list[GgufDefect]
    models: dict[str, GgufModelTraits]
    pres: dict[str, PreTokenizerTraits]
    spellings: dict[str, TokenTextEffect]
    stopping_roles: list[str]
    stop_exceptions: list[StopTokenExemption]
    name_effects: list[NameEffect]
    split_texts: list[str]
    splittings: list[list[str]]  # for each split text, the bytes in each piece, as in "1 3 2"

    def get_piece_lengths(self, pre: PreTokenizerTraits) -> dict[str, list[int]]:
        """Return the byte length of each piece that `pre` gives for each split text."""
        rows = [] if pre.splitting is None else self.splittings[pre.splitting]
        return {
            text: list(map(int, row.split()))
            for text, row in zip(self.split_texts, rows, strict=False)
        }


def get_build_path(reader: str) -> Path:
    return DATA / f"{reader.replace('@', '-')}.json"


@cache
def load_build(reader: str) -> Build:
    """Return the recorded behaviour of the llama.cpp build `reader`."""
    return msgspec.json.decode(get_build_path(reader).read_bytes(), type=Build)
