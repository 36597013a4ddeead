"""Valid model directories, and their faulty variants."""

import json
from pathlib import Path

import pytest
import yaml

FAULT_DEFINITIONS = yaml.safe_load(Path(__file__).with_name("faults.yaml").read_bytes())
SAMPLE_DIRECTORY = Path(__file__).resolve().parents[3] / "vectors/cases/folder/files"


def resolve_content(definition):
    """Return the content of the sample file that `definition["copy"]` names, else `definition`."""
    if not (isinstance(definition, dict) and "copy" in definition):
        return definition
    data = (SAMPLE_DIRECTORY / definition["copy"]).read_bytes()
    return json.loads(data) if definition["copy"].endswith(".json") else data


def write_directory(case, directory):
    """Write the valid files that `case["from"]` names, with the changes in `case`.

    A key with a dot is a file name. A dict is merged into that file, None omits it, and any other
    value replaces it. Return `directory`.
    """
    valid_files = FAULT_DEFINITIONS["valid"][case.get("from", "generic")]
    files = {name: resolve_content(definition) for name, definition in valid_files.items()}
    for name, change in case.items():
        if "." in name:
            files[name] = files.get(name, {}) | change if isinstance(change, dict) else change
    directory.mkdir(parents=True)
    for name, content in files.items():
        if content is not None:
            data = json.dumps(content) if isinstance(content, dict) else content
            (directory / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return directory


@pytest.fixture(autouse=True)
def raise_internal_errors(monkeypatch):
    """Set `TOKSPEC_DEBUG`, so that an internal error propagates to the test."""
    monkeypatch.setenv("TOKSPEC_DEBUG", "1")


@pytest.fixture(scope="session")
def cases():
    """All faulty-directory definitions of faults.yaml."""
    return FAULT_DEFINITIONS["cases"]


@pytest.fixture(params=FAULT_DEFINITIONS["cases"], ids=lambda case: case["is"].split()[1])
def case(request):
    """Each definition of faults.yaml: file changes and, under "is", the expected finding."""
    return request.param


@pytest.fixture
def make_directory(tmp_path):
    """A function that writes a case as a model directory under `tmp_path` and returns its path."""
    return lambda case, name="model": write_directory(case, tmp_path / name)
