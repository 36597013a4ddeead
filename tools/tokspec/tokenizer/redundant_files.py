"""Detect vocabulary files that only duplicate tokenizer.json, and so need no parsing."""

from collections.abc import Mapping, Sequence

import msgspec

from tokspec.files.cache import cached_across_targets
from tokspec.files.documents import Document
from tokspec.files.merge_table import HEADER
from tokspec.files.targets import Target
from tokspec.tokenizer import components as c
from tokspec.tokenizer import get_parse_result

REDUNDANT_FILES = ("vocab.json", "merges.txt")


def has_exact_copies(target: Target) -> bool:
    """Return whether `target`'s vocab.json and merges.txt are bytewise what tokenizers saves."""
    document, vocab, merges = map(target.get, ("tokenizer.json", *REDUNDANT_FILES))
    if not (document and vocab and merges and (file := get_parse_result(document).file)):
        return False
    model = file.model
    if not isinstance(model, c.BPE) or not model.merges or model.continuing_subword_prefix:
        return False
    return _matches_saved_files(vocab, merges, model.vocab, model.merges)


@cached_across_targets
def _matches_saved_files(
    vocab: Document, merges: Document, ids: Mapping[str, int], pairs: Sequence[tuple[str, str]]
) -> bool:
    """Return whether tokenizers saves `ids` as the file `vocab`, and `pairs` as `merges`."""
    if vocab.data != msgspec.json.encode(ids):
        return False
    text = "\n".join([f"{HEADER}: 0.2", *map(" ".join, pairs), ""])
    # A token that contains one of these delimiters would not survive a round trip.
    line_count = len(pairs) + 1
    delimiter_counts = [
        merges.data.count(delimiter.encode()) for delimiter in (" ", "\n", "\r", HEADER)
    ]
    return delimiter_counts == [line_count, line_count, 0, 1] and merges.data == text.encode()
