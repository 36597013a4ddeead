"""`Engine`, the interface of a loaded tokenizer, and the engines that wrap another."""

import abc
from typing import cast

from msgspec.structs import replace

from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import (
    AnyRequest,
    Decode,
    Encode,
    Reply,
    Request,
    ResponseT,
    RoundTrip,
)
from tokspec.errors import IncompleteCheckError


class IncompleteRequestError(IncompleteCheckError):
    """A library timed out, or its process died, before it answered a request."""


class Engine(abc.ABC):
    """A loaded tokenizer, in the reference or in a real library."""

    def send_request(self, request: Request[ResponseT]) -> Ok[ResponseT] | Failure:
        """Return the reply to `request`, or an `unsupported` failure if it has no such call.

        Raises IncompleteRequestError if the request does not complete, unless the engine was loaded
        with `is_graded`.
        """
        if not isinstance(request, RoundTrip):
            return self._execute_request(request)
        encoded = self.send_request(Encode(request.text))
        if isinstance(encoded, Failure):
            return encoded
        decoded = self.send_request(Decode(encoded.value.ids, request.skip_special_tokens))
        return cast("Ok[ResponseT] | Failure", decoded)

    @abc.abstractmethod
    def _execute_request(self, request: AnyRequest) -> Reply:
        """Return the reply to one protocol request."""


class CachingEngine(Engine):
    """Sends each distinct request to `engine` once, also one that does not complete."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._replies: dict[str, Reply | IncompleteRequestError] = {}

    def _execute_request(self, request: AnyRequest) -> Reply:
        key = request.serialized
        if key not in self._replies:
            try:
                self._replies[key] = self.engine.send_request(request)
            except IncompleteRequestError as error:
                self._replies[key] = IncompleteRequestError(str(error))  # without its traceback
        if isinstance(reply := self._replies[key], IncompleteRequestError):
            raise IncompleteRequestError(str(reply))
        return reply


class NoSpecialTokensEngine(Engine):
    """Encodes with `add_special_tokens=False`, for comparing with a library that needs that."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def _execute_request(self, request: AnyRequest) -> Reply:
        if isinstance(request, Encode):
            request = replace(request, add_special_tokens=False)
        return self.engine.send_request(request)


def can_add_special_tokens(engine: Engine) -> bool:
    """Return whether `engine` supports encoding with `add_special_tokens=True`."""
    reply = engine.send_request(Encode(""))
    return not (isinstance(reply, Failure) and reply.kind == "unsupported")
