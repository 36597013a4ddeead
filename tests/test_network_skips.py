"""Without a network, tests that need one skip outside CI and fail in CI."""

import os
import subprocess
import sys

import pytest

TESTS = """
import pytest
from tokspec.engines.launch import get_environment_python
from tokspec.files.hub import fetch_file

@pytest.mark.hub
def test_download():
    fetch_file("org/model", "tokenizer.json")

@pytest.mark.oracle
def test_install():
    get_environment_python("tokenizers")

@pytest.mark.oracle
def test_unrelated_failure():
    raise ValueError
"""


@pytest.mark.parametrize(("ci", "summary"), [("", "1 failed, 2 skipped"), ("true", "3 failed")])
def test_offline_outcomes(tmp_path, repository, ci, summary):
    """Offline, tests that need a network skip unless `CI` is set. Other failures still fail."""
    (tmp_path / "test_offline.py").write_text(TESTS)
    environment = os.environ | {
        "CI": ci,
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hf"),
        "UV_OFFLINE": "1",
        "UV_CACHE_DIR": str(tmp_path / "uv"),
        "TOKSPEC_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONPATH": str(repository / "tests" / "support"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-rs", "--tb=line", "-p", "network_skips"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert summary in run.stdout
    assert ("no network" in run.stdout) == (not ci)
