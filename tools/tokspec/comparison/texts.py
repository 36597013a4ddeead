"""Texts made from a tokenizer's own vocabulary, added tokens and patterns."""

import random
from collections.abc import Iterable, Iterator

from tokspec.tokenizer import components as c
from tokspec.tokenizer.token_codec import TokenCodec

_SEPARATORS = ("", "", " ", " ", " ", "  ", "\n", ", ", ". ", "1")
_CONTEXT_TEMPLATES = ("{}", "a {} b", "a{}b", " {}  ", "The {}.", "{}\n{}", "{}{}", "{} 1")
_MAX_ADDED_TOKENS = 60
_MAX_TESTED_TRUNCATION = 20_000


def generate_token_contexts(tokens: Iterable[str]) -> list[str]:
    """Return each of `tokens` isolated, spaced, in a word, repeated, truncated and case-swapped."""
    texts = []
    for token in tokens:
        texts += [template.replace("{}", token) for template in _CONTEXT_TEMPLATES]
        texts += [token[:-1], token.swapcase()]
    return list(dict.fromkeys(texts))


def sample_evenly(items: Iterable[str], max_count: int) -> list[str]:
    """Return at most `max_count` distinct `items`, evenly spaced, including the first and last."""
    unique = list(dict.fromkeys(items))
    if len(unique) <= max_count:
        return unique
    return [unique[step * (len(unique) - 1) // max(max_count - 1, 1)] for step in range(max_count)]


def to_surface_texts(file: c.TokenizerFile, tokens: Iterable[str]) -> list[str]:
    """Return `tokens` as input text, without byte encoding, affixes or space markers."""
    return list(map(TokenCodec(file).to_text_lossy, tokens))


def generate_vocabulary_texts(file: c.TokenizerFile, count: int, seed: int = 0) -> list[str]:
    """Return up to `count` distinct texts that cover the tokens and options of `file`."""
    rng = random.Random(seed)
    entries = list(file.model.vocab)
    words = to_surface_texts(file, rng.sample(entries, min(len(entries), 3 * count)))
    added = sample_evenly((token.content for token in file.added_tokens), _MAX_ADDED_TOKENS)
    literals = [*added, *_iter_literals(file)]
    targeted = generate_token_contexts(literals)
    texts = dict.fromkeys(rng.sample(targeted, min(len(targeted), count // 2)))
    if file.truncation and words:
        length = min(file.truncation.max_length, _MAX_TESTED_TRUNCATION) + 3
        texts[" ".join(rng.choices(words, k=length))] = None
    # A tiny vocabulary may not have `count` different sentences, so the attempts are bounded.
    for _ in range(3 * count):
        if len(texts) < count:
            texts[_generate_sentence(rng, words or ["a"], literals)] = None
    return list(texts)[:count]


def _generate_sentence(rng: random.Random, words: list[str], literals: list[str]) -> str:
    """Return one to eight random `words` or `literals`, joined by random separators."""
    parts = []
    for _ in range(rng.randint(1, 8)):
        parts.append(rng.choice(literals if literals and rng.random() < 0.15 else words))
        parts.append(rng.choice(_SEPARATORS))
    return "".join(parts[: -1 if rng.random() < 0.8 else None])


def _iter_literals(file: c.TokenizerFile) -> Iterator[str]:
    """Yield the fixed strings that the normalizer and pre-tokenizer of `file` match or insert."""
    for stage in (*c.flatten_steps(file.normalizer), *c.flatten_steps(file.pre_tokenizer)):
        match stage:
            case c.Replace(pattern=pattern) | c.Split(pattern=pattern) if pattern.kind == "String":
                yield pattern.text
            case c.Metaspace(replacement=literal) | c.CharDelimiterSplit(delimiter=literal):
                yield literal
