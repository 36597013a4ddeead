"""`validate` results as GitHub Actions workflow commands, which become annotations."""

from collections.abc import Iterator

from tokspec.formatting import escape_text
from tokspec.validation.results import Result
from tokspec.validation.rule import Severity
from tokspec.validation.text import (
    format_finding_details,
    format_result_error,
    iter_summary_details,
)

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def iter_annotations(result: Result, gate_failures: list[str], show_notes: bool) -> Iterator[str]:
    """Yield a GitHub Actions annotation for each finding, error and summary line of `result`.

    `gate_failures` are the reasons why `result` fails `--fail-on` or `--strict`.
    """
    for finding in result.findings:
        if finding.severity is Severity.NOTE and not show_notes:
            continue
        details = (f"{label}: {text}" for label, text in format_finding_details(finding).items())
        yield _format_command(
            _COMMANDS[finding.severity],
            "\n".join([finding.message, *details]),
            title=f"tokspec ({finding.rule})",
            file=escape_text(result.path_of(finding)),
            line=finding.line,
            endLine=finding.line,
            col=finding.column,
            endColumn=finding.end_column,
        )
    name = escape_text(result.target)
    if failure := format_result_error(result):
        yield _format_command("error", failure, title="tokspec")
    for reason in gate_failures:
        yield _format_command("error", f"{name}: {reason}", title="tokspec")
    for unchecked in result.unchecked:
        yield _format_command("notice", f"{name}: {unchecked.reason}", title="tokspec (unchecked)")
    for label, text in iter_summary_details(result):
        yield _format_command("notice", f"{name}: {text}", title=f"tokspec ({label})")


def format_notice(message: str) -> str:
    """Return a warning annotation for `message`, which is about the run and not one target."""
    return _format_command("warning", message, title="tokspec")


def _format_command(name: str, message: str, **properties: str | int | None) -> str:
    """Return the GitHub Actions workflow command `::name key=value,...::message`, escaped."""
    property_list = ",".join(
        f"{key}={str(value).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
        if value is not None
    )
    return f"::{name} {property_list}::{message.translate(_MESSAGE_ESCAPES)}"
