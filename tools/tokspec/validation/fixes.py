"""Plan a target's fixes in memory, validate the fixed target, and only then write them."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.cache import cache_scope, evict_results
from tokspec.files.edits import apply_target_edits
from tokspec.files.hub_addresses import is_on_hub
from tokspec.files.targets import ModelDirectory, Target
from tokspec.files.writing import (
    FileChange,
    reject_hub_cache,
    remove_abandoned_files,
    write_changes,
)
from tokspec.validation.check import build_error_result, open_with_options, validate_target
from tokspec.validation.engine import run_checks
from tokspec.validation.options import ValidationOptions
from tokspec.validation.results import Result
from tokspec.validation.rule import Context

if TYPE_CHECKING:
    from tokspec.validation.run.runner import Runner

_MAX_STAGED_FILE_SIZE = 64 * 2**20  # a larger file that tokspec does not read contains weights
_MAX_FIXES = 100


class FixPlan(msgspec.Struct, frozen=True):
    applied: list[str]  # "rule: what was done"
    changes: list[FileChange]
    target: Target  # with the changes made in memory


class FixOutcome(msgspec.Struct, frozen=True):
    result: Result  # for the fixed target
    plan: FixPlan | None  # None if `result` has an error, and then nothing was written
    backups: list[Path]  # the originals of the files that a killed run had replaced


def fix_target(
    label: str, options: ValidationOptions, runner: "Runner | None", *, unsafe: bool, dry_run: bool
) -> FixOutcome:
    """Fix the target `label` in memory, validate it, and write the changed files.

    Nothing is written if `dry_run` is set or that validation does not finish. `unsafe` includes
    fixes that can change token ids or decoded text.
    """
    backups: list[Path] = []
    try:
        if not dry_run and not is_on_hub(label) and (path := Path(label)).exists():
            backups = remove_abandoned_files(path if path.is_dir() else path.parent)
        with cache_scope():
            plan = plan_fixes(label, options, unsafe)
            with _stage_target(plan, is_loaded=bool(runner or options.texts)) as target:
                result = validate_target(target, options, runner)
        if result.error:
            if plan.changes:  # the findings describe files that were not written
                result = Result(target=label, valid=False, error=result.error)
            return FixOutcome(result, None, backups)
        if not dry_run:
            write_fixes(plan)
    except (TokspecError, OSError) as error:
        return FixOutcome(build_error_result(label, error), None, backups)
    return FixOutcome(result, plan, backups)


@cache_scope()
def plan_fixes(label: str, options: ValidationOptions, unsafe: bool) -> FixPlan:
    """Apply fixes to the target `label` in memory, validating again after each, until none is left.

    Fixes are applied one at a time, because two that are computed from the same state could assign
    the same id. Raises IncompleteCheckError if a check does not finish.
    """
    original = target = open_with_options(label, options)
    applied: list[str] = []
    while step := _apply_next_fix(target, options, unsafe):
        evict_results(target)
        description, target = step
        applied.append(description)
        if len(applied) > _MAX_FIXES:
            raise TokspecError(f"the fixes for {label} do not converge, so none was applied")
    changes = [
        FileChange(original.root / old.name, old.data, new.data)
        for name, old in original.documents.items()
        if (new := target.documents[name]).data != old.data
    ]
    return FixPlan(applied, changes, target)


def write_fixes(plan: FixPlan) -> None:
    """Write the changed files of `plan`. Raises if one is in the Hugging Face hub cache."""
    for change in plan.changes:
        reject_hub_cache(change.path.parent, "Fix a copy of the directory, or preview with --diff")
    write_changes(plan.changes)


class _StagedDirectory(ModelDirectory):
    """A directory with unwritten changes, which real libraries load from a temporary copy."""

    def __init__(self, target: ModelDirectory, staging_directory: Path) -> None:
        """Copy the attributes of `target`, whose fixed files are in `staging_directory`."""
        vars(self).update(vars(target))
        self._staging_directory = staging_directory

    def fetch_all_files(self) -> Path:
        """Return the temporary directory that contains the fixed files."""
        return self._staging_directory


@contextlib.contextmanager
def _stage_target(plan: FixPlan, *, is_loaded: bool) -> Iterator[Target]:
    """Yield the fixed target of `plan`, copied to a temporary directory if a library needs it.

    `is_loaded` means that a real library will load the target.
    """
    target = plan.target
    if not (is_loaded and plan.changes and isinstance(target, ModelDirectory)):
        yield target
        return
    from tokspec.engines.session import write_files

    with tempfile.TemporaryDirectory(prefix="tokspec-") as temporary:
        directory = Path(temporary)
        for path in target.fetch_all_files().iterdir():
            if path.is_file() and path.stat().st_size <= _MAX_STAGED_FILE_SIZE:
                write_files(directory, {path.name: path.read_bytes()})
        write_files(directory, {name: document.data for name, document in target.documents.items()})
        yield _StagedDirectory(target, directory)


def _apply_next_fix(
    target: Target, options: ValidationOptions, unsafe: bool
) -> tuple[str, Target] | None:
    """Return the description of the first applicable fix and the fixed `target`, or None."""
    context = Context(target, options.schema, options.readers, checks_model=options.checks_model)
    check_results = run_checks(context)
    evict_results(context)
    if check_results.error:
        raise IncompleteCheckError(check_results.error)
    for diagnostic in check_results.diagnostics:
        fix = diagnostic.fix
        if fix and (fix.safe or unsafe) and options.should_report(diagnostic.rule.name):
            fixed = apply_target_edits(target, fix.edits)
            if fixed.documents != target.documents:
                return f"{diagnostic.rule.name}: {fix.description}", fixed
    return None
