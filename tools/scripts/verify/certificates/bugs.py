"""Typical bugs of tokenizer ports. Each changes the ids of some real model."""

import unicodedata
import zlib
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import islice, product
from string import ascii_lowercase
from typing import Any
from unittest import mock

import msgspec
from msgspec.structs import replace

from scripts.verify.certificates.injection import (
    Bug,
    Document,
    PatchFactory,
    patch_parsed_file,
    reject_files,
    wrap_attribute,
)
from tokspec.reference import Tokenizer, normalizers, pre_tokenizers, precompiled, unicode
from tokspec.reference.encoding import Encoding
from tokspec.reference.lexicon import Lexicon
from tokspec.reference.models.base import ModelToken
from tokspec.reference.models.bpe import BPE
from tokspec.reference.models.unigram import Unigram
from tokspec.reference.models.words import WordPiece
from tokspec.reference.piece import Piece
from tokspec.tokenizer import components as c

RARE_WORDS = "Привет 你好世界 ευχαριστώ ありがとう 龘 Schmetterling спасибо ขอบคุณ 🦩 ¶ 틀"
PROSE = "Internationalization, notwithstanding, uncharacteristically overwhelmed everyone. "


def _iter_components(value: Any, kind: str) -> Iterator[Document]:
    """Yield the components of type `kind` in the JSON `value`."""
    if isinstance(value, dict) and value.get("type") == kind:
        yield value
    for key in ("normalizer", "pre_tokenizer", "normalizers", "pretokenizers"):
        inner = value.get(key) or []
        for member in inner if isinstance(inner, list) else [inner]:
            yield from _iter_components(member, kind)


def _transform_components(value: Any, kind: type, transform: Callable[[Any], Any]) -> Any:
    """Return `value` with `transform` applied to each component of `kind`, in Sequences too."""
    if isinstance(value, kind):
        return transform(value)
    if isinstance(value, c.AnySequence):
        (members,) = msgspec.structs.astuple(value)
        return type(value)(
            tuple(_transform_components(member, kind, transform) for member in members)
        )
    return value


def patch_components(kind: type, transform: Callable[[Any], Any]) -> PatchFactory:
    """Return a patch that applies `transform` to each normalizer, pre-tokenizer or model of
    `kind`.
    """
    slots = ("normalizer", "pre_tokenizer", "model")
    return patch_parsed_file(
        lambda _, file: replace(
            file, **{s: _transform_components(getattr(file, s), kind, transform) for s in slots}
        )
    )


def override_options(kind: type, **options: Any) -> PatchFactory:
    """Return a patch that forces `options` on each component of type `kind`."""
    return patch_components(kind, lambda component: replace(component, **options))


def patch_added_tokens(transform: Callable[[c.AddedToken], c.AddedToken]) -> PatchFactory:
    """Return a patch that applies `transform` to each added token when a file is loaded."""
    return patch_parsed_file(
        lambda _, f: replace(f, added_tokens=tuple(map(transform, f.added_tokens)))
    )


def limit_added_tokens(count: int) -> PatchFactory:
    """Return a patch that keeps only the first `count` added tokens of a file."""
    return patch_parsed_file(lambda _, file: replace(file, added_tokens=file.added_tokens[:count]))


def rewrite_patterns(*edits: tuple[str, str]) -> PatchFactory:
    """Return a patch that applies the (old, new) replacements `edits` to pre-tokenizer patterns."""

    def find(original: Any, pattern: c.Pattern, text: str) -> Any:
        source = pattern.text
        for old, new in edits:
            source = source.replace(old, new)
        return original(c.Pattern(pattern.kind, source), text)

    return wrap_attribute(pre_tokenizers, "find_pattern", find)


def patch_character_classes(substitute: Callable[[str], str]) -> PatchFactory:
    """Return a patch that matches patterns against `substitute(char)` instead of each character."""
    return wrap_attribute(
        pre_tokenizers,
        "find_pattern",
        lambda find, regex, text: find(regex, "".join(map(substitute, text))),
    )


