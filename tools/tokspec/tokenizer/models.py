"""Select and parse the model as tokenizers 0.23.3 does."""

from array import array
from collections.abc import Sequence
from typing import Any

from tokspec.files.pointers import build_pointer
from tokspec.formatting import format_count
from tokspec.tokenizer import components as c
from tokspec.tokenizer import vocabulary
from tokspec.tokenizer.fields import (
    StructParser,
    allow_null,
    parse_bool,
    parse_number,
    parse_size,
    parse_string,
)
from tokspec.tokenizer.merges import Merges, check_merges, read_merges
from tokspec.tokenizer.nodes import (
    JsonNode,
    JsonObject,
    ParseError,
    parse_json_value,
    parse_raw_members,
)
from tokspec.tokenizer.slots import (
    add_type_notice,
    build_unknown_type_error,
    get_type_name,
    try_parse,
)

_LARGE_KEYS = ("vocab", "merges")


def load_model(source: Any) -> Any:
    """Parse the model JSON in `source`, leaving the vocabulary and merges raw."""
    json_object = parse_raw_members(source)
    if json_object is None:
        return parse_json_value(source, "/model")
    return JsonObject(
        (
            key,
            raw
            if key in _LARGE_KEYS and raw is json_object[key]
            else parse_json_value(raw, build_pointer("model", key)),
        )
        for key, raw in json_object.pairs
    )


def parse_dropout(node: JsonNode) -> float:
    """Return the BPE dropout in `node`, which must be from 0 to 1 as a 32-bit float."""
    (probability,) = array("f", [parse_number(node)])  # the library keeps 32 bits
    if not 0 <= probability <= 1:
        raise node.build_value_error("a number from 0 to 1")
    return probability if probability in (0, 1) else float(node.value)


def build_bpe(node: JsonNode, vocab: dict[str, int], merges: Merges, **options: Any) -> c.BPE:
    """Return a BPE model after checking `merges` against `vocab`. A None option has its default."""
    check_merges(node, merges, vocab, options.get("continuing_subword_prefix"))
    return c.BPE(vocab, merges, **{k: v for k, v in options.items() if v is not None})


def build_unigram(
    node: JsonNode,
    vocab: tuple[list[str], Sequence[float]],
    unk_id: int | None = None,
    byte_fallback: bool = False,
) -> c.Unigram:
    """Return a Unigram model of `vocab`, (pieces, scores), after checking the range of `unk_id`."""
    pieces, scores = vocab
    if unk_id is not None and unk_id >= len(pieces):
        reason = (
            f'"unk_id" is {unk_id}, but the vocabulary has {format_count(len(pieces), "piece")}'
        )
        raise ParseError("unk-id-out-of-range", f"{node.pointer}/unk_id", reason)
    return c.Unigram(pieces, scores, unk_id, byte_fallback)


_BPE_OPTIONS = (
    {"dropout": allow_null(parse_dropout)}
    | dict.fromkeys(
        ("unk_token", "continuing_subword_prefix", "end_of_word_suffix"), allow_null(parse_string)
    )
    | dict.fromkeys(("fuse_unk", "byte_fallback", "ignore_merges"), allow_null(parse_bool))
)
MODEL_PARSERS = {
    parser.name: parser
    for parser in (
        StructParser(
            "BPE",
            build_bpe,
            {**_BPE_OPTIONS, "vocab": vocabulary.parse_token_ids, "merges": read_merges},
            optional=tuple(_BPE_OPTIONS),
        ),
        StructParser(
            "WordPiece",
            c.WordPiece,
            {
                "unk_token": parse_string,
                "continuing_subword_prefix": parse_string,
                "max_input_chars_per_word": parse_size,
                "vocab": vocabulary.parse_token_ids,
            },
        ),
        StructParser(
            "WordLevel",
            c.WordLevel,
            {"unk_token": parse_string, "vocab": vocabulary.parse_token_ids},
        ),
        StructParser(
            "Unigram",
            build_unigram,
            {
                "unk_id": allow_null(parse_size),
                "byte_fallback": parse_bool,
                "vocab": vocabulary.parse_scored_pieces,
            },
            optional=("unk_id", "byte_fallback"),
        ),
    )
}


def read_model(node: JsonNode) -> c.Model:
    """Parse the `model` of tokenizer.json by its `type`, or by its fields if it has none."""
    if not isinstance(node.value, JsonObject):
        raise node.build_value_error("an object")
    name = get_type_name(node)
    if "type" not in node.value:
        model = _parse_untyped_model(node)
    elif name in MODEL_PARSERS and "type" not in node.value.get_duplicate_keys():
        model = MODEL_PARSERS[name](node)
    else:
        raise build_unknown_type_error(node, "model", MODEL_PARSERS)
    if "merges" in node.value and not isinstance(model, c.BPE):
        parse_json_value(node.value["merges"], "/model/merges")  # unused, but it must be valid JSON
    add_type_notice(node, model.type)
    return model


def has_scored_vocab(json_object: JsonObject) -> bool:
    """Return whether the model's raw `vocab` is a JSON array, as a Unigram's is."""
    return "vocab" in json_object and memoryview(json_object["vocab"])[0] == ord("[")


def _infer_model_type(json_object: JsonObject) -> str:
    """Return the most likely intended type of `json_object`, a model with no `type`."""
    if "merges" in json_object:
        return "BPE"
    if has_scored_vocab(json_object):
        return "Unigram"
    is_wordpiece = (
        "continuing_subword_prefix" in json_object or "max_input_chars_per_word" in json_object
    )
    return "WordPiece" if is_wordpiece else "WordLevel"


def _parse_untyped_model(node: JsonNode) -> c.Model:
    """Parse a model with no `type` as the first model type that accepts its fields."""
    intended = _infer_model_type(node.value)
    failures: dict[str, ParseError] = {}
    for name, parser in MODEL_PARSERS.items():
        if name != intended and not _may_match(parser, node.value):
            continue
        try:
            model: c.Model = try_parse(parser, node)
        except ParseError as failure:
            if failure.panic or failure.rule == "invalid-json":
                raise
            failures[name] = failure.copy_without_traceback()
            continue
        if intended in failures:
            cause = failures[intended].reason
            node.add_notice(
                "accident", f"the model is read as {name}, not {intended}, since {cause}"
            )
        return model
    raise failures[intended].copy_without_traceback()


def _may_match(parser: StructParser, json_object: JsonObject) -> bool:
    """Return whether `parser` may parse `json_object`, without reading the whole vocabulary."""
    if not parser.fields.keys() - parser.optional <= json_object.keys():
        return False
    return has_scored_vocab(json_object) == (parser.name == "Unigram")
