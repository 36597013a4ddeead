"""Run a certification, and write its output files."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from tokspec.certification.job import CertificationJob
from tokspec.certification.junit import format_junit
from tokspec.certification.known_failures import write_known_failures
from tokspec.certification.report import CertificationReport, write_document
from tokspec.certification.report_text import format_report
from tokspec.certification.runner import CaseResult
from tokspec.certification.ungraded import format_ungraded_reasons
from tokspec.certification.vectors import to_file_bytes, write_vectors
from tokspec.engines.session import EngineSession, write_files
from tokspec.errors import TokspecError
from tokspec.formatting import format_count, truncate_message
from tokspec.progress import track_progress
from tokspec.results import CommandResult


@dataclasses.dataclass(frozen=True, kw_only=True)
class OutputPaths:
    """Where `tokspec certify` writes each optional output. None means that it is not written."""

    report: Path | None = None
    junit: Path | None = None
    known_failures: Path | None = None
    vectors: Path | None = None
    files_directory: Path | None = None


@dataclasses.dataclass(frozen=True)
class CertificationResult(CommandResult):
    """A finished certification. One that does not finish raises TokspecError instead."""

    report: CertificationReport
    case_results: list[CaseResult]
    failure_reasons: list[str]
    show_all_failures: bool

    def get_error(self) -> None:
        return None

    def has_failed(self) -> bool:
        return bool(self.failure_reasons)

    def format_text(self) -> str:
        sections = [format_report(self.report, self.failure_reasons, self.show_all_failures)]
        if self.show_all_failures:
            sections.insert(
                0, format_ungraded_reasons(self.case_results, self.report.implementation)
            )
        return "\n\n".join(filter(None, sections))

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self.report)
        return fields


def run_certification(
    job: CertificationJob,
    outputs: OutputPaths,
    notify: Callable[[str], None],
    *,
    show_all_failures: bool,
) -> CertificationResult:
    """Grade the implementation of `job`, and write `outputs` once every case has been graded.

    `notify` receives messages that are not part of the result.
    """
    job.check_options()
    if outputs.vectors and job.tokenizer is None:
        raise TokspecError("--save-vectors requires --tokenizer")
    with job.start_session() as session:
        if job.tokenizer is None:
            results, reasons = _grade_groups(job, session), list[str]()
        else:
            is_saved = outputs.vectors is not None
            job, results, reasons = _grade_own_model(job, job.tokenizer, session, is_saved, notify)
    report = job.build_report(session.hello, results)
    reasons = job.list_failure_reasons(report) + reasons
    _write_outputs(outputs, job, report, reasons)
    has_regression = any(change.kind == "regression" for change in report.changes or ())
    if has_regression and job.baseline_failures and not job.baseline_failures.has_coverage:
        notify(
            'The known-failures file does not say which cases ran, so "was pass" may mean not run.'
        )
    return CertificationResult(report, results, reasons, show_all_failures or bool(job.cases))


def _grade_groups(job: CertificationJob, session: EngineSession) -> list[CaseResult]:
    """Run the selected vector groups of `job` on `session`, and return a result per case."""
    applicable = job.select_applicable_groups(session.hello)
    groups = track_progress(applicable, len(applicable), lambda group: group.feature)
    return [result for group in groups for result in job.run_group(session, group)]


def _grade_own_model(
    job: CertificationJob,
    label: str,
    session: EngineSession,
    is_saved: bool,
    notify: Callable[[str], None],
) -> tuple[CertificationJob, list[CaseResult], list[str]]:
    """Record vectors for the user's tokenizer `label`, and grade `session` on them.

    Returns `job` with the recorded group, the case results, and the reasons to fail the run that
    belong to no case.
    """
    # These import every file reader, which the published suite does not need.
    from tokspec.certification.own_model import record_own_model
    from tokspec.files.corpus import open_corpus
    from tokspec.files.opening import open_recognized_target

    with open_corpus(job.texts, job.texts_format, job.text_fields) as corpus:
        notify(f"Recording the oracle's outputs for {label} ...")
        target = open_recognized_target(label)
        model = record_own_model(session, job, target, corpus, is_saved=is_saved)
    if model.skipped_count:
        skipped = format_count(model.skipped_count, "request")
        notify(f"Skipped {skipped} that an oracle panicked on or does not support.")
    job = dataclasses.replace(
        job, own_model=model.group, target=target, replay_engine=model.replay_engine
    )
    results, reasons = _grade_groups(job, session), []
    if model.crash and not any(result.crash for result in results):
        cause = truncate_message(model.crash.message.partition("\n")[0])
        reasons.append(f"a {model.crash.kind} that no graded case reproduced ({cause})")
    if not model.is_corpus_complete:
        reasons.append("failures stopped the comparison before the end of --texts")
    return job, results, reasons


def _write_outputs(
    outputs: OutputPaths, job: CertificationJob, report: CertificationReport, reasons: list[str]
) -> None:
    """Write each file that `outputs` requests. `reasons` say why the run fails, for JUnit."""
    if outputs.vectors:
        write_vectors(outputs.vectors, job.suite.groups)
    if outputs.report:
        write_document(outputs.report, report)
    if outputs.junit:
        outputs.junit.parent.mkdir(parents=True, exist_ok=True)
        outputs.junit.write_bytes(format_junit(report, reasons))
    if outputs.known_failures:
        write_known_failures(outputs.known_failures, report, job.suite)
    if outputs.files_directory:
        for group in job.groups:
            directories = {group.id: group.files, f"{group.id}.control": group.control_files or {}}
            for directory, files in directories.items():
                contents = {
                    f"{directory}/{name}": to_file_bytes(file) for name, file in files.items()
                }
                write_files(outputs.files_directory, contents)
