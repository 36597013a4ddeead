"""A finding names the most harmful cause, and a fix says what else it changes."""

import json
import shutil

import pytest

import tokspec

# Of "▁", "g" and "gg". A seeded search found that the two JSON parsers split "ggggg" differently.
TIED_SCORES = (-3.102534532546997, -8.41312313079834, -9.547440528869629)
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}


def get_findings(directory, rule, **options):
    result = tokspec.validate(directory, **options)
    return [finding for finding in result.findings if finding.rule == rule]


@pytest.fixture
def create_t5_directory(tmp_path):
    """Return a function that writes a T5 directory with the given scores."""

    def create(*scores):
        special = [[token, 0.0] for token in ("<pad>", "</s>", "<unk>")]
        vocab = [*special, *zip(("▁", "g", "gg"), scores, strict=True)]
        file = {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {
                "type": "Sequence",
                "pretokenizers": [{"type": "WhitespaceSplit"}, METASPACE],
            },
            "model": {"type": "Unigram", "unk_id": 2, "vocab": vocab},
        }
        (tmp_path / "tokenizer.json").write_text(json.dumps(file))
        config = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
        return tmp_path

    return create


def test_algorithm_change_is_only_cause_of_version_difference(get_fault_directories):
    (finding,) = get_findings(
        get_fault_directories("unigram-read-as-bpe")[0], "major-versions-differ"
    )
    assert "as Unigram in transformers 4, and as BPE in 5" in finding.message


def test_algorithm_change_is_cause_of_override(get_fault_directories, tmp_path):
    bad, good = get_fault_directories("unigram-read-as-bpe")
    directory = shutil.copytree(bad, tmp_path / "model")
    shutil.copy(good / "tokenizer.json", directory)
    finding, *_ = get_findings(directory, "class-overrides-tokenizer-json")
    assert "reads the Unigram model of tokenizer.json as BPE" in finding.message


def test_class_name_fix_states_side_effects(get_fault_directories):
    directory = get_fault_directories("tokenizer-class-misspelled")[0]
    (finding,) = get_findings(directory, "unknown-tokenizer-class")
    assert "also changes token ids" in finding.fix.description
    assert "padding_side (from right to left)" in finding.fix.description


@pytest.mark.oracle
def test_predicted_unigram_tie_is_confirmed_by_run(create_t5_directory):
    directory, readers = create_t5_directory(*TIED_SCORES), ["transformers@5.27.1"]
    (finding,) = get_findings(directory, "unigram-tie-differs", readers=readers, run=True)
    assert (finding.severity, finding.effects) == ("note", {readers[0]: "differs"})


def test_exactly_parsed_scores_have_no_tie_finding(create_t5_directory):
    assert get_findings(create_t5_directory(-2.1, -7.3, -9.7), "unigram-tie-differs") == []
