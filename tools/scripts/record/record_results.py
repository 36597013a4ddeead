"""Record conformance/results/, and the summary tables in docs/implementations.md.

Each group's grades are stored in tokspec's cache, so a second run grades only what has changed.
"""

import argparse
import hashlib
import os
import re
import shelve
import sys
import time
from pathlib import Path

import psutil

from scripts.support.releases import get_report_path, list_graded_impls, report_errors
from tokspec import resources
from tokspec.certification import grading, recording, runner
from tokspec.certification.job import CertificationJob
from tokspec.certification.report import (
    CertificationReport,
    load_recorded_reports,
    read_report,
    write_document,
)
from tokspec.certification.runner import CaseResult
from tokspec.certification.vectors import VectorGroup, compute_suite_digest
from tokspec.engines.catalog import REFERENCE, find_bundled_adapter
from tokspec.engines.environments import get_cache_directory
from tokspec.engines.session import EngineSession
from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.matrix.layer_summaries import rank_reports
from tokspec.matrix.matrix_markdown import format_summary_tables

PAGE = resources.ROOT / "docs" / "implementations.md"


def get_grades_cache_path(impl: str, version: str) -> Path:
    """Return a cache path that changes with the library `impl`, its adapter or the grading code."""
    bundled = find_bundled_adapter(impl)
    program = bundled.program.read_text(encoding="utf-8")
    modules = sorted(resources.ADAPTERS.glob("*.py"))
    sources = [bundled.program, *(path for path in modules if path.stem in program)]
    sources += [Path(str(module.__file__)) for module in (grading, recording, runner)]
    recipe = (version, bundled.requirements, [path.read_bytes() for path in sources])
    directory = get_cache_directory() / "grades"
    directory.mkdir(parents=True, exist_ok=True)
    return directory / f"{bundled.name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"


def _has_timeout(graded: list[tuple[grading.Grades, object]]) -> bool:
    return any(grade.outcome == "timeout" for grades, _ in graded for grade in grades.values())


def run_with_cache(job: CertificationJob, session: EngineSession, path: Path) -> list[CaseResult]:
    """Return the results of `job`, running only vector groups not yet cached at `path`."""
    with shelve.open(path) as cache:

        def get_results(group: VectorGroup) -> list[CaseResult]:
            key = compute_suite_digest([group])
            # Retry timeouts, which machine load can cause.
            if key not in cache or _has_timeout(cache[key]):
                cache[key] = [
                    (result.grades, result.follows) for result in job.run_group(session, group)
                ]
            pairs = zip(group.cases, cache[key], strict=True)
            return [CaseResult(group, case, *graded) for case, graded in pairs]

        groups = job.select_applicable_groups(session.hello)
        return [result for group in groups for result in get_results(group)]


def _collect_timeouts(report: CertificationReport) -> set[str]:
    return {
        f"{group_id}/{name}"
        for groups in report.not_passing.values()
        for group_id, names_by_outcome in groups.items()
        for name in names_by_outcome.get("timeout", ())
    }


def reject_load_timeouts(report: CertificationReport) -> None:
    """Raise if `report` has a timeout that its stored record lacks, on an overloaded machine."""
    path = get_report_path(report.implementation.label)
    recorded = _collect_timeouts(read_report(path)) if path.exists() else set()
    timeouts, load = _collect_timeouts(report) - recorded, psutil.getloadavg()[1]
    if timeouts and load > (os.cpu_count() or 1):
        raise IncompleteCheckError(
            f"{min(timeouts)} timed out at a load average of {load:.1f}: record on an idle machine"
        )


def record_report(impl: str, fresh: bool) -> CertificationReport:
    """Certify `impl`, write its report and return it. With `fresh`, ignore the cached grades."""
    job = CertificationJob(impl=impl)
    with job.start_session() as session:
        if fresh or impl == REFERENCE:  # the reference changes without a version bump
            groups = job.select_applicable_groups(session.hello)
            results = [result for group in groups for result in job.run_group(session, group)]
        else:
            results = run_with_cache(
                job, session, get_grades_cache_path(impl, session.hello.version)
            )
    report = job.build_report(session.hello, results).to_compact()
    reject_load_timeouts(report)
    if impl == REFERENCE:  # only the current version of tokspec has a report
        for path in resources.RESULTS.glob(f"{REFERENCE}@*.json"):
            path.unlink()
    write_document(get_report_path(report.implementation.label), report)
    return report


def format_summary_table() -> str:
    """Return the Markdown summary tables of all recorded certification reports."""
    reports = rank_reports(load_recorded_reports())
    return format_summary_tables({report.implementation.label: report for report in reports}) + "\n"


def replace_table(page: Path, marker: str, table: str) -> str:
    """Return the text of `page` with `table` between the two HTML comments named `marker`."""
    pattern = re.compile(rf"(?<=<!-- {marker} -->\n).*?(?=<!-- /{marker} -->)", re.DOTALL)
    return pattern.sub(lambda _: table, page.read_text(encoding="utf-8"))


def write_pages() -> None:
    text = replace_table(PAGE, "results", format_summary_table())
    PAGE.write_text(text, encoding="utf-8", newline="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("impls", nargs="*", metavar="IMPL", help="default: all that are published")
    parser.add_argument("--fresh", action="store_true", help="ignore the cached grades")
    options = parser.parse_args()
    os.environ["RUST_BACKTRACE"] = "0"  # slow, and a record keeps a message's first line only
    errors = {}
    for impl in options.impls or list_graded_impls():
        started = time.monotonic()
        try:
            record_report(impl, options.fresh)
        except TokspecError as error:
            errors[impl] = error
        print(f"{impl}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    write_pages()
    return report_errors(errors)


if __name__ == "__main__":
    sys.exit(main())
