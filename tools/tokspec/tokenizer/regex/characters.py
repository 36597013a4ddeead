"""Parse the regex constructs that match one character: escapes, classes and brackets."""

import re

from tokspec.tokenizer.regex import charsets
from tokspec.tokenizer.regex.charsets import CharSet, from_range, union
from tokspec.tokenizer.regex.errors import InvalidPatternError, UnsupportedRegexError

MAX_DEPTH = 60
_MAX_RANGES = 500_000  # in all brackets together; [\p{L}] has 677
_CONTROLS = dict(zip("tnrfvae", "\t\n\r\f\v\a\x1b", strict=True))
# Oniguruma also knows blocks, and these, each as a set of its own.
_OTHER_PROPERTIES = "in.*|alnum|blank|graph|newline|posix.*|print|word|xdigit|x?posixpunct"


class CharacterParser:
    """A cursor in the regex source. `consume` advances past a match of a Python regex."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self._depth = 0
        self._ranges = 0

    def consume(self, pattern: str) -> re.Match[str] | None:
        """Match the Python regex `pattern` at the cursor and advance past it, or return None."""
        if match := re.compile(pattern, re.DOTALL | re.ASCII).match(self.source, self.position):
            self.position = match.end()
        return match

    def build_unsupported_error(self, start: int) -> UnsupportedRegexError:
        """Return the error for an unsupported construct, quoting the regex from index `start`."""
        return UnsupportedRegexError(self.source[start : max(self.position, start + 3)])

    def descend(self, levels: int = 1) -> None:
        """Add `levels` to the nesting depth, and raise if it exceeds `MAX_DEPTH`."""
        self._depth += levels
        if self._depth > MAX_DEPTH:
            raise self.build_unsupported_error(self.position - 1)

    def parse_character(self) -> str:
        """Consume a literal or escaped character, and return the character that it denotes."""
        start = self.position
        if match := self.consume(r"[^\\]|\\[^a-zA-Z0-9]"):
            return match[0][-1]
        if match := self.consume(r"\\([tnrfvae])"):
            return _CONTROLS[match[1]]
        if match := self.consume(
            r"\\(?:x([0-7]H)|u(H{4})|x\{(H{1,8})\})".replace("H", r"[\da-fA-F]")
        ):
            code = int(match[1] or match[2] or match[3], 16)
            if code <= 0x10FFFF and not 0xD800 <= code < 0xE000:
                return chr(code)
        elif self.consume(r"\\\Z"):
            raise InvalidPatternError("end pattern at escape")
        self.consume(r"\\x\w\w|\\.")
        raise self.build_unsupported_error(start)

    def parse_class_escape(self, in_brackets: bool) -> CharSet | None:
        """Consume a shorthand or Unicode property escape and return its set, or return None."""
        start = self.position
        if match := self.consume(r"\\([sdwhSDWH])"):
            return charsets.from_shorthand(match[1], in_brackets)
        if not (match := self.consume(r"\\([pP])\{(\^?)([\w =&:.-]{1,50})\}")):
            return None
        letter, caret, name = match.groups()
        if charsets.is_property(name):
            return (
                ~charsets.from_properties(name)
                if (letter == "P") != bool(caret)
                else charsets.from_properties(name)
            )
        if re.fullmatch(_OTHER_PROPERTIES, charsets.normalize_property_name(name)):
            raise self.build_unsupported_error(start)
        # Oniguruma shortens a long name.
        display_name = name if len(name) <= 27 else f"{name[:27]}..."
        raise InvalidPatternError(f"invalid character property name {{{display_name}}}")

    def parse_brackets(self, ignores_case: bool = False) -> CharSet:
        """Parse a bracket expression, starting after its `[`."""
        start = self.position - 1
        self.descend()
        negated = self.consume(r"\^")
        if self.consume(r"\](?!.*\])"):
            raise InvalidPatternError("empty char-class")
        chars = self._parse_members(is_first=True)
        while self.consume("&&"):
            chars &= self._parse_members(is_first=False)
        self.consume(r"\]")
        self.descend(-1)
        if ignores_case:
            multi_char_folds = (
                cases for text, cases in charsets.get_inverse_foldings().items() if len(text) > 1
            )
            if not negated and any(map(chars.contains, "".join(multi_char_folds))):
                raise self.build_unsupported_error(start)
            chars = charsets.add_case_variants(chars)
        self._ranges += len(chars.edges) // 2 + 1500 * ignores_case
        if self._ranges > _MAX_RANGES:
            raise self.build_unsupported_error(start)
        return ~chars if negated else chars

    def _parse_members(self, is_first: bool) -> CharSet:
        """Return the union of the bracket members up to the next `&&` or `]`."""
        if self.consume(r"(?=&&)" if is_first else r"(?=&&|\]|-)"):
            raise self.build_unsupported_error(self.position)
        members = [self._parse_member()]
        while not self.consume(r"(?=&&|\])"):
            members.append(self._parse_member())
        return union(members)

    def _parse_member(self) -> CharSet:
        """Parse one member of a bracket expression: a character, a range or a class."""
        start = self.position
        if chars := self._parse_inner_class():
            if self.source[start] == "\\" and self.consume(r"-(?:[^\]\[\\&]|\\[sdw.])"):
                raise InvalidPatternError("unmatched range specifier in char-class")
            if self.consume(r"-(?!\])"):
                raise self.build_unsupported_error(start)
            return chars
        first = last = self.parse_character()
        if self.consume(r"-(?!\])"):
            if self.parse_class_escape(in_brackets=True):
                raise InvalidPatternError("char-class value at end of range")
            if self.consume("&&") or self._parse_inner_class():
                raise self.build_unsupported_error(start)
            last = self.parse_character()
        if first > last:
            raise InvalidPatternError("empty range in char class")
        return from_range(first, last)

    def _parse_inner_class(self) -> CharSet | None:
        """Parse a POSIX class, nested brackets or a class escape, or return None."""
        if self.consume(r"\Z"):
            raise InvalidPatternError("premature end of char-class")
        if match := self.consume(rf"\[:(\^?)({'|'.join(charsets.POSIX)}):\]"):
            chars = charsets.POSIX[match[2]]()
            return ~chars if match[1] else chars
        if self.consume(r"(?=\[:)"):
            raise self.build_unsupported_error(self.position)
        return (
            self.parse_brackets()
            if self.consume(r"\[")
            else self.parse_class_escape(in_brackets=True)
        )
