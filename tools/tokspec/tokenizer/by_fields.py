"""Parse tokenizer.json again as tokenizers before 0.20 does, which selects by fields, not `type`.

Those releases also parse each component directly, so they see its repeated keys.
"""

from tokspec.files.pointers import build_pointer
from tokspec.tokenizer import components as c
from tokspec.tokenizer import slots
from tokspec.tokenizer.models import read_model
from tokspec.tokenizer.nodes import JsonNode, JsonObject, ParseError
from tokspec.tokenizer.top_level_keys import ParseResult

_SLOT_PARSERS = {
    "normalizer": slots.NORMALIZER,
    "pre_tokenizer": slots.PRE_TOKENIZER,
    "decoder": slots.DECODER,
}


def read_slots_by_fields(result: ParseResult) -> ParseResult:
    """Return the normalizer, pre-tokenizer and decoder of `result`, or their errors."""
    by_fields = ParseResult(result.raw_json)
    for key, parse in _SLOT_PARSERS.items():
        if (value := result.raw_json.get(key)) is None:
            continue
        node = JsonNode(value, build_pointer(key), [], ignores_type=True)
        try:
            if not isinstance(value, JsonObject):
                raise node.build_value_error("an object")
            by_fields.parts[key] = parse(node)
        except ParseError as error:
            by_fields.errors.append(error.copy_without_traceback())
    return by_fields


def read_model_without_merges(result: ParseResult) -> c.Model | None:
    """Return the model that matches for a release that rejects it as BPE, if any does."""
    model, raw_model = result.parts["model"], result.raw_json["model"]
    if "type" in raw_model:
        return None
    members = JsonObject(pair for pair in raw_model.pairs if pair[0] != "merges")
    try:
        return read_model(JsonNode(members, "/model", [], True, {"vocab": model.vocab}))
    except ParseError:
        return None
