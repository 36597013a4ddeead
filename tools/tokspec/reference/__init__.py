"""The executable specification of tokenizer.json. Start reading at `pipeline`."""

from tokspec.reference.encoding import Encoding
from tokspec.reference.errors import (
    EncodingError,
    ReferenceLimitError,
    SpecifiedError,
    UndefinedBehaviorError,
)
from tokspec.reference.piece import Piece
from tokspec.reference.pipeline import Tokenizer
from tokspec.reference.v2.pipeline import Tokenizer as Version2Tokenizer
from tokspec.tokenizer import components as c
from tokspec.tokenizer.v2 import components as v2

__all__ = [
    "Encoding",
    "EncodingError",
    "Piece",
    "ReferenceLimitError",
    "SpecifiedError",
    "Tokenizer",
    "UndefinedBehaviorError",
    "create_tokenizer",
]


def create_tokenizer(file: c.TokenizerFile) -> Tokenizer:
    """Return the reference tokenizer for the version of `file`.

    A 2.0 `file` must come from `parse_exactly`, or it runs as its closest 1.0 pipeline.
    """
    return Version2Tokenizer(file) if isinstance(file, v2.TokenizerFile) else Tokenizer(file)
