"""Shrink the template and the chat of a difference in the `chat-template` layer."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from tokspec.comparison.shrink import shrink
from tokspec.engines.requests import Chat
from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing.comparer import FuzzDifference
from tokspec.fuzzing.edits import ABSENT, JsonPath, copy_with_edit
from tokspec.fuzzing.feature_names import load_groups_by_feature
from tokspec.fuzzing.root_causes import COMMON_TEMPLATE_TRAITS, collect_difference_traits
from tokspec.fuzzing.shrinking import DifferenceShrinker

_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_TAG = re.compile(rf"(\{{[{{%#](?:{_STRING}|[^'\"])*?[ -][}}%#]\}})", re.DOTALL)
_TOKEN = re.compile(rf" ?(?:{_STRING}|\{{[{{%#]|[}}%#]\}}|\w+|.)", re.DOTALL)
# A string literal, which is kept, or else an operand that may be of another type.
_OPERAND = re.compile(
    rf"{_STRING}|(\b(?:data|messages?|tools|missing|none|[Tt]rue|[Ff]alse|\d+)\b"
    r"(?:\.\w+\b(?!\()|\[[^][]*\])*|(?<= )\[[^][]*\]|(?<= )\{(?![{%#])[^{}]*\})"
)
_EMPTY_FIELDS: list[tuple[JsonPath, Any]] = [(("tools",), None), (("variables",), {})]
_CLOSING_BRACKETS = {"(": ")", "[": "]"}


class TemplateShrinker(DifferenceShrinker):
    """Minimizes a template and its chat, within the constructs that the layer specifies."""

    def shrink_pipeline(self) -> None:
        """Shrink the template, then the chat, whose values determine some of the features."""
        previous = None
        while self.best is not previous:
            previous = self.best
            while any(map(self._try_source, _iter_unwrapped_sources(self._split_source()))):
                pass
            shrink(self._split_source(), self._try_source)
            self._shrink_tags()
            while any(map(self._try_source, _iter_string_operands(self._split_source()))):
                pass
            self._shrink_request()

    def shrink_details(self) -> None:
        """Do nothing: a template has no vocabulary."""

    def _split_source(self) -> list[str]:
        """Return the tags of the best template, and the texts between them."""
        return list(filter(None, _TAG.split(self.best.side_files[TEMPLATE_FILE])))

    def _try_source(self, parts: list[str]) -> bool:
        """Return whether the template of `parts` reproduces the difference."""
        side_files = {TEMPLATE_FILE: "".join(parts)}
        return self._accept_if_reproduced(replace(self.best, side_files=side_files))

    def _shrink_tags(self) -> None:
        """Remove tokens from each tag, and characters from each text."""
        parts = self._split_source()
        for index in range(len(parts)):

            def still_fails(tokens: list[str], index: int = index) -> bool:
                return self._try_source([*parts[:index], *tokens, *parts[index + 1 :]])

            parts[index] = "".join(shrink(_TOKEN.findall(parts[index]), still_fails))

    def _shrink_request(self) -> None:
        """Remove the members of the chat, and the characters of its texts, one at a time."""
        skipped_count = 0
        while True:
            fields = msgspec.to_builtins(self.best.probe.template_request)
            edits = [
                edit
                for name in ("messages", "tools", "variables")
                for edit in _iter_removals(fields[name], (name,))
            ]
            for path, new_value in [*_EMPTY_FIELDS, *edits][skipped_count:]:
                edited = copy_with_edit(fields, path, new_value)
                probe = replace(self.best.probe, template_request=Chat(**edited))
                if edited != fields and self._accept_if_reproduced(replace(self.best, probe=probe)):
                    break
                skipped_count += 1
            else:
                return

    def _is_valid(self, candidate: FuzzDifference) -> bool:
        """Return whether `candidate` compiles, has a message, and stays in the specified subset.

        It may newly print a value or operate on a string. Any other new feature could be another
        bug.
        """
        request = candidate.probe.template_request
        traits = collect_difference_traits(candidate)
        added = traits - collect_difference_traits(self.best) - COMMON_TEMPLATE_TRAITS
        return bool(request and request.messages and traits) and all(
            name in load_groups_by_feature("chat-template")
            and (".print." in name or name.endswith(".string"))
            for name in added
        )

    def _reproduce(self, candidate: FuzzDifference) -> FuzzDifference | None:
        reproduced = super()._reproduce(candidate)
        is_same = reproduced and reproduced.case.expected.error == self.best.case.expected.error
        return reproduced if is_same else None


def _iter_unwrapped_sources(parts: list[str]) -> Iterator[list[str]]:
    """Yield copies of the template `parts` without the outside of a tag, block or bracket."""
    if len(parts) > 1:
        yield from ([part] for part in parts if part.startswith("{{"))
    open_indexes: dict[str, list[int]] = {}
    for index, part in enumerate(parts):
        if statement := re.match(r"\{%-? ?(end)?(\w+)", part):
            indexes = open_indexes.setdefault(statement[2], [])
            if not statement[1]:
                indexes.append(index)
            elif indexes:
                start = indexes.pop()
                yield [*parts[:start], *parts[start + 1 : index], *parts[index + 1 :]]
                yield [*parts[:start], *parts[index + 1 :]]
        tokens = _TOKEN.findall(part) if _TAG.fullmatch(part) else []
        for start, end in _iter_bracket_indexes(tokens):
            inside = "".join(tokens[start + 1 : end])
            yield [f"{{{{ {inside} }}}}"]
            yield [*parts[:index], f"{{{{ {inside} }}}}", *parts[index + 1 :]]
            unwrapped = [*tokens[:start], tokens[start][:-1], inside, *tokens[end + 1 :]]
            yield [*parts[:index], *unwrapped, *parts[index + 1 :]]
        if len(parts) > 1 and (match := re.search(r"(?:if|in| =) (.+?) -?%\}$", part, re.DOTALL)):
            yield [f"{{{{ {match[1]} }}}}"]


def _iter_string_operands(parts: list[str]) -> Iterator[list[str]]:
    """Yield copies of the template `parts` with a string instead of one operand.

    A bug that does not depend on the type of its operand then has one root cause.
    """
    for index, part in enumerate(parts):
        for match in _OPERAND.finditer(part) if _TAG.fullmatch(part) else ():
            if match[1]:
                edited = f"{part[: match.start()]}'a'{part[match.end() :]}"
                yield [*parts[:index], edited, *parts[index + 1 :]]


def _iter_bracket_indexes(tokens: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the indexes in `tokens` of each pair of parentheses or square brackets."""
    starts = []
    for index, token in enumerate(map(str.strip, tokens)):
        if token in _CLOSING_BRACKETS:
            starts.append(index)
        elif starts and token in _CLOSING_BRACKETS.values():
            yield starts.pop(), index


def _iter_removals(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    """Yield the path and new value of each edit that removes one part of the JSON `value`."""
    if isinstance(value, str) and path[-1] != "role":
        yield from ((path, value[:index] + value[index + 1 :]) for index in range(len(value)))
    elif isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            if key not in ("role", "content"):  # every message has these
                yield (*path, key), ABSENT
            yield from _iter_removals(value[key], (*path, key))
