"""`tokspec encode`."""

import json
import shutil

import pytest

FILE = {
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"a": 0, "\x1b[2j": 1}, "unk_token": "?"},
    "post_processor": {"type": "BertProcessing", "cls": ["[", 7], "sep": ["]", 8]},
}


@pytest.fixture
def target(tmp_path):
    path = tmp_path / "my tokenizer.json"
    path.write_text(json.dumps(FILE), encoding="utf-8")
    return path


def normalize_lines(output):
    """Return the non-empty lines of `output`, with runs of whitespace collapsed."""
    return [" ".join(line.split()) for line in output.splitlines() if line]


def test_trace_shows_each_stage(cli, target):
    process = cli("encode", target, "A a", "--trace")
    assert process.returncode == 0
    assert normalize_lines(process.stdout) == [
        'text "A a"',
        'normalizer.Lowercase "a a"',
        'pre_tokenizer.WhitespaceSplit "a" "a"',
        'model.WordLevel "a" "a"',
        'post_processor.BertProcessing "[" "a" "a" "]"',
        "ids [7, 0, 0, 8]",
        'tokens ["[", "a", "a", "]"]',
        "offsets [[0, 0], [0, 1], [2, 3], [0, 0]]",
        'decoded "a a"',
    ]


def test_trace_includes_pair_lengths_and_decoding(cli, target):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "special"], False)
    padding = {"direction": "Left", "pad_id": 0, "pad_type_id": 0, "pad_token": "a"}
    overrides = {
        "added_tokens": [{"id": 2, "content": "x", "normalized": True, **flags}],
        "truncation": {"max_length": 5, "stride": 0, "strategy": "OnlySecond"},
        "padding": {"strategy": {"Fixed": 6}, **padding},
        "decoder": {"type": "Fuse"},
    }
    target.write_text(json.dumps(FILE | overrides), encoding="utf-8")
    assert normalize_lines(cli("encode", target, "a", "--pair", "X a", "--trace").stdout)[5:14] == [
        'pair "X a"',
        'normalizer.Lowercase "x a"',
        'added_tokens.normalized "x"=2 " a"',
        'pre_tokenizer.WhitespaceSplit "x"=2 "a"',
        'model.WordLevel "x" "a"',
        'truncation "a" "x"',
        'post_processor.BertProcessing "[" "a" "]" "x" "]"',
        'padding "a" "[" "a" "]" "x" "]"',
        'decoder.Fuse "aax"',
    ]


def test_pair_encodes_without_special_tokens(cli, target):
    output = normalize_lines(
        cli("encode", target, "a", "--pair", "a", "--no-special-tokens").stdout
    )
    assert "ids [0, 0]" in output
    assert "type_ids [0, 1]" in output


def test_control_characters_are_escaped(cli, target):
    process = cli("encode", target, "\x1b[2J", "--trace")
    assert "\x1b" not in process.stdout
    assert '"\\u001b[2j"' in process.stdout


def test_failing_text_exits_1_after_completed_stages(cli, target):
    process = cli("encode", target, "B", "--trace")
    assert process.returncode == 1
    assert normalize_lines(process.stdout)[-1] == 'pre_tokenizer.WhitespaceSplit "b"'
    assert "needs the unknown token" in process.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\xef\xbb\xbf" + json.dumps(FILE).encode(), "byte order mark"), (b"{}", "model")],
)
def test_invalid_file_exits_2(cli, tmp_path, content, message):
    (tmp_path / "tokenizer.json").write_bytes(content)
    process = cli("encode", tmp_path, "a")
    assert process.returncode == 2
    assert message in process.stderr


def test_directory_without_tokenizer_json_exits_2(cli, examples):
    process = cli("encode", examples / "t5", "a")
    assert process.returncode == 2
    assert "has no tokenizer.json" in process.stderr


def write_v2_file(tmp_path, **parts):
    """Write a version 2.0 tokenizer.json with the top-level keys `parts`, and return its path."""
    model = {"type": "BPE", "byte_level": True, "vocab": {"Ġ": 0, "a": 1}, "merges": []}
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"version": "2.0", "model": model, **parts}), encoding="utf-8")
    return path


def test_v2_trace_has_piece_normalizer_and_no_offsets(cli, tmp_path):
    path = write_v2_file(tmp_path, piece_normalizer={"type": "PrefixSpace"})
    assert normalize_lines(cli("encode", path, "a", "--trace").stdout) == [
        'text "a"',
        'piece_normalizer.PrefixSpace " a"',
        'model.BPE "Ġ" "a"',
        "ids [0, 1]",
        'tokens ["Ġ", "a"]',
        'decoded " a"',
    ]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ({"type": "Metaspace", "replacement": "a"}, "only version 1.0 defines"),
        (
            {"type": "Split", "pattern": {"Regex": {"pattern": r"(a)\1", "syntax": "oniguruma"}}},
            "version 2.0 does not define",
        ),
    ],
)
def test_undefined_v2_behavior_exits_2(cli, tmp_path, step, reason):
    process = cli("encode", write_v2_file(tmp_path, pre_tokenizer=step), "a")
    assert (process.returncode, process.stdout) == (2, "")
    assert reason in process.stderr


def test_template_over_time_limit_exits_2(cli, examples, tmp_path):
    shutil.copy(examples / "arithmetic" / "tokenizer.json", tmp_path)
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": loops}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    (tmp_path / "chat.json").write_text('[{"role": "user", "content": "a"}]', encoding="utf-8")
    process = cli("encode", tmp_path, "--chat", tmp_path / "chat.json")
    assert (process.returncode, process.stdout) == (2, "")
    assert "exceeded the time limit" in process.stderr
