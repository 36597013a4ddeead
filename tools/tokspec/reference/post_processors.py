"""Post-processors: add special tokens, set type ids and trim offsets.

Each one takes a list of parts and returns a list of parts, which are joined only at the end.
"""

from collections.abc import Iterator
from functools import reduce

from msgspec.structs import replace

from tokspec.reference.encoding import Encoding
from tokspec.reference.errors import (
    ChainedTemplateError,
    TemplateMissingTextError,
    UndeclaredTemplateTokenError,
)
from tokspec.reference.unicode import WHITESPACE
from tokspec.tokenizer import byte_alphabet
from tokspec.tokenizer import components as c


def count_special_tokens(processor: c.Component | None, is_pair: bool) -> int:
    """Return the number of special tokens that `processor` adds, which truncation reserves."""
    count = 0
    for step in c.flatten_steps(processor):
        if isinstance(step, c.BertProcessing):
            count += 3 if is_pair else 2
        elif isinstance(step, c.RobertaProcessing):
            count += 4 if is_pair else 2
        elif isinstance(step, c.TemplateProcessing):
            for item in step.pair if is_pair else step.single:
                if isinstance(item, c.SpecialTokenPiece) and item.id in step.special_tokens:
                    count += len(step.special_tokens[item.id].ids)
    return count


def post_process(
    processor: c.Component | None, parts: list[Encoding], add_special: bool
) -> Encoding:
    """Apply `processor` to `parts`, the encodings of one text or a pair, and join them."""
    for step in c.flatten_steps(processor):
        if isinstance(step, c.ByteLevel | c.RobertaProcessing) and step.trim_offsets:
            parts = [_trim_offsets(part, step.add_prefix_space) for part in parts]
        if isinstance(step, c.BertProcessing) and add_special:
            parts = [_apply_bert(step, part, index) for index, part in enumerate(parts)]
        elif isinstance(step, c.RobertaProcessing):
            parts = [
                _apply_roberta(step, part, index) if add_special else part.copy_with_type_id(0)
                for index, part in enumerate(parts)
            ]
        elif isinstance(step, c.TemplateProcessing):
            parts = list(_apply_template(step, parts, add_special))
    return reduce(Encoding.join, parts, Encoding())


def _apply_bert(options: c.BertProcessing, part: Encoding, index: int) -> Encoding:
    """Return `part` as `cls part sep` if its `index` is 0, or else as `part sep`."""
    opening = Encoding() if index else _encode_special_token(options.cls, 0)
    closing = _encode_special_token(options.sep, 1 if index else 0)
    return part.map_windows(lambda window: opening + window + closing)


def _apply_roberta(options: c.RobertaProcessing, part: Encoding, index: int) -> Encoding:
    """Return `part` as `cls part sep` if `index` is 0, or else `sep part sep`, with type id 0."""
    opening = _encode_special_token(options.sep if index else options.cls, 0)
    closing = _encode_special_token(options.sep, 0)
    return part.map_windows(lambda window: opening + window.copy_with_type_id(0) + closing)


def _encode_special_token(token: tuple[str, int], type_id: int) -> Encoding:
    text, token_id = token
    return Encoding.from_special_tokens([token_id], [text], type_id)


def _apply_template(
    options: c.TemplateProcessing, parts: list[Encoding], add_special: bool
) -> Iterator[Encoding]:
    """Yield one part for each item of the template in `options`."""
    if len(parts) not in (1, 2):
        raise ChainedTemplateError
    for item in options.single if len(parts) == 1 else options.pair:
        if isinstance(item, c.SequencePiece):
            index = 0 if item.id == "A" else 1
            if index == len(parts):
                raise TemplateMissingTextError
            yield parts[index].copy_with_type_id(item.type_id)
        elif add_special:
            if item.id not in options.special_tokens:
                raise UndeclaredTemplateTokenError
            token = options.special_tokens[item.id]
            yield Encoding.from_special_tokens(token.ids, token.tokens, item.type_id)


def _trim_offsets(part: Encoding, add_prefix_space: bool) -> Encoding:
    """Move each offset inward by the number of spaces at that end of the token."""

    def trim(window: Encoding) -> Encoding:
        offsets = list(window.offsets)
        # A template may declare more token strings than ids.
        for index, token in enumerate(window.tokens[: len(offsets)]):
            start, end = offsets[index]
            leading, trailing = _count_leading_spaces(token), _count_leading_spaces(token[::-1])
            is_first = index == 0 or start == 0
            if not (add_prefix_space and is_first and leading == 1):
                start = min(start + leading, end)
            if trailing <= end:
                end = max(end - trailing, start)
            offsets[index] = start, end
        return replace(window, offsets=offsets)

    return part.map_windows(trim)


def _count_leading_spaces(token: str) -> int:
    """Return the number of whitespace or `Ġ` characters at the start of `token`."""
    marker = byte_alphabet.to_byte_level(" ")
    return WHITESPACE.count_leading(token.replace(marker, " "))
