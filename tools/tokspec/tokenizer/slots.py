"""Select and parse every component except the model, as tokenizers 0.23.3 does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from tokspec.formatting import quote_text
from tokspec.tokenizer import components as c
from tokspec.tokenizer.charsmap import CorruptCharsmapError, decode_charsmap
from tokspec.tokenizer.fields import (
    FieldParser,
    StructParser,
    allow_null,
    build_array_parser,
    build_enum_parser,
    build_map_parser,
    build_pair_parser,
    build_variant_parser,
    get_variant_name,
    parse_bool,
    parse_character,
    parse_size,
    parse_string,
    parse_u32,
)
from tokspec.tokenizer.nodes import (
    JsonNode,
    JsonObject,
    ParseError,
    describe_json_value,
    find_closest_name,
)
from tokspec.tokenizer.patterns import InvalidPatternError, find_unsupported_syntax


class SlotParser(Struct, frozen=True):
    """Parses a component by its known `type`, or else with the first record whose fields match."""

    noun: str
    records: tuple[StructParser, ...]
    # The `type` values that the library accepts differ slightly from those that it writes.
    type_tags: Mapping[str, str]

    def __call__(self, node: JsonNode) -> Any:
        """Return the component in `node`, selected by its `type` or else by its fields."""
        name = get_type_name(node)
        named = {record.name: record for record in self.records}
        is_outermost = node.pointer.count("/") == 1
        is_tagged = isinstance(node.value, JsonObject) and not (
            is_outermost and _has_duplicate_type(node)
        )
        if is_tagged and not node.ignores_type and name and name in self.type_tags:
            record = named[self.type_tags[name]]
            component = record(node)
        else:
            record, component = self._parse_first_match(node, name)
        add_type_notice(node, record.name)
        return component

    def _parse_first_match(self, node: JsonNode, name: str | None) -> tuple[StructParser, Any]:
        """Return the first parser that accepts `node`, whose `type` is `name`, and its result."""
        failures: dict[str, ParseError] = {}
        matches_precompiled = node.ignores_type and isinstance(node.value, JsonObject)
        for record in self.records:
            is_skipped = record.name == "Precompiled" and not matches_precompiled
            if is_skipped or (record.checks_type and record.name != name):
                continue
            try:
                return record, try_parse(record, node)
            except ParseError as failure:
                if failure.panic:
                    raise
                failures[record.name] = failure.copy_without_traceback()
        raise self._select_best_error(node, name, failures).copy_without_traceback()

    def _select_best_error(
        self, node: JsonNode, name: str | None, failures: dict[str, ParseError]
    ) -> ParseError:
        """Return the most relevant error for a component that every parser rejected."""
        if not isinstance(node.value, JsonObject):
            return node.build_value_error("an object")
        if name in failures:
            return failures[name]
        if "type" in node.value:
            return build_unknown_type_error(
                node, self.noun, (record.name for record in self.records)
            )
        for record in self.records:
            if record.name in failures and record.fields.keys() <= node.value.keys():
                return failures[record.name]
        return node.build_missing_key_error("type", f"this {self.noun}")


def get_type_name(node: JsonNode) -> str | None:
    """Return the component's `type`, or the first item of its array form, or None."""
    if isinstance(node.value, JsonObject) and "type" in node.value:
        return get_variant_name(node / "type")
    return get_variant_name(node / 0) if isinstance(node.value, list) and node.value else None


def _has_duplicate_type(node: JsonNode) -> bool:
    return (
        "type" in node.value.get_duplicate_keys() if isinstance(node.value, JsonObject) else False
    )


def try_parse(read: FieldParser[Any], node: JsonNode) -> Any:
    """Call `read` on `node`, and keep its notices only on success."""
    scratch_node = node._replace(notices=[])
    value = read(scratch_node)
    node.notices.extend(scratch_node.notices)
    return value


def add_type_notice(node: JsonNode, name: str) -> None:
    """Add a notice if `node` is parsed as the type `name`, but its `type` is missing or differs."""
    if not isinstance(node.value, JsonObject):
        return
    if "type" not in node.value:
        node.add_notice("untyped", name)
    elif node.value["type"] != name:
        actual_type = describe_json_value(node.value["type"]).removeprefix("the string ")
        (node / "type").add_notice(
            "accident", f"the type is {actual_type}, but it is read as {name}"
        )


def build_unknown_type_error(node: JsonNode, noun: str, names: Iterable[str]) -> ParseError:
    """Return the error for an unusable `type` in `node`, suggesting the closest of `names`."""
    actual_type = node / "type"
    if not isinstance(actual_type.value, str):
        return actual_type.build_value_error(f"the name of a {noun}")
    if _has_duplicate_type(node):
        return ParseError("repeated-key", actual_type.pointer, 'the key "type" is written twice')
    suggestion = find_closest_name(actual_type.value, names)
    guess = f"; did you mean {quote_text(suggestion)}?" if suggestion else ""
    return ParseError(
        "unknown-type",
        actual_type.pointer,
        f"no {noun} is named {quote_text(actual_type.value)}{guess}",
    )


