"""The words that a generated vocabulary is trained on, and the texts to encode with it."""

from random import Random
from typing import Any

from hypothesis import strategies as st

from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.texts import generate_vocabulary_texts
from tokspec.tokenizer import parse_tokenizer

WORDS = (
    "a", "ab", "abab", "aaa", "abba", "bee", "the", "The", "HELLO", "hello", "sea-bed", "e.g.",
    "don't", "I'M", "do not", "snake_case", "1", "12", "2024", "3.14", "a1b", "$5", "€5", "...",
    "(a)", "?!", "café", "cafe\u0301", "Über", "naïve", "straße", "İ", "ΟΔΟΣ", "ﬁn", "ａｂ", "½",
    "x²", "ƙasa", "it’s", "привет", "你好", "こんにちは", "ｶﾞ", "한글", "\u1112\u1161\u11ab",
    "สวัสดี", "नमस्ते", "مرحبا", "٣٤", "😀", "👩\u200d💻", "e\u0323\u0302", "\ufeffa", "a\u200bb",
    "\x00", "\ufffd", "▁a", "Ġa", "##a", "<0x61>",
)  # fmt: skip
SEPARATORS = (
    " ",
    " ",
    " ",
    " ",
    "",
    "  ",
    ", ",
    ". ",
    "\n",
    "\t",
    "\r\n",
    "\u00a0",
    "\u3000",
    "\x85",
)
SPECIAL_TOKENS = (
    "<s>", "</s>", "<pad>", "<mask>", "[CLS]", "[SEP]", "[PAD]", "<|endoftext|>", "<|im_start|>",
    "<｜User｜>",
)  # fmt: skip
# For prefixes, delimiters and replacements. Each occurs in the words or separators.
SHORT_STRINGS = ("▁", " ", "a", "e", "_", "-", "é", "|", "##", "</w>", "ab", "A")
_DENSE_RANGES = ((0, 0x52F), (0x530, 0x33FF), (0xF900, 0xFFFF), (0x10000, 0x1FAFF))


def build_sentence_strategy() -> st.SearchStrategy[str]:
    """Return a strategy for texts of two to six words with varied scripts and separators."""
    kinds = (
        st.sampled_from(WORDS),
        st.text("abe", min_size=1, max_size=6),
        _build_character_strategy(),
    )
    word = st.sampled_from((0, 0, 0, 1, 1, 2)).flatmap(kinds.__getitem__)  # one_of has no weights
    spaced = st.tuples(st.sampled_from(SEPARATORS), word).map("".join)
    return st.lists(spaced, min_size=2, max_size=6).map(
        lambda parts: "".join(parts).removeprefix(" ")
    )


def _build_character_strategy() -> st.SearchStrategy[str]:
    """Return a strategy for one character from the Unicode ranges dense in scripts, marks and
    symbols.
    """
    return st.one_of([st.integers(first, last) for first, last in _DENSE_RANGES]).map(chr)


TEXT_COUNT = 10
CORPORA = st.lists(build_sentence_strategy(), min_size=2, max_size=3)
_MAX_EDGE_CASE_LENGTH = 80


def build_sample_texts(
    document: dict[str, Any], corpus: list[str], specials: list[str], random: Random
) -> list[str]:
    """Return texts for `document`: `corpus`, `corpus` with added tokens inserted, and vocabulary
    probes.
    """
    contents = [token["content"] for token in document.get("added_tokens", ())] or specials
    texts = list(corpus)
    for text in corpus:
        for _ in range(2):
            index = random.randint(0, len(text))
            spaces = random.choice(("{}", " {}", "{} ", "  {}  "))
            text = text[:index] + spaces.format(random.choice(contents)) + text[index:]
        texts.append(text)
    texts.append(random.choice(EDGE_CASE_TEXTS)[:_MAX_EDGE_CASE_LENGTH])
    probes = generate_vocabulary_texts(
        parse_tokenizer(document), TEXT_COUNT, random.getrandbits(32)
    )
    return [*dict.fromkeys([*texts, *probes, *EDGE_CASE_TEXTS])][:TEXT_COUNT]
