"""The files in the directory of a finding: its config, input, results and Markdown report."""

import json
from typing import Any

import msgspec

from tokspec.certification.recording import to_request
from tokspec.certification.requirements import load_requirements
from tokspec.certification.vectors import FINDING_REPORT, FINDING_VECTORS, VectorGroup
from tokspec.formatting import escape_text, format_count
from tokspec.fuzzing.comparer import LOAD, FuzzDifference
from tokspec.fuzzing.samples import format_sample_file, format_sample_json
from tokspec.markdown import build_fence

_MAX_INLINE_FILE_LENGTH = 2000


def build_finding_files(
    difference: FuzzDifference, group: VectorGroup, title: str, origin: str, command: str
) -> dict[str, str]:
    """Return the text of each file of the finding `difference` but its vector file, by name.

    `group` is its vector, `origin` names the compared libraries, and `command` replays it.
    """
    config = {"tokenizer.json": difference.document} if difference.document else {}
    config |= difference.side_files
    results = _build_results(difference, group)
    lines = [f"# {title}", "", f"Found by `tokspec fuzz run`: {escape_text(origin)}.", ""]
    for name, content in config.items():
        text = content if isinstance(content, str) else _format_json(content)
        is_short = len(text) <= _MAX_INLINE_FILE_LENGTH
        lines += _format_code(f"`{name}`:", text) if is_short else [f"`{name}` is attached.", ""]
    if earlier_count := len(difference.earlier_requests) + sum(
        len(load.requests) for load in difference.earlier_loads
    ):
        earlier = format_count(earlier_count, "earlier request")
        lines += [f"It needs {earlier} in the same process: see `{FINDING_VECTORS}`.", ""]
    for name, result in results.items():
        lines += _format_code(f"{name.capitalize()}:", _format_json(result))
    for requirement in filter(None, map(load_requirements().get, group.requirements)):
        lines += [f"Requirement `{requirement.id}`:", "", f"> {requirement.summary}", ""]
    lines += _format_code("To reproduce it, with the path of this directory last:", command)
    files = {name: format_sample_file(name, content) for name, content in config.items()}
    files |= {f"{name}.json": format_sample_json(result) for name, result in results.items()}
    return files | {FINDING_REPORT: "\n".join(lines)}


def _build_results(difference: FuzzDifference, group: VectorGroup) -> dict[str, Any]:
    """Return the request of `difference` and both results, as JSON data."""
    case, grade = group.cases[-1], difference.grade
    expected = msgspec.to_builtins(case.expected)
    if grade.actual is None:
        stage = "load" if difference.aspect == LOAD else "request"
        actual = {"outcome": grade.outcome, "stage": stage, "reason": grade.reason}
    else:
        main_output = "text" if isinstance(grade.actual, str) else "ids"
        output = difference.aspect if difference.aspect in expected else main_output
        actual = {output: grade.actual}
        expected = expected if case.expected.error else {output: grade.expected}
    return {"input": to_request(case).to_message(), "expected": expected, "actual": actual}


def _format_json(value: Any) -> str:
    """Return `value` as one line of JSON, with each character that is not printable escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def _format_code(label: str, text: str) -> list[str]:
    """Return `label`, then `text` in a code block whose fence `text` cannot close."""
    fence = build_fence(text, 3)
    return [label, "", fence, text, fence, ""]
