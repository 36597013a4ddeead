"""BPE merges as integers, which are much cheaper to store and search than string pairs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, repeat
from operator import add, contains

HEADER = "#version"
_CHUNK_SIZE = 2000


class MergeTable:
    """Each merge, in rank order, as the id of the merged token and the length of its left part.

    Two different merges compare equal only if two tokens share an id.
    """

    def __init__(
        self, vocab: Mapping[str, int], merged_ids: list[int], split_offsets: list[int]
    ) -> None:
        self.vocab = vocab
        self.merged_ids = merged_ids
        self._split_offsets = split_offsets

    @cached_property
    def distinct_ids(self) -> set[int]:
        return set(self.merged_ids)

    @cached_property
    def unmerged_ids(self) -> list[int]:
        """The ids below the size of the vocabulary that no merge produces, ascending."""
        return list(filterfalse(self.distinct_ids.__contains__, range(len(self.vocab))))

    @cached_property
    def has_duplicates(self) -> bool:
        """Whether any merge occurs more than once."""
        if len(self.distinct_ids) == len(self.merged_ids):
            return False
        _, ids, split_offsets = self._sorted_by_id
        start = 0
        while start < len(ids):
            end = bisect_right(ids, ids[min(start + _CHUNK_SIZE, len(ids) - 1)])
            if len(set(zip(ids[start:end], split_offsets[start:end], strict=True))) < end - start:
                return True
            start = end
        return False

    def find_rank(self, merged_id: int, split_offset: int) -> int | None:
        """Return the rank of the last merge that forms `merged_id` at `split_offset`, or None."""
        ranks, ids, split_offsets = self._sorted_by_id
        candidates = range(bisect_left(ids, merged_id), bisect_right(ids, merged_id))
        return next(
            (
                ranks[index]
                for index in reversed(candidates)
                if split_offsets[index] == split_offset
            ),
            None,
        )

    @cached_property
    def _sorted_by_id(self) -> tuple[Sequence[int], list[int], list[int]]:
        """The ranks, ids and split offsets sorted by id, which is the order after training."""
        ids, ranks = sorted(self.merged_ids), range(len(self.merged_ids))
        if ids == self.merged_ids:
            return ranks, ids, self._split_offsets
        by_id = sorted(ranks, key=self.merged_ids.__getitem__)
        return by_id, ids, list(map(self._split_offsets.__getitem__, by_id))


class _MergedIdLookup:
    """Looks up the ids of merged tokens.

    Training gives merges consecutive ids, and comparing a slice is faster than dictionary lookups.
    """

    def __init__(self, vocab: Mapping[str, int]) -> None:
        self._vocab = vocab

    @cached_property
    def _tokens_and_ids(self) -> tuple[list[str], list[int]]:
        return list(self._vocab), list(self._vocab.values())

    def get_ids(self, lefts: list[str], rights: list[str]) -> Iterable[int]:
        """Return the id of each token `left + right`. A missing one raises `KeyError`."""
        first, last = (self._vocab[lefts[end] + rights[end]] for end in (0, -1))
        if last - first == len(lefts) - 1:
            tokens, ids = self._tokens_and_ids
            if tokens[first : last + 1] == list(map(add, lefts, rights)):
                return ids[first : last + 1]
        return map(self._vocab.__getitem__, map(add, lefts, rights))


def build_merge_table(batches: Iterable[list[str]], vocab: Mapping[str, int]) -> MergeTable | None:
    """Build a table from `batches` of alternating left and right parts.

    Return None if `vocab` lacks a part or a merged token.
    """
    used_parts: set[str] = set()
    merged_ids: list[int] = []
    split_offsets: list[int] = []
    lookup = _MergedIdLookup(vocab)
    for parts in filter(None, batches):
        used_parts.update(parts)
        lefts = parts[::2]
        split_offsets += map(len, lefts)
        try:
            merged_ids += lookup.get_ids(lefts, parts[1::2])
        except KeyError:
            return None
    return None if used_parts.difference(vocab) else MergeTable(vocab, merged_ids, split_offsets)


def split_merge_lines(lines: list[str]) -> list[str] | None:
    """Return the alternating left and right parts of `lines`.

    Return None if a line is a header or does not have exactly one space.
    """
    text = " ".join(lines)
    if HEADER in text and any(line.startswith(HEADER) for line in lines):
        return None
    parts = text.split(" ") if lines else []
    is_paired = len(parts) == 2 * len(lines) and all(map(contains, lines, repeat(" ")))
    return parts if is_paired else None
