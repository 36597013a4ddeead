"""Write the results of one `validate` run as they arrive, in the chosen format."""

from collections import Counter

import click

from tokspec.errors import EXIT_COULD_NOT_RUN
from tokspec.formatting import escape_text, format_count
from tokspec.progress import Progress
from tokspec.validation.output.as_json import format_json_report, format_jsonl_line
from tokspec.validation.output.github import format_notice, iter_annotations
from tokspec.validation.output.sarif import describe_truncation, format_sarif_report
from tokspec.validation.results import Result
from tokspec.validation.rule import Severity
from tokspec.validation.text import format_result

FORMATS = ("text", "json", "jsonl", "sarif", "github")


class ResultTotals:
    """Running totals, so that a long run keeps no results."""

    def __init__(self) -> None:
        self.status_counts = Counter[int]()
        self._rule_counts = Counter[tuple[Severity, str]]()

    @property
    def exit_status(self) -> int:
        """The highest exit status of any target so far."""
        return max(self.status_counts, default=0)

    def add(self, exit_status: int, result: Result) -> None:
        """Count one target under its `exit_status`, and once under each rule that it violates."""
        self.status_counts[exit_status] += 1
        self._rule_counts.update({(finding.severity, finding.rule) for finding in result.findings})

    def format_text(self) -> str:
        """Return the closing summary: target counts by rule, then how many passed and failed."""
        counts = self.status_counts
        totals = (
            f"{format_count(counts.total(), 'target')}: {counts[0]:,} passed, {counts[1]:,} failed"
        )
        if counts[EXIT_COULD_NOT_RUN]:
            totals += f", {counts[EXIT_COULD_NOT_RUN]:,} could not be checked"
        order = list(Severity).index
        rows = sorted(
            self._rule_counts.items(), key=lambda row: (-order(row[0][0]), -row[1], row[0][1])
        )
        lines = [f"{count:>7,}  {severity:<7}  {rule}" for (severity, rule), count in rows]
        header = ["targets  by rule"] if lines else []
        return "\n".join([*header, *lines, click.style(totals, bold=True)])


class ResultPrinter:
    """Prints results as they arrive. Only the single-document formats `json` and `sarif` buffer."""

    def __init__(self, output_format: str, show_notes: bool) -> None:
        self.totals = ResultTotals()
        self._format = output_format
        self._show_notes = show_notes
        self._buffered_results: list[Result] = []
        self._progress = Progress()

    def add(self, result: Result, gate_failures: list[str]) -> None:
        """Print or buffer `result`, and update the totals and the progress line.

        `gate_failures` are the reasons why `result` fails `--fail-on` or `--strict`.
        """
        self._progress.clear()
        if failure := result.get_error():
            click.echo(f"tokspec: {failure}", err=True)
        for line in self._format_lines(result, gate_failures):
            click.echo(line)
        self.totals.add(max(result.exit_status, int(bool(gate_failures))), result)
        if (checked := self.totals.status_counts.total()) > 1:
            failures = checked - self.totals.status_counts[0]
            rate = checked / max(self._progress.elapsed_seconds, 1e-3)
            self._progress.show(f"{checked:,} checked, {failures:,} failed, {rate:.1f} per second")

    def finish(self, notices: list[str]) -> None:
        """Print the buffered JSON or SARIF report, and the totals if there were several targets.

        `notices` are warnings about the run itself, such as a stale baseline entry.
        """
        self._progress.clear()
        if self._format == "sarif" and (truncation := describe_truncation(self._buffered_results)):
            notices = [*notices, truncation]
        for notice in notices:
            is_annotation = self._format == "github"
            line = format_notice(notice) if is_annotation else f"tokspec: {notice}"
            click.echo(line, err=not is_annotation)
        if self._format == "json":
            click.echo(format_json_report(self._buffered_results))
        elif self._format == "sarif":
            click.echo(format_sarif_report(self._buffered_results, notices))
        if self.totals.status_counts.total() > 1:
            is_text = self._format == "text"
            click.echo("\n" * is_text + self.totals.format_text(), err=not is_text)

    def _format_lines(self, result: Result, gate_failures: list[str]) -> list[str]:
        """Return the stdout lines for `result`; for `json` and `sarif`, buffer it instead.

        The JSON-based formats print `gate_failures` to stderr.
        """
        if self._format == "text":
            separator = "\n" if self.totals.status_counts.total() else ""
            return [separator + format_result(result, gate_failures, self._show_notes)]
        if self._format == "github":
            return list(iter_annotations(result, gate_failures, self._show_notes))
        for reason in gate_failures:
            click.echo(f"tokspec: {escape_text(result.target)} fails {reason}", err=True)
        if self._format == "jsonl":
            return [format_jsonl_line(result)]
        self._buffered_results.append(result)
        return []
