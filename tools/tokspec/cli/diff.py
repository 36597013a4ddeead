"""`tokspec diff`."""

import json
from pathlib import Path

import click

from tokspec.cli.corpus_options import add_corpus_options
from tokspec.errors import TokspecError
from tokspec.files.cache import cache_scope
from tokspec.files.corpus import open_corpus
from tokspec.files.opening import open_recognized_target
from tokspec.formatting import escape_text
from tokspec.workflows.diff.comparison import compare_targets


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option(
    "--reader",
    "readers",
    multiple=True,
    metavar="NAME[@VERSION]",
    help="Run this reader instead of the oracles. May be repeated.",
)
@add_corpus_options("Also compare both sides on your own texts.")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text")
def command(
    old: str,
    new: str,
    readers: tuple[str, ...],
    texts: Path | None,
    texts_format: str | None,
    text_fields: tuple[str, ...],
    output_format: str,
) -> None:
    """Check whether an edit changes tokenization.

    OLD and NEW are two files, directories or hf:// names. Lists the semantic changes, then runs
    both in the real libraries, which are installed on first use. Exits 1 if a library behaves
    differently, and 2 if a library loads neither side or does not finish.

    Either side may be a GGUF file. The command then lists what conversion changed, runs llama.cpp
    if it is installed, and also exits 1 if the files show different token ids, stop tokens or
    chat templates.
    """
    with cache_scope(), open_corpus(texts, texts_format, text_fields) as corpus:
        comparison = compare_targets(
            open_recognized_target(old, takes_gguf=True),
            open_recognized_target(new, takes_gguf=True),
            readers,
            corpus,
            lambda reader: click.echo(f"Running both sides in {escape_text(reader)}", err=True),
        )
    if output_format == "json":
        click.echo(json.dumps(comparison.to_dict(), indent=2))
    else:
        click.echo(comparison.format_text())
    if comparison.error:
        raise TokspecError(comparison.error)
    raise SystemExit(comparison.exit_status)
