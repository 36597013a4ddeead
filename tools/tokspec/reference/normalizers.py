"""Normalizers: rewrite the text between added tokens."""

from collections.abc import Callable
from typing import Any

from tokspec.reference import unicode
from tokspec.reference.piece import Edit, Piece
from tokspec.reference.precompiled import compute_precompiled_edits
from tokspec.reference.splitting import find_pattern
from tokspec.reference.unicode.forms import UNICODE_9
from tokspec.tokenizer import byte_alphabet
from tokspec.tokenizer import components as c

CHINESE = (
    ("\u3400", "\u4dbf"),
    ("\u4e00", "\u9fff"),
    ("\uf900", "\ufaff"),
    ("\U00020000", "\U0002a6df"),
    ("\U0002a700", "\U0002b81f"),
    ("\U0002b920", "\U0002ceaf"),  # the block itself starts at U+2B820
    ("\U0002f800", "\U0002fa1f"),
)
NMT_REMOVED = {*map(chr, range(0x01, 0x20)), *"\x7f\x8f\x9f"} - set("\t\n\f\r")
NMT_SPACES = "\t\n\f\r\u1680\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd"


def apply_nfd(_: c.NFD, piece: Piece) -> Piece:
    return piece.rewrite(UNICODE_9.to_nfd(piece.text))


def apply_nfkd(_: c.NFKD, piece: Piece) -> Piece:
    return piece.rewrite(UNICODE_9.to_nfkd(piece.text))


def apply_nfc(_: c.NFC, piece: Piece) -> Piece:
    return piece.rewrite(UNICODE_9.to_nfc(piece.text))


def apply_nfkc(_: c.NFKC, piece: Piece) -> Piece:
    return piece.rewrite(UNICODE_9.to_nfkc(piece.text))


def apply_lowercase(_: c.Lowercase, piece: Piece) -> Piece:
    """Lowercase `piece` one character at a time, so there is no final sigma."""
    return piece.map(unicode.LOWERCASE.apply)


def strip_accents(_: c.StripAccents, piece: Piece) -> Piece:
    return piece.remove(lambda char: char in unicode.MARK)


def apply_nmt(_: c.Nmt, piece: Piece) -> Piece:
    """Remove control characters from `piece`, and convert `NMT_SPACES` to spaces."""
    piece = piece.remove(lambda char: char in NMT_REMOVED)
    return piece.map(lambda char: " " if char in NMT_SPACES else char)


def apply_byte_level(_: c.ByteLevelNormalizer, piece: Piece) -> Piece:
    """Replace each character of `piece` with its UTF-8 bytes in the byte-level alphabet."""
    return piece.map(byte_alphabet.to_byte_level)


def apply_bert_normalizer(options: c.BertNormalizer, piece: Piece) -> Piece:
    if options.clean_text:
        piece = piece.remove(_is_removed_by_clean_text)
        piece = piece.map(lambda char: " " if char in unicode.WHITESPACE else char)
    if options.handle_chinese_chars:
        piece = piece.map(lambda char: f" {char} " if _is_chinese(char) else char)
    if options.lowercase if options.strip_accents is None else options.strip_accents:
        piece = piece.rewrite(UNICODE_9.to_nfd(piece.text))
        piece = piece.remove(lambda char: char in unicode.NONSPACING_MARK)
    return piece.map(unicode.LOWERCASE.apply) if options.lowercase else piece


def _is_removed_by_clean_text(char: str) -> bool:
    """Return whether BertNormalizer's `clean_text` option deletes `char`."""
    return char == "\ufffd" or (char in unicode.CONTROL and char not in "\t\n\r")


def _is_chinese(char: str) -> bool:
    return any(first <= char <= last for first, last in CHINESE)


def strip(options: c.Strip, piece: Piece) -> Piece:
    """Apply the Strip normalizer: remove whitespace from the selected ends of `piece`."""
    left = unicode.WHITESPACE.count_leading(piece.text) if options.strip_left else 0
    right = unicode.WHITESPACE.count_trailing(piece.text) if options.strip_right else 0
    kept = piece.text[left : len(piece.text) - right]
    if kept == piece.text:
        return piece
    return piece.rewrite([Edit("", left), *(Edit(char, 1) for char in kept)])


def prepend(options: c.Prepend, piece: Piece) -> Piece:
    """Apply the Prepend normalizer, which leaves an empty `piece` unchanged."""
    return piece.prepend(options.prepend)


def replace(options: c.Replace, piece: Piece) -> Piece:
    """Apply the Replace normalizer: substitute `options.content` for each match in `piece`."""
    return piece.replace(find_pattern(options.pattern, piece.text), options.content)


def apply_precompiled(options: c.Precompiled, piece: Piece) -> Piece:
    """Apply SentencePiece's compiled normalization rules in `options` to `piece`."""
    edits = compute_precompiled_edits(options.precompiled_charsmap, piece.text)
    return piece if edits is None else piece.rewrite(edits)


NORMALIZERS: dict[type, Callable[[Any, Piece], Piece]] = {
    c.NFD: apply_nfd,
    c.NFKD: apply_nfkd,
    c.NFC: apply_nfc,
    c.NFKC: apply_nfkc,
    c.Lowercase: apply_lowercase,
    c.StripAccents: strip_accents,
    c.Nmt: apply_nmt,
    c.ByteLevelNormalizer: apply_byte_level,
    c.BertNormalizer: apply_bert_normalizer,
    c.Strip: strip,
    c.Prepend: prepend,
    c.Replace: replace,
    c.Precompiled: apply_precompiled,
}
