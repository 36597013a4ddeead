"""What `validate` predicts of GGUF files."""

import json
from itertools import product

import pytest

import tokspec
from scripts.support.gguf_files.writing import (
    ALPHABET,
    build_keys,
    build_vocabulary_keys,
    create_value,
    write_gguf,
)
from tokspec.files.gguf import Tensor
from tokspec.files.schemas import get_schema_validator, load_schema
from tokspec.readers.llama_cpp.builds import load_build
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer.byte_alphabet import format_byte_token

OLDER, NEWER = LLAMA_CPP


def test_fault_gives_expected_rule_and_verdict(case, write_model):
    result = tokspec.validate(write_model(case.content))
    assert {finding.rule for finding in result.findings} == {case.rule} - {None}
    assert result.readers == {OLDER: case.older_verdict or case.verdict, NEWER: case.verdict}
    assert not result.valid or case.verdict not in ("refuses", "fails")
    assert get_schema_validator("validate-report/v1").is_valid(
        {"version": 1, "tokspec": "0", "targets": [json.loads(json.dumps(result.to_dict()))]}
    )


@pytest.mark.parametrize(
    ("name", "fragments"),
    [
        ("no-unknown-id", ['"</s>" (id 2)', "--special-token-by-id unknown 3"]),
        ("signed-id", ["has the type i32, not u32", "--special-token-by-id padding 258"]),
        ("token-twice", ['tokenizer.ggml.tokens has "a" at both 97 and 259']),
        ("normal-marker", ['"<|im_start|>" (id 257) normal']),
        ("unknown-pre", ["--pre-tokenizer qwen2"]),
        ("newer-pre", ["use llama.cpp 0.5.0 or later"]),
        ("turn-end-is-no-stop", ['"<|done|>" (id 259)', "--special-token-by-id eot 259"]),
        ("embedding-rows", ["259 tokens", "260 rows"]),
    ],
)
def test_finding_names_token_and_command(write_model, name, fragments):
    text = str(tokspec.validate(write_model(name)))
    assert [fragment for fragment in fragments if fragment not in text] == []


def test_older_build_load_error_fails_only_if_selected(write_model):
    path = write_model("newer-pre")
    assert tokspec.validate(path).valid
    assert not tokspec.validate(path, readers=[OLDER]).valid


def test_unknown_pre_does_not_hide_other_findings(write_model, bpe):
    """An unknown `tokenizer.ggml.pre` and an empty merge list are both reported."""
    result = tokspec.validate(write_model(bpe(pre="next-year", merges=[])))
    assert {finding.rule for finding in result.findings} == {"gguf-unknown-pre", "gguf-no-merges"}


@pytest.mark.parametrize(
    ("pre", "is_flagged"), [("smollm", False), ("gpt-2", True), ("qwen2", True)]
)
def test_pre_unlike_vocabulary_is_reported(write_model, pre, is_flagged):
    """A `tokenizer.ggml.pre` whose splitting does not fit the vocabulary is reported.

    The vocabulary has only letters, as if digits and punctuation had been split off in training.
    """
    letters = "abcdefghijklmnopqrstuvwxyzABCD"
    fragments = ["".join(word) for size in (2, 3) for word in product(letters, repeat=size)]
    merges = [f"{word[:-1]} {word[-1]}" for word in fragments]
    keys = build_vocabulary_keys(
        ["</s>"], base=[*ALPHABET, *fragments], merges=merges, pre=pre, eos_token_id=0
    )
    rules = [finding.rule for finding in tokspec.validate(write_model(keys)).findings]
    assert rules == ["gguf-pre-unlike-vocabulary"] * is_flagged


@pytest.mark.parametrize(("pre", "is_flagged"), [("falcon", False), ("gpt-2", True)])
def test_absent_tokens_count_only_if_pre_never_splits_there(write_model, pre, is_flagged):
    """The vocabulary has no space before a digit. `falcon` splits " 345", though not " 1"."""
    letters = "abcdefghijklmnopqrstuvwxyzABCD"
    fragments = ["".join(word) for size in (2, 3) for word in product(letters, repeat=size)]
    fragments += map("".join, product("0123456789", repeat=2))
    merges = [f"{word[:-1]} {word[-1]}" for word in fragments]
    keys = build_vocabulary_keys(
        ["</s>"], base=[*ALPHABET, *fragments], merges=merges, pre=pre, eos_token_id=0
    )
    rules = [finding.rule for finding in tokspec.validate(write_model(keys)).findings]
    assert rules == ["gguf-pre-unlike-vocabulary"] * is_flagged


