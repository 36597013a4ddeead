"""All files are replaced, or none."""

import subprocess
import sys
from pathlib import Path

import pytest

from tokspec.errors import TokspecError
from tokspec.files.writing import FileChange, remove_abandoned_files, write_changes


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def changes(tmp_path):
    """Create the files a and c, and return changes that replace both and add b."""
    for name in "ac":
        (tmp_path / name).write_bytes(b"old")
    return [FileChange(tmp_path / n, None if n == "b" else b"old", b"new") for n in "abc"]


def test_files_are_replaced_and_added(changes, tmp_path):
    write_changes(changes)
    assert read_directory(tmp_path) == dict.fromkeys("abc", b"new")


def test_failed_replace_rolls_back_other_files(changes, tmp_path, monkeypatch):
    replace = Path.replace

    def replace_or_fail(self, target):
        if target.name == "c":
            raise PermissionError("in use")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(TokspecError, match="in use"):
        write_changes(changes)
    assert read_directory(tmp_path) == dict.fromkeys("ac", b"old")


@pytest.mark.parametrize("name", "bc")
def test_concurrent_modification_is_kept(changes, tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(TokspecError, match="changed while"):
        write_changes(changes)
    assert read_directory(tmp_path) == dict.fromkeys("ac", b"old") | {name: b"mine"}


# Pauses at a call of `os.fsync`, `os.replace` or `os.unlink`, until its standard input closes.
PAUSING_WRITER = """
import os, sys
from pathlib import Path
from tokspec.files.writing import FileChange, write_changes

function_name, call_index, calls = sys.argv[1], int(sys.argv[2]), []
function = getattr(os, function_name)

def pause_then_call(*arguments):
    if len(calls) == call_index:
        print(flush=True)
        sys.stdin.read()
    calls.append(arguments)
    return function(*arguments)

import filelock
setattr(os, function_name, pause_then_call)
write_changes([FileChange(Path(n), None if n == "b" else b"old", b"new") for n in "abc"])
"""


def start_paused_writer(directory, function_name, call_index):
    """Start `write_changes` in a process that pauses at a call of `os.<function_name>`."""
    command = [sys.executable, "-c", PAUSING_WRITER, function_name, str(call_index)]
    writer = subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert writer.stdout.readline()
    return writer


@pytest.mark.process
@pytest.mark.usefixtures("changes")
@pytest.mark.parametrize(
    ("function_name", "call_index", "expected", "backup_count"),
    [
        ("fsync", 2, {"a": b"old", "c": b"old"}, 0),
        ("replace", 0, {"a": b"old", "c": b"old"}, 0),
        ("replace", 2, {"a": b"new", "b": b"new", "c": b"old"}, 1),
        ("unlink", 0, dict.fromkeys("abc", b"new"), 0),
    ],
)
def test_cleanup_after_sigkill(tmp_path, function_name, call_index, expected, backup_count):
    """Cleanup after a killed write deletes its temporary files, but keeps needed backups."""
    with start_paused_writer(tmp_path, function_name, call_index) as writer:
        writer.kill()
    assert list(tmp_path.glob(".tokspec-*.old"))
    (tmp_path / ".tokspec-notes").write_bytes(b"mine")
    backups = remove_abandoned_files(tmp_path)
    assert len(backups) == backup_count
    kept = {".tokspec-notes": b"mine"} | {path.name: b"old" for path in backups}
    assert read_directory(tmp_path) == expected | kept


@pytest.mark.process
@pytest.mark.usefixtures("changes")
def test_cleanup_keeps_files_of_live_run(tmp_path):
    with start_paused_writer(tmp_path, "replace", 1) as writer:
        before = read_directory(tmp_path)
        assert remove_abandoned_files(tmp_path) == []
        assert read_directory(tmp_path) == before
    assert (writer.returncode, read_directory(tmp_path)) == (0, dict.fromkeys("abc", b"new"))


def test_failed_rollback_keeps_original(changes, tmp_path, monkeypatch):
    replace = Path.replace

    def fail_after_first_files(self, target):
        if target.name == "c" or self.suffix == ".old":
            raise PermissionError("in use")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", fail_after_first_files)
    with pytest.raises(TokspecError, match="in use"):
        write_changes(changes)
    (backup,) = remove_abandoned_files(tmp_path)
    assert (backup.name[:2], backup.read_bytes()) == ("a.", b"old")
