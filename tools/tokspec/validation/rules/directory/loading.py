"""Report why transformers fails to load a directory, or why the outcome is unknown."""

import difflib
from collections.abc import Iterator

from tokspec.files.edits import Remove, RenameKey, SetValue
from tokspec.files.targets import SingleFile
from tokspec.readers.registry import TRANSFORMERS
from tokspec.readers.transformers import (
    LoadFailure,
    LoadIssue,
    LoadOutcome,
    LoadSuccess,
    LoadUnknown,
)
from tokspec.readers.transformers.class_choice import (
    CLASS_KEY,
    find_named_class,
    resolve_class_name,
)
from tokspec.readers.transformers.load_errors import LoadErrorCause
from tokspec.readers.transformers.releases import GENERIC_NAME, load_release
from tokspec.readers.transformers.token_lists import ADDITIONAL
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.validation.outcomes import (
    group_readers_by_outcome,
    run_per_outcome,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Fix,
    Severity,
    Unchecked,
    Verdict,
)
from tokspec.validation.rules.directory.load_errors import MISSING_VOCABULARY, RULES_BY_CAUSE
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    format_major_version,
    locate_class,
)
from tokspec.validation.rules.directory.trial_fixes import (
    add_side_effects,
    create_class_fix,
    create_fix,
)

_HELP = {
    LoadErrorCause.BROKEN_FILE: "restore the file from its source",
    LoadErrorCause.NO_CLASS: f'set "tokenizer_class" in {TOKENIZER_CONFIG}',
    LoadErrorCause.UNKNOWN_CLASS: "name a class that both major versions have",
    LoadErrorCause.CLASS_MISMATCH: f'name the class that wrote these files, or "{GENERIC_NAME}"',
    LoadErrorCause.BAD_VALUE: "correct the value, or remove it",
    LoadErrorCause.EXTRAS_LIST: f'rename the key to "{ADDITIONAL}", which both major versions read',
    LoadErrorCause.METHOD_KEY: "remove the key",
    LoadErrorCause.STALE_PATH: "remove the key",
    LoadErrorCause.DISCARDED_FILE: "remove the key",
    LoadErrorCause.SENTINEL_COUNT: 'set "extra_ids" to the number of sentinels in the list',
    LoadErrorCause.EMPTY_TOKEN: "restore the token string, or set the role to null",
    LoadErrorCause.MODEL_CONFIG: "correct the value: AutoTokenizer loads config.json first",
}
_FIXED_BY_REMOVAL = (
    LoadErrorCause.METHOD_KEY,
    LoadErrorCause.STALE_PATH,
    LoadErrorCause.DISCARDED_FILE,
)


@run_per_outcome
def check_loading(outcome: LoadOutcome) -> Iterator[Diagnostic | Unchecked]:
    """Report why a transformers release fails to load the directory, or was not checked."""
    if isinstance(outcome, LoadFailure):
        for issue in outcome.issues:
            if issue.rule is not LoadErrorCause.MISSING_VOCABULARY:
                yield _report_load_issue(outcome, issue, Verdict.REFUSES)
    elif isinstance(outcome, LoadUnknown):
        if not isinstance(outcome.model_files.target, SingleFile):
            yield Unchecked(None, outcome.reason)
        yield from (
            _report_load_issue(outcome, possible_issue, Verdict.UNKNOWN)
            for possible_issue in outcome.possible_issues
        )
    elif outcome.has_ids and outcome.tokenizer is None and outcome.model_files.has_file(TOKENIZER):
        reason = (
            f"{format_class_name(outcome)} ignores {TOKENIZER}, "
            "so its token ids were not compared with the file's"
        )
        yield Unchecked(TOKENIZER, reason)


def check_missing_vocabulary(context: Context) -> Iterator[Diagnostic]:
    """Report a missing vocabulary file once, for all the transformers releases that need it.

    They miss the same file, even those that load without it.
    """
    outcomes = group_readers_by_outcome(context)
    affected = {
        outcome: effect
        for outcome in outcomes
        if (effect := _get_missing_vocabulary_effect(outcome))
    }
    if not affected:
        return
    first = next(iter(affected))
    message = (
        f"{format_class_name(first)} finds no vocabulary: it needs {format_required_files(first)}"
    )
    if empty := next((outcome for outcome in affected if isinstance(outcome, LoadSuccess)), None):
        message += f". {format_major_version(empty)} still loads, with only the special tokens"
    # If any reader finds a vocabulary, the directory has one.
    has_vocabulary = any(
        outcome.has_ids or isinstance(outcome, LoadUnknown) for outcome in outcomes
    )
    yield create_diagnostic(
        locate_class(first),
        MISSING_VOCABULARY,
        message,
        "copy the vocabulary files from the base model",
        effects={
            name: effect for outcome, effect in affected.items() for name in outcomes[outcome]
        },
        severity=Severity.WARNING if has_vocabulary else None,
        scope=frozenset(name for outcome in affected for name in outcomes[outcome]),
    )