@pytest.mark.parametrize("name", ["unknown-pre", "unknown-model", "unknown-architecture"])
def test_name_that_no_build_knows_is_a_warning(write_model, name):
    assert [f.severity for f in tokspec.validate(write_model(name)).findings] == ["warning"]


def test_equal_sentencepiece_scores_are_reported(write_model):
    tokens = ["<unk>", "<s>", "</s>", *map(format_byte_token, range(256)), *map(str, range(1000))]
    for step, rules in ((0.0, ["gguf-no-merges"]), (1.0, [])):
        scores = [-1000 - step * index for index in range(len(tokens))]
        keys = build_vocabulary_keys(base=tokens, model="llama", scores=scores)
        assert [finding.rule for finding in tokspec.validate(write_model(keys)).findings] == rules


def test_split_file_is_validated_across_parts(tmp_path, bpe):
    def build_split_keys(index):
        """Return the header keys for part `index` of a two-part GGUF file."""
        counts = {"split.no": create_value("u16", index), "split.count": create_value("u16", 2)}
        return counts | {"split.tensors.count": create_value("i32", 1)}

    first = write_gguf(tmp_path / "m-00001-of-00002.gguf", bpe() | build_split_keys(0))
    assert "m-00002-of-00002.gguf is missing" in str(tokspec.validate(first))
    embedding = [Tensor("token_embd.weight", (8, 300), 0, 0)]
    second = write_gguf(
        tmp_path / "m-00002-of-00002.gguf", build_split_keys(1), embedding, 32 * 300
    )
    for part in (first, second):
        assert [f.rule for f in tokspec.validate(part).findings] == ["gguf-embedding-rows"]
    first.unlink()
    assert [f.rule for f in tokspec.validate(second).findings] == ["gguf-broken-split"]


def test_gguf_is_detected_by_magic_bytes(write_model):
    assert tokspec.validate(write_model("valid-bpe", "sha256-0123")).readers == dict.fromkeys(
        LLAMA_CPP, "ok"
    )


def test_projector_verdict_is_unknown(write_model):
    """A multimodal projector (`clip`) file, which has no vocabulary, is valid and `unknown`."""
    result = tokspec.validate(write_model(build_keys({"general.architecture": "clip"})))
    assert (result.valid, set(result.readers.values())) == (True, {"unknown"})


def test_directory_prints_hint_for_gguf_files(write_model, tmp_path, examples):
    path = write_model("valid-bpe", "my model.gguf")
    with pytest.raises(tokspec.TokspecError, match=r"tokspec validate '.*/my model\.gguf'"):
        tokspec.validate(tmp_path)
    write_model((examples / "arithmetic" / "tokenizer.json").read_bytes(), "tokenizer.json")
    result = tokspec.validate(tmp_path)
    assert f"tokspec validate '{path}'" in str(result)
    assert not set(LLAMA_CPP) & result.readers.keys()


def test_fix_does_not_modify_gguf_file(cli, write_model):
    before = (path := write_model("no-eos")).read_bytes()
    assert cli("validate", "--fix", "--unsafe-fixes", path).returncode == 0
    assert path.read_bytes() == before


def test_schema_covers_llama_cpp_keys_and_types(write_model):
    properties = load_schema("gguf/v1")["properties"]
    for key, types in load_build(NEWER).key_types.items():
        endings = tuple(f" GGUF type: {name}." for name in types)
        assert not key.startswith("tokenizer.") or properties[key]["description"].endswith(endings)
    for name, is_valid in {"valid-bpe": True, "valid-spm": True, "no-merges": False}.items():
        result = tokspec.validate(write_model(name), schema="gguf/v1", select=["schema-violation"])
        assert result.valid == is_valid


def test_real_files_have_no_false_positives(shared_directory):
    paths = sorted((shared_directory / "gguf").glob("*/*.gguf"))
    findings = {(p.name, f.rule) for p in paths for f in tokspec.validate(p).findings if not f.uses}
    assert findings == {
        ("xlmr.gguf", "gguf-special-id-missing"),
    }
