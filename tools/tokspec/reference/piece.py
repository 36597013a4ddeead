"""A text segment that tracks the input span of each character."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from tokspec.reference.errors import LostAlignmentError, check_size

Span = tuple[int, int]


class Edit(Struct):
    """Replaces the next `consumed_count` characters with `text`."""

    text: str
    consumed_count: int


class Piece(Struct):
    """A segment of the text being tokenized, with offsets in code points of the input text."""

    text: str
    spans: list[Span]  # one for each character
    origin: Span  # what the piece covered when it was split off
    added_id: int | None = None  # an added token, which later stages do not change

    @staticmethod
    def from_text(text: str) -> "Piece":
        """Return a piece for the whole input `text`, each character spanning its own index."""
        return Piece(text, [(index, index + 1) for index in range(len(text))], (0, len(text)))

    def get_covering_span(self, start: int, end: int) -> Span:
        """Return the offsets in the original input of `self.text[start:end]`."""
        return self.spans[start][0], self.spans[end - 1][1]

    def slice(self, start: int, end: int, added_id: int | None = None) -> list["Piece"]:
        """Return a list of the one piece from `start` to `end`, or [] if that is empty."""
        if text := self.text[start:end]:
            return [
                Piece(text, self.spans[start:end], self.get_covering_span(start, end), added_id)
            ]
        return []

    def get_span_before(self, index: int) -> Span:
        """Return the span for text inserted at `index`: the previous character's, or empty."""
        return self.spans[index - 1] if index else (self.origin[0], self.origin[0])

    def prepend(self, prefix: str) -> "Piece":
        """Prepend `prefix`, which shares the span of the first character."""
        if not self.text:
            return self
        # quirk: "" takes that span away
        span = self.spans[0] if prefix else self.get_span_before(0)
        return Piece(prefix + self.text, [span] * (len(prefix) + 1) + self.spans[1:], self.origin)

    def replace(self, matches: Iterable[Span], content: str) -> "Piece":
        """Replace `matches` with `content`, which gets the span of the match's last character."""
        parts: list[str] = []
        spans: list[Span] = []
        consumed = 0
        for start, end in matches:
            parts += self.text[consumed:start], content
            spans += self.spans[consumed:start] + [self.get_span_before(end)] * len(content)
            check_size(len(spans))
            consumed = end
        return Piece(
            "".join(parts) + self.text[consumed:], spans + self.spans[consumed:], self.origin
        )

    def rewrite(self, edits: Iterable[Edit]) -> "Piece":
        """Apply `edits`. New text gets the span of the first character that it replaces."""
        # Quirk: leading characters with an empty span stay, though the edits rewrite them too.
        cursor = sum(start == end for start, end in self.spans)
        parts, spans = [self.text[:cursor]], self.spans[:cursor]
        for edit in edits:
            text, consumed_count = edit.text, edit.consumed_count
            if text and consumed_count and cursor == len(self.text):
                raise LostAlignmentError
            parts.append(text)
            spans += (
                self.spans[cursor] if consumed_count else self.get_span_before(cursor) for _ in text
            )
            check_size(len(spans))
            cursor = min(cursor + consumed_count, len(self.text))
        return Piece("".join(parts), spans, self.origin)

    def map(self, replacement: Callable[[str], str]) -> "Piece":
        """Return a piece with each character replaced by `replacement(char)`, tracking offsets."""
        return self.rewrite(Edit(replacement(char), 1) for char in self.text)

    def remove(self, predicate: Callable[[str], bool]) -> "Piece":
        """Return a piece without the characters for which `predicate` is true."""
        return self.map(lambda char: "" if predicate(char) else char)