def parse_regex_pattern(node: JsonNode) -> c.Pattern:
    """Return the regex in `node`. Raise if it is invalid, and add a notice if it is unsupported."""
    pattern = c.Pattern("Regex", parse_string(node))
    try:
        if form := find_unsupported_syntax(pattern):
            node.add_notice("unknown-regex", form)
    except InvalidPatternError as error:
        raise ParseError(
            "invalid-regex", node.pointer, f"the regex does not compile: {error}"
        ) from None
    return pattern


def parse_string_pattern(node: JsonNode) -> c.Pattern:
    return c.Pattern("String", parse_string(node))


def parse_charsmap(node: JsonNode) -> bytes:
    """Return the decoded `precompiled_charsmap` in `node`, or raise a panic `ParseError`."""
    try:
        if not isinstance(node.value, str):
            raise CorruptCharsmapError(
                f"it is {describe_json_value(node.value)}, not a base64 string"
            )
        return decode_charsmap(node.value)
    except CorruptCharsmapError as error:
        reason = f"the charsmap cannot be read: {error}"
        raise ParseError("invalid-charsmap", node.pointer, reason, panic=True) from None


def _build_metaspace(
    node: JsonNode,
    replacement: str,
    add_prefix_space: bool | None = None,
    prepend_scheme: c.PrependScheme = "always",
    split: bool | None = None,
    str_rep: str | None = None,
) -> c.Metaspace:
    """Return a Metaspace, recording an error if `add_prefix_space` and the scheme conflict."""
    if add_prefix_space is False and prepend_scheme != "never":
        # Old releases read this, so the rest of the slot is still worth reading.
        reason = '"add_prefix_space" is false, but "prepend_scheme" is not "never"'
        error = ParseError("metaspace-prefix-conflict", f"{node.pointer}/add_prefix_space", reason)
        node.add_notice("refused", error)
    return c.Metaspace(replacement, prepend_scheme, split is not False)


def _build_untagged_parser(
    build: type[c.Component], *optional: str, **fields: FieldParser[Any]
) -> StructParser:
    """Return a parser that recognises the component by its `fields`, regardless of its `type`."""
    return StructParser(build.type, build, fields, optional)


def _build_tagged_parser(
    build: type[c.Component], *optional: str, **fields: FieldParser[Any]
) -> StructParser:
    """Return a parser that requires the component's `type`."""
    return StructParser(
        build.type, build, fields, optional, reads_arrays=not fields, checks_type=True
    )


def _build_slot_parser(noun: str, *records: StructParser, **aliases: str) -> SlotParser:
    """Return a parser that selects one of `records` by `type`. `noun` names it in errors.

    `aliases` maps a `type` value to the record that it selects in place of the record's name.
    """
    tags = {record.name: record.name for record in records if record.name not in aliases.values()}
    return SlotParser(noun, records, tags | aliases)


BEHAVIORS = get_args(c.Behavior)
_parse_pattern = build_variant_parser(
    {"String": parse_string_pattern, "Regex": parse_regex_pattern},
    '{"String": ...} or {"Regex": ...}',
)
_parse_direction = build_enum_parser(*get_args(c.Direction))
_parse_token_and_id = build_pair_parser(parse_string, parse_u32, "[token, id]")

_REPLACE = _build_untagged_parser(c.Replace, pattern=_parse_pattern, content=parse_string)
_BYTE_LEVEL = _build_tagged_parser(
    c.ByteLevel,
    "use_regex",
    add_prefix_space=parse_bool,
    trim_offsets=parse_bool,
    use_regex=parse_bool,
)
METASPACE = StructParser(
    "Metaspace",
    _build_metaspace,
    {
        "replacement": parse_character,
        "add_prefix_space": allow_null(parse_bool),
        "prepend_scheme": build_enum_parser(*get_args(c.PrependScheme)),
        "split": allow_null(parse_bool),
        "str_rep": allow_null(parse_string),
    },
    optional=("add_prefix_space", "prepend_scheme", "split", "str_rep"),
    checks_type=True,
)

NORMALIZER: SlotParser = _build_slot_parser(
    "normalizer",
    _build_untagged_parser(
        c.BertNormalizer,
        "strip_accents",
        clean_text=parse_bool,
        handle_chinese_chars=parse_bool,
        strip_accents=allow_null(parse_bool),
        lowercase=parse_bool,
    ),
    _build_untagged_parser(c.Strip, strip_left=parse_bool, strip_right=parse_bool),
    *map(_build_tagged_parser, (c.StripAccents, c.NFC, c.NFD, c.NFKC, c.NFKD)),
    _build_untagged_parser(
        c.NormalizerSequence, normalizers=build_array_parser(lambda node: NORMALIZER(node))
    ),
    *map(_build_tagged_parser, (c.Lowercase, c.Nmt)),
    _build_untagged_parser(c.Precompiled, precompiled_charsmap=parse_charsmap),
    _REPLACE,
    _build_untagged_parser(c.Prepend, prepend=parse_string),
    _build_tagged_parser(c.ByteLevelNormalizer),
    Bert="BertNormalizer",
)

