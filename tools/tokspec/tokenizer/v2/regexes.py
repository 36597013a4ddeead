"""Rewrite a regex of version 2.0, in either syntax, into an equivalent Oniguruma regex.

tokenizers 1.0.0 runs both syntaxes on fancy-regex. Only the constructs that SPEC.md lists are
rewritten. Any other raises `UnknownConstructError`, because the two engines may differ on it.
"""

import re
import string
from functools import lru_cache
from typing import NamedTuple

from tokspec.tokenizer.components import Pattern
from tokspec.tokenizer.v2.components import FancyRegex

_MAX_DEPTH = 50
_FANCY_WORD = r"\w\x{200C}\x{200D}"
_WORD_EDGES = {
    "b": "(?:(?<=W)(?!W)|(?<!W)(?=W))",
    "B": "(?:(?<=W)(?=W)|(?<!W)(?!W))",
}
_TEXT_EDGES = {"A": r"\A", "z": r"\z", "Z": r"(?=\n*\z)"}
_CONTROLS = dict(zip("tnrfvae", "\t\n\r\f\v\a\x1b", strict=True))
_ALSO_FOLD_TO = {"k": "\u212a", "s": "\u017f"}
_POSIX = "alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|space|upper|word|xdigit"
# Oniguruma knows more names, and gives some of them, such as Alpha and Word, sets of its own.
_PROPERTIES = (
    "L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfo]?|Alphabetic|Arabic|Cyrillic"
    "|Devanagari|Greek|Han|Hangul|Hebrew|Hiragana|Katakana|Latin|Thai"
)


class UnknownConstructError(Exception):
    """The argument is the regex source, starting at the unknown construct."""


class _Part(NamedTuple):
    source: str
    may_be_empty: bool = False


@lru_cache(maxsize=256)
def to_oniguruma(pattern: Pattern) -> Pattern:
    """Return the Oniguruma pattern that matches what `pattern` does in tokenizers 1.0.0."""
    if pattern.kind == "String":
        return pattern
    return Pattern("Regex", _Rewriter(pattern.text, isinstance(pattern, FancyRegex)).rewrite())


