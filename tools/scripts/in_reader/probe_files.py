"""Small files that show what a transformers class does with each kind of vocabulary.

Each role's token is named after it, such as `<bos_token>`, so that a pipeline built from these
files can be read back as a template.
"""

import base64
import io
import json
from pathlib import Path
from typing import Any

import sentencepiece
from transformers.convert_slow_tokenizer import import_protobuf

# A process can hold one copy of this schema only, and some releases bring their own.
sentencepiece_model_pb2 = import_protobuf()

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
ROLE_TOKENS = {role: f"<{role}>" for role in ROLES}
USER_DEFINED = 4  # a type of piece
TRAINED_BOS = "<trained bos>"
CONTROL_PIECES = ["<c0>", "<c1>", "<c2>"]
# Tokens that some class looks up by name, whatever the roles say.
LITERALS = [
    "</s>",
    "<s>",
    "[CLS]",
    "[SEP]",
    "eng_Latn",
    "<|startoftranscript|>",
    "<|notimestamps|>",
]
UNKNOWN_PIECE = "<unknown piece>"
WORDS = ["a", "b", "c", "ab", "bc", "abc"]
TOKENS = [*CONTROL_PIECES, "▁", "d", UNKNOWN_PIECE, *LITERALS, *ROLE_TOKENS.values(), *WORDS]
MERGES = ["a b", "b c", "ab c"]
VOCAB = {token: number for number, token in enumerate(TOKENS)}
BERT_OPTIONS = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
BYTE_LEVEL_OPTIONS = ("add_prefix_space", "trim_offsets", "use_regex")


def _get_score(token: str) -> float:
    return 0.0 if token in ROLE_TOKENS.values() else -1.0


def build_character_map(scratch: Path) -> bytes:
    """Return a SentencePiece precompiled charsmap that maps `A` to `a`."""
    rules = scratch / "rules.tsv"
    rules.write_text("41\t61\n", encoding="utf-8")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["ab"]),
        model_writer=model,
        model_type="char",
        normalization_rule_tsv=str(rules),
        minloglevel=3,
    )
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    return bytes(proto.normalizer_spec.precompiled_charsmap)


def build_sentencepiece_file(
    algorithm: str, charsmap: bytes, extra_tokens: tuple[str, ...] = ()
) -> bytes:
    """Return a serialized SentencePiece model of `TOKENS` and `extra_tokens`."""
    proto = sentencepiece_model_pb2.ModelProto()
    proto.trainer_spec.model_type = {"Unigram": 1, "BPE": 2}[algorithm]
    proto.trainer_spec.unk_id = VOCAB[UNKNOWN_PIECE]
    proto.trainer_spec.unk_piece = UNKNOWN_PIECE
    proto.trainer_spec.bos_piece = TRAINED_BOS
    proto.normalizer_spec.precompiled_charsmap = charsmap
    for token in (*TOKENS, *extra_tokens):
        kind = 3 if token in CONTROL_PIECES else 2 if token == UNKNOWN_PIECE else 1
        proto.pieces.add(piece=token, score=_get_score(token), type=kind)
    return bytes(proto.SerializeToString())


def build_tokenizer_file(algorithm: str, flag: bool) -> dict[str, Any]:
    """Return a tokenizer.json with every option set by `flag`. Two of them show what a class
    keeps.
    """
    byte_level = {"type": "ByteLevel", **dict.fromkeys(BYTE_LEVEL_OPTIONS, flag)}
    models = {
        "BPE": {"vocab": VOCAB, "merges": MERGES, "fuse_unk": flag},
        "Unigram": {"vocab": [[token, _get_score(token)] for token in TOKENS], "unk_id": 7 + flag},
    }
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", **dict.fromkeys(BERT_OPTIONS, flag)},
        "pre_tokenizer": byte_level,
        "post_processor": {"type": "BertProcessing", "sep": ["d", 4], "cls": ["d", int(flag)]},
        "decoder": {"type": "BPEDecoder", "suffix": str(flag)},
        "model": {"type": algorithm, **models[algorithm]},
    }


def build_precompiled(charsmap: bytes) -> dict[str, str]:
    """Return the tokenizer.json `Precompiled` normalizer for `charsmap`."""
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}


def build_text_files() -> dict[str, bytes]:
    """Return vocab.json, merges.txt and vocab.txt for the test vocabulary, by file name."""
    return {
        "vocab.json": json.dumps(VOCAB).encode(),
        "merges.txt": "\n".join(["#version: 0.2", *MERGES, ""]).encode(),
        "vocab.txt": "\n".join([*TOKENS, ""]).encode(),
    }
