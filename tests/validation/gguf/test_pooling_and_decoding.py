"""The real llama.cpp shows the symptoms of the GGUF rules about pooling and skipped words."""

import pytest

import tokspec
from tokspec.engines.requests import Encode, RoundTrip
from tokspec.files.opening import open_target

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("side", ["bad", "good"])
def test_pooling_warning_matches_encoding(llama_cpp, reported_faults, side):
    path = reported_faults / "gguf-embedder-without-eos" / side / "model.gguf"
    target = open_target(path)
    ids = llama_cpp.load_target(target).send_request(Encode("Hi")).value.ids
    has_eos = ids[-1] == target.gguf.header.get("tokenizer.ggml.eos_token_id", "u32")
    rules = {finding.rule for finding in tokspec.validate(path).findings}
    assert has_eos == (side == "good") == ("gguf-pooled-token-missing" not in rules)


@pytest.mark.parametrize("side", ["bad", "good"])
def test_skipped_word_warning_matches_decoding(llama_cpp, reported_faults, side):
    path = reported_faults / "gguf-ordinary-word-skipped" / side / "model.gguf"
    request = RoundTrip("take insulin", skip_special_tokens=True)
    text = llama_cpp.load_target(open_target(path)).send_request(request).value.text
    rules = {finding.rule for finding in tokspec.validate(path).findings}
    assert ("insulin" in text) == (side == "good") == ("gguf-ordinary-word-skipped" not in rules)
