"""The fast paths of directory validation give the same results as the general paths."""

import json
import random
from itertools import product

import pytest

import tokspec
from tokspec.files.opening import open_target
from tokspec.reference.models.bpe import BPE
from tokspec.tokenizer import components as c
from tokspec.tokenizer import configs
from tokspec.tokenizer.redundant_files import has_exact_copies
from tokspec.validation.rules.fast_bpe import FastBPE


def write_with_vocab_files(make_directory, left, right, **options):
    """Write a BPE that merges `left` and `right` as tokenizer.json, vocab.json and merges.txt."""
    vocab = {token: n for n, token in enumerate(["<unk>", "<s>", "</s>", "<pad>", left, right])}
    vocab[left + right.removeprefix("##")] = len(vocab)
    model = {"type": "BPE", "vocab": vocab, "merges": [[left, right]], **options}
    return make_directory(
        {
            "from": "gpt2",
            "tokenizer.json": {"model": model},
            "vocab.json": json.dumps(vocab, separators=(",", ":"), ensure_ascii=False),
            "merges.txt": f"#version: 0.2\n{left} {right}\n",
        }
    )


def summarize_validation(directory):
    result = tokspec.validate(directory)
    return result.readers, [(f.rule, f.file, f.message) for f in result.findings]


@pytest.mark.parametrize(
    ("left", "right", "options", "is_copy"),
    [
        ("a", "é", {}, True),
        ("a", " ", {}, False),
        ("a", "\n", {}, False),
        ("a", "\r", {}, False),
        ("#version", "b", {}, False),
        ("a", "##b", {"continuing_subword_prefix": "##"}, False),
    ],
)
def test_exact_copy_fast_path_gives_same_result(make_directory, left, right, options, is_copy):
    """Findings are equal whether or not vocab.json is a byte-exact copy of the vocabulary."""
    directory = write_with_vocab_files(make_directory, left, right, **options)
    assert has_exact_copies(open_target(str(directory))) is is_copy
    before = summarize_validation(directory)
    with (directory / "vocab.json").open("ab") as file:
        file.write(b"\n")
    assert not has_exact_copies(open_target(str(directory)))
    assert summarize_validation(directory) == before


def test_stale_merges_with_exact_vocabulary_are_reported(make_directory):
    directory = write_with_vocab_files(make_directory, "a", "b")
    (directory / "merges.txt").write_bytes(b"#version: 0.2\nb a\n")
    assert "vocab-files-disagree" in {f.rule for f in tokspec.validate(directory).findings}


@pytest.mark.parametrize("seed", range(40))
def test_fast_bpe_matches_reference(seed):
    rng, tokens, merges = random.Random(seed), ["a", "b"], []
    for _ in range(rng.randrange(1, 7)):
        merges.append((rng.choice(tokens), rng.choice(tokens)))
        tokens.append("".join(merges[-1]))
    vocab = {token: token_id for token_id, token in enumerate(dict.fromkeys(tokens))}
    if rng.random() < 0.2:
        vocab[tokens[-1]] = 0
    rng.shuffle(merges)
    options = c.BPE(vocab, merges)
    fast, reference = FastBPE(options), BPE(options)
    for word in map("".join, product("ab", repeat=6)):
        assert fast.tokenize(word) == reference.tokenize(word)


def test_trial_fixes_do_not_reparse_added_tokens(make_directory, monkeypatch):
    """Each added token is parsed once, although the fixes are tried on an in-memory copy."""
    calls, read_token = [], configs.read_token
    monkeypatch.setattr(
        configs, "read_token", lambda *arguments: calls.append(1) or read_token(*arguments)
    )
    decoder = {str(100 + n): {"content": f"<code_{n}>", "special": True} for n in range(50)}
    config = {"tokenizer_class": "GPT2Tokenisr", "added_tokens_decoder": decoder}
    result = tokspec.validate(make_directory({"from": "gpt2", "tokenizer_config.json": config}))
    assert any(finding.fix for finding in result.findings)
    assert len(calls) == len(decoder)
