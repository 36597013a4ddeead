"""Models: turn one word into tokens."""

from tokspec.reference.models.base import Model
from tokspec.reference.models.bpe import BPE
from tokspec.reference.models.unigram import Unigram
from tokspec.reference.models.words import WordLevel, WordPiece
from tokspec.tokenizer import components as c


def build_model(options: c.Model) -> Model:
    """Return the reference implementation of the parsed tokenizer.json model `options`."""
    if isinstance(options, c.BPE):
        return BPE(options)
    if isinstance(options, c.Unigram):
        return Unigram(options)
    if isinstance(options, c.WordPiece):
        return WordPiece(options)
    return WordLevel(options)
