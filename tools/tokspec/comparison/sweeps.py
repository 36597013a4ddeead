"""Texts that probe how a tokenizer classifies Unicode characters."""

import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby

CHARACTERS_PER_TEXT = 128
_MAX_UNSAMPLED_RUN_LENGTH = 256
_RUN_PREFIX_LENGTH = 32
_PLANE_2_START = "\U00020000"


def iter_category_runs(category: Callable[[str], str]) -> Iterator[list[str]]:
    """Yield all characters, in runs of consecutive code points with the same `category`."""
    code_points = chain(range(0xD800), range(0xE000, sys.maxunicode + 1))
    return (list(run) for _, run in groupby(map(chr, code_points), key=category))


def iter_sweep_characters() -> Iterator[str]:
    """Yield every character, but only a sample of long runs (ideographs, unassigned blocks)."""
    for run in iter_category_runs(unicodedata.category):
        if len(run) <= _MAX_UNSAMPLED_RUN_LENGTH:
            yield from run
        else:
            # Newer versions of Unicode add whole blocks, of 16 or more, to the first two planes.
            step = 16 if run[0] < _PLANE_2_START else 512
            yield from dict.fromkeys([*run[:_RUN_PREFIX_LENGTH], *run[::step], run[-1]])


def iter_probe_texts(
    characters: Iterable[str], per_text: int = CHARACTERS_PER_TEXT
) -> Iterator[tuple[str, str]]:
    """Yield (first character, text) for each batch of `per_text` of `characters`.

    The text has each character between letters, after a digit and after punctuation.
    """
    character_list = list(characters)
    for start in range(0, len(character_list), per_text):
        batch = character_list[start : start + per_text]
        yield batch[0], "".join(f"a{char}a 1{char}!{char}'s\n" for char in batch)
