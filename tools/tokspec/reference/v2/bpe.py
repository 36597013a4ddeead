"""BPE in version 2.0, which may work on bytes, and keeps its symbols in the order of the text."""

from collections.abc import Iterator
from functools import cached_property

from tokspec.reference.models import bpe as classic
from tokspec.reference.models.base import ModelToken, count_utf8_bytes
from tokspec.tokenizer.byte_alphabet import CHAR_TO_BYTE, to_byte_level


class BPE(classic.BPE):
    def _iter_symbols(self, word: str) -> Iterator[classic.Symbol]:
        """Yield the symbols of `word` before merging: characters, fallback bytes or unknowns."""
        after_unknown = False
        for index, char in enumerate(word):
            text = (self.prefix if index else "") + char
            text += self.suffix if index == len(word) - 1 else ""
            ids = self._look_up_ids(text)
            is_fused = after_unknown and self.options.fuse_unk
            after_unknown = not ids
            if not ids and not is_fused and self.options.unk_token is not None:
                ids = [self.vocab[self.options.unk_token]]
            yield from (classic.Symbol(token_id, count_utf8_bytes(char)) for token_id in ids)

    def _look_up_ids(self, text: str) -> list[int]:
        """Return the id of `text`, or else the ids of its fallback bytes, or else []."""
        if text in self.vocab:
            return [self.vocab[text]]
        byte_tokens = self.to_byte_tokens(text) if self.options.byte_fallback else []
        return [self.vocab[token] for token in byte_tokens]


class ByteLevelBPE(BPE):
    """An entry stands for bytes, so that `é` and `你` are the entries `é` and `ä½ł`."""

    @cached_property
    def byte_level_vocab(self) -> dict[str, int]:
        """The vocabulary, with every token written entirely in the byte-level alphabet."""
        return {to_canonical_byte_level(token): token_id for token, token_id in self.vocab.items()}

    def tokenize(self, word: str) -> list[ModelToken]:
        word = to_byte_level(word)
        if self.options.ignore_merges and word in self.byte_level_vocab:
            return [ModelToken(self.byte_level_vocab[word], word, 0, count_utf8_bytes(word))]
        return super().tokenize(word)

    def _look_up_ids(self, text: str) -> list[int]:
        """Return the id of `text` as a list, or an empty list. There is no byte fallback."""
        token_id = self.byte_level_vocab.get(to_canonical_byte_level(text))
        return [] if token_id is None else [token_id]

    def id_to_token(self, token_id: int) -> str | None:
        token = super().id_to_token(token_id)
        return token and to_canonical_byte_level(token)


def to_canonical_byte_level(token: str) -> str:
    """Return `token` with each character outside the byte-level alphabet encoded as its UTF-8."""
    return "".join(char if char in CHAR_TO_BYTE else to_byte_level(char) for char in token)
