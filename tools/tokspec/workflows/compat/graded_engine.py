"""A library or template engine under test, whose timeouts and crashes are recorded."""

from typing import TYPE_CHECKING, Any

from tokspec.comparison.aspect_table import ASPECTS, Aspect
from tokspec.engines.engine import Engine, IncompleteRequestError
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import AnyRequest, Reply

if TYPE_CHECKING:
    from tokspec.engines.session import EngineSession, InMemoryDirectory
    from tokspec.files.targets import Target

_MAX_TIMEOUTS = 3  # shrinking could otherwise cost a timeout for each attempt


class GradedEngine(Engine):
    """A library under test. A timeout or a crash is a reply, and is also kept in `error`."""

    def __init__(self, engine: Engine, label: str) -> None:
        self.error: str | None = None
        self._engine, self._label = engine, label
        self._timeout_count = 0

    def _execute_request(self, request: AnyRequest) -> Reply:
        if self._timeout_count >= _MAX_TIMEOUTS:
            raise IncompleteRequestError(self.error)
        reply = self._engine.send_request(request)
        if isinstance(reply, Failure) and reply.is_incomplete:
            self._timeout_count += reply.kind == "timeout"
            self.error = self.error or _describe_incomplete(self._label, request.op, reply)
        return reply


def load_graded_engine(
    session: "EngineSession", target: "Target | InMemoryDirectory"
) -> GradedEngine | Failure:
    """Load `target` in `session`, and return a Failure if the library rejects it.

    Raises IncompleteRequestError if the load times out or crashes.
    """
    engine = session.load_target(target, is_graded=True)
    if not isinstance(engine, Failure):
        return GradedEngine(engine, session.label)
    if engine.is_incomplete:
        raise IncompleteRequestError(_describe_incomplete(session.label, "load", engine))
    return engine


def get_output(aspect: Aspect, request: AnyRequest, response: Any) -> list[int] | str:
    """Return the one output of `aspect` that `compat` compares: ids or text."""
    output: list[int] | str = next(
        iter(ASPECTS[aspect].extract_outputs(request, response).values())
    )
    return output


def _describe_incomplete(label: str, op: str, failure: Failure) -> str:
    event = "timed out" if failure.kind == "timeout" else "crashed"
    return f"{label} {event} on `{op}`: {failure.message}"
