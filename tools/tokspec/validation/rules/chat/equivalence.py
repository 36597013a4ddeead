"""Invariant: equivalent requests render alike."""

from collections.abc import Iterator

from tokspec.engines.requests import Chat
from tokspec.formatting import quote_text
from tokspec.validation.rule import Diagnostic, Rule, Use
from tokspec.validation.rules.chat import content, rendering
from tokspec.validation.rules.chat.losses import loses_message
from tokspec.validation.rules.chat.probes import CONTENT_PARTS, Probe
from tokspec.validation.rules.chat.prompts import find_divergence
from tokspec.validation.rules.chat.renders import RenderedTemplate

TEMPLATE_EQUIVALENT_REQUESTS_DIFFER = Rule(
    "template-equivalent-requests-differ",
    """The chat template renders two encodings of the same request differently.

    OpenAI-style clients send a call's arguments as a JSON string, and send null or `[]` where
    transformers' format has an empty or absent value. Unless the server converts them first, the
    model sees a prompt that it was not trained on, such as arguments that are JSON-encoded twice.

    Use `tojson` only on arguments that are not a string, and test a value for truth instead of
    testing that its key exists.
    """,
    uses=(Use.SERVING,),
)
TEMPLATE_CONTENT_PARTS_DIFFER = Rule(
    "template-content-parts-differ",
    """The chat template handles content as a string, or as a list of text parts, but not both.

    OpenAI-style clients send either. For the other form the template raises, drops the text or
    prints it differently, unless the server converts the content first.

    Print a string as it is, and otherwise print the `text` of each part.
    """,
    uses=(Use.SERVING,),
)

_HELP = {
    CONTENT_PARTS: "print content as it is if it is a string, and otherwise each part's text",
    "arguments": "print arguments as they are if they are a string, and otherwise with tojson",
    "content": "treat null and absent content as empty: {{ message.content or '' }}",
    "tool_calls": "test the value, not the key: {% if message.tool_calls %}",
    "tools": "test the value, not whether it is none: {% if tools %}",
    "reasoning": "test the value, not the key: {% if message.reasoning_content %}",
}
_EXCERPT_LENGTH = 30


def check_equivalence(rendered: RenderedTemplate) -> Iterator[Diagnostic]:
    """Report each construct whose other encoding does not render as its canonical one does."""
    reported = set()
    for probe in rendered.probes:
        if probe.equivalent is None or (construct := probe.equivalent[0]) in reported:
            continue
        if diagnostic := _compare_with_canonical(rendered, probe, *probe.equivalent):
            reported.add(construct)
            yield diagnostic


def _compare_with_canonical(
    rendered: RenderedTemplate, probe: Probe, construct: str, canonical: Chat
) -> Diagnostic | None:
    """Return the diagnostic if `probe` renders unlike `canonical`, which renders correctly."""
    expected, render = rendered.get_text(canonical), rendered.get_render(probe.chat)
    if (
        not expected
        or loses_message(canonical, expected)
        or content.find_python_value(rendered, expected)
        or (render.error and render.error.is_intentional)
    ):
        return None
    is_parts, actual = construct == CONTENT_PARTS, render.text or ""
    rule = TEMPLATE_CONTENT_PARTS_DIFFER if is_parts else TEMPLATE_EQUIVALENT_REQUESTS_DIFFER
    if render.error:
        rule = rule if is_parts else rendering.TEMPLATE_RAISES
        return rendering.report_error(rendered, probe, render.error, rule, _HELP[construct])
    # A JSON string keeps the white space that its client wrote.
    if actual == expected or (
        construct == "arguments" and "".join(actual.split()) == "".join(expected.split())
    ):
        return None
    if not is_parts and (value := content.find_python_value(rendered, actual)):
        return content.report_python_value(rendered, probe, value)
    offset = find_divergence(actual, expected)
    excerpts = [quote_text(text[offset:], _EXCERPT_LENGTH) for text in (actual, expected)]
    return rendered.create_diagnostic(
        rule,
        f"on {probe.name}, the chat template prints {excerpts[0]} instead of {excerpts[1]}, "
        "so the prompt depends on the client",
        _HELP[construct],
        probe.chat,
        line=rendered.find_reading_line("content") if is_parts else render.find_line(offset),
        uses=(Use.SERVING,) if is_parts else probe.uses,
    )
