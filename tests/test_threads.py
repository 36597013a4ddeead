"""`map_in_threads` keeps the order of its jobs, and leaves no thread or adapter running."""

import sys
import threading

import psutil
import pytest

from tokspec.concurrency import map_in_threads
from tokspec.engines.session import start_session

UNRESPONSIVE_ADAPTER = """
import pathlib, sys, time
pathlib.Path(sys.argv[1]).touch()
time.sleep(600)
"""


def test_jobs_run_concurrently_and_results_keep_their_order():
    barrier = threading.Barrier(3, timeout=60)
    assert map_in_threads(lambda job: (barrier.wait(), job)[1], "abc") == ["a", "b", "c"]


def test_first_exception_in_job_order_is_raised():
    has_second_failed = threading.Event()

    def raise_error(job):
        if job == "first":
            has_second_failed.wait(60)
        has_second_failed.set()
        raise ValueError(job)

    with pytest.raises(ValueError, match="first"):
        map_in_threads(raise_error, ["first", "second"])


@pytest.mark.process
def test_exception_kills_adapters_of_nested_jobs(tmp_path):
    markers = [tmp_path / "a", tmp_path / "b"]
    children = set(psutil.Process().children())

    def start_adapter(marker):
        command = [sys.executable, "-c", UNRESPONSIVE_ADAPTER, marker]
        with start_session(command=command, timeout=600):
            pass

    def raise_once_started():
        while not all(marker.exists() for marker in markers):
            threading.Event().wait(0.01)
        raise ValueError("failed")

    tasks = [raise_once_started, lambda: map_in_threads(start_adapter, markers)]
    with pytest.raises(ValueError, match="failed"):
        map_in_threads(lambda task: task(), tasks)
    assert set(psutil.Process().children()) <= children
