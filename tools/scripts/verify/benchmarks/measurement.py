"""Run the commands of a benchmark row, and measure their time and memory."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import msgspec

# A child's peak memory starts at its parent's size, so a small process starts each command.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
print(os.waitstatus_to_exitcode(status), seconds, cpu_seconds, peak)
"""


@dataclass(frozen=True)
class Command:
    label: str
    arguments: Sequence[str | Path]
    statuses: Collection[int] = (0,)  # the expected exit statuses


@dataclass(frozen=True)
class Row:
    """A benchmark: the command to time, the command to compare it with, and the goal."""

    work: Command
    baseline: Command | None = None
    target: str = ""
    is_long: bool = False  # run with no warm-up, and fewer times
    output_directory: Path | None = None  # deleted before each run


class Cost(msgspec.Struct, frozen=True, omit_defaults=True):
    seconds: float
    megabytes: float
    cpu_seconds: float | None = None  # of the process and its descendants


def run_command(command: Command) -> Cost:
    """Return the cost of one run of `command`. Raise if it has an unexpected exit status."""
    launch = [sys.executable, "-c", LAUNCHER, *map(str, command.arguments)]
    process = subprocess.run(launch, capture_output=True, encoding="utf-8", check=True)
    status, seconds, cpu_seconds, peak_bytes = process.stdout.split()
    if int(status) not in command.statuses or "Traceback" in process.stderr:
        raise click.ClickException(f"{command.label} exited {status}:\n{process.stderr}")
    return Cost(float(seconds), int(peak_bytes) / 1e6, float(cpu_seconds))


def measure_row(row: Row, run_count: int) -> list[Cost]:
    """Return the median times and peak memory of the work of `row`, then of any baseline."""
    commands = [row.work, row.baseline] if row.baseline else [row.work]
    warmup_count = 0 if row.is_long else 1
    rounds = []
    for _ in range(warmup_count + run_count):
        if row.output_directory:
            shutil.rmtree(row.output_directory, ignore_errors=True)
        rounds.append(list(map(run_command, commands)))
    return [
        Cost(
            round(statistics.median(cost.seconds for cost in costs), 3),
            round(max(cost.megabytes for cost in costs)),
            round(statistics.median(cost.cpu_seconds or 0 for cost in costs), 3),
        )
        for costs in zip(*rounds[warmup_count:], strict=True)
    ]
