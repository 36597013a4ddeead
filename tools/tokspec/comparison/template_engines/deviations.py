"""Where a template engine deviates from Jinja on a template: predicted, or observed in a run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from tokspec.comparison.comparator import Search, compare_engines
from tokspec.comparison.descriptions import describe_difference, describe_failure
from tokspec.comparison.template_engines.results import EngineResults, FeatureFailure
from tokspec.comparison.template_engines.samples import SampleRender
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import ChatResponse, Failure, Ok
from tokspec.engines.requests import AnyRequest, Reply
from tokspec.formatting import truncate_message

DeviationKind = Literal["compile", "raise", "text"]  # worst first


class Deviation(Struct, frozen=True):
    """`features` are the failed features that `render` reaches: after a run, the likely causes."""

    kind: DeviationKind
    features: tuple[str, ...]
    reason: str
    render: SampleRender
    case: str | None = None  # the vector on which a prediction rests
    actual: str | None = None  # the engine's text, after a run


def predict_deviations(results: EngineResults, renders: Iterable[SampleRender]) -> list[Deviation]:
    """Return a deviation for each failed feature, on the first of `renders` that reaches it."""
    deviations: dict[str, Deviation] = {}
    for render in renders:
        for feature in _select_failed_features(results, render):
            if feature not in deviations:
                failure = results.failures[feature]
                kind, reason = _describe_feature_failure(failure)
                deviations[feature] = Deviation(kind, (feature,), reason, render, failure.case)
    return list(deviations.values())


def list_untested_features(results: EngineResults, renders: Iterable[SampleRender]) -> list[str]:
    """Return the features that `renders` reach and that have no vectors, so no prediction."""
    return sorted(
        {name for render in renders for name in render.features} - results.tested_features
    )


def _select_failed_features(results: EngineResults, render: SampleRender) -> tuple[str, ...]:
    return tuple(feature for feature in render.features if feature in results.failures)


def _select_likely_causes(
    results: EngineResults, render: SampleRender, kind: DeviationKind
) -> tuple[str, ...]:
    """Return the failed features of `render`: only those that fail as `kind`, if there are any."""
    failed = _select_failed_features(results, render)
    same_kind = [n for n in failed if _describe_feature_failure(results.failures[n])[0] == kind]
    return tuple(same_kind or failed)


def _describe_feature_failure(failure: FeatureFailure) -> tuple[DeviationKind, str]:
    if failure.is_compile_error:
        return "compile", "cannot compile a template with this feature"
    if failure.expected is None or failure.actual is None:
        return "raise", "raises an error on this feature"
    return (
        "text",
        f"{describe_difference(failure.expected, failure.actual)}, in a vector of this feature",
    )


class _JinjaEngine(Engine):
    """Replies to the requests of `renders` with the texts that Jinja rendered."""

    def __init__(self, renders: Iterable[SampleRender]) -> None:
        self._renders = {render.request.serialized: render for render in renders}

    def get_render(self, request: AnyRequest) -> SampleRender:
        return self._renders[request.serialized]

    def _execute_request(self, request: AnyRequest) -> Reply:
        return Ok(ChatResponse(self.get_render(request).text))


def observe_deviations(
    engine: Engine | Failure, results: EngineResults, renders: Sequence[SampleRender]
) -> tuple[list[Deviation], str | None]:
    """Run `renders` in `engine`, a loaded template or the failure to load it.

    Returns the first deviation of each kind and set of likely causes, and why a request did not
    complete, if one did not.
    """
    if isinstance(engine, Failure):
        causes = _select_likely_causes(results, renders[0], "compile")
        reason = f"cannot compile the template: {truncate_message(engine.message, 200)}"
        return [Deviation("compile", causes, reason, renders[0])], None
    jinja = _JinjaEngine(renders)

    def iter_mismatches(request: AnyRequest, _expected: Reply, actual: Reply) -> Iterator[object]:
        render = jinja.get_render(request)
        if isinstance(actual, Failure) or not render.matches_text(actual.value.text):
            yield isinstance(actual, Failure), _select_failed_features(results, render)

    search = Search([render.request for render in renders], iter_mismatches)
    comparison = compare_engines(jinja, engine, search)
    deviations = [
        _create_observed_deviation(results, jinja.get_render(difference.request), difference.actual)
        for difference in comparison.differences
    ]
    return deviations, comparison.error


def _create_observed_deviation(
    results: EngineResults, render: SampleRender, reply: Reply
) -> Deviation:
    causes = _select_likely_causes(
        results, render, "raise" if isinstance(reply, Failure) else "text"
    )
    if isinstance(reply, Failure):
        return Deviation("raise", causes, describe_failure(reply), render)
    text = reply.value.text
    return Deviation("text", causes, describe_difference(render.text, text), render, actual=text)
