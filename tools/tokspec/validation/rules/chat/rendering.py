"""Rules about templates that fail to render all or some chats."""

from collections.abc import Iterator

from tokspec.formatting import quote_text
from tokspec.readers.templates import sandbox
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.probes import Probe
from tokspec.validation.rules.chat.renders import RenderedTemplate

TEMPLATE_SYNTAX = Rule(
    "template-syntax",
    """A chat template does not compile.

    The directory loads and encodes as usual, and the first `apply_chat_template` call raises.
    transformers adds `break`, `continue`, `generation` blocks, `raise_exception`, `strftime_now`
    and its own `tojson` to Jinja; old releases lack some of them. It has no `do` statement and no
    `fromjson` filter.

    Fix the line that the finding names.
    """,
    Severity.WARNING,
)
TEMPLATE_RAISES = Rule(
    "template-raises",
    """The chat template fails on a kind of chat that it claims to support.

    This is a warning for a plain chat, a system message, and an image if config.json describes a
    model that takes one. For any other request it is a note, because the caller sees the error.
    Forms that only OpenAI-style clients send, such as arguments as a JSON string and null content,
    matter only to `--use serving`. A call of `raise_exception` is deliberate, and not reported.

    Handle the form that the counterexample (`witness`) has, or reject it with `raise_exception`. To
    see the chat rendered, save the counterexample and give it to `tokspec encode --chat`.
    """,
    Severity.WARNING,
)
TEMPLATE_RUNS_AWAY = Rule(
    "template-runs-away",
    f"""A chat template exceeds the time or memory limit on chats of a few words.

    tokspec stops a template after {sandbox.MAX_CPU_SECONDS} s of CPU time,
    {sandbox.MAX_MEMORY_BYTES // 2**20} MiB of memory or {sandbox.MAX_OUTPUT_CHARACTERS:,}
    characters of output. transformers sets no limit, so the template can stall a server that
    applies it.

    Look for nested loops over `range`, and for strings or numbers multiplied by large numbers.
    """,
    Severity.WARNING,
)
TEMPLATE_UNDERSCORED_ATTRIBUTE = Rule(
    "template-underscored-attribute",
    """A chat template stores a name that starts with `_` on a namespace.

    transformers 5.27.1 raises when it reaches `namespace(_seen=false)` or `set ns._seen`.

    Rename the attribute.
    """,
    Severity.WARNING,
)


def find_fatal_error(rendered: RenderedTemplate, model: ChatModel) -> Diagnostic | None:
    """Return the diagnostic for a problem that prevents rendering any chat, or None."""
    run, host = rendered.run, model.host
    if error := run.compile_error:
        message = f"the chat template does not compile: {error.message.rstrip('.')}"
        help = "fix the Jinja syntax; until then every apply_chat_template call raises"
        return rendered.create_diagnostic(TEMPLATE_SYNTAX, message, help, line=error.line)
    if run.exceeded:
        message = f"the chat template exceeded the {run.exceeded} limit on chats of a few words"
        return rendered.create_diagnostic(
            TEMPLATE_RUNS_AWAY, message, "look for a huge loop or a huge string"
        )
    if run.outline.has_loop_controls and not host.has_loop_controls:
        message = (
            "the chat template uses `break` or `continue`, "
            "so it does not compile in releases without them"
        )
        return rendered.create_diagnostic(
            TEMPLATE_SYNTAX, message, "use a newer release, or replace them with a flag variable"
        )
    if run.outline.underscored_attribute and host.rejects_underscored:
        name = quote_text(run.outline.underscored_attribute)
        message = f"rendering raises when the template stores {name} on a namespace"
        help = "rename the attribute so that it does not start with an underscore"
        return rendered.create_diagnostic(TEMPLATE_UNDERSCORED_ATTRIBUTE, message, help)
    return None


def check_template_raises(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report each unintended render error once, for the simplest request that triggers it."""
    seen = set()
    is_single_line = "\n" not in rendered.template.source.strip()
    for probe, render in sorted(rendered.probe_renders, key=lambda pair: not pair[0].is_basic):
        error = render.error
        if error is None or error.is_intentional:
            continue
        if (cause := error.message if is_single_line else error.line) in seen:
            continue
        seen.add(cause)
        if model.knows_roles or not error.role:
            help_text = (
                "set what the template needs, or guard it with `is defined`"
                if "is undefined" in error.message or "has no attribute" in error.message
                else "handle this form of request, or reject it with raise_exception"
            )
            yield report_error(rendered, probe, error, TEMPLATE_RAISES, help_text)


def report_error(
    rendered: RenderedTemplate, probe: Probe, error: sandbox.TemplateError, rule: Rule, help: str
) -> Diagnostic:
    """Return the diagnostic of `rule` for the `error` that rendering `probe` raises."""
    return rendered.create_diagnostic(
        rule,
        f"the chat template fails on {probe.name}: {error.message.rstrip('.')}",
        help,
        probe.chat,
        line=error.line,
        subject=error.role,
        severity=None if probe.is_basic else Severity.NOTE,
        uses=probe.uses,
    )
