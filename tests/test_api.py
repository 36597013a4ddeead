"""Behaviour shared by the public functions: live tokenizers, printing and raising on failure."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import tokspec
from tokspec.cli import main


class MockTokenizer:
    """Saves itself as a tokenizer of transformers does."""

    def __init__(self, source):
        self.source = source

    def get_vocab(self):
        return {}

    def save_pretrained(self, save_directory):
        """Copy the source directory to `save_directory`, and record that path in `saved_to`."""
        self.saved_to = Path(shutil.copytree(self.source, save_directory, dirs_exist_ok=True))


def test_live_tokenizer_is_validated_as_saved_files(examples):
    """A tokenizer object gets its files' findings, and its temporary directory is removed."""
    live = MockTokenizer(examples / "arithmetic")
    result = tokspec.validate(live)
    assert result.findings == tokspec.validate(live.source).findings
    assert "--> <MockTokenizer>/tokenizer.json:224" in str(result)
    assert str(live.saved_to) not in repr(result)
    assert not live.saved_to.exists()
    assert not tokspec.diff(live.source, live, readers=["reference"]).differs


def test_model_object_is_rejected():
    """An object with `save_pretrained` but no `get_vocab` is rejected without being saved."""

    class Model:
        def save_pretrained(self, directory):
            pytest.fail("the weights were saved")

    with pytest.raises(tokspec.TokspecError, match="neither a path nor a tokenizer"):
        tokspec.validate(Model())


def test_unsavable_tokenizer_raises_clear_error(tmp_path):
    with pytest.raises(tokspec.TokspecError, match="<MockTokenizer> cannot be saved"):
        tokspec.validate(MockTokenizer(tmp_path / "absent"))


def test_result_output_and_failure_match_cli(reported_faults, examples):
    good, bad = (
        str(reported_faults / "wrong-split-regex" / variant) for variant in ("good", "bad")
    )
    broken = str(examples / "arithmetic")
    for arguments, result in (
        (["validate", broken], tokspec.validate(broken)),
        (["diff", good, bad, "--reader=reference"], tokspec.diff(good, bad, readers=["reference"])),
    ):
        invocation = CliRunner().invoke(main, arguments)
        with pytest.raises(tokspec.CheckFailed) as raised:
            result.raise_for_failure()
        assert (invocation.exit_code, invocation.stdout) == (1, f"{result}\n")
        assert str(raised.value) == str(result)


def test_warning_raises_only_when_strict(reported_faults):
    result = tokspec.validate(reported_faults / "bos-never-added/bad")
    result.raise_for_failure()
    with pytest.raises(tokspec.CheckFailed, match="bos-never-added"):
        result.raise_for_failure(strict=True)
