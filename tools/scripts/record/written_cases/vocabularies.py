"""Generated vocabularies. Each returns the tokens to append, and may append merges to the model."""

import re
import unicodedata
import zlib
from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise, product
from string import ascii_letters, digits
from typing import Any

from tokspec.tokenizer import byte_alphabet

Model = dict[str, Any]
Merge = tuple[str, str]

MAX_PIECE_LENGTH = 24  # characters; keeps the vocabulary for a long text small
SHORT_PIECE_LENGTH = 3  # so that most words take several tokens, as in a real model
# The rest is left to byte fallback or the unknown token: controls, Hangul, symbols and emoji.
_COMMON = re.compile("[ -~\u00a1-\u0e7f\u2581\u3001-\u9fff]+")
BYTE_ALPHABET = [byte_alphabet.BYTE_TO_CHAR[byte] for byte in range(256)]


def _get_merge_pairs(model: Model) -> list[Merge]:
    merges = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
    return [(left, right) for left, right in merges]


def _derive_from_merges(model: Model, _: list[str]) -> list[str]:
    """Return the tokens that the merges of `model` need: base parts, then merge results."""
    merges = _get_merge_pairs(model)
    prefix = model.get("continuing_subword_prefix") or ""
    merged = [left + right.removeprefix(prefix) for left, right in merges]
    return [part for merge in merges for part in merge if part not in merged] + merged


def _generate_byte_pieces(
    model: Model, texts: list[str], max_length: int = MAX_PIECE_LENGTH
) -> list[str]:
    """Return byte-level tokens for substrings of `texts`, adding their merges to `model`."""
    encode_bytes = byte_alphabet.to_byte_level
    texts = [" " + text for text in texts]
    characters = sorted({encode_bytes(character) for text in texts for character in text})
    starts = [character[:length] for character in characters for length in (2, 3, 4)]
    return _merge_into_one(
        model, starts + [encode_bytes(piece) for piece in _list_substrings(texts, max_length)]
    )


def _generate_spaced_pieces(model: Model, texts: list[str]) -> list[str]:
    """Return tokens for substrings of `texts`, with `▁` for space, adding merges to `model`."""
    return _merge_into_one(model, _list_substrings(_apply_metaspace(texts)))


def _generate_short_spaced_pieces(model: Model, texts: list[str]) -> list[str]:
    """Return tokens for short substrings of `texts`, with `▁` for space; add their merges."""
    return _merge_into_one(model, _list_short_pieces(texts))


def _generate_word_ends(model: Model, _: list[str]) -> list[str]:
    """Return each byte-level character followed by the `end_of_word_suffix` of `model`."""
    return [letter + model["end_of_word_suffix"] for letter in BYTE_ALPHABET]


def _generate_word_pieces(_: Model, texts: list[str]) -> list[str]:
    """Return each character of `texts` as a word start and a continuation, to expose word
    starts.
    """
    text = "".join(texts)
    characters = sorted(set(text + unicodedata.normalize("NFD", text.lower())) - {" "})
    return characters + ["##" + character for character in characters]


def generate_scored_pieces(texts: list[str], known: set[str]) -> list[list[str | float]]:
    """Return short Unigram pieces not in `known`, with scores that are exact in binary floating
    point.
    """
    return [
        [piece, -4 - zlib.crc32(piece.encode("utf-8")) % 1024 / 128]
        for piece in _list_short_pieces(texts)
        if piece not in known
    ]


def _list_short_pieces(texts: list[str]) -> list[str]:
    """Return the short substrings of common characters in `texts`, with `▁` for space."""
    runs = [run for text in _apply_metaspace(texts) for run in _COMMON.findall(text)]
    return _list_substrings(runs, SHORT_PIECE_LENGTH)


def _apply_metaspace(texts: list[str]) -> list[str]:
    return ["▁" + text.replace(" ", "▁") for text in texts]


def _list_substrings(texts: list[str], max_length: int = MAX_PIECE_LENGTH) -> list[str]:
    substrings = {
        text[start : start + length]
        for text in texts
        for start in range(len(text))
        for length in range(1, max_length + 1)
    }
    return sorted(substrings, key=lambda piece: (len(piece), piece))


def _merge_into_one(model: Model, pieces: list[str]) -> list[str]:
    """Add the merges that make each piece one token, so that every boundary shows in the ids.

    Pieces come shortest first. All that a piece contains is then one token already, so the merges
    so far leave at most two parts of it, and one more merge joins them.
    """
    ranks = {merge: rank for rank, merge in enumerate(_get_merge_pairs(model))}
    for piece in pieces:
        parts = _apply_merges(piece, ranks)
        if len(parts) == 2:
            ranks[parts[0], parts[1]] = len(ranks)
    model["merges"] = [f"{left} {right}" for left, right in ranks]
    return sorted(set("".join(pieces))) + [left + right for left, right in ranks]


def convert_merges_to_pairs(model: Model) -> None:
    model["merges"] = list(map(list, _get_merge_pairs(model)))


