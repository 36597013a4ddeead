"""Run a regex on Python's `re` if its cost has a known bound.

`re` cannot be interrupted, and its classes depend on the Python version. So each character of the
text is first replaced by a letter for its equivalence class in the regex.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import zip_longest

from tokspec.tokenizer.regex.charsets import CharSet
from tokspec.tokenizer.regex.tree import (
    Atomic,
    BackReference,
    Capture,
    Choice,
    Lookaround,
    RegexNode,
    Repeat,
    Sequence,
    may_be_empty,
    walk,
)

_MAX_SETS = 500
_UNBOUNDED = 1e30


def translate(tree: RegexNode) -> "TranslatedRegex | None":
    """Translate `tree` for `re`, or return None if `re` and Oniguruma may differ on it."""
    nodes = list(walk(tree))
    sets = [*dict.fromkeys(node for node in nodes if isinstance(node, CharSet))]
    repeats = [node for node in nodes if isinstance(node, Repeat) and node.max_count != 1]
    if (
        len(sets) > _MAX_SETS
        or any(isinstance(node, BackReference) for node in nodes)
        or any(may_be_empty(repeat.body) for repeat in repeats)
    ):
        return None
    return TranslatedRegex(tree, sets, (repeat.body for repeat in repeats))


class _Alphabet(dict[int, int]):
    """A `str.translate` table from code point to equivalence class letter."""

    def __init__(self, sets: list[CharSet]) -> None:
        """Assign one letter to each group of code points that belong to the same `sets`."""
        changes = defaultdict(int, {0: 0})
        for index, chars in enumerate(sets):
            for edge in chars.edges:
                changes[edge] ^= 1 << index
        self._starts = sorted(changes)
        self._letters = []
        letters: dict[int, int] = {}  # by the sets that hold its characters, a bit for each
        membership = 0
        for start in self._starts:
            membership ^= changes[start]
            self._letters.append(letters.setdefault(membership, len(letters)))
        self.classes = {
            chars: _format_brackets(
                letter for membership, letter in letters.items() if membership >> index & 1
            )
            for index, chars in enumerate(sets)
        }

    def __missing__(self, code: int) -> int:
        """Return and cache the equivalence class letter of the code point `code`."""
        if len(self) > 10_000:
            self.clear()
        letter = self[code] = self._letters[bisect_right(self._starts, code) - 1]
        return letter


def _format_brackets(letters: Iterable[int]) -> str:
    """Return an `re` character class of the code points `letters`, which may be empty."""
    escaped = "".join(re.escape(chr(letter)) for letter in letters)
    return f"[{escaped}]" if escaped else r"[^\x00-\U0010ffff]"


class TranslatedRegex:
    def __init__(self, tree: RegexNode, sets: list[CharSet], repeated: Iterable[RegexNode]) -> None:
        """Compile `tree` with `re`, given its character `sets` and the bodies that it repeats."""
        self._tree = tree
        self._alphabet = _Alphabet(sets)
        self._compiled = re.compile(self._to_source(tree))
        self._runs = {f"{self._to_source(body)}+" for body in repeated if isinstance(body, CharSet)}
        self._bounds_cache: dict[tuple[int, int], float] = {}

    def create_matcher(self, text: str) -> Callable[[int], int | None]:
        """Return a function that maps a start index in `text` to the end of the match there."""
        letters, match = text.translate(self._alphabet), self._compiled.match
        return lambda start: result.end() if (result := match(letters, start)) else None

    def estimate_max_backtracks(self, text: str, measure_runs: bool = False) -> float:
        """Return an upper bound on the backtracks from one start index in `text`."""
        length = run = 1 << len(text).bit_length()
        if measure_runs:
            letters = text.translate(self._alphabet)
            runs = (result for pattern in self._runs for result in re.findall(pattern, letters))
            run = 1 << max(map(len, runs), default=0).bit_length()
        if (length, run) not in self._bounds_cache:
            estimator = _BacktrackEstimator(length, run)
            self._bounds_cache[length, run] = (
                estimator.estimate(self._tree, 0) + estimator.fixed_cost
            )
        return self._bounds_cache[length, run]

    def _to_source(self, node: RegexNode) -> str:
        """Return `node` in Python's `re` syntax, over the equivalence class letters."""
        match node:
            case Sequence(parts):
                return "".join(map(self._to_source, parts))
            case Choice(parts):
                return f"(?:{'|'.join(map(self._to_source, parts))})"
            case Repeat(body, min_count, max_count, lazy):
                count = f"{{{min_count},{'' if max_count is None else max_count}}}"
                return f"(?:{self._to_source(body)}){count}{'?' * lazy}"
            case Atomic(body):
                return f"(?>{self._to_source(body)})"
            case Lookaround(body, negated, back):
                return f"(?{'<' * bool(back)}{'!' if negated else '='}{self._to_source(body)})"
            case Capture(body):
                return self._to_source(body)
        assert isinstance(node, CharSet)
        return self._alphabet.classes[node]


class _BacktrackEstimator:
    """Bounds the failing steps, given the text length and the longest run of one character set."""

    def __init__(self, length: int, run: int) -> None:
        self._length, self._run = length, run
        self.fixed_cost = 0.0  # spent in parts after which the match cannot fail

    def estimate(self, node: RegexNode, after: float) -> float:
        """Return the cost of `node` and of its continuation.

        `after` is the cost of the continuation, or 0 if it cannot fail.
        """
        match node:
            case Sequence(parts):
                for part in reversed(parts):
                    after = self.estimate(part, after)
                return after
            case Choice(parts):
                return min(sum(self.estimate(part, after) for part in parts), _UNBOUNDED)
            case Capture(body):
                return self.estimate(body, after)
            case Atomic(body) | Lookaround(body):
                taken = self._length if any(isinstance(n, Repeat) for n in walk(body)) else 0
                return self._estimate_isolated(body) + taken + after + 1
            case Repeat():
                return min(self._estimate_repeat(node, after), _UNBOUNDED)
        return after + 1

    def _estimate_isolated(self, node: RegexNode) -> float:
        """Return an upper bound on the backtracks of matching `node` with nothing after it."""
        inner = _BacktrackEstimator(self._length, self._run)
        return inner.estimate(node, 0) + inner.fixed_cost

    def _estimate_repeat(self, node: Repeat, after: float) -> float:
        """Return a bound on the backtracks of `node` and a continuation that costs `after`."""
        longest = self._run if isinstance(node.body, CharSet) else self._length
        times = longest if node.max_count is None else min(node.max_count, longest)
        if isinstance(node.body, CharSet):
            return (times + 1) * (after + 1) if after else node.min_count
        if not after and node.min_count <= 1:
            body_cost = self._estimate_isolated(node.body)
            self.fixed_cost += times * body_cost
            return node.min_count * body_cost
        if times == 1:
            return self.estimate(node.body, after) + after
        if _is_deterministic(node.body):
            return (times + 1) * (after + 1) + self._length * len(list(walk(node.body)))
        return _UNBOUNDED


def _is_deterministic(node: RegexNode) -> bool:
    """Return whether `node` is a sequence of sets, each repeated set disjoint from the next."""
    while isinstance(node, Capture):
        node = node.body
    parts = node.parts if isinstance(node, Sequence) else (node,)
    for part, following in zip_longest(parts, parts[1:]):
        match part, following:
            case CharSet(), _:
                continue
            case Repeat(CharSet(), min_count, max_count), _ if min_count == max_count:
                continue
            case Repeat(CharSet() as chars), CharSet() if not (chars & following).edges:
                continue
        return False
    return True