def patch_texts(transform: Callable[[str], str]) -> PatchFactory:
    """Return a patch that applies `transform` to each text before it is tokenized."""
    return wrap_attribute(
        Tokenizer,
        "tokenize",
        lambda f, self, text, *arguments: f(self, transform(text), *arguments),
    )


def patch_ids(transform: Callable[[list[int]], list[int]]) -> PatchFactory:
    """Return a patch that applies `transform` to the token ids of each text."""

    def tokenize(original: Any, *arguments: Any) -> Encoding:
        encoding: Encoding = original(*arguments)
        return replace(encoding, ids=transform(encoding.ids))

    return wrap_attribute(Tokenizer, "tokenize", tokenize)


def chunk_texts(size: int) -> PatchFactory:
    """Return a patch that tokenizes a text in separate chunks of `size` characters."""

    def tokenize(original: Any, self: Tokenizer, text: str, *arguments: Any) -> Encoding:
        starts = range(0, len(text) or 1, size)
        return Encoding.chain(
            original(self, text[start : start + size], *arguments) for start in starts
        )

    return wrap_attribute(Tokenizer, "tokenize", tokenize)


def chunk_words(size: int) -> PatchFactory:
    """Return a patch that splits each word, except added tokens, every `size` characters."""

    def split_word(word: Piece) -> list[Piece]:
        starts = range(0, len(word.text), size)
        return [
            part
            for start in starts
            for part in word.slice(start, min(start + size, len(word.text)))
        ]

    def split_words(original: Any, *arguments: Any) -> list[Piece]:
        unsplit = original(*arguments)
        return [
            p for word in unsplit for p in (split_word(word) if word.added_id is None else [word])
        ]

    return wrap_attribute(Tokenizer, "split_into_words", split_words)


def inject_word_cache(key: Callable[[str], Hashable], slots: int = 2**62) -> PatchFactory:
    """Return a patch that caches words by `key`. Past `slots` entries, eviction leaves a stale
    key.
    """

    def get_tokens(original: Any, self: Tokenizer, word: Piece, *arguments: Any) -> Any:
        indexes, entries = vars(self).setdefault("cache", ({}, {}))
        if (name := (key(word.text), word.added_id)) not in indexes:
            indexes[name] = len(indexes) % slots
            entries[indexes[name]] = list(original(self, word, *arguments))
        return entries[indexes[name]]

    return wrap_attribute(Tokenizer, "_iter_word_tokens", get_tokens)


def _encode_cached_by_text(encode: Any, self: Tokenizer, text: str, *arguments: Any) -> Any:
    """Return the first result of `encode` for `text`, wrongly ignoring the other `arguments`."""
    return vars(self).setdefault("results", {}).setdefault(text, encode(self, text, *arguments))


def _hash_times_31(word: str) -> int:
    return sum(ord(char) * pow(31, power, 2**32) for power, char in enumerate(word[::-1])) % 2**32


def _drop_prototype_members(tokens: Any, self: Tokenizer, word: Piece, *arguments: Any) -> Any:
    """Return `tokens` of `word`, or none if it names a JavaScript `Object.prototype` member."""
    is_member = word.text in ("constructor", "toString", "valueOf")
    return [] if is_member else tokens(self, word, *arguments)


def _find_greedy_path(_: Any, model: Unigram, word: str) -> list[tuple[int, str]]:
    """Return the (id, piece) pairs of `word` by longest match instead of by Unigram score."""
    path, start = [], 0
    while start < len(word):
        end = max(model.lexicon.find_match_ends(word, start), default=start + 1)
        path.append((model.vocab.get(word[start:end], model.options.unk_id or 0), word[start:end]))
        start = end
    return path


