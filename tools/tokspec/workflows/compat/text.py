"""The text output of `compat`."""

import json
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from click import style

from tokspec.comparison.descriptions import MAX_TOKENS_SHOWN
from tokspec.engines.requests import Chat, Decode, Encode
from tokspec.formatting import escape_text, format_count, quote_text
from tokspec.readers.llama_cpp.builds import load_build
from tokspec.validation.results import Evidence
from tokspec.workflows.compat.assessments import (
    ASPECTS,
    CHAT,
    IDS,
    Assessment,
    CompatVerdict,
    Concern,
    parse_request,
)
from tokspec.workflows.compat.gguf import SPACE_CLEANUP, GgufConversion, select_cleaning_pres
from tokspec.workflows.compat.report import CompatReport
from tokspec.workflows.compat.templates import EngineAssessment

_COLORS = {"handles": "green", "unknown": None, "at-risk": "yellow", "refuses": "red"}
_INDENT = " " * 11
_MAX_CONCERNS_SHOWN = 3  # in the aspect of the verdict; one in each other
_MAX_REASON_LENGTH = 160
_WIDTH = 100


def iter_compatibility_lines(compatibility: CompatReport) -> Iterator[str]:
    """Yield the terminal report: libraries, template engines, servers and GGUF conversion."""
    features, libraries = compatibility.features, compatibility.implementations
    engines = compatibility.template_engines
    assessments: dict[str, Assessment | EngineAssessment] = {**libraries, **engines}
    is_run = any(assessment.evidence is Evidence.RUN for assessment in assessments.values())
    heading = f"{compatibility.target} uses {format_count(len(features), 'feature')}"
    yield style(escape_text(heading), bold=True)
    yield from _wrap_text(", ".join(features), "  ")
    if libraries:
        yield from _format_heading(
            f"Token ids in each library, as {'run' if is_run else 'predicted'}"
        )
        yield from _iter_verdict_lines(libraries, IDS, is_run)
    if engines:
        yield from _format_heading("Chat template in other template engines")
        yield from _iter_verdict_lines(engines, CHAT, is_run)
    if compatibility.servers:
        yield from _format_heading("Servers, according to their source code (not run)")
        yield from _iter_server_lines(compatibility)
    if compatibility.gguf:
        yield from ("", *iter_conversion_lines(compatibility.gguf))
    yield from _format_heading("Not assessed")
    yield from (f"  {item}" for item in compatibility.not_assessed)
    for name, cause in compatibility.not_run.items():
        yield escape_text(f"  {name}, which could not be run: {cause}")
    for name, cause in compatibility.incomplete.items():
        yield escape_text(f"  {name}, whose check did not finish: {cause}")
    if not is_run and not compatibility.not_run:
        target = escape_text(shlex.quote(compatibility.target))
        yield from ("", f"To run the real libraries: tokspec compat {target} --run [--impl NAME]")


def _format_heading(text: str) -> tuple[str, str]:
    return "", style(text, bold=True)


def _wrap_text(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent)


def _iter_verdict_lines(
    assessments: Mapping[str, Assessment | EngineAssessment], main_aspect: str, is_run: bool
) -> Iterator[str]:
    """Yield each implementation's verdict and its reasons, from `handles` to `refuses`."""
    for verdict in get_args(CompatVerdict):
        for name, assessment in assessments.items():
            if assessment.verdict == verdict:
                suffix = " (predicted)" * (is_run and assessment.evidence is not Evidence.RUN)
                label = style(f"{verdict:<8}", fg=_COLORS[verdict], bold=True)
                yield f"{label} {escape_text(name)}{suffix}"
                yield from (
                    _INDENT + escape_text(line)
                    for line in _iter_reason_lines(assessment.concerns, main_aspect)
                )


def _iter_reason_lines(concerns: list[Concern], main_aspect: str) -> Iterator[str]:
    """Yield a line for the first few `concerns` in `main_aspect`, and one per other aspect."""
    for aspect in ASPECTS:
        matching = [concern for concern in concerns if concern.aspect == aspect]
        limit = _MAX_CONCERNS_SHOWN if aspect == main_aspect else 1
        for concern in matching[:limit]:
            parts = [aspect] * (aspect != main_aspect) + [concern.subject] * (
                concern.subject != "run"
            )
            parts += [f"on {_describe_input(concern.input)}"] if concern.input else []
            reason = concern.reason.partition("\n")[0]
            reason = reason[:_MAX_REASON_LENGTH] + "..." * (len(reason) > _MAX_REASON_LENGTH)
            yield ": ".join(filter(None, [", ".join(parts), reason]))
        if aspect == main_aspect and matching[limit:]:
            yield f"and {len(matching) - limit} more, which --format json lists"


def _iter_server_lines(compatibility: CompatReport) -> Iterator[str]:
    """Yield each inference server's tokenizer library, its verdict, and template engine."""
    for name, server in compatibility.servers.items():
        assessments = compatibility.implementations
        verdicts = [f"{n}: {assessments[n].verdict}" for n in server.same_as if n in assessments]
        yield f"  {name} {server.release}"
        yield f"    reader     {server.reader}" + "".join(f" ({verdict})" for verdict in verdicts)
        yield f"    templates  {server.template_engine}"
        for concern in server.concerns:
            yield f"    {style('at risk', fg='yellow')}    {concern.reason}"
        for note in server.notes:
            yield from _wrap_text(note, "    ")


def _describe_input(fields: Mapping[str, Any]) -> str:
    """Return a short description of the text, ids or chat in the serialized request `fields`."""
    match request := parse_request(fields):
        case Encode(text, pair):
            return " and ".join(quote_text(part, 30) for part in (text, pair) if part is not None)
        case Decode(ids):
            return f"ids {list(ids[:MAX_TOKENS_SHOWN])}" + "..." * (len(ids) > MAX_TOKENS_SHOWN)
    assert isinstance(request, Chat)
    turns = [message for message in request.messages if message.get("tool_calls")]
    if turns:
        arguments = turns[0]["tool_calls"][0]["function"]["arguments"]
        return f"a tool call with {json.dumps(arguments)}"
    if request.tools:
        return "a chat with tools"
    last_content = request.messages[-1]["content"]
    return (
        f"a chat that ends in {quote_text(last_content, 30)}"
        if isinstance(last_content, str)
        else "a chat with content parts"
    )


def iter_conversion_lines(conversion: GgufConversion) -> Iterator[str]:
    """Yield the report section on the missing files and losses of a conversion to GGUF."""
    yield style(f"As a GGUF file, for {conversion.converter.replace('@', ' ')}", bold=True)
    for missing in conversion.missing_files:
        yield f"  {style('missing', fg='red')}  {missing.file}: {missing.reason}"
    for loss in conversion.losses:
        example = (
            "" if loss.counterexample is None else f", as in {quote_text(loss.counterexample, 20)}"
        )
        yield f"  {style('at risk', fg='yellow')}  " + escape_text(
            f"{loss.subject}: {loss.message}{example}"
        )
    if not conversion.missing_files and not conversion.losses:
        yield "  no change in token ids is predicted"
    if names := conversion.pre:
        cleaning = select_cleaning_pres(names, load_build(conversion.converter))
        non_cleaning = [name for name in names if name not in cleaning]
        text = f"matching tokenizer.ggml.pre values: {', '.join(non_cleaning or names)}"
        if non_cleaning and cleaning:
            text += f". Also matching: {', '.join(cleaning)}, with which {SPACE_CLEANUP}"
        yield from textwrap.wrap(
            text, _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
        )
    yield "  after converting, run `tokspec diff DIRECTORY FILE.gguf` to see the actual changes"
