"""Format the results of a fuzzing run as text."""

import json
from collections.abc import Iterator
from dataclasses import replace

from tokspec.certification.vectors import (
    FINDING_REPORT,
    Case,
    ChatCase,
    DecodeCase,
    EncodeCase,
)
from tokspec.files.families import TEMPLATE_FILE
from tokspec.formatting import escape_text, format_count, quote_text
from tokspec.fuzzing.campaign import Campaign
from tokspec.fuzzing.comparer import LOAD, FuzzDifference
from tokspec.fuzzing.feature_names import to_features
from tokspec.fuzzing.findings import SavedFinding
from tokspec.fuzzing.simplifications import CONFIG_FILE

_MAX_VALUE_LENGTH = 160
_MAX_REASON_LENGTH = 70
_MAX_UNSUPPORTED = 12
_MAX_UNCONFIRMED = 3


def _format_finding(finding: SavedFinding, title: str) -> list[str]:
    fields = _build_fields(finding.difference)
    fields += [("quirk", finding.quirk)] if finding.quirk else []
    report = finding.directory / FINDING_REPORT
    return _format_block(title, [*fields, ("saved", str(finding.path)), ("report", str(report))])


def _format_block(heading: str, fields: list[tuple[str, str]]) -> list[str]:
    """Return the lines of `heading`, its indented (label, text) `fields`, and a blank line."""
    return [heading, *(f"  {label:<9}{text}" for label, text in fields), ""]


def _build_fields(difference: FuzzDifference) -> list[tuple[str, str]]:
    """Return (label, text) rows for the input of `difference`, and its outputs or error."""
    case, grade = difference.case, difference.grade
    fields, side_files = [], dict(difference.side_files)
    if not difference.document:
        fields += [("template", _format_value(side_files.pop(TEMPLATE_FILE)))]
    if CONFIG_FILE in side_files:
        fields += [("config", _format_value(side_files.pop(CONFIG_FILE)))]
    if side_files:
        fields += [("files", ", ".join(side_files))]
    if loads := len(difference.earlier_loads):
        fields += [("after", f"the requests on {format_count(loads, 'other tokenizer')}")]
    fields += [
        ("after", " ".join(_format_input(earlier))) for _, earlier in difference.earlier_requests
    ]
    if difference.aspect != LOAD:
        fields += [_format_input(case)]
    if grade.actual is None:
        return [*fields, ("reason", _truncate_first_line(grade.reason, _MAX_VALUE_LENGTH))]
    expected = "an error" if case.expected.error else _format_value(grade.expected)
    return [*fields, ("expected", expected), ("got", _format_value(grade.actual))]


def _format_input(case: Case) -> tuple[str, str]:
    """Return a label ("ids", "text" or "chat") and the formatted input of `case`."""
    if isinstance(case, DecodeCase):
        return "ids", _format_value(
            case.ids
        ) + " skipping special tokens" * case.skip_special_tokens
    if isinstance(case, EncodeCase):
        texts = ", ".join(quote_text(text) for text in (case.text, case.pair) if text is not None)
        return "text", texts + " with special tokens" * case.add_special_tokens
    assert isinstance(case, ChatCase)
    inputs = (case.messages, case.tools, case.variables)
    return "chat", ", ".join(_format_value(value) for value in inputs if value)


def render_progress(campaign: Campaign) -> str:
    """Return the progress line: the counts of configs, features reached and findings."""
    return (
        f"{format_count(campaign.generated_count, 'config')}, "
        f"{format_count(len(campaign.reached_features), 'feature')} reached, "
        f"{format_count(len(campaign.findings.by_cause), 'finding')}"
    )


