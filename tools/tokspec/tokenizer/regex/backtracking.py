"""Match any supported regex, and detect when the library would exceed its backtracking limit.

Oniguruma aborts after ten million backtracks from one start index. This matcher memoizes each
failed state and its cost, so it counts backtracks without repeating them.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tokspec.tokenizer.regex.charsets import CharSet
from tokspec.tokenizer.regex.errors import BacktrackLimitError, PatternTooSlowError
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

MAX_BACKTRACKS = 10_000_000
# Oniguruma counts 0.3 to 3.5 times as many steps. Near its limit, the outcome is unknown.
_SAFE_BACKTRACKS = MAX_BACKTRACKS // 10
_FATAL_BACKTRACKS = MAX_BACKTRACKS * 10
_MAX_STATES = 1_000_000
_LIMIT_CHECK_INTERVAL = 5_000


class _State(NamedTuple):
    step: "_Step | None"  # None is the end of the regex
    position: int
    empty_loops: int = 0  # the number of innermost loops whose current iteration is empty
    marks: tuple[int, ...] = ()  # where each group that is referred to starts and ends


class _Step:
    """A matcher instruction. `successors` returns the next states by priority, or none on failure.

    A deterministic step returns a list. A choice point returns an iterator, for backtracking.
    """

    def __init__(
        self, successors: Callable[["_Search", _State], list[_State] | Iterator[_State]]
    ) -> None:
        self.successors = successors


class BacktrackingProgram:
    """A compiled regex. Each step is built from a tree node and the step that follows it."""

    def __init__(self, tree: RegexNode) -> None:
        """Compile `tree` to steps, tracking only the groups that a backreference uses."""
        referred = {node.number for node in walk(tree) if isinstance(node, BackReference)}
        self._marks = {number: 2 * index for index, number in enumerate(sorted(referred))}
        self._first = self._compile_node(tree, None)
        self._required_sets = _find_required_sets(tree)

    def create_matcher(
        self, text: str, check_time: Callable[[], None]
    ) -> Callable[[int], int | None]:
        """Return a function that maps a start index in `text` to the end of the match there."""
        search, unset = _Search(text, check_time), (-1, -1) * len(self._marks)

        def match(start: int) -> int | None:
            search.restart()
            final_state = search.run(_State(self._first, start, 0, unset))
            if search.failures > _FATAL_BACKTRACKS and _contains_required_sets(
                text[start:], self._required_sets
            ):
                raise BacktrackLimitError("the regex backtracks past Oniguruma's limit")
            if search.failures > _SAFE_BACKTRACKS:
                raise PatternTooSlowError
            return final_state.position if final_state else None

        return match

    def _compile_node(self, node: RegexNode, next_step: _Step | None) -> _Step | None:
        """Return the first step of a program that matches `node`, then runs `next_step`."""
        match node:
            case Sequence(parts):
                for part in reversed(parts):
                    next_step = self._compile_node(part, next_step)
                return next_step
            case Choice(parts):
                return _compile_choice([self._compile_node(part, next_step) for part in parts])
            case Repeat(CharSet() as chars):
                return _compile_char_repeat(chars, node, next_step)
            case Repeat():
                return self._compile_repeat(node, next_step)
            case Atomic(body) | Lookaround(body):
                return _compile_atomic(node, self._compile_node(body, None), next_step)
            case Capture(body, number) if number in self._marks:
                mark = self._marks[number]
                return _compile_mark(
                    mark, self._compile_node(body, _compile_mark(mark + 1, next_step))
                )
            case Capture(body):
                return self._compile_node(body, next_step)
            case BackReference(number):
                return _compile_backreference(self._marks[number], next_step)
        return _compile_char(node, next_step)

    def _compile_repeat(self, node: Repeat, next_step: _Step | None) -> _Step | None:
        """Return the first step of the repeat `node`: unrolled copies, and a loop if unbounded."""
        order, rest = -1 if node.lazy else 1, next_step
        if node.max_count is None:
            rest = loop = _compile_choice(successors := list[_Step | None]())
            body: _Step | None
            if may_be_empty(node.body):
                body = _compile_loop_entry(
                    self._compile_node(node.body, _compile_loop_exit(loop, next_step))
                )
            else:
                body = self._compile_node(node.body, loop)
            successors += [body, next_step][::order]
            if node.min_count:
                rest, node = body, Repeat(node.body, node.min_count - 1, node.min_count - 1)
        for _ in range((node.max_count or 0) - node.min_count):
            rest = _compile_choice([self._compile_node(node.body, rest), next_step][::order])
        for _ in range(node.min_count):
            rest = self._compile_node(node.body, rest)
        return rest


def _compile_char(chars: CharSet, next_step: _Step | None) -> _Step:
    """Return a step that consumes one character in `chars`, then continues at `next_step`."""

    def successors(search: _Search, state: _State) -> list[_State]:
        is_match = state.position < len(search.text) and chars.contains(search.text[state.position])
        return [_State(next_step, state.position + 1, 0, state.marks)] if is_match else []

    return _Step(successors)


def _compile_char_repeat(chars: CharSet, repeat: Repeat, next_step: _Step | None) -> _Step:
    """Return a step that tries each allowed length of a run of `chars`, greedily or lazily."""

    def successors(search: _Search, state: _State) -> Iterator[_State]:
        _, start, empty_loops, marks = state
        end = search.find_run_end(step, chars, start)
        end = end if repeat.max_count is None else min(end, start + repeat.max_count)
        ends = range(start + repeat.min_count, end + 1)[:: 1 if repeat.lazy else -1]
        return (
            _State(next_step, index, empty_loops if index == start else 0, marks) for index in ends
        )

    return (step := _Step(successors))


def _compile_choice(steps: list[_Step | None]) -> _Step:
    """Return a step that tries each of `steps` in order, as a backtracking point."""
    return _Step(lambda _, state: (_State(step, *state[1:]) for step in steps))


def _compile_loop_entry(body: _Step | None) -> _Step:
    """Return a step that starts a loop iteration, marked empty until `body` consumes text."""
    return _Step(lambda _, state: [state._replace(step=body, empty_loops=state.empty_loops + 1)])


def _compile_loop_exit(loop: _Step, next_step: _Step | None) -> _Step:
    """Return a step that repeats `loop`, or goes to `next_step` after an empty iteration."""
    return _Step(
        lambda _, state: [
            state._replace(
                step=next_step if state.empty_loops else loop,
                empty_loops=max(state.empty_loops - 1, 0),
            )
        ]
    )


def _compile_atomic(
    node: Atomic | Lookaround, body: _Step | None, next_step: _Step | None
) -> _Step:
    """Return a step for an atomic group or lookaround, which uses only `body`'s first match."""

    def successors(search: _Search, state: _State) -> list[_State]:
        start = state.position - (node.back if isinstance(node, Lookaround) else 0)
        final_state = search.run(_State(body, start, 0, state.marks)) if start >= 0 else None
        if isinstance(node, Lookaround) and node.negated:
            return [] if final_state else [state._replace(step=next_step)]
        if not final_state:
            return []
        index = state.position if isinstance(node, Lookaround) else final_state.position
        return [
            _State(
                next_step,
                index,
                state.empty_loops if index == state.position else 0,
                final_state.marks,
            )
        ]

    return _Step(successors)


