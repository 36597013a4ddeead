"""Parse a regex with the grammar of SPEC.md.

Parsing stops at the first construct that is invalid (`InvalidPatternError`) or not in the grammar
(`UnsupportedRegexError`). The library also parses left to right, so it reports the same error.
"""

import re
from collections.abc import Iterator

from tokspec.tokenizer.regex import charsets
from tokspec.tokenizer.regex.characters import CharacterParser
from tokspec.tokenizer.regex.charsets import (
    ANY,
    LINE_FEED,
    CharSet,
    fold_case,
    get_inverse_foldings,
)
from tokspec.tokenizer.regex.errors import InvalidPatternError, UnsupportedRegexError
from tokspec.tokenizer.regex.tree import (
    Atomic,
    BackReference,
    Capture,
    Choice,
    Lookaround,
    RegexNode,
    Repeat,
    Sequence,
    compute_expanded_size,
    compute_width,
    may_be_empty,
    walk,
)

MAX_REGEX_SIZE = 50_000  # characters of a regex, and parts of it with its repeats written out
_MAX_REPEAT_COUNT = 100_000
_QUANTIFIER = r"[?*+]|\{(?:\d+,?\d*|,\d+)\}"
_QUANTIFIER_BOUNDS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_NAME = r"([A-Za-z_]\w*)"
_ASSERTION = re.compile(r"[$^]|\\[AzZbB]|\(\?<?[=!]")
_START, _END = Lookaround(ANY, negated=True, back=1), Lookaround(ANY, negated=True)
_ANCHORS: dict[str, RegexNode] = {
    r"\A": _START,
    r"\z": _END,
    r"\Z": Lookaround(Sequence((Repeat(LINE_FEED, 0, 1), _END))),
    "^": Lookaround(Choice((_START, Sequence((Lookaround(LINE_FEED, back=1), ANY))))),
    "$": Lookaround(~LINE_FEED, negated=True),
}


def parse_regex(source: str) -> RegexNode:
    """Return the syntax tree of the Oniguruma regex `source`."""
    if len(source) > MAX_REGEX_SIZE:
        raise UnsupportedRegexError(f"more than {MAX_REGEX_SIZE:,} characters")
    return _RegexParser(source).parse()


