"""`diff` with a GGUF file on either side."""

from unicodedata import is_normalized

import pytest

import tokspec
from scripts.support.hub_pins import get_pinned_target
from tokspec.errors import TokspecError


@pytest.fixture
def without_llama_cpp(monkeypatch):
    monkeypatch.setattr("tokspec.workflows.diff.gguf.plan._is_installed", lambda _: False)


def get_changes(old, new):
    """Return the messages of `tokspec.diff(old, new)`, keyed by the subject of each change."""
    return {change.subject: change.message for change in tokspec.diff(old, new).changes}


def test_lossless_conversion_has_no_changes_and_installs_nothing(
    write_source_directory, write_converted_gguf, monkeypatch, tmp_path
):
    monkeypatch.setenv("TOKSPEC_LLAMA_CPP", str(tmp_path))
    comparison = tokspec.diff(write_source_directory(), write_converted_gguf())
    assert (comparison.changes, comparison.differs, comparison.readers) == ((), False, {})
    assert "--reader node-llama-cpp" in comparison.not_run


@pytest.mark.usefixtures("without_llama_cpp")
@pytest.mark.parametrize(
    ("keys", "subject", "expected"),
    [
        ({"pre": "smollm"}, "pre", '["10"] becomes ["1", "0"]. Pre-tokenizers that match'),
        ({"pre": "next-year"}, "pre", "splits text as the source does. Pre-tokenizers that match"),
        ({"pre": "gpt-2"}, "clean_up_spaces", "turned on"),
        ({"merges": ["a b", "1 0"]}, "merges", 'loses 1 merge ("Ġ !")'),
        ({"merges": ["1 0", "a b", "Ġ !"]}, "merges", "reorders 2 merges"),
        ({"token_type": [1] * 262}, "token types", "special becomes normal for 3 tokens"),
        ({"eos_token_id": 261}, "eos id", '"<|stop|>" (260) becomes "<|done|>" (261)'),
        ({"add_eos_token": True}, "added after a text", 'none becomes "<|stop|>" (260)'),
        ({"tokenizer.chat_template": None}, "chat template", "removed"),
        ({"tokenizer.chat_template": "{% for x %}"}, "chat template", "from character 7"),
        ({"added": ["<|user|>", "<|stop|>", "<|x|>"]}, "reassigned ids", '261 was "<|done|>"'),
        (
            {"added": ["<|user|>", "<|stop|>", "[PAD261]"], "token_type": [1] * 259 + [3, 3, 5]},
            "fillers",
            '"[PAD261]" replace 1 token ("<|done|>")',
        ),
    ],
)
def test_header_change_is_reported(
    write_source_directory, write_converted_gguf, keys, subject, expected
):
    directory, changed = write_source_directory(), write_converted_gguf(**keys)
    assert expected in get_changes(directory, changed)[subject]
    for old, new in ((changed, directory), (write_converted_gguf("old.gguf"), changed)):
        assert tokspec.diff(old, new).differs


@pytest.mark.usefixtures("without_llama_cpp")
def test_setting_without_gguf_key_is_reported(write_source_directory, write_converted_gguf):
    files = {"generation_config.json": {"eos_token_id": [260, 261]}}
    directory = write_source_directory({"rstrip": True}, files, normalizer={"type": "NFC"})
    changes = get_changes(directory, write_converted_gguf())
    assert changes.keys() == {"normalizer", "rstrip", "stop ids"}
    assert "NFC" in changes["normalizer"]
    assert changes["stop ids"] == 'generation no longer stops on "<|done|>" (261)'


@pytest.mark.usefixtures("without_llama_cpp")
def test_padding_rows_are_not_changes(write_source_directory, write_converted_gguf):
    """A `[PAD262]` token that the GGUF converter appends to fill the embedding is no change."""
    added = ["<|user|>", "<|stop|>", "<|done|>", "[PAD262]"]
    comparison = tokspec.diff(
        write_source_directory(),
        write_converted_gguf(added=added, token_type=[1] * 259 + [3, 3, 3, 5]),
    )
    assert (comparison.changes, comparison.vocabulary.new_rows) == ((), 263)


def test_unreadable_side_raises(write_source_directory, write_converted_gguf, examples):
    path = write_converted_gguf()
    with pytest.raises(TokspecError, match="t5 has no tokenizer"):
        tokspec.diff(examples / "t5", path)
    with pytest.raises(TokspecError, match="byte order mark"):
        tokspec.diff(write_source_directory(files={"tokenizer.json": "\ufeff{}"}), path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(
        TokspecError, match=r"model\.gguf has no readable vocabulary.*ends after 500"
    ):
        tokspec.diff(write_source_directory(), path)


@pytest.mark.oracle
@pytest.mark.usefixtures("llama_cpp")
def test_llama_cpp_finds_counterexample_for_each_loss(write_source_directory, write_converted_gguf):
    (same,) = tokspec.diff(
        write_source_directory() / "tokenizer.json", write_converted_gguf()
    ).readers.values()
    assert (same.verdict, same.against) == ("none-found", "tokenizers@0.23.3")
    file = write_source_directory({"rstrip": True}, normalizer={"type": "NFC"}) / "tokenizer.json"
    (run,) = tokspec.diff(file, write_converted_gguf(pre="gpt-2")).readers.values()
    texts = {(example.kind, example.text) for example in run.witnesses}
    assert texts >= {("ids", "<|user|> a"), ("decoded", " !")}
    assert any(kind == "ids" and not is_normalized("NFC", text) for kind, text in texts)


@pytest.mark.oracle
@pytest.mark.usefixtures("llama_cpp")
def test_two_gguf_files_are_compared_in_llama_cpp(write_converted_gguf, tmp_path):
    (texts := tmp_path / "texts.txt").write_text("1010\nab\n")
    comparison = tokspec.diff(
        write_converted_gguf("old.gguf"), write_converted_gguf(pre="smollm"), texts=texts
    )
    (run,) = comparison.readers.values()
    assert (run.corpus.old.tokens, run.corpus.new.tokens) == (3, 5)
    assert (run.witnesses[0].text, run.witnesses[0].old) == ("10", [257])


@pytest.mark.hub
@pytest.mark.usefixtures("without_llama_cpp")
@pytest.mark.parametrize(
    ("name", "source", "subjects"),
    [
        ("smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct", {"stop ids"}),
        ("gpt2", "openai-community/gpt2", {"clean_up_spaces"}),
        ("bert", "google-bert/bert-base-uncased", {"strip_accents", "max_input_chars_per_word"}),
        ("t5", "google-t5/t5-small", {"fillers", "tokens"}),
    ],
)
def test_real_conversion_has_expected_changes(shared_directory, name, source, subjects):
    path = shared_directory / "gguf" / "converted" / f"{name}.gguf"
    assert get_changes(get_pinned_target(source), path).keys() == subjects
