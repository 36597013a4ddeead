"""The pytest plugin behind `tokspec.testing.create_conformance_test`.

pytest imports this module in every project that has tokspec installed, so it imports the rest of
tokspec only after a conformance test has run.
"""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

# The attribute of a test function that holds its `ConformanceTest`.
TEST_ATTRIBUTE = "tokspec_test"
# The attribute of a test report that holds the case's grades. xdist sends it to the controller.
_RECORD_ATTRIBUTE = "tokspec_record"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tokspec", "tokenizer conformance")
    group.addoption(
        "--tokspec-report",
        type=lambda path: Path(path).absolute(),
        metavar="FILE",
        help="write the conformance report as JSON",
    )
    group.addoption(
        "--tokspec-update-known-failures",
        action="store_true",
        help="update each conformance test's known_failures file from the cases that run",
    )


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):  # an xdist worker sees only some of the cases
        config.pluginmanager.register(SummaryPlugin())


@pytest.hookimpl(trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Start the library of a conformance test, so that a failure is an error of that test."""
    __tracebackhide__ = True
    if test := _get_conformance_test(item):
        test.set_up(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Attach the grades of a conformance test's case to its report."""
    report = yield
    if report.when == "call" and (test := _get_conformance_test(item)):
        setattr(report, _RECORD_ATTRIBUTE, test.take_record())
    return report


def _get_conformance_test(item: pytest.Item) -> Any:
    """Return the `ConformanceTest` that `item` is a case of, or None."""
    return getattr(item.obj, TEST_ATTRIBUTE, None) if isinstance(item, pytest.Function) else None


class SummaryPlugin:
    """Collects the grades, and ends the session with the tables and verdict of `certify`."""

    def __init__(self) -> None:
        self._records: list[Any] = []
        self._sections: list[tuple[str, str]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if record := getattr(report, _RECORD_ATTRIBUTE, None):
            self._records.append(record)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Write the requested files, and fail `session` if a certification fails."""
        option = session.config.option
        report_path, is_updating = option.tokspec_report, option.tokspec_update_known_failures
        if option.collectonly or not (self._records or report_path or is_updating):
            return
        from tokspec.certification.pytest_summary import summarize_session

        summaries = summarize_session(self._records, report_path, is_updating)
        self._sections = [(summary.title, summary.text) for summary in summaries]
        if session.exitstatus == pytest.ExitCode.OK and any(s.has_failed for s in summaries):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for title, text in self._sections:
            import click

            terminalreporter.section(title)
            terminalreporter.write_line(text if terminalreporter.hasmarkup else click.unstyle(text))
