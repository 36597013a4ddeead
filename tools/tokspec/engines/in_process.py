"""Run a loader in this process, with the same adapter code as `--loader` runs in a child."""

import bdb
import dataclasses
import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tokspec import resources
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
Loader = Callable[[Path], Any]


@cache
def _load_adapter_support() -> dict[str, Any]:
    """Return the globals of adapter_support.py, whose directory must stay off `sys.path`."""
    return runpy.run_path(str(resources.ADAPTERS / "adapter_support.py"))


class InProcessConnection:
    """Calls the library directly, so there is no timeout, and a `Failure` has its exception."""

    def __init__(self, loader: Loader, exit_exceptions: tuple[type[BaseException], ...]) -> None:
        """`exit_exceptions` are raised again, since they come from the user and not the library."""
        self.load_messages: dict[int, str] = {}
        self._adapter = _load_adapter_support()["LoaderAdapter"](loader)
        self._exit_exceptions: tuple[type[BaseException], ...] = (
            KeyboardInterrupt,
            bdb.BdbQuit,
            *exit_exceptions,
        )

    def connect(self, timeout: float) -> HelloResponse:
        """Return the adapter's `hello`. Raises TokspecError if it is invalid."""
        reply = self._exchange_message(HELLO_MESSAGE, HelloResponse)
        if isinstance(reply, Failure):
            raise TokspecError(f"cannot describe the loader: {reply.message}") from reply.exception
        return reply.value

    def send_message(self, message: str, response_type: type[T], timeout: float) -> Ok[T] | Failure:
        """Return the reply to `message`. After a panic, the tokenizer is loaded again."""
        reply = self._exchange_message(message, response_type)
        if isinstance(reply, Failure) and reply.kind == "crash":
            for load_message in self.load_messages.values():
                self._exchange_message(load_message, LoadResponse)
        return reply

    def close_if_leaking(self) -> None:
        """Do nothing: this process cannot be restarted."""

    def close(self, *, graceful: bool) -> None:
        self._adapter.tokenizer = None

    def _exchange_message(self, message: str, response_type: type[T]) -> Ok[T] | Failure:
        """Pass `message` and its reply through JSON, so that they are graded as a child's are."""
        handle_request = _load_adapter_support()["handle_request"]
        line, exception = handle_request(self._adapter, format_request_line(message, 0))
        if isinstance(exception, self._exit_exceptions):
            raise exception
        reply = parse_reply(line.encode("ascii"), 0, response_type)
        if isinstance(reply, Failure):
            return dataclasses.replace(reply, exception=exception)
        return reply