def _get_missing_vocabulary_effect(outcome: LoadOutcome) -> Verdict | None:
    """Return the verdict for a release that finds no vocabulary, or None for other outcomes."""
    if isinstance(outcome, LoadFailure):
        causes = {issue.rule for issue in outcome.issues}
        return Verdict.REFUSES if LoadErrorCause.MISSING_VOCABULARY in causes else None
    return Verdict.DIFFERS if isinstance(outcome, LoadSuccess) and not outcome.has_ids else None


def format_required_files(outcome: LoadOutcome) -> str:
    """Return the names of the vocabulary files that the class of `outcome` can load from."""
    cls = outcome.settings.cls
    class_files = " and ".join(cls.files if cls else ())
    if cls and not cls.recipes:
        return class_files
    return (
        f"{TOKENIZER}, or {class_files}"
        if class_files and cls and len(cls.recipes) > 1
        else TOKENIZER
    )


def _report_load_issue(outcome: LoadOutcome, issue: LoadIssue, effect: Verdict) -> Diagnostic:
    fix = _create_load_fix(outcome, issue)
    is_about_class = issue.rule in (LoadErrorCause.NO_CLASS, LoadErrorCause.UNKNOWN_CLASS)
    return create_diagnostic(
        issue.location,
        RULES_BY_CAUSE[issue.rule],
        issue.reason,
        fix.description if fix and is_about_class else _HELP[issue.rule],
        effect=effect,
        fix=fix and add_side_effects(outcome.model_files, fix),
        severity=Severity.WARNING,
        at_key=issue.rule is LoadErrorCause.METHOD_KEY,
    )


def _create_load_fix(outcome: LoadOutcome, issue: LoadIssue) -> Fix | None:
    """Return a config edit that resolves the load error `issue`, or None if none is known."""
    settings, cause = outcome.settings, issue.rule
    model_files, file, pointer = settings.model_files, issue.location.file, issue.location.pointer
    if cause in _FIXED_BY_REMOVAL:
        return create_fix(model_files, "remove the key", Remove(file, pointer))
    if cause is LoadErrorCause.EXTRAS_LIST and ADDITIONAL not in settings.entries:
        return create_fix(
            model_files, f'rename it "{ADDITIONAL}"', RenameKey(file, pointer, ADDITIONAL)
        )
    if cause is LoadErrorCause.EXTRAS_LIST and settings.get(ADDITIONAL) is not None:
        return create_fix(model_files, "remove the key", Remove(file, pointer))
    if cause is LoadErrorCause.SENTINEL_COUNT and model_files.tokenizer_config:
        count = settings.listed_sentinel_count
        return create_fix(
            model_files, f'set "extra_ids" to {count}', SetValue(file, pointer, count)
        )
    if cause in (LoadErrorCause.NO_CLASS, LoadErrorCause.UNKNOWN_CLASS) and (
        name := _suggest_class_name(outcome, cause)
    ):
        location = issue.location if cause is LoadErrorCause.UNKNOWN_CLASS else CLASS_KEY
        if (
            model_files.get_json_object(location.file) is not None
            and location.pointer == CLASS_KEY.pointer
        ):
            edit = SetValue(location.file, location.pointer, name)
            if name == GENERIC_NAME:
                return create_class_fix(model_files, edit)
            # The intended class's defaults replace those of the fallback class.
            return create_fix(model_files, f'set "tokenizer_class" to "{name}"', edit)
    return None


def _suggest_class_name(outcome: LoadOutcome, cause: LoadErrorCause) -> str | None:
    """Return the closest known class name, else the generic class if tokenizer.json exists."""
    model_files, oracles = outcome.model_files, [load_release(reader) for reader in TRANSFORMERS]
    declared_class = (
        find_named_class(model_files, outcome.settings.release)
        if cause is LoadErrorCause.UNKNOWN_CLASS
        else None
    )
    if declared_class and all(
        resolve_class_name(oracle, declared_class.name) != oracle.generic_class
        for oracle in oracles
    ):
        portable = (
            n for n in oracles[0].class_names if all(resolve_class_name(r, n) for r in oracles)
        )
        by_lower = {name.lower(): name for name in portable}
        if matches := difflib.get_close_matches(
            declared_class.name.lower(), by_lower, 1, cutoff=0.93
        ):
            return by_lower[matches[0]]
    return GENERIC_NAME if model_files.has_file(TOKENIZER) else None
