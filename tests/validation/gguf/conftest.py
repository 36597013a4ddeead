"""A small GGUF file for each fault, with its expected rule and verdict."""

from typing import NamedTuple

import pytest

from scripts.support.gguf_files.writing import (
    ALPHABET,
    build_vocabulary_keys,
    create_value,
    encode_gguf,
)
from tokspec.files.gguf import Tensor
from tokspec.tokenizer.byte_alphabet import format_byte_token
from tokspec.tokenizer.gguf_vocabulary import TEMPLATE

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{{ m.content if m.content is string else m.content[0].text }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
BASE_TOKENS = [*ALPHABET, "ab"]
TOKEN_TYPES = [1] * 257 + [3, 3]


def build_bpe_keys(added=("<|im_start|>", "<|im_end|>"), **changes):
    """Return GGUF header keys for a byte-level BPE with a ChatML template, plus `changes`."""
    defaults = {"merges": ["a b"], "eos_token_id": 258, TEMPLATE: CHATML}
    return build_vocabulary_keys(added, base=BASE_TOKENS, **defaults | changes)


def build_scored_keys(model, tokens, types, **changes):
    """Return GGUF header keys for a `model` vocabulary that has zero scores and no merges."""
    defaults = {"tokens": tokens, "token_type": types, "scores": [0.0] * len(tokens)}
    return build_vocabulary_keys(model=model, pre=None, merges=None, **defaults | changes)


def build_spm_keys(byte_tokens=range(256), **changes):
    """Return GGUF header keys for a SentencePiece BPE with a token per byte in `byte_tokens`."""
    byte_pieces = list(map(format_byte_token, byte_tokens))
    tokens = ["<unk>", "<s>", "</s>", "▁", "a", "▁a", *byte_pieces]
    return build_scored_keys(
        "llama", tokens, [2, 3, 3, 1, 1, 1] + [6] * len(byte_pieces), **changes
    )


def build_unigram_keys(**changes):
    """Return GGUF header keys for a small Unigram vocabulary, plus `changes`."""
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "▁", "a"]
    defaults = {"eos_token_id": 2, "unknown_token_id": 3}
    return build_scored_keys("t5", tokens, [3, 3, 3, 2, 1, 1], **defaults | changes)


def build_file_with_embedding(rows, weights=None):
    """Return a GGUF file with `rows` embedding rows and `weights` data bytes (default: all)."""
    tensors = [Tensor("token_embd.weight", (8, rows), 0, 0)]
    return encode_gguf(build_bpe_keys(), tensors, 32 * rows if weights is None else weights)


class GgufCase(NamedTuple):
    content: object
    rule: str | None
    verdict: str
    older_verdict: str | None = None  # of the older build, where it has another


