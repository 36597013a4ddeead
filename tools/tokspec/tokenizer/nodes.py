"""JSON values as the library's parser reads them, each with its JSON pointer."""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Raw

from tokspec.errors import TokspecError
from tokspec.files.json_parsing import JSON_ERRORS
from tokspec.files.limits import MAX_NESTING
from tokspec.files.pointers import build_pointer, split_pointer
from tokspec.formatting import escape_text, quote_text

U64_MAX = 2**64 - 1
ParseNoticeKind = Literal[
    "untyped", "accident", "unknown-key", "foreign-regex", "unknown-regex", "refused"
]


class ParseError(TokspecError):
    """The library rejects the file. `panic` distinguishes a crash from an ordinary error."""

    def __init__(
        self, rule: str, pointer: str, reason: str, count: int = 1, panic: bool = False
    ) -> None:
        """`rule` is the violated rule's id, and `count` the number of values that violate it."""
        super().__init__(rule, pointer, reason)
        self.rule, self.pointer, self.reason = rule, pointer, reason
        self.count, self.panic = count, panic
        self.merge_indexes: list[int] = []  # the file index of each invalid merge

    def copy_without_traceback(self) -> ParseError:
        """Return a copy with no traceback, to store a caught error or to raise a stored one.

        A traceback references every calling frame. If one of those references the error, the cycle
        keeps the whole parsed file alive until the garbage collector runs.
        """
        return copy.copy(self)

    def __str__(self) -> str:
        return escape_text(f"{self.pointer}: {self.reason}" if self.pointer else self.reason)


class ParseNotice(NamedTuple):
    """A value that loads, but is not in the form that the library writes."""

    kind: ParseNoticeKind
    pointer: str
    detail: Any = None


class JsonObject(dict[str, Any]):
    """A JSON object. The last of a repeated key wins, but every member is kept in `pairs`."""

    def __init__(self, pairs: Iterable[tuple[str, Any]]) -> None:
        self.pairs = list(pairs)
        super().__init__(self.pairs)

    def get_duplicate_keys(self) -> list[str]:
        if len(self.pairs) == len(self):
            return []
        last = {key: index for index, (key, _) in enumerate(self.pairs)}
        return list(dict.fromkeys(k for i, (k, _) in enumerate(self.pairs) if last[k] != i))


class JsonNode(NamedTuple):
    value: Any
    pointer: str
    notices: list[ParseNotice]
    # The library passes most slots through a map first, which hides their repeated keys.
    allows_duplicate_keys: bool = False
    parsed: Any = None  # an already parsed long list, or a dict of those below this value
    ignores_type: bool = False  # a component is matched by its fields first, as before 0.20

    def create_child(self, key: str | int, value: Any) -> JsonNode:
        """Return a node for `value`, located under `key` and sharing this node's notices."""
        parsed = self.parsed.get(key) if isinstance(self.parsed, dict) else None
        return JsonNode(
            value,
            self.pointer + build_pointer(key),
            self.notices,
            self.allows_duplicate_keys,
            parsed,
            self.ignores_type,
        )

    def __truediv__(self, key: str | int) -> JsonNode:
        """Return the child node at the object key or array index `key`."""
        return self.create_child(key, self.value[key])

    def add_notice(self, kind: ParseNoticeKind, detail: Any = None) -> None:
        """Record a `ParseNotice`, a non-canonical form, at this node's JSON pointer."""
        self.notices.append(ParseNotice(kind, self.pointer, detail))

    def build_value_error(self, expected: str) -> ParseError:
        """Return the error "<name> must be `expected`, not <value>" for this node."""
        reason = f"{self.name} must be {expected}, not {describe_json_value(self.value)}"
        return ParseError("wrong-value", self.pointer, reason)

    def build_missing_key_error(self, key: str, owner: str) -> ParseError:
        """Return the error that `owner` lacks `key`, naming any key that looks like a typo."""
        reason = f"{owner} needs the key {quote_text(key)}"
        if close := find_closest_name(key, self.value, cutoff=0.85):
            reason += f"; is {quote_text(close)} a misspelling of it?"
        return ParseError("missing-field", self.pointer, reason)

    @property
    def name(self) -> str:
        """This node's name in messages: its quoted key, "item N" or "the file"."""
        *_, parent, key = ["", "", *split_pointer(self.pointer)]
        if key.isascii() and key.isdigit():
            return f"item {key}" if parent.isdigit() else f"item {key} of {quote_text(parent)}"
        return quote_text(key) if self.pointer else "the file"


