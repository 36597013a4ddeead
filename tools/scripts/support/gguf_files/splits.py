"""Detect where llama.cpp splits a text, although its API returns only ids."""

from functools import cache

from scripts.support.gguf_files.writing import ALPHABET, Keys, build_vocabulary_keys
from tokspec.tokenizer.byte_alphabet import to_byte_level

# Short, because the vocabulary below grows with the square of a text's length.
SPLIT_TEXTS = (
    *("10", " 1", "_id", ".\n"),  # the rule gguf-pre-unlike-vocabulary uses these four
    *("Hello, world!", "a  1", "a  b", "a   b  ", " a", "a\tb\t\tc", "a\t1"),
    *("a\nb\n\nc\n", "a \n b \n\n  c", "a\r\nb\r\n\r\n", "x:\n    y", "a;\n\n/b", "a.\r\n"),
    *("a\u00a0b\u3000c", "a\u200bb", "a \n1"),
    *("1234567890", "12 345 6789", "3.14 1,000", "-42 1e10", "in2024", "$5 50%", "٣٤٥٦ ½²"),
    *("it's we'll", "I'M DON'T", "they've 'd", "it’s", "a'b 'x"),
    *("camelCase", "HTTPServer", "snake_case", "a-b/c.d", "ÉcoleÉté", "приветМир"),
    *("a != b", "f(x)+[y]", "a+b=c<d>", "^~|`a`", "wait...?!", '{"k": 1}', "<tag>", "“so” — €"),
    *("Cafe\u0301 e\u0301x", "नमस्ते", "น้ำดี", "مَرْحَبًا"),
    *("你好，世界。", "中文abc混", " 中 文", "あカー漢", "안녕 하a", "a😀 👍🏽"),
)


@cache
def build_split_vocabulary() -> tuple[list[str], Keys]:
    """Return tokens and keys whose merges turn each piece of `SPLIT_TEXTS` into a single token."""
    encoded = map(to_byte_level, SPLIT_TEXTS)
    parts = {t[a:b] for t in encoded for a in range(len(t)) for b in range(a + 2, len(t) + 1)}
    longest_first = sorted(parts, key=lambda part: (-len(part), part))
    merges = (f"{p[:index]} {p[index:]}" for p in longest_first for index in (1, len(p) - 1))
    tokens = [*ALPHABET, *longest_first]
    return tokens, build_vocabulary_keys(base=tokens, merges=list(dict.fromkeys(merges)))
