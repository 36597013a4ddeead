"""Both sides share a reader's process unless the machine has a core for each."""

import pytest

from tokspec.engines.process import AdapterProcess
from tokspec.workflows.diff import comparison


@pytest.mark.parametrize(
    ("reader", "expected_counts"),
    [pytest.param("tokenizers@0.23.3", [1, 2], marks=pytest.mark.oracle), ("reference", [2, 2])],
)
def test_report_does_not_depend_on_core_count(
    write_directory, diff, tokenizer, monkeypatch, reader, expected_counts
):
    """The reference does not offer `slots`, so it always gets two processes."""
    started, start_process = [], AdapterProcess.__init__

    def record_start(process, *arguments):
        started.append(process)
        start_process(process, *arguments)

    monkeypatch.setattr(AdapterProcess, "__init__", record_start)
    tokenizer["model"]["merges"].pop()
    old, new = write_directory("old"), write_directory("new", tokenizer=tokenizer)
    reports, process_counts = [], []
    for core_count in (1, 2):
        monkeypatch.setattr(comparison, "count_usable_cores", lambda count=core_count: count)
        reports.append(diff(old, new, "--reader", reader))
        process_counts.append(len(started))
        started.clear()
    assert process_counts == expected_counts
    assert reports[0] == reports[1]
    assert [result["verdict"] for result in reports[0]["readers"].values()] == ["differs"]
