"""Typed components of tokenizer.json, and a parser that accepts the same files as the library."""

from tokspec.tokenizer.nodes import ParseError
from tokspec.tokenizer.parser import (
    get_parse_result,
    parse_exactly,
    parse_tokenizer,
    read_tokenizer,
)
from tokspec.tokenizer.top_level_keys import ParseResult

__all__ = [
    "ParseError",
    "ParseResult",
    "get_parse_result",
    "parse_exactly",
    "parse_tokenizer",
    "read_tokenizer",
]
