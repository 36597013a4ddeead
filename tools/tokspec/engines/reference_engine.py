"""The reference as an in-process engine. The reference is imported on the first request."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.reference_calls import DirectoryRequiredError, ReferenceCalls
from tokspec.engines.requests import AnyRequest, Reply

if TYPE_CHECKING:
    from tokspec.reference import Tokenizer


class ReferenceEngine(Engine):
    """Fails as the oracle does. `ReferenceLimitError` propagates: it is tokspec's limit."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        self.tokenizer = tokenizer

    def _execute_request(self, request: AnyRequest) -> Reply:
        from tokspec.reference import SpecifiedError, UndefinedBehaviorError

        try:
            return Ok(self.compute_response(request))
        except DirectoryRequiredError as error:
            return Failure("unsupported", str(error))
        except SpecifiedError as error:
            return Failure("error", str(error))
        except UndefinedBehaviorError as error:
            return Failure("unsupported" if error.is_random else "crash", str(error))

    def compute_response(self, request: AnyRequest) -> Any:
        """Return the response to `request`, or raise the reference's own exception."""
        if (call := getattr(ReferenceCalls(self.tokenizer), request.op, None)) is None:
            raise DirectoryRequiredError
        return call(**asdict(request))
