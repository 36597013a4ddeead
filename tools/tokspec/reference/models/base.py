"""The base class and helpers of the four models."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from tokspec.reference.errors import DuplicateIdError, UnkNotInVocabError
from tokspec.reference.lexicon import Lexicon
from tokspec.tokenizer.byte_alphabet import format_byte_token


class ModelToken(Struct):
    id: int
    text: str
    start: int  # in UTF-8 bytes of the word, since a token may be part of a character
    end: int


class Model(ABC):
    def __init__(self, vocab: Mapping[str, int]) -> None:
        self.vocab = vocab

    @abstractmethod
    def tokenize(self, word: str) -> list[ModelToken]: ...

    @cached_property
    def lexicon(self) -> Lexicon:
        """The index that finds the vocabulary tokens that start at an index of a word."""
        return Lexicon(self.vocab)

    @cached_property
    def texts(self) -> dict[int, str]:
        """The token string of each id."""
        return {token_id: text for text, token_id in self.vocab.items()}

    @cached_property
    def _id_counts(self) -> Counter[int]:
        """The number of vocabulary tokens that have each id."""
        return Counter(self.vocab.values())

    def id_to_token(self, token_id: int) -> str | None:
        """Return the token of `token_id`, or None. Raise `DuplicateIdError` if it has several."""
        if self._id_counts[token_id] > 1:
            raise DuplicateIdError
        return self.texts.get(token_id)

    def get_unk_id(self, unk_token: str) -> int:
        """Return the id of `unk_token`, or raise `UnkNotInVocabError`."""
        if unk_token not in self.vocab:
            raise UnkNotInVocabError
        return self.vocab[unk_token]

    def to_byte_tokens(self, text: str) -> list[str]:
        """Return a token for each byte of `text`, or [] if any is not in the vocabulary."""
        tokens = [format_byte_token(byte) for byte in text.encode()]
        return tokens if all(token in self.vocab for token in tokens) else []


def count_utf8_bytes(text: str) -> int:
    return len(text.encode())


def assign_offsets(tokens: Iterable[tuple[int, str, int]]) -> Iterator[ModelToken]:
    """Yield `tokens`, given as (id, text, size), with consecutive byte offsets."""
    start = 0
    for token_id, text, token_size in tokens:
        yield ModelToken(token_id, text, start, start + token_size)
        start += token_size
