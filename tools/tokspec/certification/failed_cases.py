"""Format a failed case as text, with the details needed to fix it."""

import json
from collections.abc import Mapping
from typing import Any

from tokspec.certification.report import OWN_MODEL, FailedCase
from tokspec.certification.requirements import load_requirements
from tokspec.comparison.structure.messages import find_first_difference
from tokspec.formatting import escape_text

_ITEMS_BEFORE, _WINDOW_ITEMS = 5, 16
_CHARACTERS_PER_ITEM = 8
_MAX_TEXT_LENGTH = 240
_MAX_STDERR_LINES = 8


def format_failed_case(failure: FailedCase) -> str:
    heading = f"{failure.outcome} in {failure.aspect}: {escape_text(failure.case)}"
    return "\n".join([heading, *(f"  {k:<13} {text}" for k, text in get_failure_fields(failure))])


def get_failure_fields(failure: FailedCase) -> list[tuple[str, str]]:
    """Return (label, escaped line) pairs for `failure`. An empty label marks a continuation."""
    fields = []
    if failure.feature != OWN_MODEL:  # otherwise both are the same for every case
        fields += [("requirement", _format_requirement(name)) for name in failure.requirements]
        fields += [("config", failure.config)]
    fields += [("input", _format_request(failure.request)), *_format_outputs(failure)]
    reason, *stderr_lines = failure.reason.split("\n")
    fields += [
        ("difference" if failure.actual is not None else "what happened", _truncate_text(reason))
    ]
    fields += [("", _truncate_text(line.rstrip())) for line in stderr_lines[-_MAX_STDERR_LINES:]]
    return [(label, escape_text(text)) for label, text in [*fields, ("rerun", failure.rerun)]]


def _format_requirement(name: str) -> str:
    """Return the requirement id `name`, with its first paragraph in SPEC.md if it has one."""
    requirement = load_requirements().get(name)
    return f"{name}: {_truncate_text(requirement.summary)}" if requirement else name


def _format_request(request: Mapping[str, Any]) -> str:
    parts = (f"{key}={_format_json(value)}" for key, value in request.items() if key != "op")
    return f"{request.get('op', '')} {' '.join(parts)}".strip()


def _format_outputs(failure: FailedCase) -> list[tuple[str, str]]:
    """Return the labelled expected and actual lines of `failure`, around the first difference."""
    expected, actual = failure.expected, failure.actual
    comparable = isinstance(expected, str | list) and type(expected) is type(actual)
    difference = find_first_difference(expected, actual) if comparable else 0
    sides = {
        "expected": (expected, failure.expected_tokens),
        "actual": (actual, failure.actual_tokens),
    }
    return [
        (
            label,
            "  ".join(
                _format_window(form, difference)
                for form in (value, tokens or None)
                if form is not None
            ),
        )
        for label, (value, tokens) in sides.items()
        if value is not None
    ]


def _format_window(value: Any, difference_index: int) -> str:
    """Return `value` as JSON. A long list or text is truncated around `difference_index`."""
    if not isinstance(value, str | list):
        return _format_json(value)
    scale = _CHARACTERS_PER_ITEM if isinstance(value, str) else 1
    start = (
        0
        if difference_index < (_WINDOW_ITEMS - 2) * scale
        else difference_index - _ITEMS_BEFORE * scale
    )
    end = start + _WINDOW_ITEMS * scale
    return f"{'...' * (start > 0)}{_format_json(value[start:end])}{'...' * (end < len(value))}"


def _format_json(value: Any) -> str:
    return _truncate_text(json.dumps(value, ensure_ascii=False))


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]}..."
