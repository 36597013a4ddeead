"""BPE: start from characters, then merge neighbours in the order of the merge list."""

from collections.abc import Iterator
from functools import cached_property
from heapq import heappop, heappush

from msgspec import Struct

from tokspec.reference.errors import RandomDropoutError
from tokspec.reference.models.base import Model, ModelToken, assign_offsets, count_utf8_bytes
from tokspec.tokenizer import components as c


class Symbol(Struct):
    id: int
    size: int


class Merge(Struct):
    rank: int
    result: int


class BPE(Model):
    def __init__(self, options: c.BPE) -> None:
        super().__init__(options.vocab)
        self.options = options
        self.prefix = options.continuing_subword_prefix or ""
        self.suffix = options.end_of_word_suffix or ""

    @cached_property
    def ranks(self) -> dict[tuple[int, int], int]:
        """The merge rank by the ids of the two parts. A duplicate merge has its last rank."""
        vocab, merges = self.vocab, self.options.merges
        return {(vocab[left], vocab[right]): rank for rank, (left, right) in enumerate(merges)}

    def find_merge(self, left_id: int, right_id: int) -> Merge | None:
        """Return the merge of `left_id` and `right_id`, or None.

        The right part loses as many leading bytes as the prefix has.
        """
        if (rank := self.ranks.get((left_id, right_id))) is None:
            return None
        left, right = self.options.merges[rank]
        return Merge(
            rank, self.vocab[left + right.encode()[count_utf8_bytes(self.prefix) :].decode()]
        )

    def tokenize(self, word: str) -> list[ModelToken]:
        """Split `word` into characters and merge them, unless `ignore_merges` finds it whole."""
        if self.options.ignore_merges and not self.options.dropout and word in self.vocab:
            return [ModelToken(self.vocab[word], word, 0, count_utf8_bytes(word))]
        symbols = list(self._iter_symbols(word))
        if self.options.dropout != 1:
            symbols = self._apply_merges(symbols)
        return list(
            assign_offsets((symbol.id, self.texts[symbol.id], symbol.size) for symbol in symbols)
        )

    def iter_lookup_keys(self, word: str) -> Iterator[str]:
        """Yield each character of `word` with the prefix or suffix that its index requires."""
        for index, char in enumerate(word):
            suffix = self.suffix if index == len(word) - 1 else ""
            yield (self.prefix if index else "") + char + suffix

    def _iter_symbols(self, word: str) -> Iterator[Symbol]:
        """Yield the initial symbols of `word`. Quirk: byte tokens precede a pending unknown."""
        pending_unknown: list[Symbol] = []
        for char, text in zip(word, self.iter_lookup_keys(word), strict=True):
            if text in self.vocab:
                yield from pending_unknown
                pending_unknown = []
                yield Symbol(self.vocab[text], count_utf8_bytes(char))
            elif self.options.byte_fallback and (byte_tokens := self.to_byte_tokens(text)):
                yield from (Symbol(self.vocab[token], 1) for token in byte_tokens)
            elif pending_unknown and self.options.fuse_unk:
                pending_unknown[0].size += count_utf8_bytes(char)
            elif self.options.unk_token is not None:
                yield from pending_unknown
                pending_unknown = [
                    Symbol(self.get_unk_id(self.options.unk_token), count_utf8_bytes(char))
                ]
        yield from pending_unknown

    def _apply_merges(self, symbols: list[Symbol]) -> list[Symbol]:
        """Merge `symbols` one pair at a time: the lowest rank first, then the leftmost."""
        nodes = dict(enumerate(symbols))
        next_index = {index: index + 1 for index in nodes}
        previous_index = {index: index - 1 for index in nodes}
        queue: list[tuple[int, int, int]] = []

        def find_merge_at(left: int) -> Merge | None:
            """Return the merge of the symbol at index `left` with the next symbol, or None."""
            if left in nodes and next_index[left] in nodes:
                return self.find_merge(nodes[left].id, nodes[next_index[left]].id)
            return None

        def enqueue_merge(left: int) -> None:
            if merge := find_merge_at(left):
                heappush(queue, (merge.rank, left, merge.result))

        for index in nodes:
            enqueue_merge(index)
        if queue and self.options.dropout:
            raise RandomDropoutError
        while queue:
            _, left, result = heappop(queue)
            merge = find_merge_at(left)
            if merge and merge.result == result:  # otherwise an earlier merge took a part
                right = next_index[left]
                nodes[left] = Symbol(result, nodes[left].size + nodes.pop(right).size)
                next_index[left] = next_index[right]
                previous_index[next_index[right]] = left
                enqueue_merge(previous_index[left])
                enqueue_merge(left)
        return list(nodes.values())
