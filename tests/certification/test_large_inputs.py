"""The large texts of `certify --tokenizer` reach what short ones do not."""

import json

import pytest

from tokspec.certification.large_inputs import generate_extreme_token_texts, iter_large_inputs
from tokspec.tokenizer import parse_tokenizer

LONGEST, LAST = "x" * 300, "w1999"


def build_tokenizer(**keys):
    """Return a parsed WordLevel tokenizer.json of 2,002 tokens, with the top-level `keys`."""
    words = ["?", LONGEST, *(f"w{number}" for number in range(2000))]
    vocab = {word: id_ for id_, word in enumerate(words)}
    model = {"type": "WordLevel", "unk_token": "?", "vocab": vocab}
    return parse_tokenizer(json.dumps({"model": model, **keys}))


def get_texts(file, source):
    """Return the large input texts of the tokenizer `file` in the category `source`."""
    return [large.text for large in iter_large_inputs(file) if large.source == source]


def test_longest_entry_and_highest_id_are_included():
    assert {LONGEST, LAST} <= set(generate_extreme_token_texts(build_tokenizer()))


def test_long_text_contains_every_small_vocabulary_entry():
    (text,) = get_texts(build_tokenizer(), "long-text")
    assert (len(text.split()), len(set(text.split()))) == (100_000, 2002)


@pytest.mark.parametrize("limit", [None, 128])
def test_code_point_texts_cover_new_characters_within_limit(limit):
    """The code point texts include recent Unicode characters, and fit the truncation `limit`."""
    truncation = limit and {"max_length": limit, "strategy": "LongestFirst", "stride": 0}
    swept = get_texts(build_tokenizer(truncation=truncation), "code-points")
    assert set("\x85\ufeff\u088f\ua7f1\U00010d50") <= set("".join(swept))
    assert limit is None or max(len(text.encode()) for text in swept) <= limit
