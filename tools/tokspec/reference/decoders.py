"""Decoders: each one turns a list of strings into another, and the last list is joined."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from tokspec.reference.errors import StripOutOfRangeError, check_size, translate_errors
from tokspec.reference.piece import Piece
from tokspec.reference.splitting import find_pattern
from tokspec.tokenizer import byte_alphabet
from tokspec.tokenizer import components as c
from tokspec.tokenizer.byte_alphabet import BYTE_TOKEN

CLEANUP = {
    " .": ".",
    " ?": "?",
    " !": "!",
    " ,": ",",
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
    " 's": "'s",
    " 've": "'ve",
    " 're": "'re",
}


@translate_errors()
def decode_step(tokens: list[str], step: c.Component) -> list[str]:
    """Return `tokens` after the decoder `step`, enforcing the size limit."""
    tokens = list(DECODERS[type(step)](step, tokens))
    check_size(sum(map(len, tokens)))
    return tokens


def decode_fuse(_: c.Fuse, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens` concatenated into one string."""
    yield "".join(tokens)


def decode_byte_level(_: c.ByteLevel, tokens: list[str]) -> Iterator[str]:
    """Yield the text of the byte-level `tokens`, with U+FFFD for each maximal invalid sequence."""
    yield b"".join(map(byte_alphabet.from_byte_level, tokens)).decode(errors="replace")


def decode_byte_fallback(_: c.ByteFallback, tokens: list[str]) -> Iterator[str]:
    """Decode the byte tokens in `tokens`. A run that is not UTF-8 gives one U+FFFD per byte."""
    for are_bytes, run in groupby(tokens, key=lambda token: bool(BYTE_TOKEN.fullmatch(token))):
        if not are_bytes:
            yield from run
            continue
        data = bytes(int(token[3:5], 16) for token in run)
        try:
            yield data.decode()
        except UnicodeDecodeError:
            yield from "\ufffd" * len(data)


def decode_metaspace(options: c.Metaspace, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens` with each `options.replacement` marker converted to a space.

    Quirk: unless `prepend_scheme` is "never", the first token loses every marker, not only the one
    that was prepended.
    """
    for index, token in enumerate(tokens):
        is_space = index or options.prepend_scheme == "never"
        yield token.replace(options.replacement, " " if is_space else "")


def decode_bpe(options: c.BPEDecoder, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens` with the end-of-word suffix replaced by a space, or removed in the last."""
    yield from (token.replace(options.suffix, " ") for token in tokens[:-1])
    yield from (token.replace(options.suffix, "") for token in tokens[-1:])


def decode_word_piece(options: c.WordPieceDecoder, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens`. Each but the first loses its continuation prefix, or else gains a space."""
    for index, token in enumerate(tokens):
        if index:
            continues = token.startswith(options.prefix)
            token = token.removeprefix(options.prefix) if continues else " " + token
        yield _apply_cleanup(token) if options.cleanup else token


def decode_ctc(options: c.CTC, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens` without consecutive repeats and pad tokens, with optional cleanup."""
    for token, _ in groupby(tokens):
        token = token.replace(options.pad_token, "")
        if options.cleanup:
            token = _apply_cleanup(token).replace(options.word_delimiter_token, " ")
        if token:
            yield token


def _apply_cleanup(token: str) -> str:
    """Return `token` without the spaces before punctuation and English contractions."""
    for old, new in CLEANUP.items():
        token = token.replace(old, new)
    return token


def decode_strip(options: c.StripDecoder, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens` without up to `start` leading and `stop` trailing `content` characters."""
    for token in tokens:
        start = len(token) - len(token.lstrip(options.content))
        end = len(token.rstrip(options.content))
        if not end and min(start, options.start) + options.stop > len(token):
            raise StripOutOfRangeError
        yield token[min(start, options.start) : max(end, len(token) - options.stop)]


def decode_replace(options: c.Replace, tokens: list[str]) -> Iterator[str]:
    """Yield `tokens` with each match of `options.pattern` replaced by `options.content`."""
    for token in tokens:
        yield (
            Piece.from_text(token)
            .replace(find_pattern(options.pattern, token), options.content)
            .text
        )


DECODERS: dict[type, Callable[[Any, list[str]], Iterator[str]]] = {
    c.Fuse: decode_fuse,
    c.ByteLevel: decode_byte_level,
    c.ByteFallback: decode_byte_fallback,
    c.Metaspace: decode_metaspace,
    c.BPEDecoder: decode_bpe,
    c.WordPieceDecoder: decode_word_piece,
    c.CTC: decode_ctc,
    c.StripDecoder: decode_strip,
    c.Replace: decode_replace,
}
