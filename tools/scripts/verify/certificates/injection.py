"""Inject a bug into the reference, and serve the result as an adapter."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from tokspec.engines.builtin import ReferenceAdapter
from tokspec.engines.reference_calls import ReferenceCalls
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer
from tokspec.tokenizer.components import TokenizerFile

Document = dict[str, Any]
PatchFactory = Callable[[], AbstractContextManager[Any]]


class Bug(NamedTuple):
    """An injectable bug. Encoding `counterexamples` in order exposes it on some real model."""

    inject: PatchFactory
    counterexamples: tuple[str, ...] = ("Hello, world! It's 12345.",)
    likely_feature: str = ""  # a feature to try first, which only saves time


class TokenizerLoader:
    """Builds a tokenizer from a file; the patch point for loading bugs."""

    @staticmethod
    def load(_: Document, file: TokenizerFile) -> Tokenizer:
        return Tokenizer(file).load()


def wrap_attribute(owner: Any, name: str, wrapper: Callable[..., Any]) -> PatchFactory:
    """Return a patch that replaces `owner.name` with `wrapper`, passing the original first."""
    original = getattr(owner, name)
    return partial(mock.patch.object, owner, name, lambda *arguments: wrapper(original, *arguments))


def patch_parsed_file(transform: Callable[[Document, Any], TokenizerFile]) -> PatchFactory:
    return wrap_attribute(
        TokenizerLoader, "load", lambda read, json, file: read(json, transform(json, file))
    )


def reject_files(is_rejected: Callable[[Document], object]) -> PatchFactory:
    """Return a patch that fails the load of each tokenizer.json for which `is_rejected` is true."""

    def check_file(document: Document, file: TokenizerFile) -> TokenizerFile:
        if is_rejected(document):
            raise OSError("cannot read the file")
        return file

    return patch_parsed_file(check_file)


class BuggyAdapter(ReferenceAdapter):
    """The reference adapter, loading through `TokenizerLoader` so that injected bugs apply."""

    def handle_request(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return the response to a protocol `request`, with any exception as an error response."""
        number = request["id"]
        try:
            return super().handle_request(request)
        except Exception as error:  # as a faulty library would raise
            return {"id": number, "error": repr(error)}

    def hello(self, protocol: int) -> dict[str, Any]:
        """Return the protocol handshake response, declaring no optional capabilities."""
        return super().hello(protocol) | {"capabilities": []}

    def load(self, path: str) -> dict[str, Any]:
        """Load the tokenizer.json in the directory `path` for the following requests."""
        content = Path(path, "tokenizer.json").read_bytes()
        tokenizer = TokenizerLoader.load(json.loads(content), parse_tokenizer(content))
        self.calls = ReferenceCalls(tokenizer)
        return {}