def _tokenize_with_byte_limit(tokenize: Any, model: WordPiece, word: str) -> list[ModelToken]:
    """Tokenize `word`, wrongly counting `max_input_chars_per_word` in UTF-8 bytes."""
    if len(word.encode()) <= model.options.max_input_chars_per_word:
        return list(tokenize(model, word))
    return [ModelToken(model.vocab[model.options.unk_token], word, 0, len(word.encode()))]


def patch_merges(transform: Callable[[Any, BPE], Any]) -> PatchFactory:
    """Return a patch that passes each BPE merge through `transform`; None disables the merge."""
    return wrap_attribute(
        BPE, "find_merge", lambda f, bpe, *ids: (m := f(bpe, *ids)) and transform(m, bpe)
    )


def _generate_distinct_words(count: int) -> str:
    return " ".join(map("".join, islice(product(ascii_lowercase, repeat=4), count)))


def _is_new(char: str) -> bool:
    """Return whether `char` is in one of two blocks that Unicode 15 and 16 added."""
    return "\U00011f00" <= char <= "\U00011f5f" or "\U00010d40" <= char <= "\U00010d8f"


FORMS = {
    "requires model.type": reject_files(lambda d: "type" not in d["model"]),
    "requires use_regex": reject_files(
        lambda d: any("use_regex" not in b for b in _iter_components(d, "ByteLevel"))
    ),
    "requires byte_fallback": reject_files(
        lambda d: "merges" in d["model"] and "byte_fallback" not in d["model"]
    ),
    "requires ignore_merges": reject_files(
        lambda d: "merges" in d["model"] and "ignore_merges" not in d["model"]
    ),
    "requires prepend_scheme": reject_files(
        lambda d: any("prepend_scheme" not in m for m in _iter_components(d, "Metaspace"))
    ),
    "requires a post-processor": reject_files(lambda d: not d.get("post_processor")),
    "refuses str_rep": reject_files(
        lambda d: any("str_rep" in m for m in _iter_components(d, "Metaspace"))
    ),
    "refuses an empty suffix": reject_files(lambda d: d["model"].get("end_of_word_suffix") == ""),
    "refuses an empty normalizer": reject_files(
        lambda d: (d.get("normalizer") or {}).get("normalizers") == []
    ),
    "refuses merges as pairs": reject_files(
        lambda d: list in map(type, d["model"].get("merges", [])[:1])
    ),
    "refuses merges as strings": reject_files(
        lambda d: str in map(type, d["model"].get("merges", [])[:1])
    ),
    "refuses a second Split": reject_files(lambda d: len(list(_iter_components(d, "Split"))) > 1),
    "refuses a charsmap over 64 kB": reject_files(
        lambda d: any(
            len(p["precompiled_charsmap"]) > 90_000 for p in _iter_components(d, "Precompiled")
        )
    ),
}

