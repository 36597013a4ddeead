"""Decorators for checks that depend only on the outcome of loading a directory in transformers.

Such a check names no reader. It runs once for each distinct outcome, and its results are attributed
to all readers with that outcome.
"""

import functools
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from tokspec.files.cache import cached
from tokspec.readers.transformers import LoadOutcome, predict_outcome, select_best_outcome
from tokspec.readers.transformers.equality import is_same_outcome
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.validation.rule import Check, Context, Diagnostic, Unchecked

OutcomeCheck = Callable[[LoadOutcome], Iterable[Diagnostic | Unchecked]]


@cached()
def group_readers_by_outcome(context: Context) -> dict[LoadOutcome, list[str]]:
    """Group the transformers releases, oldest first, by predicted result of loading the target."""
    model_files = ModelFiles(context.target)
    readers: dict[LoadOutcome, list[str]] = {}
    for reader in context.transformers:
        outcome = predict_outcome(model_files, reader)
        first = next((known for known in readers if is_same_outcome(known, outcome)), outcome)
        readers.setdefault(first, []).append(reader)
    return readers


def get_primary_outcome(context: Context) -> LoadOutcome:
    """Return the most informative predicted transformers load result, preferring `--reader`s."""
    readers = sorted(context.transformers, key=lambda reader: reader not in context.readers)
    return select_best_outcome(ModelFiles(context.target), readers)


def run_per_outcome(check: OutcomeCheck) -> Check:
    """Decorate `check` to run once per group of transformers releases with equal load results."""

    @functools.wraps(check)
    def run_check(context: Context) -> Iterator[Diagnostic | Unchecked]:
        for outcome, readers in group_readers_by_outcome(context).items():
            yield from attribute_to_readers(readers, check(outcome))

    return run_check


def run_on_primary_outcome(check: OutcomeCheck) -> Check:
    """Decorate `check` to run once, on the load result that `get_primary_outcome` selects.

    For a check that is independent of the release, and needs only special tokens and ids.
    """

    @functools.wraps(check)
    def run_check(context: Context) -> Iterable[Diagnostic | Unchecked]:
        return check(get_primary_outcome(context))

    return run_check


def attribute_to_readers(
    readers: list[str], results: Iterable[Diagnostic | Unchecked]
) -> Iterator[Diagnostic | Unchecked]:
    """Yield a copy of each of `results` for each of `readers`.

    With separate copies, a diagnostic can be superseded for one reader and kept for another.
    """
    for result in results:
        if isinstance(result, Unchecked):
            yield from (replace(result, readers=(reader,)) for reader in readers)
        elif result.effect:
            for reader in readers:
                yield replace(result, effects={reader: result.effect}, scope=frozenset([reader]))
        else:
            yield replace(result, scope=frozenset(readers))
