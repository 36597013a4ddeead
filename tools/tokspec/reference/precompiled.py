"""The Precompiled normalizer: SentencePiece's rules, applied to one grapheme cluster at a time."""

from collections.abc import Iterator

from tokspec.reference.piece import Edit
from tokspec.reference.unicode.graphemes import split_graphemes
from tokspec.tokenizer.charsmap import Charsmap

LONG_CLUSTER_BYTES = 6


def compute_precompiled_edits(blob: bytes, text: str) -> list[Edit] | None:
    """Return the edits of the charsmap `blob` for `text`, or None if no rule applies."""
    chunks = list(_iter_replacements(Charsmap(blob), text))
    if all(new is None for _, new in chunks):
        return None
    edits: list[Edit] = []
    for old, rule in chunks:
        new = old if rule is None else rule
        edits += (Edit(char, int(index < len(old))) for index, char in enumerate(new))
        # The last edit consumes the remainder. Quirk: with no edit yet, later spans shift left.
        if edits:
            edits[-1] = Edit(edits[-1].text, edits[-1].consumed_count + len(old[len(new) :]))
    return edits


def _iter_replacements(charsmap: Charsmap, text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each chunk of `text` with its replacement, or with None.

    A short cluster is replaced entirely by the rule for its shortest prefix that has one.
    """
    for cluster in split_graphemes(text):
        short = len(cluster.encode()) < LONG_CLUSTER_BYTES
        if short and (new := charsmap.transform(cluster)) is not None:
            yield cluster, new
        else:
            yield from ((char, charsmap.transform(char)) for char in cluster)
