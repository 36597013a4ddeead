"""Streaming decoding, one id at a time, as a server does during generation."""

from collections.abc import Callable, Iterable, Iterator

from tokspec.reference.errors import StreamPrefixError

_REPLACEMENT = "\ufffd"


def iter_stream_chunks(
    decode: Callable[[list[int]], str], prompt: Iterable[int], ids: Iterable[int]
) -> Iterator[str]:
    """Yield the text that each of `ids` emits. The previous chunk's ids are decoded as context."""
    context: list[int] = []
    pending = list(prompt)
    context_text = ""  # what the context decodes to
    for token_id in ids:
        # Quirk: a prompt that ends inside a character stays pending, and is emitted with it.
        if not context_text and not (text := decode(context + pending)).endswith(_REPLACEMENT):
            context, pending, context_text = context + pending, [], text
        pending.append(token_id)
        text = decode(context + pending)
        if len(text.encode()) <= len(context_text.encode()) or text.endswith(_REPLACEMENT):
            yield ""
            continue
        if not text.startswith(context_text):
            raise StreamPrefixError
        yield text.removeprefix(context_text)
        context, pending, context_text = pending, [], decode(pending)
