"""Invariant: nothing is lost. Each leaf of a request reaches the prompt, or the template raises."""

from collections import Counter
from collections.abc import Iterator

from tokspec.comparison.chats import format_call_id
from tokspec.engines.requests import Chat
from tokspec.validation.rule import Diagnostic, Rule, Severity, Use
from tokspec.validation.rules.chat.markers import MARKER_PATTERN, Leaf, LeafKind, find_markers
from tokspec.validation.rules.chat.messages import CALLED_NAME, QUESTION, REASONING_KEYS, THINK_END
from tokspec.validation.rules.chat.probes import Probe
from tokspec.validation.rules.chat.renders import RenderedTemplate

TEMPLATE_DROPS_MESSAGE = Rule(
    "template-drops-message",
    """Part of a chat does not appear in the text that the chat template renders.

    An undefined name prints nothing in Jinja, and a role that no branch handles is skipped. So a
    message, a tool call, an argument or an image can be lost without an error.

    This is a warning if the template has code for the lost part and the request is in the format
    that transformers documents. Otherwise it is a note. The `developer` role, and roles in an
    unusual order, matter only to `--use serving`.

    Print the part that the finding names, or reject the chat with `raise_exception`.
    """,
    Severity.WARNING,
)
TEMPLATE_DROPS_TOOL_SCHEMA = Rule(
    "template-drops-tool-schema",
    """Part of a tool's definition does not appear in the text that the chat template renders.

    The model then calls the tool without knowing a parameter, its type or its allowed values. This
    is a warning if the template has code for the lost keyword, and otherwise a note.

    Print the whole definition with `tojson`, or add the keyword in the notation that the model
    was trained on.
    """,
    Severity.WARNING,
)
TEMPLATE_DROPS_REASONING = Rule(
    "template-drops-reasoning",
    """The chat template drops reasoning that comes after the last user message.

    Fine-tuning on a finished chat then never sees the reasoning, and after a tool's result the
    model no longer sees why it called the tool. Dropping the reasoning of earlier turns is common,
    and is reported as `template-rewrites-history`.

    Remove reasoning only from the messages before the last user message.
    """,
)
TEMPLATE_REPEATS_MESSAGE = Rule(
    "template-repeats-message",
    """The chat template prints a message twice.

    Usually the system message is printed before the loop over the messages, and again inside it.

    Skip the message in one of the two locations, unless the model was trained on the repetition.
    """,
    uses=tuple(Use),
)

_RULES = {
    LeafKind.INPUT: TEMPLATE_DROPS_MESSAGE,
    LeafKind.OUTPUT: TEMPLATE_DROPS_MESSAGE,
    LeafKind.REASONING: TEMPLATE_DROPS_REASONING,
    LeafKind.SCHEMA: TEMPLATE_DROPS_TOOL_SCHEMA,
}
_COSTS_AND_HELP = {
    TEMPLATE_DROPS_MESSAGE.name: (
        "the model never sees it",
        "print that part, or reject the chat with raise_exception",
    ),
    TEMPLATE_DROPS_REASONING.name: (
        "the model is neither trained on it nor shown it again",
        "print the reasoning of every assistant message. If the model expects earlier reasoning "
        "to be dropped, remove it only from the messages before the last user message",
    ),
    TEMPLATE_DROPS_TOOL_SCHEMA.name: (
        "the model calls the tool without knowing it",
        "print the definition with tojson, or add this part in the template's notation",
    ),
}
# Where a diagnostic points if the template has no code for the lost leaf.
_FALLBACK_NAMES = {
    LeafKind.INPUT: ("role", "content"),
    LeafKind.OUTPUT: ("assistant", "content"),
    LeafKind.REASONING: (THINK_END, *REASONING_KEYS),
    LeafKind.SCHEMA: ("parameters", "tools"),
}
_MAX_LISTED_LEAVES = 4
(_QUESTION_LEAF,) = find_markers(QUESTION).values()


def find_lost_leaves(chat: Chat, text: str) -> list[Leaf]:
    """Return the leaves of `chat` whose marker is not in `text`, except earlier reasoning."""
    roles = [message["role"] for message in chat.messages]
    turn_start = max((index for index, role in enumerate(roles) if role == "user"), default=0)
    # A result repeats its tool's name, which templates need not print.
    messages = [{**message, "name": None} for message in chat.messages]
    earlier = find_markers(messages[:turn_start])
    expected = {
        marker: leaf for marker, leaf in earlier.items() if leaf.kind is not LeafKind.REASONING
    } | find_markers([messages[turn_start:], chat.tools])
    printed = text.lower()
    if format_call_id(0) in text:  # some models put the function's name in the call's id
        expected.pop(CALLED_NAME.lower(), None)
    return [leaf for marker, leaf in expected.items() if marker not in printed]


