"""Environments are installed into the cache atomically."""

import subprocess
import sys

import psutil
import pytest

from tokspec.engines import environments
from tokspec.engines.catalog import REFERENCE, find_bundled_adapter, list_adapter_names
from tokspec.engines.launch import get_environment_python
from tokspec.engines.session import start_session
from tokspec.errors import TokspecError


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Use a temporary tokspec cache, and return its environments directory."""
    monkeypatch.setenv("TOKSPEC_CACHE_DIR", str(tmp_path / "a cache"))
    return tmp_path / "a cache" / "environments"


def list_directories(cache):
    return [path for path in cache.iterdir() if path.is_dir()]


@pytest.mark.parametrize("name", sorted(set(list_adapter_names()) - {REFERENCE}))
def test_manifest_has_program_and_exact_releases(name):
    """Each adapter.toml names an existing script and pins every package version."""
    adapter = find_bundled_adapter(name)
    assert adapter.program.is_file()
    separator = "==" if adapter.manifest.runtime == "python" else "@"
    assert all(pin.rpartition(separator)[2][0].isdigit() for pin in adapter.requirements)


def test_offline_install_raises_and_cleans_up(cache, monkeypatch, tmp_path):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "empty"))
    with pytest.raises(TokspecError, match=r"could not install kitoken==0\.11\.1.*network"):
        get_environment_python("kitoken")
    assert list_directories(cache) == []


def test_interrupted_install_cleans_up(cache, monkeypatch):
    def interrupt_install(adapter, directory):
        (directory / "half").touch()
        raise KeyboardInterrupt

    monkeypatch.setattr(environments, "_install_with_uv", interrupt_install)
    with pytest.raises(KeyboardInterrupt):
        get_environment_python("kitoken")
    assert list_directories(cache) == []


def test_partial_directory_of_killed_install_is_removed(cache, monkeypatch):
    monkeypatch.setattr(environments, "_install_with_uv", lambda adapter, directory: None)
    directory = get_environment_python("kitoken").parents[1]
    directory.rename(f"{directory}.partial-1")
    get_environment_python("kitoken")
    assert list_directories(cache) == [directory]


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script and a POSIX signal")
@pytest.mark.parametrize("in_thread", [False, True])
def test_terminated_install_cleans_up_and_kills_installer(
    cache, tmp_path, monkeypatch, examples, in_thread
):
    for tool in ("node", "npm"):
        (tmp_path / tool).write_text('#!/bin/sh\necho "added $$"\nexec sleep 600\n', "utf-8")
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    command = [sys.executable, "-m", "tokspec", "adapter", "tokenizers-js"]
    if in_thread:  # with a thread for each reader, one of which waits for the other's lock
        release = find_bundled_adapter("tokenizers-js").release
        command[3:] = ["diff", *[examples / "arithmetic"] * 2, "--reader", "tokenizers-js"]
        command += ["--reader", f"tokenizers-js@{release}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        progress = next(line for line in run.stderr if b"added" in line)
        run.terminate()
    assert list_directories(cache) == []
    assert not psutil.pid_exists(int(progress.split()[1]))


def test_transformers_slow_shares_environment_of_its_release():
    slow = find_bundled_adapter("transformers-slow")
    assert slow.requirements == find_bundled_adapter(f"transformers@{slow.release}").requirements


def test_missing_node_raises_install_hint(cache, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TokspecError, match=r"Install Node\.js"), start_session("tokenizers-js"):
        pass


@pytest.mark.oracle
def test_concurrent_installs_create_one_environment(cache):
    command = [sys.executable, "-m", "tokspec", "adapter", "kitoken"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    runs = [subprocess.Popen(command, **pipes) for _ in range(2)]
    outputs = [run.communicate(b'{"id": 1, "op": "hello", "protocol": 1}\n') for run in runs]
    assert all(b'"version": "0.11.1"' in stdout for stdout, _ in outputs)
    assert sum(stderr.count(b"Installing") for _, stderr in outputs) == 1
    assert len(list_directories(cache)) == 1


@pytest.mark.oracle
def test_python_option_uses_library_of_that_interpreter():
    with start_session("tokenizers", python=get_environment_python("tokenizers@1.0.0")) as session:
        assert session.hello.version == "1.0.0"
