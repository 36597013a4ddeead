"""The guarantees of `--fix`, `--unsafe-fixes` and `--diff`."""

import codecs
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tokspec

UNSAFE = ("validate", "--fix", "--unsafe-fixes")


def read_files(directory):
    """Return the bytes of each file in `directory`, by name."""
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def bad_directory(models):
    """A directory with a safe fix in one file and an unsafe fix in the other."""
    config = models / "bad" / "tokenizer_config.json"
    config.write_bytes(codecs.BOM_UTF8 + config.read_bytes())
    return models / "bad"


def test_fix_makes_only_the_safe_change(run, bad_directory):
    before = read_files(bad_directory)
    assert run("validate", "--fix", bad_directory).exit_code == 1
    assert read_files(bad_directory) == before | {
        "tokenizer_config.json": before["tokenizer_config.json"][3:]
    }


def test_unsafe_fixes_succeed_and_are_idempotent(run, bad_directory):
    assert run(*UNSAFE, bad_directory).exit_code == 0
    files = {path: (path.stat().st_ino, path.read_bytes()) for path in bad_directory.iterdir()}
    assert run(*UNSAFE, bad_directory).exit_code == 0
    assert files == {
        path: (path.stat().st_ino, path.read_bytes()) for path in bad_directory.iterdir()
    }


def test_fix_preserves_other_bytes_and_mode(run, write, tokenizer):
    tokenizer["model"] |= {"vocab": {"c": 0, "a": 1, "b": 2}, "unk_token": "<unk>"}
    text = json.dumps(tokenizer, indent="\t").replace("\n", "\r\n").replace('"a"', '"\\u0061"')
    path = write("tokenizer.json", text)
    path.chmod(0o640)
    mode = path.stat().st_mode
    run(*UNSAFE, path)
    assert path.read_bytes().decode() == text.replace('"b": 2', '"b": 2,\r\n\t\t\t"<unk>": 3')
    assert path.stat().st_mode == mode


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid(), reason="only root can change a file's owner"
)
def test_fix_as_root_preserves_owner(run, bad_directory):
    os.chown(path := bad_directory / "tokenizer.json", 1234, 5678)
    assert run(*UNSAFE, bad_directory).exit_code == 0
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_read_only_file_stops_all_fixes(run, bad_directory):
    before = read_files(bad_directory)
    (bad_directory / "tokenizer.json").chmod(0o444)
    completed = run(*UNSAFE, bad_directory)
    assert (completed.exit_code, read_files(bad_directory)) == (2, before)
    assert "tokenizer.json is read-only" in completed.stderr


def test_sigterm_leaves_no_partial_or_temporary_files(bad_directory):
    names = read_files(bad_directory).keys()
    program = (
        "import os, signal; from tokspec.cli import main\n"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGTERM); main()"
    )
    completed = subprocess.run([sys.executable, "-c", program, *UNSAFE, bad_directory], check=False)
    assert completed.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert read_files(bad_directory).keys() == names
    assert tokspec.validate(bad_directory).valid


def test_ignored_rule_is_not_fixed(run, bad_directory):
    before = read_files(bad_directory)
    run(*UNSAFE, bad_directory, "--ignore", "byte-order-mark,unk-not-in-vocab")
    assert read_files(bad_directory) == before


def test_failed_write_changes_no_file(run, bad_directory, monkeypatch):
    before, has_space = read_files(bad_directory), iter([True, False])

    def mock_fsync(_):
        if not next(has_space):
            raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", mock_fsync)
    completed = run(*UNSAFE, bad_directory)
    assert completed.exit_code == 2
    assert "No space left" in completed.stderr
    assert read_files(bad_directory) == before


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_link_is_replaced_and_its_blob_kept(run, write, models, link):
    """`--fix` replaces a symbolic or hard link, and leaves the linked hub cache blob unchanged."""
    path = models / "bad" / "tokenizer.json"
    blob = write("hub/models--org--name/blobs/0123", before := path.read_bytes())
    path.unlink()
    link(path, blob)
    assert run(*UNSAFE, path.parent).exit_code == 0
    assert blob.read_bytes() == before != path.read_bytes()


def test_link_into_hub_cache_is_rejected(run, write, models):
    before = (models / "bad" / "tokenizer.json").read_bytes()
    cached = write("hub/models--org--name/snapshots/abc/tokenizer.json", before)
    (models / "mine").symlink_to(cached.parent, target_is_directory=True)
    assert run(*UNSAFE, "mine").exit_code == 2
    assert cached.read_bytes() == before


def test_diff_prints_patch_and_writes_nothing(run, models):
    before = read_files(models / "bad")
    completed = run("validate", "--diff", "--unsafe-fixes", "bad")
    assert (completed.exit_code, read_files(models / "bad")) == (1, before)
    subprocess.run(["git", "apply", "-p0"], input=completed.stdout_bytes, cwd=models, check=True)
    assert tokspec.validate("bad").valid
    assert run("validate", "--diff", "--unsafe-fixes", "bad").exit_code == 0


def test_minified_diff_shows_only_change(run, write, tokenizer):
    tokenizer["model"]["vocab"] = {f"t{number}": number for number in range(5000)}
    completed = run("validate", "--diff", "--unsafe-fixes", write("t.json", json.dumps(tokenizer)))
    assert '"t4999": 4999, "[UNK]": 5000' in completed.stdout
    assert len(completed.stdout) < 1000


def test_unsafe_fixes_without_fix_writes_nothing(run, models):
    original = (models / "bad/tokenizer.json").read_bytes()
    completed = run("validate", "--unsafe-fixes", "bad")
    assert (completed.exit_code, (models / "bad/tokenizer.json").read_bytes()) == (1, original)
    assert "--fix --unsafe-fixes will" in completed.stdout


@pytest.mark.process
@pytest.mark.skipif(os.name != "posix", reason="it needs SIGKILL")
@pytest.mark.parametrize("replaced_count", [0, 1])
def test_fix_removes_files_of_killed_fix(run, models, replaced_count):
    """`--fix` removes a killed run's temporary files, and keeps replaced originals as `.orig`."""
    directory = models / "bad"
    for path in directory.iterdir():  # a byte order mark gives both files a safe fix
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    originals = {path.read_bytes() for path in directory.iterdir()}
    code = f"""
import os, pathlib, signal
from tokspec.cli import main
replace, replaced = pathlib.Path.replace, []
def replace_or_kill(path, destination):
    if len(replaced) == {replaced_count}:
        os.kill(os.getpid(), signal.SIGKILL)
    replaced.append(replace(path, destination))
pathlib.Path.replace = replace_or_kill
main(["validate", "--fix", "bad"])
"""
    killed = subprocess.run([sys.executable, "-c", code], cwd=models, check=False)
    assert killed.returncode == -signal.SIGKILL
    run("validate", "--diff", "--fix", "bad")
    assert list(directory.glob(".tokspec-*"))
    completed = run("validate", "--fix", "--select", "bpe-dropout", "bad")  # nothing to fix
    assert not list(directory.glob(".tokspec-*"))
    backups = list(directory.glob("*.orig"))
    assert len(backups) == replaced_count
    assert all(path.name in completed.stderr and path.read_bytes() in originals for path in backups)
