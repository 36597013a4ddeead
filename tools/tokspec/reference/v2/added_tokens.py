"""Added tokens in version 2.0, which has none of the quirks of 1.0."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from tokspec.reference import added_tokens as classic
from tokspec.reference.piece import Piece
from tokspec.reference.unicode import SINGLE_WORD, WHITESPACE
from tokspec.tokenizer.components import AddedToken


class AddedTokens(classic.AddedTokens):
    def __init__(
        self, tokens: Iterable[AddedToken], ids: Mapping[str, int], normalize: Callable[[str], str]
    ) -> None:
        """Index `tokens` by their `ids`, and build matchers for raw and for normalized text."""
        self.by_id = {ids[token.content]: token for token in tokens if token.content}
        self.special = {token.content for token in self.by_id.values() if token.special}
        self.texts = {
            token_id: normalize(token.content) if token.normalized else token.content
            for token_id, token in self.by_id.items()
        }
        self.raw, self.normalized = self._build_matcher(False), self._build_matcher(True)

    def _build_matcher(self, normalized: bool) -> "AddedTokenMatcher":
        """Return a matcher for the added tokens whose `normalized` flag has the given value."""
        ids: dict[str, list[int]] = {}
        for token_id, token in self.by_id.items():
            if token.normalized == normalized:
                ids.setdefault(self.texts[token_id], []).append(token_id)
        return AddedTokenMatcher(ids, self.by_id)


class AddedTokenMatcher(classic.AddedTokenMatcher):
    def split(self, piece: Piece) -> Iterator[Piece]:
        """Split `piece` at leftmost-longest matches. For equal texts, the lowest id wins."""
        text = piece.text
        consumed = start = 0
        while start < len(text):
            if not (ends := self.lexicon.find_match_ends(text, start)):
                start += 1
                continue
            end = ends[-1]
            token = self.tokens[token_id := min(self.ids[text[start:end]])]
            if token.content in self.ignored_contents:
                start = end
            elif token.single_word and _is_adjacent_to_word(text, start, end):
                start += 1
            else:
                if token.lstrip:
                    start -= WHITESPACE.count_trailing(text[consumed:start])
                while token.rstrip and end < len(text) and text[end] in WHITESPACE:
                    end += 1
                yield from piece.slice(consumed, start) + piece.slice(start, end, token_id)
                consumed = start = end
        yield from piece.slice(consumed, len(text))


def _is_adjacent_to_word(text: str, start: int, end: int) -> bool:
    """Return whether a word character directly precedes or follows `text[start:end]`."""
    return any(char in SINGLE_WORD for char in text[start - 1 : start] + text[end : end + 1])
