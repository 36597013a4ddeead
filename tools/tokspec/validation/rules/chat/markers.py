"""Markers: unique values for the leaves of a request, which can be found again in the prompt."""

import enum
import functools
import json
import re

from msgspec import Struct

MARKER_PATTERN = re.compile(r"mark\d{3}|\b70\d{3}", re.IGNORECASE)
_FIRST_NUMBER = 70_000


class LeafKind(enum.Enum):
    """The part of a request that a leaf belongs to."""

    INPUT = enum.auto()  # a message that the model does not write, or an option
    OUTPUT = enum.auto()  # an answer or a tool call
    REASONING = enum.auto()
    SCHEMA = enum.auto()


class Leaf(Struct, frozen=True):
    """One value in a request."""

    description: str
    kind: LeafKind
    # A template reads the leaf if its code has one of these names. Empty if every template must.
    names: tuple[str, ...] = ()
    # The losses of one group have one root cause, and give one diagnostic.
    group: str | None = None


_LEAVES: dict[str, Leaf] = {}


def create_marker(leaf: Leaf) -> str:
    """Return a new string marker for `leaf`. It is valid as a name and needs no escape."""
    marker = f"Mark{len(_LEAVES):03}"
    _LEAVES[marker.lower()] = leaf
    return marker


def create_number_marker(leaf: Leaf) -> int:
    """Return a new integer marker for `leaf`."""
    marker = _FIRST_NUMBER + len(_LEAVES)
    _LEAVES[str(marker)] = leaf
    return marker


def find_markers(value: object) -> dict[str, Leaf]:
    """Map each marker in the JSON `value` to its leaf, in order. The keys are lower case."""
    return {marker: _LEAVES[marker] for marker in _list_markers(json.dumps(value))}


@functools.cache  # the values are parts of the fixed probe requests
def _list_markers(text: str) -> list[str]:
    return [marker.lower() for marker in MARKER_PATTERN.findall(text)]


def find_marker_end(text: str, value: object) -> int | None:
    """Return the offset in `text` after the last marker of the JSON `value`, or None."""
    markers = find_markers(value)
    matches = MARKER_PATTERN.finditer(text)
    return max((match.end() for match in matches if match[0].lower() in markers), default=None)
