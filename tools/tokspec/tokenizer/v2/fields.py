"""Field parsers that accept the same JSON as tokenizers 1.0.0."""

from collections.abc import Callable
from typing import Any

from tokspec.files.model_lists import U32_MAX
from tokspec.tokenizer import components as c
from tokspec.tokenizer.fields import (
    FieldParser,
    StructParser,
    T,
    build_enum_parser,
    build_unsigned_parser,
    parse_object,
    parse_string,
)
from tokspec.tokenizer.nodes import JsonNode, ParseError
from tokspec.tokenizer.slots import build_unknown_type_error, parse_regex_pattern
from tokspec.tokenizer.v2.components import FancyRegex

# Oniguruma's messages for errors that every regex engine reports.
_UNBALANCED = ("parenthesis", "premature end of char-class", "end pattern at escape")


def build_unsupported_error(node: JsonNode, reason: str) -> ParseError:
    """Return the error for a value at `node` that tokenizers 1.0.0 does not support."""
    return ParseError("unsupported-pipeline", node.pointer, reason)


def build_integer_parser(maximum: int) -> FieldParser[int]:
    """Return a parser for an integer up to `maximum`, which may be written as 1.0."""

    def read(node: JsonNode) -> int:
        if isinstance(node.value, float) and node.value.is_integer():
            node = node._replace(value=int(node.value))
        return build_unsigned_parser(maximum)(node)

    return read


parse_u32 = build_integer_parser(U32_MAX)
parse_size = build_integer_parser(2**53)


def make_lenient(read: FieldParser[T], default: Any) -> FieldParser[T]:
    """Wrap `read` to return `default` for an invalid value."""

    def read_or_default(node: JsonNode) -> Any:
        try:
            return read(node)
        except ParseError as error:
            if node.value is not None:
                node.add_notice("accident", f"{error.reason}, so it is ignored")
            return default

    return read_or_default


def build_name_parser(*names: str, default: str | None = None) -> FieldParser[Any]:
    """Return a parser for one of the strings `names`. Null gives `default`, if there is one."""

    def read(node: JsonNode) -> Any:
        if isinstance(node.value, str):
            return build_enum_parser(*names)(node)
        if node.value is None and default:
            return default
        raise node.build_value_error(" or ".join(f'"{name}"' for name in names))

    return read


def build_members_parser(read: FieldParser[T]) -> FieldParser[tuple[T, ...]]:
    """Return a parser for the members of a Sequence. A non-array value gives no members."""
    return lambda node: tuple(
        read(node / index) for index in range(len(node.value) if type(node.value) is list else 0)
    )


def build_struct_parser(
    name: str, build: Callable[..., Any], *optional: str, **fields: FieldParser[Any]
) -> StructParser:
    """Return a parser that passes an object's `fields` to `build`. `optional` may be absent."""
    return StructParser(name, build, fields, optional, reads_arrays=False)


def build_component_parser(
    build: type[c.Component], *optional: str, **fields: FieldParser[Any]
) -> StructParser:
    """Return a parser for the component class `build`. The keys `optional` may be absent."""
    return build_struct_parser(build.type, build, *optional, **fields)


def get_type_tag(value: Any) -> Any:
    """Return the `type` member of `value` if it is an object, or else None."""
    return value.get("type") if isinstance(value, dict) else None


def build_type_dispatcher(noun: str, *records: StructParser) -> FieldParser[Any]:
    """Return a parser that selects one of `records` by `type`. `noun` names it in errors."""

    def read(node: JsonNode) -> Any:
        if "type" not in parse_object(node):
            raise node.build_missing_key_error("type", f"this {noun}")
        for candidate in records:
            if candidate.name == node.value["type"]:
                return candidate(node)
        raise build_unknown_type_error(node, noun, (candidate.name for candidate in records))

    return read


def build_pattern_parser(is_classic: bool) -> FieldParser[c.Pattern]:
    """Return a parser for a Split or Replace `pattern`. `is_classic` allows a bare Regex string."""
    with_syntax = build_struct_parser(
        "a regex",
        lambda _, pattern, syntax: (
            pattern if syntax == "oniguruma" else FancyRegex("Regex", pattern.text)
        ),
        pattern=_parse_regex,
        syntax=build_name_parser("oniguruma", "fancy_regex"),
    )

    def read(node: JsonNode) -> c.Pattern:
        json_object = node.value if isinstance(node.value, dict) else {}
        if isinstance(json_object.get("String"), str):
            return c.Pattern("String", json_object["String"])
        if "Regex" not in json_object:
            raise node.build_value_error('{"String": ...} or {"Regex": ...}')
        is_bare = is_classic and isinstance(json_object["Regex"], str)
        return _parse_regex(node / "Regex") if is_bare else with_syntax(node / "Regex")

    return read


def _parse_regex(node: JsonNode) -> c.Pattern:
    """Parse the regex in `node`. A syntax error that may be specific to Oniguruma is a notice."""
    try:
        return parse_regex_pattern(node)
    except ParseError as error:
        if any(message in error.reason for message in _UNBALANCED) and "(?" not in parse_string(
            node
        ):
            raise
        node.add_notice("foreign-regex")
        return c.Pattern("Regex", parse_string(node))
