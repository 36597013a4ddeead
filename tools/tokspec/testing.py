"""Run the conformance suite from your own pytest. This module is public API."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pytest

from tokspec.certification.job import CertificationJob
from tokspec.certification.pytest_outcomes import Checker, ConformanceTest, start_checker
from tokspec.engines.in_process import Loader
from tokspec.engines.launch import is_loader_name
from tokspec.engines.session import DEFAULT_TIMEOUT
from tokspec.errors import TokspecError
from tokspec.pytest_plugin import TEST_ATTRIBUTE

__all__ = ["Checker", "case_ids", "checker", "create_conformance_test"]


def create_conformance_test(
    implementation: Loader | str | None = None,
    *,
    command: str | Sequence[str] | None = None,
    python: str | Path | None = None,
    profiles: Sequence[str] = (),
    features: Sequence[str] = (),
    require: Sequence[str] = (),
    known_failures: str | Path | None = None,
    regressions_only: bool = False,
    vectors: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Callable[[str], None]:
    """Return a pytest test function with a test for each case. Assign it to a `test_*` name.

    `implementation` is a loader, which runs in this process, a loader's `MODULE:FUNCTION`, which is
    imported by the first test, or an adapter's name. The other options are as in `certify`.
    """
    is_adapter_name = isinstance(implementation, str) and not is_loader_name(implementation)
    loader = None if is_adapter_name else implementation
    if (implementation is None) == (command is None):
        raise TokspecError("specify exactly one of `implementation` and `command`")
    if loader is not None and python is not None:
        raise TokspecError("`python` does not apply to a loader, which runs in pytest's process")
    job = CertificationJob(
        impl=str(implementation) if is_adapter_name else None,
        command=command,
        python=python,
        profiles=_to_sequence(profiles),
        features=_to_sequence(features),
        required=_to_sequence(require),
        known_failures=_to_path(known_failures),
        regressions_only=regressions_only,
        vectors=_to_path(vectors),
        timeout=timeout,
    )
    job.check_options()
    test = ConformanceTest(job, loader)

    @pytest.mark.parametrize("case_id", test.list_case_ids())
    def test_conformance(case_id: str) -> None:
        """The library returns the recorded output for the case `case_id`."""
        __tracebackhide__ = True
        test.check(case_id)

    setattr(test_conformance, TEST_ATTRIBUTE, test)
    return test_conformance


def case_ids(
    features: Sequence[str] = (), *, profiles: Sequence[str] = (), vectors: str | Path | None = None
) -> list[str]:
    """Return the suite's case ids in a fixed order: all, or those of `features` and `profiles`."""
    job = CertificationJob(
        features=_to_sequence(features), profiles=_to_sequence(profiles), vectors=_to_path(vectors)
    )
    return [group.get_case_id(case) for group in job.groups for case in group.cases]


@contextlib.contextmanager
def checker(
    impl: str | None = None,
    *,
    command: str | Sequence[str] | None = None,
    python: str | Path | None = None,
    require: Sequence[str] = (),
    known_failures: str | Path | None = None,
    vectors: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[Checker]:
    """Start an adapter, for a session-scoped fixture to yield. Options are as in `certify`.

    Leaving the block fails if cases were checked and no core case passed.
    """
    job = CertificationJob(
        impl=impl,
        command=command,
        python=python,
        required=_to_sequence(require),
        known_failures=_to_path(known_failures),
        vectors=_to_path(vectors),
        timeout=timeout,
    )
    with start_checker(job) as started:
        yield started
        started.require_passing_case()


def _to_sequence(names: Sequence[str]) -> Sequence[str]:
    """Return `names`, with a single string wrapped in a list."""
    return [names] if isinstance(names, str) else list(names)


def _to_path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path).absolute()  # a test may change directory
