"""`tokspec upgrade`"""

import json
from pathlib import Path
from typing import Any

import click

from tokspec.cli.corpus_options import add_corpus_options
from tokspec.comparison.aspect_table import Aspect
from tokspec.files.corpus import open_corpus
from tokspec.formatting import quote_text
from tokspec.progress import Progress
from tokspec.workflows.upgrade.formatters import iter_markdown_lines
from tokspec.workflows.upgrade.results import build_json_report
from tokspec.workflows.upgrade.runner import (
    DEFAULT_MAX_THREADS,
    create_jobs,
    run_jobs,
    start_upgrader,
)
from tokspec.workflows.upgrade.summary import iter_summary_lines


def _parse_load_arguments(
    _context: click.Context, _parameter: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, Any]:
    """Return the value of each NAME=JSON in `assignments` by name."""
    arguments = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        try:
            arguments[name] = json.loads(value)
        except (ValueError, RecursionError):
            raise click.BadParameter(
                f"{quote_text(assignment)} is not NAME=JSON. Write true, false and null in lower "
                """case, and a string in double quotes, as in 'padding_side="left"'"""
            ) from None
    return arguments


@click.command("upgrade")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@click.option("--from", "old", required=True, metavar="R", help="The release that works today.")
@click.option(
    "--to", "new", required=True, multiple=True, metavar="R", help="A release to upgrade to."
)
@click.option("-r", "--recursive", is_flag=True, help="Find every model directory under TARGET.")
@add_corpus_options("Also compare the releases on your own texts.")
@click.option(
    "--ignore-aspect",
    "ignored",
    multiple=True,
    type=click.Choice([aspect.value for aspect in Aspect]),
    help="Accept a difference in this aspect.",
)
@click.option(
    "--load-argument",
    "load_arguments",
    multiple=True,
    metavar="NAME=JSON",
    callback=_parse_load_arguments,
    help="An argument that your code passes to from_pretrained, such as add_prefix_space=true.",
)
@click.option("--fix", is_flag=True, help="Write the repair in place.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the repaired tokenizer files to DIR. Existing files are never overwritten.",
)
@click.option(
    "--allow-generic-class",
    is_flag=True,
    help="Let a repair drop class-specific methods, such as CodeGen's truncate.",
)
@click.option(
    "--format", "output_format", type=click.Choice(("text", "json", "markdown")), default="text"
)
@click.option(
    "-j",
    "--jobs",
    "thread_count",
    type=click.IntRange(1),
    metavar="N",
    help=f"Targets to check in parallel. Default: one per core, up to {DEFAULT_MAX_THREADS}.",
)
def command(
    targets: tuple[str, ...],
    old: str,
    new: tuple[str, ...],
    recursive: bool,
    texts: Path | None,
    texts_format: str | None,
    text_fields: tuple[str, ...],
    ignored: tuple[str, ...],
    load_arguments: dict[str, Any],
    fix: bool,
    out: Path | None,
    allow_generic_class: bool,
    output_format: str,
    thread_count: int | None,
) -> None:
    """Show what a library upgrade changes for a model, and repair the files to prevent that.

    TARGET is a directory, or hf://org/name[@revision][/subfolder]. R is a release, such as
    transformers@4.57.6, which is installed on first use; or a Python executable with transformers.
    Both releases are run. Exits 1 if a change remains, and 2 if a target could not be checked.
    """
    jobs = create_jobs(targets, recursive, fix, out)
    aspects = set(map(Aspect, ignored))
    results = []
    with (
        open_corpus(texts, texts_format, text_fields) as corpus,
        start_upgrader(old, new, corpus, aspects, allow_generic_class, load_arguments) as upgrader,
        Progress(len(jobs)) as progress,
        run_jobs(upgrader, jobs, thread_count) as pending_results,
    ):
        for index, (label, _) in enumerate(jobs):
            progress.show(label, index)
            results.append(result := next(pending_results))
            progress.clear()
            if output_format == "text":
                click.echo(result.format_text())
            if result.error:
                click.echo(f"tokspec: {result.error}", err=True)
    old_name = upgrader.libraries.old.name
    if output_format == "json":
        click.echo(json.dumps(build_json_report(old_name, results), indent=2))
    elif output_format == "markdown":
        click.echo("\n".join(iter_markdown_lines(old_name, results)))
    elif len(results) > 1:
        click.echo("\n".join(["", *iter_summary_lines(results)]))
    raise SystemExit(max(result.exit_status for result in results))
