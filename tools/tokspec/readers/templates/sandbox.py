"""Render a chat template in a child process with CPU time and memory limits."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from tokspec.errors import IncompleteCheckError

MAX_CPU_SECONDS = 4
MAX_MEMORY_BYTES = 256 * 2**20
MAX_OUTPUT_CHARACTERS = 1_000_000
_WALL_SECONDS = 60
_POLL_SECONDS = 0.1
_WORKER = Path(__file__).with_name("worker.py")
_TRACER = _WORKER.with_name("features.py")

Limit = Literal["time", "memory"]
# The index of an earlier chat, and the lower-case strings whose presence in its text skips a chat.
Condition = tuple[int, Sequence[str]]


class TemplateError(msgspec.Struct, frozen=True):
    message: str
    line: int | None
    is_intentional: bool = msgspec.field(name="on_purpose")

    @property
    def role(self) -> str | None:
        """The special-token variable that Jinja names. Its exceptions hold only a message."""
        match = re.search(r"\w*_token", self.message)
        return match[0] if match else None


class Render(msgspec.Struct, frozen=True):
    text: str | None = None
    error: TemplateError | None = None
    # the spans of its generation blocks
    generation_spans: tuple[tuple[int, int], ...] = msgspec.field(name="trained", default=())
    constructs: tuple[str, ...] = ()  # that the chat made it use, if it was traced
    line_starts: tuple[tuple[int, int], ...] = ()  # an offset in `text`, and the line printing it

    def find_line(self, offset: int) -> int | None:
        """Return the template line that printed the character at `offset` of `text`."""
        return next((line for start, line in reversed(self.line_starts) if start <= offset), None)


class TemplateOutline(msgspec.Struct, frozen=True):
    """Static facts about a template's code, whether or not a chat executes it."""

    # Each name maps to the first line that has it.
    variables: dict[str, int] = {}
    keys: dict[str, int] = {}  # attribute names and strings
    literal_text: str = ""
    underscored_attribute: str | None = None  # the first that it stores on a namespace
    loops_over_content: bool = False
    has_loop_controls: bool = False
    has_generation_block: bool = False


class TemplateRun(msgspec.Struct, frozen=True):
    """A render for each chat, unless the template does not compile or exceeds a limit."""

    renders: tuple[Render, ...] = ()
    compile_error: TemplateError | None = None
    exceeded: Limit | None = None
    outline: TemplateOutline = msgspec.field(default_factory=TemplateOutline)


def normalize_newlines(source: str) -> str:
    """Return `source` as Jinja reads it: CRLF as LF, and without one trailing newline."""
    return source.replace("\r\n", "\n").removesuffix("\n")


def render_chats(
    source: str,
    chats: Sequence[Mapping[str, object]],
    conditions: Mapping[int, Condition] | None = None,
    *,
    replaced_globals: Sequence[str] = (),
    traced: bool = False,
) -> TemplateRun:
    """Render `source` once for each set of template variables. A traced run has no outline.

    `conditions` maps the index of a chat to when it is skipped. Its render is then empty.
    `replaced_globals` is the result of `TemplateHost.get_replaced_globals`.
    """
    options = {"conditions": conditions} if conditions else {}
    limits = {"longest": MAX_OUTPUT_CHARACTERS, "orphan_seconds": 2 * _WALL_SECONDS}
    inputs = {"source": source, "chats": chats, "replaced_globals": replaced_globals}
    job = json.dumps({**inputs, "options": options, "parent": os.getpid(), **limits})
    return _run_worker(_TRACER if traced else _WORKER, job)


@lru_cache(maxsize=64)  # the fine-tunes of one model nearly all share its template
def _run_worker(program: Path, job: str) -> TemplateRun:
    """Run the renderer script `program` on the JSON `job` in a child process."""
    # -P: a module in the worker's directory or the working directory must not shadow Jinja.
    command = [sys.executable, "-P", str(program)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as worker:
        return _supervise_worker(worker, job.encode())


def _supervise_worker(worker: subprocess.Popen[bytes], job: bytes) -> TemplateRun:
    """Send `job` to `worker` and return its result, killing it if it exceeds a limit."""
    deadline = time.monotonic() + _WALL_SECONDS
    with ThreadPoolExecutor(1) as reader:  # it ends before the pipes are closed
        exchange = reader.submit(worker.communicate, job)
        try:
            while not wait([exchange], _POLL_SECONDS).done:
                if limit := _find_exceeded_limit(worker.pid):
                    return TemplateRun(exceeded=limit)
                # A template cannot sleep, so with CPU time left the machine is the cause.
                if time.monotonic() > deadline:
                    message = f"the template sandbox timed out after {_WALL_SECONDS} s"
                    raise IncompleteCheckError(message)
        finally:
            worker.kill()
    output, stderr = exchange.result()
    if worker.returncode:
        last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise IncompleteCheckError(
            f"the template sandbox exited with status {worker.returncode}: {last_line}"
        )
    # json, unlike msgspec, carries the lone surrogates that a template can print.
    return msgspec.convert(json.loads(output), TemplateRun)


def _find_exceeded_limit(pid: int) -> Limit | None:
    with contextlib.suppress(psutil.Error):  # it has just ended
        worker = psutil.Process(pid)
        # On Windows a virtual environment's python.exe only launches the real one.
        for process in (worker, *(worker.children() if psutil.WINDOWS else ())):
            if process.memory_info().rss > MAX_MEMORY_BYTES:
                return "memory"
            # CPU time, so that a busy machine does not change the verdict.
            if sum(process.cpu_times()[:2]) > MAX_CPU_SECONDS:
                return "time"
    return None