class _Rewriter:
    """Expands the flags into each part, so that the output depends on no flag."""

    def __init__(self, source: str, is_fancy: bool) -> None:
        """Start at the beginning of the regex `source`. `is_fancy` selects `fancy_regex` syntax."""
        self.source = source
        self.position = 0
        self.depth = 0
        self.is_fancy = is_fancy
        self.flags = set() if is_fancy else {"m"}

    def rewrite(self) -> str:
        """Return the whole regex in Oniguruma syntax."""
        part = self.parse_alternatives(may_set_flags=True)
        self.expect(r"\Z")
        return part.source

    def consume(self, pattern: str) -> re.Match[str] | None:
        """Match the Python regex `pattern` at the cursor and advance past it, or return None."""
        if match := re.compile(pattern, re.DOTALL).match(self.source, self.position):
            self.position = match.end()
        return match

    def expect(self, pattern: str) -> re.Match[str]:
        """Consume the Python regex `pattern`, or raise `UnknownConstructError`."""
        if match := self.consume(pattern):
            return match
        raise self.build_unknown_error()

    def build_unknown_error(self, start: int | None = None) -> UnknownConstructError:
        """Return the error for an unknown construct at index `start`, or at the cursor."""
        return UnknownConstructError(
            self.source[self.position if start is None else start :] or self.source
        )

    def descend(self) -> None:
        """Increment the nesting depth, and raise if it exceeds `_MAX_DEPTH`."""
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise self.build_unknown_error()

    def parse_alternatives(self, may_set_flags: bool) -> _Part:
        """Rewrite the branches up to `)` or the end. `may_set_flags` allows `(?i)` among them."""
        branches: list[list[_Part]] = [[]]
        while not self.consume(r"(?=\)|\Z)"):
            if self.consume(r"\|"):
                branches.append([])
            elif may_set_flags and (
                flags := self.consume(r"\(\?(?=[ims-])([ims]*)(?:-([ims]+))?\)")
            ):
                self.set_flags(flags)
            else:
                branches[-1].append(self.parse_quantified())
        return _Part(
            "|".join("".join(part.source for part in branch) for branch in branches),
            any(all(part.may_be_empty for part in branch) for branch in branches),
        )

    def set_flags(self, match: re.Match[str]) -> None:
        """Enable the inline flags in group 1 of `match`, and disable those in group 2."""
        self.flags = (self.flags | set(match[1])) - set(match[2] or "")

    def parse_quantified(self) -> _Part:
        """Consume one atom and its optional quantifier, and return them in Oniguruma syntax."""
        start = self.position
        part = self.parse_atom()
        if not (
            match := self.consume(r"([?*+]|\{(\d{1,4})\}|\{(?=\d|,\d)(\d{0,4}),(\d{0,4})\})([?+]?)")
        ):
            return part
        count, exact, min_count, max_count, modifier = match.groups()
        # The engines exit a loop with an empty body differently.
        if part.may_be_empty or (min_count and max_count and int(min_count) > int(max_count)):
            raise self.build_unknown_error(start)
        may_be_empty = count != "+" and not int(exact or min_count or 0)
        source = f"(?:{part.source}){count}"
        if modifier == "+" and (self.is_fancy or len(count) == 1):
            source = f"(?>{source})"
        elif modifier == "+":
            if may_be_empty:
                raise self.build_unknown_error(start)
            source = f"(?:{source})+"
        elif not exact:
            source += modifier
        return _Part(source, may_be_empty)

    def parse_atom(self) -> _Part:
        """Consume a group, class, anchor or literal, and return it in Oniguruma syntax."""
        if self.consume(r"(?=\()"):
            return self.parse_group()
        if self.consume(r"\["):
            return _Part(self.parse_brackets())
        if self.consume(r"\."):
            return _Part("(?m:.)" if "s" in self.flags else ".")
        if anchor := self.parse_anchor():
            return _Part(anchor, may_be_empty=True)
        if shorthand := self.parse_shorthand():
            return _Part(shorthand)
        start, char = self.position, self.parse_character(r"[^?*+{\\]")
        return _Part(f"[{self.format_range(char, char, start)}]")

    def parse_group(self) -> _Part:
        """Consume a group or lookaround, and return it in Oniguruma syntax, without captures."""
        outer = self.flags
        self.descend()
        if flags := self.consume(r"\(\?([ims]*)(?:-([ims]+))?:"):
            self.set_flags(flags)
            opening = "(?:"
        else:
            opening = self.expect(r"(\(\?(?:<?[=!]|>))|\(\?P?<[A-Za-z]\w*>|\((?![?*])")[1] or "(?:"
        # In fancy-regex a flag that is set inside any other kind of group outlives the group.
        inside = self.parse_alternatives(may_set_flags=bool(flags))
        self.expect(r"\)")
        self.flags, self.depth = outer, self.depth - 1
        return _Part(f"{opening}{inside.source})", inside.may_be_empty or opening[-1] in "=!")

    def parse_anchor(self) -> str | None:
        """Consume an anchor or word boundary and return its Oniguruma form, or return None."""
        by_line = "m" in self.flags
        if self.consume(r"\^"):
            if not by_line:
                return r"\A"
            return r"(?<![^\n])" if self.is_fancy else r"(?:\A|(?<=\n)(?!\z))"
        if self.consume(r"\$"):
            return "$" if by_line else r"\z"
        if match := self.consume(r"\\([bB])"):
            word = f"[{_FANCY_WORD}]" if self.is_fancy else r"\w"
            return _WORD_EDGES[match[1]].replace("W", word)
        match = self.consume(r"\\([AzZ])")
        return match and _TEXT_EDGES[match[1]]

    def parse_shorthand(self) -> str | None:
        """Parse a backslash class, which has the same meaning inside brackets."""
        if self.is_fancy and (match := self.consume(r"\\([wW])")):
            return f"[{'^' * match[1].isupper()}{_FANCY_WORD}]"
        if match := self.consume(r"\\[sSdDhHwW]"):
            return match[0]
        pattern = rf"\\([pP])(?:\{{(\^?(?:{_PROPERTIES}))\}}|([LMNPSZC]))"
        if "i" not in self.flags and (match := self.consume(pattern)):
            return f"\\{match[1]}{{{match[2] or match[3]}}}"
        return None

    def parse_brackets(self) -> str:
        """Consume a bracket expression after its `[`, and return it in Oniguruma syntax."""
        self.descend()
        source = "[^" if self.consume(r"\^") else "["
        source += self.parse_member()
        while not self.consume(r"\]"):
            source += "&&" + self.parse_member() if self.consume("&&") else self.parse_member()
        self.depth -= 1
        return source + "]"

    def parse_member(self) -> str:
        """Consume a character, range or class inside brackets, and return its Oniguruma form."""
        start = self.position
        if self.consume(r"--|~~|&&|\]"):
            raise self.build_unknown_error(start)
        if "i" not in self.flags and (match := self.consume(rf"\[:(\^?)({_POSIX}):\]")):
            return rf"[{match[1]}[[:{match[2]}:]&&[\x00-\x7F]]]"
        if self.consume(r"\[(?!:)"):
            return self.parse_brackets()
        if shorthand := self.parse_shorthand():
            return shorthand
        first = self.parse_character(r"[^\[\\]")
        last = self.parse_character(r"[^\[\\]") if self.consume(r"-(?![\]-])") else first
        return self.format_range(first, last, start)

    def parse_character(self, literal_pattern: str) -> str:
        """Consume an escape or a match of `literal_pattern`, and return its character."""
        start = self.position
        if match := self.consume(r"\\(?:x([\dA-Fa-f]{2})|u([\dA-Fa-f]{4})|x\{([\dA-Fa-f]{1,6})\})"):
            code = int(match[1] or match[2] or match[3], 16)
            if code > 0x10FFFF or 0xD800 <= code < 0xE000:
                raise self.build_unknown_error(start)
            return chr(code)
        if match := self.consume(r"\\([tnrfvae])"):
            return _CONTROLS[match[1]]
        return self.expect(rf"\\[ -/:;=?@\[-`{{-~]|{literal_pattern}")[0][-1]

    def format_range(self, first: str, last: str, start: int) -> str:
        """Return the range from `first` to `last` in bracket syntax."""
        if first > last or ("i" in self.flags and not last.isascii()):
            raise self.build_unknown_error(start)
        source = (
            _format_hex_escape(first)
            if first == last
            else f"{_format_hex_escape(first)}-{_format_hex_escape(last)}"
        )
        for letter in string.ascii_letters if "i" in self.flags else "":
            if first <= letter <= last:
                source += letter.swapcase() + _ALSO_FOLD_TO.get(letter.lower(), "")
        return source


def _format_hex_escape(char: str) -> str:
    return f"\\x{{{ord(char):X}}}"
