"""Pre-tokenizers: split the normalized text into words, which the model tokenizes separately."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from tokspec.reference import unicode
from tokspec.reference.errors import ZeroFixedLengthError
from tokspec.reference.piece import Piece
from tokspec.reference.splitting import find_chars, find_pattern, split, split_at
from tokspec.tokenizer import byte_alphabet
from tokspec.tokenizer import components as c

BYTE_LEVEL_WORDS = c.Pattern(
    "Regex", r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
)


def apply_whitespace_split(_: c.WhitespaceSplit, piece: Piece) -> list[Piece]:
    return split_on_whitespace(piece)


def apply_whitespace(_: c.Whitespace, piece: Piece) -> list[Piece]:
    """Split `piece` into runs of word characters and runs of other non-whitespace characters."""
    return [
        run
        for word in split_on_whitespace(piece)
        for run in split(word, find_chars(unicode.WORD, word.text), "Contiguous")
    ]


def apply_bert_pre_tokenizer(_: c.BertPreTokenizer, piece: Piece) -> list[Piece]:
    """Split `piece` on whitespace, and isolate each punctuation character."""
    return [
        part
        for word in split_on_whitespace(piece)
        for part in split(word, find_chars(unicode.PUNCTUATION, word.text), "Isolated")
    ]


def split_on_whitespace(piece: Piece) -> list[Piece]:
    return split(piece, find_chars(unicode.WHITESPACE, piece.text), "Removed")


def split_punctuation(options: c.Punctuation, piece: Piece) -> list[Piece]:
    return split(piece, find_chars(unicode.PUNCTUATION, piece.text), options.behavior)


def split_digits(options: c.Digits, piece: Piece) -> list[Piece]:
    behavior: c.Behavior = "Isolated" if options.individual_digits else "Contiguous"
    return split(piece, find_chars(unicode.NUMERIC, piece.text), behavior)


def split_on_delimiter(options: c.CharDelimiterSplit, piece: Piece) -> list[Piece]:
    return split(piece, find_chars(options.delimiter, piece.text), "Removed")


def split_on_pattern(options: c.Split, piece: Piece) -> list[Piece]:
    return split(piece, find_pattern(options.pattern, piece.text), options.behavior, options.invert)


def split_fixed_length(options: c.FixedLength, piece: Piece) -> list[Piece]:
    if not options.length:
        raise ZeroFixedLengthError
    return split_at(piece, range(len(piece.text))[:: options.length])


def split_by_script(_: c.UnicodeScripts, piece: Piece) -> list[Piece]:
    """Split `piece` at each change of script.

    A character with no script joins the previous word. Quirk: at the start it is dropped.
    """
    scripted = [index for index, char in enumerate(piece.text) if get_script(char)]
    runs = groupby(scripted, key=lambda index: get_script(piece.text[index]))
    return split_at(piece, [next(run) for _, run in runs])


def get_script(char: str) -> str | None:
    """Return the Unicode script of `char` for UnicodeScripts: kana is Han, and a space has none."""
    script = unicode.SCRIPT[char]
    if script in ("Hiragana", "Katakana") or char == "\u30fc":
        return "Han"
    return None if char == " " else script


def apply_metaspace(options: c.Metaspace, piece: Piece) -> list[Piece]:
    """Replace the spaces of `piece` with the marker, then prepend and split as `options` say."""
    marker = options.replacement
    piece = piece.replace(find_chars(" ", piece.text), marker)
    at_start = piece.origin[0] == 0
    needs_prefix = options.prepend_scheme == "always" or (
        options.prepend_scheme == "first" and at_start
    )
    if needs_prefix and not piece.text.startswith(marker):
        piece = piece.prepend(marker)
    if options.split:
        return split(piece, find_chars(marker, piece.text), "MergedWithNext")
    return [piece]


def apply_byte_level(options: c.ByteLevel, piece: Piece) -> list[Piece]:
    """Return the words of `piece` in the byte-level alphabet, split by GPT-2's regex if enabled."""
    if options.add_prefix_space and not piece.text.startswith(" "):
        piece = piece.prepend(" ")
    matches = find_pattern(BYTE_LEVEL_WORDS, piece.text) if options.use_regex else []
    return [_encode_word_bytes(word) for word in split(piece, matches, "Isolated")]


def _encode_word_bytes(word: Piece) -> Piece:
    """Return `word` with its UTF-8 bytes written in the byte-level alphabet."""
    start, end = word.origin
    if start == end:  # quirk: a word made only of inserted text follows its own bytes
        return word.prepend(byte_alphabet.to_byte_level(word.text))
    return word.map(byte_alphabet.to_byte_level)


PRE_TOKENIZERS: dict[type, Callable[[Any, Piece], list[Piece]]] = {
    c.WhitespaceSplit: apply_whitespace_split,
    c.Whitespace: apply_whitespace,
    c.Punctuation: split_punctuation,
    c.BertPreTokenizer: apply_bert_pre_tokenizer,
    c.Digits: split_digits,
    c.CharDelimiterSplit: split_on_delimiter,
    c.Split: split_on_pattern,
    c.FixedLength: split_fixed_length,
    c.UnicodeScripts: split_by_script,
    c.Metaspace: apply_metaspace,
    c.ByteLevel: apply_byte_level,
}
