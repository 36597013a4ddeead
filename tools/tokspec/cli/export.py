"""`tokspec export`"""

from pathlib import Path

import click

from tokspec.formatting import escape_text, format_count
from tokspec.workflows.export.data import SOURCE_DIRECTORIES, read_data_files, write_data_files
from tokspec.workflows.export.hosting import build_hosted_files


@click.command("export")
@click.argument("what", type=click.Choice(["suite", *SOURCE_DIRECTORIES]))
@click.argument("output_directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--base-url",
    metavar="URL",
    help="With `schemas`: the https URL at which DIR will be hosted. Each $id becomes a URL, and "
    "catalog.json lists them in SchemaStore's format.",
)
def command(what: str, output_directory: Path, base_url: str | None) -> None:
    """Write the JSON Schemas, the golden vectors or the Unicode tables into DIR, as plain JSON.

    `suite` writes all three, with the specification, the profiles and a JavaScript runner: all that
    a port needs without Python.
    """
    if base_url is not None and what != "schemas":
        raise click.UsageError("--base-url applies only to `export schemas`")
    if what == "suite":
        # These import the reference and the grader, which the other exports do not need.
        from tokspec.certification.vectors import load_suite
        from tokspec.workflows.export.suite import build_suite_files, write_suite_files

        files = build_suite_files(load_suite())
        write_suite_files(files, output_directory)
    else:
        files = (
            build_hosted_files(base_url, output_directory)
            if base_url is not None
            else read_data_files(what)
        )
        write_data_files(files, output_directory)
    click.echo(f"wrote {format_count(len(files), 'file')} to {escape_text(str(output_directory))}")
