"""A file that cannot be read gets one finding that names the cause, under any name."""

import json

import pytest

import tokspec
from scripts.support.loading import load_tokenizer_json
from tokspec.engines.protocol import Failure
from tokspec.engines.session import start_session

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 1355256\n"
HTML = "<!DOCTYPE html>\n<html><body>404</body></html>\n"
KERAS = {"class_name": "Tokenizer", "config": {"word_index": '{"a": 1}'}}
CORRUPTIONS = {
    "empty": (lambda _: b"", "empty-file"),
    "blank": (lambda _: b" \r\n", "empty-file"),
    "lfs": (lambda _: LFS, "lfs-pointer"),
    "html": (lambda _: HTML, "html-page"),
    "html-cut": (lambda _: HTML[:30], "html-page"),
    "bom": (lambda text: text.encode("utf-8-sig"), "byte-order-mark"),
    "utf-16": (lambda text: text.encode("utf-16"), "not-utf8"),
    "utf-16-unmarked": (lambda text: text.encode("utf-16-le"), "not-utf8"),
    "cp1252": (lambda text: text.replace('"a"', '"é"').encode("cp1252"), "not-utf8"),
    "half": (lambda text: text[: len(text) // 2], "cut-off-file"),
    "zero-filled": (lambda text: text[:100] + "\0" * 100, "cut-off-file"),
    "twice": (lambda text: text + text, "invalid-json"),
    "comment": (lambda text: text.replace("\n", "\n// note\n", 1), "invalid-json"),
    "last-comma": (lambda text: text.replace('"b": 2', '"b": 2,'), "invalid-json"),
    "conflict": (lambda text: text.replace("\n", "\n<<<<<<< HEAD\n", 1), "invalid-json"),
    "nan": (lambda text: text.replace('"b": 2', '"b": NaN'), "nonstandard-json"),
    "surrogate": (lambda text: text.replace('"b"', '"\\ud800"'), "nonstandard-json"),
    "keras": (lambda _: KERAS, "keras-tokenizer"),
    "keras-as-string": (lambda _: json.dumps(json.dumps(KERAS)), "keras-tokenizer"),
    "vocabulary": (lambda _: {"a": 0, "b": 1}, "wrong-family"),
    "config": (lambda _: {"tokenizer_class": "T5Tokenizer"}, "wrong-family"),
}


def get_rule_names(result):
    return [finding.rule for finding in result.findings]


@pytest.mark.parametrize(("corrupt", "rule"), CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_corrupt_file_gives_one_finding(corrupt, rule, tokenizer, write):
    result = tokspec.validate(write("tokenizer.json", corrupt(json.dumps(tokenizer, indent=2))))
    assert get_rule_names(result) == [rule]
    assert not result.valid
    assert result.readers["tokenizers@0.23.3"] == "refuses"


@pytest.mark.oracle
def test_oracle_rejects_corrupt_files(tokenizer):
    """The real tokenizers library fails to load each tokenizer.json of `CORRUPTIONS`."""

    text = json.dumps(tokenizer, indent=2)
    with start_session("tokenizers@0.23.3") as oracle:
        assert not isinstance(load_tokenizer_json(oracle, text), Failure)
        for name, (corrupt, _) in CORRUPTIONS.items():
            content = corrupt(text)
            content = json.dumps(content) if isinstance(content, dict) else content
            assert isinstance(load_tokenizer_json(oracle, content), Failure), name


def test_truncation_is_detected_at_every_offset(write):
    """Every proper prefix of a JSON file is reported as `cut-off-file`."""
    data = '{"é😀\\u00e9\\n": [true, null, -1.5e-3], "b": {}}'.encode()
    for length in range(1, len(data)):
        result = tokspec.validate(write("tokenizer.json", data[:length]))
        assert get_rule_names(result) == ["cut-off-file"], data[:length]


def test_syntax_error_has_its_line_and_column(write):
    [finding] = tokspec.validate(write("vocab.json", '{\r\n  "你": 0,\r\n}')).findings
    assert (finding.line, finding.column, finding.excerpt.marked) == (2, 9, ",")


@pytest.mark.parametrize("name", ["spiece.model", "merges.txt", "vocab.txt", "anything"])
@pytest.mark.parametrize(("content", "rule"), [(LFS, "lfs-pointer"), (HTML, "html-page")])
def test_failed_download_is_detected(name, content, rule, write):
    """A Git LFS pointer or an HTML page is reported as such under any file name."""
    result = tokspec.validate(write(name, content))
    assert get_rule_names(result) == [rule]
    assert not result.valid


@pytest.mark.parametrize("name", ["bpe-32k.json", "tokenizer (1).json.bak", "no extension"])
def test_tokenizer_is_recognized_under_any_name(name, models, write):
    result = tokspec.validate(write(name, (models / "bad" / "tokenizer.json").read_bytes()))
    assert [(f.rule, f.file) for f in result.findings] == [("unk-not-in-vocab", name)]


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        ({"tokenizer_class": "BertTokenizer", "do_lower_case": "false"}, "schema-violation"),
        ({"a": 0, "b": 0}, "vocab-json-shared-id"),
        ("#version: 0.2\na b c\n", "merges-txt-malformed-line"),
        ("[UNK]\na\na\n", "vocab-txt-repeated-line"),
    ],
)
def test_other_families_are_recognized_by_content(content, rule, write):
    """A config, vocabulary or merges file with a nonstandard name gets its own type's rules."""
    assert rule in get_rule_names(tokspec.validate(write("download", content)))


def test_truncated_tokenizer_is_rejected_under_any_name(write):
    result = tokspec.validate(write("download", b'{"pre_tokenizer": null, "model": {'))
    assert (get_rule_names(result), result.readers["tokenizers@0.23.3"]) == (
        ["cut-off-file"],
        "refuses",
    )


def test_vocabulary_may_contain_tokenizer_keys(write):
    """A vocabulary with the tokens "model" and "pre_tokenizer" is not a tokenizer.json."""
    assert tokspec.validate(write("download", b'{"pre_tokenizer": 0, "model": 1}')).valid


def test_sentencepiece_model_is_read_under_any_name(repository, write):
    data = (repository / "vectors" / "cases" / "folder" / "files" / "t5.model").read_bytes()
    assert tokspec.validate(write("download", data)).valid
    assert get_rule_names(tokspec.validate(write("download", data[:-7]))) == [
        "invalid-sentencepiece"
    ]


def test_tokenizer_named_as_config_is_wrong_family(tokenizer, write):
    [finding] = tokspec.validate(write("tokenizer_config.json", tokenizer)).findings
    assert (finding.rule, finding.help) == ("wrong-family", "rename the file to tokenizer.json")


def test_unrelated_file_raises(write):
    with pytest.raises(tokspec.TokspecError, match="--schema"):
        tokspec.validate(write("package.json", {"name": "left-pad"}))


@pytest.mark.parametrize("name", ["tokenizer.model", "qwen.tiktoken"])
def test_format_that_is_not_covered_is_unchecked(name, write):
    """A tiktoken file is listed as unchecked, with no finding and `unknown` verdicts."""
    result = tokspec.validate(write(name, "IQ== 0\nIg== 1\n"))
    assert (result.valid, result.findings) == (True, [])
    assert [item.file for item in result.unchecked] == [name]
    assert set(result.readers.values()) == {"unknown"}


def test_many_bad_merges_are_one_finding(write):
    write("m/vocab.json", {"a": 0})
    merges = write("m/merges.txt", "#version: 0.2\n" + "a b\n" * 50_000)
    [finding] = tokspec.validate(merges.parent, select=["merges-txt-not-in-vocab"]).findings
    assert (finding.file, finding.line, finding.count) == ("merges.txt", 2, 50_000)


def test_repeated_config_key_is_reported(write):
    path = write("tokenizer_config.json", '{"pad_token": "a",\n"pad_token": "b"}')
    assert [(f.rule, f.line) for f in tokspec.validate(path).findings] == [("shadowed-key", 2)]