PRE_TOKENIZER: SlotParser = _build_slot_parser(
    "pre-tokenizer",
    *map(
        _build_tagged_parser,
        (c.BertPreTokenizer, c.Whitespace, c.WhitespaceSplit, c.UnicodeScripts),
    ),
    _BYTE_LEVEL,
    METASPACE,
    _build_tagged_parser(c.CharDelimiterSplit, delimiter=parse_character),
    _build_tagged_parser(
        c.PreTokenizerSequence, pretokenizers=build_array_parser(lambda node: PRE_TOKENIZER(node))
    ),
    replace(
        _build_tagged_parser(
            c.Split,
            pattern=_parse_pattern,
            behavior=build_enum_parser(*BEHAVIORS),
            invert=parse_bool,
        ),
        reads_arrays=True,
    ),
    _build_tagged_parser(
        c.Punctuation, "behavior", behavior=build_enum_parser(*BEHAVIORS, units=(None, {}))
    ),
    _build_tagged_parser(c.Digits, individual_digits=parse_bool),
    _build_tagged_parser(c.FixedLength, "length", length=parse_size),
)

_parse_template = build_array_parser(
    build_variant_parser(
        {
            "Sequence": StructParser(
                "a Sequence piece",
                c.SequencePiece,
                {"id": build_enum_parser("A", "B"), "type_id": parse_u32},
            ),
            "SpecialToken": StructParser(
                "a SpecialToken piece",
                c.SpecialTokenPiece,
                {"id": parse_string, "type_id": parse_u32},
            ),
        },
        '{"Sequence": ...} or {"SpecialToken": ...}',
    )
)
_parse_special_token = StructParser(
    "a special token",
    c.SpecialToken,
    {
        "id": parse_string,
        "ids": build_array_parser(parse_u32),
        "tokens": build_array_parser(parse_string),
    },
)
POST_PROCESSOR: SlotParser = SlotParser(
    "post-processor",
    (
        _build_untagged_parser(
            c.RobertaProcessing,
            sep=_parse_token_and_id,
            cls=_parse_token_and_id,
            trim_offsets=parse_bool,
            add_prefix_space=parse_bool,
        ),
        _build_untagged_parser(c.BertProcessing, sep=_parse_token_and_id, cls=_parse_token_and_id),
        _BYTE_LEVEL,
        _build_untagged_parser(
            c.TemplateProcessing,
            single=_parse_template,
            pair=_parse_template,
            special_tokens=build_map_parser(_parse_special_token),
        ),
        _build_tagged_parser(
            c.PostProcessorSequence,
            processors=build_array_parser(lambda node: POST_PROCESSOR(node)),
        ),
    ),
    type_tags={},
)

DECODER: SlotParser = _build_slot_parser(
    "decoder",
    _build_untagged_parser(c.BPEDecoder, suffix=parse_string),
    _BYTE_LEVEL,
    _build_untagged_parser(c.WordPieceDecoder, prefix=parse_string, cleanup=parse_bool),
    METASPACE,
    _build_untagged_parser(
        c.CTC, pad_token=parse_string, word_delimiter_token=parse_string, cleanup=parse_bool
    ),
    _build_tagged_parser(
        c.DecoderSequence, decoders=build_array_parser(lambda node: DECODER(node))
    ),
    _REPLACE,
    _build_tagged_parser(c.Fuse),
    _build_untagged_parser(
        c.StripDecoder, content=parse_character, start=parse_size, stop=parse_size
    ),
    _build_tagged_parser(c.ByteFallback),
)

ADDED_TOKEN = StructParser(
    "an added token",
    c.AddedToken,
    {"id": parse_u32, "content": parse_string}
    | dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), parse_bool),
    reads_arrays=False,
)

TRUNCATION = StructParser(
    "truncation",
    c.Truncation,
    {
        "direction": _parse_direction,
        "max_length": parse_size,
        "strategy": build_enum_parser(*get_args(c.TruncationStrategy)),
        "stride": parse_size,
    },
    optional=("direction",),
)


def _parse_padding_strategy(node: JsonNode) -> Any:
    if get_variant_name(node) == "BatchLongest":
        return build_enum_parser("BatchLongest")(node)
    return build_variant_parser({"Fixed": parse_size}, '"BatchLongest" or {"Fixed": length}')(node)


PADDING = StructParser(
    "padding",
    c.Padding,
    {
        "strategy": _parse_padding_strategy,
        "direction": _parse_direction,
        "pad_to_multiple_of": allow_null(parse_size),
        "pad_id": parse_u32,
        "pad_type_id": parse_u32,
        "pad_token": parse_string,
    },
    optional=("pad_to_multiple_of",),
)
