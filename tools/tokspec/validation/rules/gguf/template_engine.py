"""A GGUF file's chat templates in llama.cpp's own Jinja engine."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tokspec.engines.requests import Chat
from tokspec.errors import IncompleteCheckError
from tokspec.files.targets import Target
from tokspec.readers.llama_cpp.outcome import get_gguf_vocabulary
from tokspec.readers.registry import LLAMA_CPP
from tokspec.validation.rule import Context, Diagnostic, Rule, Severity, Unchecked, Use, Verdict
from tokspec.validation.rules.gguf.builds import build_header_pointer, format_set_template_command
from tokspec.validation.rules.gguf.templates import (
    get_jinja_sources,
    get_template_variables,
    is_selected_template,
    predict_loads,
)

if TYPE_CHECKING:
    from tokspec.comparison.template_engines.deviations import Deviation
    from tokspec.comparison.template_engines.samples import SampleRender

ENGINE_ADAPTER = "llama.cpp-jinja"

GGUF_TEMPLATE_FAILS = Rule(
    "gguf-template-fails",
    """llama.cpp's template engine cannot compile the chat template, or raises on a chat.

    llama.cpp has its own implementation of Jinja, which lacks some of the language. `llama-server`
    does not start with a default template that it cannot compile, and ignores such a `tool_use`
    template. The finding names the features of SPEC.md that the template reaches on the sample
    chats and that the recorded build fails. `--run` renders the chats in your own build.

    Write the construct another way, such as `messages[0]` for `messages.0`, or use a newer build.
    """,
    Severity.WARNING,
)
GGUF_TEMPLATE_DIFFERS = Rule(
    "gguf-template-differs",
    """llama.cpp's template engine renders a chat differently from transformers.

    The model then gets another prompt than in training, such as `1` for the argument `1.0`. Most
    differences need an unusual value, which the counterexample (`witness`) has. `--run` renders the
    sample chats in your own build, and shows the text that differs.

    If your chats have such values, write the construct another way, or use a newer build.
    """,
    uses=(Use.SERVING,),
)
ENGINE_RULES = (GGUF_TEMPLATE_FAILS, GGUF_TEMPLATE_DIFFERS)


def check_template_engine(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Predict from the recorded results what llama.cpp's engine does with each template."""
    if not (renders_by_key := render_gguf_samples(context.target)):
        return
    from tokspec.comparison.template_engines.deviations import (
        list_untested_features,
        predict_deviations,
    )
    from tokspec.comparison.template_engines.results import load_engine_results

    recorded = load_engine_results(ENGINE_ADAPTER)
    diagnostics = [
        diagnostic
        for results in recorded
        for key, renders in renders_by_key.items()
        for diagnostic in iter_engine_diagnostics(
            context.target, key, results.label, predict_deviations(results, renders)
        )
    ]
    yield from diagnostics
    all_renders = [render for renders in renders_by_key.values() for render in renders]
    for results in recorded:
        if untested := list_untested_features(results, all_renders):
            reason = f"the chat template uses {', '.join(untested)}, without vectors: use --run"
            yield Unchecked(
                get_gguf_vocabulary(context.target).header.name, reason, (results.label,)
            )
    unrecorded = tuple(r for r in LLAMA_CPP if all(r != results.label for results in recorded))
    if unrecorded and any(Verdict.FAILS in item.effects.values() for item in diagnostics):
        reason = "the template engine of this build has no recorded results: use --run"
        yield Unchecked(diagnostics[0].file, reason, unrecorded)


def render_gguf_samples(target: Target) -> dict[str, list["SampleRender"]]:
    """Return Jinja's renders by the header key of each template that renders a sample chat.

    The chat rules report a template that does not compile in Jinja, or that exceeds a limit.
    """
    sources = get_jinja_sources(target)
    if not sources or not (loads := predict_loads(target)):
        return {}
    # A file without a template need not import these.
    from tokspec.comparison.template_engines.samples import build_sample_chats, trace_chats
    from tokspec.readers.templates.host import TemplateHost

    variables = get_template_variables(next(iter(loads.values())))
    renders_by_key = {}
    for key, source in sources.items():
        chats = [
            chat
            for chat in build_sample_chats(source)
            if is_selected_template(key, sources, chat) and not _is_rewritten(chat)
        ]
        renders, limit = trace_chats(source, chats, TemplateHost(), variables)
        if limit and not trace_chats(source, chats, TemplateHost(), variables, traced=False)[1]:
            raise IncompleteCheckError(f"tracing the template {key} exceeded the {limit} limit")
        if renders:
            renders_by_key[key] = renders
    return renders_by_key


def _is_rewritten(chat: Chat) -> bool:
    """Return whether `chat` has null content or string arguments, which llama.cpp converts."""
    calls = (call for message in chat.messages for call in message.get("tool_calls") or ())
    return any(message.get("content") is None for message in chat.messages) or any(
        isinstance(call["function"]["arguments"], str) for call in calls
    )


def iter_engine_diagnostics(
    target: Target, key: str, reader: str, deviations: Sequence["Deviation"]
) -> Iterator[Diagnostic]:
    """Yield one diagnostic for each kind of `deviations` of `reader` on the template at `key`.

    A template that does not compile gets no other.
    """
    vocabulary = get_gguf_vocabulary(target)
    is_compiled = all(deviation.kind != "compile" for deviation in deviations)
    for kind in ("raise", "text") if is_compiled else ("compile",):
        if not (matches := [deviation for deviation in deviations if deviation.kind == kind]):
            continue
        yield Diagnostic(
            GGUF_TEMPLATE_DIFFERS if kind == "text" else GGUF_TEMPLATE_FAILS,
            vocabulary.header.name,
            build_header_pointer(key),
            _describe_deviations(matches),
            "use a newer llama.cpp, or write the construct another way and replace the template: "
            + format_set_template_command(vocabulary.templates),
            {reader: Verdict.OK if kind == "text" else Verdict.FAILS},
            counterexample=matches[0].render.chat if is_compiled else None,
            # An error needs proof, which a prediction from a vector is not.
            max_severity=Severity.WARNING if matches[0].case else None,
        )


def _describe_deviations(deviations: Sequence["Deviation"]) -> str:
    """Return the message for the first of `deviations`, naming the features of all of them."""
    first = deviations[0]
    features = list(dict.fromkeys(name for item in deviations for name in item.features))
    message = f"llama.cpp's template engine {first.reason}"
    if first.case is None:
        return message + f". Likely cause: {' or '.join(features)}" * bool(features)
    others = f". It also fails {', '.join(features[1:])}" * bool(features[1:])
    return f"the template uses {features[0]}, and {message}{others}"
