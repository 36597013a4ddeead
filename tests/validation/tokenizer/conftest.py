"""A valid tokenizer.json, its faulty variants, and a fixture that validates one."""

import json
from pathlib import Path

import pytest
import yaml

import tokspec
from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR

FAULTS = yaml.safe_load(Path(__file__).with_name("faults.yaml").read_bytes())


def build_case_text(case):
    """Return the valid tokenizer.json text with the overrides and edit of a faults.yaml `case`."""
    text = json.dumps(FAULTS["sound"] | case["file"], ensure_ascii=False)
    return text.replace(*case["edit"]) if "edit" in case else text


CASES = [case | {"text": build_case_text(case)} for case in FAULTS["cases"]]


@pytest.fixture(autouse=True)
def raise_internal_errors(monkeypatch):
    """Make a bug in a check raise, instead of becoming an error in the result."""
    monkeypatch.setenv("TOKSPEC_DEBUG", "1")


@pytest.fixture(scope="session")
def cases():
    """All cases of faults.yaml, each with its tokenizer.json under "text"."""
    return CASES


@pytest.fixture(params=CASES, ids=[case["is"].split()[1] for case in CASES])
def case(request):
    """One case of faults.yaml: a faulty tokenizer.json ("text") and its expected finding ("is")."""
    return request.param


@pytest.fixture
def valid_file():
    """A fresh copy of a parsed tokenizer.json that has no finding."""
    return json.loads(json.dumps(FAULTS["sound"]))


@pytest.fixture
def byte_level():
    """A complete byte-level BPE."""
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    vocab = {char: byte for byte, char in BYTE_TO_CHAR.items()}
    model = {"type": "BPE", "vocab": vocab, "merges": []}
    return {"version": "1.0", "pre_tokenizer": step, "decoder": step, "model": model}


@pytest.fixture
def path(tmp_path):
    """The path of a tokenizer.json in `tmp_path`, not yet written."""
    return tmp_path / "tokenizer.json"


@pytest.fixture
def validate_file(path):
    """A function that writes text or JSON to `path` and returns its validation result."""

    def validate(content, **options):
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return tokspec.validate(path, **options)

    return validate
