"""Tokens as the config files of a model directory declare them."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import Any

import msgspec

from tokspec.files.pointers import build_pointer

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
get_flag_values = attrgetter(*FLAGS)
TYPE_TAG = "AddedToken"


class Location(msgspec.Struct, frozen=True, gc=False):
    file: str
    pointer: str = ""

    def join_path(self, *steps: str | int) -> "Location":
        """Return this location with the keys and indexes `steps` appended to its JSON pointer."""
        return Location(self.file, self.pointer + build_pointer(*steps))


class DeclaredToken(msgspec.Struct, frozen=True, gc=False):
    content: str
    location: Location
    id: int | None = None  # as declared, which is not always the id that it gets
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = True
    is_bare_string: bool = False  # written as a bare string, so the class chooses its flags
    is_class_default: bool = False  # no file declares it: it is a default of the tokenizer class

    @property
    def flags(self) -> dict[str, bool]:
        """The boolean `AddedToken` options, such as `lstrip`, by name."""
        return dict(zip(FLAGS, get_flag_values(self), strict=True))


def read_token(
    value: Any, location: Location, declared_id: int | None = None
) -> DeclaredToken | None:
    """Parse `value` as a string or token object. Return None otherwise: no reader accepts it."""
    if isinstance(value, str):
        return DeclaredToken(value, location, declared_id, is_bare_string=True)
    if not isinstance(value, dict) or not isinstance(content := value.get("content", ""), str):
        return None
    single_word, lstrip, rstrip, normalized, special = map(bool, map(value.get, FLAGS))
    normalized = normalized if "normalized" in value else not special
    return DeclaredToken(
        content, location, declared_id, single_word, lstrip, rstrip, normalized, special
    )


def read_tokens(values: Any, location: Location) -> tuple[DeclaredToken, ...]:
    """Return the token strings and objects in the list `values`, skipping invalid entries."""
    if not isinstance(values, list):
        return ()
    tokens = (read_token(value, location.join_path(index)) for index, value in enumerate(values))
    return tuple(token for token in tokens if token)


def read_named_tokens(
    values: Mapping[str, Any], location: Location
) -> Iterator[tuple[str, DeclaredToken]]:
    """Yield (key, token) for each of `values` that is a token string or object."""
    for name, value in values.items():
        if token := read_token(value, location.join_path(name)):
            yield name, token


def is_tagged(value: Any) -> bool:
    """Return whether `value` has `"__type": "AddedToken"`, so that transformers deserializes it."""
    return isinstance(value, dict) and value.get("__type") == TYPE_TAG


def parse_declared_id(key: str) -> int | None:
    """Parse `key` of `added_tokens_decoder` with Python's `int`, or return None."""
    try:
        return int(key)
    except ValueError:
        return None
