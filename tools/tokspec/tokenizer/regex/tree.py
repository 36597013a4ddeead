"""The syntax tree of a regex, with its flags, anchors and classes expanded."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from tokspec.tokenizer.regex.charsets import CharSet


class Sequence(Struct, frozen=True):
    parts: tuple[RegexNode, ...]


class Choice(Struct, frozen=True):
    parts: tuple[RegexNode, ...]


class Repeat(Struct, frozen=True):
    body: RegexNode
    min_count: int
    max_count: int | None
    lazy: bool = False


class Atomic(Struct, frozen=True):
    body: RegexNode


class Lookaround(Struct, frozen=True):
    """Matches `body` from `back` characters earlier, and consumes nothing."""

    body: RegexNode
    negated: bool = False
    back: int = 0


class Capture(Struct, frozen=True):
    body: RegexNode
    number: int


class BackReference(Struct, frozen=True):
    number: int


RegexNode = CharSet | Sequence | Choice | Repeat | Atomic | Lookaround | Capture | BackReference


def walk(node: RegexNode) -> Iterator[RegexNode]:
    """Yield `node` and all its descendants, in pre-order."""
    yield node
    match node:
        case Sequence(parts) | Choice(parts):
            for part in parts:
                yield from walk(part)
        case Repeat(body) | Atomic(body) | Lookaround(body) | Capture(body):
            yield from walk(body)


def may_be_empty(node: RegexNode) -> bool:
    """Return whether the regex `node` may match without consuming a character."""
    match node:
        case Sequence(parts):
            return all(map(may_be_empty, parts))
        case Choice(parts):
            return any(map(may_be_empty, parts))
        case Repeat(body, min_count):
            return not min_count or may_be_empty(body)
        case Atomic(body) | Capture(body):
            return may_be_empty(body)
    return not isinstance(node, CharSet)


def compute_width(node: RegexNode) -> int | None:
    """Return the number of characters that `node` consumes, or None if it varies."""
    match node:
        case Sequence(parts):
            widths = [
                part_width for part_width in map(compute_width, parts) if part_width is not None
            ]
            return sum(widths) if len(widths) == len(parts) else None
        case Choice(parts):
            first, *others = set(map(compute_width, parts))
            return None if others else first
        case Repeat(body, min_count, max_count):
            part_width = compute_width(body)
            return (
                min_count * part_width
                if min_count == max_count and part_width is not None
                else None
            )
        case Atomic(body) | Capture(body):
            return compute_width(body)
        case Lookaround():
            return 0
    return 1 if isinstance(node, CharSet) else None


def compute_expanded_size(node: RegexNode) -> int:
    """Return the node count of `node`, with every counted repeat of a group expanded."""
    match node:
        case Sequence(parts) | Choice(parts):
            return 1 + sum(map(compute_expanded_size, parts))
        case Repeat(body, min_count, max_count) if not isinstance(body, CharSet):
            return 1 + (max_count or min_count + 1) * compute_expanded_size(body)
        case Atomic(body) | Lookaround(body) | Capture(body):
            return 1 + compute_expanded_size(body)
    return 1
