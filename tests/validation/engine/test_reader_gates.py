"""A gate for one release of transformers fails only on what concerns that release."""

import pytest

import tokspec
from tokspec.files.opening import open_target
from tokspec.readers.registry import TRANSFORMERS_4, TRANSFORMERS_5
from tokspec.validation.check import validate_target
from tokspec.validation.engine import run_checks
from tokspec.validation.options import ValidationOptions
from tokspec.validation.rule import Context
from tokspec.validation.run.runner import Runner


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("extra-special-tokens-list", [TRANSFORMERS_4]),
        ("tokenizers-backend-class", [TRANSFORMERS_4]),
        ("token-type-ids-for-decoder", [TRANSFORMERS_4]),
        ("cleanup-spaces-on-bpe", [TRANSFORMERS_4]),
        ("model-config-blocks-tokenizer", [TRANSFORMERS_5]),
        ("gpt2-class-drops-split-regex", [TRANSFORMERS_5]),
        ("bos-never-added", [TRANSFORMERS_4, TRANSFORMERS_5]),
        ("empty-special-tokens", [TRANSFORMERS_4, TRANSFORMERS_5]),
    ],
)
def test_strict_gate_fails_for_affected_release(run, reported_faults, name, expected):
    command = ("validate", reported_faults / name / "bad", "--strict", "--reader")
    readers = (TRANSFORMERS_4, TRANSFORMERS_5)
    assert [reader for reader in readers if run(*command, reader).exit_code] == expected


def test_summary_leads_with_current_releases(reported_faults):
    text = str(tokspec.validate(reported_faults / "merges-as-pairs/bad"))
    assert text.index("\n  ok ") < text.index("\n  refuses ")


@pytest.mark.oracle
def test_run_that_loads_withdraws_missing_vocabulary(write, monkeypatch):
    """transformers-slow has no predictions of its own, so it is given those of the oracles."""
    for name in ("empty", "complete"):
        write(f"{name}/tokenizer_config.json", {"tokenizer_class": "BertTokenizer"})
    vocabulary = write("complete/vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\nworld\n")
    complete, empty = map(open_target, (vocabulary.parent, vocabulary.parent.with_name("empty")))
    with Runner(["transformers-slow"], None) as runner:
        options = ValidationOptions(runner.predicted_readers)
        predicted = run_checks(Context(empty, readers=options.readers))
        monkeypatch.setattr("tokspec.validation.check.run_checks", lambda _: predicted)
        rules = [
            [finding.rule for finding in validate_target(target, options, runner).findings]
            for target in (complete, empty)
        ]
    assert ["missing-vocabulary" in names for names in rules] == [False, True]
