"""The vocabularies and texts of groups that are too large to write. Each has a fixed seed."""

import unicodedata
import zlib
from collections.abc import Callable, Iterator
from itertools import product
from random import Random
from string import ascii_letters, ascii_lowercase
from typing import NamedTuple

from msgspec.structs import replace

from scripts.record.written_cases.documents import Decode, Encode, Patch, WrittenGroup
from tokspec.comparison.sweeps import iter_category_runs, iter_probe_texts

# Frozen in every Python, so that a new Python records the same files.
_UNICODE = unicodedata.ucd_3_2_0
_16_BITS = 2**16


class GeneratedGroup(NamedTuple):
    patch: Patch
    encode: dict[str, str | Encode]
    decoded: tuple[str, ...] = ()  # the cases whose ids are decoded too


def apply_generator(written: WrittenGroup) -> WrittenGroup:
    """Return `written` plus the vocabulary and cases that its `generate` key requests, if any."""
    if written.generate is None:
        return written
    name, size = written.generate
    generated = GENERATORS[name](size, Random(name))
    decodes = {
        f"{case}-decoded": Decode(text=str(generated.encode[case])) for case in generated.decoded
    }
    return replace(
        written,
        set=generated.patch | written.set,
        encode=generated.encode | written.encode,
        decode={**decodes, **written.decode},
    )


def _generate_strings(alphabet: str, length: int, rng: Random) -> list[str]:
    """Return every string of `length` characters over `alphabet`, shuffled."""
    strings = list(map("".join, product(alphabet, repeat=length)))
    rng.shuffle(strings)
    return strings


def _generate_word(alphabet: str, length: int, rng: Random) -> str:
    return "".join(rng.choices(alphabet, k=length))


def generate_large_vocabulary(size: int, rng: Random) -> GeneratedGroup:
    """Generate `size` short tokens, then longer tokens merged from the last of them."""
    alphabet = ascii_letters[:41]
    short = [*_generate_strings(alphabet, 2, rng), *_generate_strings(alphabet, 3, rng)][:size]
    late = short[_16_BITS - 500 :]
    joined = ["".join(rng.sample(late, 2)) for _ in range(150)]
    after_others = (_generate_word(alphabet, rng.randint(1, 2), rng) + token for token in late * 2)
    anywhere = (_generate_word(alphabet, rng.randint(2, 9), rng) for _ in range(400))
    return GeneratedGroup(
        {"words": short + joined},
        {
            "last-short-token": short[-1],
            "late-tokens": " ".join(late),
            "late-tokens-joined": " ".join(joined),
            "late-tokens-inside-words": " ".join(after_others),
            "tokens-from-anywhere": " ".join(anywhere),
        },
        ("late-tokens-joined",),
    )


def generate_long_tokens(max_length: int, rng: Random) -> GeneratedGroup:
    """Generate tokens of up to `max_length` repeated letters, two varied ones, and their texts."""
    lengths = [length for length in (17, 33, 64, 129, 257, 512) if length <= max_length]
    words = {f"{length}-letters": "x" * length for length in lengths}
    words["varied-letters"] = _generate_word("abcdefgh", 48, rng)
    words["three-byte-letters"] = _generate_word("กขคงจฉ", 32, rng)
    among_others = {f"{name}-in-a-sentence": f"a {word} {word}b" for name, word in words.items()}
    return GeneratedGroup(
        {"words": [form for word in words.values() for form in (word, " " + word)]},
        {**words, **among_others},
        ("three-byte-letters-in-a-sentence", f"{max_length}-letters"),
    )


