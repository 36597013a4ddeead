"""Reference tokenizer for a few short texts: it skips the id-pair table and caches other tables."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from tokspec.files.cache import cached, cached_across_targets
from tokspec.files.merge_table import MergeTable
from tokspec.reference import Tokenizer
from tokspec.reference.added_tokens import AddedTokenMatcher, AddedTokens
from tokspec.reference.models.bpe import BPE, Merge
from tokspec.reference.piece import Piece, Span
from tokspec.reference.pipeline import Step, run_step
from tokspec.tokenizer import components as c
from tokspec.tokenizer.merges import as_merges

_MAX_CACHED_CHARACTERS = 128  # of a step's input, so that the cache stays small
_FrozenPiece = tuple[str, tuple[Span, ...], Span, int | None]


class FastBPE(BPE):
    """BPE that looks a merge up by its two token strings, if tokens and ids map one to one."""

    @cached_property
    def texts(self) -> dict[int, str]:
        """The token string of each id."""
        return _invert_vocab(self.vocab)

    @cached_property
    def _merge_table(self) -> MergeTable | None:
        """The table of merge ranks, or None if there is a subword prefix or tokens share an id."""
        is_exact = not self.prefix and len(self.texts) == len(self.vocab)
        return as_merges(self.options.merges).get_table(self.vocab) if is_exact else None

    def id_to_token(self, token_id: int) -> str | None:
        has_unique_ids = len(self.texts) == len(self.vocab)
        return self.texts.get(token_id) if has_unique_ids else super().id_to_token(token_id)

    def find_merge(self, left_id: int, right_id: int) -> Merge | None:
        if self._merge_table is None:
            return super().find_merge(left_id, right_id)
        left, right = self.texts[left_id], self.texts[right_id]
        if (merged_id := self.vocab.get(left + right)) is None:
            return None
        rank = self._merge_table.find_rank(merged_id, len(left))
        return None if rank is None else Merge(rank, merged_id)


@cached_across_targets
def _invert_vocab(vocab: Mapping[str, int]) -> dict[int, str]:
    return dict(zip(vocab.values(), vocab, strict=True))


class UnmergedBPE(FastBPE):
    """BPE that applies no merges. Its ids differ, but they decode to the same text."""

    def find_merge(self, left_id: int, right_id: int) -> None:
        return None


class _CachingTokenizer(Tokenizer):
    @cached_property
    def added(self) -> AddedTokens:
        """The added-token matcher, shared by tokenizers with the same tokens and normalizer."""
        normalizers = tuple(c.flatten_steps(self.file.normalizer))
        return _build_added_tokens(self.file.added_tokens, self.added_ids, normalizers)

    def run(self, pieces: list[Piece], step: Step) -> list[Piece]:
        length = sum(len(piece.text) for piece in pieces)
        if isinstance(step, AddedTokenMatcher) or length > _MAX_CACHED_CHARACTERS:
            return run_step(pieces, step)
        return _run_component(step, *((p.text, (*p.spans,), p.origin, p.added_id) for p in pieces))


@lru_cache(maxsize=2048)  # each release of a target, and each fine-tune, splits the same texts
def _run_component(step: c.Component, *pieces: _FrozenPiece) -> list[Piece]:
    """Return `pieces` after a normalizer or pre-tokenizer `step`. Callers must not mutate them."""
    thawed = [Piece(text, [*spans], origin, added_id) for text, spans, origin, added_id in pieces]
    return run_step(thawed, step)


@cached()
def _build_added_tokens(
    tokens: tuple[c.AddedToken, ...], ids: Mapping[str, int], normalizers: tuple[Any, ...]
) -> AddedTokens:
    """Return the cached matcher that finds the added `tokens` in text, given `normalizers`."""
    file = c.TokenizerFile(c.WordLevel({}, ""), normalizer=c.NormalizerSequence(normalizers))
    return AddedTokens(tokens, ids, Tokenizer(file).normalize)


def create_fast_tokenizer(file: c.TokenizerFile, bpe_class: type[BPE] = FastBPE) -> Tokenizer:
    """Return a reference tokenizer for `file` that uses `bpe_class` for a BPE model."""
    tokenizer = _CachingTokenizer(file)
    if isinstance(file.model, c.BPE):
        tokenizer.model = bpe_class(file.model)
    return tokenizer
