"""Partial reads of a tokenizer.json that tokenizers rejects, for vocabulary-only classes."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from tokspec.files.documents import Document
from tokspec.tokenizer import read_tokenizer
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.declared_tokens import FLAGS, DeclaredToken, Location, read_token
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles


def parse_readable_part(document: Document, takes_merges: bool) -> TokenizerFile | None:
    """Parse an invalid tokenizer.json as a class that takes only its vocabulary does, if it can.

    tokenizers receives a typed BPE or WordPiece file without its lists, which Python reads.
    """
    value = document.value
    model = value.get("model") if isinstance(value, dict) else None
    if not isinstance(model, dict) or model.get("type") in (None, "Unigram"):
        return None
    vocab, merges = model.get("vocab"), model.get("merges", []) if takes_merges else []
    if isinstance(vocab, list):
        vocab = {str(e[0] if isinstance(e, list) and e else e): n for n, e in enumerate(vocab)}
    if isinstance(merges, list):
        merges = [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]
    model = {**model, "vocab": vocab, "merges": merges}
    if model["type"] == "BPE" and isinstance(model.get("continuing_subword_prefix"), str):
        del model["continuing_subword_prefix"]  # the merges must match the class's own prefix
    return read_tokenizer(json.dumps({**value, "model": model, "added_tokens": []})).file


def iter_raw_added_tokens(model_files: ModelFiles) -> Iterator[DeclaredToken | None]:
    """Yield the added tokens as Python reads them (flags optional), or None if one is malformed."""
    outline = document.outline if (document := model_files.target.get(TOKENIZER)) else None
    raw_tokens = outline.get("added_tokens") if isinstance(outline, dict) else None
    entries: list[Any] = raw_tokens if isinstance(raw_tokens, list) else [None]
    for index, entry in enumerate(entries):
        location = Location(TOKENIZER, f"/added_tokens/{index}")
        token = read_token(entry, location) if _is_well_formed(entry) else None
        yield token and replace(token, id=entry["id"])


def _is_well_formed(entry: Any) -> bool:
    """Return whether an `added_tokens` entry has an integer id, a content and boolean flags."""
    return (
        isinstance(entry, dict)
        and type(entry.get("id")) is int
        and isinstance(entry.get("content"), str)
        and all(isinstance(entry.get(flag, False), bool) for flag in FLAGS)
    )
