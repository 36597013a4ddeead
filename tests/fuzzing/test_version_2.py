"""`fuzz run` on files of version 2.0."""

import json
import sys
from pathlib import Path

import pytest

from tokspec.certification.vectors import load_suite, to_file_bytes
from tokspec.engines.session import start_session
from tokspec.fuzzing.campaign import Campaign
from tokspec.fuzzing.comparer import FuzzComparer
from tokspec.fuzzing.findings import FindingStore
from tokspec.fuzzing.known_features import KnownFailingFeatures
from tokspec.fuzzing.oracles import FuzzOracles
from tokspec.fuzzing.samples import Sample

FAULTY_COMMAND = [sys.executable, str(Path(__file__).with_name("faulty_adapter.py"))]
LAYER = "tokenizer-2.0"
REGEX = {"Regex": {"pattern": "x|a$", "syntax": "fancy_regex"}}
DOCUMENT = {
    "version": "2.0",
    "normalizer": {"type": "Replace", "pattern": REGEX, "content": "b"},
    "piece_normalizer": {
        "type": "Metaspace",
        "replacement": "▁",
        "prepend": "never",
        "whitespace_match": "only_space",
    },
    "post_processor": {
        "type": "TemplateProcessing",
        "single": [{"ids": [3]}, {"seq": "A"}],
        "pair": [{"seq": "A"}, {"seq": "B"}],
    },
    "model": {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1] for piece in "?ab▁"]},
}


def find_and_shrink(fault, directory):
    """Fuzz an adapter with `fault`, and return the finding's features and shrunk tokenizer.json."""
    with (
        start_session(command=[*FAULTY_COMMAND, fault], timeout=60) as faulty,
        start_session("reference") as reference,
    ):
        findings = FindingStore(directory, LAYER, "a test")
        campaign = Campaign(
            FuzzComparer(faulty, FuzzOracles(reference, LAYER)), findings, KnownFailingFeatures()
        )
        campaign.run_sample(Sample({"tokenizer.json": DOCUMENT}, ["ba\nb", "b b"]))
    (cause,), (group,) = findings.by_cause, load_suite(directory).groups
    assert group.layer == LAYER
    return cause.trait_names, json.loads(to_file_bytes(group.files["tokenizer.json"]))


def test_piece_normalizer_bug_is_reported(tmp_path):
    names, document = find_and_shrink("ignores-prepend", tmp_path)
    assert names == ("piece_normalizer.Metaspace.prepend.never",)
    assert (document["version"], document["normalizer"]) == ("2.0", None)


def test_shrunk_regex_keeps_syntax(tmp_path):
    """Shrinking shortens a version 2.0 regex, and keeps its `syntax` field."""
    _, document = find_and_shrink("one-syntax", tmp_path)
    assert document["normalizer"]["pattern"]["Regex"] == {"pattern": "$", "syntax": "fancy_regex"}
    assert document["piece_normalizer"] is None


@pytest.mark.oracle
def test_reference_agrees_with_oracle(cli, tmp_path):
    """Fuzzing finds no difference between the reference and tokenizers on version 2.0 files."""
    options = ["--family", "tokenizer/2.0", "--max-examples", "20", "--out", tmp_path]
    process = cli("fuzz", "run", "reference", *options)
    assert process.returncode == 0, process.stdout + process.stderr
