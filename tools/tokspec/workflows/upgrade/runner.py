"""Upgrade several targets, in order. Threads suffice, since the libraries are processes."""

import contextlib
import queue
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokspec.comparison.aspect_table import Aspect
from tokspec.concurrency import count_usable_cores, submit_in_order
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.files.corpus import Corpus
from tokspec.files.discovery import expand_targets
from tokspec.workflows.upgrade.destinations import Destination, resolve_destinations
from tokspec.workflows.upgrade.libraries import start_libraries
from tokspec.workflows.upgrade.load_options import check_load_arguments
from tokspec.workflows.upgrade.results import UpgradeResult
from tokspec.workflows.upgrade.upgrader import UpgradePlan, Upgrader

Job = tuple[str, Destination | None]  # a target's label, and where its repair is written

# Each thread runs three libraries or more, and a large vocabulary takes a gigabyte.
DEFAULT_MAX_THREADS = 4
_PENDING_PLANS_PER_THREAD = 3  # a plan holds whole files


def create_jobs(targets: Sequence[str], recursive: bool, fix: bool, out: Path | None) -> list[Job]:
    """Return each model directory in `targets`, paired with where to write its repair, if any."""
    labels = list(dict.fromkeys(expand_targets(targets, recursive, whole_folder=False)))
    if out and recursive:  # an earlier run's repairs are not targets
        output_directory = out.resolve()
        outside = [x for x in labels if not Path(x).resolve().is_relative_to(output_directory)]
        labels = outside or labels
    return list(zip(labels, resolve_destinations(labels, targets, fix, out), strict=True))


@contextlib.contextmanager
def start_upgrader(
    old: str,
    new: Iterable[str],
    corpus: Corpus,
    ignored: Collection[Aspect],
    may_drop_api: bool,
    load_arguments: Mapping[str, Any],
) -> Iterator[Upgrader]:
    """Read `corpus` once first, so that an invalid record ends the run before any target."""
    check_load_arguments(load_arguments)
    for _ in corpus.iter_records():
        pass
    with start_libraries(old, new) as libraries:
        if load_arguments and libraries.old.reader.family.input_kind != "directory":
            raise TokspecError(f"{libraries.old.name} takes no load arguments: transformers does")
        yield Upgrader(libraries, corpus, ignored, may_drop_api, load_arguments)


@contextlib.contextmanager
def run_jobs(
    upgrader: Upgrader, jobs: Sequence[Job], thread_count: int | None = None
) -> Iterator[Iterator[UpgradeResult]]:
    """Provide the results in the order of `jobs`. The iterating thread writes each repair."""
    thread_count = min(thread_count or min(count_usable_cores(), DEFAULT_MAX_THREADS), len(jobs))
    if thread_count < 2:
        yield (upgrader.plan_or_report(*job).execute(job[1]) for job in jobs)
        return
    with contextlib.ExitStack() as stack:
        idle_upgraders = queue.SimpleQueue[Upgrader]()
        idle_upgraders.put(upgrader)
        for _ in range(thread_count - 1):
            libraries = replace(upgrader.libraries, pool=stack.enter_context(SessionPool()))
            idle_upgraders.put(replace(upgrader, libraries=libraries))
        executor = ThreadPoolExecutor(thread_count)
        stack.callback(executor.shutdown, cancel_futures=True)

        def plan_job(job: Job) -> UpgradePlan:
            """Compare and plan the repair of one model, using an idle upgrader from the queue."""
            worker = idle_upgraders.get()
            try:
                return worker.plan_or_report(*job)
            finally:
                idle_upgraders.put(worker)

        futures = submit_in_order(
            executor, plan_job, jobs, thread_count * _PENDING_PLANS_PER_THREAD
        )
        yield (future.result().execute(destination) for (_, destination), future in futures)
