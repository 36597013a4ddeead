"""Parse vocab.json, vocab.txt and merges.txt. The document must have no `problem`."""

from collections.abc import Sequence

import msgspec

from tokspec.files.cache import cached
from tokspec.files.documents import Document
from tokspec.files.merge_table import HEADER
from tokspec.tokenizer.merges import Merges, split_merges


class MergesTxt(msgspec.Struct, frozen=True):
    pairs: Merges
    lines: Sequence[int]  # of each pair, from 1
    malformed_lines: list[int]


@cached()
def parse_vocab_json(document: Document) -> dict[str, int] | None:
    """Return the token-to-id map in `document`, or None (Wav2Vec2 nests one map per language)."""
    table = document.value
    if isinstance(table, dict) and set(map(type, table.values())) <= {int}:
        return table
    return None


@cached()
def parse_vocab_txt(document: Document) -> list[str]:
    """Return the lines of `document`. A token's id is its index, and the last duplicate wins."""
    return split_text_lines(document)


@cached()
def parse_merges_txt(document: Document) -> MergesTxt:
    """Parse `document` as tokenizers does: each line but `#version` has two parts and one space."""
    lines = split_text_lines(document)
    start = int(lines[0].startswith(HEADER))
    if document.data.count(HEADER.encode()) == start and (pairs := split_merges(lines[start:])):
        return MergesTxt(pairs, range(start + 1, len(lines) + 1), [])
    parts = {n: line.split(" ") for n, line in enumerate(lines, 1) if not line.startswith(HEADER)}
    numbers = [number for number in parts if len(parts[number]) == 2]
    malformed = [number for number in parts if len(parts[number]) != 2]
    return MergesTxt(Merges([part for n in numbers for part in parts[n]]), numbers, malformed)


def split_text_lines(document: Document) -> list[str]:
    """Return the lines of the UTF-8 `document`, split only at LF and CRLF."""
    text = document.data.decode("utf-8").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")