SIZE = {
    "keeps ids in 16 bits": Bug(
        patch_ids(lambda ids: [i % 2**16 for i in ids]), (RARE_WORDS,), "scale.large_vocabulary"
    ),
    "keeps ids in 15 bits": Bug(
        patch_ids(lambda ids: [i % 2**15 for i in ids]), (RARE_WORDS,), "scale.large_vocabulary"
    ),
    "keeps ids in 17 bits": Bug(
        patch_ids(lambda ids: [i % 2**17 for i in ids]), (RARE_WORDS,), "scale.large_vocabulary"
    ),
    "keeps ids in 18 bits": Bug(
        patch_ids(lambda ids: [i % 2**18 for i in ids]),
        ("<image_soft_token>",),
        "scale.large_vocabulary",
    ),
    "keeps ranks in 16 bits": Bug(
        patch_merges(lambda m, _: replace(m, rank=m.rank % 2**16)),
        (RARE_WORDS, PROSE),
        "scale.large_vocabulary",
    ),
    "merges nothing past 32 characters": Bug(
        patch_merges(lambda merge, bpe: merge if len(bpe.texts[merge.result]) <= 32 else None),
        ("-" * 64,),
        "scale.long_tokens",
    ),
    "looks up no token past 12 characters": Bug(
        wrap_attribute(
            Lexicon,
            "find_match_ends",
            lambda f, self, text, start, *p: [
                e for e in f(self, text, start, *p) if e - start <= 12
            ],
        ),
        ("international responsibility <|endoftext|> <start_of_turn>",),
        "scale.long_tokens",
    ),
    "keeps 256 added tokens": Bug(
        limit_added_tokens(256), ("<|30.00|><unused999><|EOT|>",), "scale.added_tokens"
    ),
    "keeps 4,096 added tokens": Bug(
        limit_added_tokens(4096), ("<unused6000>",), "scale.added_tokens"
    ),
    "cuts texts at 4,096 characters": Bug(chunk_texts(4096), (PROSE * 200,), "scale.long_text"),
    "cuts texts at 65,536 characters": Bug(chunk_texts(2**16), (PROSE * 801,), "scale.long_text"),
    "cuts words at 256 characters": Bug(
        chunk_words(256), ("international" * 90,), "scale.long_word"
    ),
    "cuts words at 10,000 characters": Bug(
        chunk_words(10_000), ("international" * 800,), "scale.long_word"
    ),
}

STATE = {
    "caches words in lower case": Bug(
        inject_word_cache(str.lower), ("the", "The"), "state.cache_keys"
    ),
    "caches words by their start": Bug(
        inject_word_cache(lambda w: w[:32]), ("ab" * 20 + "c", "ab" * 20 + "d"), "state.cache_keys"
    ),
    "caches words by Java's hash": Bug(
        inject_word_cache(_hash_times_31), ("Aa", "BB"), "state.cache_keys"
    ),
    "caches words by CRC-32": Bug(
        inject_word_cache(lambda w: zlib.crc32(w.encode())),
        ("plumless", "buckeroo"),
        "state.cache_keys",
    ),
    "evicts wrongly after 10,000 words": Bug(
        inject_word_cache(str, 10_000),
        (_generate_distinct_words(10_100) + " aaab",),
        "scale.long_text",
    ),
    "caches results by the text alone": Bug(
        wrap_attribute(Tokenizer, "encode", _encode_cached_by_text),
        likely_feature="state.repeated_requests",
    ),
}

PLATFORM = {
    "keeps words in a JavaScript {}": Bug(
        wrap_attribute(Tokenizer, "_iter_word_tokens", _drop_prototype_members), ("constructor",)
    ),
    "drops a byte order mark": Bug(
        patch_texts(lambda text: text.removeprefix("\ufeff")), ("\ufeffa",)
    ),
    "ends a text at NUL": Bug(patch_texts(lambda text: text.partition("\0")[0]), ("a\0b",)),
    "reads CR LF as LF": Bug(patch_texts(lambda text: text.replace("\r\n", "\n")), ("a\r\nb",)),
    "has JavaScript's \\s": Bug(
        patch_character_classes(lambda char: {"\x85": "\0", "\ufeff": "\t"}.get(char, char)),
        ("\x85's \ufeff's",),
    ),
    "has Python's \\s": Bug(
        patch_character_classes(lambda char: "\t" if "\x1c" <= char <= "\x1f" else char),
        ("\x1f's",),
    ),
    "has Unicode 14's letters": Bug(
        patch_character_classes(lambda char: "\0" if _is_new(char) else char),
        ("\U00011f04's",),
        "unicode.class_versions",
    ),
    "classes UTF-16 units": Bug(
        patch_character_classes(lambda char: "\0" if char > "\uffff" else char), ("\U00010428's",)
    ),
    "has only decimal digits": Bug(rewrite_patterns((r"\p{N}", r"\p{Nd}")), ("²'s ½'s",)),
    "counts marks as letters": Bug(
        patch_character_classes(lambda char: "a" if unicodedata.combining(char) else char),
        ("e\u0301's",),
    ),
    "has no (?i:": Bug(rewrite_patterns(("(?i:", "(?:")), ("IT'SELF WE'REALLY O'TOOLE",)),
    "has no look-ahead": Bug(rewrite_patterns((r"\s+(?!\S)|", "")), ("a   b",)),
    "normalizes by NFKC for a charsmap": Bug(
        patch_components(c.Precompiled, lambda _: c.NFKC()), ("a\u200db\ufeffc",)
    ),
    "applies a charsmap to characters": Bug(
        wrap_attribute(precompiled, "split_graphemes", lambda _, text: text), ("cafe\u0301",)
    ),
    "has no ASCII symbols in BERT's punctuation": Bug(
        partial(
            mock.patch.object,
            unicode,
            "PUNCTUATION",
            {ch for ch in map(chr, range(2**16)) if unicodedata.category(ch)[0] == "P"},
        ),
        ("a+b=c$d",),
    ),
    "takes kana for Chinese": Bug(
        wrap_attribute(
            normalizers, "_is_chinese", lambda f, char: f(char) or "\u3040" <= char <= "\u30ff"
        ),
        ("ありがとう",),
    ),
}

