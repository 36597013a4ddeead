"""The adapter `reference`: tokspec's own executable specification, behind the protocol."""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from tokspec.engines.protocol import ENCODING_FIELDS
from tokspec.engines.reference_calls import DirectoryRequiredError, ReferenceCalls
from tokspec.reference import (
    ReferenceLimitError,
    SpecifiedError,
    UndefinedBehaviorError,
    create_tokenizer,
)
from tokspec.tokenizer import ParseError, parse_exactly
from tokspec.version import __version__

_CALLS = (
    "pairs",
    "decode",
    "stream",
    "split_special_tokens",
    "batches",
    "words",
    "token_to_id",
    "id_to_token",
    "vocab_size",
)


class ReferenceAdapter:
    calls: ReferenceCalls | None = None

    def handle_request(self, request: dict[str, Any]) -> dict[str, Any]:
        """Execute one protocol `request`, and return its `ok`, `error` or `unsupported` reply."""
        reply = {"id": request.pop("id")}
        op = request.pop("op")
        operation = getattr(self if op in ("hello", "load") else self.calls, op, None)
        try:
            if operation is None:
                raise DirectoryRequiredError
            return reply | {"ok": msgspec.to_builtins(operation(**request))}
        except DirectoryRequiredError as error:
            return reply | {"unsupported": str(error)}
        except (ParseError, SpecifiedError, OSError) as error:
            return reply | {"error": str(error)}
        except (UndefinedBehaviorError, ReferenceLimitError) as error:
            # Nondeterministic oracle output is unsupported. In other undefined cases the oracle
            # panics.
            if isinstance(error, ReferenceLimitError) or error.is_random:
                return reply | {"unsupported": str(error)}
            return reply | {"error": str(error), "panic": True}

    def hello(self, protocol: int) -> dict[str, Any]:
        """Return the handshake response: this adapter's name, version and capabilities."""
        return {
            "name": "reference",
            "version": __version__,
            "capabilities": [*ENCODING_FIELDS, *_CALLS],
            "offset_unit": "codepoint",
            "layers": ["tokenizer-1.0", "tokenizer-2.0"],
        }

    def load(self, path: str) -> dict[str, Any]:
        """Load the tokenizer.json in the directory `path`, for later requests to use."""
        tokenizer = create_tokenizer(parse_exactly(Path(path, "tokenizer.json").read_bytes()))
        self.calls = ReferenceCalls(tokenizer.load())
        return {}


if __name__ == "__main__":
    adapter = ReferenceAdapter()
    for line in sys.stdin.buffer:
        print(json.dumps(adapter.handle_request(json.loads(line))), flush=True)