def loses_message(chat: Chat, text: str) -> bool:
    """Return whether `text` lacks part of a message of `chat`, other than reasoning."""
    return any(_RULES[leaf.kind] is TEMPLATE_DROPS_MESSAGE for leaf in find_lost_leaves(chat, text))


def _iter_new_losses(rendered: RenderedTemplate) -> Iterator[tuple[Probe, Leaf]]:
    """Yield each lost leaf once, with the simplest probe that loses it.

    If a probe loses a leaf that is already reported, its other losses under that rule may have the
    same root cause, and are skipped.
    """
    reported: set[Leaf] = set()
    for probe, text in rendered.iter_texts():
        lost = find_lost_leaves(probe.chat, text)
        if probe.contrast and text == rendered.get_render(probe.contrast[1]).text:
            lost.append(probe.contrast[0])
        if _QUESTION_LEAF in lost and probe is rendered.probes[0] and not probe.chat.tools:
            yield probe, _QUESTION_LEAF
            return  # every other loss has the same root cause
        explained_rules = [_RULES[leaf.kind] for leaf in reported.intersection(lost)]
        new_losses = [leaf for leaf in lost if _RULES[leaf.kind] not in explained_rules]
        reported.update(new_losses)
        yield from ((probe, leaf) for leaf in new_losses)


def check_losses(rendered: RenderedTemplate) -> Iterator[Diagnostic]:
    """Report the leaves that the template drops, with one diagnostic for each root cause."""
    groups: dict[object, tuple[Probe, bool, list[Leaf]]] = {}
    for probe, leaf in _iter_new_losses(rendered):
        is_read = not leaf.names or rendered.find_reading_line(*leaf.names) is not None
        is_warning = is_read and probe.is_documented and leaf.kind is not LeafKind.REASONING
        # What one request loses together has one root cause, and so has one group.
        key = next(
            (
                key
                for key, (first, was_warning, leaves) in groups.items()
                if first is probe
                and was_warning == is_warning
                and _RULES[leaves[0].kind] is _RULES[leaf.kind]
            ),
            (leaf.group or leaf, is_warning),
        )
        groups.setdefault(key, (probe, is_warning, []))[2].append(leaf)
    for probe, is_warning, leaves in groups.values():
        yield _report_loss(rendered, probe, leaves, is_warning)


def _report_loss(
    rendered: RenderedTemplate, probe: Probe, leaves: list[Leaf], is_warning: bool
) -> Diagnostic:
    """Return the diagnostic for `leaves`, of which `probe` loses the first."""
    first, *others = leaves
    rule, uses = _RULES[first.kind], probe.uses
    cost, help_text = _COSTS_AND_HELP[rule.name]
    if rule is TEMPLATE_DROPS_REASONING and not probe.chat.add_generation_prompt:
        uses = (Use.TRAINING,)
    message = f"the chat template drops {first.description} in {probe.name}, so {cost}"
    if others:
        listed = [leaf.description for leaf in others[:_MAX_LISTED_LEAVES]]
        remainder = [f"{len(others) - len(listed)} more"] if len(others) > len(listed) else []
        message += f". It also drops {', '.join(listed + remainder)}"
    return rendered.create_diagnostic(
        rule,
        message,
        help_text,
        probe.chat,
        line=rendered.find_reading_line(*first.names, *_FALLBACK_NAMES[first.kind]),
        severity=None if is_warning else Severity.NOTE,
        uses=uses,
        count=len(leaves),
    )


def check_repeats(rendered: RenderedTemplate) -> Iterator[Diagnostic]:
    """Report the first message whose content the template prints more than once."""
    for probe, render in rendered.probe_renders:
        text = render.text or ""
        counts = Counter(MARKER_PATTERN.findall(text.lower()))
        contents = find_markers([message.get("content") for message in probe.chat.messages])
        if marker := next((marker for marker in contents if counts[marker] > 1), None):
            yield rendered.create_diagnostic(
                TEMPLATE_REPEATS_MESSAGE,
                f"the chat template prints {contents[marker].description} {counts[marker]} times "
                f"in {probe.name}, so the model reads it again",
                "print the message only once",
                probe.chat,
                line=render.find_line(text.lower().rindex(marker)),
                uses=probe.uses,
            )
            return
