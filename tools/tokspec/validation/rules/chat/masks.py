"""Rules about the assistant mask, which a template's generation blocks define."""

from collections.abc import Iterator

from tokspec.engines.requests import Chat
from tokspec.readers.templates.sandbox import Render
from tokspec.validation.rule import Diagnostic, Rule, Use
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.markers import (
    MARKER_PATTERN,
    LeafKind,
    find_marker_end,
    find_markers,
)
from tokspec.validation.rules.chat.messages import ANSWER_TEXT
from tokspec.validation.rules.chat.renders import RenderedTemplate
from tokspec.validation.rules.chat.stops import contains_stop_token

TEMPLATE_NO_ASSISTANT_MASK = Rule(
    "template-no-assistant-mask",
    """The chat template has no generation block, so its assistant mask is all zeros.

    This matters only if training is limited to the assistant's text, through
    `return_assistant_tokens_mask`. Most published templates have no such block, and some engines
    cannot parse one.

    For training, wrap the assistant's words and the token that ends them in
    `{% generation %}` and `{% endgeneration %}`.
    """,
    uses=(Use.TRAINING,),
)
TEMPLATE_WRONG_ASSISTANT_MASK = Rule(
    "template-wrong-assistant-mask",
    """The chat template's generation blocks do not mark exactly the assistant's text.

    Training on the mask then learns the user's words, misses an answer or a tool call, or never
    learns to stop. A block inside a macro or a `set` marks the wrong span, as its text is printed
    later than it is counted. `tokspec encode --chat` shows the mask.

    Wrap each assistant turn's words and the token that ends them, and nothing else.
    """,
    uses=(Use.TRAINING,),
)


def check_assistant_mask(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report `{% generation %}` blocks that are missing or mark the wrong text."""
    if not rendered.run.outline.has_generation_block:
        if ANSWER_TEXT in rendered.get_plain_text(1):
            yield rendered.create_diagnostic(
                TEMPLATE_NO_ASSISTANT_MASK,
                "the chat template has no generation block, so the assistant mask is all zeros",
                "to train on only the assistant's text, wrap it in {% generation %}",
            )
        return
    for probe, render in rendered.probe_renders:
        if probe.is_documented and (
            problem := next(_iter_mask_problems(rendered, model, probe.chat, render), None)
        ):
            yield rendered.create_diagnostic(
                TEMPLATE_WRONG_ASSISTANT_MASK,
                f"in {probe.name}, the assistant mask {problem[0]}",
                "wrap the assistant's words and the token that ends them, and nothing else",
                probe.chat,
                line=render.find_line(problem[1]),
            )
            return


def _iter_mask_problems(
    rendered: RenderedTemplate, model: ChatModel, chat: Chat, render: Render
) -> Iterator[tuple[str, int]]:
    """Yield a phrase and an offset for each leaf that the mask wrongly covers or omits."""
    text, spans = render.text or "", render.generation_spans
    leaves = find_markers([chat.messages, chat.tools])
    marked = "".join(text[start:end] for start, end in spans).lower()
    for match in MARKER_PATTERN.finditer(text):
        if leaf := leaves.get(marker := match[0].lower()):
            is_output = leaf.kind in (LeafKind.OUTPUT, LeafKind.REASONING)
            if is_output != (marker in marked):
                yield f"{'leaves out' if is_output else 'covers'} {leaf.description}", match.start()
    if not chat.add_generation_prompt and (offset := find_marker_end(text, chat.messages[-1])):
        marked_ending = "".join(text[max(start, offset) : end] for start, end in spans)
        if contains_stop_token(model, text[offset:]) and not contains_stop_token(
            model, marked_ending
        ):
            yield "leaves out the stop token, so the model does not learn to stop", offset
