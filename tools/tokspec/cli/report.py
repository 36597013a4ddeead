"""`tokspec report`: show certification reports side by side."""

import json
import sys
from pathlib import Path

import click

from tokspec.certification.release_diff import diff_reports
from tokspec.certification.report import find_report
from tokspec.formatting import escape_text

_OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command(name="report")
@click.argument(
    "paths",
    metavar="[REPORT]...",
    nargs=-1,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option("--recorded", is_flag=True, help="Include the recorded results with the REPORTs.")
@click.option(
    "--html",
    metavar="DIR",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="Write the results by model and by feature to DIR/index.html.",
)
@click.option("--markdown", type=_OUTPUT_FILE, help="Write the tables and failures as Markdown.")
@click.option("--badge", type=_OUTPUT_FILE, help="Write an SVG badge.")
@click.option(
    "--diff",
    "compared",
    nargs=2,
    metavar="OLD NEW",
    help="Show what changed between two reports: files, or NAME@VERSION of recorded results.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "json"]),
    help="With --diff: the output format.  [default: text]",
)
@click.option("--regressions-only", is_flag=True, help="With --diff: exit 1 on a regression.")
def command(
    paths: tuple[Path, ...],
    recorded: bool,
    html: Path | None,
    markdown: Path | None,
    badge: Path | None,
    compared: tuple[str, str] | None,
    output_format: str | None,
    regressions_only: bool,
) -> None:
    """Summarize each REPORT that `certify --report` wrote, by default the recorded results."""
    if compared:
        if paths or recorded or html or markdown or badge:
            raise click.UsageError("--diff takes only OLD, NEW, --format and --regressions-only")
        diff = diff_reports(*map(find_report, compared))
        if output_format == "json":
            click.echo(json.dumps(diff.to_dict(), indent=2))
        else:
            click.echo(
                diff.format_markdown() if output_format == "markdown" else diff.format_text()
            )
        sys.exit(diff.exit_status if regressions_only else 0)
    if output_format or regressions_only:
        raise click.UsageError("--format and --regressions-only require --diff OLD NEW")
    from tokspec.matrix.publish import ReportSet  # --diff needs none of its imports

    reports = ReportSet(paths, include_recorded=recorded)
    for path in reports.write_outputs(html, markdown, badge):
        click.echo(f"Wrote {escape_text(str(path))}", err=True)
    click.echo(reports.format_standings())
