"""Parse a whole document as tokenizers 1.0.0 does."""

from collections.abc import Mapping
from typing import Any

from tokspec.tokenizer import components as c
from tokspec.tokenizer.fields import FieldParser, allow_null, build_map_parser, parse_string
from tokspec.tokenizer.nodes import JsonNode, JsonObject, ParseError
from tokspec.tokenizer.top_level_keys import (
    ParseResult,
    build_added_tokens_parser,
    build_version_parser,
    read_keys,
)
from tokspec.tokenizer.v2 import components as v2
from tokspec.tokenizer.v2 import slots
from tokspec.tokenizer.v2.models import check_bpe, read_model
from tokspec.tokenizer.v2.pre_tokenizers import (
    PIECE_NORMALIZER,
    build_pre_tokenizer_parser,
    check_order,
)
from tokspec.tokenizer.v2.templates import parse_post_processor


def read_document(
    document: JsonObject,
    is_classic: bool,
    model: c.Model | None = None,
    parsed: Mapping[str, Any] | None = None,
) -> ParseResult:
    """Parse the tokenizer.json `document` as tokenizers 1.0.0 does.

    `is_classic` means format version 1.0. `model` and `parsed` hold an already parsed model and
    long lists, for reuse.
    """
    readers: dict[str, FieldParser[Any]] = {
        "version": build_version_parser("1.0" if is_classic else "2.0"),
        "truncation": allow_null(slots.TRUNCATION),
        "padding": allow_null(slots.PADDING),
        "added_tokens": build_added_tokens_parser(slots.ADDED_TOKEN),
        "normalizer": allow_null(slots.build_normalizer_parser(is_classic)),
        "pre_tokenizer": allow_null(build_pre_tokenizer_parser(is_classic)),
        "post_processor": allow_null(parse_post_processor),
        "decoder": allow_null(slots.build_decoder_parser(is_classic)),
        "model": lambda node: read_model(node, model),
    }
    if not is_classic:
        readers["piece_normalizer"] = _parse_piece_normalizer
        readers["role_to_token"] = allow_null(build_map_parser(parse_string))
    result = read_keys(
        JsonObject(document.items()), readers, keys_allowing_duplicates=readers, parsed=parsed
    )
    if not result.errors:
        try:
            file = _assemble(result.parts, result.raw_json["model"])
            result.exact, result.file = file, file.to_classic()
        except ParseError as error:
            result.errors.append(error.copy_without_traceback())
    return result


def _parse_piece_normalizer(node: JsonNode) -> Any:
    """Parse the `piece_normalizer` in `node`, or return None if it is not an object."""
    return PIECE_NORMALIZER(node) if isinstance(node.value, dict) else None


def _assemble(parts: dict[str, Any], raw_model: JsonObject) -> v2.TokenizerFile:
    """Return a 2.0 file of the parsed top-level `parts`, checking rules that span components."""
    model, slot = parts["model"], parts.get("pre_tokenizer")
    check_order(slot, model)
    byte_level = isinstance(model, c.BPE) and bool(raw_model.get("byte_level"))
    if isinstance(model, c.BPE):
        check_bpe(
            model, byte_level or any(isinstance(s, c.ByteLevel) for s in c.flatten_steps(slot))
        )
    return v2.TokenizerFile(**parts, byte_level=byte_level)
