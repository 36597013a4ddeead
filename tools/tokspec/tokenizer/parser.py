"""Parse a whole tokenizer.json as its oracle does, or report why the oracle rejects it."""

import json
from collections.abc import Mapping
from typing import Any

from tokspec.files.cache import cached
from tokspec.files.documents import Document
from tokspec.files.model_lists import ModelLists, read_model_lists
from tokspec.files.pointers import build_pointer
from tokspec.tokenizer import slots
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.fields import FieldParser, allow_null
from tokspec.tokenizer.models import load_model, read_model
from tokspec.tokenizer.nodes import (
    JsonNode,
    JsonObject,
    ParseError,
    parse_json_value,
    parse_raw_members,
)
from tokspec.tokenizer.top_level_keys import (
    ParseResult,
    build_added_tokens_parser,
    build_version_parser,
    read_keys,
)
from tokspec.tokenizer.v2 import components as v2
from tokspec.tokenizer.v2.document import read_document
from tokspec.tokenizer.vocabulary import try_decode_added_tokens

_KEY_PARSERS: dict[str, FieldParser[Any]] = {
    "version": build_version_parser("1.0"),
    "truncation": allow_null(slots.TRUNCATION),
    "padding": allow_null(slots.PADDING),
    "added_tokens": build_added_tokens_parser(slots.ADDED_TOKEN),
    "normalizer": allow_null(slots.NORMALIZER),
    "pre_tokenizer": allow_null(slots.PRE_TOKENIZER),
    "post_processor": allow_null(slots.POST_PROCESSOR),
    "decoder": allow_null(slots.DECODER),
    "model": read_model,
}
_KEYS_ALLOWING_DUPLICATES = ("normalizer", "pre_tokenizer", "decoder", "model")


def parse_tokenizer(source: bytes | str | Mapping[str, Any]) -> TokenizerFile:
    """Parse the tokenizer.json `source`, converting a 2.0 file to its closest 1.0 pipeline.

    This is for code that inspects the stages of either version.
    """
    file = parse_exactly(source)
    return file.to_classic() if isinstance(file, v2.TokenizerFile) else file


def parse_exactly(source: bytes | str | Mapping[str, Any]) -> TokenizerFile:
    """Parse `source` into its own version's types. Raise `ParseError` if the oracle rejects it."""
    result = read_tokenizer(source)
    if result.file is None:
        raise result.errors[0].copy_without_traceback()
    return result.exact or result.file


@cached()
def get_parse_result(document: Document) -> ParseResult:
    """Return the cached `read_tokenizer` result for `document`, reusing its parsed long lists."""
    return _parse_source(document.data, document.model_lists)


def read_tokenizer(source: bytes | str | Mapping[str, Any]) -> ParseResult:
    """Parse `source` as tokenizers 0.23.3 does or, if its version is "2.0", as 1.0.0 does."""
    if not isinstance(source, bytes):
        text = source if isinstance(source, str) else json.dumps(source)
        source = text.encode(errors="surrogatepass")
    return _parse_source(source, read_model_lists(source))


def _parse_source(source: bytes, lists: ModelLists | None) -> ParseResult:
    """Parse the tokenizer.json `source`, reusing any vocabulary and merges parsed in `lists`."""
    try:
        document = _load_document(source) if lists is None else _load_with_raw_lists(lists)
    except ParseError as error:
        return ParseResult(errors=[error.copy_without_traceback()])
    parsed = {"model": {"vocab": lists.vocab, "merges": lists.merges}} if lists else None
    if document.get("version") == "2.0":
        return read_document(document, is_classic=False, parsed=parsed)
    result = read_keys(document, _KEY_PARSERS, _KEYS_ALLOWING_DUPLICATES, parsed)
    if not result.errors:
        result.file = TokenizerFile(**result.parts)
    return result


def read_as_tokenizers_1(result: ParseResult) -> ParseResult:
    """Parse the file of `result` again, as tokenizers 1.0.0 does."""
    if result.is_v2 or not isinstance(result.raw_json, JsonObject):
        return result
    is_model_valid = not any(error.pointer.startswith("/model") for error in result.errors)
    return read_document(
        result.raw_json, True, result.parts.get("model") if is_model_valid else None
    )


def _load_document(source: bytes) -> JsonObject:
    """Return the top-level object of tokenizer.json, leaving the vocabulary and merges raw."""
    document = parse_raw_members(source)
    if document is None:
        raise JsonNode(parse_json_value(source, ""), "", []).build_value_error("an object")
    return JsonObject((key, _load_member(key, raw)) for key, raw in document.pairs)


def _load_with_raw_lists(lists: ModelLists) -> JsonObject:
    """Parse `lists.remainder`, and insert the vocabulary and merges as raw JSON."""
    document = _load_document(lists.remainder)
    model = document["model"]
    full_model = JsonObject(
        (key, lists.raw_lists[key] if key in lists.raw_lists and value is model[key] else value)
        for key, value in model.pairs
    )
    return JsonObject(
        (key, full_model if value is model else value) for key, value in document.pairs
    )


def _load_member(key: str, raw: Any) -> Any:
    """Decode `raw`, the value of the top-level `key`, with fast paths for the long lists."""
    if key == "model":
        return load_model(raw)
    return (key == "added_tokens" and try_decode_added_tokens(raw)) or parse_json_value(
        raw, build_pointer(key)
    )
