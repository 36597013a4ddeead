"""Convert graded cases to pytest outcomes."""

import contextlib
import dataclasses
import os
import pkgutil
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NoReturn

import pytest

from tokspec.certification.changes_text import format_outcome_change, is_new_failure
from tokspec.certification.failed_cases import format_failed_case
from tokspec.certification.grading import PASS
from tokspec.certification.job import CertificationJob
from tokspec.certification.profiles import find_profile
from tokspec.certification.pytest_summary import CaseRecord, encode_header, encode_record
from tokspec.certification.report import FAILING_OUTCOMES, OutcomeChange
from tokspec.certification.report_text import format_crash
from tokspec.certification.runner import CaseResult, run_group
from tokspec.certification.summary import get_adapter_claims, list_failed_cases, list_other_crashes
from tokspec.certification.vectors import VectorGroup
from tokspec.engines.in_process import InProcessConnection, Loader
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER, HelloResponse
from tokspec.engines.session import EngineSession
from tokspec.errors import TokspecError
from tokspec.formatting import escape_text

__tracebackhide__ = True


class Checker:
    """Checks a running adapter against one case at a time."""

    def __init__(
        self, job: CertificationJob, session: EngineSession, *, is_updating: bool = False
    ) -> None:
        """With `is_updating`, every failure is expected, since it is about to be listed."""
        self._job = job
        self.session = session
        self._claims = get_adapter_claims(session.hello, job.origin)
        self._is_updating = is_updating
        self._results: dict[str, CaseResult] = {}
        self._checked: list[CaseResult] = []
        self._has_failed = False

    def check(self, case_id: str) -> None:
        """Fail if the case is wrong, crashes or times out; skip if unsupported or blocked.

        A crash or timeout of its control fails too. A quirk case with a wrong output and a known
        failure are expected failures. With known failures, any change of the library fails, even a
        case that now passes. A core case of a required profile fails unless it passes in the
        aspect that decides the certificate, regardless of the known failures.
        """
        result = self._get_result(case_id)
        self._checked.append(result)
        try:
            self._raise_outcome(result)
        except pytest.fail.Exception as outcome:
            self._has_failed |= not isinstance(outcome, pytest.xfail.Exception)
            raise

    def require_passing_case(self) -> None:
        """Fail if cases were checked, and no test failed although no core case passed."""
        if self._has_failed or not self._checked:
            return
        results: Iterable[CaseResult] = self._checked
        if "PYTEST_XDIST_WORKER" in os.environ:  # another worker may have had the passing cases
            results = chain(results, map(self._get_result, self._job.groups_by_case_id))
        if not any(PASS in result.grades.values() for result in results if not result.case.quirk):
            _fail_test("no core case passes", None)

    def _raise_outcome(self, result: CaseResult) -> None:
        """Fail, xfail or skip the running test for `result`, or return if it passes."""
        changes = self._list_changes(result)
        if self._job.baseline_failures is not None:
            if failing := [c for c in changes if c.fails_run(self._job.regressions_only)]:
                lines = [*map(format_outcome_change, failing), *self._format_failures(result)]
                _fail_test("\n".join(lines), result.exception)
        elif not self._is_updating and (failures := self._format_failures(result)):
            _fail_test("\n\n".join(failures), result.exception)
        if result.outcome == "pass":
            return
        reason = escape_text(f"{result.outcome}: {result.deciding_grade.reason}")
        if self._prevents_required_certificate(result):
            _fail_test(f"a required profile needs this case, which is {reason}", result.exception)
        if result.outcome in FAILING_OUTCOMES:
            kind = "quirk" if result.case.quirk else "known failure"
            kind = "not in the known failures" if any(map(is_new_failure, changes)) else kind
            # Unlike `pytest.xfail`, this does not format a traceback that is never shown.
            raise pytest.xfail.Exception(f"{kind}, {reason}", pytrace=False)
        pytest.skip(reason)

    def _prevents_required_certificate(self, result: CaseResult) -> bool:
        """Return whether `result` does not pass in an aspect that a required profile needs."""
        return not result.case.quirk and any(
            result.grades.get(aspect, PASS) != PASS
            for profile in map(find_profile, self._job.required)
            if profile.requires_group(result.group)
            for aspect in profile.deciding_aspects
        )

    def _get_result(self, case_id: str) -> CaseResult:
        """Return the grades of `case_id`. A group's files are loaded once for all of its cases."""
        if case_id not in self._results:
            results = run_group(self.session, self._job.groups_by_case_id[case_id])
            self._results |= {result.id: result for result in results}
        return self._results[case_id]

    def _format_failures(self, result: CaseResult) -> list[str]:
        """Return a message for each failing aspect of `result`, and for any other crash."""
        if result.outcome == "pass" and not result.crash:
            return []
        failures = map(self._job.set_rerun, list_failed_cases([result], self._job.rerun_arguments))
        return [
            *map(format_failed_case, failures),
            *map(format_crash, list_other_crashes([result])),
        ]

    def _list_changes(self, result: CaseResult) -> list[OutcomeChange]:
        """Return the differences of `result` from the known failures, if the job has any."""
        known, claims = self._job.baseline_failures, self._claims
        if known is None:
            return []
        relevant_aspects = (*result.grades, result.group.layer)
        claim_changes = known.find_claim_changes(claims, [result.group.layer], self._job.suite)
        changes = [change for change in claim_changes if change.aspect in relevant_aspects]
        return changes + known.find_case_changes(result, claims, self._job.suite)


