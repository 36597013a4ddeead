import copy
import json

import jsonschema
import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.files.schemas import load_schema

LETTERS = "abcdefghijklmnopqrstuvwxyz"
TOKENS = ["<unk>", "▁", *LETTERS, "ci", "ty", "city", "▁city"]
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": METASPACE,
    "decoder": METASPACE,
    "model": {
        "type": "BPE",
        "unk_token": "<unk>",
        "vocab": {token: number for number, token in enumerate(TOKENS)},
        "merges": [["c", "i"], ["t", "y"], ["ci", "ty"], ["▁", "city"]],
    },
}


@pytest.fixture
def tokenizer():
    """Return an editable copy of a small BPE tokenizer.json."""
    return json.loads(json.dumps(TOKENIZER))


@pytest.fixture
def write_directory(tmp_path):
    """Return a factory for directories of the small tokenizer, with `files` added or replaced."""

    def create(name, **files):
        directory = tmp_path / name
        directory.mkdir()
        for stem, value in {"tokenizer": copy.deepcopy(TOKENIZER), **files}.items():
            (directory / f"{stem}.json").write_text(json.dumps(value), encoding="utf-8")
        return directory

    return create


@pytest.fixture
def diff():
    """Return a function that runs `tokspec diff`, and returns its JSON with the exit status."""

    def run(*arguments):
        argv = ["diff", *map(str, arguments), "--format", "json"]
        result = CliRunner().invoke(main, argv, catch_exceptions=False)
        jsonschema.validate(report := json.loads(result.stdout), load_schema("diff-report/v1"))
        return {**report, "status": result.exit_code}

    return run


@pytest.fixture
def diff_edit(write_directory, diff):
    """Compare the small tokenizer with an edited one, in the reference."""

    def run(edited, *arguments):
        return diff(
            write_directory("old"),
            write_directory("new", tokenizer=edited),
            "--reader",
            "reference",
            *arguments,
        )

    return run
