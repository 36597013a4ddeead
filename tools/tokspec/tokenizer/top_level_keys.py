"""Parse the top-level keys, continuing after an error so that one run reports all errors."""

from collections.abc import Container, Mapping
from typing import Any

from msgspec import Struct, field

from tokspec.files.pointers import build_pointer
from tokspec.formatting import quote_text
from tokspec.tokenizer.components import AddedToken, TokenizerFile
from tokspec.tokenizer.fields import FieldParser, parse_string
from tokspec.tokenizer.nodes import JsonNode, JsonObject, ParseError, ParseNotice


class ParseResult(Struct):
    """The result of parsing a file as one release does."""

    raw_json: Mapping[str, Any] = {}  # the JSON, with the vocabulary and merges left raw
    parts: dict[str, Any] = field(default_factory=dict)  # the top-level keys that could be read
    errors: list[ParseError] = field(default_factory=list)  # the first under each key
    notices: list[ParseNotice] = field(default_factory=list)
    file: TokenizerFile | None = None  # None if there is an error
    exact: TokenizerFile | None = None  # in the types of 2.0, which `file` only approximates

    @property
    def is_v2(self) -> bool:
        """Whether the tokenizer.json declares version "2.0"."""
        return self.raw_json.get("version") == "2.0"


def read_keys(
    document: JsonObject,
    readers: Mapping[str, FieldParser[Any]],
    keys_allowing_duplicates: Container[str],
    parsed: Mapping[str, Any] | None = None,
) -> ParseResult:
    """Parse each top-level key of `document` with its parser in `readers`, collecting errors.

    `parsed` holds long lists that are already decoded. Duplicate keys are accepted inside the
    values of `keys_allowing_duplicates`.
    """
    result = ParseResult(document)
    for key, value in document.pairs:
        preparsed = parsed.get(key) if parsed and value is document[key] else None
        node = JsonNode(value, build_pointer(key), [], key in keys_allowing_duplicates, preparsed)
        try:
            if key not in readers:
                reason = f"{quote_text(key)} is not a top-level key of tokenizer.json"
                raise ParseError("unknown-top-level-key", node.pointer, reason)
            result.parts[key] = readers[key](node)
        except ParseError as error:
            result.errors.append(error.copy_without_traceback())
            continue
        result.errors += [notice.detail for notice in node.notices if notice.kind == "refused"]
        if value is document[key]:
            result.notices += node.notices
    if "model" not in document:
        result.errors.append(
            JsonNode(document, "", []).build_missing_key_error("model", "the file")
        )
    return result


def build_version_parser(expected: str) -> FieldParser[str]:
    """Return a parser for tokenizer.json's `version` that accepts only `expected`."""

    def read(node: JsonNode) -> str:
        if parse_string(node) != expected:
            reason = f'the version is {quote_text(node.value)}, but only "1.0" and "2.0" exist'
            raise ParseError("unsupported-version", node.pointer, reason)
        return expected

    return read


def build_added_tokens_parser(
    read_token: FieldParser[AddedToken],
) -> FieldParser[tuple[AddedToken, ...]]:
    """Return a parser for the `added_tokens` array that raises its first error, with a count."""

    def read(node: JsonNode) -> tuple[AddedToken, ...]:
        if isinstance(node.value, tuple):  # already parsed by the fast path
            return node.value
        if not isinstance(node.value, list):
            raise node.build_value_error("an array")
        tokens, errors = [], []
        for index in range(len(node.value)):
            try:
                tokens.append(read_token(node / index))
            except ParseError as error:
                errors.append(error.copy_without_traceback())
        if errors:
            errors[0].count = sum(error.rule == errors[0].rule for error in errors)
            raise errors[0].copy_without_traceback()
        return tuple(tokens)

    return read
