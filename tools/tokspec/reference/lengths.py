"""Truncation, which comes before the post-processor, and padding, which comes after it."""

from msgspec.structs import replace

from tokspec.reference.encoding import Encoding
from tokspec.reference.errors import (
    NoSecondTextError,
    StrideTooLongError,
    TooShortToTruncateError,
    check_windows,
)
from tokspec.tokenizer.components import Padding, Truncation


def truncate(options: Truncation, texts: list[Encoding], reserved: int) -> list[Encoding]:
    """Truncate the one or two `texts` to leave room for `reserved` special tokens."""
    budget = options.max_length - reserved
    lengths = [len(text.ids) for text in texts]
    if budget < 0 or sum(lengths) <= budget:  # quirk: a negative budget disables truncation
        return texts
    limits = _compute_max_lengths(options, lengths, budget) if budget else [0, 0]
    return [_split_into_windows(options, text, limits[index]) for index, text in enumerate(texts)]


def _compute_max_lengths(options: Truncation, lengths: list[int], budget: int) -> list[int]:
    """Return how many tokens each text may keep, so that `lengths` fit `budget` in total."""
    if options.strategy == "LongestFirst":
        if len(lengths) == 1:
            return [budget]
        first, second = lengths
        shorter = min(first, second, budget // 2)
        return [budget - shorter, shorter] if first > second else [shorter, budget - shorter]
    target = 0 if options.strategy == "OnlyFirst" else 1
    if target == len(lengths):
        raise NoSecondTextError
    limits = list(lengths)
    limits[target] -= sum(lengths) - budget
    if limits[target] <= 0:
        raise TooShortToTruncateError
    return limits


def _split_into_windows(options: Truncation, text: Encoding, limit: int) -> Encoding:
    """Keep the first window of `text`, with the rest as overflow. Windows overlap by `stride`."""
    length = len(text.ids)
    if length <= limit:
        return text
    if not limit:
        return Encoding(overflow=[text])
    if options.stride >= limit:
        raise StrideTooLongError
    starts = range(0, length - options.stride, limit - options.stride)
    check_windows(limit, starts)
    if options.direction == "Right":
        kept, *overflow = (text.get_window(start, start + limit) for start in starts)
    else:
        ends = (length - start for start in starts)
        kept, *overflow = (text.get_window(max(end - limit, 0), end) for end in ends)
    return replace(kept, overflow=overflow)


def pad(options: Padding, encoding: Encoding, max_batch_length: int) -> Encoding:
    """Pad `encoding`, and never truncate it. `max_batch_length` is the batch's longest length."""
    target = max_batch_length if isinstance(options.strategy, str) else options.strategy
    if options.pad_to_multiple_of:
        target += -target % options.pad_to_multiple_of
    check_windows(target, encoding.overflow)

    def fill(window: Encoding) -> Encoding:
        count = target - len(window.ids)
        ids, tokens = [options.pad_id] * count, [options.pad_token] * count
        padding = Encoding.from_special_tokens(ids, tokens, options.pad_type_id, attention=0)
        return padding + window if options.direction == "Left" else window + padding

    return encoding.map_windows(fill)
