"""Parse BPE merges. They are validated in bulk, and iterated only to locate an error."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

from msgspec import Raw

from tokspec.files.cache import cached_across_targets
from tokspec.files.merge_table import HEADER, MergeTable, build_merge_table, split_merge_lines
from tokspec.files.model_lists import iter_merge_parts
from tokspec.formatting import quote_text
from tokspec.tokenizer.components import BPE
from tokspec.tokenizer.nodes import JsonNode, ParseError, describe_json_value
from tokspec.tokenizer.vocabulary import as_array, try_decode


class Merges(Sequence[tuple[str, str]]):
    """Merge pairs in rank order, stored as a flat list because tuples cost more than parsing."""

    def __init__(
        self,
        parts: list[str] | Raw,
        file_indexes: Sequence[int] | None = None,
        table: MergeTable | None = None,
    ) -> None:
        """Store `parts`, the alternating left and right tokens of the merges.

        If `table` is given, `parts` may stay raw JSON until a pair is accessed.
        """
        self._source = parts
        self._table = table
        self._length = len(table.merged_ids) if table else len(parts) // 2
        # in the file, which may have headers
        self.file_indexes = file_indexes or range(self._length)

    @cached_property
    def _parts(self) -> list[str]:
        """The alternating left and right tokens, decoded from raw JSON on first use."""
        source = self._source
        return (
            list(chain.from_iterable(iter_merge_parts(source)))
            if isinstance(source, Raw)
            else source
        )

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return self._parts[2 * index], self._parts[2 * index + 1]

    def __iter__(self) -> Iterator[tuple[str, str]]:
        parts = iter(self._parts)
        return zip(parts, parts, strict=True)

    def __len__(self) -> int:
        return self._length

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Merges):
            return self._source == other._source or self._parts == other._parts
        return isinstance(other, Sequence) and list(self) == list(other)

    def get_table(self, vocab: Mapping[str, int]) -> MergeTable | None:
        """Return the merge table, or None if `vocab` lacks a part or the result of a merge."""
        if self._table is None or self._table.vocab is not vocab:
            self._table = build_merge_table([self._parts], vocab)
        return self._table

    def may_have_duplicates(self, vocab: Mapping[str, int], prefix: str) -> bool:
        """Return False only if a fast check proves that no merge is repeated."""
        table = None if prefix else self.get_table(vocab)
        return table is None or table.has_duplicates

    def find_out_of_vocab_ranks(self, vocab: Mapping[str, int]) -> list[int]:
        """Return the ranks of the merges whose parts or result are not in `vocab`."""
        if self.get_table(vocab):
            return []
        tokens = ((left, right, left + right) for left, right in self)
        return [
            rank for rank, triple in enumerate(tokens) if not all(map(vocab.__contains__, triple))
        ]


def as_merges(pairs: Sequence[tuple[str, str]]) -> Merges:
    return pairs if isinstance(pairs, Merges) else Merges(list(chain.from_iterable(pairs)))


def find_unmerged_tokens(model: BPE) -> list[str]:
    """Return the tokens of `model` that no merge produces, sorted by id."""
    prefix, sequential_tokens = model.continuing_subword_prefix, model.sequential_tokens
    if (
        sequential_tokens
        and not prefix
        and (table := as_merges(model.merges).get_table(model.vocab))
    ):
        return [sequential_tokens[id_] for id_ in table.unmerged_ids]
    merge_results = set(compute_merge_results(model.merges, prefix))
    return sorted(filterfalse(merge_results.__contains__, model.vocab), key=model.vocab.__getitem__)


def compute_merge_results(merges: Sequence[tuple[str, str]], prefix: str | None) -> list[str]:
    """Return the result of each of `merges`. The right part loses as many bytes as `prefix` has."""
    prefix_size = len((prefix or "").encode())
    return [
        left
        + (right.encode()[prefix_size:].decode(errors="surrogateescape") if prefix_size else right)
        for left, right in merges
    ]


def read_merges(node: JsonNode) -> Merges:
    """Parse `model.merges` in `node`: either all pairs or all "left right" strings."""
    if isinstance(node.parsed, MergeTable):
        return _create_lazy_merges(node.value, node.parsed)
    if (pairs := try_decode(node, list[tuple[str, str]])) is not None:
        return as_merges(pairs)
    if (lines := try_decode(node, list[str])) is not None:
        file_indexes = None
        if HEADER in "".join(lines):
            file_indexes = [
                index for index, line in enumerate(lines) if not line.startswith(HEADER)
            ]
            lines = [lines[index] for index in file_indexes]
        if (merges := split_merges(lines, file_indexes)) is not None:
            return merges
    raise _build_malformed_merge_error(as_array(node))


@cached_across_targets
def _create_lazy_merges(raw: Raw, table: MergeTable) -> Merges:
    """Return one object for equal merges, so that `raw` is decoded at most once."""
    return Merges(raw, table=table)


def split_merges(lines: list[str], file_indexes: Sequence[int] | None = None) -> Merges | None:
    """Return the merges of the "left right" strings `lines`, or None if one is malformed."""
    parts = split_merge_lines(lines)
    return None if parts is None else Merges(parts, file_indexes)


def _build_malformed_merge_error(node: JsonNode) -> ParseError:
    """Return the error for the merges that lack the list's majority form, string or pair."""

    def is_line(merge: Any) -> bool:
        return isinstance(merge, str) and (merge.count(" ") == 1 or merge.startswith(HEADER))

    def is_pair(merge: Any) -> bool:
        return isinstance(merge, list) and [type(part) for part in merge] == [str, str]

    as_lines = 2 * sum(isinstance(merge, str) for merge in node.value) > len(node.value)
    is_valid = is_line if as_lines else is_pair
    invalid_indexes = [index for index, merge in enumerate(node.value) if not is_valid(merge)]
    form = "a string with exactly one space" if as_lines else "an array of two strings"
    actual = describe_json_value(node.value[invalid_indexes[0]])
    reason = f"each merge in this list must be {form}, not {actual}"
    return ParseError(
        "malformed-merge", (node / invalid_indexes[0]).pointer, reason, len(invalid_indexes)
    )