def _compile_mark(index: int, next_step: _Step | None) -> _Step:
    """Return a step that saves the position in `marks[index]`, a capture group's start or end."""

    def successors(_: _Search, state: _State) -> list[_State]:
        marks = (*state.marks[:index], state.position, *state.marks[index + 1 :])
        return [state._replace(step=next_step, marks=marks)]

    return _Step(successors)


def _compile_backreference(index: int, next_step: _Step | None) -> _Step:
    """Return a step that matches the text captured from `marks[index]` to `marks[index + 1]`."""

    def successors(search: _Search, state: _State) -> list[_State]:
        start, end = state.marks[index : index + 2]
        if end < 0 or not search.text.startswith(search.text[start:end], state.position):
            return []
        return [state._replace(step=next_step, position=state.position + end - start)]

    return _Step(successors)


class _Search:
    """The backtrack count and memoized failures of matching one regex against one text."""

    def __init__(self, text: str, check_time: Callable[[], None]) -> None:
        self.text = text
        self.failures = 0
        self._check_time = check_time
        self._iterations = 0
        self._failed: dict[_State, int] = {}
        self._runs: dict[_Step, tuple[int, int]] = {}

    def restart(self) -> None:
        """Reset the backtrack count for a new start index, and clear the memo if it is large."""
        self.failures = 0
        if len(self._failed) > _MAX_STATES // 10:
            self._failed.clear()

    def find_run_end(self, step: _Step, chars: CharSet, start: int) -> int:
        """Return the end of the run of `chars` from `start`. Caches the last run of `step`."""
        first, last = self._runs.get(step, (-1, -1))
        if first <= start <= last:
            return last
        end = start
        while end < len(self.text) and end != first and chars.contains(self.text[end]):
            end += 1
        self._runs[step] = start, last if end == first else end
        return self._runs[step][1]

    def run(self, first: _State) -> _State | None:
        """Return the first final state that a depth-first search from `first` reaches."""
        stack: list[tuple[_State, Iterator[_State], int]] = []
        state: _State | None = first
        while self.failures <= _FATAL_BACKTRACKS:
            self._iterations += 1
            if self._iterations % _LIMIT_CHECK_INTERVAL == 0:
                self._check_limits(len(stack))
            if state is None:
                failed_state, _, initial_failures = stack.pop()
                self.failures = max(self.failures, initial_failures + 1)
                self._failed[failed_state] = self.failures - initial_failures
            elif state.step is None:
                return state
            elif not isinstance(successors := state.step.successors(self, state), list):
                if cached_failures := self._failed.get(state):
                    self.failures += cached_failures
                else:
                    stack.append((state, successors, self.failures))
            elif successors:
                state = successors[0]
                continue
            else:
                self.failures += 1
            if not stack:
                break
            state = next(stack[-1][1], None)
        return None

    def _check_limits(self, depth: int) -> None:
        """Raise `PatternTooSlowError` on timeout, or if stack `depth` plus memo is too large."""
        self._check_time()
        if depth + len(self._failed) > _MAX_STATES:
            raise PatternTooSlowError


