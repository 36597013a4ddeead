"""Rules about whether the tokenizer can encode the text that a template renders."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from tokspec.engines.requests import Encode, RoundTrip
from tokspec.formatting import quote_text
from tokspec.reference import EncodingError
from tokspec.reference.errors import ResourceLimitError
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.markers import MARKER_PATTERN
from tokspec.validation.rules.chat.renders import RenderedTemplate
from tokspec.validation.rules.fast_bpe import UnmergedBPE, create_fast_tokenizer

TEMPLATE_MARKER_NOT_A_TOKEN = Rule(
    "template-marker-not-a-token",
    """The chat template prints a control marker that the tokenizer splits into ordinary pieces.

    A marker such as `<|user|>` or `<start_of_turn>` is meant to be one token. When it is not, the
    template has usually been taken from another model. A few models were trained on the pieces;
    waive the rule for those.

    Use the markers that the tokenizer has, or add this one as a special token and train it.
    """,
    Severity.WARNING,
)
THINK_MARKER_NOT_A_TOKEN = Rule(
    "think-marker-not-a-token",
    """The chat template opens or closes a thinking block with a marker that is not a token.

    A server that separates reasoning from the answer looks these markers up by id, and fails if
    there is none. If the model was trained with them as tokens, it now gets different token ids
    too.

    Restore the tokens from the tokenizer that the model was trained with. If it was trained on
    the pieces, waive the rule.
    """,
    Severity.WARNING,
)
TEMPLATE_TEXT_LOST = Rule(
    "template-text-lost",
    """Characters that the chat template prints do not survive encoding.

    The normalizer removes them or the vocabulary lacks them, so the model never sees the layout
    that the template describes. White space that a marker strips on purpose is only a note.

    Use the template that was written for this tokenizer, or print only what it can encode.
    """,
    Severity.WARNING,
)

_MARKER_PATTERN = (
    r"<[|｜][^<>\s]{1,40}>|<[^<>\s]{1,40}[|｜]>"
    r"|</?s>|<(?:bos|eos|(?:start|begin|end)_of_\w+|im_\w+)>"
)
_THINK_MARKER_PATTERN = r"</?(?:\w+:)?think>|\[/?THINK\]"


def check_markers(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report template markers, such as `<|user|>` or `<think>`, that are not single tokens."""
    printed = "\n".join(dict.fromkeys(text for _, text in rendered.iter_texts()))
    if split_markers := _find_split_markers(model, re.findall(_MARKER_PATTERN, printed)):
        marker, detail = next(iter(split_markers.items()))
        yield rendered.create_diagnostic(
            TEMPLATE_MARKER_NOT_A_TOKEN,
            f"the chat template prints {quote_text(marker)}, which is not a token{detail}",
            "use a marker that the tokenizer has, or add this one as a special token",
            counterexample=Encode(marker, add_special_tokens=False),
            line=rendered.find_text_line(marker),
            count=len(split_markers),
        )
    # Include markers at which the template only splits a message, since the model generates them.
    known = f"{printed}\n{rendered.run.outline.literal_text}"
    think_markers = [  # a generated request has both markers, whichever the template has
        marker
        for marker in re.findall(_THINK_MARKER_PATTERN, known)
        if marker not in ("<think>", "</think>") or marker in rendered.template.source
    ]
    if split_markers := _find_split_markers(model, think_markers):
        marker, detail = next(iter(split_markers.items()))
        location = model.added_tokens_location or rendered.template.location
        yield Diagnostic(
            THINK_MARKER_NOT_A_TOKEN,
            location.file,
            location.pointer or None,
            f"the chat template marks thinking with {quote_text(marker)}, "
            f"which is not a token{detail}",
            "restore the tokenizer files that the model was trained with. If there are none, add "
            f"{', '.join(map(quote_text, split_markers))} with add_tokens, resize the embedding, "
            "and train the new rows",
            counterexample=Encode(marker, add_special_tokens=False),
            count=len(split_markers),
            at_key=True,
        )


def _find_split_markers(model: ChatModel, markers: list[str]) -> dict[str, str]:
    """Map each of `markers` that is not one token to a message suffix that lists its pieces."""
    if model.added_ids is None:
        return {}
    split_markers = {}
    for marker in dict.fromkeys(markers):
        # DeepSeek's `<｜DSML｜invoke>` is ordinary text around a token.
        if any(
            marker in token or token in marker[1:-1] for token in model.added_ids if len(token) > 3
        ):
            continue
        try:
            pieces = model.tokenizer.tokenize(marker).tokens if model.tokenizer else []
        except ResourceLimitError:
            raise
        except EncodingError:
            continue
        if not any(marker in piece for piece in pieces):
            split_markers[marker] = (
                f": it is encoded as {' '.join(map(quote_text, pieces))}" if pieces else ""
            )
    return split_markers


def check_template_text_lost(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report characters of a rendered chat that are lost by encoding and then decoding it."""
    file, text = model.file, rendered.get_plain_text(2) or rendered.get_plain_text(1)
    if file is None or (file.decoder is None and file.pre_tokenizer is not None):
        return  # without a decoder, tokens cannot be mapped back to text
    text = MARKER_PATTERN.sub("a", text)
    tokenizer = create_fast_tokenizer(file, UnmergedBPE)
    try:
        decoded = tokenizer.decode(tokenizer.tokenize(text).ids)
    except ResourceLimitError:
        raise
    except EncodingError:
        return
    if not (lost := "".join(_count_characters(text) - _count_characters(decoded))):
        return
    strips = any(t.content in text and (t.lstrip or t.rstrip) for t in file.added_tokens)
    is_intended = strips and lost.isspace()
    yield rendered.create_diagnostic(
        TEMPLATE_TEXT_LOST,
        f"the chat template prints {quote_text(lost)}, which is lost in encoding: "
        f"{quote_text(text, 40)} decodes to {quote_text(decoded, 40)}",
        "a marker strips the adjacent white space; "
        "that is correct if the model was trained that way"
        if is_intended
        else "use the template that was written for this tokenizer",
        counterexample=RoundTrip(text),
        severity=Severity.NOTE if is_intended else None,
    )


def _count_characters(text: str) -> Counter[str]:
    """Count the characters of `text`, ignoring what valid pipelines change: spaces, case, NFKC."""
    return Counter(unicodedata.normalize("NFKC", text).casefold().replace(" ", ""))
