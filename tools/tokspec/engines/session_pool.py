"""One session for each library, kept for all the targets of a run."""

import contextlib
from pathlib import Path
from typing import Self

from tokspec.engines.session import EngineSession, start_session
from tokspec.errors import TokspecError
from tokspec.termination import unwind_on_termination


class SessionPool:
    """Starts each session on first use, and stops them all when its `with` block ends.

    Threads may get different sessions at the same time.
    """

    def __init__(self, timeout: float | None = None) -> None:
        self._timeout = timeout
        self._exit_stack = contextlib.ExitStack()
        self._exit_stack.enter_context(unwind_on_termination())  # only the main thread can
        self._sessions: dict[tuple[str, str | Path | None, int], EngineSession | TokspecError] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Kill the processes. A bundled adapter saves nothing, and is slow to free its memory."""
        with self._exit_stack:
            while self._sessions:
                if isinstance(session := self._sessions.popitem()[1], EngineSession):
                    session.restart_process()

    def get_session(
        self, impl: str, python: str | Path | None = None, *, index: int = 0
    ) -> EngineSession:
        """Return `NAME[@VERSION]` in its cached environment, or `NAME` as `python` has it.

        Each `index` is a process of its own, so that one library can hold two targets. Raises
        TokspecError if the library cannot be installed or started, which is tried only once.
        """
        key = (impl, python, index)
        if key not in self._sessions:
            try:
                self._sessions[key] = self._exit_stack.enter_context(
                    start_session(
                        impl, python=python, timeout=self._timeout, restarts_if_leaking=True
                    )
                )
            except TokspecError as error:
                self._sessions[key] = error
        if isinstance(session := self._sessions[key], TokspecError):
            raise type(session)(str(session))
        return session
