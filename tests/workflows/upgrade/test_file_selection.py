"""Which files `upgrade` reads, copies and fetches."""

import json
import runpy
from pathlib import Path

import pytest

from tokspec.errors import TokspecError
from tokspec.files.families import VOCABULARY_NAMES_PATH, is_loadable_file
from tokspec.files.opening import open_recognized_target

RECORDER = Path(__file__).parents[3] / "tools/scripts/record/record_vocabulary_names.py"


@pytest.mark.parametrize(
    "name",
    ["dict.txt", "bpe.codes", "tekken.json", "tokenizer.model.v3", "tokenizer.4.0.0.json"],
)
def test_tokenizer_file_is_selected(name):
    assert is_loadable_file(name)


@pytest.mark.parametrize(
    "name",
    [
        "eval_predictions.json",
        "password_list.txt",
        "vocab_stats.json",
        "tokenizer_training_corpus.txt",
        "word2vec.model",
        "model.gguf",
        "vocab.pkl",
        "checkpoint/vocab.txt",
    ],
)
def test_other_file_is_not_selected(name):
    assert not is_loadable_file(name)


@pytest.mark.oracle
def test_recorded_vocabulary_names_match_oracles():
    expected = runpy.run_path(str(RECORDER))["collect_vocabulary_names"]()
    assert json.loads(VOCABULARY_NAMES_PATH.read_bytes()) == expected


def test_adapter_without_tokenizer_files_is_rejected(tmp_path):
    (tmp_path / "adapter_config.json").write_text("{}")
    with pytest.raises(TokspecError, match="is an adapter with no tokenizer files"):
        open_recognized_target(str(tmp_path), takes_gguf=True)
