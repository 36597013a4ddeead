"""`validate` results as JSON, to the schema validate-report/v1."""

import json
from typing import Any

from tokspec.validation.results import Result
from tokspec.version import __version__

FORMAT_VERSION = 1
HEADER = {"version": FORMAT_VERSION, "tokspec": __version__}


def format_jsonl_line(result: Result) -> str:
    """Return `result` as one line of `--format jsonl`."""
    return dump_safe_json({**HEADER, **result.to_dict()})


def format_json_report(results: list[Result]) -> str:
    """Return `results` as the single document of `--format json`."""
    return dump_safe_json({**HEADER, "targets": [r.to_dict() for r in results]}, indent=2)


def dump_safe_json(value: Any, indent: int | None = None) -> str:
    """Return `value` as ASCII JSON that strict parsers accept and that cannot close a
    `<script>`.
    """
    # Strict parsers reject an unpaired surrogate even as a JSON escape, so it becomes literal text.
    text = json.dumps(_escape_surrogates(value), indent=indent)
    return text.replace("</", "<\\/")


def _escape_surrogates(value: Any) -> Any:
    """Return `value` with each unpaired surrogate in its strings replaced by a backslash escape."""
    if isinstance(value, str):
        return value.encode("utf-8", "backslashreplace").decode("utf-8")
    if isinstance(value, dict):
        return {_escape_surrogates(key): _escape_surrogates(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escape_surrogates(item) for item in value]
    return value