def render_summary(campaign: Campaign) -> str:
    """Return the final terminal report of a fuzzing run, with control characters escaped."""
    lines = [*_format_tolerated_differences(campaign), *_format_unsupported(campaign)]
    if (crash := campaign.unlisted_crash) and not campaign.findings.by_cause:
        heading = f"{crash.grade.outcome} in {crash.aspect}, not saved as a vector"
        lines += _format_block(heading, _build_fields(replace(crash, earlier_requests=())))
    for cause, finding in campaign.findings.by_cause.items():
        lines += _format_finding(finding, campaign.findings.format_title(cause))
    return "\n".join(map(escape_text, [*lines, *_format_totals(campaign)]))


def _format_tolerated_differences(campaign: Campaign) -> Iterator[str]:
    """Yield the lines for the differences that do not fail the run."""
    for quirk, (example, *_) in sorted(campaign.quirks.items()):
        yield from _format_block(f"allowed in {example.aspect}: {quirk}", _build_fields(example))
    for example in campaign.unconfirmed[:_MAX_UNCONFIRMED]:
        heading = f"seen only once: {example.grade.outcome} in {example.aspect}"
        yield from _format_block(heading, _build_fields(replace(example, earlier_requests=())))


def _format_unsupported(campaign: Campaign) -> Iterator[str]:
    """Yield lines that list the features the implementation fails to load, most frequent first."""
    causes = sorted(campaign.unsupported, key=lambda cause: -campaign.cause_counts[cause])
    if not causes:
        return
    reasons: dict[str, str] = {}
    for cause in causes:
        features = " + ".join(to_features(cause.trait_names, campaign.findings.layer))
        reasons.setdefault(features, campaign.unsupported[cause])
    yield "Features skipped because the implementation fails to load them:"
    for features, reason in list(reasons.items())[:_MAX_UNSUPPORTED]:
        yield f"  {features}: {_truncate_first_line(reason, _MAX_REASON_LENGTH)}"
    if (omitted_count := len(reasons) - _MAX_UNSUPPORTED) > 0:
        yield f"  and {omitted_count} more"
    yield ""


def _format_totals(campaign: Campaign) -> Iterator[str]:
    """Yield the report's closing lines: counts of compared and skipped requests, and the
    verdict.
    """
    comparer = campaign.comparer
    yield campaign.findings.origin
    yield (
        f"Compared {format_count(comparer.compared_count, 'response')} "
        f"on {campaign.compared_config_count:,} of "
        f"{format_count(campaign.generated_count, 'generated config')}, "
        f"reaching {format_count(len(campaign.reached_features), 'feature')}."
    )
    if comparer.undefined_count:
        requests = format_count(comparer.undefined_count, "request")
        yield f"Skipped {requests} for which the oracle gave no output."
    if comparer.declined_count:
        requests = format_count(comparer.declined_count, "request")
        yield f"Skipped {requests} that the implementation reported as unsupported."
    if campaign.quirks:
        quirks = format_count(len(campaign.quirks), "quirk")
        yield f"Differences are allowed under {quirks}: see `tokspec explain QUIRK`."
    if campaign.unconfirmed:
        unconfirmed = format_count(len(campaign.unconfirmed), "difference")
        yield f"{unconfirmed} could not be reproduced or saved: is the library deterministic?"
    if campaign.has_leaked_state:
        yield "Stopped early: the implementation's output depends on the tokenizers loaded earlier."
    if causes := campaign.findings.by_cause:
        command = campaign.findings.format_replay_command(campaign.findings.directory, causes)
        yield f"{format_count(len(causes), 'finding')}. Replay: {command}"
    elif campaign.unlisted_crash:
        yield "The implementation crashed or timed out, which fails the run."
    else:
        qualifier = "other " if campaign.quirks or campaign.unconfirmed else ""
        yield f"No {'new ' if campaign.known_features.failures else qualifier}difference found."


def _truncate_first_line(message: str, limit: int) -> str:
    return _truncate(message.partition("\n")[0], limit)


def _format_value(value: object) -> str:
    """Return `value` as JSON, truncated for display."""
    return _truncate(json.dumps(value, ensure_ascii=False), _MAX_VALUE_LENGTH)


def _truncate(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}..."
