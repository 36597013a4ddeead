"""Time whole processes side by side, and print a Markdown table.

    python tools/scripts/verify/benchmark.py [ROW...] [--model NAME]... [--update-docs]

The default is every row, on every model. The two commands of a row alternate. A figure is the
median time, or the largest resident size of any one process. It needs a POSIX system for `wait4`.
"""

import compileall
import datetime
import os
import platform
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from scripts.verify.benchmarks import page
from scripts.verify.benchmarks.measurement import Row, measure_row
from scripts.verify.benchmarks.model_rows import MODEL_ROWS
from scripts.verify.benchmarks.models import MODEL_LABELS, copy_model
from scripts.verify.benchmarks.scale_rows import SCALE_ROWS
from scripts.verify.benchmarks.suite_rows import SUITE_ROWS
from tokspec.resources import ROOT

TARGET_MODEL = "qwen3"  # the model on which the targets of `MODEL_ROWS` are set
FIXED_ROWS = SCALE_ROWS | SUITE_ROWS
ROW_NAMES = [*MODEL_ROWS, *FIXED_ROWS]


def iter_rows(
    names: Sequence[str], models: Sequence[str], scratch: Path
) -> Iterator[tuple[str, str | None, Row]]:
    """Yield the name, model and row of each of `names`. A model row is repeated for `models`."""
    for name in names:
        if name in FIXED_ROWS:
            yield name, None, FIXED_ROWS[name](scratch)
            continue
        for model in models:
            row = MODEL_ROWS[name](copy_model(model, scratch))
            work = replace(row.work, label=f"{MODEL_LABELS[model]}: {row.work.label}")
            target = row.target if model == TARGET_MODEL else ""
            yield name, model, replace(row, work=work, target=target)


def describe_environment() -> page.Environment:
    """Return the committed state of the package, today's date and this machine."""
    command = ["git", "rev-parse", "--short=12", "HEAD:tools/tokspec"]
    code = subprocess.check_output(command, cwd=ROOT, encoding="ascii").strip()
    machine = f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores"
    date = datetime.datetime.now(datetime.UTC).date().isoformat()
    return page.Environment(code, date, f"{machine}, Python {platform.python_version()}")


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(ROW_NAMES))
@click.option(
    "--model",
    "models",
    multiple=True,
    type=click.Choice(list(MODEL_LABELS)),
    help="Run the rows that take a model on this one. Repeatable.",
)
@click.option(
    "--runs",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="The runs of a short row, after one to warm the caches.",
)
@click.option(
    "--long-runs",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="The runs of a row that takes many seconds, with no warm-up.",
)
@click.option("--update-docs", is_flag=True, help="Put each measured row in docs/performance.md.")
def main(
    names: tuple[str, ...], models: tuple[str, ...], runs: int, long_runs: int, update_docs: bool
) -> None:
    compileall.compile_dir(ROOT / "tools" / "tokspec", quiet=1)  # as an install does
    environment = describe_environment()
    click.echo(page.TABLE_HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        rows = iter_rows(names or ROW_NAMES, models or list(MODEL_LABELS), Path(scratch))
        for name, model, row in rows:
            run_count = long_runs if row.is_long else runs
            costs = measure_row(row, run_count)
            measurement = page.Measurement(
                row=name,
                model=model,
                label=row.work.label,
                cost=costs[0],
                baseline_label=row.baseline.label if row.baseline else "",
                baseline_cost=costs[1] if row.baseline else None,
                target=row.target,
                run_count=run_count,
                environment=environment,
            )
            click.echo(page.format_measurement(measurement))
            if update_docs:  # after each row, so that an interrupted run loses no result
                stored = page.load_measurements()
                page.write_measurements(page.replace_measurement(stored, measurement))


if __name__ == "__main__":
    main()
