"""Build the small vocabulary files that the cases of the `folder` layer include.

Nothing is trained, so the bytes are the same on every machine.
"""

import argparse
import json
import string
import struct
from pathlib import Path
from typing import Any

from scripts.record.written_cases.vocabularies import BYTE_ALPHABET
from tokspec import resources

OUTPUT = resources.ROOT / "vectors" / "cases" / "folder" / "files"

Piece = tuple[str, float, int]
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE = 1, 2, 3, 4, 6  # SentencePiece's kinds of piece
UNIGRAM, BPE = 1, 2  # and its kinds of model

CHARACTERS = "▁" + string.ascii_letters + string.digits + ".,!?'"
T5_WORDS = "▁Hello ▁world ▁The ▁the ▁a ▁b ▁hi ▁walks ▁in ▁park ▁cute ▁dog ing"
T5_SENTINELS = [f"<extra_id_{number}>" for number in reversed(range(100))]
LLAMA_MERGED = "▁a ▁b ▁h ▁hi ▁t he ▁the re ▁there"
LLAMA_RESERVED = [("<unk>", 0.0, UNKNOWN), ("<s>", 0.0, CONTROL), ("</s>", 0.0, CONTROL)]
ODD_PIECES = [("<c>", 0.0, CONTROL), ("<u>", 0.0, USER_DEFINED)]
BYTE_MERGES = "d a,Ġ y,Ġy a,Ġ c,i t,Ġc it,Ġcit y,Ġ m,a i,Ġm ai,Ġmai n,u m,um a,h i,Ġ hi,Ġ a"


def build_files() -> dict[str, bytes]:
    """Return the content of each test vocabulary file, by file name."""
    merges = BYTE_MERGES.split(",")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *BYTE_ALPHABET]
    tokens += [merge.replace(" ", "") for merge in merges]
    metaspace = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    words = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace]}
    return {
        "bytes-vocab.json": encode_json({token: id_ for id_, token in enumerate(tokens)}),
        "bytes-merges.txt": "\n".join(["#version: 0.2", *merges, ""]).encode("utf-8"),
        "llama.model": build_byte_fallback_model([*LLAMA_MERGED.split(), *CHARACTERS]),
        "llama-odd.model": build_irregular_llama_model(),
        "t5.model": build_t5_model(build_t5_pieces()),
        "t5-odd.model": build_t5_model(build_t5_pieces() + ODD_PIECES),
        "t5-tokenizer.json": encode_json(build_t5_tokenizer(words)),
        "flan-t5-tokenizer.json": encode_json(build_t5_tokenizer(metaspace)),
    }


def encode_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8") + b"\n"


def assign_scores(pieces: list[str]) -> list[Piece]:
    """Return `pieces` as normal SentencePiece entries with descending scores."""
    return [(piece, -4 - rank / 64, NORMAL) for rank, piece in enumerate(pieces)]


def build_t5_pieces() -> list[Piece]:
    reserved = [("<pad>", 0.0, CONTROL), ("</s>", 0.0, CONTROL), ("<unk>", 0.0, UNKNOWN)]
    return reserved + assign_scores([*CHARACTERS, *T5_WORDS.split()])


def build_t5_tokenizer(pre_tokenizer: dict[str, Any]) -> dict[str, Any]:
    """Return a small tokenizer.json in T5's layout that uses `pre_tokenizer`."""
    vocab = [(piece, score) for piece, score, _ in build_t5_pieces()]
    vocab += [(sentinel, 0.0) for sentinel in T5_SENTINELS]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    end = {"SpecialToken": {"id": "</s>", "type_id": 0}}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": id_, "content": token, **flags, "special": True}
            for id_, (token, _) in enumerate(vocab)
            if token.startswith("<")
        ],
        "normalizer": None,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [first, end],
            "pair": [first, end, second, end],
            "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
        },
        "decoder": {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": vocab},
    }


def build_t5_model(pieces: list[Piece]) -> bytes:
    """Return a serialized SentencePiece Unigram model of `pieces` with T5's special ids."""
    model_type, unk_id, bos_id, eos_id, pad_id = 3, 40, 41, 42, 43
    trainer = {model_type: UNIGRAM, unk_id: 2, bos_id: -1, eos_id: 1, pad_id: 0}
    return build_sentencepiece_model(pieces, trainer, squeeze_spaces=True)


def build_byte_fallback_model(tokens: list[str]) -> bytes:
    """Return a model in Llama's layout: reserved tokens, byte tokens, then `tokens` by falling
    score.
    """
    pieces = LLAMA_RESERVED + [(f"<0x{byte:02X}>", 0.0, BYTE) for byte in range(256)]
    reserved = {text for text, _, _ in pieces}
    pieces += assign_scores([token for token in tokens if token not in reserved])
    model_type, byte_fallback = 3, 35
    return build_sentencepiece_model(
        pieces, {model_type: BPE, byte_fallback: 1}, squeeze_spaces=False
    )


def build_irregular_llama_model() -> bytes:
    """Return a model without byte tokens, in which `bc` follows `ab` but has a higher score."""
    pieces = [*LLAMA_RESERVED, *assign_scores(["ca", "ab"]), ("bc", -1.0, NORMAL), *ODD_PIECES]
    model_type = 3
    return build_sentencepiece_model(
        pieces + assign_scores([*"▁abcu<>"]), {model_type: BPE}, squeeze_spaces=False
    )


def build_sentencepiece_model(
    pieces: list[Piece], trainer: dict[int, int], squeeze_spaces: bool
) -> bytes:
    """Return a serialized ModelProto with `pieces`, the trainer_spec `trainer` and a
    normalizer_spec.
    """
    entries = [
        encode_message({1: text.encode(), 2: score, 3: kind}) for text, score, kind in pieces
    ]
    normalizer = encode_message({1: b"identity", 3: True, 4: squeeze_spaces})
    encoded_pieces = b"".join(encode_message({1: entry}) for entry in entries)
    return encoded_pieces + encode_message({2: encode_message(dict(trainer)), 3: normalizer})


def encode_message(fields: dict[int, int | float | bytes]) -> bytes:
    """Return the Protocol Buffers encoding of `fields`, which are keyed by field number."""
    encoded = b""
    for number, value in fields.items():
        if isinstance(value, bytes):
            encoded += encode_varint(number << 3 | 2) + encode_varint(len(value)) + value
        elif isinstance(value, float):
            encoded += encode_varint(number << 3 | 5) + struct.pack("<f", value)
        else:
            encoded += encode_varint(number << 3) + encode_varint(value % 2**64)
    return encoded


def encode_varint(number: int) -> bytes:
    high, low = divmod(number, 128)
    return bytes([low | 128]) + encode_varint(high) if high else bytes([low])


def write_files(directory: Path) -> None:
    """Write every test vocabulary file into `directory`."""
    for name, content in build_files().items():
        (directory / name).write_bytes(content)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    write_files(OUTPUT)
