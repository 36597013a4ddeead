"""A SentencePiece model in a class that was not written for one."""

import json

import pytest

from scripts.generate import build_vocabulary_files as built
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Decode, Encode
from tokspec.engines.session_pool import SessionPool
from tokspec.files.opening import open_target
from tokspec.readers.registry import RECORDED_TRANSFORMERS, TRANSFORMERS_5
from tokspec.readers.transformers import LoadFailure, LoadSuccess, predict_outcome
from tokspec.readers.transformers.releases import GENERIC_NAME, load_release
from tokspec.reference import Tokenizer
from tokspec.tokenizer.model_files import ModelFiles

CONVERTING_READERS = [
    reader
    for reader in RECORDED_TRANSFORMERS
    if not load_release(reader).traits.converts_python_tokenizer
]
# Fields of sentencepiece_model.proto.
ALGORITHM, BYTE_FALLBACK, BOS_ID, EOS_PIECE = 3, 35, 41, 47
NORMALIZER, ADDS_PREFIX, REMOVES_EXTRA_SPACES, ESCAPES_SPACES = 3, 3, 4, 5
TEXTS = ("hi there", "  a  b ", "▁a<s>the</s> a", "a<u>b <c> x-y z", "é\n<x> a<new>b", "")
WORDS = built.assign_scores([*built.LLAMA_MERGED.split(), *built.CHARACTERS])
PIECES = [
    *built.LLAMA_RESERVED,
    *built.ODD_PIECES,
    ("x-y z", 0.0, built.USER_DEFINED),
    ("<spare>", 0.0, built.NORMAL),
    *reversed(WORDS),  # so that ids and scores rank the merges differently
]
BYTES = [(f"<0x{byte:02X}>", 0.0, built.BYTE) for byte in range(256)]
DECLARED = {"added_tokens_decoder": {"6": {"content": "<x>"}, "900": {"content": "<new>"}}}
# The trainer's settings, the normalizer's, and the config.
CASES = {
    "default": ({}, {}, {}),
    "affixes": ({}, {}, {"add_bos_token": True, "add_eos_token": True, "legacy": False}),
    "own roles": ({BOS_ID: -1, EOS_PIECE: b"<c>"}, {}, {"add_bos_token": True}),
    "no prefix": ({}, {ADDS_PREFIX: False, REMOVES_EXTRA_SPACES: False}, {}),
    "unescaped spaces": ({}, {ESCAPES_SPACES: False}, {"unk_token": "<new>"}),
    "bytes": ({BYTE_FALLBACK: True}, {REMOVES_EXTRA_SPACES: False}, {}),
    "declared": ({}, {}, DECLARED),
    "byte-level class": ({}, {}, {"tokenizer_class": "Qwen2Tokenizer"}),
}


def write_model_files(directory, algorithm, trainer, normalizer, config):
    """Write a SentencePiece model and a config to `directory`, and return them parsed."""
    pieces = PIECES + BYTES * (BYTE_FALLBACK in trainer)
    model = built.build_sentencepiece_model(pieces, {ALGORITHM: algorithm, **trainer}, True)
    directory.mkdir()
    (directory / "tokenizer.model").write_bytes(
        model + built.encode_message({NORMALIZER: built.encode_message(normalizer)})
    )
    config = {"tokenizer_class": GENERIC_NAME, **config}
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    return ModelFiles(open_target(directory))


def test_roles_come_from_model(tmp_path):
    """The predicted special tokens come from the SentencePiece model's trainer settings."""
    outcome = predict_outcome(
        write_model_files(tmp_path / "x", built.BPE, *CASES["own roles"]), TRANSFORMERS_5
    )
    roles = {role: token.content for role, token in outcome.roles.items()}
    assert roles == {"eos_token": "<c>", "unk_token": "<unk>"}


@pytest.mark.oracle
@pytest.mark.parametrize("reader", CONVERTING_READERS)
def test_prediction_matches_release(reader, tmp_path):
    """The predicted SentencePiece conversion encodes and decodes as real transformers does."""
    with SessionPool() as pool:
        session = pool.get_session(reader)
        for algorithm in (built.BPE, built.UNIGRAM):
            for title, case in CASES.items():
                path = tmp_path / f"{title} {algorithm}"
                outcome = predict_outcome(write_model_files(path, algorithm, *case), reader)
                actual = session.load_target(open_target(path))
                is_rejected = isinstance(actual, Failure)
                assert isinstance(outcome, LoadFailure if is_rejected else LoadSuccess), path.name
                predicted = None if is_rejected else Tokenizer(outcome.tokenizer)
                for text in TEXTS if predicted else ():
                    ids = actual.send_request(Encode(text)).value.ids
                    assert predicted.encode(text).ids == ids, (path.name, text)
                    decoded = actual.send_request(Decode(ids)).value.text
                    assert predicted.decode(ids, False) == decoded, (path.name, text)
