"""Unigram: select the segmentation of a word with the highest total score."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from msgspec import Struct

from tokspec.reference.errors import UnkIdMissingError
from tokspec.reference.models.base import Model, ModelToken, count_utf8_bytes
from tokspec.tokenizer import components as c

UNK_PENALTY = 10.0


class PathNode(Struct):
    """The last token of the best path to some position."""

    start: int
    id: int
    total: float


class Unigram(Model):
    def __init__(self, options: c.Unigram) -> None:
        super().__init__(options.vocab)
        self.options = options

    @cached_property
    def unk_score(self) -> float:
        """The score of an unknown character: the lowest piece score minus `UNK_PENALTY`."""
        return min(self.options.scores, default=0) - UNK_PENALTY

    def id_to_token(self, token_id: int) -> str | None:
        pieces = self.options.pieces
        return pieces[token_id] if token_id < len(pieces) else None

    def tokenize(self, word: str) -> list[ModelToken]:
        """Return the best-scoring tokens of `word`. Unknown text becomes bytes or `unk_id`."""
        tokens = []
        start = 0
        for text in self._fuse_unknown(self._find_best_path(word)):
            end = start + count_utf8_bytes(text)
            if text in self.vocab:
                tokens.append(ModelToken(self.vocab[text], text, start, end))
            elif self.options.byte_fallback and (byte_tokens := self.to_byte_tokens(text)):
                tokens += (
                    ModelToken(self.vocab[token], token, start, end) for token in byte_tokens
                )
            else:
                tokens.append(ModelToken(self._require_unk_id(), text, start, end))
            start = end
        return tokens

    def _find_best_path(self, word: str) -> list[tuple[int, str]]:
        """Return the best segmentation of `word`. On a tie, the longer last token wins."""
        best: dict[int, PathNode] = {}
        for start in range(len(word)):
            prefix_score = best[start].total if start else 0.0
            for end, token_id, score in self._iter_candidates(word, start):
                total = prefix_score + score
                if end not in best or total > best[end].total:
                    best[end] = PathNode(
                        start, self._require_unk_id() if token_id is None else token_id, total
                    )
        path = []
        end = len(word)
        while end:
            step = best[end]
            path.append((step.id, word[step.start : end]))
            end = step.start
        return path[::-1]

    def _iter_candidates(self, word: str, start: int) -> Iterator[tuple[int, int | None, float]]:
        """Yield (end, id, score) of each piece at `start`. An unknown character has id None."""
        for end in self.lexicon.find_match_ends(word, start):
            token_id = self.vocab[word[start:end]]
            yield end, token_id, self.options.scores[token_id]
        if word[start] not in self.vocab:
            yield start + 1, None, self.unk_score

    def _fuse_unknown(self, path: list[tuple[int, str]]) -> Iterator[str]:
        """Yield the tokens of `path`, fusing runs with the unknown id, even literal ones."""
        for token_id, run in groupby(path, key=lambda step: step[0]):
            texts = [text for _, text in run]
            yield from ["".join(texts)] if token_id == self.options.unk_id else texts

    def _require_unk_id(self) -> int:
        if self.options.unk_id is None:
            raise UnkIdMissingError
        return self.options.unk_id
