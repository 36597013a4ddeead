"""Validate a list of targets with shared options, corpus and real libraries."""

import contextlib
import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tokspec.files.cache import BatchCache
from tokspec.files.tokenizer_objects import StrPath
from tokspec.readers.families import resolve_modeled_reader
from tokspec.validation.check import check_target
from tokspec.validation.options import ValidationOptions
from tokspec.validation.results import Result

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from tokspec.files.corpus import CorpusSource
    from tokspec.validation.run.runner import Runner


@contextlib.contextmanager
def open_resources(
    options: ValidationOptions,
    readers: Sequence[str],
    *,
    run: bool,
    python: StrPath | None,
    texts: "CorpusSource",
    texts_format: str | None,
    text_fields: Iterable[str],
) -> Iterator[tuple[ValidationOptions, "Runner | None"]]:
    """Yield `options` with its readers and corpus set, and a runner if `run` or `python` is set."""
    with contextlib.ExitStack() as stack:
        if texts is not None or texts_format or text_fields:
            from tokspec.files.corpus import open_corpus

            corpus = stack.enter_context(open_corpus(texts, texts_format, text_fields))
            options = replace(options, texts=corpus or None)
        if run or python is not None:
            from tokspec.validation.run.runner import Runner

            runner = stack.enter_context(Runner(readers, python))
            yield replace(options, readers=runner.predicted_readers), runner
        else:
            yield replace(options, readers=tuple(map(resolve_modeled_reader, readers))), None


def iter_results(
    jobs: Iterable[tuple[str, ValidationOptions]],
    runner: "Runner | None",
    *,
    executor: "Executor | None" = None,
    process_count: int | None = None,
    min_parallel_jobs: int = 1,
) -> Generator[Result, None, None]:
    """Validate each (target label, options) of `jobs`, and yield the results in order.

    Closing the generator ends its worker processes. The jobs run in this process if there is a
    `runner`, or fewer than `min_parallel_jobs` of them.
    """
    jobs = iter(jobs)
    if not (first_jobs := list(itertools.islice(jobs, 2))):
        return
    corpus = first_jobs[0][1].texts
    if corpus and len(first_jobs) > 1:
        for _ in corpus.iter_records():  # an invalid record ends the command, not each target
            pass
    jobs = itertools.chain(first_jobs, jobs)
    # Each worker would start its own copy of the library that encodes the corpus.
    if runner or (executor is None and (corpus or len(first_jobs) < min_parallel_jobs)):
        cache = BatchCache()
        for label, options in jobs:
            with cache.activate():
                result = check_target(label, options, runner)
            yield result
        return
    from tokspec.validation.parallel import run_in_processes, run_on_executor

    if executor is None:
        yield from run_in_processes(jobs, process_count)
    else:
        yield from run_on_executor(jobs, executor)
