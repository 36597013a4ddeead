"""The verdicts for vocab.json, merges.txt and vocab.txt match what transformers does."""

import json

import pytest

import tokspec
from scripts.support.loading import load_directory
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import Decode, Encode
from tokspec.engines.session import start_session, write_files
from tokspec.readers.registry import TRANSFORMERS

pytestmark = [pytest.mark.oracle, pytest.mark.slow]

VOCAB = json.dumps({"a": 0, "b": 1, "c": 2, "ab": 3, "abc": 4, "<|endoftext|>": 5, "z": 6})
MERGES = "#version: 0.2\na b\nab c\n"
LINES = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nabc\nz\n"
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def build_gpt2_files(vocab=VOCAB, merges=MERGES):
    config = '{"tokenizer_class": "GPT2Tokenizer"}'
    return {"tokenizer_config.json": config, "vocab.json": vocab, "merges.txt": merges}


def build_bert_files(lines=LINES):
    return {"tokenizer_config.json": '{"tokenizer_class": "BertTokenizer"}', "vocab.txt": lines}


def build_files_with_id(literal):
    """Return GPT-2 files in which the last token's id in vocab.json is the JSON text `literal`."""
    return build_gpt2_files(vocab=VOCAB.replace("6}", literal + "}"))


# The files of each directory, and the expected rule.
CASES = {
    "gpt2": (build_gpt2_files(), None),
    "gpt2-crlf": (build_gpt2_files(merges=MERGES.replace("\n", "\r\n")), None),
    "no-version-line": (build_gpt2_files(merges="a b\nab c\n"), "merges-txt-line-dropped"),
    "no-final-newline": (build_gpt2_files(merges=MERGES.strip()), "merges-txt-line-dropped"),
    "three-parts": (build_gpt2_files(merges=MERGES + "a b c\n"), "merges-txt-malformed-line"),
    "trailing-space": (
        build_gpt2_files(merges=MERGES.replace("a b", "a b ")),
        "merges-txt-malformed-line",
    ),
    "blank-line": (build_gpt2_files(merges=MERGES + "\n"), "merges-txt-malformed-line"),
    "stray-merge": (build_gpt2_files(merges=MERGES + "b c\n"), "merges-txt-not-in-vocab"),
    "merges-bom": (build_gpt2_files(merges="\ufeff" + MERGES), "byte-order-mark"),
    "merges-empty": (build_gpt2_files(merges=""), "empty-file"),
    "merges-lfs": (build_gpt2_files(merges=LFS), "lfs-pointer"),
    "merges-latin-1": (build_gpt2_files(merges=MERGES.encode() + b"\xe9 a\n"), "not-utf8"),
    "vocab-bom": (build_gpt2_files(vocab="\ufeff" + VOCAB), "byte-order-mark"),
    "vocab-list": (build_gpt2_files(vocab='["a", "b"]'), "invalid-vocab-json"),
    "negative-id": (build_files_with_id("-1"), "invalid-vocab-json"),
    "fractional-id": (build_files_with_id("6.5"), "invalid-vocab-json"),
    "string-id": (build_files_with_id('"6"'), "invalid-vocab-json"),
    "true-id": (build_files_with_id("true"), "invalid-vocab-json"),
    "wide-id": (build_files_with_id(str(2**32 + 6)), "invalid-vocab-json"),
    "nan-id": (build_files_with_id("NaN"), "nonstandard-json"),
    "shared-id": (build_files_with_id("0"), "vocab-json-shared-id"),
    "hole": (build_files_with_id("9"), "vocab-json-id-hole"),
    "bert": (build_bert_files(), None),
    "bert-crlf": (build_bert_files(LINES.replace("\n", "\r\n")), None),
    "lines-bom": (build_bert_files("\ufeff" + LINES), "byte-order-mark"),
    "lines-empty": (build_bert_files(""), "empty-file"),
    "lines-lfs": (build_bert_files(LFS), "lfs-pointer"),
    "lines-utf-16": (build_bert_files(LINES.encode("utf-16")), "not-utf8"),
    "repeated-line": (build_bert_files(LINES + "z\n"), "vocab-txt-repeated-line"),
    "padded-line": (build_bert_files(LINES.replace("abc", "abc ")), "vocab-txt-trailing-space"),
}


@pytest.fixture(scope="module")
def readers():
    """Running sessions of the transformers 4 and 5 oracles, by reader name."""
    with start_session(TRANSFORMERS[0]) as old, start_session(TRANSFORMERS[1]) as new:
        yield dict(zip(TRANSFORMERS, (old, new), strict=True))


def get_outcome(adapter, directory):
    """Return the ids of "abc", "refuses" if `directory` does not load, or "fails" on an error."""
    if isinstance(engine := load_directory(adapter, directory), Failure):
        return "refuses"
    reply = engine.send_request(Encode("abc"))
    return reply.value.ids if isinstance(reply, Ok) else "fails"


@pytest.mark.parametrize(("files", "rule"), CASES.values(), ids=CASES)
def test_verdict_matches_real_reader(files, rule, readers, tmp_path):
    """The predicted verdicts for `files` agree with real transformers, and `rule` is reported."""
    write_files(tmp_path, files)
    result = tokspec.validate(tmp_path)
    outcomes = {name: get_outcome(adapter, tmp_path) for name, adapter in readers.items()}
    if all(isinstance(ids, list) for ids in outcomes.values()):
        is_same = outcomes[TRANSFORMERS[0]] == outcomes[TRANSFORMERS[1]]
        assert is_same or "differs" in result.readers.values()
    for name, actual in outcomes.items():
        allowed = ("ok", "differs") if isinstance(actual, list) else (actual,)
        assert result.readers[name] in (*allowed, "unknown"), name
    assert rule is None or rule in [finding.rule for finding in result.findings]
    assert rule is not None or result.valid


@pytest.mark.parametrize("name", ["generation_config.json", "special_tokens_map.json"])
def test_safe_fix_keeps_ids_and_decoded_text(name, readers, tmp_path, run):
    """Removing the byte order mark from `name` changes no id or decoded text in transformers.

    With added_tokens_decoder, the readers load the directory and skip these two files.
    """
    config = '{"tokenizer_class": "GPT2Tokenizer", "added_tokens_decoder": {}}'
    corrupt_files = {"tokenizer_config.json": config, name: '\ufeff{"bos_token": "ab"}'}
    write_files(tmp_path, build_gpt2_files() | corrupt_files)

    def get_behavior():
        """Return the encoded ids and the decoded text of a sample in each transformers release."""
        ids = [get_outcome(adapter, tmp_path) for adapter in readers.values()]
        engines = [load_directory(adapter, tmp_path) for adapter in readers.values()]
        return ids, [engine.send_request(Decode([3, 4], True)).value.text for engine in engines]

    before = get_behavior()
    assert "fixed byte-order-mark" in run("validate", "--fix", tmp_path).stderr
    assert get_behavior() == before
