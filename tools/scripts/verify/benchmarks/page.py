"""The stored measurements, and their tables in docs/performance.md."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from scripts.verify.benchmarks.measurement import Cost
from tokspec.resources import ROOT

PAGE = ROOT / "docs" / "performance.md"
RESULTS = Path(__file__).with_name("results.json")
TABLE_HEADER = (
    "| Task | Cost | Baseline | Baseline cost | Ratio | Target | Runs |\n"
    "|---|---|---|---|---|---|--:|"
)


class Environment(msgspec.Struct, frozen=True):
    """What was measured, and where. Only measurements with equal values are comparable."""

    code: str  # the Git tree id of the package, abbreviated
    date: str
    machine: str


class Measurement(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    row: str
    model: str | None = None
    label: str
    cost: Cost
    baseline_label: str = ""
    baseline_cost: Cost | None = None
    target: str = ""
    run_count: int
    environment: Environment


def format_measurement(item: Measurement) -> str:
    """Return `item` as a line of a Markdown table."""
    cost, ratio = item.cost, ""
    if baseline := item.baseline_cost:
        time, memory = cost.seconds / baseline.seconds, cost.megabytes / baseline.megabytes
        ratio = f"{time:.2f}x time, {memory:.2f}x memory"
    cells = [item.label, _format_cost(cost), item.baseline_label, _format_cost(baseline), ratio]
    return f"| {' | '.join([*cells, item.target, str(item.run_count)])} |"


def _format_cost(cost: Cost | None) -> str:
    if cost is None:
        return ""
    cpu_time = "" if cost.cpu_seconds is None else f" ({cost.cpu_seconds:.2f} s CPU)"
    return f"{cost.seconds:.2f} s{cpu_time}, {cost.megabytes:.0f} MB"


def load_measurements() -> list[Measurement]:
    """Return the stored measurements, oldest first."""
    return msgspec.json.decode(RESULTS.read_bytes(), type=list[Measurement])


def replace_measurement(stored: Iterable[Measurement], new: Measurement) -> list[Measurement]:
    """Return `stored` with `new` last, and without an earlier result of its row and model."""
    return [*(item for item in stored if (item.row, item.model) != (new.row, new.model)), new]


def write_measurements(measurements: Sequence[Measurement]) -> None:
    """Write `measurements` to `RESULTS`, and their tables between the markers of `PAGE`."""
    lines = b",\n".join(map(msgspec.json.encode, measurements))
    RESULTS.write_bytes(b"[\n" + lines + b"\n]\n")
    before, after = re.split(r"(?s)(?<=<!-- benchmark -->).*(?=<!-- /)", PAGE.read_text("utf-8"))
    PAGE.write_text("\n".join([before, *iter_table_lines(measurements), after]), encoding="utf-8")


def iter_table_lines(measurements: Sequence[Measurement]) -> Iterator[str]:
    """Yield a table for each environment, newest first. Those of other code are marked as such."""
    environments = list(dict.fromkeys(item.environment for item in reversed(measurements)))
    for environment in environments:
        is_latest = environment.code == environments[0].code
        yield f"Measured on {environment.date}, on {environment.machine}." + (
            "\n" if is_latest else " **These rows are of earlier code, and may be out of date.**\n"
        )
        yield TABLE_HEADER
        yield from (format_measurement(m) for m in measurements if m.environment == environment)
        yield ""
