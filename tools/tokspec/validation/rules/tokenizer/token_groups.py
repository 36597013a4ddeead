"""Group tokens by their adjacent character classes, which decide where a pipeline splits."""

import functools
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product

from tokspec.files.cache import cached_across_targets
from tokspec.tokenizer.token_codec import TokenCodec

_CLASSES = {"a": string.ascii_lowercase, "A": string.ascii_uppercase, "0": string.digits}
_CLASSES |= {".": string.punctuation, " ": " \t", "n": "\r\n"}
_CLASS_BY_BYTE = {ord(char): ord(name) for name, chars in _CLASSES.items() for char in chars}
_CLASS_TABLE = bytes(_CLASS_BY_BYTE.get(byte, ord("?") if byte else 0) for byte in range(256))
_ASCII_SHAPES = [a + b for a, b in product(_CLASSES, repeat=2)] + ["000", "0000"]


def iter_ascii_groups(codec: TokenCodec, tokens: tuple[str, ...]) -> Iterator[Iterable[str]]:
    """Yield a lazy group of `tokens` for each sequence of ASCII character classes."""
    classes = _encode_character_classes(codec, tokens)
    for shape in _ASCII_SHAPES:
        yield (tokens[index] for index in _iter_matching_indexes(classes, shape.encode()))


@cached_across_targets
def group_by_script(codec: TokenCodec, tokens: tuple[str, ...]) -> Iterable[list[str]]:
    """Group the non-ASCII `tokens` of several characters by their adjacent character classes.

    Single characters are skipped: they are often in a vocabulary only to cover an alphabet.
    """
    groups = defaultdict(list)
    for token in tokens:
        if token.removeprefix(codec.space).isascii():
            continue
        text = codec.to_text(token)
        if not text.isascii() and len(text.strip()) > 1:
            for shape in dict.fromkeys(pairwise(map(_classify_character, text))):
                groups[shape].append(token)
    return groups.values()


def get_script(char: str) -> str:
    """Return the first word of the Unicode name of `char`, such as "LATIN", as its script."""
    return unicodedata.name(char, "").partition(" ")[0]


@functools.cache
def _classify_character(char: str) -> str:
    """Return the general category, script and decomposition type of `char` as one key."""
    category = unicodedata.category(char)
    script = get_script(char) if category[0] in "LM" else ""
    parts = unicodedata.decomposition(char)
    return f"{category} {script} {'compatible' if '<' in parts else bool(parts)} {char.isascii()}"


@cached_across_targets
def _encode_character_classes(codec: TokenCodec, tokens: tuple[str, ...]) -> bytes:
    """Return the class of each byte of `tokens`, NUL-delimited, for a fast `bytes.find`."""
    joined = "\0".join(["", *tokens, ""])
    if joined.count("\0") > len(tokens) + 1:
        joined = "\0".join(["", *(token.replace("\0", "\1") for token in tokens), ""])
    rewrites = [(codec.space, " "), (codec.to_token_string("\n"), "\n")]
    rewrites += [("\0" + codec.prefix, "\0"), (codec.suffix + "\0", "\0")]
    for old, new in rewrites:
        if old.count("\0") == new.count("\0"):
            joined = joined.replace(old, new)
    return joined.encode().translate(_CLASS_TABLE)


def _iter_matching_indexes(classes: bytes, shape: bytes) -> Iterator[int]:
    """Yield the index of each token in `classes` that contains `shape`."""
    index, position = -1, 0
    while (offset := classes.find(shape, position)) >= 0:
        index += classes.count(0, position, offset)
        position = classes.index(0, offset)
        yield index
