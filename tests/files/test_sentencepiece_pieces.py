"""The protobuf reader agrees with the sentencepiece library on fields that it does not expect."""

import pytest

from tokspec.files.documents import Document
from tokspec.files.families import FileFamily
from tokspec.files.sentencepiece_pieces import CONTROL, read_pieces

# A payload for each wire type. The group holds a field 1 of its own.
PAYLOADS = {0: b"\x63", 1: bytes(8), 2: b"\x02zz", 3: b"\x0a\x01y", 5: b"\x00\x00\x80\xbf"}
# The number of the enclosing message (None for the model), and of a field in it.
FIELDS = [
    *((None, number) for number in (1, 2, 3)),
    *((1, number) for number in (1, 2, 3)),
    *((2, number) for number in (3, 35, 40, 41, 42, 45, 46, 47)),
    *((3, number) for number in (2, 3, 4, 5)),
]


def encode_key(number, wire_type):
    """Return the protobuf tag bytes for field `number` and `wire_type`."""
    key = number * 8 + wire_type
    return bytes([key] if key < 128 else [key % 128 + 128, key // 128])


@pytest.mark.parametrize(("parent", "number"), FIELDS)
def test_every_wire_type_matches_library(repository, parent, number):
    """`read_pieces` agrees with sentencepiece when field `number` has any protobuf wire type."""
    model = (repository / "vectors/cases/folder/files/llama.model").read_bytes()
    original = Document("tokenizer.model", model, FileFamily.SENTENCEPIECE)
    compared_count = 0
    for wire_type, payload in PAYLOADS.items():
        field = encode_key(number, wire_type) + payload + encode_key(number, 4) * (wire_type == 3)
        if parent:
            content = b"\x0a\x03new" * (parent == 1) + field
            field = encode_key(parent, 2) + bytes([len(content)]) + content
        document = Document("tokenizer.model", model + field, FileFamily.SENTENCEPIECE)
        if document.problem:
            continue
        pieces, library = read_pieces(document), document.sentencepiece
        ids = range(library.get_piece_size())
        assert pieces.texts == [library.id_to_piece(index) for index in ids]
        assert pieces.scores == [library.get_score(index) for index in ids]
        assert [kind == CONTROL for kind in pieces.kinds] == [library.is_control(i) for i in ids]
        assert pieces.adds_prefix == library.normalize("a").startswith(("▁", " "))
        assert pieces.algorithm == read_pieces(original).algorithm
        if parent != 1 and wire_type not in (0, 2):  # no field there has these wire types
            assert pieces == read_pieces(original)
        compared_count += 1
    assert compared_count >= 4
