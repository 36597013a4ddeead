"""The engine, not the rules, assigns readers to diagnostics and drops superseded ones."""

import dataclasses

import pytest

import tokspec
from tokspec.files.opening import open_target
from tokspec.readers.registry import READERS, RECORDED, RECORDED_TRANSFORMERS, TRANSFORMERS
from tokspec.readers.transformers import LoadFailure, LoadSuccess, LoadUnknown, predict_outcome
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.validation.outcomes import run_per_outcome
from tokspec.validation.rule import Context, Diagnostic, Rule, Verdict
from tokspec.validation.rules import directory, files, tokenizer

CONFIG = "tokenizer_config.json"
CUSTOM_CODE = {CONFIG: {"auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}}}


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({}, LoadSuccess),
        ({CONFIG: {"padding_side": "up"}}, LoadFailure),
        (CUSTOM_CODE, LoadUnknown),
    ],
)
def test_load_outcome_has_expected_type_and_is_frozen(make_directory, change, kind):
    outcome = predict_outcome(ModelFiles(open_target(make_directory(change))), TRANSFORMERS[0])
    assert type(outcome) is kind
    with pytest.raises(dataclasses.FrozenInstanceError):
        outcome.source = "vocab.txt"


def test_check_runs_once_per_distinct_outcome(make_directory):
    """`run_per_outcome` calls a check once for releases that load a directory identically."""
    seen = []

    @run_per_outcome
    def check(outcome):
        seen.append(outcome)
        yield Diagnostic(Rule("any", "Any."), CONFIG, "", "message", "help", effect=Verdict.DIFFERS)

    context = Context(open_target(make_directory(CUSTOM_CODE)), readers=RECORDED_TRANSFORMERS)
    readers = {reader for diagnostic in check(context) for reader in diagnostic.effects}
    assert readers == set(RECORDED_TRANSFORMERS)
    assert len(seen) < len(readers)


def test_check_order_does_not_change_findings(case, make_directory, monkeypatch):
    def summarize(result):
        return result.readers, sorted(map(repr, result.findings))

    target = make_directory(case)
    forwards = summarize(tokspec.validate(target))
    for package in (files, tokenizer, directory):
        monkeypatch.setattr(package, "CHECKS", package.CHECKS[::-1])
    assert summarize(tokspec.validate(target)) == forwards


def test_extra_readers_do_not_change_default_verdicts(case, make_directory):
    """Validating for all recorded releases leaves the default releases' verdicts unchanged."""
    target = make_directory(case)
    default_result, full_result = (
        tokspec.validate(target),
        tokspec.validate(target, readers=["all"]),
    )
    assert full_result.error is None
    assert set(default_result.readers) <= set(READERS)
    assert set(RECORDED_TRANSFORMERS) <= set(full_result.readers) <= set(RECORDED)
    assert {
        reader: full_result.readers[reader] for reader in default_result.readers
    } == default_result.readers