OPTIONS = {
    "ignores ignore_merges": Bug(
        override_options(c.BPE, ignore_merges=False), (" việc nhiều Việt",)
    ),
    "ignores byte_fallback": Bug(override_options(c.BPE, byte_fallback=False), ("\U0010fffd",)),
    "ignores end_of_word_suffix": Bug(override_options(c.BPE, end_of_word_suffix=None)),
    "skips merges that start with #": Bug(
        patch_merges(lambda m, bpe: None if bpe.texts[m.result][0] == "#" else m), ("####",)
    ),
    "ranks merges by their result's id": Bug(
        patch_merges(lambda m, _: replace(m, rank=m.result)), ("a" + " " * 37 + "b\n\n\n", PROSE)
    ),
    "ignores lstrip": Bug(
        patch_added_tokens(lambda token: replace(token, lstrip=False)), ("a <mask> [MASK]",)
    ),
    "ignores rstrip": Bug(
        patch_added_tokens(lambda token: replace(token, rstrip=False)), ("a</s>  b",)
    ),
    "ignores normalized": Bug(
        patch_added_tokens(lambda token: replace(token, normalized=False)),
        ("<|STARTOFTEXT|> <UNK>",),
    ),
    "ignores NFC": Bug(
        patch_components(c.NFC, lambda _: c.Replace(c.Pattern("String", "a"), "a")), ("cafe\u0301",)
    ),
    "reads NFC as NFKC": Bug(patch_components(c.NFC, lambda _: c.NFKC()), ("ﬁ ²",)),
    "reads a null strip_accents as false": Bug(
        override_options(c.BertNormalizer, strip_accents=False), ("café",)
    ),
    "always lowercases for BERT": Bug(override_options(c.BertNormalizer, lowercase=True)),
    "has no limit on a WordPiece word": Bug(
        override_options(c.WordPiece, max_input_chars_per_word=10**6), ("a" * 101,)
    ),
    "counts a WordPiece word in bytes": Bug(
        wrap_attribute(WordPiece, "tokenize", _tokenize_with_byte_limit), ("ж" * 60,)
    ),
    "takes Unigram's longest piece": Bug(
        wrap_attribute(Unigram, "_find_best_path", _find_greedy_path), (PROSE,)
    ),
    "does not fuse unknown characters": Bug(
        wrap_attribute(Unigram, "_fuse_unknown", lambda _, __, path: [text for _, text in path]),
        ("\U0010fffd\U0010fffd",),
    ),
}

BUGS = {name: Bug(plant) for name, plant in FORMS.items()} | SIZE | STATE | PLATFORM | OPTIONS