def generate_many_added_tokens(count: int, rng: Random) -> GeneratedGroup:
    """Generate `count` added tokens, not sorted by length, some of which are prefixes of others."""
    tokens = [f"<u{number}>" if number % 2 else f"@{number}" for number in range(count)]
    sampled = [*tokens[:: count // 100], *rng.sample(tokens, 200)]
    entries = [{"content": token, "special": token.endswith("3>")} for token in tokens]
    return GeneratedGroup(
        {"added": entries},
        {
            "last": f"a{tokens[-1]}b",
            "side-by-side": "".join(sampled),
            "between-words": " a ".join(sampled[::4]),
            "near-misses": f"<u{count + 1}> <u2> @{count * 10} <u1",
        },
        ("side-by-side",),
    )


def generate_long_text(word_count: int, rng: Random) -> GeneratedGroup:
    """Generate `word_count` distinct words followed by repeats, to fill any word cache."""
    alphabet = ascii_letters[:41]
    words = _generate_strings(alphabet, 3, rng)[:word_count]
    early = " ".join(words[:200])
    # Two tokens per word keep the golden file small.
    tokens = [*(f" {letter}" for letter in alphabet), *_generate_strings(alphabet, 2, rng)]
    return GeneratedGroup(
        {"words": tokens},
        {
            "early-words": early,
            "whole": " ".join([*words, *words[:: word_count // 500]]),
            "early-words-again": early,
        },
    )


def generate_long_tokens_text(length: int, rng: Random) -> GeneratedGroup:
    """Generate a text in which nearly every position is inside a token, to expose chunking."""
    alphabet = "abcdefghéñжกขค\U00010428"
    words = [" " + _generate_word(alphabet[:8], rng.randint(10, 24), rng) for _ in range(12)]
    words.append(" " + alphabet)
    text = "".join(rng.choices(words, k=length // 10))[:length]
    # Characters outside the vocabulary become byte tokens, which a chunking decoder may split.
    return GeneratedGroup(
        {"words": [*alphabet, *words]},
        {"whole": text, "rare-characters": _generate_word("a한\U0001f600", 2_000, rng)},
        ("whole", "rare-characters"),
    )


def generate_long_word(length: int, rng: Random) -> GeneratedGroup:
    """Generate texts without spaces of 300, 5,000 and `length` letters, and their tokens."""
    parts = [_generate_word("abcdefgh", size, rng) for size in (7, 11, 13, 17)]
    word = "".join(rng.choices(parts, k=length))
    sizes = {f"{size}-letters": word[:size] for size in (300, 5_000, length)}
    return GeneratedGroup({"words": parts}, {**sizes})


def _create_polynomial_hash(start: int, factor: int) -> Callable[[bytes], int]:
    def compute_hash(data: bytes) -> int:
        value = start
        for byte in data:
            value = (value * factor + byte) % 2**32
        return value

    return compute_hash


def _hash_fnv_1a(data: bytes) -> int:
    value = 0x811C9DC5
    for byte in data:
        value = (value ^ byte) * 0x01000193 % 2**32
    return value


HASHES = {
    "times-31": _create_polynomial_hash(0, 31),
    "times-33": _create_polynomial_hash(5381, 33),
    "fnv-1a": _hash_fnv_1a,
    "crc-32": zlib.crc32,
}


def _find_collision(hash_function: Callable[[bytes], int], marker: str, rng: Random) -> str:
    """Return two space-prefixed words of equal length whose hashes collide when prefixed by
    `marker`.
    """
    seen: dict[int, str] = {}
    while True:
        word = _generate_word(ascii_lowercase, 8, rng)
        if (previous := seen.setdefault(hash_function((marker + word).encode()), word)) != word:
            return f" {previous} {word}"


def generate_colliding_words(length: int, rng: Random) -> GeneratedGroup:
    """Generate words that collide in a cache with a weak key."""
    half = _generate_word(ascii_lowercase, length // 2, rng)
    collisions = {
        f"same-{name}-hash": "a"
        + "".join(_find_collision(hash_function, m, rng) for m in ("", *" Ġ▁"))
        for name, hash_function in HASHES.items()
    }
    # Where nothing splits a text, the whole of it is the key.
    pairs = {name: text.split()[1:3] for name, text in collisions.items()}
    pairs["same-start"] = [f"{half}{half}a", f"{half}{half}b"]
    single_words = {
        f"{name}-alone-{n}": word for name in pairs for n, word in enumerate(pairs[name], 1)
    }
    return GeneratedGroup(
        {"words": [*"šéè", "ab", "bc", " a"]},
        {
            "same-start": f"a {half}{half}a {half}{half}b",
            "same-end": f"a a{half}{half} b{half}{half}",
            "same-but-for-the-middle": f"a {half}a{half} {half}b{half}",
            "same-letters": "a abc cba bca",
            "same-but-for-case": "a abc Abc ABC",
            "same-low-bytes": "a ab šb",
            "same-first-bytes": "a aé aè",
            "same-but-for-a-space": "abc abc",
            **collisions,
            **single_words,
            "lower-case-alone": "abc",
            "upper-case-alone": "ABC",
        },
    )


def _filter_stable_characters(run: list[str]) -> list[str]:
    """Return the characters of `run` whose category is unchanged since Unicode 3.2."""
    return [char for char in run if _UNICODE.category(char) == unicodedata.category(char) != "Cn"]


def _iter_class_boundaries() -> Iterator[str]:
    """Yield every control and space character, and the first and last of each other category
    run.
    """
    for run in iter_category_runs(lambda char: _UNICODE.category(char).replace("Ll", "Lu")):
        old = _filter_stable_characters(run) if _UNICODE.category(run[0]) != "Cn" else []
        is_blank = _UNICODE.category(run[0]) in ("Cc", "Cf", "Zs")
        yield from old if is_blank and len(old) < 40 else dict.fromkeys(old[:1] + old[1:][-1:])


def generate_code_points(step: int, _: Random) -> GeneratedGroup:
    """Generate texts of category boundaries, sampling one in `step` of the non-Latin, non-blank
    ones.
    """
    edges = [
        char
        for index, char in enumerate(_iter_class_boundaries())
        if index % step == 0 or char < "\u0250" or _UNICODE.category(char)[0] in "CZ"
    ]
    return GeneratedGroup(
        {}, {f"from-{ord(first):04x}": text for first, text in iter_probe_texts(edges)}
    )


def generate_large_charsmap(step: int, _: Random) -> GeneratedGroup:
    """Generate NFKC as charsmap rules, for characters and their decompositions; test one in
    `step`.
    """
    rules: dict[str, str] = {}
    for run in iter_category_runs(_UNICODE.category):
        for char in run if _UNICODE.category(run[0]) not in ("Cn", "Co") else ():
            composed = _UNICODE.normalize("NFKC", char)
            forms = (char, _UNICODE.normalize("NFD", char))
            rules |= {form: composed for form in forms if form != composed}
    tested_keys = list(rules)[::step]
    replacements = sorted({char for key in tested_keys for char in key + rules[key]} - {" "})
    return GeneratedGroup(
        {
            "normalizer": {"type": "Precompiled", "precompiled_charsmap": rules},
            "words": replacements,
        },
        {
            f"rules-from-{start}": " ".join(tested_keys[start : start + 200])
            for start in range(0, len(tested_keys), 200)
        },
    )


GENERATORS: dict[str, Callable[[int, Random], GeneratedGroup]] = {
    "large-vocabulary": generate_large_vocabulary,
    "long-tokens": generate_long_tokens,
    "many-added-tokens": generate_many_added_tokens,
    "long-text": generate_long_text,
    "long-tokens-text": generate_long_tokens_text,
    "long-word": generate_long_word,
    "alike-words": generate_colliding_words,
    "code-points": generate_code_points,
    "large-charsmap": generate_large_charsmap,
}