class _RegexParser(CharacterParser):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._flags: set[str] = set()
        self._names: list[str | None] = []  # of each group that captures
        self._closed: set[int] = set()
        self._references: list[str] = []
        self._lookbehind_depth = 0  # how many look-behinds are open
        self._last_folded = ""  # the end of the literal text that the next may be joined to

    def parse(self) -> RegexNode:
        """Return the syntax tree of the whole regex, checking its size and backreferences."""
        tree = self._parse_alternatives()
        if self.consume(r"\)"):
            raise InvalidPatternError("unmatched close parenthesis")
        if compute_expanded_size(tree) > MAX_REGEX_SIZE:
            raise UnsupportedRegexError(f"more than {MAX_REGEX_SIZE:,} parts")
        repeated = (node.body for node in walk(tree) if isinstance(node, Repeat))
        numbered = [reference for reference in self._references if reference[1] != "k"]
        if self._references and (
            (numbered and any(self._names)) or any(map(may_be_empty, repeated))
        ):
            raise UnsupportedRegexError(self._references[0])
        return tree

    def _parse_alternatives(self) -> RegexNode:
        branches = [self._parse_branch()]
        while self.consume(r"\|"):
            self._last_folded = ""
            branches.append(self._parse_branch())
        return Choice(tuple(branches)) if len(branches) > 1 else branches[0]

    def _parse_branch(self) -> RegexNode:
        """Parse one alternative: the quantified atoms up to `|`, `)` or the end."""
        parts: list[RegexNode] = []
        letters = ""  # literal text, which ignores case as a whole
        while self._skip_whitespace() < len(self.source) and self.source[self.position] not in "|)":
            start = self.position
            letter = self._parse_literal()
            if letter and "i" in self._flags and not self._is_quantifier_next():
                letters += letter
                continue
            parts += self._build_caseless_text(letters, start)
            letters = ""
            if letter:
                atom = _concatenate(
                    list(
                        _iter_caseless_nodes(letter)
                        if "i" in self._flags
                        else _iter_literal_nodes(letter)
                    )
                )
            else:
                atom = self._parse_atom()
            parts.append(self._parse_quantifiers(atom, start))
        return _concatenate([*parts, *self._build_caseless_text(letters, self.position)])

    def _skip_whitespace(self) -> int:
        """Skip whitespace and comments if the `x` flag is set, and return the cursor index."""
        if "x" in self._flags:
            self.consume(r"(?:[ \t\n\r\f]|#[^\n]*)*")
        return self.position

    def _is_quantifier_next(self) -> bool:
        self._skip_whitespace()
        return bool(self.consume(f"(?={_QUANTIFIER})"))

    def _parse_literal(self) -> str:
        """Consume and return one literal character, or return "" if another construct is next."""
        is_other = self.consume(rf"(?=[(\[.^$]|{_QUANTIFIER}|\\[sdwhSDWHpPAzZbBk1-9])")
        # the count is too large, even though this is not a quantifier
        if not is_other and self.consume(r"\{\d*,?\d{6}"):
            raise self.build_unsupported_error(self.source.rindex("{", 0, self.position))
        return "" if is_other else self.parse_character()

    def _build_caseless_text(self, letters: str, end: int) -> list[RegexNode]:
        """Return nodes that match `letters`, which end at source index `end`, ignoring case."""
        if not letters:
            return []
        before, text = self._last_folded, fold_case(letters)
        self._last_folded = (before + text)[-2:]
        # Oniguruma joins texts across some groups, and folds less inside a look-behind.
        boundary_texts = (before[-a:] + text[:b] for a, b in ((1, 1), (1, 2), (2, 1)) if before)
        parts = list(_iter_caseless_nodes(letters))
        folds_to_several = not all(isinstance(part, CharSet) for part in parts)
        if any(boundary in get_inverse_foldings() for boundary in boundary_texts) or (
            self._lookbehind_depth and folds_to_several
        ):
            raise UnsupportedRegexError(self.source[max(end - len(letters) - 3, 0) : end])
        return parts

    def _parse_atom(self) -> RegexNode:
        """Parse a group, bracket expression, dot, anchor, class escape or backreference."""
        start = self.position
        if self.consume(_QUANTIFIER):
            _parse_bounds(self.source[start : self.position])
            raise InvalidPatternError("target of repeat operator is not specified")
        if self.consume(r"\("):
            return self._parse_group(start)
        self._last_folded = ""
        if self.consume(r"\["):
            return self.parse_brackets("i" in self._flags)
        if self.consume(r"\."):
            return ANY if "m" in self._flags else ~LINE_FEED
        if match := self.consume(
            r"\^|\$|\\[AbB]" if self._lookbehind_depth else r"\^|\$|\\[AzZbB]"
        ):
            return _ANCHORS.get(match[0]) or _build_word_boundary(negated=match[0] == r"\B")
        return self.parse_class_escape(in_brackets=False) or self._parse_backreference()

    def _parse_backreference(self) -> RegexNode:
        start, number = self.position, 0
        if match := self.consume(rf"\\([1-9])(?!\d)|\\k<{_NAME}>"):
            is_named = match[2] and match[2] in self._names
            number = self._names.index(match[2]) + 1 if is_named else int(match[1] or 0)
        if number not in self._closed or "i" in self._flags or self._lookbehind_depth:
            raise self.build_unsupported_error(start)
        self._references.append(self.source[start : self.position])
        return BackReference(number)

    def _parse_group(self, start: int) -> RegexNode:
        """Parse the group, lookaround or inline flags whose `(` is at index `start`."""
        if match := self.consume(r"\?(?=[imx:-])([imx]*)(?:-([imx]+))?([:)])"):
            outer = self._flags
            self._flags = (outer | set(match[1])) - set(match[2] or "")
            body = self._parse_group_body(is_closed=match[3] == ":")
            self._flags = outer
            if self._lookbehind_depth and compute_width(body) is None:
                raise self.build_unsupported_error(start)
            return body
        if match := self.consume(r"\?<([=!])"):
            return self._parse_lookbehind(start, negated=match[1] == "!")
        if self.consume(r"\?[imx-]*(?:[b-fhj-ln-wzAUJ]|P[<=>])"):
            raise InvalidPatternError("undefined group option")
        if self._lookbehind_depth:
            raise self.build_unsupported_error(start)
        if match := self.consume(r"\?([=!>])"):
            body = self._parse_group_body()
            return Atomic(body) if match[1] == ">" else Lookaround(body, negated=match[1] == "!")
        match = self.consume(rf"\?<{_NAME}>|(?![?*])")
        if not match or (match[1] and match[1] in self._names):
            raise self.build_unsupported_error(start)
        self._names.append(match[1])
        number = len(self._names)
        body = self._parse_group_body()
        self._closed.add(number)
        return Capture(body, number)

    def _parse_group_body(self, is_closed: bool = True) -> RegexNode:
        """Parse the alternatives inside a group and, if `is_closed`, its closing parenthesis."""
        self.descend()
        body = self._parse_alternatives()
        self.descend(-1)
        if is_closed and not self.consume(r"\)"):
            raise InvalidPatternError("end pattern with unmatched parenthesis")
        return body

    def _parse_lookbehind(self, start: int, negated: bool) -> RegexNode:
        """Parse the body of a lookbehind, each alternative of which must have a fixed width."""
        self._lookbehind_depth += 1
        body = self._parse_group_body()
        self._lookbehind_depth -= 1
        lookarounds = []
        for branch in body.parts if isinstance(body, Choice) else [body]:
            if (back := compute_width(branch)) is None or back > 1000:
                raise self.build_unsupported_error(start)
            lookarounds.append(Lookaround(branch, back=back))
        return Lookaround(Choice(tuple(lookarounds)), negated)

    def _parse_quantifiers(self, atom: RegexNode, start: int) -> RegexNode:
        """Return `atom`, which begins at index `start`, wrapped in each quantifier that follows."""
        levels = 0
        while self._is_quantifier_next() and (match := self.consume(_QUANTIFIER)):
            count = match[0]
            min_count, max_count = _parse_bounds(count)
            if _ASSERTION.match(self.source, start):
                raise InvalidPatternError("target of repeat operator is invalid")
            is_exact = count not in _QUANTIFIER_BOUNDS and "," not in count
            lazy = not is_exact and bool(self.consume(r"\?"))
            possessive = not lazy and count in _QUANTIFIER_BOUNDS and self.consume(r"\+")
            if not self._may_repeat(atom, min_count, max_count, lazy) or (
                possessive and self._lookbehind_depth
            ):
                raise self.build_unsupported_error(start)
            atom = _build_repeat(atom, min_count, max_count, lazy)
            atom = Atomic(atom) if possessive else atom
            self._last_folded = ""
            self.descend()
            levels += 1
        self.descend(-levels)
        return atom

    def _may_repeat(
        self, atom: RegexNode, min_count: int, max_count: int | None, lazy: bool
    ) -> bool:
        """Return whether the supported regex subset allows this quantifier on `atom`."""
        if max_count is not None and min_count > max_count:
            return False
        if isinstance(atom, Repeat) and (lazy or atom.lazy):
            return False
        if min_count == max_count == 1:
            return "i" not in self._flags and not self._last_folded and not _is_assertion(atom)
        return not _is_assertion(atom) and (
            not may_be_empty(atom) or (min_count <= 1 and max_count in (1, None))
        )


