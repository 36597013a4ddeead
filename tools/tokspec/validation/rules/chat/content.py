"""Rules about templates that render without error but print the wrong text."""

import re
from collections.abc import Iterator

from tokspec.formatting import quote_text
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.messages import QUESTION_TEXT
from tokspec.validation.rules.chat.probes import Probe
from tokspec.validation.rules.chat.rendering import TEMPLATE_RAISES
from tokspec.validation.rules.chat.renders import (
    OPTIONAL_ROLES,
    UNSET_PLACEHOLDER,
    RenderedTemplate,
)

TEMPLATE_LITERAL_PLACEHOLDER = Rule(
    "template-literal-placeholder",
    """The chat template prints a placeholder such as `{role}` literally.

    Single braces belong to Python's format strings. Jinja prints them, so the model reads the
    placeholder's name in place of its value.

    Write the value itself, or a Jinja expression in double braces.
    """,
    Severity.WARNING,
)
TEMPLATE_PRINTS_PYTHON_VALUE = Rule(
    "template-prints-python-value",
    """The chat template prints `None`, `False`, a list or an object as Python writes it.

    Jinja prints whatever it is given. The model then reads `None` for null content, or
    `{'city': ...}` where it writes JSON itself. Engines in other languages print different text.
    This is a warning only for a plain chat, or for an image that the model takes.

    Test for `none`, loop over a list of parts, and print objects with `tojson`.
    """,
    Severity.WARNING,
)
TEMPLATE_ROLE_UNSET = Rule(
    "template-role-unset",
    """The chat template prints `bos_token` or `eos_token`, which the directory does not set.

    Nothing is printed in its place. That is often intended, in a template taken from another model.

    If the model needs the token, set the role in tokenizer_config.json.
    """,
    is_superseded_by=lambda _, other: other.rule is TEMPLATE_RAISES and other.subject is not None,
)

_PLACEHOLDER_PATTERN = (
    r"\{\{? ?(?:role|content|messages?|prompt|system\w*|\w+_token)\b[\w.'\"\[\]]* ?\}\}?"
)
_TURN_FIELD_PATTERN = r"\b(?:role|content)\b"  # if only a preamble has it, it describes a format
_PYTHON_VALUE_PATTERN = (
    r"(?:None|False)(?![a-z]{2})|\[?\{'\w+': |\['\w+'[],]|dict_(?:items|keys|values)\("
    r"|<(?:built-in method|bound method|generator object|function|Namespace) "
)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def check_template_literal_placeholder(rendered: RenderedTemplate) -> Iterator[Diagnostic]:
    """Report a placeholder such as `{role}` that the chat template prints literally."""
    # Instructions on calling tools show placeholders on purpose.
    texts = [text for probe, text in rendered.iter_texts() if not probe.chat.tools]
    turns = "\n".join(text.partition(QUESTION_TEXT)[2] or text for text in texts)
    printed = dict.fromkeys(re.findall(_PLACEHOLDER_PATTERN, "\n".join(texts)))
    if placeholders := [
        placeholder
        for placeholder in printed
        if placeholder in turns or not re.search(_TURN_FIELD_PATTERN, placeholder)
    ]:
        yield rendered.create_diagnostic(
            TEMPLATE_LITERAL_PLACEHOLDER,
            f"the chat template prints {quote_text(placeholders[0])} literally, "
            "instead of its value",
            "write the value itself, or a Jinja expression such as {{ message['role'] }}",
            line=rendered.find_text_line(placeholders[0]),
            count=len(placeholders),
        )


def find_python_value(rendered: RenderedTemplate, text: str) -> re.Match[str] | None:
    """Return the first Python repr in `text` that is not literal text of the template."""
    literal_text = rendered.run.outline.literal_text
    matches = re.finditer(_PYTHON_VALUE_PATTERN, text)
    return next((match for match in matches if match[0] not in literal_text), None)


def check_template_prints_python_value(rendered: RenderedTemplate) -> Iterator[Diagnostic]:
    """Report each template line that prints a Python repr, for the simplest request."""
    reported_lines = set()
    for probe, render in rendered.probe_renders:
        value = find_python_value(rendered, render.text or "")
        if value and (line := render.find_line(value.start())) not in reported_lines:
            reported_lines.add(line)
            yield report_python_value(rendered, probe, value)


def report_python_value(
    rendered: RenderedTemplate, probe: Probe, value: re.Match[str]
) -> Diagnostic:
    """Return the diagnostic for the Python repr `value` in the text of `probe`."""
    is_constant = value[0].isalpha()
    excerpt = value[0] if is_constant else value.string[value.start() :].partition("\n")[0]
    return rendered.create_diagnostic(
        TEMPLATE_PRINTS_PYTHON_VALUE,
        f"the chat template prints the Python value {quote_text(_ADDRESS.sub('', excerpt), 40)} "
        f"on {probe.name}, so the model reads Python syntax instead of text or JSON",
        "test for none" if probe.equivalent else "print the value with tojson, or print its parts",
        probe.chat,
        line=rendered.get_render(probe.chat).find_line(value.start()),
        severity=None if probe.is_basic else Severity.NOTE,
        uses=probe.uses,
    )


def check_template_role_unset(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report a `bos_token` or `eos_token` that the template prints but no config sets."""
    # A template that tests whether the role is set handles the case deliberately.
    unset = [
        role
        for role in OPTIONAL_ROLES
        if UNSET_PLACEHOLDER.format(role) in rendered.with_unset_roles
        and not re.search(rf"\bif\b[^%}}]*\b{role}\b", rendered.template.source)
    ]
    if unset and model.knows_roles:
        yield rendered.create_diagnostic(
            TEMPLATE_ROLE_UNSET,
            f"the chat template prints {' and '.join(unset)}, which the directory does not set",
            "set the role in tokenizer_config.json, or remove it from the template",
        )
