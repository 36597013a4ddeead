"""Post-processors in tokenizers 1.0.0, which turns each into one template or into nothing."""

from typing import Any

from msgspec.structs import replace

from tokspec.files.model_lists import U32_MAX
from tokspec.formatting import quote_text
from tokspec.tokenizer import components as c
from tokspec.tokenizer.fields import (
    build_array_parser,
    build_pair_parser,
    build_unsigned_parser,
    parse_object,
)
from tokspec.tokenizer.nodes import JsonNode, ParseError
from tokspec.tokenizer.v2.fields import (
    build_name_parser,
    build_struct_parser,
    build_type_dispatcher,
    build_unsupported_error,
    get_type_tag,
    make_lenient,
    parse_u32,
)
from tokspec.tokenizer.v2.slots import BYTE_LEVEL

Piece = c.SequencePiece | c.SpecialTokenPiece
_IDENTITY_TEMPLATE = c.TemplateProcessing(
    (c.SequencePiece("A", 0),), (c.SequencePiece("A", 0), c.SequencePiece("B", 1)), {}
)


def parse_post_processor(node: JsonNode) -> c.PostProcessor | None:
    """Parse the post-processor in `node` by its `type`, regardless of its fields."""
    processor: c.PostProcessor | None = _BY_TYPE(node)
    return processor


def _build_template(node: JsonNode, **_: Any) -> c.TemplateProcessing:
    """Parse the TemplateProcessing in `node`, whose templates must use each text once, in order."""
    table: dict[str, c.SpecialToken] = {}
    layouts = []
    for key, texts in (("single", ["A"]), ("pair", ["A", "B"])):
        pieces = build_array_parser(lambda piece: _parse_piece(piece, node, table))(node / key)
        if [piece.id for piece in pieces if isinstance(piece, c.SequencePiece)] != texts:
            needed = "A once, and not B" if key == "single" else "A once and then B once"
            raise build_unsupported_error(node / key, f"the {key} template must use {needed}")
        layouts.append(pieces)
    return c.TemplateProcessing(layouts[0], layouts[1], table)


def _parse_piece(node: JsonNode, template: JsonNode, table: dict[str, c.SpecialToken]) -> Piece:
    """Parse one template item in 1.0 or 2.0 form, and record a special token in `table`."""
    json_object = parse_object(node)
    if isinstance(json_object.get("seq"), str):
        return c.SequencePiece(build_name_parser("A", "B")(node / "seq"), _parse_type_id(node))
    if "ids" in json_object:
        ids = build_array_parser(parse_u32)(node / "ids")
        name = " ".join(map(str, ids))
    elif template.value.get("special_tokens") is None:
        raise node.build_value_error('{"seq": ...} or {"ids": ...}')
    elif "Sequence" in json_object:
        node /= "Sequence"
        return c.SequencePiece(
            build_name_parser("A", "B")(_require_key(node, "id")), _parse_type_id(node)
        )
    else:
        node = _require_key(node, "SpecialToken")
        name = _require_key(node, "id").value
        declared = template / "special_tokens"
        if not isinstance(name, str) or name not in parse_object(declared):
            reason = f"the template does not declare the special token {quote_text(str(name))}"
            raise ParseError("template-token-undeclared", node.pointer, reason)
        ids = build_array_parser(parse_u32)(_require_key(declared / name, "ids"))
    table[name] = c.SpecialToken(name, ids, (name,) * len(ids))
    return c.SpecialTokenPiece(name, _parse_type_id(node))


def _require_key(node: JsonNode, key: str) -> JsonNode:
    """Return the child of `node` at `key`, or raise `ParseError` if it is missing."""
    if key not in parse_object(node):
        raise node.build_missing_key_error(key, "this part of the template")
    return node / key


def _parse_type_id(node: JsonNode) -> int:
    """Return the `type_id` of a template item modulo 256, or 0 if it is missing or invalid."""
    return make_lenient(parse_u32, 0)(node / "type_id") % 256 if "type_id" in node.value else 0


def _build_sequence(node: JsonNode, processors: list[Any]) -> c.PostProcessor | None:
    """Reduce a Sequence of `processors` to at most one. Raise if several of them add tokens."""
    if not processors:
        raise build_unsupported_error(node, "a Sequence of post-processors cannot be empty")
    members = [node / "processors" / index for index in range(len(processors))]
    known = [
        parse_post_processor(member) for member in members if get_type_tag(member.value) in _NAMES
    ]
    adding_steps = [step for step in known if step is not None and step != _IDENTITY_TEMPLATE]
    if len(adding_steps) > 1:
        raise build_unsupported_error(node, "only one post-processor of a Sequence may add tokens")
    if adding_steps or not isinstance(members[0].value, dict):
        return adding_steps[0] if adding_steps else None
    return (
        known[0] if get_type_tag(members[0].value) in _NAMES else parse_post_processor(members[0])
    )


def _get_raw_value(node: JsonNode) -> Any:
    return node.value


_parse_token_and_id = build_pair_parser(
    lambda node: str(node.value), build_unsigned_parser(U32_MAX), "[token, id]"
)
_RECORDS = (
    build_struct_parser(
        "BertProcessing", c.BertProcessing, sep=_parse_token_and_id, cls=_parse_token_and_id
    ),
    build_struct_parser(
        "RobertaProcessing",
        lambda _, sep, cls, **unused: c.RobertaProcessing(sep, cls, False, False),
        "trim_offsets",
        "add_prefix_space",
        sep=_parse_token_and_id,
        cls=_parse_token_and_id,
        trim_offsets=_get_raw_value,
        add_prefix_space=_get_raw_value,
    ),
    replace(BYTE_LEVEL, build=lambda _, **unused: None),
    build_struct_parser(
        "TemplateProcessing",
        _build_template,
        "special_tokens",
        single=_get_raw_value,
        pair=_get_raw_value,
        special_tokens=_get_raw_value,
    ),
    build_struct_parser("Sequence", _build_sequence, processors=build_array_parser(_get_raw_value)),
)
_NAMES = [known.name for known in _RECORDS]
_BY_TYPE = build_type_dispatcher("post-processor", *_RECORDS)
