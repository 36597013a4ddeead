"""SentencePiece `.model` files."""

import re
from typing import Any


def is_tiktoken(data: bytes) -> bool:
    """Return whether `data` is a tiktoken rank file, which Llama 3 names `tokenizer.model`."""
    return re.match(rb"(?:[A-Za-z0-9+/]+=* \d+\r?\n){2}", data) is not None


def load_processor(data: bytes) -> Any:
    """Return a `SentencePieceProcessor` for `data`, or None if that library rejects it."""
    import sentencepiece  # slow to import, and most targets have no such file

    processor = sentencepiece.SentencePieceProcessor()
    try:
        processor.LoadFromSerializedProto(data)
    except (RuntimeError, OSError, ValueError):
        return None
    return processor
