"""Rules about a GGUF file's tokens and token types."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tokspec.engines.requests import Encode
from tokspec.files.targets import GgufFile
from tokspec.formatting import format_count, quote_text
from tokspec.readers.llama_cpp.outcome import GgufLoadSuccess, get_gguf_vocabulary
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.tokenizer.byte_alphabet import UTF8_BYTES, format_byte_token, iter_characters_with_byte
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    Verdict,
    build_reject_effects,
    format_total,
)
from tokspec.validation.rules.gguf.builds import build_header_pointer, create_diagnostic
from tokspec.validation.rules.ordinary_text import is_ordinary_text

GGUF_EMBEDDING_ROWS = Rule(
    "gguf-embedding-rows",
    """The number of tokens is not the number of rows in `token_embd.weight`.

    llama.cpp loads the vocabulary, and then rejects the weights: "tensor 'token_embd.weight' has
    wrong shape". Tokens were added without resizing the embedding, or the other way round.

    Make `vocab_size` in `config.json` the embedding's row count, and convert the model again. The
    converter fills the spare ids.""",
    Severity.WARNING,
)
GGUF_EMPTY_TOKEN = Rule(
    "gguf-empty-token",
    """A token is empty, or contains a NUL.

    llama.cpp reads a token up to its first NUL. It gives an empty one the text `[EMPTY_n]`, which
    is then what that id decodes to.

    If the model can produce that id, give it a text in the source directory and convert again.""",
    is_superseded_by=lambda _, other: other.rule.name == "gguf-repeated-token",
)
GGUF_MISSING_BYTE_TOKENS = Rule(
    "gguf-missing-byte-tokens",
    """A SentencePiece BPE lacks byte tokens, so llama.cpp aborts on an unknown character.

    It encodes such a character with `<0x00>` to `<0xFF>`, and never uses the unknown token. One
    prompt can then crash a server.

    Only a model that was trained with byte fallback is safe to run.""",
    Severity.WARNING,
)
GGUF_MARKER_NOT_SPECIAL = Rule(
    "gguf-marker-not-special",
    """The chat template writes a token that is not matched in text, because of its type.

    Only tokens of the control, user-defined and unknown types are matched whole in a prompt. A turn
    marker of the normal type is split into pieces, such as seven ids for `<|im_start|>`, which
    the model never saw in training. llama.cpp gives no warning.

    Make it an added token in the source directory, and convert the model again. None of llama.cpp's
    tools changes a token's type.""",
    Severity.ERROR,
)
_MISALIGNED_TYPE_RULES = ("gguf-short-array", "gguf-repeated-token")
GGUF_ORDINARY_WORD_SKIPPED = Rule(
    "gguf-ordinary-word-skipped",
    """A word, number, space or punctuation mark has a token type that llama.cpp does not print.

    Control and unknown tokens are left out of generated text unless special tokens are requested,
    and unused ones always. The model generates the word, and the user never sees it. The converter
    gives the control type to every added token that is marked `special`.

    Set `special` to false for the token in the source directory, and convert the model again.""",
    Severity.WARNING,
    is_superseded_by=lambda _, other: other.rule.name in _MISALIGNED_TYPE_RULES,
)

_SKIPPED_TYPES = (g.TokenType.CONTROL, g.TokenType.UNKNOWN, g.TokenType.UNUSED)
_EMBEDDING_TENSOR = "token_embd.weight"
# A draft model of this architecture uses the embedding of its target model.
_DRAFT_ARCHITECTURE = "eagle3"
_MARKER = re.compile(r"<[^<>\s]{2,60}>|\[/?[A-Za-z_]{3,40}\]")


def check_gguf_embedding_rows(context: Context) -> Iterator[Diagnostic]:
    """Report if the token count differs from the row count of `token_embd.weight`."""
    assert isinstance(context.target, GgufFile)
    gguf, vocabulary = context.target.gguf, get_gguf_vocabulary(context.target)
    if not vocabulary.tokens or vocabulary.get_string(g.ARCHITECTURE) == _DRAFT_ARCHITECTURE:
        return
    for part in filter(None, (gguf.header, *gguf.other_parts.values())):
        for shape in (tensor.shape for tensor in part.tensors if tensor.name == _EMBEDDING_TENSOR):
            if (row_count := shape[1] if len(shape) > 1 else 1) != len(vocabulary.tokens):
                yield Diagnostic(
                    GGUF_EMBEDDING_ROWS,
                    gguf.header.name,
                    build_header_pointer(g.TOKENS),
                    f"{g.TOKENS} has {format_count(len(vocabulary.tokens), 'token')}, "
                    f"but {_EMBEDDING_TENSOR} has {format_count(row_count, 'row')}",
                    "make vocab_size in config.json the embedding's row count, and convert again",
                    build_reject_effects(*LLAMA_CPP),
                )


