"""`tokspec compat`."""

import json

import click

from tokspec.errors import TokspecError
from tokspec.workflows.compat.compatibility import assess_compatibility


@click.command("compat")
@click.argument("target")
@click.option("--run", is_flag=True, help="Install the real libraries and run them on TARGET.")
@click.option(
    "--impl",
    "names",
    multiple=True,
    metavar="NAME[@VERSION]",
    help="Only this library or template engine. Repeatable. With --run, any release of a library.",
)
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text")
def command(target: str, run: bool, names: tuple[str, ...], output_format: str) -> None:
    """Show which implementations handle a tokenizer.

    TARGET is a file, a directory or an hf:// name. Without --run, results are predicted from
    recorded runs of each library, so nothing is installed.
    """
    result = assess_compatibility(target, names, run)
    if output_format == "json":
        click.echo(json.dumps(result.to_dict(), indent=2))
    else:
        click.echo(result.format_text())
    if error := result.get_error():
        raise TokspecError(error)
