"""docs/performance.md shows the stored measurements, and marks those of earlier code."""

import click
from msgspec.structs import replace

from scripts.verify.benchmark import ROW_NAMES
from scripts.verify.benchmarks import page
from tokspec.cli import main


def test_page_has_the_stored_measurements():
    measurements = page.load_measurements()
    assert {item.row for item in measurements} <= set(ROW_NAMES)
    assert "\n".join(page.iter_table_lines(measurements)) in page.PAGE.read_text("utf-8")


def test_rows_that_were_not_measured_again_are_marked():
    old = page.load_measurements()[0]
    other = replace(old, row="other")
    new = replace(old, run_count=7, environment=replace(old.environment, code="new"))
    lines = list(page.iter_table_lines(page.replace_measurement([old, other], new)))
    assert ["earlier code" in line for line in lines if line.startswith("Measured")] == [0, 1]
    assert [line for line in lines if old.label in line] == [
        page.format_measurement(item) for item in (new, other)
    ]


def test_every_command_has_a_row():
    commands = set(main.list_commands(click.Context(main))) - {"adapter"}  # a server
    assert commands <= {name.partition("-")[0] for name in ROW_NAMES}
