"""Parse a model's vocabulary. It is decoded in one pass, and iterated only to locate an error."""

import re
from typing import Any

import msgspec

from tokspec.files.json_parsing import JSON_ERRORS, matches_colon_count
from tokspec.files.model_lists import U32_MAX, ScoredPiece, TokenIds
from tokspec.formatting import quote_text
from tokspec.tokenizer.components import AddedToken
from tokspec.tokenizer.fields import build_pair_parser, parse_number, parse_object, parse_string
from tokspec.tokenizer.nodes import JsonNode, ParseError, describe_json_value, parse_json_value
from tokspec.tokenizer.scores import Scores

_MINUS_ZERO = re.compile(rb"-0[\s,}]")


def try_decode(node: JsonNode, expected_type: Any) -> Any:
    """Decode the raw JSON of `node` as `expected_type`, or return None if it does not match."""
    try:
        return msgspec.json.decode(node.value, type=expected_type)
    except JSON_ERRORS:
        return None


def parse_token_ids(node: JsonNode) -> dict[str, int]:
    """Return the token-to-id map in the raw `vocab` `node`. Each id must fit in a u32."""
    vocab: dict[str, int] | None
    vocab = node.parsed if isinstance(node.parsed, dict) else try_decode(node, TokenIds)
    if vocab is not None and not _MINUS_ZERO.search(node.value):
        return vocab
    node = node._replace(value=parse_json_value(node.value, node.pointer))
    json_object = parse_object(node)
    invalid = [
        key for key, id_ in json_object.items() if type(id_) is not int or not 0 <= id_ <= U32_MAX
    ]
    if invalid:
        expected, actual = (
            f"a whole number from 0 to {U32_MAX:,}",
            describe_json_value(json_object[invalid[0]]),
        )
        reason = f"the id of {quote_text(invalid[0])} must be {expected}, not {actual}"
        raise ParseError("wrong-value", (node / invalid[0]).pointer, reason, len(invalid))
    return dict(json_object)


def try_decode_added_tokens(raw: msgspec.Raw) -> tuple[AddedToken, ...] | None:
    """Decode `raw` in one pass, or return None if an entry is not in canonical form."""
    try:
        tokens = msgspec.json.decode(raw, type=tuple[AddedToken, ...])
    except JSON_ERRORS:
        return None
    data, ids = bytes(raw), [token.id for token in tokens]
    colon_count = len(AddedToken.__struct_fields__) * len(ids)
    colon_count += "".join(token.content for token in tokens).count(":")
    has_valid_ids = ids and min(ids) >= 0 and max(ids) <= U32_MAX and not _MINUS_ZERO.search(data)
    return tokens if has_valid_ids and matches_colon_count(data, colon_count) else None


def parse_scored_pieces(node: JsonNode) -> tuple[list[str], Scores]:
    """Return the pieces and scores of the raw Unigram `vocab` in `node`."""
    entries = node.parsed if isinstance(node.parsed, list) else try_decode(node, list[ScoredPiece])
    if entries is not None:
        return [entry.piece for entry in entries], Scores(node.value)
    node = as_array(node)
    invalid = [index for index, entry in enumerate(node.value) if not _is_entry(entry)]
    try:
        build_pair_parser(parse_string, parse_number, "[piece, score]")(node / invalid[0])
    except ParseError as error:
        error.count = len(invalid)
        raise
    raise node.build_value_error("an array of [piece, score]")


def _is_entry(entry: Any) -> bool:
    """Return whether `entry` is a Unigram `[piece, score]` pair."""
    return (
        type(entry) is list
        and len(entry) == 2
        and type(entry[0]) is str
        and type(entry[1]) in (float, int)
    )


def as_array(node: JsonNode) -> JsonNode:
    """Return `node` with its raw JSON decoded, or raise `ParseError` if it is not an array."""
    node = node._replace(value=try_decode(node, Any) or parse_json_value(node.value, node.pointer))
    if not isinstance(node.value, list):
        raise node.build_value_error("an array")
    return node
