"""Large inputs for a real tokenizer, which expose size limits and cache bugs."""

import heapq
import random
from collections.abc import Iterator
from typing import NamedTuple

from tokspec.comparison.sweeps import CHARACTERS_PER_TEXT, iter_probe_texts, iter_sweep_characters
from tokspec.comparison.texts import to_surface_texts
from tokspec.tokenizer.components import TokenizerFile

_EXTREME_TOKEN_COUNT = 40
_LONG_TEXT_WORD_COUNT = 100_000
_MAX_USES_PER_TOKEN = 50  # keeps the text of a toy vocabulary short
_LONG_WORD_LENGTHS = (300, 5_000, 20_000)
_TOKENS_PER_PROBE = 20


class LargeInput(NamedTuple):
    """A large text. Only `outputs` are recorded, to limit the size of the vector file."""

    source: str
    text: str
    outputs: tuple[str, ...] = ("ids",)
    is_decoded: bool = False


def generate_extreme_token_texts(file: TokenizerFile) -> list[str]:
    """Return the longest and the highest-id tokens of `file`, in isolation and in a sentence."""
    vocab = file.model.vocab
    longest = heapq.nlargest(_EXTREME_TOKEN_COUNT, vocab, key=len)
    last = heapq.nlargest(_EXTREME_TOKEN_COUNT, vocab, key=vocab.__getitem__)
    return [
        t for word in to_surface_texts(file, longest + last) for t in (word, f"a {word} {word}b")
    ]


def iter_large_inputs(file: TokenizerFile) -> Iterator[LargeInput]:
    """Yield seeded stress texts for the tokenizer `file`.

    They cover its added tokens, cache key collisions, long words, a Unicode sweep and a long text.
    """
    rng = random.Random(0)
    entries = list(file.model.vocab)
    sampled = rng.sample(entries, min(len(entries), _LONG_TEXT_WORD_COUNT))
    words = [word.strip() for word in to_surface_texts(file, sampled)] or ["a"]
    letters = [word for word in words if word.isascii() and word.isalpha()] or ["a"]
    long_word = "".join(rng.choices(letters, k=max(_LONG_WORD_LENGTHS)))

    added = "a".join(token.content for token in file.added_tokens)
    yield LargeInput("added-tokens", added, is_decoded=True)
    yield LargeInput("alike-words", _build_colliding_words(long_word[:40]))
    yield from (LargeInput("long-word", long_word[:length]) for length in _LONG_WORD_LENGTHS)
    for _, text in iter_probe_texts(iter_sweep_characters(), _compute_probes_per_text(file)):
        yield LargeInput("code-points", text)

    early = " ".join(words[:200])
    length = min(_LONG_TEXT_WORD_COUNT, _MAX_USES_PER_TOKEN * len(words))
    words += rng.choices(words, k=length - len(words))
    yield LargeInput("early-words", early)
    yield LargeInput("long-text", " ".join(words), ("ids", "offsets"), is_decoded=True)
    yield LargeInput("early-words-again", early)  # by now evicted from a bounded cache


def _build_colliding_words(stem: str) -> str:
    """Return variants of `stem` that collide under a weak cache key, as "Aa" and "BB" do."""
    forms = ("{0}{0}a", "{0}{0}b", "a{0}{0}", "b{0}{0}", "{0}a{0}", "{0}b{0}", "{0}Aa", "{0}BB")
    return " ".join(["a", *(form.format(stem) for form in forms), stem.lower(), stem.upper()])


def _compute_probes_per_text(file: TokenizerFile) -> int:
    """Return how many probe characters fit in a text that `file` does not truncate."""
    if file.truncation is None:
        return CHARACTERS_PER_TEXT
    return max(4, min(CHARACTERS_PER_TEXT, file.truncation.max_length // _TOKENS_PER_PROBE))
