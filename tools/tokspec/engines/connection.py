"""Exchange protocol messages with an adapter's process, and restart it when it fails."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Protocol, TypeVar

from tokspec.engines.launch import LaunchConfig
from tokspec.engines.process import AdapterProcess
from tokspec.engines.protocol import (
    HELLO_MESSAGE,
    Failure,
    HelloResponse,
    LoadResponse,
    Ok,
    format_request_line,
    parse_reply,
)
from tokspec.errors import TokspecError

T = TypeVar("T")

_FLUSH_HINT = "\nAn adapter must end each reply with a line feed, and flush stdout."
_WARMUP_LOAD_COUNT = 12
_MAX_MEMORY_GROWTH = 1.3


class LibraryNotFoundError(TokspecError):
    """The adapter runs a library that the user installs, and this machine does not have it."""


class Connection(Protocol):
    """What a session needs from an adapter, in a child process or in this one.

    A message is the result of `serialize_message`.
    """

    load_messages: dict[int, str]  # of each slot that holds a tokenizer

    def connect(self, timeout: float) -> HelloResponse: ...

    def send_message(
        self, message: str, response_type: type[T], timeout: float
    ) -> Ok[T] | Failure: ...

    def close_if_leaking(self) -> None: ...

    def close(self, *, graceful: bool) -> None: ...


class AdapterConnection:
    """One adapter process at a time. After a restart, `load_messages` are sent again."""

    def __init__(self, launch: LaunchConfig, scratch_directory: Path) -> None:
        self.launch = launch
        self.load_messages: dict[int, str] = {}
        self._scratch_directory = scratch_directory
        self._process: AdapterProcess | None = None
        self._request_id = 0
        self._load_count = self._warmup_memory = 0

    def connect(self, timeout: float) -> HelloResponse:
        """Start the process and return its `hello`. Raises TokspecError if that fails."""
        label = self.launch.label
        reply = self._start_process(timeout)
        if isinstance(reply, Failure):
            if reply.kind == "unsupported":
                raise LibraryNotFoundError(reply.message)
            hint = _FLUSH_HINT if reply.kind == "timeout" else ""
            raise TokspecError(
                f"adapter {label} failed the protocol handshake (`hello`): {reply.message}{hint}"
            )
        expected, actual = self.launch.expected_version, reply.value.version
        if expected and _parse_version(expected) != _parse_version(actual):
            raise TokspecError(
                f"adapter {label} should run version {expected}, but runs {actual}. Remove any "
                "dependency override from your uv or npm settings, and delete the environment "
                f"that this command uses: {' '.join(self.launch.argv[:2])}"
            )
        return reply.value

    def send_message(self, message: str, response_type: type[T], timeout: float) -> Ok[T] | Failure:
        """Return the reply to `message`. A crash or a timeout ends the process."""
        if self._process is None and (failure := self._restart_process(timeout)):
            message_text = f"could not be restarted: {failure.message}"
            return Failure("crash", message_text, is_incomplete=True)
        assert self._process is not None
        self._process.clear_stderr()
        reply = self._exchange_message(message, response_type, timeout)
        if isinstance(reply, Failure) and reply.kind in ("crash", "timeout"):
            return self._kill_process(reply)
        return reply

    def close_if_leaking(self) -> None:
        """End the process if its memory usage has grown too far since the first loads.

        Call between two loads: some libraries never free all of a tokenizer's memory.
        """
        if self._process is None:
            return
        self._load_count += 1
        if self._load_count <= _WARMUP_LOAD_COUNT:
            self._warmup_memory = max(self._warmup_memory, self._process.get_memory_usage())
        elif self._process.get_memory_usage() > self._warmup_memory * _MAX_MEMORY_GROWTH:
            self.close(graceful=True)
            self._load_count = self._warmup_memory = 0

    def close(self, *, graceful: bool) -> None:
        """End the process. The next message starts a new one."""
        if self._process is not None:
            self._process.stop(graceful=graceful)
            self._process = None

    def _start_process(self, timeout: float) -> Ok[HelloResponse] | Failure:
        """Start the adapter process, and return its reply to the `hello` handshake."""
        # The temporary files of a killed adapter are deleted with the scratch directory.
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch_directory))
        try:
            self._process = AdapterProcess(self.launch.argv, os.environ | temporary)
        except OSError as error:
            return Failure("crash", f"cannot run {self.launch.argv[0]}: {error.strerror}")
        reply = self._exchange_message(
            HELLO_MESSAGE, HelloResponse, max(timeout, self.launch.startup_seconds)
        )
        return reply if isinstance(reply, Ok) else self._kill_process(reply)

    def _restart_process(self, timeout: float) -> Failure | None:
        """Start a new process and reload the tokenizers. Return the failure, if any."""
        reply: Ok[HelloResponse] | Ok[LoadResponse] | Failure = self._start_process(timeout)
        reload_timeout = max(timeout, self.launch.startup_seconds)
        for message in self.load_messages.values():
            if isinstance(reply, Ok):
                reply = self._exchange_message(message, LoadResponse, reload_timeout)
        return self._kill_process(reply) if isinstance(reply, Failure) else None

    def _exchange_message(
        self, message: str, response_type: type[T], timeout: float
    ) -> Ok[T] | Failure:
        """Send `message` as a JSON line with a new id, and return the parsed reply."""
        assert self._process is not None
        self._request_id += 1
        line = format_request_line(message, self._request_id)
        reply = self._process.exchange_line(line, timeout)
        if not isinstance(reply, Failure):
            return parse_reply(reply, self._request_id, response_type)
        if self.launch.aborts_on_invalid_input and self._process.has_aborted:
            return dataclasses.replace(reply, is_incomplete=False)
        return reply

    def _kill_process(self, failure: Failure) -> Failure:
        """Kill the process, and return `failure` with the end of its stderr appended."""
        process = self._process
        self.close(graceful=False)
        if process is None or not process.stderr:
            return failure
        return dataclasses.replace(failure, message=f"{failure.message}\nstderr: {process.stderr}")


def _parse_version(version: str) -> list[int]:
    """Return the numbers of `version`, so that "1.0rc1" and "1.0.0-rc.1+cpu" compare equal."""
    release, *suffix = re.split(r"[^\d.]+", version.partition("+")[0], maxsplit=1)
    release = re.sub(r"(\.0+)*\.?$", "", release)
    return [int(number) for number in re.findall(r"\d+", " ".join([release, *suffix]))]
