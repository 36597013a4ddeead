"""Fast path for the vocabulary and merges of a valid tokenizer.json, nearly all of its bytes.

They are decoded once, directly into the types that the checks need. The remainder is small.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from tokspec.files.cache import cached_across_targets
from tokspec.files.json_parsing import JSON_ERRORS, matches_colon_count, parse_json
from tokspec.files.merge_table import MergeTable, build_merge_table, split_merge_lines

U32_MAX = 2**32 - 1
TokenIds = dict[str, Annotated[int, msgspec.Meta(ge=0, le=U32_MAX)]]
# Merges are read this many bytes at a time, and dropped while the processor's cache has them.
_BATCH_BYTES = 1 << 16
_HEAD_BYTES = 256


class ScoredPiece(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    piece: str
    score: float


class _Model(Struct):
    vocab: Raw
    merges: Raw = Raw()


class _File(Struct):
    model: _Model


class ModelLists(Struct, frozen=True):
    raw_lists: dict[str, Raw]  # by their keys in the model
    remainder: bytes  # the file with null for each list
    outline: Any  # `remainder`, parsed
    vocab: dict[str, int] | list[ScoredPiece]
    merges: MergeTable | None


class _FastPathError(Exception):
    """The lists are invalid or in a rare form, so the entire file must be parsed."""


def read_model_lists(data: bytes) -> ModelLists | None:
    """Return the vocabulary and merges in `data`.

    Return None unless it is standard JSON, no token repeats, and the merges match the vocabulary.
    """
    try:
        model = msgspec.json.decode(data, type=_File).model
        lists = {key: raw for key, raw in msgspec.structs.asdict(model).items() if raw}
        ends = dict(sorted(_find_span(data, raw) for raw in lists.values()))
        kept_ranges = zip([0, *ends.values()], [*ends, len(data)], strict=True)
        remainder = b"null".join(data[start:end] for start, end in kept_ranges)
        outline = _parse_outline(remainder, *lists)
        vocab, merges = _parse_lists(model.vocab, model.merges)
    except (*JSON_ERRORS, _FastPathError):
        return None
    return ModelLists(lists, remainder, outline, vocab, merges)


def iter_merge_parts(merges: Raw) -> Iterator[list[str]]:
    """Yield batches of the alternating left and right parts of `merges`."""
    if re.match(rb"\[\s*\[", merges):
        for pairs in _iter_batches(merges, list[tuple[str, str]], rb"\]\s*,"):
            yield list(chain.from_iterable(pairs))
        return
    for lines in _iter_batches(merges, list[str], rb'"\s*,'):
        if (parts := split_merge_lines(lines)) is None:
            raise _FastPathError
        yield parts


def _find_span(data: bytes, raw: Raw) -> tuple[int, int]:
    """Return the span of the first occurrence of `raw` in `data`. `_parse_outline` verifies it."""
    start = data.find(head := bytes(memoryview(raw)[:_HEAD_BYTES]))
    if not (head.startswith((b"[", b"{")) and data.startswith(raw, start)):
        raise _FastPathError
    return start, start + len(raw)


def _parse_outline(remainder: bytes, *keys: str) -> Any:
    """Parse `remainder`, verifying that the model's `keys` were replaced by null."""
    result = parse_json(remainder)
    model = result.value.get("model") if isinstance(result.value, dict) else None
    if result.strict_problem or not isinstance(model, dict):
        raise _FastPathError
    if any(model.get(key, key) is not None for key in keys):
        raise _FastPathError
    return result.value


@cached_across_targets
def _parse_lists(
    raw_vocab: Raw, raw_merges: Raw
) -> tuple[dict[str, int] | list[ScoredPiece], MergeTable | None]:
    """Return the vocabulary, and the merges unless `raw_merges` is empty."""
    vocab = _parse_vocab(raw_vocab)
    return vocab, _parse_merges(raw_merges, vocab) if raw_merges else None


def _parse_vocab(raw: Raw) -> dict[str, int] | list[ScoredPiece]:
    """Decode a Unigram piece list, or a token-to-id map that has no duplicate key."""
    if memoryview(raw)[0] == ord("["):
        return msgspec.json.decode(raw, type=list[ScoredPiece])
    vocab = msgspec.json.decode(raw, type=TokenIds)
    if not matches_colon_count(bytes(raw), len(vocab) + "".join(vocab).count(":")):
        raise _FastPathError
    return vocab


def _parse_merges(raw: Raw, vocab: dict[str, int] | list[ScoredPiece]) -> MergeTable:
    if memoryview(raw)[0] != ord("[") or not isinstance(vocab, dict):
        raise _FastPathError
    if (table := build_merge_table(iter_merge_parts(raw), vocab)) is None:
        raise _FastPathError
    return table


def _iter_batches(array: Raw, batch_type: Any, item_end: bytes) -> Iterator[Any]:
    """Yield `array` decoded in batches, split after matches of `item_end`.

    A match inside a string gives unterminated JSON, and then the batch is enlarged.
    """
    decoder, view, boundaries = (
        msgspec.json.Decoder(batch_type),
        memoryview(array),
        re.compile(item_end),
    )
    start, size = 1, _BATCH_BYTES
    while boundary := boundaries.search(view, start + size):
        try:
            batch = decoder.decode(b"".join([b"[", view[start : boundary.end() - 1], b"]"]))
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            size *= 2
            continue
        yield batch
        start, size = boundary.end(), _BATCH_BYTES
    yield decoder.decode(b"[" + view[start:])