@contextlib.contextmanager
def start_checker(
    job: CertificationJob, loader: Loader | str | None = None, *, is_updating: bool = False
) -> Iterator[Checker]:
    """Start the adapter of `job`, or `loader` in this process. If that fails, the test fails."""
    with contextlib.ExitStack() as stack:
        try:
            function = pkgutil.resolve_name(loader) if isinstance(loader, str) else loader
            connection = function and InProcessConnection(function, (pytest.exit.Exception,))
            session = stack.enter_context(job.start_session(connection))
        except (TokspecError, OSError) as error:
            message = "\n".join(map(escape_text, f"tokspec: {error}".split("\n")))
            _fail_test(message, error.__cause__ if loader else None)
        yield Checker(job, session, is_updating=is_updating)


def _fail_test(message: str, exception: BaseException | None) -> NoReturn:
    """Fail with `message`. The library's `exception` gives the traceback, which --pdb enters."""
    if exception is None:
        raise pytest.fail.Exception(message, pytrace=False) from None
    failure = pytest.fail.Exception(f"{escape_text(repr(exception))}\n{message}")
    cause = exception.__cause__ if exception.__suppress_context__ else exception.__context__
    raise failure.with_traceback(exception.__traceback__) from cause


class ConformanceTest:
    """The state behind one generated test function. `tokspec.pytest_plugin` drives it."""

    def __init__(self, job: CertificationJob, loader: Loader | str | None = None) -> None:
        self._job = job
        self._loader = loader
        self._checker: Checker | None = None
        self._start_error: str | None = None
        self._header: str | None = None
        self._record: CaseRecord | None = None

    def list_case_ids(self) -> list[str]:
        return [group.get_case_id(case) for group in self._list_groups() for case in group.cases]

    def _list_groups(self) -> list[VectorGroup]:
        """Return the selected groups. Template groups must be named, since few tests need them."""
        job = self._job
        if job.features or job.profiles or job.vectors:
            return job.groups
        return [
            g for g in job.groups if g.layer != CHAT_TEMPLATE_LAYER or g.id in job.required_groups
        ]

    def set_up(self, item: pytest.Function) -> None:
        """Start the library for the first `item`. If that failed, every `item` is an error."""
        if self._start_error is not None:
            _fail_test(self._start_error, None)
        if self._header is not None:
            return
        test_id = f"{item.parent and item.parent.nodeid}::{item.originalname}"
        if self._loader is not None:
            self._job = dataclasses.replace(self._job, test_id=test_id)
        self._start_error = f"the library did not start: see the error of {item.name}"
        checker = self.start(item.config)
        self._start_error = None
        self._header = encode_header(test_id, self._job, checker.session.hello)

    def start(self, config: pytest.Config) -> Checker:
        """Return the checker, which runs until the end of the pytest session of `config`."""
        if self._checker is None:
            job, path = self._job, self._job.known_failures
            is_updating = path is not None and config.option.tokspec_update_known_failures
            if is_updating:
                job = dataclasses.replace(job, known_failures=None)
            elif path and not path.exists():
                _fail_test(f"{path} does not exist: pass --tokspec-update-known-failures", None)
            stack = contextlib.ExitStack()
            config.add_cleanup(stack.close)
            config.add_cleanup(self._reset)
            checker = start_checker(job, self._loader, is_updating=is_updating)
            self._checker = stack.enter_context(checker)
            self._check_selection(self._checker.session.hello)
        return self._checker

    def _check_selection(self, hello: HelloResponse) -> None:
        """Fail if no selected case is for the kind of adapter that `hello` describes."""
        layers = {group.layer for group in self._job.suite.select_applicable(hello).groups}
        if not any(group.layer in layers for group in self._list_groups()):
            hint = f"select the profile {CHAT_TEMPLATE_LAYER} for a template engine, and only then"
            _fail_test(escape_text(f"no selected case applies to {hello.name}: {hint}"), None)

    def _reset(self) -> None:
        """Forget the session, since `pytest.main` can run the same module again."""
        self._checker = self._start_error = self._header = None

    def check(self, case_id: str) -> None:
        """Grade `case_id`, keep its record for the report, and raise its pytest outcome."""
        if self._checker is None or self._header is None:
            _fail_test("tokspec's plugin is disabled: run pytest -p tokspec.pytest_plugin", None)
        self._record = encode_record(self._header, self._checker._get_result(case_id))
        self._checker.check(case_id)

    def take_record(self) -> CaseRecord | None:
        """Return the record of the case that has just run, if it was graded."""
        record, self._record = self._record, None
        return record
