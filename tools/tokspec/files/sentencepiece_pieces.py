"""The parts of a SentencePiece model that transformers converts, read from its protobuf."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from tokspec.files.cache import cached
from tokspec.files.documents import Document

NORMAL, CONTROL, USER_DEFINED = 1, 3, 4
_ALGORITHMS = {1: "Unigram", 2: "BPE"}
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type
# The trainer's fields for a role's id and for its piece, and the default of the piece.
_ROLES = {
    "bos_token": (41, 46, "<s>"),
    "eos_token": (42, 47, "</s>"),
    "unk_token": (40, 45, "<unk>"),
}
_UINT32_MASK = 2**32 - 1
_VARINT, _BYTES, _START_GROUP, _END_GROUP, _FLOAT = 0, 2, 3, 4, 5  # wire types
_INT32 = range(-(2**31), 2**31)
_FieldType = int | range  # a wire type, or the values of an int32 or an enum
_MODEL_SCHEMA = dict.fromkeys((1, 2, 3), _BYTES)
_PIECE_SCHEMA: dict[int, _FieldType] = {1: _BYTES, 2: _FLOAT, 3: range(1, 7)}
_SPEC_SCHEMAS: dict[int, dict[int, _FieldType]] = {
    2: {  # the trainer
        3: range(1, 5),
        35: _VARINT,
        **dict.fromkeys((40, 41, 42), _INT32),
        **dict.fromkeys((45, 46, 47), _BYTES),
    },
    3: {2: _BYTES, 3: _VARINT, 4: _VARINT, 5: _VARINT},  # the normalizer
}


class Pieces(msgspec.Struct, frozen=True):
    algorithm: str | None  # None for the word and character models
    texts: list[str]
    scores: list[float]
    kinds: list[int]
    unk_id: int
    unk_piece: str
    charsmap: bytes
    roles: dict[str, str]  # those that the trainer did not turn off
    byte_fallback: bool
    adds_prefix: bool
    removes_extra_spaces: bool
    escapes_spaces: bool


@cached()
def read_pieces(document: Document) -> Pieces:
    """Parse `document`, which must have no `problem`. Field numbers are from the proto file."""
    texts, scores, kinds = [], [], []
    specs: dict[int, dict[int, Any]] = {2: {}, 3: {}}
    for number, value in _iter_fields(document.data, _MODEL_SCHEMA):
        if number == 1:
            piece = dict(_iter_fields(value, _PIECE_SCHEMA))
            texts.append(piece.get(1, b"").decode(errors="replace"))
            scores.append(struct.unpack("<f", piece.get(2, bytes(4)))[0])
            kinds.append(piece.get(3, 1))
        else:
            specs[number].update(_iter_fields(value, _SPEC_SCHEMAS[number]))
    trainer, normalizer = specs[2], specs[3]
    algorithm = _ALGORITHMS.get(trainer.get(3, 1))
    unk_id, unk_piece = trainer.get(40, 0), trainer.get(45, b"<unk>").decode(errors="replace")
    return Pieces(
        algorithm,
        texts,
        scores,
        kinds,
        unk_id,
        unk_piece,
        charsmap=normalizer.get(2, b""),
        roles={
            role: trainer.get(piece_field, b"").decode(errors="replace") or default
            for role, (id_field, piece_field, default) in _ROLES.items()
            if trainer.get(id_field, 0) >= 0
        },
        byte_fallback=bool(trainer.get(35)),
        adds_prefix=bool(normalizer.get(3, True)),
        removes_extra_spaces=bool(normalizer.get(4, True)),
        escapes_spaces=bool(normalizer.get(5, True)),
    )


def derive_merges(
    vocab: Mapping[str, int], scores: Mapping[str, float] | None
) -> list[tuple[str, str]]:
    """Return every pair in `vocab` that joins to a token: by `scores`, or else lowest id first."""
    merges = []
    for token in vocab:
        splits = ((token[:offset], token[offset:]) for offset in range(1, len(token)))
        pairs = [(left, right) for left, right in splits if left in vocab and right in vocab]
        merges += sorted(pairs, key=lambda pair: vocab[pair[0]])
    rank = vocab if scores is None else scores
    merges.sort(
        key=lambda pair: (rank[pair[0] + pair[1]], len(pair[0]), len(pair[1])),
        reverse=scores is not None,
    )
    return merges


def _iter_fields(data: bytes, schema: Mapping[int, _FieldType]) -> Iterator[tuple[int, Any]]:
    """Yield the number and value of each field that `schema` declares.

    As in protobuf, a field with another wire type, or an enum with an undeclared value, is an
    unknown field and is skipped. So is everything inside a group.
    """
    offset = group_depth = 0
    value: Any
    while offset < len(data):
        key, offset = _read_varint(data, offset)
        number, wire_type = divmod(key & _UINT32_MASK, 8)
        if wire_type in (_START_GROUP, _END_GROUP):
            group_depth += 1 if wire_type == _START_GROUP else -1
            continue
        if wire_type == _VARINT:
            value, offset = _read_varint(data, offset)
        else:
            size = _FIXED_SIZES.get(wire_type)
            if size is None:
                size, offset = _read_varint(data, offset)
            value, offset = data[offset : offset + size], offset + size
        if group_depth or (field_type := schema.get(number)) is None:
            continue
        if isinstance(field_type, range):
            if wire_type == _VARINT and (value := _to_int32(value)) in field_type:
                yield number, value
        elif wire_type == field_type:
            yield number, value


def _to_int32(value: int) -> int:
    return ((value + 2**31) & _UINT32_MASK) - 2**31


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    value = shift = 0
    while data[offset] & 0x80:
        value |= (data[offset] & 0x7F) << shift
        offset, shift = offset + 1, shift + 7
    return value | data[offset] << shift, offset + 1
