"""Apply a fix in memory to determine whether it works and whether it is safe."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from tokspec.files.cache import evict_results
from tokspec.files.edit_preview import preview_edits
from tokspec.files.edits import Edit, SetValue
from tokspec.files.pointers import build_pointer
from tokspec.files.targets import SingleFile
from tokspec.readers.registry import TRANSFORMERS
from tokspec.readers.transformers import LoadFailure, LoadOutcome, predict_outcome
from tokspec.readers.transformers.batches import (
    INPUT_NAMES,
    get_batch_settings,
    get_inherited_settings,
    list_optional_inputs,
)
from tokspec.readers.transformers.equality import has_same_added_tokens, is_same_tokenizer
from tokspec.readers.transformers.outcome import CLEAN_UP
from tokspec.readers.transformers.token_lists import ADDITIONAL
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.declared_tokens import ROLES
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG, ModelFiles
from tokspec.validation.rule import Fix
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.aspects import find_aspect_differences
from tokspec.validation.rules.directory.messages import format_major_version

SIDE_EFFECTS_PREFIX = ", which also changes "


@contextmanager
def try_edits(model_files: ModelFiles, *edits: Edit) -> Iterator[ModelFiles]:
    """Yield `model_files` with `edits` applied in memory, and evict its cached results on exit."""
    changed = preview_edits(model_files.target, edits)
    try:
        yield ModelFiles(changed)
    finally:
        evict_results(changed)


def create_fix(model_files: ModelFiles, description: str, *edits: Edit) -> Fix:
    """Return a fix of `edits`, which is safe if no reader that loads the files is affected."""
    if isinstance(model_files.target, SingleFile) or any(edit.file == TOKENIZER for edit in edits):
        return Fix(description, edits)
    with try_edits(model_files, *edits) as fixed:
        safe = all(
            _is_unchanged(predict_outcome(model_files, name), predict_outcome(fixed, name))
            for name in TRANSFORMERS
        )
    return Fix(description, edits, safe)


def add_side_effects(model_files: ModelFiles, fix: Fix) -> Fix:
    """Return `fix` with a description of what it changes in a release that loads the files."""
    if fix.safe:
        return fix
    with try_edits(model_files, *fix.edits) as fixed:
        for old in reversed(_get_loaded_outcomes(model_files)):
            new = predict_outcome(fixed, old.reader)
            if new.has_ids and (changes := list(_iter_side_effects(old, new))):
                effects = f"{'; '.join(changes)} in {format_major_version(old)}"
                return replace(fix, description=fix.description + SIDE_EFFECTS_PREFIX + effects)
    return fix


def _iter_side_effects(old: LoadOutcome, new: LoadOutcome) -> Iterator[str]:
    """Yield a phrase for a change of ids from `old` to `new`, and one for each other aspect."""
    if not _has_same_ids(old, new):
        pair = old.tokenizer and new.tokenizer and pipeline_diff.create_pair(old.tokenizer, new)
        counterexample = pair and (
            pipeline_diff.find_pipeline_counterexample(pair)
            or pipeline_diff.find_affix_counterexample(pair)
        )
        if counterexample:
            yield f"token ids ({pipeline_diff.format_id_change(counterexample)})"
        else:
            yield "the added tokens" if pair else "the class that computes the token ids"
    for subject, (before, after) in find_aspect_differences(old, new).values():
        yield f"{subject} (from {before} to {after})"


def _is_unchanged(old: LoadOutcome, new: LoadOutcome) -> bool:
    """Return whether `new` is the same tokenizer as `old`, or `old` did not load at all."""
    return isinstance(old, LoadFailure) or is_same_tokenizer(old, new)


def verify_fix(
    model_files: ModelFiles, fix: Fix, affected_readers: Collection[str] = ()
) -> Fix | None:
    """Return `fix` if it changes nothing but the ids in `affected_readers`, or else None."""
    with try_edits(model_files, *fix.edits) as fixed:
        for old in _get_loaded_outcomes(model_files):
            new = predict_outcome(fixed, old.reader)
            if not new.has_ids:
                return None
            changed = find_aspect_differences(old, new).keys()
            if (
                changed - {"pairs"}
                if old.reader in affected_readers
                else changed or not _has_same_ids(old, new)
            ):
                return None
    return fix


def create_class_fix(
    model_files: ModelFiles, edit: SetValue, affected_readers: Collection[str] = ()
) -> Fix | None:
    """Return a fix that applies `edit` to the class name and keeps the old class's defaults."""
    preserved: dict[str, Any] = {}
    loaded = _get_loaded_outcomes(model_files)
    with try_edits(model_files, edit) as renamed:
        for reader in TRANSFORMERS if loaded else ():
            # A release that failed to load the files must match one that loaded them.
            old = next((outcome for outcome in loaded if outcome.reader == reader), loaded[0])
            preserved = _find_changed_defaults(old, predict_outcome(renamed, reader)) | preserved
    fix = _add_explicit_settings(
        Fix(f'set "tokenizer_class" to "{edit.value}"', (edit,)), preserved
    )
    return verify_fix(
        model_files, create_fix(model_files, fix.description, *fix.edits), affected_readers
    )


