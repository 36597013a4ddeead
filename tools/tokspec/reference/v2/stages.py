"""The pre-model steps that are new or different in version 2.0. They ignore offsets."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace as with_fields

from tokspec.reference import normalizers, pre_tokenizers, unicode
from tokspec.reference.errors import UnspecifiedV2RegexError
from tokspec.reference.piece import Edit, Piece
from tokspec.reference.splitting import find_chars, split
from tokspec.reference.unicode.forms import UNICODE_17
from tokspec.tokenizer import components as c
from tokspec.tokenizer.patterns import InvalidPatternError, compile_pattern
from tokspec.tokenizer.v2 import components as v2
from tokspec.tokenizer.v2.regexes import UnknownConstructError, to_oniguruma

NEVER_MATCHES = c.Pattern("Regex", "(?!)")


def convert_pattern(step: c.Component) -> c.Component:
    """Return `step` with its pattern converted to an equivalent 1.0 pattern."""
    if not isinstance(step, c.Replace | c.Split):
        return step
    if step.pattern == c.Pattern("String", ""):
        return with_fields(step, pattern=NEVER_MATCHES)
    try:
        compile_pattern(pattern := to_oniguruma(step.pattern))
    except (UnknownConstructError, InvalidPatternError):
        raise UnspecifiedV2RegexError from None
    return with_fields(step, pattern=pattern)


def _join_edits(edits: Iterable[Edit]) -> str:
    return "".join(edit.text for edit in edits)


def to_lowercase(text: str) -> str:
    return "".join(map(unicode.LOWERCASE_18.apply, text))


def apply_bert_normalizer(options: c.BertNormalizer, text: str) -> str:
    cleaning = with_fields(options, strip_accents=False, lowercase=False)
    text = normalizers.apply_bert_normalizer(cleaning, Piece.from_text(text)).text
    if options.lowercase if options.strip_accents is None else options.strip_accents:
        text = _join_edits(
            e for e in UNICODE_17.to_nfd(text) if e.text not in unicode.NONSPACING_MARK
        )
    return to_lowercase(text) if options.lowercase else text


def replace(options: c.Replace, text: str) -> str:
    """Return `text` after the Replace normalizer. Unlike in 1.0, an empty text may match."""
    matches = compile_pattern(options.pattern).find_matches(text)
    return Piece.from_text(text).replace(matches, options.content).text


def apply_piece_normalizer(options: v2.PieceNormalizer, text: str, is_first_piece: bool) -> str:
    """Return `text` with the space prefix or markers of the file's `piece_normalizer`."""
    if isinstance(options, v2.PrefixSpace):
        return _ensure_prefix(text, " ")
    marker = options.replacement
    if options.whitespace_match == "only_space":
        runs = [text.replace(" ", marker)]
    else:
        words = pre_tokenizers.split_on_whitespace(Piece.from_text(text))
        runs = [word.text for word in words]
    needs_prefix = options.prepend == "always" or (options.prepend == "first" and is_first_piece)
    return "".join(
        _ensure_prefix(run, marker) if index or needs_prefix else run
        for index, run in enumerate(runs)
    )


def _ensure_prefix(text: str, prefix: str) -> str:
    return text if text.startswith(prefix) else prefix + text


def split_punctuation(options: c.Punctuation, piece: Piece) -> list[Piece]:
    """Split `piece` at punctuation. Only Isolated and Removed use the Unicode 16 table."""
    if options.behavior not in ("Isolated", "Removed"):
        return pre_tokenizers.split_punctuation(options, piece)
    return split(piece, find_chars(unicode.PUNCTUATION_16, piece.text), options.behavior)


def apply_bert_pre_tokenizer(_: c.BertPreTokenizer, piece: Piece) -> list[Piece]:
    words = pre_tokenizers.split_on_whitespace(piece)
    return [part for word in words for part in split_punctuation(c.Punctuation(), word)]


def split_digits(options: c.Digits, piece: Piece) -> list[Piece]:
    behavior: c.Behavior = "Isolated" if options.individual_digits else "Contiguous"
    return split(piece, find_chars(unicode.NUMERIC_18, piece.text), behavior)


def split_fixed_length(options: c.FixedLength, piece: Piece) -> list[Piece]:
    """Split `piece` every `options.length` characters. A length of 0 leaves it whole."""
    return pre_tokenizers.split_fixed_length(options, piece) if options.length else [piece]


NORMALIZERS: dict[type, Callable[[Any, str], str]] = {
    c.NFD: lambda _, text: _join_edits(UNICODE_17.to_nfd(text)),
    c.NFKD: lambda _, text: _join_edits(UNICODE_17.to_nfkd(text)),
    c.NFC: lambda _, text: _join_edits(UNICODE_17.to_nfc(text)),
    c.NFKC: lambda _, text: _join_edits(UNICODE_17.to_nfkc(text)),
    c.Lowercase: lambda _, text: to_lowercase(text),
    c.BertNormalizer: apply_bert_normalizer,
    c.Replace: replace,
}
PRE_TOKENIZERS: dict[type, Callable[[Any, Piece], list[Piece]]] = {
    c.Punctuation: split_punctuation,
    c.BertPreTokenizer: apply_bert_pre_tokenizer,
    c.Digits: split_digits,
    c.FixedLength: split_fixed_length,
}
