"""SentencePiece's compiled normalization rules: a size, a double-array trie, then replacements."""

import struct
import sys
from array import array
from binascii import a2b_base64, b2a_base64
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress, count

_VALUE_FLAG = 0x80000000  # marks a unit that holds a replacement's offset
_HAS_VALUE_FLAG = 0x100
_BLOCK_SIZE = 256
_MAX_KEY_LENGTH = 5  # the library looks up nothing longer


class CorruptCharsmapError(Exception):
    """The library panics on this charsmap."""


def decode_charsmap(text: str) -> bytes:
    """Decode and validate the base64 charsmap `text`, whose padding is optional."""
    body = text.rstrip("=")
    padded = body + "=" * (-len(body) % 4)
    try:
        blob = a2b_base64(padded)
    except ValueError:
        raise CorruptCharsmapError("it is not base64") from None
    if len(text) > len(padded) or b2a_base64(blob, newline=False).decode() != padded:
        raise CorruptCharsmapError("it is not base64")
    Charsmap(blob)
    return blob


class Charsmap:
    def __init__(self, blob: bytes) -> None:
        """Split the decoded `precompiled_charsmap` `blob` into its trie and its replacements."""
        end = 4 + int.from_bytes(blob[:4], "little") // 4 * 4
        if len(blob) < end:
            raise CorruptCharsmapError("it is truncated" if blob else "it is empty")
        self._units = array("I", blob[4:end])
        if sys.byteorder == "big":
            self._units.byteswap()
        self._replacements = blob[end:]
        try:
            self._replacements.decode()
        except UnicodeDecodeError:
            raise CorruptCharsmapError("its replacements are not UTF-8") from None

    def transform(self, chunk: str) -> str | None:
        """Return the replacement for the shortest prefix of `chunk` that has a rule."""
        try:
            starts = self._find_prefix_matches(chunk.encode().partition(b"\0")[0])
        except IndexError:
            raise CorruptCharsmapError("its trie has an out-of-bounds index") from None
        if not starts:
            return None
        start, replacements = starts[0], self._replacements
        if not self._is_boundary(start):
            raise CorruptCharsmapError("its trie points outside its replacements")
        end = replacements.find(b"\0", start)
        return replacements[start : end if end >= 0 else None].decode()

    def iter_corrupt_keys(self) -> Iterator[bytes]:
        """Yield the text prefixes whose lookup may index outside the trie or replacements."""
        units = self._units
        if units and self._is_well_formed():
            return
        children = defaultdict(list)
        for position, unit in enumerate(units):
            if unit < _VALUE_FLAG and unit & 0xFF:
                children[position ^ (unit & 0xFF)].append(position)
        pending = [(b"", 0)]
        for key, position in pending:
            unit = units[position] if units else 0
            base = position ^ _get_offset(unit)
            if base | 0xFF >= len(units) or (
                unit & _HAS_VALUE_FLAG and not self._is_boundary(units[base] % _VALUE_FLAG)
            ):
                yield key
            if len(key) < _MAX_KEY_LENGTH:
                pending += (
                    (key + bytes([index ^ base]), index) for index in children.pop(base, ())
                )

    def _is_well_formed(self) -> bool:
        """Return whether the trie passes a fast bounds check, as SentencePiece's tries do."""
        units, size = self._units, len(self._units)
        # `_get_offset` is inlined, because this runs over 50,000 units.
        bases = [
            index ^ (u >> 10 << (u >> 6 & 8)) for index, u in enumerate(units) if u < _VALUE_FLAG
        ]
        if size % _BLOCK_SIZE or max(bases, default=0) >= size or units[0] >= _VALUE_FLAG:
            return False
        has_leaf = (unit & _HAS_VALUE_FLAG for unit in units if unit < _VALUE_FLAG)
        starts = {units[base] % _VALUE_FLAG for base in compress(bases, has_leaf)}
        if max(starts, default=0) >= len(self._replacements):
            return False
        return not any(
            0x80 <= byte < 0xC0 for byte in {self._replacements[index] for index in starts}
        )

    def _is_boundary(self, start: int) -> bool:
        """Return whether byte offset `start` is a UTF-8 character boundary of the replacements."""
        inside_character = b"\x80" <= self._replacements[start : start + 1] < b"\xc0"
        return start <= len(self._replacements) and not inside_character

    def _find_prefix_matches(self, key: bytes) -> list[int]:
        """Return the replacement offset of each prefix of `key` with a rule, shortest first."""
        starts = []
        position = _get_offset(self._units[0])
        for byte in key:
            position ^= byte
            unit = self._units[position]
            if unit & 0x800000FF != byte:
                break
            position ^= _get_offset(unit)
            if unit & _HAS_VALUE_FLAG:
                starts.append(self._units[position] & 0x7FFFFFFF)
        return starts


def _get_offset(unit: int) -> int:
    """Return the offset in a trie `unit`. XOR with the unit's index gives its children's base."""
    return (unit >> 10) << (8 if unit & 0x200 else 0)


def compile_charsmap(rules: Mapping[str, str]) -> str:
    """Return a `precompiled_charsmap` that replaces each key of `rules` with its value."""
    replacements = b""
    starts: dict[bytes, int] = {}
    for source, replacement in rules.items():
        starts[source.encode()] = len(replacements)
        replacements += replacement.encode() + b"\0"
    units = _build_trie(starts)
    # Whole blocks, so that no byte of any text can lead outside the array.
    size = (max(units) // _BLOCK_SIZE + 1) * _BLOCK_SIZE
    trie = struct.pack(f"<{size}I", *(units.get(position, 0) for position in range(size)))
    return b2a_base64(struct.pack("<I", len(trie)) + trie + replacements, newline=False).decode()


def _build_trie(values: dict[bytes, int]) -> dict[int, int]:
    """Return the units, by index, of a double-array trie that stores `values`.

    The child for a byte is at the node's base XOR that byte. Byte 0 leads to the node's value.
    """
    units = {0: 0}
    bases = {0}
    child_labels = defaultdict(set)
    for key in values:
        for length, label in enumerate(key + b"\0"):
            child_labels[key[:length]].add(label)
    nodes = [(b"", 0)]
    max_base = 0
    for prefix, position in nodes:
        labels = sorted(child_labels[prefix])
        base = next(
            candidate
            # earlier blocks are nearly full
            for candidate in count(max(0, max_base - 2 * _BLOCK_SIZE))
            if candidate not in bases and all(candidate ^ label not in units for label in labels)
        )
        bases.add(base)
        max_base = max(max_base, base)
        units[position] |= (position ^ base) << 10
        for label in labels:
            if label == 0:
                units[position] |= _HAS_VALUE_FLAG
                units[base] = _VALUE_FLAG | values[prefix]
            else:
                units[base ^ label] = label
                nodes.append((prefix + bytes([label]), base ^ label))
    return units
