"""`tokspec validate`"""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, get_args

import click
from msgspec.structs import replace

from tokspec.cli.corpus_options import add_corpus_options
from tokspec.errors import EXIT_COULD_NOT_RUN, TokspecError
from tokspec.files.discovery import expand_targets
from tokspec.formatting import escape_text, format_count
from tokspec.validation.batch import iter_results, open_resources
from tokspec.validation.options import ValidationOptions, build_options, parse_reader_names
from tokspec.validation.output.printer import FORMATS, ResultPrinter
from tokspec.validation.policy import Policy
from tokspec.validation.project_settings import GatedVerdict, resolve_settings
from tokspec.validation.results import Result
from tokspec.validation.run_hints import reject_unrecorded_readers

if TYPE_CHECKING:
    from tokspec.validation.baseline import Baseline
    from tokspec.validation.run.runner import Runner

Jobs = Iterable[tuple[str, ValidationOptions]]
Command = Callable[..., None]


def _split_commas(_: click.Context, __: click.Parameter, values: Iterable[str]) -> Any:
    """Flatten the comma-separated `values` of a repeated click option into a tuple of names."""
    return tuple(name for value in values for part in value.split(",") if (name := part.strip()))


def _create_list_option(*names: str, metavar: str, help_text: str) -> Callable[[Command], Command]:
    """Return a click option that can be repeated or given a comma-separated list."""
    return click.option(
        *names, multiple=True, callback=_split_commas, metavar=metavar, help=help_text
    )


@click.command("validate")
@click.argument("targets", nargs=-1, metavar="TARGET...")
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text")
@click.option("--notes", is_flag=True, help="Show notes instead of only counting them.")
@_create_list_option(
    "--reader", "readers", metavar="NAME@VERSION", help_text="Check for this release only."
)
@click.option("--run", is_flag=True, help="Install and run the real libraries, of any release.")
@click.option("--python", metavar="EXE", help="Run the libraries that this Python has installed.")
@click.option(
    "--base",
    metavar="TARGET|auto",
    help="The base model to compare with. auto fetches the base that each LoRA adapter names.",
)
@add_corpus_options("Run your corpus through the real library.")
@click.option(
    "--schema", metavar="FAMILY/VERSION", help="Report violations of this schema as errors."
)
@click.option("--strict/--no-strict", default=None, help="Exit 1 on warnings too.")
@_create_list_option(
    "--fail-on", metavar="differs,unknown", help_text="Exit 1 on these verdicts too."
)
@click.option("--baseline", metavar="FILE", help="Fail only on findings that FILE does not list.")
@click.option(
    "--write-baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Accept the current findings, and write them to FILE.",
)
@_create_list_option(
    "--use", metavar="training,serving", help_text="Warn of what matters to this use only."
)
@_create_list_option("--select", metavar="RULE", help_text="Report only this rule.")
@_create_list_option("--ignore", metavar="RULE", help_text="Do not report this rule.")
@click.option(
    "--fix", is_flag=True, help="Apply the fixes that change no token id or decoded text."
)
@click.option(
    "--unsafe-fixes",
    is_flag=True,
    help="With --fix or --diff, include fixes that can change token ids or decoded text.",
)
@click.option("--diff", is_flag=True, help="Show the fixes and write nothing; exit 1 if any.")
@click.option("-r", "--recursive", is_flag=True, help="Find every target under TARGET.")
@click.option("--whole-folder", is_flag=True, help="Validate the directory of each named file.")
@click.option(
    "--targets-from",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    metavar="FILE",
    help="Read more targets from FILE, one per line; - is standard input.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Number of worker processes. Default: one per core.",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Read [tool.tokspec] from this file, not from the nearest pyproject.toml.",
)
@click.option("--isolated", is_flag=True, help="Ignore [tool.tokspec].")
def command(
    targets: tuple[str, ...],
    output_format: str,
    notes: bool,
    run: bool,
    python: str | None,
    write_baseline: Path | None,
    texts: Path | None,
    texts_format: str | None,
    text_fields: tuple[str, ...],
    schema: str | None,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    recursive: bool,
    whole_folder: bool,
    targets_from: IO[str] | None,
    jobs: int | None,
    config: Path | None,
    isolated: bool,
    **overrides: Any,
) -> None:
    """Check tokenizer files, and report how each library release will handle them.

    TARGET is a file, which is validated in isolation; a directory, whose files are validated
    together; or hf://org/name[@revision][/subfolder]. Options that take names can be repeated, or
    given a comma-separated list. Only errors exit 1, unless --strict or --fail-on is set.

    A .gguf file, local or on the hub, is validated for llama.cpp. Only its header is read.
    """
    if not targets and targets_from is None:
        raise click.UsageError("name a file, a directory or hf://org/name")
    if str(texts) == "-" and targets_from and targets_from.name == "<stdin>":
        raise click.UsageError("--texts and --targets-from cannot both read standard input")
    _check_verdict_names(overrides["fail_on"])
    if write_baseline and (diff or overrides["baseline"]):
        raise click.UsageError("--write-baseline cannot be combined with --baseline or --diff")
    if unsafe_fixes and not (fix or diff):
        click.echo("tokspec: --unsafe-fixes writes nothing without --fix", err=True)
    settings, base = resolve_settings(config, isolated, overrides)
    baseline = _open_baseline(settings.baseline, write_baseline)
    readers = parse_reader_names(settings.readers)
    if not run and python is None:
        scope = {"--recursive": recursive, "--whole-folder": whole_folder}
        reject_unrecorded_readers(readers, targets, *filter(scope.get, scope))
    context = click.get_current_context()
    options, runner = context.with_resource(
        open_resources(
            build_options(
                (), schema, settings.select, settings.ignore, base=settings.base, uses=settings.use
            ),
            readers,
            run=run,
            python=python,
            texts=texts,
            texts_format=texts_format,
            text_fields=text_fields,
        )
    )
    policy = Policy(settings, base, replace(options, needs_fingerprints=baseline is not None))
    listed_targets = _iter_listed_targets(targets_from) if targets_from else ()
    labels = expand_targets(
        itertools.chain(targets, listed_targets), recursive, whole_folder, includes_standalone=True
    )
    target_jobs = ((label, policy.get_options(label)) for label in labels)
    if diff:
        raise SystemExit(_preview_fixes(target_jobs, runner, unsafe_fixes))
    if fix:
        results = _iter_fixed_results(target_jobs, runner, unsafe_fixes)
    else:
        result_iterator = iter_results(target_jobs, runner, process_count=jobs, min_parallel_jobs=2)
        results = context.with_resource(contextlib.closing(result_iterator))
    printer = ResultPrinter(output_format, show_notes=notes or bool(settings.select))
    for result in results:
        policy.record_waiver_usage(result)
        if baseline:
            result = baseline.accept_findings(result, policy.get_options(result.target))
        printer.add(result, policy.list_gate_failures(result))
    if not targets and not printer.totals.status_counts:
        raise TokspecError("the list of targets is empty")
    printer.finish([*policy.iter_notices(), *(baseline.iter_notices() if baseline else ())])
    if baseline and write_baseline:
        _write_baseline(baseline, write_baseline, printer.totals.exit_status)
    raise SystemExit(printer.totals.exit_status)


