"""Adapters that crash, hang, flood their output or violate the protocol."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tokspec.engines import launch, process
from tokspec.engines.protocol import Ok
from tokspec.engines.requests import Encode
from tokspec.engines.session import InMemoryDirectory, start_session
from tokspec.errors import TokspecError

FILES = {"tokenizer.json": '{"host_model": "first", "lowercase": true}'}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals or sessions")


@pytest.fixture
def pids(tmp_path, monkeypatch):
    """The path of the JSON file in which the toy adapter lists process ids."""
    monkeypatch.setenv("TOY_PIDS", str(tmp_path / "pids.json"))
    return tmp_path / "pids.json"


def list_running_processes(pids):
    """Return the process ids in the file `pids` that still run after a wait of up to 5 s."""

    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(100):  # a kill is asynchronous
        if not (alive := list(filter(is_running, json.loads(pids.read_bytes())))):
            break
        time.sleep(0.05)
    return alive


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("exit", "crash", "exited with status 3\nstderr: fatal toy error"),
        pytest.param("segfault", "crash", "killed by signal 11", marks=posix_only),
        ("hang", "timeout", "no reply in 2 s"),
        ("flood", "crash", "it is not JSON"),
        ("flood-line", "crash", "a line of over"),
        ("flood-stderr", "timeout", "no reply"),
        ("reply Loading model...", "crash", "stdout is for replies only"),
        ("reply " + "[" * 100_000, "crash", "it is not JSON"),
        ("reply [1]", "crash", "does not repeat the request's id"),
        ('reply {"id": 0, "ok": {"ids": []}}', "crash", "does not repeat the request's id"),
        ('reply {"id": ID}', "crash", "exactly one of"),
        ('reply {"id": ID, "ok": {"ids": []}, "error": "x"}', "crash", "exactly one of"),
        ('reply {"id": ID, "ok": {"ids": [true]}}', "error", "invalid result: ids = [true]"),
        ('reply {"id": ID, "ok": {"tokens": []}}', "crash", "missing required field `ids`"),
        ('reply {"id": ID, "error": "boom", "panic": true}', "crash", "boom"),
        ('reply {"id": ID, "error": "no", "panic": false}', "error", "no"),
        ('reply \r\n{"id": ID, "unsupported": "later"}\r', "unsupported", "later"),
    ],
    ids=lambda value: value[:40],
)
def test_session_recovers_with_same_files(toy_command, monkeypatch, text, kind, message):
    """After a crash, timeout or bad reply, the next request succeeds on the same tokenizer."""
    monkeypatch.setattr(process, "MAX_REPLY_BYTES", 2**20)
    with start_session(command=toy_command("fragile"), timeout=2) as session:
        engine = session.load_target(InMemoryDirectory(FILES), is_graded=True)
        failure = engine.send_request(Encode(text))
        assert failure.kind == kind
        assert message in failure.message
        assert len(failure.message) < 5000
        assert engine.send_request(Encode("A")).value.ids == [ord("a")]


def test_adapter_over_memory_limit_is_stopped(toy_command, monkeypatch):
    with start_session(command=toy_command("fragile")) as session:
        engine = session.load_target(InMemoryDirectory(FILES), is_graded=True)
        monkeypatch.setattr(process, "MAX_MEMORY_BYTES", 2**20)
        assert "of memory" in engine.send_request(Encode("hang")).message


def test_unflushed_output_gives_hint(monkeypatch):
    """The handshake error for an adapter that buffers its replies says to flush stdout."""
    monkeypatch.setattr(launch, "_COMMAND_STARTUP_SECONDS", 0.1)
    command = [sys.executable, "-I", "-c", "for _ in open(0): print('{}')"]
    with (
        pytest.raises(TokspecError, match="flush stdout"),
        start_session(command=command, timeout=0.1),
    ):
        pass


def test_adapter_that_stops_reading_times_out():
    hello = '{"id": 1, "ok": {"name": "deaf", "version": "1"}}'
    loaded = '{"id": 2, "ok": {}}'
    program = f"for reply in {[hello, loaded]}: input(); print(reply, flush=True)\n"
    program += "import time; time.sleep(600)"
    with start_session(command=[sys.executable, "-c", program], timeout=0.5) as session:
        engine = session.load_target(InMemoryDirectory(FILES), is_graded=True)
        assert engine.send_request(Encode("x" * 2**22)).kind == "timeout"


@pytest.mark.parametrize(
    "text", ["spawn", "spawn-and-hang", pytest.param("orphan", marks=posix_only)]
)
def test_child_processes_are_terminated(toy_command, pids, text):
    with start_session(command=toy_command("fragile"), timeout=2) as session:
        engine = session.load_target(InMemoryDirectory(FILES), is_graded=True)
        reply = engine.send_request(Encode(text))
    outcome = "ok" if isinstance(reply, Ok) else reply.kind
    assert outcome == {"spawn": "ok", "spawn-and-hang": "timeout", "orphan": "crash"}[text]
    assert list_running_processes(pids) == []


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_interrupt_terminates_child_processes(toy_command, toy_suite, pids, tmp_path, name):
    vectors = tmp_path / "vectors.json"
    source = toy_suite.read_text("utf-8")
    vectors.write_text(source.replace('"text":"hang"', '"text":"spawn-and-hang"'), "utf-8")
    arguments = ["certify", "--command", toy_command("fragile"), "--vectors", vectors]
    with subprocess.Popen(
        [sys.executable, "-m", "tokspec", *arguments],
        stderr=subprocess.PIPE,
        # Background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not pids.exists() and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(signal.Signals[name])
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == 128 + signal.Signals[name]
    assert list_running_processes(pids) == []


@pytest.mark.parametrize("name", ["../outside.json", "/outside.json", "a\\..\\..\\b", "C:x"])
def test_paths_outside_directory_are_rejected(toy_command, name):
    with (
        start_session(command=toy_command()) as session,
        pytest.raises(TokspecError, match="inside its directory"),
    ):
        session.load_target(InMemoryDirectory({name: "{}"}))