CASES = {
    "valid-bpe": GgufCase(build_bpe_keys(), None, "ok"),
    "valid-spm": GgufCase(build_spm_keys(), None, "ok"),
    "valid-unigram": GgufCase(build_unigram_keys(), None, "ok"),
    "valid-weights": GgufCase(build_file_with_embedding(259), None, "ok"),
    "no-pre": GgufCase(build_bpe_keys(pre=None), "gguf-missing-pre", "differs"),
    "default-pre": GgufCase(build_bpe_keys(pre="default"), "gguf-missing-pre", "differs"),
    "unknown-pre": GgufCase(build_bpe_keys(pre="qwen-2"), "gguf-unknown-pre", "unknown"),
    "malformed-pre": GgufCase(build_bpe_keys(pre="qwen2 "), "gguf-unknown-pre", "refuses"),
    "names-end-at-nul": GgufCase(
        build_bpe_keys(pre="qwen2\0x", model="gpt2\0x", **{"general.architecture": "llama\0x"}),
        None,
        "ok",
    ),
    "newer-pre": GgufCase(build_bpe_keys(pre="mellum2"), "gguf-unknown-pre", "ok", "refuses"),
    "unknown-model": GgufCase(build_bpe_keys(model="gpt3"), "gguf-unknown-model", "unknown"),
    "unknown-architecture": GgufCase(
        build_bpe_keys(**{"general.architecture": "lama"}), "gguf-unknown-model", "unknown"
    ),
    "no-merges": GgufCase(build_bpe_keys(merges=None), "gguf-missing-key", "refuses"),
    "no-tokens": GgufCase(build_bpe_keys(tokens=None), "gguf-missing-key", "refuses"),
    "empty-merges": GgufCase(build_bpe_keys(merges=[]), "gguf-no-merges", "differs"),
    "no-scores": GgufCase(build_spm_keys(scores=None), "gguf-no-merges", "differs"),
    "merge-makes-no-token": GgufCase(build_bpe_keys(merges=["a b", "b c"]), "gguf-bad-merge", "ok"),
    "merge-without-space": GgufCase(build_bpe_keys(merges=["a b", "ab"]), "gguf-bad-merge", "ok"),
    "short-types": GgufCase(
        build_bpe_keys(token_type=TOKEN_TYPES[1:]), "gguf-short-array", "refuses"
    ),
    "signed-id": GgufCase(
        build_bpe_keys(padding_token_id=create_value("i32", 258)), "gguf-wrong-type", "refuses"
    ),
    "unsigned-types": GgufCase(
        build_bpe_keys(token_type=create_value("u32[]", TOKEN_TYPES)),
        "gguf-wrong-type",
        "refuses",
        "ok",
    ),
    "token-twice": GgufCase(
        build_bpe_keys(["<|im_start|>", "<|im_end|>", "a"]), "gguf-repeated-token", "refuses"
    ),
    "twice-up-to-nul": GgufCase(
        build_bpe_keys(["<|im_start|>", "<|im_end|>", "a\0b"]), "gguf-repeated-token", "refuses"
    ),
    "empty-token": GgufCase(
        build_bpe_keys(["<|im_start|>", "<|im_end|>", ""]), "gguf-empty-token", "ok"
    ),
    "short-byte-token": GgufCase(
        build_bpe_keys(token_type=[6, *TOKEN_TYPES[1:]]), "gguf-bad-token", "refuses"
    ),
    "past-unicode": GgufCase(
        build_bpe_keys(
            tokens=["\udcf5\udc80\udc80\udc80", *BASE_TOKENS[1:], "<|im_start|>", "<|im_end|>"]
        ),
        "gguf-bad-token",
        "refuses",
    ),
    "normal-marker": GgufCase(
        build_bpe_keys(token_type=[1] * 259), "gguf-marker-not-special", "differs"
    ),
    "no-eos": GgufCase(build_bpe_keys(eos_token_id=None), "gguf-special-id-missing", "ok"),
    "eos-out-of-range": GgufCase(
        build_bpe_keys(eos_token_id=259), "gguf-special-id-out-of-range", "ok"
    ),
    "added-bos-has-no-id": GgufCase(
        build_bpe_keys(add_bos_token=True), "gguf-special-id-missing", "differs"
    ),
    "added-bos-has-no-default": GgufCase(
        build_bpe_keys(pre="glm4", add_bos_token=True), "gguf-special-id-missing", "fails"
    ),
    "no-unknown-id": GgufCase(
        build_unigram_keys(unknown_token_id=None), "gguf-special-id-missing", "differs"
    ),
    "phi3-name": GgufCase(
        build_bpe_keys(**{"general.name": "My Phi3"}), "gguf-name-needs-token", "refuses"
    ),
    "no-byte-tokens": GgufCase(build_spm_keys(()), "gguf-missing-byte-tokens", "fails"),
    "cut-charsmap": GgufCase(
        build_unigram_keys(precompiled_charsmap=create_value("u8[]", [9] * 8)),
        "gguf-bad-charsmap",
        "refuses",
    ),
    "turn-end-is-no-stop": GgufCase(
        build_bpe_keys(
            ["<|im_start|>", "</s>", "<|done|>"], **{TEMPLATE: CHATML.replace("im_end", "done")}
        ),
        "turn-end-not-a-stop-id",
        "ok",
    ),
    "turn-end-stops-by-spelling": GgufCase(
        build_bpe_keys(["<|im_start|>", "</s>", "<|im_end|>"]), None, "ok"
    ),
    "two-bos": GgufCase(
        build_bpe_keys(add_bos_token=True, bos_token_id=257, **{TEMPLATE: CHATML}),
        "double-bos",
        "ok",
    ),
    "template-does-not-parse": GgufCase(
        build_bpe_keys(**{TEMPLATE: CHATML + "{% if"}), "template-syntax", "ok"
    ),
    "marker-is-no-token": GgufCase(
        build_bpe_keys(["<|start|>", "<|im_end|>"]), "template-marker-not-a-token", "ok"
    ),
    "built-in-template": GgufCase(build_bpe_keys(**{TEMPLATE: "chatml"}), None, "ok"),
    "embedding-rows": GgufCase(build_file_with_embedding(260), "gguf-embedding-rows", "refuses"),
    "cut-weights": GgufCase(build_file_with_embedding(259, 100), "cut-off-file", "refuses"),
    "renamed-part": GgufCase(
        build_bpe_keys(
            **{"split.count": create_value("u16", 2), "split.no": create_value("u16", 0)}
        ),
        "gguf-broken-split",
        "refuses",
    ),
    "version-4": GgufCase(
        b"GGUF\4" + encode_gguf(build_bpe_keys())[5:], "gguf-unsupported-format", "refuses"
    ),
    "version-2": GgufCase(b"GGUF\2" + encode_gguf(build_bpe_keys())[5:], None, "ok"),
    "odd-alignment": GgufCase(
        build_bpe_keys(**{"general.alignment": 24}), "gguf-invalid-header", "refuses"
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    """Each `GgufCase`: a file's content with its expected rule and verdict."""
    return CASES[request.param]


@pytest.fixture
def write_model(tmp_path):
    """Return a function that writes a GGUF file from header keys, bytes or a case name."""

    def write_file(content, name="model.gguf"):
        content = CASES[content].content if isinstance(content, str) else content
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else encode_gguf(content))
        return path

    return write_file


@pytest.fixture(name="bpe")
def bpe_keys():
    """The function `build_bpe_keys`, as the fixture `bpe`."""
    return build_bpe_keys