def _is_assertion(node: RegexNode) -> bool:
    """Return whether `node` is a lookaround or anchor, or has one as an alternative."""
    return isinstance(node, Lookaround) or (
        isinstance(node, Choice) and any(map(_is_assertion, node.parts))
    )


def _parse_bounds(count: str) -> tuple[int, int | None]:
    """Return the (min, max) repeats of the quantifier `count`, with None for no maximum."""
    if count in _QUANTIFIER_BOUNDS:
        return _QUANTIFIER_BOUNDS[count]
    if any(float(number) > _MAX_REPEAT_COUNT for number in re.findall(r"\d+", count)):
        raise InvalidPatternError("too big number for repeat range")
    min_count, comma, max_count = count.strip("{}").partition(",")
    max_count = max_count if comma else min_count
    return int(float(min_count or 0)), int(float(max_count)) if max_count else None


def _build_repeat(body: RegexNode, min_count: int, max_count: int | None, lazy: bool) -> RegexNode:
    """Return a repeat of `body`. Like Oniguruma, collapse `(?:a+)+` to avoid exponential time."""
    if min_count == max_count == 1:
        return body
    if isinstance(body, Repeat) and body.min_count <= 1 and max_count != 0:
        if min_count <= 1 and (
            body.max_count is None or (body.max_count == 1 and max_count is None)
        ):
            return Repeat(body.body, min_count * body.min_count, None)
        if body.max_count is None and max_count is not None:
            max_count = min_count
    return Repeat(body, min_count, max_count, lazy)


def _concatenate(parts: list[RegexNode]) -> RegexNode:
    return parts[0] if len(parts) == 1 else Sequence(tuple(parts))


def _iter_literal_nodes(letters: str) -> Iterator[RegexNode]:
    return map(charsets.from_chars, letters)


def _iter_caseless_nodes(letters: str) -> Iterator[RegexNode]:
    """Yield nodes that match `letters` case-insensitively.

    From the left, the longest run that one character folds to also matches that character.
    """
    index, cases = 0, get_inverse_foldings()
    while index < len(letters):
        runs = (letters[index : index + length] for length in (3, 2))
        foldable_runs = (
            run for run in runs if len(fold_case(run)) == len(run) and fold_case(run) in cases
        )
        run = next(foldable_runs, letters[index])
        text = fold_case(run)
        sequence = _concatenate([charsets.from_chars(cases.get(char, char)) for char in text])
        yield sequence if len(text) == 1 else Choice((sequence, charsets.from_chars(cases[text])))
        index += len(run)


def _build_word_boundary(negated: bool) -> RegexNode:
    """Return lookarounds that match at a word boundary or, if `negated`, anywhere else."""
    word = charsets.from_shorthand("w", False)
    ends = Sequence((Lookaround(word, back=1), Lookaround(word, negated=True)))
    starts = Sequence((Lookaround(word, negated=True, back=1), word))
    return Lookaround(Choice((ends, starts)), negated)