def collect_characters(texts: list[str]) -> list[str]:
    """Return printable ASCII and the characters of `texts` in every normalization form."""
    text = "".join(texts)
    forms = (unicodedata.ucd_3_2_0.normalize(form, text) for form in ("NFKC", "NFD"))
    return sorted(set(text).union(*forms, map(chr, range(0x21, 0x7F)), "▁") - {" "})


def add_words(model: Model, words: list[str], vocab_size: int = 0) -> None:
    """Add `words` to `model`, after as many filler tokens as make `vocab_size` entries in all."""
    start = len(model["vocab"])
    _append_words(model, words)
    vocab = model["vocab"]
    if (filler_count := vocab_size - len(vocab)) <= 0:
        return
    fillers = _generate_fillers(filler_count, set("".join(words)))
    if isinstance(vocab, list):
        vocab[start:start] = [[token, -9.0] for token in fillers]
    else:
        tokens = list(vocab)
        tokens[start:start] = fillers
        model["vocab"] = {token: id_ for id_, token in enumerate(tokens)}


def _generate_fillers(count: int, used_characters: set[str]) -> list[str]:
    """Return `count` tokens of three characters, each with one that is not in `used_characters`."""
    strings = map("".join, product(ascii_letters + digits + "+-.=", repeat=3))
    return list(islice((s for s in strings if not used_characters.issuperset(s)), count))


def _append_words(model: Model, words: list[str]) -> None:
    """Make each word a token, in the way of the model. A leading space marks a word's start."""
    vocab = model["vocab"]
    if isinstance(vocab, list):
        pieces = dict.fromkeys(word.replace(" ", "▁") for word in words)
        known = {piece for piece, _ in vocab}
        vocab += [[p, -4 - zlib.crc32(p.encode()) % 32 / 4] for p in pieces if p not in known]
        return
    if "merges" not in model:
        tokens = [token for word in words for token in _get_word_piece_forms(word)]
    elif model.get("byte_fallback"):
        tokens = _merge_fully(model, [word.replace(" ", "▁") for word in words])
    else:
        tokens = _merge_fully(model, list(map(byte_alphabet.to_byte_level, words)))
    for token in tokens:
        vocab.setdefault(token, len(vocab))


def _get_word_piece_forms(word: str) -> list[str]:
    """Return the WordPiece tokens for `word`. Short strings are numerous, so they get only one
    form.
    """
    if word.startswith(" "):
        return [word[1:]]
    forms = [word, "##" + word]
    return (
        [forms[zlib.crc32(word.encode()) % 4 == 0]]
        if 1 < len(word) <= SHORT_PIECE_LENGTH
        else forms
    )


def _merge_fully(model: Model, pieces: list[str]) -> list[str]:
    """Add merges until each piece is one token. As after training, each token encodes to itself."""
    ranks = {merge: rank for rank, merge in enumerate(_get_merge_pairs(model))}
    for piece in pieces:
        while len(parts := _apply_merges(piece, ranks)) > 1:
            ranks[min(pairwise(parts), key=lambda pair: len("".join(pair)))] = len(ranks)
    model["merges"] = [f"{left} {right}" for left, right in ranks]
    return sorted(set("".join(pieces))) + [left + right for left, right in ranks]


def _generate_class_probes(model: Model, _: list[str]) -> list[str]:
    """Add merges of a letter, a digit, a symbol and a space with every possible first byte."""
    firsts = [BYTE_ALPHABET[byte] for byte in (*range(0x80), *range(0xC2, 0xF5))]
    suffixes = dict.fromkeys(("", model.get("end_of_word_suffix") or ""))
    merges = [(left, first + end) for left in "a1!Ġ" for first in firsts for end in suffixes]
    model["merges"] = [f"{left} {right}" for left, right in merges]
    return [left + right for left, right in merges]


def _apply_merges(piece: str, ranks: dict[Merge, int]) -> list[str]:
    """Return the tokens of `piece` after BPE with the merge priorities `ranks`."""
    parts = list(piece)
    while candidates := [
        (ranks[pair], index) for index, pair in enumerate(pairwise(parts)) if pair in ranks
    ]:
        _, index = min(candidates)
        parts[index : index + 2] = [parts[index] + parts[index + 1]]
    return parts


VOCABULARIES: dict[str, Callable[[Model, list[str]], list[str]]] = {
    "bytes": lambda *_: BYTE_ALPHABET,
    "byte-tokens": lambda *_: [f"<0x{byte:02X}>" for byte in range(256)],
    "merges": _derive_from_merges,
    "byte-pieces": _generate_byte_pieces,
    "short-byte-pieces": partial(_generate_byte_pieces, max_length=SHORT_PIECE_LENGTH),
    "spaced-pieces": _generate_spaced_pieces,
    "short-spaced-pieces": _generate_short_spaced_pieces,
    "word-ends": _generate_word_ends,
    "word-pieces": _generate_word_pieces,
    "ascii": lambda *_: collect_characters([]),
    "ascii-word-pieces": lambda model, _: _generate_word_pieces(model, collect_characters([])),
    "class-probes": _generate_class_probes,
}
