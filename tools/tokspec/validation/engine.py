"""Run the checks on one target. No check sees another's diagnostics, so order is irrelevant."""

import os
from collections.abc import Iterable, Iterator

import msgspec

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.opening import has_tokenizer_files
from tokspec.files.targets import GgufFile, ModelDirectory
from tokspec.readers.families import MODELED_READERS
from tokspec.validation.base_model import relocate_inherited
from tokspec.validation.rule import Check, Context, Diagnostic, Severity, Unchecked
from tokspec.validation.rules import files

DEBUG_VARIABLE = "TOKSPEC_DEBUG"


class CheckResults(msgspec.Struct, frozen=True):
    """The output of all checks for one target."""

    diagnostics: list[Diagnostic]
    unchecked: list[Unchecked]
    error: str | None  # why a check did not finish


class _IncompleteCheck(msgspec.Struct, frozen=True):
    message: str


def run_checks(context: Context) -> CheckResults:
    """Run all checks that apply to the target, dropping superseded and duplicate diagnostics."""
    results = list(_iter_results(context))
    diagnostics = [
        _resolve_file_name(item, context) for item in results if isinstance(item, Diagnostic)
    ]
    named_readers = frozenset(context.transformers).intersection(context.readers)
    diagnostics = relocate_inherited(_drop_superseded(diagnostics, named_readers), context.target)
    return CheckResults(
        [
            msgspec.structs.replace(item, max_severity=Severity.NOTE)
            if _is_out_of_scope(item, named_readers)
            else item
            for item in _merge_duplicates(diagnostics)
        ],
        list(dict.fromkeys(item for item in results if isinstance(item, Unchecked))),
        next((item.message for item in results if isinstance(item, _IncompleteCheck)), None),
    )


def _iter_results(context: Context) -> Iterator[Diagnostic | Unchecked | _IncompleteCheck]:
    """Yield the results of all applicable checks, importing a rule package only if it applies."""
    target, file_checks = context.target, files.CHECKS
    if isinstance(target, GgufFile):
        from tokspec.validation.rules import gguf

        yield from _iter_check_results(gguf.CHECKS, context)
        return
    if isinstance(target, ModelDirectory) and not has_tokenizer_files(target.names):
        from tokspec.validation.rules import model

        reason = "the adapter has no tokenizer files: validate its base model"
        yield Unchecked(None, reason, MODELED_READERS)
        yield from _iter_check_results((*file_checks, model.check_adapter), context)
        return
    if files.get_readable_document(context, "tokenizer.json"):
        from tokspec.validation.rules import tokenizer

        file_checks += tokenizer.CHECKS
    if not isinstance(target, ModelDirectory) and target.get("tokenizer.json"):
        yield from _iter_check_results(file_checks, context)
    else:
        from tokspec.validation.rules import directory

        if isinstance(target, ModelDirectory):
            file_checks = tuple(map(directory.add_transformers_effects, file_checks))
        yield from _iter_check_results((*file_checks, *directory.CHECKS), context)
        if context.checks_templates:
            from tokspec.validation.rules import chat

            yield from _iter_check_results(chat.CHECKS, context)
    if context.checks_model and (context.target.base or isinstance(target, ModelDirectory)):
        from tokspec.validation.rules import model

        yield from _iter_check_results(model.CHECKS, context)
    if context.texts:
        from tokspec.validation.rules import corpus

        yield from _iter_check_results(corpus.CHECKS, context)
    yield from _iter_check_results(files.SCHEMA_CHECKS, context)


def _iter_check_results(
    checks: Iterable[Check], context: Context
) -> Iterator[Diagnostic | Unchecked | _IncompleteCheck]:
    """Yield the results of `checks`. A timeout or a bug in one becomes an `_IncompleteCheck`."""
    for check in checks:
        try:
            yield from check(context)
        except IncompleteCheckError as error:
            yield _IncompleteCheck(str(error))  # the other checks still run
        except (TokspecError, MemoryError):
            raise
        except Exception as error:
            if os.environ.get(DEBUG_VARIABLE):
                raise
            yield _IncompleteCheck(
                f"internal error in {check.__name__}: {error!r}. "
                f"Set {DEBUG_VARIABLE}=1 for the traceback"
            )
            yield Unchecked(None, f"{check.__name__} did not finish", MODELED_READERS)


def _resolve_file_name(diagnostic: Diagnostic, context: Context) -> Diagnostic:
    """Return `diagnostic` with the actual name of its file.

    Checks refer to a single file by the standard name of its family.
    """
    document = context.target.find(diagnostic.file)
    return msgspec.structs.replace(diagnostic, file=document.name) if document else diagnostic


def _is_out_of_scope(diagnostic: Diagnostic, named_readers: frozenset[str]) -> bool:
    """Return whether `diagnostic` is only about transformers releases not in `named_readers`."""
    return (
        bool(named_readers and diagnostic.scope)
        and named_readers.isdisjoint(diagnostic.scope)
        and not diagnostic.rule.concerns_all_readers
    )


def _drop_superseded(
    diagnostics: list[Diagnostic], named_readers: frozenset[str]
) -> list[Diagnostic]:
    """Return the `diagnostics` that no other makes redundant. A mutually redundant pair stays."""

    def is_superseded(diagnostic: Diagnostic, other: Diagnostic) -> bool:
        """Return whether the rule of `diagnostic` says that `other` makes it redundant."""
        predicate = diagnostic.rule.is_superseded_by
        return (
            predicate is not None
            and predicate(diagnostic, other)
            and (
                _is_out_of_scope(diagnostic, named_readers)
                or not _is_out_of_scope(other, named_readers)
            )
        )

    return [
        diagnostic
        for diagnostic in diagnostics
        if not any(
            is_superseded(diagnostic, other) and not is_superseded(other, diagnostic)
            for other in diagnostics
        )
    ]


def _merge_duplicates(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Merge `diagnostics` with the same rule, location and message, combining their effects."""
    merged: dict[tuple[str, str, str | None, str], Diagnostic] = {}
    for diagnostic in diagnostics:
        key = (diagnostic.rule.name, diagnostic.file, diagnostic.pointer, diagnostic.message)
        first = merged.get(key, diagnostic)
        scope = first.scope and diagnostic.scope and first.scope | diagnostic.scope
        merged[key] = msgspec.structs.replace(
            first, effects={**diagnostic.effects, **first.effects}, scope=scope
        )
    return list(merged.values())
