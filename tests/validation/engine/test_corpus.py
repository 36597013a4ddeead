"""`--texts`, on a tokenizer that can encode every byte."""

import json
import unicodedata

import pytest

import tokspec
from tokspec.errors import TokspecError

pytestmark = pytest.mark.oracle
TEXTS = ["ọkọ̀ Ab", "ọkọ́ ₦5 ₦6", unicodedata.normalize("NFD", "café"), "a " * 20]
STRIP = {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}


@pytest.fixture
def validate_corpus(tmp_path):
    """A function that validates a byte-fallback BPE with `normalizer` on the corpus `TEXTS`.

    It returns the names of the violated corpus rules and the corpus report.
    """

    def validate(normalizer, **model):
        vocab = {f"<0x{byte:02X}>": byte for byte in range(256)} | {"<unk>": 256}
        tokenizer = {
            "normalizer": normalizer,
            "truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0},
            "decoder": {"type": "ByteFallback"},
            "model": {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True} | model,
        }
        config = {"tokenizer_class": "PreTrainedTokenizerFast", "model_max_length": 30}
        (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
        (tmp_path / "my texts.txt").write_text("\n".join(TEXTS), encoding="utf-8", newline="\r\n")
        result = tokspec.validate(tmp_path, texts=tmp_path / "my texts.txt")
        return [f.rule for f in result.findings if f.rule.startswith("corpus-")], result.corpus

    return validate


def test_canonically_equivalent_text_is_not_lost(validate_corpus):
    """Composing characters with NFC counts as neither lost characters nor a failed round trip."""
    rules, corpus = validate_corpus({"type": "NFC"})
    assert (rules, corpus.figures.characters_lost, corpus.figures.failed_round_trips) == ([], 0, 0)
    assert (corpus.limit, corpus.texts_over_limit, corpus.figures.longest_length) == (30, 1, 40)


def test_deleted_character_is_named_and_counted(validate_corpus):
    rules, corpus = validate_corpus({"type": "Replace", "pattern": {"String": "₦"}, "content": ""})
    assert rules == ["corpus-characters-lost"]
    assert [(item.name, item.count) for item in corpus.figures.most_lost] == [("NAIRA SIGN", 2)]
    assert [(item.line, item.characters_lost) for item in corpus.figures.worst_lines] == [(2, 2)]


def test_stripped_tones_collapse_words(validate_corpus):
    """Two words that StripAccents makes identical are reported as `corpus-words-collapse`."""
    rules, corpus = validate_corpus(STRIP)
    assert "corpus-words-collapse" in rules
    assert corpus.figures.collapses == (("ọkọ̀", "ọkọ́"),)


def test_folded_case_is_counted_without_a_warning(validate_corpus):
    """A letter that Lowercase changes is counted in the corpus statistics, with no finding."""
    rules, corpus = validate_corpus({"type": "Lowercase"})
    assert (rules, corpus.figures.characters_lost, corpus.figures.characters_folded) == ([], 1, 1)


def test_failing_text_does_not_stop_others(validate_corpus):
    model = {"vocab": {"a": 0, " ": 1}, "byte_fallback": False, "unk_token": "<unk>"}
    rules, corpus = validate_corpus(None, **model)
    assert (rules, corpus.figures.failed_texts, corpus.figures.tokens) == (
        ["corpus-text-raises"],
        3,
        40,
    )


def test_non_utf8_corpus_is_rejected(examples, tmp_path):
    (tmp_path / "t.txt").write_text("a", encoding="utf-16")
    with pytest.raises(TokspecError, match="not UTF-8"):
        tokspec.validate(examples / "arithmetic", texts=tmp_path / "t.txt")


def test_format_and_field_select_texts(run, models, write):
    path = write("rows.data", "id,body\n1,a b\n2,b\n")
    arguments = ["--texts", "-", "--texts-format", "csv", "--text-field", "body", "--format=json"]
    completed = run("validate", "good", "good", *arguments, input=path.read_text())
    reports = [target["corpus"] for target in json.loads(completed.stdout)["targets"]]
    assert [(r["file"], r["figures"]["tokens"]) for r in reports] == [("<stdin>", 3)] * 2
    (result,) = tokspec.validate_many(
        [models / "good"], texts=path, texts_format="csv", text_fields=["body"]
    )
    assert (result.corpus.figures.texts, result.corpus.figures.tokens) == (2, 3)


def test_invalid_record_ends_command_before_any_result(run, models, write):
    write("rows.jsonl", '{"text": "a"}\n{"other": 1}\n')
    completed = run("validate", "good", "bad", "--texts", "rows.jsonl")
    assert (completed.exit_code, completed.stdout) == (2, "")
    assert "rows.jsonl" in completed.stderr
