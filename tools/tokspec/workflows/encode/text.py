"""Format an encoding, and the output of each stage of the reference, as text."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from tokspec.formatting import quote_text
from tokspec.reference import Encoding, Piece, Tokenizer, create_tokenizer
from tokspec.reference.added_tokens import AddedTokenMatcher
from tokspec.reference.decoders import decode_step
from tokspec.tokenizer import components as c
from tokspec.tokenizer.v2.components import PieceNormalizer

_LABEL_WIDTH = len("post_processor.TemplateProcessing")


def iter_text_lines(
    tokenizer: Tokenizer, text: str, pair: str | None, add_special_tokens: bool, trace: bool
) -> Iterator[str]:
    """Yield the encoding of `text` and its decoded form, after each stage's output if `trace`."""
    if trace:
        yield from iter_trace_lines(tokenizer, text, pair, add_special_tokens)
    encoding = tokenizer.encode(text, pair, add_special_tokens)
    if trace:
        yield from iter_decoding_lines(tokenizer, encoding.ids)
        yield ""
    yield from iter_encoding_lines(tokenizer, encoding)
    yield f"decoded  {quote_text(tokenizer.decode(encoding.ids), None)}"


def iter_encoding_lines(tokenizer: Tokenizer, encoding: Encoding) -> Iterator[str]:
    """Yield the ids, tokens and offsets, and any non-default type ids, mask and overflow."""
    yield f"ids      {encoding.ids}"
    yield f"tokens   [{', '.join(quote_text(token, None) for token in encoding.tokens)}]"
    if "offsets" not in tokenizer.undefined_fields:
        yield f"offsets  {[list(span) for span in encoding.offsets]}"
    if any(encoding.type_ids):
        yield f"type_ids {encoding.type_ids}"
    if not all(encoding.attention_mask):
        yield f"mask     {encoding.attention_mask}"
    for window in encoding.overflow:
        yield f"overflow {window.ids}"


def iter_trace_lines(
    tokenizer: Tokenizer, text: str, pair: str | None, add_special_tokens: bool
) -> Iterator[str]:
    """Yield a line for each encoding step. A step that fails raises after the earlier lines."""
    file = tokenizer.file
    texts = {"text": text} if pair is None else {"text": text, "pair": pair}
    parts = []
    for label, sequence in texts.items():
        yield from _iter_pre_model_lines(tokenizer, label, sequence)
        parts.append(tokenizer.tokenize(sequence))
        yield _format_line(f"model.{file.model.type}", parts[-1].tokens)
    if file.truncation:
        truncated = tokenizer.truncate(parts, add_special_tokens)
        yield _format_line("truncation", [token for part in truncated for token in part.tokens])
    if file.post_processor:
        unpadded = create_tokenizer(replace(file, padding=None)) if file.padding else tokenizer
        tokens = unpadded.encode(text, pair, add_special_tokens).tokens
        yield _format_line(f"post_processor.{file.post_processor.type}", tokens)
    if file.padding:
        yield _format_line("padding", tokenizer.encode(text, pair, add_special_tokens).tokens)


def iter_decoding_lines(tokenizer: Tokenizer, ids: list[int]) -> Iterator[str]:
    """Yield a line with the tokens of `ids` after each decoder step."""
    tokens = tokenizer.ids_to_tokens(ids)
    for step in tokenizer.decoders:
        tokens = decode_step(tokens, step)
        yield _format_line(f"decoder.{step.type}", tokens)


def _iter_pre_model_lines(tokenizer: Tokenizer, label: str, text: str) -> Iterator[str]:
    """Yield `text`, then its pieces after each added-token, normalizer and pre-tokenizer step."""
    yield _format_line(label, [text])
    pieces = [Piece.from_text(text)]
    for step in tokenizer.steps:
        pieces = tokenizer.run(pieces, step)
        if not isinstance(step, AddedTokenMatcher):
            yield _format_line(f"{_get_slot_name(step)}.{step.type}", pieces)
        elif step.ids:
            is_raw = step is tokenizer.added.raw
            yield _format_line("added_tokens" if is_raw else "added_tokens.normalized", pieces)


def _get_slot_name(step: c.Component) -> str:
    """Return the tokenizer.json key that contains `step`, such as "normalizer"."""
    if isinstance(step, PieceNormalizer):
        return "piece_normalizer"
    return "normalizer" if isinstance(step, c.Normalizer) else "pre_tokenizer"


def _format_line(label: str, items: Iterable[str | Piece]) -> str:
    return f"{label:<{_LABEL_WIDTH}} {' '.join(map(_format_item, items))}".rstrip()


def _format_item(item: str | Piece) -> str:
    """Quote `item`, and append its id if it is an added token."""
    if isinstance(item, str):
        return quote_text(item, None)
    return quote_text(item.text, None) + ("" if item.added_id is None else f"={item.added_id}")
