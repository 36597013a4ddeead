"""Requests that do not complete, interrupted runs, and what a finished target leaves in memory."""

import gc
import json

import pytest

from tokspec.engines.connection import AdapterConnection
from tokspec.engines.engine import CachingEngine
from tokspec.engines.protocol import Failure
from tokspec.engines.session import InMemoryDirectory
from tokspec.errors import IncompleteCheckError
from tokspec.files.opening import open_target
from tokspec.workflows.upgrade import causes
from tokspec.workflows.upgrade.destinations import Destination
from tokspec.workflows.upgrade.libraries import Libraries

pytestmark = pytest.mark.oracle
NEW = "transformers@5.27.1"


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def assert_incomplete(upgrade, directory, cause):
    """Assert that an in-place upgrade exits 2 with `cause`, and leaves `directory` unchanged."""
    before = read_files(directory)
    result = upgrade(directory, Destination(str(directory), is_in_place=True))
    assert (result.exit_status, result.verdict, result.readers[NEW].changes) == (2, "unknown", [])
    assert cause in result.error
    assert read_files(directory) == before


@pytest.mark.parametrize(
    ("reader", "is_candidate", "op"),
    [
        (NEW, False, "load"),
        (NEW, False, "describe"),
        (NEW, False, "decode"),
        (NEW, True, "encode"),
        ("tokenizers@0.23.3", True, "encode"),
    ],
)
def test_timeout_exits_2_and_writes_nothing(
    upgrade, create_directory, monkeypatch, reader, is_candidate, op
):
    load_compared, send_message = Libraries.load_compared, AdapterConnection.send_message
    is_armed = False

    def arm_timeout(libraries, library, target):
        """Load `target`, and enable the timeout once the selected reader and files are loaded."""
        nonlocal is_armed
        is_armed |= library.name == reader and isinstance(target, InMemoryDirectory) == is_candidate
        return load_compared(libraries, library, target)

    def inject_timeout(connection, message, *args):
        if is_armed and json.loads(message)["op"] == op:
            monkeypatch.undo()
            return Failure("timeout", "injected", is_incomplete=True)
        return send_message(connection, message, *args)

    monkeypatch.setattr(Libraries, "load_compared", arm_timeout)
    monkeypatch.setattr(AdapterConnection, "send_message", inject_timeout)
    assert_incomplete(upgrade, create_directory(digits=True), "timed out")


def test_incomplete_load_fix_is_not_swallowed(monkeypatch, create_directory):
    """An IncompleteCheckError raised while planning fixes for a load error propagates."""

    def raise_rate_limit(*_args, **_kwargs):
        raise IncompleteCheckError("rate limit")

    monkeypatch.setattr(causes, "plan_fixes", raise_rate_limit)
    (directory := create_directory()).joinpath("tokenizer_config.json").write_text("{")
    with pytest.raises(IncompleteCheckError, match="rate limit"):
        causes.CauseFinder(str(directory), NEW, []).apply_load_fixes(None)


def test_empty_repair_is_not_written(upgrade, create_directory, monkeypatch):
    """The new release returns different ids for the original, but not for its unedited copy."""
    directory, other_target = (
        create_directory(),
        open_target(create_directory("other", digits=True)),
    )
    load_compared = Libraries.load_compared

    def load_other_original(libraries, library, target):
        if isinstance(target, InMemoryDirectory):
            return load_compared(libraries, library, target)
        return load_compared(libraries, libraries.old, other_target)

    monkeypatch.setattr(Libraries, "load_compared", load_other_original)
    result = upgrade(directory, Destination(str(directory), is_in_place=True))
    assert (result.repair.status, result.repair.edits, result.exit_status) == ("impossible", [], 1)
    assert "do not reproduce" in str(result)


def test_abandoned_files_are_removed_with_nothing_to_repair(upgrade, create_directory):
    """A killed run's temporary files are removed and its backup kept, even without a repair."""
    directory = create_directory()
    prefix = f".tokspec-{'a' * 32}-"
    (directory / f"{prefix}tokenizer.json.old").write_text("original")
    (directory / f"{prefix}tokenizer_config.json.new").write_text("{}")
    result = upgrade(directory, Destination(str(directory), is_in_place=True))
    backup = directory / "tokenizer.json.aaaaaaaa.orig"
    assert (result.repair.status, result.backups) == ("not-needed", [str(backup)])
    assert str(backup) in str(result)
    assert not list(directory.glob(".tokspec-*"))


def test_cached_responses_are_freed_without_garbage_collector(upgrade, create_directory):
    gc.collect()
    gc.disable()
    try:
        assert upgrade(create_directory(digits=True)).repair.status == "available"
        assert not [value for value in gc.get_objects() if type(value) is CachingEngine]
    finally:
        gc.enable()
