"""Assess chat templates in each engine, from the features that they reach or by a run."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.template_engines.deviations import (
    Deviation,
    list_untested_features,
    observe_deviations,
    predict_deviations,
)
from tokspec.comparison.template_engines.results import EngineResults, load_engine_results
from tokspec.comparison.template_engines.samples import (
    SampleRender,
    build_sample_chats,
    create_template_directory,
    trace_chats,
)
from tokspec.engines.catalog import format_impl_argument
from tokspec.engines.engine import IncompleteRequestError
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Chat
from tokspec.engines.session import start_session
from tokspec.errors import IncompleteCheckError
from tokspec.formatting import quote_text
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.templates.host import TemplateHost
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.validation.results import Evidence
from tokspec.workflows.compat.assessments import (
    CHAT,
    CompatVerdict,
    Concern,
    compute_verdict,
    create_incomplete_concern,
    serialize_request,
    sort_concerns,
)
from tokspec.workflows.compat.graded_engine import load_graded_engine

_TOOL_USE = "tool_use"
_EMBEDDED_ENGINES = {"transformers-js": "huggingface-jinja"}  # by the library that depends on it


class EngineAssessment(Struct, frozen=True):
    """The result for one template engine. `verdict` is about the rendered text."""

    verdict: CompatVerdict
    concerns: list[Concern]
    evidence: Evidence


class SampleRenders(Struct, frozen=True):
    by_source: dict[str, list[SampleRender]] = {}
    error: str | None = None  # why Jinja did not finish rendering a template


def find_embedded_engine(library: str) -> EngineResults | None:
    """Return the results of the template engine with which the tokenizer `library` renders."""
    adapter = _EMBEDDED_ENGINES.get(library)
    return next(reversed(load_engine_results(adapter)), None) if adapter else None


def render_samples(
    templates: Iterable[ChatTemplate], host: TemplateHost, variables: Mapping[str, object]
) -> SampleRenders:
    """Render each sample chat with the one of `templates` that transformers would select."""
    sources = {template.name: template.source for template in templates}
    by_source: dict[str, list[SampleRender]] = {}
    error = None
    for name, source in sources.items():
        chats = [c for c in build_sample_chats(source) if _is_selected_template(name, c, sources)]
        if name not in ("default", _TOOL_USE):
            chats = [replace(c, variables={**c.variables, "chat_template": name}) for c in chats]
        try:
            renders, limit = trace_chats(source, chats, host, variables)
        except IncompleteCheckError as sandbox_error:
            renders, limit, error = [], None, str(sandbox_error)
        if limit:
            error = f"Jinja exceeded the {limit} limit on the template {quote_text(name)}"
        by_source.setdefault(source, []).extend(renders)
    return SampleRenders(by_source, error)


def _is_selected_template(name: str, chat: Chat, names: Iterable[str]) -> bool:
    """Return whether the template `name` applies to `chat`: `tool_use` takes chats with tools."""
    has_tool_variant = _TOOL_USE in names and name in ("default", _TOOL_USE)
    return not has_tool_variant or (name == _TOOL_USE) == bool(chat.tools)


def predict_engine(results: EngineResults, renders: SampleRenders) -> EngineAssessment:
    """Predict the assessment of the engine of `results` from the features that `renders` reach."""
    all_renders = [render for group in renders.by_source.values() for render in group]
    concerns = list(map(_to_concern, predict_deviations(results, all_renders)))
    concerns += [
        Concern(kind="untested", aspect=CHAT, subject=name, reason="has no vectors; use `--run`")
        for name in list_untested_features(results, all_renders)
    ]
    return _create_engine_assessment(concerns, renders, Evidence.PREDICTED)


def run_engine(
    results: EngineResults, renders: SampleRenders
) -> tuple[str, EngineAssessment, str | None]:
    """Return the label of the engine that ran, its assessment, and why it did not finish, if so.

    Raises TokspecError if it cannot start.
    """
    deviations, errors = [], []
    with start_session(format_impl_argument(results.adapter, results.version)) as session:
        for source, template_renders in renders.by_source.items():
            if not template_renders:
                continue
            try:
                engine = load_graded_engine(session, create_template_directory(source))
            except IncompleteRequestError as error:
                errors.append(str(error))
                continue
            observed, cause = observe_deviations(engine, results, template_renders)
            deviations += observed
            errors += filter(None, [None if isinstance(engine, Failure) else engine.error, cause])
    concerns = [
        *map(_to_concern, deviations),
        *(create_incomplete_concern(e, CHAT) for e in errors[:1]),
    ]
    label = str(ReaderId(results.package, session.hello.version))
    return (
        label,
        _create_engine_assessment(concerns, renders, Evidence.RUN),
        next(iter(errors), None),
    )


def _to_concern(deviation: Deviation) -> Concern:
    is_compile_error = deviation.kind == "compile"
    is_observed = deviation.case is None and not is_compile_error
    return Concern(
        kind="refused" if is_compile_error else "wrong",
        aspect=CHAT,
        subject=", ".join(deviation.features) or "run",
        reason=deviation.reason,
        case=deviation.case,
        input=serialize_request(deviation.render.chat),
        expected=deviation.render.text if is_observed else None,
        actual=deviation.actual,
    )


def _create_engine_assessment(
    concerns: Iterable[Concern], renders: SampleRenders, evidence: Evidence
) -> EngineAssessment:
    """Return a template engine's verdict, adding a concern if a template rendered no sample."""
    all_concerns = list(concerns)
    if not all(renders.by_source.values()):
        reason = "a chat template renders no sample chat in Jinja; run `tokspec validate`"
        all_concerns.append(
            Concern(kind="untested", aspect=CHAT, subject="template", reason=reason)
        )
    return EngineAssessment(
        compute_verdict(all_concerns, CHAT), sort_concerns(all_concerns), evidence
    )
