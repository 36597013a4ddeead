"""Run jobs concurrently, in order, in processes that import nothing from the working directory.

The `spawn` and `forkserver` methods of `multiprocessing` are not used. They start their workers,
resource tracker and fork server with `python -c`, which puts the working directory on `sys.path`.
"""

import contextlib
import gc
import multiprocessing
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, NoReturn, TypeVar

from tokspec.errors import IncompleteCheckError
from tokspec.termination import unwind_on_termination

Job = TypeVar("Job")
T = TypeVar("T")

_MAX_ATTEMPTS = 2  # a worker may be killed for the memory that another job uses
_LENGTH_BYTES = 8
_WORKER_CODE = (
    "import gc, sys; gc.set_threshold(int(sys.argv[1])); sys.path[:] = sys.argv[2:]; "
    "from tokspec.concurrency import serve_standard_streams; serve_standard_streams()"
)
# Of the `map_in_threads` calls that this thread works for, outermost first.
_cancel_events: ContextVar[tuple[threading.Event, ...]] = ContextVar("cancel_events", default=())


class _ThreadCancelled(BaseException):
    """Unwinds a thread as Ctrl-C unwinds the main one, so `except Exception` does not catch it."""


def count_usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_threads(
    function: Callable[[Job], T], jobs: Sequence[Job], max_threads: int | None = None
) -> list[T]:
    """Return the results of `function`, which mostly waits for a child process, in order.

    The first exception in that order, or Ctrl-C, ends the other jobs at their next
    `raise_if_cancelled`. No thread outlives the call, and none shares the caller's cache.
    """
    if (thread_count := min(len(jobs), max_threads or len(jobs))) < 2:
        return list(map(function, jobs))
    events = (*_cancel_events.get(), threading.Event())
    executor = ThreadPoolExecutor(thread_count, initializer=_cancel_events.set, initargs=(events,))
    with unwind_on_termination():
        try:
            return list(executor.map(function, jobs))
        finally:
            events[-1].set()
            executor.shutdown(cancel_futures=True)


def raise_if_cancelled() -> None:
    """End this thread's job if the `map_in_threads` call that started it is raising."""
    if any(event.is_set() for event in _cancel_events.get()):
        raise _ThreadCancelled


def submit_in_order(
    executor: Executor, function: Callable[[Job], T], jobs: Iterable[Job], window_size: int
) -> Iterator[tuple[Job, Future[T]]]:
    """Yield each job with its future. At most `window_size` are submitted and not yet yielded."""
    window = deque[tuple[Job, Future[T]]]()
    for job in jobs:
        try:
            future = executor.submit(function, job)
        except BrokenExecutor as error:  # reported after the results that precede it
            (future := Future()).set_exception(error)
        window.append((job, future))
        while window and (len(window) >= window_size or window[0][1].done()):
            yield window.popleft()
    while window:
        yield window.popleft()