def _find_required_sets(node: RegexNode) -> list[CharSet | None]:
    """Return the character sets that one match of `node` consumes, with None for variable text.

    Oniguruma first searches for such a run, and does not start backtracking without it.
    """
    match node:
        case Sequence(parts):
            return [mark for part in parts for mark in _find_required_sets(part)]
        case Choice(parts):
            return _find_required_sets(parts[0])
        case Repeat(body, min_count, max_count):
            return _find_required_sets(body) * min(min_count, 24) + [None] * (
                min_count != max_count or min_count > 24
            )
        case Atomic(body) | Capture(body):
            return _find_required_sets(body)
        case Lookaround(body, negated=False, back=0):
            return [None, *_find_required_sets(body), None]
        case CharSet(edges) if edges and (edges[-1] <= 0x80 or _count_chars(node) <= 4):
            return [node]
    return [None]


def _count_chars(chars: CharSet) -> int:
    return sum(end - start for start, end in chars.iter_ranges())


def _contains_required_sets(text: str, required_sets: list[CharSet | None]) -> bool:
    """Return whether `text` has a match for each None-separated run of `required_sets`."""
    runs: list[list[CharSet]] = [[]]
    for mark in required_sets:
        if mark is None:
            runs.append([])
        else:
            runs[-1].append(mark)
    return all(
        any(all(map(CharSet.contains, run, text[index : index + len(run)])) for index in starts)
        for run in runs
        for starts in [range(len(text) - len(run) + 1)]
    )
