"""Build the reports of a pytest session from the grades that its test reports carry.

Under xdist the controller collects no test, so a record holds all that its report needs.
"""

import dataclasses
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tokspec.certification.changes_text import iter_text_blocks
from tokspec.certification.grading import Grades
from tokspec.certification.job import CertificationJob
from tokspec.certification.known_failures import write_known_failures
from tokspec.certification.report import write_document
from tokspec.certification.report_text import format_report_tables, format_report_verdict
from tokspec.certification.runner import CaseResult
from tokspec.engines.protocol import HelloResponse
from tokspec.errors import TokspecError
from tokspec.formatting import escape_text

# The JSON texts of a test's header and of one case's grades.
CaseRecord = Sequence[str]


class SummarySection(NamedTuple):
    title: str
    text: str
    has_failed: bool


def encode_header(test_id: str, job: CertificationJob, hello: HelloResponse) -> str:
    """Return what all records of the test function `test_id` have in common, as JSON."""
    options = {field.name: getattr(job, field.name) for field in dataclasses.fields(job)}
    return json.dumps([test_id, options, msgspec.to_builtins(hello)], default=str)


def encode_record(header: str, result: CaseResult) -> CaseRecord:
    return header, json.dumps(msgspec.to_builtins((result.id, result.grades, result.follows)))


def summarize_session(
    records: Sequence[CaseRecord], report_path: Path | None, is_updating: bool
) -> list[SummarySection]:
    """Write the requested files, and return a section for each test function in `records`."""
    if not records:
        text = "No case of a `create_conformance_test` test was graded, so no file was written."
        return [SummarySection("conformance by feature", text, has_failed=True)]
    cases_by_header: dict[str, list[str]] = {}
    for header, case in records:
        cases_by_header.setdefault(header, []).append(case)
    runs = [_TestRun(header, cases_by_header[header]) for header in sorted(cases_by_header)]
    writers = {(run.job.known_failures, run.hello, run.job.vectors) for run in runs}
    writer_counts = Counter(known_failures for known_failures, *_ in writers)
    sections = []
    for run in runs:
        title, path = "conformance by feature", report_path
        if len(runs) > 1:
            title = f"{title}: {run.test_id}"
            suffix = re.sub(r"\W+", "-", run.test_id)
            path = path and path.with_stem(f"{path.stem}.{suffix}")
        try:
            if is_updating:
                run.update_known_failures(is_shared=writer_counts[run.job.known_failures] > 1)
            sections.append(run.summarize(title, path))
        except (TokspecError, OSError) as error:
            sections.append(SummarySection(title, escape_text(f"tokspec: {error}"), True))
    return sections


class _TestRun:
    """The graded cases of one test function."""

    def __init__(self, header: str, cases: list[str]) -> None:
        """Decode the `header` and the `cases` of the function's records."""
        self.test_id, options, hello = json.loads(header)
        paths = {name: options[name] for name in ("vectors", "known_failures")}
        options |= {name: Path(path) for name, path in paths.items() if path}
        self.job = CertificationJob(**options)
        self.hello = msgspec.convert(hello, HelloResponse)
        decoded = msgspec.convert(
            [*map(json.loads, cases)], list[tuple[str, Grades, tuple[str, ...]]]
        )
        grades: dict[str, Any] = {case_id: fields for case_id, *fields in decoded}
        self._results = [
            CaseResult(group, case, *grades[case_id])
            for group, case in self.job.suite.iter_cases()
            if (case_id := group.get_case_id(case)) in grades
        ]
        self._notes: list[str] = []

    def update_known_failures(self, *, is_shared: bool) -> None:
        """Write the outcomes to the known-failures file. Entries of other cases are kept."""
        if (path := self.job.known_failures) is None:
            self._notes.append("This test has no `known_failures=` file to update.")
            return
        if is_shared:
            raise TokspecError(
                f"{path} was not updated: tests of different libraries or vectors share it"
            )
        job = dataclasses.replace(self.job, known_failures=None)
        report = job.build_report(self.hello, self._results)
        write_known_failures(path, report, job.suite, merge=True)
        self._notes.append(f"Updated {path}")

    def summarize(self, title: str, report_path: Path | None) -> SummarySection:
        """Return the tables and the verdict, and write the JSON report to `report_path`."""
        report = self.job.build_report(self.hello, self._results)
        reasons = self.job.list_failure_reasons(report)
        if report_path:
            write_document(report_path, report)
            self._notes.append(f"Wrote {report_path}")
        verdict = [format_report_verdict(report, reasons), *map(escape_text, self._notes)]
        changes = [*iter_text_blocks(report.changes or []), *map(escape_text, report.change_notes)]
        text = "\n\n".join([format_report_tables(report), *changes, "\n".join(verdict)])
        return SummarySection(title, text, bool(reasons))
