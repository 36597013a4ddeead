"""Find the byte offsets of a value in well-formed JSON, without parsing it again."""

import json
import re
from collections.abc import Collection, Iterator

import msgspec

from tokspec.files.json_parsing import JSON_ERRORS
from tokspec.files.pointers import split_pointer

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*"'
_SHORT_ARRAY = rb'\[[^"\[\]{}]*+(?:%s[^"\[\]{}]*+){0,2}\]' % _STRING
_FLAT_OBJECT = rb'\{[^"\[\]{}]*+(?:%s[^"\[\]{}]*+){0,16}\}' % _STRING
_ENTRY = rb'[^"\[\]{},]*+(?:(?:%s|%s|%s)[^"\[\]{},]*+){0,2},' % (
    _STRING,
    _SHORT_ARRAY,
    _FLAT_OBJECT,
)
# The regex engine steps over a list of tokens or merges this many entries at a time.
_BLOCK_SIZE = 128
_BLOCK = re.compile(rb"(?:%s){%d}" % (_ENTRY, _BLOCK_SIZE))
_MAX_SEARCHES = 3
_KEY = re.compile(rb"(%s)\s*:\s*" % _STRING)
_SCALAR = re.compile(rb"%s|[^\s,\]}]+" % _STRING)
_SEPARATORS = re.compile(rb"[\s,]*")


class Member(msgspec.Struct, frozen=True):
    """Byte offsets of an object member, or of an array item, whose key is empty."""

    start: int
    key_end: int
    value_start: int


class JsonSpans:
    """Locates values in `data`.

    With `has_duplicate_keys`, each object is scanned to its end, because the last duplicate wins.
    """

    def __init__(self, data: bytes, has_duplicate_keys: bool) -> None:
        self.data = data
        self._has_duplicate_keys = has_duplicate_keys
        self._ends: dict[int, int] = {}

    def resolve_pointer(self, pointer: str) -> list[Member]:
        """Return the root, then the member for each step of `pointer`, as far as they exist."""
        start = self.skip_separators(0)
        path = [Member(start, start, start)]
        for step in split_pointer(pointer):
            start = path[-1].value_start
            if not self.is_container(start):
                break
            if not (
                member := self._search_key(start, step)
                or self.find_children(start, [step]).get(step)
            ):
                break
            path.append(member)
        return path

    def is_container(self, start: int) -> bool:
        """Return whether a JSON array or object starts at the byte offset `start`."""
        return self.data[start] in b"[{"

    def find_value_end(self, start: int) -> int:
        """Return the byte offset just after the JSON value that begins at `start`."""
        if not self.is_container(start):
            return self._find_match_end(_SCALAR, start)
        if start not in self._ends:
            last = self.find_last_member(start)
            inner_end = self.find_value_end(last.value_start) if last else start + 1
            self._ends[start] = self.skip_separators(inner_end) + 1
        return self._ends[start]

    def find_last_member(self, container: int) -> Member | None:
        """Return the last member of the array or object at the offset `container`, if any."""
        position = container + 1
        while block := _BLOCK.match(self.data, position):
            position = block.end()
        members = list(self._iter_members(container, position))
        return members[-1] if members else None

    def skip_separators(self, position: int) -> int:
        """Return the first offset from `position` that is neither whitespace nor a comma."""
        return self._find_match_end(_SEPARATORS, position)

    def find_children(self, container: int, steps: Collection[str]) -> dict[str, Member]:
        """Return the members of `container` with the keys or indices in `steps`, in one pass."""
        is_object, requested = self.data[container] == ord("{"), set(steps)
        members: dict[str, Member] = {}
        position, index = container + 1, 0
        while len(members) < len(requested) or (is_object and self._has_duplicate_keys):
            indices = [*map(str, range(index, index + _BLOCK_SIZE))]
            index += _BLOCK_SIZE
            block = _BLOCK.match(self.data, position)
            if block and requested.isdisjoint(
                json.loads(b"{%s}" % block[0][:-1]) if is_object else indices
            ):
                position = block.end()
                continue
            member = None
            for number, member in zip(
                indices, self._iter_members(container, position), strict=False
            ):
                step = json.loads(self.data[member.start : member.key_end]) if is_object else number
                if step in requested:
                    members[step] = member
                    if len(members) == len(requested) and not self._has_duplicate_keys:
                        return members
            if member is None:
                break
            position = self.skip_separators(self.find_value_end(member.value_start))
        return members

    def _search_key(self, container: int, key: str) -> Member | None:
        """Search for the default serialization of `key`, which is much faster than a scan."""
        if self._has_duplicate_keys or self.data[container] != ord("{"):
            return None
        encoded_key = json.dumps(key, ensure_ascii=self.data.isascii()).encode(
            errors="backslashreplace"
        )
        start = container
        for _ in range(_MAX_SEARCHES):
            if (start := self.data.find(encoded_key, start + 1)) < 0:
                break
            if (match := _KEY.match(self.data, start)) and self._has_member_at(container, start):
                return Member(start, match.end(1), match.end())
        return None

    def _has_member_at(self, container: int, start: int) -> bool:
        """Return whether a direct member of `container` starts at `start`.

        Only at such an offset does appending a member and a brace give valid JSON.
        """
        closed = b"".join([memoryview(self.data)[container:start], b' "":0}'])
        try:
            msgspec.json.decode(closed, type=msgspec.Raw)
        except JSON_ERRORS:
            return False
        return True

    def _iter_members(self, container: int, position: int) -> Iterator[Member]:
        """Yield the members of the array or object at `container`, from offset `position`."""
        has_keys = self.data[container] == ord("{")
        while self.data[position := self.skip_separators(position)] not in b"]}":
            key = _KEY.match(self.data, position) if has_keys else None
            member = Member(position, *((key.end(1), key.end()) if key else (position, position)))
            yield member
            position = self.find_value_end(member.value_start)

    def _find_match_end(self, pattern: re.Pattern[bytes], position: int) -> int:
        match = pattern.match(self.data, position)
        return match.end() if match else position
