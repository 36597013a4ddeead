"""What llama.cpp's converter reads, as tools/scripts/record/record_gguf_converter.py found it."""

from functools import cache
from typing import Literal

import msgspec

from tokspec.readers.llama_cpp.builds import DATA

CONVERTER_DATA = DATA / "converter.json"


class Converter(msgspec.Struct, frozen=True):
    version: Literal[1]
    name: str
    # For each architecture that it knows, the SentencePiece files that it looks for.
    model_files: dict[str, list[str]]


@cache
def load_converter() -> Converter:
    """Return the recorded SentencePiece file names that llama.cpp's converter looks for."""
    return msgspec.json.decode(CONVERTER_DATA.read_bytes(), type=Converter)
