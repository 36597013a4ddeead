"""A stopped run leaves no process behind, and unusual hosts and target lists are handled."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import tokspec

ENDLESS_TEMPLATE = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def find_template_workers(parent):
    """Return the descendant processes of `parent` that render chat templates."""
    workers = []
    for child in parent.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            workers += [child] * any(part.endswith("worker.py") for part in child.cmdline())
    return workers


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.process
@pytest.mark.skipif(os.name != "posix", reason="these signals are POSIX's")
@pytest.mark.parametrize(
    ("stop", "targets", "status"),
    [("SIGINT", 500, 130), ("SIGTERM", 500, 143), ("SIGTERM", 1, 143)],
)
def test_signal_terminates_all_processes(models, write, stop, targets, status):
    write("good/chat_template.jinja", ENDLESS_TEMPLATE)
    command = [sys.executable, "-m", "tokspec", "validate", *["good"] * targets]
    with psutil.Popen(
        command,
        cwd=models,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not find_template_workers(run):
            assert run.poll() is None
            time.sleep(0.02)
        children = run.children(recursive=True)
        run.send_signal(getattr(signal, stop))
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == status
    for _ in range(1000):  # an orphan that went on would run for two minutes
        if all(map(has_exited, children)):
            break
        time.sleep(0.02)
    assert all(map(has_exited, children))


def count_valid(targets):
    """Return how many of `targets` `validate_many` reports as valid."""
    return sum(result.valid for result in tokspec.validate_many(targets))


@pytest.mark.process
@pytest.mark.skipif(os.name != "posix", reason="it forks")
def test_validate_many_works_in_a_daemon_process(models):
    context = multiprocessing.get_context("fork")
    targets = [models / "good", models / "bad"]
    daemon = context.Process(target=lambda: os._exit(40 + count_valid(targets)), daemon=True)
    daemon.start()
    daemon.join()
    assert daemon.exitcode == 41


def test_utf16_target_list_is_rejected(run, models):
    (models / "list.txt").write_text("good\nbad\n", encoding="utf-16")
    completed = run("validate", "--targets-from", "list.txt")
    assert (completed.exit_code, "UTF-16" in completed.output) == (2, True)


@pytest.mark.oracle
@pytest.mark.parametrize(
    "command",
    [["certify", "reference", "--tokenizer"], ["diff", "--reader", "tokenizers", "good"]],
    ids=lambda command: command[0],
)
def test_library_error_cannot_inject_workflow_command(run, models, write, tokenizer, command):
    """A token quoted in a library's error cannot start an output line with GitHub's `::` prefix."""
    model = {"type": "BPE", "vocab": {"a": 0}, "merges": [["a", "\n::error::forged"]]}
    write("odd/tokenizer.json", tokenizer | {"model": model})
    lines = run(*command, "odd").output.splitlines()
    assert any("Token `" in line for line in lines)
    assert not any(line.lstrip().startswith("::") for line in lines)
