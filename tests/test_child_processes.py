"""No process that tokspec starts imports a module from the working directory."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tokspec.concurrency import ProcessPool
from tokspec.errors import IncompleteCheckError

pytestmark = pytest.mark.process

START_METHODS = ["spawn", "forkserver"] if os.name == "posix" else ["spawn"]
SHADOW_MODULE = "import posix\nposix.mkdir('imported-' + __name__)\n"
THIRD_PARTY_MODULES = {"click", "filelock", "jinja2", "msgspec", "psutil", "rich"}
# `python -m` imports these before the first line of tokspec.__main__ runs.
RUNPY_PROBE = "import sys, runpy; print(*sys.modules)"


def write_shadow_modules(directory, excluded=()):
    """Write modules named after the stdlib and dependencies, which leave a marker if imported."""
    for name in (sys.stdlib_module_names | THIRD_PARTY_MODULES) - set(excluded):
        (directory / f"{name}.py").write_text(SHADOW_MODULE)


@pytest.fixture
def model(write_source_directory):
    """A model directory with a chat template, so that validation starts the template sandbox."""
    return write_source_directory()


def run_in_directory(command, directory):
    """Return the stdout of `command`, asserting exit status 0 and no shadow module import."""
    run = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert [path.name for path in directory.glob("imported-*")] == []
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.mark.parametrize("start_method", START_METHODS)
def test_validate_many(model, tmp_path, start_method):
    """`validate_many` imports nothing from the working directory, and keeps `os.environ`."""
    write_shadow_modules(model)
    (script := tmp_path / "host.py").write_text(
        "import multiprocessing, os, tokspec\n"
        "if __name__ == '__main__':\n"
        f"    multiprocessing.set_start_method({start_method!r})\n"
        "    environment = dict(os.environ)\n"
        "    print([result.valid for result in tokspec.validate_many(['.', '.'])])\n"
        "    assert environment == os.environ\n"
    )
    assert run_in_directory([sys.executable, script], model) == "[True, True]\n"


def test_worker_does_not_inherit_working_directory_on_host_path(model):
    """Workers import nothing from the working directory, even if the caller's `sys.path` has it."""
    write_shadow_modules(model)
    code = (
        "import multiprocessing, sys, tokspec.validation.parallel\n"
        "multiprocessing.set_start_method('spawn')\n"
        "results = tokspec.validate_many(['.']); sys.path.insert(0, '')\n"
        "print([result.valid for result in results])"
    )
    assert run_in_directory([sys.executable, "-P", "-c", code], model) == "[True]\n"


@pytest.mark.parametrize("entry_point", ["script", "module"])
def test_command_line(model, entry_point):
    """`tokspec validate --jobs 2` imports no module from the working directory."""
    if entry_point == "script":
        command = [Path(sysconfig.get_path("scripts"), "tokspec")]
        write_shadow_modules(model)
    else:
        command = [sys.executable, "-m", "tokspec"]
        preloaded = subprocess.check_output([sys.executable, "-P", "-c", RUNPY_PROBE], text=True)
        write_shadow_modules(model, preloaded.split())
    arguments = ["validate", "--format", "json", "--jobs", "2", ".", str(model)]
    targets = json.loads(run_in_directory([*command, *arguments], model))["targets"]
    assert [target["valid"] for target in targets] == [True, True]


@pytest.mark.parametrize("can_fork", [False, True] if sys.platform == "linux" else [False])
def test_pool_replaces_dead_worker(monkeypatch, can_fork):
    monkeypatch.setattr("tokspec.concurrency._can_fork", lambda: can_fork)
    with ProcessPool(1) as pool:
        with pytest.raises(IncompleteCheckError, match="died"):
            pool.submit(os._exit, 9).result()
        with pytest.raises(ValueError, match="invalid literal"):
            pool.submit(int, "x").result()
        assert pool.submit(os.write, 1, b"not a response").result() == 14
        assert pool.submit(bytes, 2**20).result() == bytes(2**20)
