"""Models in tokenizers 1.0.0."""

from typing import Any

from msgspec import Raw, json

from tokspec.formatting import quote_text
from tokspec.tokenizer import components as c
from tokspec.tokenizer import vocabulary
from tokspec.tokenizer.byte_alphabet import find_missing_bytes, format_byte_token
from tokspec.tokenizer.fields import (
    allow_null,
    build_map_parser,
    parse_bool,
    parse_number,
    parse_object,
    parse_string,
)
from tokspec.tokenizer.merges import Merges, read_merges
from tokspec.tokenizer.models import build_bpe, build_unigram, has_scored_vocab, parse_dropout
from tokspec.tokenizer.nodes import JsonNode, JsonObject, ParseError, parse_json_value
from tokspec.tokenizer.v2.fields import (
    build_struct_parser,
    build_type_dispatcher,
    build_unsupported_error,
    make_lenient,
    parse_size,
    parse_u32,
)

_MAX_AFFIX_BYTES = 60
_NO_LIMIT = 2**53


def read_model(node: JsonNode, classic: c.Model | None) -> c.Model:
    """Parse the model in `node`. `classic`, the 0.23.3 result, avoids reparsing the vocabulary."""
    json_object = parse_object(node)
    if "files" in json_object:
        raise build_unsupported_error(node / "files", "a model cannot name other files")
    if not isinstance(json_object.get("type"), str):
        node = node._replace(
            value=JsonObject({**json_object, "type": _guess_type(json_object)}.items())
        )
    if "byte_level" in json_object and node.value["type"] == "BPE":
        parse_bool(node / "byte_level")
    if classic is None or classic.type != node.value["type"]:
        classic = _BY_TYPE(node)
    if isinstance(classic, c.WordPiece) and not any(classic.vocab):
        raise build_unsupported_error(node / "vocab", "a WordPiece vocabulary cannot be empty")
    return classic


def _guess_type(json_object: JsonObject) -> str:
    """Return the model type that tokenizers 1.0.0 infers from the fields of `json_object`."""
    if "merges" in json_object:
        return "BPE"
    if "continuing_subword_prefix" in json_object:
        return "WordPiece"
    return "Unigram" if has_scored_vocab(json_object) else "WordLevel"


def _parse_vocab(node: JsonNode) -> dict[str, int]:
    """Parse the token-to-id map in `node`, accepting ids written as floats, such as 1.0."""
    try:
        return vocabulary.parse_token_ids(node)
    except ParseError:
        json_object = parse_object(node._replace(value=parse_json_value(node.value, node.pointer)))
        return build_map_parser(parse_u32)(node._replace(value=JsonObject(json_object.items())))


def _parse_merges(node: JsonNode) -> Merges:
    """Parse the merges in `node`, which may mix strings and pairs."""
    try:
        return read_merges(node)
    except ParseError as error:
        if error.rule != "malformed-merge":
            raise
    pairs = [
        merge.split(" ") if isinstance(merge, str) else merge
        for merge in parse_json_value(node.value, node.pointer)
        if not (isinstance(merge, str) and merge.startswith("#version"))
    ]
    return read_merges(node._replace(value=Raw(json.encode(pairs))))


def _parse_dropout(node: JsonNode) -> float | None:
    """Return the BPE dropout in `node`, or None if it is not a number."""
    return None if make_lenient(parse_number, None)(node) is None else parse_dropout(node)


_BPE_OPTIONS: dict[str, Any] = (
    {"dropout": _parse_dropout}
    | dict.fromkeys(
        ("unk_token", "continuing_subword_prefix", "end_of_word_suffix"),
        make_lenient(parse_string, None),
    )
    | dict.fromkeys(
        ("fuse_unk", "byte_fallback", "ignore_merges", "byte_level"), make_lenient(parse_bool, None)
    )
)
_BY_TYPE = build_type_dispatcher(
    "model",
    build_struct_parser(
        "BPE",
        lambda node, byte_level=None, **fields: build_bpe(node, **fields),
        *_BPE_OPTIONS,
        **_BPE_OPTIONS,
        vocab=_parse_vocab,
        merges=_parse_merges,
    ),
    build_struct_parser(
        "WordPiece",
        c.WordPiece,
        unk_token=parse_string,
        continuing_subword_prefix=parse_string,
        max_input_chars_per_word=lambda node: _NO_LIMIT if node.value is None else parse_size(node),
        vocab=_parse_vocab,
    ),
    build_struct_parser("WordLevel", c.WordLevel, unk_token=parse_string, vocab=_parse_vocab),
    build_struct_parser(
        "Unigram",
        build_unigram,
        "unk_id",
        "byte_fallback",
        unk_id=allow_null(parse_u32),
        byte_fallback=make_lenient(parse_bool, False),
        vocab=vocabulary.parse_scored_pieces,
    ),
)


def check_bpe(model: c.BPE, is_byte_level: bool) -> None:
    """Raise `ParseError` if 1.0.0 cannot build `model`, although 0.23.3 can."""
    prefix = model.continuing_subword_prefix or ""
    affixes = prefix + (model.end_of_word_suffix or "")
    if model.dropout:
        raise _build_model_error("dropout", "BPE dropout is not supported")
    if len(affixes.encode()) > _MAX_AFFIX_BYTES:
        raise _build_model_error(
            "", f"the prefix and suffix together exceed {_MAX_AFFIX_BYTES} bytes"
        )
    if prefix and not all(right.startswith(prefix) for _, right in model.merges):
        raise _build_model_error(
            "merges", f"the right part of a merge lacks the prefix {quote_text(prefix)}"
        )
    covers_all_bytes = is_byte_level and not affixes and not find_missing_bytes(model.vocab)
    if model.unk_token is not None and model.unk_token not in model.vocab and not covers_all_bytes:
        reason = f"the unknown token {quote_text(model.unk_token)} is not in the vocabulary"
        raise ParseError("unk-not-in-vocab", "/model/unk_token", reason)
    if model.byte_fallback and not is_byte_level:
        absent = [byte for byte in range(256) if format_byte_token(byte) not in model.vocab]
        uncovered = [b for b in absent if b > 0x7F or affixes or chr(b) not in model.vocab]
        if uncovered and len(absent) < 256:
            missing_token = format_byte_token(uncovered[0])
            reason = f"byte fallback needs all byte tokens or none, and lacks {missing_token}"
            raise _build_model_error("byte_fallback", reason)


def _build_model_error(key: str, reason: str) -> ParseError:
    return ParseError("unsupported-pipeline", f"/model/{key}".rstrip("/"), reason)