def check_merges(
    node: JsonNode, merges: Merges, vocab: Mapping[str, int], prefix: str | None
) -> None:
    """Raise `ParseError` if a part or the result of one of `merges` is not in `vocab`.

    A right part shorter than `prefix`, the `continuing_subword_prefix`, is an error too.
    """
    prefix_size = len((prefix or "").encode())
    if not prefix_size and merges.get_table(vocab):
        return
    merge_results = compute_merge_results(merges, prefix)
    invalid_indexes = [
        rank
        for rank, ((left, right), token) in enumerate(zip(merges, merge_results, strict=True))
        if not (left in vocab and right in vocab and token in vocab)
        or (prefix_size and len(right.encode()) < prefix_size)
    ]
    if not invalid_indexes:
        return
    (left, right), token = merges[invalid_indexes[0]], merge_results[invalid_indexes[0]]
    panic = False
    if left not in vocab or right not in vocab:
        problem = (
            f"uses {quote_text(right if left in vocab else left)}, which is not in the vocabulary"
        )
    elif len(right.encode()) < prefix_size:
        problem, panic = (
            f"has a right part shorter than the prefix {quote_text(prefix or '')}",
            True,
        )
    else:
        problem = f"produces {quote_text(token)}, which is not in the vocabulary"
        max_token_size = max(len(entry.encode()) for entry in vocab)
        panic = len(token.encode(errors="surrogateescape")) > max_token_size
    reason = f"the merge of {quote_text(left)} and {quote_text(right)} {problem}"
    pointer = f"{node.pointer}/merges/{merges.file_indexes[invalid_indexes[0]]}"
    error = ParseError("merge-not-in-vocab", pointer, reason, len(invalid_indexes), panic)
    error.merge_indexes = [merges.file_indexes[rank] for rank in invalid_indexes]
    raise error.copy_without_traceback()
