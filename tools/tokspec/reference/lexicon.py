"""Find the tokens that match a text at one index."""

from collections.abc import Collection


class Lexicon:
    """Only the lengths that tokens have are tried, so a search does not grow with the text."""

    def __init__(self, tokens: Collection[str]) -> None:
        """Index the distinct lengths of `tokens`, for `find_match_ends`."""
        self.tokens = tokens
        self.lengths = sorted(set(map(len, tokens)))

    def find_match_ends(self, text: str, start: int, prefix: str = "") -> list[int]:
        """Return each `end > start` where `prefix + text[start:end]` is a token, ascending."""
        return [
            end
            for length in self.lengths
            if start < (end := start + length - len(prefix)) <= len(text)
            and prefix + text[start:end] in self.tokens
        ]
