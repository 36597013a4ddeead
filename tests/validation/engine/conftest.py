"""Minimal valid tokenizers to corrupt, and an in-process command line runner."""

import json

import pytest
from click.testing import CliRunner

from tokspec.cli import main


@pytest.fixture(autouse=True)
def raise_internal_errors(monkeypatch):
    """Make a bug in a check raise, instead of becoming an error in the result."""
    monkeypatch.setenv("TOKSPEC_DEBUG", "1")


@pytest.fixture
def tokenizer():
    """A tokenizer.json, parsed, with no finding."""
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": None,
        "decoder": None,
        "model": {
            "type": "WordLevel",
            "vocab": {"[UNK]": 0, "a": 1, "b": 2},
            "unk_token": "[UNK]",
        },
    }


@pytest.fixture
def write(tmp_path):
    """Write bytes, text or JSON under `tmp_path`, and return the path."""

    def write_file(name, content):
        if not isinstance(content, bytes | str):
            content = json.dumps(content, indent=2)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def models(write, tokenizer, tmp_path):
    """The directories `good` and `bad` in `tmp_path`. `bad` has the error unk-not-in-vocab."""
    for name, unknown in (("good", "[UNK]"), ("bad", "<unk>")):
        model = {**tokenizer["model"], "unk_token": unknown}
        write(f"{name}/tokenizer.json", {**tokenizer, "model": model})
        write(f"{name}/tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    return tmp_path


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, from `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, **options):
        return CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )

    return invoke
