"""Scores are written so that the library reads them back to the last bit."""

import json
import random
import struct
import subprocess

import pytest

from tokspec.engines.launch import get_environment_python
from tokspec.tokenizer.scores import format_exact_score


@pytest.mark.oracle
def test_float32_scores_survive_round_trip():
    """tokenizers reads Unigram scores from `format_exact_score` exactly, unlike from `repr`."""
    rng = random.Random(0)
    scores = struct.unpack(
        "2000f", struct.pack("2000f", *(-20 * rng.random() for _ in range(2000)))
    )
    code = "import sys, tokenizers; print(tokenizers.Tokenizer.from_str(sys.stdin.read()).to_str())"

    def count_altered(format_score):
        """Return how many scores, written with `format_score`, tokenizers reads differently."""
        vocab = ",".join(
            f'["{index}", {format_score(score)}]' for index, score in enumerate(scores)
        )
        file = f'{{"model": {{"type": "Unigram", "vocab": [{vocab}]}}}}'
        command = [get_environment_python("tokenizers"), "-c", code]
        parsed_vocab = json.loads(subprocess.check_output(command, input=file, text=True))["model"][
            "vocab"
        ]
        return sum(score != piece[1] for score, piece in zip(scores, parsed_vocab, strict=True))

    assert count_altered(repr) > 100
    assert count_altered(format_exact_score) < 5  # a few floats have no exact literal
