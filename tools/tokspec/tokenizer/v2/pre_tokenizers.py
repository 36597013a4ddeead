"""Pre-tokenizers in tokenizers 1.0.0, which restricts the position of Metaspace and ByteLevel."""

import re
from typing import Any

from tokspec.tokenizer import components as c
from tokspec.tokenizer.fields import FieldParser, parse_bool, parse_character, parse_string
from tokspec.tokenizer.nodes import JsonNode, ParseError
from tokspec.tokenizer.slots import BEHAVIORS
from tokspec.tokenizer.v2 import components as v2
from tokspec.tokenizer.v2.fields import (
    build_component_parser,
    build_name_parser,
    build_pattern_parser,
    build_struct_parser,
    build_type_dispatcher,
    build_unsupported_error,
    make_lenient,
    parse_size,
)
from tokspec.tokenizer.v2.slots import BYTE_LEVEL, METASPACE, SCHEMES, build_sequence_parser


def _parse_behavior(node: JsonNode) -> Any:
    """Return the split behavior named in `node`, or "Isolated" if it is not a string."""
    return build_name_parser(*BEHAVIORS)(node) if isinstance(node.value, str) else "Isolated"


def _parse_first_character(node: JsonNode) -> str:
    return parse_character(node._replace(value=parse_string(node)[:1]))


def _build_split(
    node: JsonNode, pattern: c.Pattern, behavior: c.Behavior = "Isolated", invert: bool = False
) -> c.Split:
    """Return a Split pre-tokenizer, or raise `ParseError` for an empty String pattern."""
    if pattern == c.Pattern("String", ""):
        raise build_unsupported_error(node / "pattern", "Split cannot take an empty string")
    return c.Split(pattern, behavior, invert)


def build_pre_tokenizer_parser(is_classic: bool) -> FieldParser[c.PreTokenizer]:
    """Return tokenizers 1.0.0's pre-tokenizer parser. `is_classic` means a version 1.0 file."""
    flag = make_lenient(parse_bool, False)
    read: FieldParser[c.PreTokenizer] = build_type_dispatcher(
        "pre-tokenizer",
        BYTE_LEVEL,
        METASPACE,
        *map(
            build_component_parser,
            (c.BertPreTokenizer, c.Whitespace, c.WhitespaceSplit, c.UnicodeScripts),
        ),
        build_struct_parser(
            "Split",
            _build_split,
            "behavior",
            "invert",
            pattern=build_pattern_parser(is_classic),
            behavior=_parse_behavior,
            invert=flag,
        ),
        build_component_parser(c.Punctuation, "behavior", behavior=_parse_behavior),
        build_struct_parser(
            "Digits",
            lambda _, individual_digits=False: c.Digits(individual_digits),
            "individual_digits",
            individual_digits=flag,
        ),
        build_component_parser(c.FixedLength, length=parse_size),
        build_component_parser(c.CharDelimiterSplit, delimiter=_parse_first_character),
        build_sequence_parser(c.PreTokenizerSequence, lambda node: read(node)),
    )
    return read


PIECE_NORMALIZER = build_type_dispatcher(
    "piece normalizer",
    build_component_parser(v2.PrefixSpace),
    build_component_parser(
        v2.Metaspace,
        replacement=parse_character,
        prepend=build_name_parser(*SCHEMES),
        whitespace_match=build_name_parser("only_space", "any_unicode"),
    ),
)


def check_order(slot: c.PreTokenizer | None, model: c.Model) -> None:
    """Raise `ParseError` if `slot` has a Metaspace or ByteLevel with no equivalent in 2.0."""
    is_sequence = isinstance(slot, c.PreTokenizerSequence)
    members: list[Any] = (
        list(slot.pretokenizers) if isinstance(slot, c.PreTokenizerSequence) else [slot]
    )
    for pointer, step in c.iter_steps_with_pointers(slot, "/pre_tokenizer"):
        if not isinstance(step, c.Metaspace | c.ByteLevel):
            continue
        index = int(pointer.split("/")[3]) if is_sequence else 0
        before, after = members[:index], members[index + 1 :]
        reason: str | None
        if members[index] is not step:
            reason = f"{step.type} cannot be in a Sequence inside a Sequence"
        elif isinstance(step, c.Metaspace):
            reason = _find_metaspace_error(step, before)
        else:
            reason = _find_byte_level_error(step, before, after, model)
        if reason:
            raise ParseError("unsupported-pipeline", pointer, reason)


def _find_metaspace_error(step: c.Metaspace, before: list[c.Component]) -> str | None:
    """Return why tokenizers 1.0.0 rejects `step` after the pre-tokenizers `before`, or None."""
    if before not in ([], [c.WhitespaceSplit()]):
        return "Metaspace must come first, or second after WhitespaceSplit"
    if before and (step.prepend_scheme != "always" or not step.split):
        return 'after WhitespaceSplit, Metaspace must split, with the scheme "always"'
    return None


def _find_byte_level_error(
    step: c.ByteLevel, before: list[c.Component], after: list[c.Component], model: c.Model
) -> str | None:
    """Return why tokenizers 1.0.0 rejects `step` between `before` and `after`, or None."""
    if not isinstance(model, c.BPE):
        return f"ByteLevel needs a BPE model, not {model.type}"
    splitting = [other for other in before if not isinstance(other, c.Metaspace) or other.split]
    if step.add_prefix_space and (splitting or after):
        return "ByteLevel cannot add a prefix space if there are other pre-tokenizers"
    for later in after:
        if not _splits_only_ascii_digits(later, model):
            return f"{later.type} cannot follow ByteLevel"
    return None


def _splits_only_ascii_digits(step: c.Component, model: c.BPE) -> bool:
    """Return whether `step`, run after ByteLevel, in effect splits only at the digits 0 to 9."""
    if isinstance(step, c.Split):
        return step.pattern.kind == "Regex" and bool(re.fullmatch(r"(\[0-9\])+", step.pattern.text))
    has_affix = (model.continuing_subword_prefix, model.end_of_word_suffix) != (None, None)
    if not isinstance(step, c.Digits) or has_affix:
        return False
    # Six characters of the byte alphabet are numeric, so Digits splits next to them too.
    other = "." if step.individual_digits else "[^²³¹¼½¾]"
    crosses_split = re.compile(f"[²³¹¼½¾]{other}|{other}[²³¹¼½¾]", re.DOTALL)
    return not any(map(crosses_split.search, model.vocab))
