"""Apply a fix's edits to a file's bytes, preserving its formatting and all other bytes."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from tokspec.files.documents import Document
from tokspec.files.json_spans import JsonSpans, Member
from tokspec.files.pointers import split_pointer
from tokspec.files.targets import Target

_WHITESPACE = b" \t\r\n"
_APPEND_STEP = "-"


class SetValue(msgspec.Struct, frozen=True):
    """Replace the value at `pointer`, or add that last key. A last step of `-` appends."""

    file: str
    pointer: str
    value: Any


class Remove(msgspec.Struct, frozen=True):
    file: str
    pointer: str


class RenameKey(msgspec.Struct, frozen=True):
    file: str
    pointer: str
    key: str


class ReplaceBytes(msgspec.Struct, frozen=True):
    file: str
    start: int
    end: int
    data: bytes


Edit = SetValue | Remove | RenameKey | ReplaceBytes


def apply_target_edits(target: Target, edits: Sequence[Edit]) -> Target:
    """Return an in-memory copy of `target` with `edits` applied.

    Unchanged documents, and their parse results, are shared.
    """
    documents = dict(target.documents)
    for name, document in target.documents.items():
        data = apply_edits(document, [edit for edit in edits if target.find(edit.file) is document])
        if data != document.data:
            documents[name] = Document(document.name, data, document.family)
    return target.replace_documents(documents)


def apply_edits(document: Document, edits: Iterable[Edit]) -> bytes:
    """Return the bytes of `document` after `edits`.

    All pointers refer to the unedited file, which is scanned once.
    """
    root, byte_splices = _EditNode(), []
    for edit in edits:
        if isinstance(edit, ReplaceBytes):
            byte_splices.append(_Splice(edit.start, edit.end, edit.data))
        else:
            root.add(edit)
    data = _apply_splices(document.data, byte_splices)
    if not (root.creates_value or root.members):
        return data
    spans = JsonSpans(data, has_duplicate_keys=bool(document.duplicate_keys))
    return _apply_splices(data, _Editor(spans).iter_splices(spans.resolve_pointer("")[0], root))


class _Splice(NamedTuple):
    start: int
    end: int
    data: bytes


def _apply_splices(data: bytes, splices: Iterable[_Splice]) -> bytes:
    """Return `data` with the byte range of each of `splices` replaced by its new bytes."""
    parts, position = [], 0
    for splice in sorted(splices, key=lambda item: item[:2]):
        parts += [data[position : splice.start], splice.data]
        position = splice.end
    return b"".join([*parts, data[position:]])


class _EditNode(msgspec.Struct):
    """The pending changes to one JSON value and its members."""

    value: Any = msgspec.UNSET
    new_key: str | None = None
    is_removed: bool = False
    members: dict[str, "_EditNode"] = {}
    appended: list["_EditNode"] = []

    def add(self, edit: SetValue | Remove | RenameKey) -> None:
        """Record `edit` at the node that its JSON pointer names, creating nodes as needed."""
        node = self
        for step in split_pointer(edit.pointer):
            node = node.members.setdefault(step, _EditNode())
            if step == _APPEND_STEP and isinstance(edit, SetValue):
                node.appended.append(node := _EditNode())
        if isinstance(edit, SetValue):
            node.value, node.members = edit.value, {}
        elif isinstance(edit, RenameKey):
            node.new_key = edit.key
        else:
            node.is_removed = True

    @property
    def creates_value(self) -> bool:
        """Whether this node creates a value if none exists."""
        children = (*self.members.values(), *self.appended)
        is_set = self.value is not msgspec.UNSET or any(child.creates_value for child in children)
        return is_set and not self.is_removed

    def build_value(self) -> Any:
        """Return the new value, including later edits to its members."""
        if not self.members:
            return self.value
        initial_value = self.value
        if initial_value is msgspec.UNSET:
            initial_value = [] if _APPEND_STEP in self.members else {}
        spans = JsonSpans(json.dumps(initial_value).encode(), has_duplicate_keys=False)
        splices = _Editor(spans).iter_splices(
            spans.resolve_pointer("")[0], _EditNode(members=self.members)
        )
        return json.loads(_apply_splices(spans.data, splices))


class _Editor:
    """Converts an edit tree into splices. Removing or renaming a missing member yields none."""

    def __init__(self, spans: JsonSpans) -> None:
        """Detect the formatting of `spans.data`: ASCII escaping, spacing and indentation."""
        self._spans = spans
        self._data = data = spans.data
        self._is_ascii = data.isascii()
        self._is_spaced = b'": ' in data[:1024]
        self._first_indent = re.search(rb"\n([ \t]*)", data)

    def iter_splices(self, member: Member, node: _EditNode) -> Iterator[_Splice]:
        """Yield the byte replacements that apply the edits in `node` to the JSON `member`."""
        if node.new_key is not None:
            yield _Splice(member.start, member.key_end, self._serialize(node.new_key, member))
        if node.value is not msgspec.UNSET:
            yield self._create_replacement(member, node.build_value())
        elif node.members and self._spans.is_container(member.value_start):
            yield from self._iter_container_splices(member, node.members)

    def _iter_container_splices(
        self, container: Member, nodes: dict[str, _EditNode]
    ) -> Iterator[_Splice]:
        """Yield the byte replacements that change, remove and add members of `container`."""
        opening = container.value_start
        is_object = self._data[opening] == ord("{")
        children = self._spans.find_children(opening, nodes.keys())
        additions: list[tuple[str, Any]] = []
        for step, node in nodes.items():
            latest = node.appended[-1] if node.appended else node
            if step not in children:
                new_nodes = [latest] if is_object else node.appended or [node]
                additions += [(step, new.build_value()) for new in new_nodes if new.creates_value]
            elif not node.is_removed:
                yield from self.iter_splices(children[step], latest)
        runs = self._find_adjacent_runs(
            [member for step, member in children.items() if nodes[step].is_removed]
        )
        first = self._spans.skip_separators(opening + 1)
        first_kept = (
            self._spans.skip_separators(runs[0][1]) if runs and runs[0][0] == first else first
        )
        if self._data[first_kept] not in b"]}":
            yield from itertools.starmap(self._create_removal, runs)
            if additions and (last := self._spans.find_last_member(opening)):
                yield self._create_append(last, additions, is_object)
        elif additions or runs:
            yield self._create_replacement(
                container, dict(additions) if is_object else [v for _, v in additions]
            )

    def _find_adjacent_runs(self, members: list[Member]) -> list[tuple[int, int]]:
        """Return the start and end offset of each run of adjacent `members`."""
        runs: list[tuple[int, int]] = []
        for member in sorted(members, key=lambda child: child.start):
            is_adjacent = runs and self._spans.skip_separators(runs[-1][1]) == member.start
            start = runs.pop()[0] if is_adjacent else member.start
            runs.append((start, self._spans.find_value_end(member.value_start)))
        return runs

    def _create_removal(self, start: int, end: int) -> _Splice:
        """Return a splice that deletes the members from `start` to `end`, and one comma."""
        following = self._spans.skip_separators(end)
        if self._data[following] not in b"]}":
            return _Splice(start, following, b"")
        return _Splice(self._data.rindex(b",", 0, start), end, b"")

    def _create_replacement(self, member: Member, value: Any) -> _Splice:
        end = self._spans.find_value_end(member.value_start)
        return _Splice(member.value_start, end, self._serialize(value, member))

    def _create_append(
        self, last: Member, additions: list[tuple[str, Any]], is_object: bool
    ) -> _Splice:
        """Return a splice that inserts `additions` after the member `last`, in its style."""
        whitespace = self._get_leading_whitespace(last.start)
        if not whitespace and self._is_spaced and self._data[last.start - 1] != ord(","):
            whitespace = b" "  # a single member gives no spacing to copy
        comma, colon = b"," + whitespace, self._data[last.key_end : last.value_start]
        parts = []
        for key, value in additions:
            parts += [comma, self._serialize(key, last) + colon if is_object else b""]
            parts.append(self._serialize(value, last))
        end = self._spans.find_value_end(last.value_start)
        return _Splice(end, end, b"".join(parts))

    def _serialize(self, value: Any, sibling: Member) -> bytes:
        """Serialize `value` with the indentation, line ending and escaping of `sibling`."""
        options: dict[str, Any] = {"ensure_ascii": self._is_ascii}
        whitespace = self._get_leading_whitespace(sibling.start)
        if b"\n" in whitespace and self._first_indent:
            text = json.dumps(value, indent=self._first_indent[1].decode(), **options).encode()
            newline = b"\r\n" if b"\r" in whitespace else b"\n"
            return text.replace(b"\n", newline + whitespace.rpartition(b"\n")[2])
        separators = (", ", ": ") if self._is_spaced else (",", ":")
        return json.dumps(value, separators=separators, **options).encode()

    def _get_leading_whitespace(self, position: int) -> bytes:
        start = position
        while start and self._data[start - 1] in _WHITESPACE:
            start -= 1
        return self._data[start:position]