def _write_baseline(baseline: "Baseline", path: Path, exit_status: int) -> None:
    """Write `baseline` to its `path`. Raises TokspecError instead if a check did not finish."""
    if exit_status == EXIT_COULD_NOT_RUN:
        raise TokspecError(f"a check did not finish, so {path} was not written")
    entry_count = format_count(baseline.write_file(), "finding")
    click.echo(escape_text(f"tokspec: {path} accepts {entry_count}"), err=True)


def _open_baseline(input_path: str | None, output_path: Path | None) -> "Baseline | None":
    """Return the baseline to write to `output_path`, else the one in `input_path`, else None."""
    if not (path := output_path or input_path):
        return None
    from tokspec.validation.baseline import Baseline

    return Baseline(Path(path), is_recording=output_path is not None)


def _check_verdict_names(names: Iterable[str]) -> None:
    """Raise a usage error if one of `names` is not a value of `--fail-on`."""
    if unknown := set(names) - set(verdicts := get_args(GatedVerdict)):
        raise click.UsageError(f"--fail-on takes {', '.join(verdicts)}, not {min(unknown)}")


def _iter_listed_targets(file: IO[str]) -> Iterator[str]:
    """Yield the non-blank lines of the `--targets-from` file. Raises on a NUL byte (UTF-16)."""
    for line in file:
        if "\0" in line:
            raise TokspecError(
                f"{file.name} contains NUL bytes, as a UTF-16 file does. "
                "Save it as UTF-8, with one target per line"
            )
        if label := line.strip():
            yield label


def _iter_fixed_results(jobs: Jobs, runner: "Runner | None", unsafe: bool) -> Iterator[Result]:
    """Fix each target of `jobs` on disk, log the fixes to stderr, and yield the new result."""
    from tokspec.validation.fixes import fix_target

    for label, options in jobs:
        outcome = fix_target(label, options, runner, unsafe=unsafe, dry_run=False)
        for backup in outcome.backups:
            message = f"{label}: an earlier fix was interrupted, and the original file is {backup}"
            click.echo(escape_text(message), err=True)
        for description in outcome.plan.applied if outcome.plan else ():
            click.echo(escape_text(f"{label}: fixed {description}"), err=True)
        yield outcome.result


def _preview_fixes(jobs: Jobs, runner: "Runner | None", unsafe: bool) -> int:
    """Print the diff that `--fix` would apply to each target, and return the exit status."""
    from tokspec.validation.fixes import fix_target
    from tokspec.validation.output.fix_preview import iter_diff_lines

    status = 0
    for label, options in jobs:
        outcome = fix_target(label, options, runner, unsafe=unsafe, dry_run=True)
        if (plan := outcome.plan) is None:
            click.echo(f"tokspec: {outcome.result.get_error()}", err=True)
            status = EXIT_COULD_NOT_RUN
            continue
        for change in plan.changes:
            click.echo("\n".join(iter_diff_lines(change)))
        fix_count = format_count(len(plan.applied), "fix", "fixes")
        click.echo(escape_text(f"{label}: would apply {fix_count}"), err=True)
        status = max(status, int(bool(plan.changes)))
    return status
