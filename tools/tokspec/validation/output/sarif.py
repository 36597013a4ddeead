"""`validate` results as SARIF 2.1.0, for code scanning services."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tokspec.files.hub_addresses import HUB_PREFIX, is_on_hub
from tokspec.formatting import escape_text
from tokspec.validation.catalog import load_rules
from tokspec.validation.output.as_json import dump_safe_json
from tokspec.validation.results import Finding, Result
from tokspec.validation.rule import Rule, Severity
from tokspec.validation.text import (
    format_finding_details,
    format_result_error,
    iter_summary_details,
)
from tokspec.version import __version__

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
MAX_RESULTS = 25_000  # GitHub rejects a run with more


def describe_truncation(results: list[Result]) -> str | None:
    """Return a message if `results` have more than `MAX_RESULTS` findings, otherwise None."""
    if (finding_count := sum(len(result.findings) for result in results)) <= MAX_RESULTS:
        return None
    return (
        f"the SARIF report has only the {MAX_RESULTS:,} most severe of {finding_count:,} findings, "
        "which is GitHub's limit. The exit status covers all of them"
    )


def format_sarif_report(results: list[Result], notices: list[str]) -> str:
    """Return the findings of `results`, most severe first, with `notices` about the run."""
    findings = sorted(
        ((result, finding) for result in results for finding in result.findings),
        key=lambda pair: -list(Severity).index(pair[1].severity),
    )[:MAX_RESULTS]
    names = sorted({finding.rule for _, finding in findings})
    driver = {
        "name": "tokspec",
        "version": __version__,
        "rules": [_build_rule(load_rules()[name]) for name in names],
    }
    invocation = {
        "executionSuccessful": all(result.error is None for result in results),
        "toolExecutionNotifications": [
            *({"level": "warning", "message": _build_message(notice)} for notice in notices),
            *(note for result in results for note in _build_notifications(result)),
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [
            {"ruleIndex": names.index(finding.rule), **_build_result(result, finding)}
            for result, finding in findings
        ],
    }
    return dump_safe_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _build_rule(rule: Rule) -> dict[str, Any]:
    """Return the SARIF `reportingDescriptor` object for `rule`."""
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.markdown, "markdown": rule.markdown},
    }


def _build_result(result: Result, finding: Finding) -> dict[str, Any]:
    """Return the SARIF `result` object for `finding`, without its `ruleIndex`."""
    region = {"startLine": finding.line or 1}
    if finding.column and finding.end_column:
        region |= {"startColumn": finding.column, "endColumn": finding.end_column}
    location = {"artifactLocation": {"uri": _to_uri(result.path_of(finding))}, "region": region}
    details = (f"{label}: {text}" for label, text in format_finding_details(finding).items())
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _build_message("\n".join([finding.message, *details])),
        "locations": [{"physicalLocation": location}],
        "occurrenceCount": max(finding.count, 1),
        "properties": {"pointer": finding.pointer, "witness": finding.witness},
    }


def _build_notifications(result: Result) -> list[dict[str, Any]]:
    """Return SARIF notifications for the error, unchecked items and summary lines of `result`."""
    name = escape_text(result.target)
    texts = [("error", format_result_error(result))]
    texts += [("note", f"{name}: unchecked: {item.reason}") for item in result.unchecked]
    texts += [("note", f"{name}: {label}: {text}") for label, text in iter_summary_details(result)]
    return [{"level": level, "message": _build_message(text)} for level, text in texts if text]


def _build_message(text: str) -> dict[str, str]:
    """Return a SARIF message for `text`, escaping placeholders (`{0}`) and links (`[a](b)`)."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _to_uri(path: str) -> str:
    """Return the URI of `path`. GitHub rejects a URI whose scheme differs from its checkout's."""
    if is_on_hub(path):
        return quote(f"huggingface.co/{path.removeprefix(HUB_PREFIX)}", safe="/@")
    return Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))