class ProcessPool(Executor):
    """A worker that dies is replaced. Shutting down kills the workers, even in a running job."""

    def __init__(self, process_count: int) -> None:
        self._workers: list[_Worker] = []
        self._idle_workers = queue.LifoQueue[_Worker]()
        self._lock = threading.Lock()
        self._is_shut_down = False
        self._threads = ThreadPoolExecutor(process_count)
        # A fork saves the imports, but is safe only before this pool's threads start.
        for _ in range(process_count if _can_fork() else 0):
            self._workers.append(worker := _ForkedWorker(self._workers))
            self._idle_workers.put(worker)

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._threads.submit(self._run_job, pickle.dumps((function, args, kwargs)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._is_shut_down = True
            for worker in self._workers:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _run_job(self, request: bytes) -> Any:
        """Run the pickled call `request` in a worker, and retry in another if it dies."""
        for _ in range(_MAX_ATTEMPTS):
            worker = self._acquire_worker()
            try:
                _write_message(worker.requests, request)
                response = _read_message(worker.responses)
            except (OSError, EOFError):
                with self._lock:
                    self._workers.remove(worker)
                worker.kill()
                worker.close()
                continue
            self._idle_workers.put(worker)
            result, error = pickle.loads(response)
            if error is not None:
                raise error
            return result
        raise IncompleteCheckError("the worker process died, possibly from lack of memory")

    def _acquire_worker(self) -> "_Worker":
        with self._lock:
            if self._is_shut_down:
                raise BrokenExecutor("the process pool was shut down")
            with contextlib.suppress(queue.Empty):
                return self._idle_workers.get_nowait()
            self._workers.append(worker := _SpawnedWorker())
            return worker


class _Worker:
    requests: IO[bytes]
    responses: IO[bytes]
    kill: Callable[[], None]
    wait: Callable[[], object]

    def close(self) -> None:
        with contextlib.suppress(OSError):  # a request that a dead worker did not read
            self.requests.close()
        self.responses.close()
        self.wait()


class _SpawnedWorker(_Worker):
    def __init__(self) -> None:
        """Start a new Python process that serves jobs over its stdin and stdout."""
        command = [sys.executable, "-P", "-c", _WORKER_CODE, str(gc.get_threshold()[0])]
        process = subprocess.Popen(
            [*command, *_get_worker_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C during its imports would print a traceback
        )
        assert process.stdin is not None
        assert process.stdout is not None
        self.requests, self.responses = process.stdin, process.stdout
        self.kill, self.wait = process.kill, process.wait


class _ForkedWorker(_Worker):
    def __init__(self, siblings: Sequence[_Worker]) -> None:
        """Fork a process that serves jobs. It closes the inherited pipes of `siblings`."""

        def run_child() -> None:
            for worker in (self, *siblings):  # or they would not see the parent's exit
                worker.requests.close()
                worker.responses.close()
            _serve_requests(child_requests, child_responses)

        child_requests, self.requests = _open_pipe()
        self.responses, child_responses = _open_pipe()
        with child_requests, child_responses:
            process = multiprocessing.get_context("fork").Process(target=run_child, daemon=True)
            process.start()
        self.kill, self.wait = process.kill, process.join


def serve_standard_streams() -> NoReturn:
    """The entry point of a spawned worker. What a job prints goes to standard error."""
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _serve_requests(os.fdopen(os.dup(0), "rb"), responses)


def _serve_requests(requests: IO[bytes], responses: IO[bytes]) -> NoReturn:
    """Run each pickled call from `requests`, and write its result or error to `responses`.

    Leave Ctrl-C to the parent, and exit as soon as `requests` closes, even in a job.
    """
    pending = queue.SimpleQueue[bytes]()

    def read_requests() -> None:
        try:
            while True:
                pending.put(_read_message(requests))
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=read_requests, daemon=True).start()
    while True:
        try:
            function, args, kwargs = pickle.loads(pending.get())
            response = pickle.dumps((function(*args, **kwargs), None))
        except Exception as error:
            response = pickle.dumps((None, error))
        try:
            _write_message(responses, response)
        except OSError:
            os._exit(1)


def _can_fork() -> bool:
    """Whether `fork` is the host program's start method. The query does not set it."""
    method = multiprocessing.get_start_method(allow_none=True)
    is_fork = (method or multiprocessing.get_all_start_methods()[0]) == "fork"
    return is_fork and not multiprocessing.current_process().daemon


def _get_worker_import_path() -> list[str]:
    """`sys.path` without the working directory, unless tokspec is installed there."""
    install_directory = Path(__file__).resolve().parents[1]
    paths = [Path(entry).resolve() for entry in sys.path]
    return [str(path) for path in paths if path == install_directory or path != Path.cwd()]


def _open_pipe() -> tuple[IO[bytes], IO[bytes]]:
    read_descriptor, write_descriptor = os.pipe()
    return os.fdopen(read_descriptor, "rb"), os.fdopen(write_descriptor, "wb")


def _write_message(stream: IO[bytes], message: bytes) -> None:
    """Write `message` to `stream` with a length prefix, and flush."""
    stream.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    stream.flush()


def _read_message(stream: IO[bytes]) -> bytes:
    """Read one length-prefixed message. Raise `EOFError` if `stream` ends first."""
    header = stream.read(_LENGTH_BYTES)
    message = stream.read(length := int.from_bytes(header))
    if len(header) < _LENGTH_BYTES or len(message) < length:
        raise EOFError
    return message
