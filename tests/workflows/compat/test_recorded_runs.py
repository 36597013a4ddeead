"""When a recorded run on one tokenizer applies to another."""

import json

import pytest

from tokspec.files.opening import open_target
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.compat.fingerprints import compute_fingerprint
from tokspec.workflows.compat.recorded_mismatches import RecordedMismatch, apply_mismatch
from tokspec.workflows.compat.recorded_runs import (
    RecordedRun,
    RunHistory,
    TokenizerRecord,
    load_tokenizer_records,
    load_tokenizer_reports,
)
from tokspec.workflows.compat.target import CompatTarget

FILE = "tokenizer.json"
LOWERCASE = {"type": "Lowercase"}
LSTRIP_FLAGS = {"lstrip": True, "rstrip": False, "single_word": False, "normalized": False}
MASK = [{"id": 9, "content": "<m>", "special": True, **LSTRIP_FLAGS}]


@pytest.fixture
def create_target(tmp_path_factory):
    """Return a factory for small BPE tokenizer.json targets with `merges` and other keys."""

    def create(merges=("a b",), **parts):
        tokens = ["a", "b", *(merge.replace(" ", "") for merge in merges)]
        vocab = {token: token_id for token_id, token in enumerate(tokens)}
        model = {"type": "BPE", "vocab": vocab, "merges": list(merges)}
        path = tmp_path_factory.mktemp("target") / FILE
        path.write_text(json.dumps({"version": "1.0", "model": model, **parts}), encoding="utf-8")
        return CompatTarget(ModelFiles(open_target(path)))

    return create


def build_mismatch(expected, actual):
    """Return a record that a library encoded "ab" as `actual` instead of `expected`."""
    return RecordedMismatch(
        aspect="ids", input={"op": "encode", "text": "ab"}, expected=expected, actual=actual
    )


def build_history(target, other, run):
    """Return the history for `target` of a library with one `run`, on the tokenizer `other`."""
    record = TokenizerRecord("other", {FILE: compute_fingerprint(other, FILE)}, {"library": run})
    return RunHistory([record], "library", FILE, compute_fingerprint(target, FILE))


def test_wrong_split_applies_only_to_matching_vocabulary(create_target):
    mismatch = build_mismatch(["ab"], ["a", "b"])
    assert apply_mismatch(mismatch, create_target(), FILE, "other").expected == [2]
    assert apply_mismatch(mismatch, create_target(merges=()), FILE, "other") is None


def test_lost_character_applies_to_any_vocabulary(create_target):
    assert apply_mismatch(
        build_mismatch(["ab"], ["a"]), create_target(merges=()), FILE, "other"
    ).expected == [0, 1]


def test_mismatch_with_extra_step_does_not_apply(create_target):
    """A bug recorded with a normalizer is not predicted for a tokenizer without it."""
    run = RecordedRun(has_wrong_ids=True, mismatches=[build_mismatch(["ab"], ["a"])])
    simple, lowercasing = create_target(), create_target(normalizer=LOWERCASE)
    assert list(build_history(simple, lowercasing, run).iter_concerns(simple)) == []
    assert len(list(build_history(lowercasing, simple, run).iter_concerns(lowercasing))) == 1


def test_load_error_applies_only_with_every_feature(create_target):
    """A recorded load error is predicted only for targets with all that tokenizer's features."""
    simple, masked, run = (
        create_target(),
        create_target(added_tokens=MASK),
        RecordedRun(load_error="no"),
    )
    assert build_history(masked, simple, run).find_load_failure().reason == "no"
    assert build_history(simple, masked, run).find_load_failure() is None


def test_correct_ids_confirm_only_tested_features(create_target):
    """A correct recorded run does not confirm a target with features that the run lacked."""
    simple, masked = create_target(), create_target(added_tokens=MASK)
    assert build_history(simple, masked, RecordedRun()).confirms_ids()
    assert not build_history(masked, simple, RecordedRun()).confirms_ids()


def test_every_recorded_library_has_runs():
    libraries = {report.implementation.label for report in load_tokenizer_reports()}
    run = {library for record in load_tokenizer_records() for library in record.runs}
    assert {name for name in libraries if not name.startswith("reference@")} <= run