def find_closest_name(name: str, candidates: Iterable[str], cutoff: float = 0.75) -> str | None:
    """Return the name in `candidates` that is most similar to `name`, if any."""
    from difflib import get_close_matches

    by_case = {candidate.lower(): candidate for candidate in sorted(candidates)}
    matches = get_close_matches(name[:100].lower(), by_case, 1, cutoff)
    return by_case[matches[0]] if matches else None


def describe_json_value(value: Any) -> str:
    """Return a short description of `value` for an error message, such as "an array of 3"."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return f"an array of {len(value):,}"
    return f"the string {quote_text(value)}" if isinstance(value, str) else json.dumps(value)[:40]


class _Key:
    """A key that equals no other, so that a repeated one is not dropped."""

    def __init__(self, text: str) -> None:
        self.text = text


_MEMBERS_DECODER = msgspec.json.Decoder(dict[_Key, Raw], dec_hook=lambda _, text: _Key(text))


def parse_raw_members(source: bytes | Raw) -> JsonObject | None:
    """Return the members of `source` with raw values, or None if it is not a JSON object."""
    try:
        return JsonObject((key.text, raw) for key, raw in _MEMBERS_DECODER.decode(source).items())
    except msgspec.ValidationError:
        return None
    except JSON_ERRORS as error:
        raise _build_json_error("", error) from None


def parse_json_value(source: bytes | Raw, pointer: str) -> Any:
    """Parse the small JSON value `source`. Keep duplicate keys, and reject what the library
    rejects.
    """
    try:
        msgspec.json.decode(source, type=Raw)  # stricter than json: NaN, lone surrogates
        text = str(memoryview(source), "utf-8")
        value = json.loads(
            text, object_pairs_hook=JsonObject, parse_int=_parse_int, parse_float=_parse_float
        )
    except (*JSON_ERRORS, OverflowError) as error:
        raise _build_json_error(pointer, error) from None
    max_depth = MAX_NESTING - pointer.count("/")
    if text.count("[") + text.count("{") > max_depth and _compute_depth(value) > max_depth:
        raise _build_json_error(pointer, RecursionError())
    return value


def _build_json_error(pointer: str, error: Exception) -> ParseError:
    if isinstance(error, RecursionError):
        return ParseError(
            "invalid-json", pointer, f"values are nested more than {MAX_NESTING} deep"
        )
    return ParseError("invalid-json", pointer, str(error))


def _parse_int(literal: str) -> int | float:
    """Return the JSON integer `literal` as an int, or a float if it is -0 or very long."""
    # The library reads -0 as a float, and so anything past 64 bits.
    if literal == "-0" or len(literal) > 20:
        return _parse_float(literal)
    return int(literal)


def _parse_float(literal: str) -> float:
    """Return `literal` as a float, or raise `OverflowError` if it would be infinite."""
    if math.isinf(number := float(literal)):
        raise OverflowError("a number is too large for 64-bit floating point")
    return number


def _compute_depth(value: Any) -> int:
    """Return the maximum nesting depth of arrays and objects in `value`."""
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, JsonObject | list)]:
        depth += 1
        level = [
            member
            for item in level
            for member in (item if isinstance(item, list) else [v for _, v in item.pairs])
        ]
    return depth
