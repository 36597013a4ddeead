"""Added tokens, which are split out of the text before the model runs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy

from tokspec.reference.errors import (
    AddedTokensOverlapError,
    AmbiguousAddedTokenError,
    EmptyAddedTokenError,
)
from tokspec.reference.lexicon import Lexicon
from tokspec.reference.piece import Piece, Span
from tokspec.reference.unicode import WHITESPACE, WORD
from tokspec.tokenizer.components import AddedToken


class AddedTokens:
    def __init__(
        self, tokens: Iterable[AddedToken], ids: Mapping[str, int], normalize: Callable[[str], str]
    ) -> None:
        """Index `tokens` by their `ids`, and build matchers for raw and for normalized text."""
        entries = [(ids[token.content], token) for token in tokens if token.content]
        self.by_id = dict(entries)  # of several entries with one id, the last counts
        self.special = {token.content for _, token in entries if token.special}

        # What each id decodes to. Quirk: a normalized text outlives an entry that is replaced.
        self.texts = {token_id: token.content for token_id, token in entries}
        for token_id, token in entries:
            if token.normalized and (text := normalize(token.content)) != token.content:
                self.texts[token_id] = text

        raw: dict[str, list[int]] = {}
        normalized: dict[str, list[int]] = {}
        for token_id, token in self.by_id.items():
            if token.normalized:
                normalized.setdefault(self.texts[token_id], []).append(token_id)
            else:
                raw[token.content] = [token_id]
        self.raw = AddedTokenMatcher(raw, self.by_id)
        self.normalized = AddedTokenMatcher(normalized, self.by_id)


class AddedTokenMatcher:
    """Finds added tokens in one pass over the text: before the normalizer, or after it."""

    def __init__(self, ids: Mapping[str, list[int]], tokens: Mapping[int, AddedToken]) -> None:
        """`ids` maps each text to match to its token ids, and `tokens` maps an id to its token."""
        self.ids = ids
        self.tokens = tokens
        self.lexicon = Lexicon(ids)
        self.ignored_contents: Collection[str] = ()

    def copy_ignoring(self, contents: Collection[str]) -> "AddedTokenMatcher":
        """Return a copy that finds, and then discards, the matches of `contents`."""
        matcher = copy(self)
        matcher.ignored_contents = contents
        return matcher

    def split(self, piece: Piece) -> Iterator[Piece]:
        """Yield the added tokens in `piece`, with `added_id` set, and the text around them."""
        text = piece.text
        consumed = 0
        for start, end in self.iter_matches(text):
            token_id, *duplicate_ids = self.ids[text[start:end]]
            if duplicate_ids:
                raise AmbiguousAddedTokenError
            token = self.tokens[token_id]
            if token.content in self.ignored_contents:
                continue
            if token.single_word and is_adjacent_to_word(text, start, end):
                continue
            if token.lstrip:
                start = max(consumed, start - WHITESPACE.count_trailing(text[consumed:start]))
            if token.rstrip:
                end = max(consumed, end)  # that much is known to be whitespace
                while end < len(text) and text[end] in WHITESPACE:
                    end += 1
            if start > end:
                raise AddedTokensOverlapError
            yield from piece.slice(consumed, start) + piece.slice(start, end, token_id)
            consumed = end
        yield from piece.slice(consumed, len(text))

    def iter_matches(self, text: str) -> Iterator[Span]:
        """Yield the leftmost-longest matches in `text`, resuming after discarded matches too."""
        start, last_end = 0, -1
        while start <= len(text):
            if ends := self.lexicon.find_match_ends(text, start):
                yield start, ends[-1]
                start = last_end = ends[-1]
                continue
            # Quirk: a token that normalizes to nothing matches where no other begins or ends.
            if "" in self.ids:
                if start < len(text) and self._is_empty_match_unsafe(text, start):
                    raise EmptyAddedTokenError
                if start != last_end:
                    yield start, start
            start += 1

    def _is_empty_match_unsafe(self, text: str, start: int) -> bool:
        """Return whether `start` is at a multi-byte character, or the rest is a token's prefix."""
        longer = (key for key in self.ids if len(key) > len(text) - start)
        return not text[start].isascii() or any(key.startswith(text[start:]) for key in longer)


def is_adjacent_to_word(text: str, start: int, end: int) -> bool:
    """Return whether a word character directly precedes or follows `text[start:end]`."""
    return any(char in WORD for char in text[start - 1 : start] + text[end : end + 1])