def check_gguf_empty_token(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report tokens that llama.cpp alters on loading because they are empty or contain a NUL."""
    stored_tokens = loaded.vocabulary.tokens
    if loaded.tokens is stored_tokens:
        return
    changed = [
        token_id for token_id, token in enumerate(loaded.tokens) if token != stored_tokens[token_id]
    ]
    first = changed[0]
    message = (
        f"{quote_text(stored_tokens[first])} (id {first}) in {g.TOKENS} is read as "
        f"{quote_text(loaded.tokens[first])}{format_total(len(changed), 'token')}"
    )
    diagnostic = create_diagnostic(
        loaded,
        GGUF_EMPTY_TOKEN,
        g.TOKENS,
        message,
        "give the token a valid text, and convert again",
    )
    severity = Severity.WARNING if "" in loaded.vocabulary.ids else None
    yield replace(
        diagnostic,
        pointer=build_header_pointer(g.TOKENS, first),
        count=len(changed),
        severity=severity,
    )


def check_gguf_missing_byte_tokens(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report a character on which llama.cpp aborts because a `<0xNN>` byte token is missing."""
    if loaded.model.algorithm != "SPM":
        return
    ids = loaded.ids
    missing_bytes = [byte for byte in UTF8_BYTES if format_byte_token(byte) not in ids]
    # A space is written as ▁ before the lookup.
    unknown = (
        (b, c)
        for b in reversed(missing_bytes)
        for c in iter_characters_with_byte(b)
        if c not in ids
    )
    for byte, character in (pair for pair in unknown if pair[1] != " "):
        message = (
            f"{g.TOKENS} has no "
            f"{format_byte_token(byte)}{format_total(len(missing_bytes), 'byte')}, "
            f"so llama.cpp aborts on {quote_text(character)}"
        )
        help_text = "convert a tokenizer that has all 256 byte tokens"
        diagnostic = create_diagnostic(
            loaded, GGUF_MISSING_BYTE_TOKENS, g.TOKENS, message, help_text
        )
        yield replace(
            diagnostic,
            effect=Verdict.FAILS,
            counterexample=Encode(character),
            count=len(missing_bytes),
        )
        return


def check_gguf_marker_not_special(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report chat template markers whose token type makes llama.cpp split them into pieces."""
    template_markers = (
        m for source in loaded.vocabulary.templates.values() for m in _MARKER.findall(source)
    )
    role_tokens = (
        loaded.tokens[n] for role, n in loaded.explicit_roles.items() if role in ("bos", "eos")
    )
    markers = (
        dict.fromkeys([*template_markers, *role_tokens]) if loaded.vocabulary.templates else {}
    )
    split_markers = [
        m
        for m in markers
        if m in loaded.ids and m not in loaded.matched_tokens and not _is_ordinary_token(m, loaded)
    ]
    if split_markers:
        token_id = loaded.ids[split_markers[0]]
        kind = g.format_token_type(loaded.get_token_type(token_id))
        message = (
            f"{g.TYPES} makes {quote_text(split_markers[0])} (id {token_id}) {kind}, so it is "
            f"split into pieces in a chat prompt{format_total(len(split_markers), 'token')}"
        )
        help_text = "make it an added token in the source directory, and convert again"
        yield replace(
            create_diagnostic(loaded, GGUF_MARKER_NOT_SPECIAL, g.TYPES, message, help_text),
            pointer=build_header_pointer(g.TYPES, token_id),
            effect=Verdict.DIFFERS,
            counterexample=Encode(split_markers[0]),
            count=len(split_markers),
        )


def check_gguf_ordinary_word_skipped(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report ordinary text that is encoded as a token which decoding skips."""
    role_ids = {token_id for role, token_id in loaded.explicit_roles.items() if role != "pad"}
    word_ids = []
    for token_type in _SKIPPED_TYPES:
        for token_id in loaded.vocabulary.get_ids_of_type(token_type):
            token = loaded.tokens[token_id]
            text = token.replace("▁", " ").replace("Ġ", " ").replace("Ċ", "\n")
            if is_ordinary_text(text, has_role=token_id in role_ids) and (
                token in loaded.matched_tokens or _is_ordinary_token(token, loaded)
            ):
                word_ids.append(token_id)
    if word_ids:
        token_id = min(word_ids)
        message = (
            f"{g.TYPES} makes {quote_text(loaded.tokens[token_id])} (id {token_id}) "
            f"{g.format_token_type(loaded.vocabulary.types[token_id])}, so it is left out of "
            f"generated text{format_total(len(word_ids), 'token')}"
        )
        help_text = "make it a token that is not special in the source directory, and convert again"
        yield replace(
            create_diagnostic(loaded, GGUF_ORDINARY_WORD_SKIPPED, g.TYPES, message, help_text),
            pointer=build_header_pointer(g.TYPES, token_id),
            count=len(word_ids),
        )


def _is_ordinary_token(token: str, loaded: GgufLoadSuccess) -> bool:
    """Return whether training could have produced `token`, as it can produce `<br>`."""
    if loaded.model.algorithm == "UGM":
        return True
    splits = ((token[:index], token[index:]) for index in range(1, len(token)))
    halves = [pair for pair in splits if pair[0] in loaded.ids and pair[1] in loaded.ids]
    if loaded.model.needs_merges:
        return any(" ".join(pair) in loaded.vocabulary.merges for pair in halves)
    return bool(halves) or len(token) == 1
