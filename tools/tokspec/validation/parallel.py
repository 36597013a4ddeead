"""Validate many targets at once, in order, holding only a few results at a time."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor

from tokspec.concurrency import ProcessPool, count_usable_cores, submit_in_order
from tokspec.errors import TokspecError
from tokspec.files.cache import BatchCache
from tokspec.validation.check import build_error_result, check_target
from tokspec.validation.options import ValidationOptions
from tokspec.validation.results import Result

Job = tuple[str, ValidationOptions]
# Jobs that are submitted and not yet yielded. This is enough to keep a large cluster busy.
_EXECUTOR_WINDOW_SIZE = 1024
_WINDOW_SIZE_PER_PROCESS = 16
_MAX_PROCESSES = 61
_worker_cache = BatchCache()  # empty in the parent; a worker ends with its pool


def run_in_processes(
    jobs: Iterable[Job], processes: int | None = None
) -> Generator[Result, None, None]:
    """Validate `jobs` in a process pool, by default one per core, and yield results in order."""
    processes = min(processes or count_usable_cores(), _MAX_PROCESSES)
    with ProcessPool(processes) as pool:
        yield from _iter_results(jobs, pool, _check_in_worker, processes * _WINDOW_SIZE_PER_PROCESS)


def run_on_executor(jobs: Iterable[Job], executor: Executor) -> Iterator[Result]:
    """Validate `jobs` on the caller's `executor`, and yield results in order.

    Its workers outlive the jobs, so they keep no cache.
    """
    return _iter_results(jobs, executor, _check_job, _EXECUTOR_WINDOW_SIZE)


def _iter_results(
    jobs: Iterable[Job], executor: Executor, check: Callable[[Job], Result], window_size: int
) -> Iterator[Result]:
    """Run `check` on `executor`, at most `window_size` jobs pending, and yield results in order."""
    for (label, _), future in submit_in_order(executor, check, jobs, window_size):
        try:
            result = future.result()
        except BrokenExecutor as error:
            raise TokspecError(
                f"the executor failed at or after {label}. "
                "Without `executor`, tokspec replaces dead workers itself"
            ) from error
        except Exception as error:  # a dead worker, such as Dask's KilledWorker
            result = build_error_result(label, error)
        yield result


def _check_job(job: Job) -> Result:
    """Validate one (target label, options) pair in a worker."""
    return check_target(*job)


def _check_in_worker(job: Job) -> Result:
    """Validate `job` in a `ProcessPool` worker, reusing the vocabularies of its previous jobs."""
    with _worker_cache.activate():
        return _check_job(job)
