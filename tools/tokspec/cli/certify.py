"""`tokspec certify`: grade an implementation, feature by feature."""

import sys
from pathlib import Path
from typing import Any

import click

from tokspec.certification.certify import OutputPaths, run_certification
from tokspec.certification.job import CertificationJob
from tokspec.certification.profiles import load_profiles
from tokspec.cli.corpus_options import add_corpus_options
from tokspec.engines.catalog import list_adapter_names
from tokspec.engines.session import DEFAULT_TIMEOUT
from tokspec.formatting import escape_text

_INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command(name="certify", epilog=f"Adapters: {', '.join(list_adapter_names())}.")
@click.argument("impl", required=False)
@click.option("--command", metavar="CMD", help="Run this program as the adapter, instead of IMPL.")
@click.option("--loader", metavar="MODULE:FUNCTION", help="Run this loader, instead of IMPL.")
@click.option("--python", metavar="EXE", help="Use the library installed for this interpreter.")
@click.option(
    "--feature", "features", metavar="GLOB", multiple=True, help="Run only these features."
)
@click.option(
    "--profile",
    "profiles",
    type=click.Choice(list(load_profiles())),
    multiple=True,
    help="Run only the groups of this profile, and the features that --feature adds.",
)
@click.option("--case", "cases", metavar="GLOB", multiple=True, help="Run only these case ids.")
@click.option(
    "--require",
    "required",
    type=click.Choice(list(load_profiles())),
    multiple=True,
    help="Exit 1 unless this profile is certified.",
)
@click.option("--report", "report_path", type=_OUTPUT_FILE, help="Write the report as JSON.")
@click.option("--junit", type=_OUTPUT_FILE, help="Write the report as JUnit XML.")
@click.option(
    "--known-failures",
    type=_INPUT_FILE,
    help="Exit 1 only if outcomes differ from this known-failures file.",
)
@click.option(
    "--regressions-only",
    is_flag=True,
    help="With --known-failures: do not exit 1 for outcomes that improved.",
)
@click.option(
    "--write-known-failures",
    "new_known_failures",
    type=_OUTPUT_FILE,
    help="Write a known-failures file from this run.",
)
@click.option("--all-failures", is_flag=True, help="Show every failure and reason in full.")
@click.option(
    "--save-files",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each selected group's files to this directory, for debugging.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    help="Timeout for one request, in seconds.",
)
@click.option(
    "--vectors",
    type=click.Path(exists=True, path_type=Path),
    help="Run this vector file or directory, instead of the published suite.",
)
@click.option("--tokenizer", metavar="TARGET", help="Compare with the oracle on this tokenizer.")
@click.option(
    "--gguf", metavar="FILE", help="With --tokenizer: the converted file that IMPL reads."
)
@add_corpus_options("With --tokenizer: also compare on these texts.")
@click.option(
    "--save-vectors",
    type=_OUTPUT_FILE,
    help="With --tokenizer: save the oracle's outputs as vectors.",
)
def command(
    report_path: Path | None,
    junit: Path | None,
    new_known_failures: Path | None,
    all_failures: bool,
    save_files: Path | None,
    save_vectors: Path | None,
    **job_options: Any,
) -> None:
    """Grade the implementation IMPL (NAME or NAME@VERSION), feature by feature.

    Exits 1 on a core case that is wrong, on any crash or timeout of IMPL, when no core case passes,
    or when a --require is not met.
    """
    outputs = OutputPaths(
        report=report_path,
        junit=junit,
        known_failures=new_known_failures,
        vectors=save_vectors,
        files_directory=save_files,
    )
    result = run_certification(
        CertificationJob(**job_options),
        outputs,
        lambda message: click.echo(escape_text(message), err=True),
        show_all_failures=all_failures,
    )
    click.echo(result.format_text())
    sys.exit(result.exit_status)
