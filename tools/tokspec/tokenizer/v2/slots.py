"""Normalizers, decoders, added tokens, truncation and padding in tokenizers 1.0.0."""

from typing import Any, get_args

from msgspec.structs import replace

from tokspec.tokenizer import components as c
from tokspec.tokenizer import slots as classic
from tokspec.tokenizer.fields import FieldParser, parse_bool, parse_character, parse_string
from tokspec.tokenizer.nodes import JsonNode, ParseError
from tokspec.tokenizer.v2.fields import (
    build_component_parser,
    build_integer_parser,
    build_members_parser,
    build_name_parser,
    build_pattern_parser,
    build_struct_parser,
    build_type_dispatcher,
    make_lenient,
    parse_size,
    parse_u32,
)

_DIRECTIONS = get_args(c.Direction)
SCHEMES = get_args(c.PrependScheme)

METASPACE = replace(
    classic.METASPACE,
    reads_arrays=False,
    fields={
        "replacement": parse_character,
        "add_prefix_space": make_lenient(parse_bool, None),
        "prepend_scheme": build_name_parser(*SCHEMES, default="always"),
        "split": make_lenient(parse_bool, None),
        "str_rep": make_lenient(parse_string, None),
    },
)
BYTE_LEVEL = build_struct_parser(
    "ByteLevel",
    lambda _, add_prefix_space=False, trim_offsets=False, use_regex=True: c.ByteLevel(
        add_prefix_space, trim_offsets, use_regex
    ),
    "add_prefix_space",
    "trim_offsets",
    "use_regex",
    add_prefix_space=make_lenient(parse_bool, False),
    trim_offsets=make_lenient(parse_bool, False),
    use_regex=make_lenient(parse_bool, True),
)


def build_sequence_parser(build: type[c.AnySequence], read: FieldParser[Any]) -> Any:
    """Return a parser for the Sequence class `build`, which calls `read` on each member."""
    (key,) = build.__struct_fields__
    return build_struct_parser(
        "Sequence",
        lambda _, **given: build(given.get(key, ())),
        key,
        **{key: build_members_parser(read)},
    )


def _parse_charsmap(node: JsonNode) -> bytes:
    """Parse a `precompiled_charsmap`. In tokenizers 1.0.0 a corrupt one does not panic."""
    try:
        return classic.parse_charsmap(node)
    except ParseError as error:
        error.panic = False
        raise


def build_normalizer_parser(is_classic: bool) -> FieldParser[c.Normalizer]:
    """Return tokenizers 1.0.0's normalizer parser. `is_classic` means a version 1.0 file."""
    fieldless_types = (c.NFC, c.NFD, c.NFKC, c.NFKD, c.Lowercase, c.StripAccents, c.Nmt)
    read: FieldParser[c.Normalizer] = build_type_dispatcher(
        "normalizer",
        *map(build_component_parser, (*fieldless_types, c.ByteLevelNormalizer)),
        build_component_parser(
            c.BertNormalizer,
            clean_text=parse_bool,
            handle_chinese_chars=parse_bool,
            strip_accents=make_lenient(parse_bool, None),
            lowercase=parse_bool,
        ),
        build_component_parser(c.Strip, strip_left=parse_bool, strip_right=parse_bool),
        build_component_parser(c.Prepend, prepend=parse_string),
        build_component_parser(c.Precompiled, precompiled_charsmap=_parse_charsmap),
        build_component_parser(
            c.Replace, pattern=build_pattern_parser(is_classic), content=parse_string
        ),
        build_sequence_parser(c.NormalizerSequence, lambda node: read(node)),
    )
    return read


def build_decoder_parser(is_classic: bool) -> FieldParser[c.Decoder]:
    """Return tokenizers 1.0.0's decoder parser. `is_classic` means a version 1.0 file."""
    read: FieldParser[c.Decoder] = build_type_dispatcher(
        "decoder",
        BYTE_LEVEL,
        METASPACE,
        *map(build_component_parser, (c.Fuse, c.ByteFallback)),
        build_component_parser(c.BPEDecoder, suffix=parse_string),
        build_component_parser(c.WordPieceDecoder, prefix=parse_string, cleanup=parse_bool),
        build_component_parser(
            c.CTC, pad_token=parse_string, word_delimiter_token=parse_string, cleanup=parse_bool
        ),
        build_component_parser(
            c.StripDecoder, content=parse_character, start=parse_size, stop=parse_size
        ),
        build_component_parser(
            c.Replace, pattern=build_pattern_parser(is_classic), content=parse_string
        ),
        build_sequence_parser(c.DecoderSequence, lambda node: read(node)),
    )
    return read


ADDED_TOKEN = replace(
    classic.ADDED_TOKEN,
    build=lambda _, control=False, **fields: c.AddedToken(**fields),
    fields={**classic.ADDED_TOKEN.fields, "id": parse_u32, "control": parse_bool},
    optional=("control",),
)

TRUNCATION = build_struct_parser(
    "truncation",
    c.Truncation,
    "direction",
    direction=build_name_parser(*_DIRECTIONS, default="Right"),
    max_length=parse_size,
    strategy=build_name_parser(*get_args(c.TruncationStrategy)),
    stride=parse_size,
)

_FIXED = build_struct_parser(
    "a fixed padding strategy", lambda _, **given: given["Fixed"], Fixed=parse_size
)
PADDING = build_struct_parser(
    "padding",
    c.Padding,
    "pad_to_multiple_of",
    strategy=lambda node: (
        _FIXED if isinstance(node.value, dict) else build_name_parser("BatchLongest")
    )(node),
    direction=build_name_parser(*_DIRECTIONS),
    pad_to_multiple_of=make_lenient(parse_size, None),
    pad_id=parse_u32,
    pad_type_id=build_integer_parser(255),
    pad_token=parse_string,
)
