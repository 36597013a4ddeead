"""Decoders that do not undo the pipeline, or that panic."""

from collections.abc import Iterator

from tokspec.formatting import quote_text
from tokspec.reference import errors
from tokspec.tokenizer import components as c
from tokspec.tokenizer.byte_alphabet import format_byte_token
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import run_with_text_search

DECODER_MISMATCH = Rule(
    "decoder-mismatch",
    """The decoder does not undo the way that the vocabulary encodes text.

    Training sets no decoder. Without the right one the ids are correct, but decoded text keeps `Ġ`,
    `▁`, `##`, `</w>` or `<0x0A>`.

    Set the decoder that the finding names.""",
    Severity.WARNING,
)
STRIP_PAST_TOKEN = Rule(
    errors.StripOutOfRangeError.cause,
    """A `Strip` decoder with `stop` above 0 can remove more characters than a token has.

    The library panics when it decodes a token that is empty or contains only the stripped
    character. After `Fuse`, that includes decoding no ids at all.

    Set `stop` to 0, and strip the end with a `Replace` decoder.""",
    Severity.WARNING,
)


@run_with_text_search
def check_decoder(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report a decoder that panics, or leaves markers such as `Ġ` or `##` in the decoded text."""
    yield from _check_strip_past_token(loaded)
    if loaded.file.version == "2.0" and loaded.codec.is_byte_level:
        return  # 1.0.0 decodes the bytes whatever the decoder
    for tokens, leftover, decoder in _iter_marked_tokens(loaded):
        if leftover in (decoded := loaded.tokenizer.decode_tokens(tokens)):
            yield loaded.build_diagnostic(
                DECODER_MISMATCH,
                "/decoder" if "decoder" in loaded.parsed.parse_result.raw_json else "",
                f"decoded text keeps {quote_text(leftover)}: the tokens "
                f"{', '.join(map(quote_text, tokens))} decode as {quote_text(decoded)}",
                f"add a {decoder} decoder",
            )
            return


def _iter_marked_tokens(loaded: LoadedFile) -> Iterator[tuple[list[str], str, str]]:
    """Yield (tokens, marker that decoding must remove, decoder that removes it)."""
    codec, model = loaded.codec, loaded.file.model
    tokens = c.get_model_tokens(model)
    space, prefix, suffix = codec.space, codec.prefix, codec.suffix
    if codec.is_byte_level or not space.isascii():
        yield ["a", f"{space}b"], space, "ByteLevel" if codec.is_byte_level else "Metaspace"
    if prefix.strip("ab ") and any(token.startswith(prefix) for token in tokens):
        yield ["a", f"{prefix}b"], prefix, "WordPiece"
    if suffix.strip("ab ") and not codec.is_byte_level:
        yield [f"a{suffix}", f"b{suffix}"], suffix, "BPEDecoder"
    if getattr(model, "byte_fallback", False) and (token := format_byte_token(0xC3)) in tokens:
        yield [token, format_byte_token(0xA9)], token, "ByteFallback"


def _check_strip_past_token(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report a `Strip` decoder that panics because it strips more characters than a token has."""
    steps = loaded.iter_steps("decoder")
    strips = [
        (pointer, step) for pointer, step in steps if isinstance(step, c.StripDecoder) and step.stop
    ]
    if not strips:
        return
    step_pointer, step = strips[0]
    markers = step.content + loaded.codec.space
    marker_tokens = [
        [token] for token in c.get_model_tokens(loaded.file.model) if not token.strip(markers)
    ]
    token_lists = [*marker_tokens[:20], []]
    tokens = loaded.find_counterexample(
        errors.StripOutOfRangeError, loaded.tokenizer.decode_tokens, token_lists
    )
    if tokens is not None:
        subject = f"the token {quote_text(tokens[0])}" if tokens else "an empty list of ids"
        message = f"Strip removes more characters than the token has, so decoding {subject} panics"
        yield loaded.build_diagnostic(
            STRIP_PAST_TOKEN, f"{step_pointer}/stop", message, 'set "stop" to 0'
        )
