"""The public functions `tokspec.validate` and `tokspec.validate_many`."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tokspec.errors import TokspecError
from tokspec.files.tokenizer_objects import (
    StrPath,
    TargetLike,
    format_target_label,
    is_tokenizer_object,
    provide_target_path,
)
from tokspec.validation.batch import iter_results, open_resources
from tokspec.validation.check import open_with_options, validate_target
from tokspec.validation.options import build_options, parse_reader_names
from tokspec.validation.results import Result
from tokspec.validation.run_hints import reject_unrecorded_readers

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from tokspec.files.corpus import CorpusSource


def validate(
    target: TargetLike,
    *,
    readers: Iterable[str] = (),
    schema: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    use: Iterable[str] = (),
    run: bool = False,
    python: StrPath | None = None,
    base: StrPath | None = None,
    texts: "CorpusSource" = None,
    texts_format: str | None = None,
    text_fields: Iterable[str] = (),
) -> Result:
    """Validate a file, a directory, `hf://org/name` or a live tokenizer, like `tokspec validate`.

    `run` runs the real libraries, and `python` those that are installed for that interpreter.
    `base` is the base model of `target`, and `texts` your corpus: a file or a list. `use`
    names "training" or "serving", and raises the notes that matter to it to warnings. Raises
    TokspecError if `target` cannot be read or an option has an unknown name.
    """
    options, names = (
        build_options((), schema, select, ignore, base=base, uses=use),
        parse_reader_names(readers),
    )
    with provide_target_path(target) as label:
        if not run and python is None:
            reject_unrecorded_readers(names, [label])
        with open_resources(
            options,
            names,
            run=run,
            python=python,
            texts=texts,
            texts_format=texts_format,
            text_fields=text_fields,
        ) as (options, runner):
            result = validate_target(open_with_options(label, options), options, runner)
    if is_tokenizer_object(target):
        name = format_target_label(target)
        return replace(result, target=name, folder=name, run_command=None, upgrade_command=None)
    return result


def validate_many(
    targets: Iterable[StrPath],
    *,
    executor: "Executor | None" = None,
    readers: Iterable[str] = (),
    schema: str | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    use: Iterable[str] = (),
    run: bool = False,
    python: StrPath | None = None,
    base: StrPath | None = None,
    texts: "CorpusSource" = None,
    texts_format: str | None = None,
    text_fields: Iterable[str] = (),
) -> Iterator[Result]:
    """Yield a result for each of `targets`, in order, using `executor` or one process per core.

    With `run` or `python`, this machine does all the work, with one process for each reader. A
    target that cannot be validated does not raise: its result has an `error`.
    """
    if isinstance(targets, str):
        raise TokspecError("validate_many takes a list of targets. For one target, use validate")
    names, is_run = parse_reader_names(readers), run or python is not None
    if not is_run:
        reject_unrecorded_readers(names, [])
    options = build_options(() if is_run else names, schema, select, ignore, base=base, uses=use)
    resources = open_resources(
        options,
        names,
        run=run,
        python=python,
        texts=texts,
        texts_format=texts_format,
        text_fields=text_fields,
    )

    def generate_results() -> Iterator[Result]:
        with resources as (job_options, runner):
            jobs = ((os.fspath(target), job_options) for target in targets)
            yield from iter_results(jobs, runner, executor=executor)

    return generate_results()  # not a generator itself, so that an invalid option raises at once
