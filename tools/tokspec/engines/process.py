"""A child process with line-based I/O, a timeout, output and memory limits, and cleanup."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

import psutil

from tokspec.concurrency import raise_if_cancelled
from tokspec.engines.protocol import Failure

MAX_REPLY_BYTES = 64 * 2**20
MAX_MEMORY_BYTES = 4 * 2**30  # a loop that never ends often allocates as it goes
STDERR_TAIL_BYTES = 4000
_POLL_SECONDS = 0.2
_POLLS_PER_PROCESS_SCAN = 5  # listing descendants reads every process of the machine
_GRACE_SECONDS = 1.0
_FAULT_SIGNALS = {
    number
    for number in signal.Signals
    if number.name in ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP")
}


class AdapterProcess:
    """Threads read and write the pipes, because Windows cannot wait on a pipe with a timeout."""

    def __init__(self, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        """Start `argv` in a new process session, with threads that serve its pipes."""
        self._child = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._stderr = b""
        self._stderr_reader = threading.Thread(target=self._drain_stderr, daemon=True)
        self._stderr_reader.start()
        threading.Thread(target=self._relay_lines, daemon=True).start()

    @property
    def stderr(self) -> str:
        """The end of what the process wrote to stderr since the last request."""
        return self._stderr.decode("utf-8", "replace").strip()

    @property
    def has_aborted(self) -> bool:
        """Whether the process ended itself with an abort or a hardware fault."""
        return -(self._child.returncode or 0) in _FAULT_SIGNALS

    def exchange_line(self, request: bytes, timeout: float) -> bytes | Failure:
        """Write `request` and return the reply line, or a crash or timeout `Failure`."""
        self._requests.put(request)
        deadline = time.monotonic() + timeout
        memory_usages = self._iter_memory_usages()
        while (remaining := deadline - time.monotonic()) > 0:
            raise_if_cancelled()
            try:
                line = self._replies.get(timeout=min(remaining, _POLL_SECONDS))
            except queue.Empty:
                if self._child.poll() is not None:
                    kill_process_tree(self._child)  # a descendant is holding the pipe open
                elif next(memory_usages) > MAX_MEMORY_BYTES:
                    return _create_crash(f"used over {MAX_MEMORY_BYTES >> 30} GiB of memory")
                continue
            if len(line) > MAX_REPLY_BYTES:
                return _create_crash(f"wrote a line of over {MAX_REPLY_BYTES >> 20} MiB")
            return line or _create_crash(self._describe_exit())
        return Failure("timeout", f"no reply in {timeout:g} s", is_incomplete=True)

    def clear_stderr(self) -> None:
        self._stderr = b""

    def stop(self, *, graceful: bool) -> None:
        """Kill the process tree. With `graceful`, first close stdin and wait briefly."""
        descendants = _list_descendants(self._child)
        try:
            self._requests.put(None)
            if graceful:
                self._wait_for_exit()
        finally:
            kill_process_tree(self._child, descendants)
        self._stderr_reader.join(_GRACE_SECONDS)

    def _relay_lines(self) -> None:
        """Write each queued request to stdin, and queue the next non-blank stdout line."""
        stdin, stdout = self._child.stdin, self._child.stdout
        assert stdin is not None
        assert stdout is not None
        with stdout, contextlib.suppress(OSError), stdin:
            while (request := self._requests.get()) is not None:
                with contextlib.suppress(OSError):  # a dead reader shows as the end of stdout
                    stdin.write(request)
                    stdin.flush()
                while (line := stdout.readline(MAX_REPLY_BYTES + 1)).isspace():
                    pass
                self._replies.put(line)

    def _drain_stderr(self) -> None:
        assert self._child.stderr is not None
        with self._child.stderr as stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._stderr = (self._stderr + chunk)[-STDERR_TAIL_BYTES:]

    def get_memory_usage(self) -> int:
        """Return the resident memory of the process and its descendants, in bytes."""
        return next(self._iter_memory_usages())

    def _iter_memory_usages(self) -> Iterator[int]:
        """Yield the current memory usage each time. Several values share a list of descendants."""
        while True:
            pids = [self._child.pid, *(process.pid for process in _list_descendants(self._child))]
            for _ in range(_POLLS_PER_PROCESS_SCAN):
                yield sum(map(_get_resident_memory, pids))

    def _wait_for_exit(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(_GRACE_SECONDS)

    def _describe_exit(self) -> str:
        self._wait_for_exit()
        status = self._child.returncode
        if status is None:
            return "closed stdout without a reply"
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"


def _get_resident_memory(pid: int) -> int:
    """Return the resident bytes of the process `pid`, or 0 if it has ended."""
    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0


def _create_crash(message: str) -> Failure:
    return Failure("crash", message, is_incomplete=True)


def kill_process_tree(child: subprocess.Popen[bytes], known: Sequence[psutil.Process] = ()) -> None:
    """Kill `child`, which must be a session leader, with its current and `known` descendants."""
    descendants = [*known, *_list_descendants(child)]
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            # also kills orphans, which are no longer in the tree
            os.killpg(child.pid, signal.SIGKILL)
    for descendant in descendants:
        with contextlib.suppress(psutil.Error):
            descendant.kill()
    child.kill()
    child.wait()


def _list_descendants(child: subprocess.Popen[bytes]) -> list[psutil.Process]:
    if child.returncode is not None:
        return []  # its pid may have been reused
    try:
        return psutil.Process(child.pid).children(recursive=True)
    except psutil.Error:
        return []