def preserve_batch_settings(model_files: ModelFiles, fix: Fix) -> Fix | None:
    """Extend `fix` to move inherited padding and truncation settings into the config."""
    preserved: dict[str, Any] = {}
    for slot in ("padding", "truncation"):
        if SetValue(TOKENIZER, build_pointer(slot), None) in fix.edits:
            for outcome in _get_loaded_outcomes(model_files):
                preserved |= get_inherited_settings(outcome, slot)
    return (
        None
        if preserved and model_files.tokenizer_config is None
        else _add_explicit_settings(fix, preserved)
    )


def _add_explicit_settings(fix: Fix, preserved: dict[str, Any]) -> Fix:
    """Return `fix` extended to write the `preserved` settings into tokenizer_config.json."""
    if not preserved:
        return fix
    edits = (
        SetValue(TOKENIZER_CONFIG, build_pointer(key), value) for key, value in preserved.items()
    )
    description = f"{fix.description}, and write the current {', '.join(preserved)} into the config"
    return Fix(description, (*fix.edits, *edits))


def _find_changed_defaults(old: LoadOutcome, new: LoadOutcome) -> dict[str, Any]:
    """Return the old value of each unset config key whose default differs in `new`."""
    old_defaults, new_defaults = _get_effective_defaults(old), _get_effective_defaults(new)
    changed = {
        key: value for key, value in old_defaults.items() if new_defaults.get(key, value) != value
    }
    if list_optional_inputs(old) == list_optional_inputs(new):
        changed.pop(INPUT_NAMES, None)
    return {key: value for key, value in changed.items() if key not in old.settings.entries}


def _get_effective_defaults(outcome: LoadOutcome) -> dict[str, Any]:
    """Return the effective value of each config key that has a class default."""
    roles = {role: token.content for role, token in outcome.roles.items()}
    return {
        **dict.fromkeys(ROLES),
        **roles,
        ADDITIONAL: [token.content for token in outcome.extras],
        **get_batch_settings(outcome),
        CLEAN_UP: outcome.cleans_up_spaces,
    }


def _get_loaded_outcomes(model_files: ModelFiles) -> list[LoadOutcome]:
    """Return the outcomes of the transformers oracle releases that load a vocabulary."""
    return [
        outcome
        for reader in TRANSFORMERS
        if (outcome := predict_outcome(model_files, reader)).has_ids
    ]


def _has_same_ids(old: LoadOutcome, new: LoadOutcome) -> bool:
    """Return whether no difference in token ids is found between `old` and `new`."""
    if old.tokenizer is None or new.tokenizer is None:
        return is_same_tokenizer(old, new)
    pair = pipeline_diff.create_pair(old.tokenizer, new)
    return (
        has_same_added_tokens(old.tokenizer, new.tokenizer)
        and compute_affixes(old.tokenizer) == compute_affixes(new.tokenizer)
        and pipeline_diff.find_pipeline_counterexample(pair) is None
    )
