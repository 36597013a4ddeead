"""Validate one target: predict, run the real libraries if asked, and build the result."""

import os
import shlex
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files import positions
from tokspec.files.cache import cache_scope, evict_results
from tokspec.files.documents import Document
from tokspec.files.families import FILE_NAMES, FileFamily, should_read_file
from tokspec.files.hub_addresses import is_on_hub, parse_address
from tokspec.files.opening import open_target
from tokspec.files.related_files import find_related_file
from tokspec.files.targets import GgufFile, ModelDirectory, Target
from tokspec.formatting import escape_text
from tokspec.validation.base_model import AUTO_BASE, attach_base_model, compare_with_base
from tokspec.validation.engine import DEBUG_VARIABLE, run_checks
from tokspec.validation.fingerprints import compute_fingerprint
from tokspec.validation.options import ValidationOptions
from tokspec.validation.release_changes import format_upgrade_command, iter_release_changes
from tokspec.validation.report import (
    CorpusReport,
    Evidence,
    Finding,
    OfferedFix,
    count_notes_by_use,
)
from tokspec.validation.results import Result
from tokspec.validation.rule import Context, Diagnostic, Severity, Unchecked
from tokspec.validation.run_hints import suggest_run_command
from tokspec.validation.verdicts import (
    Evaluation,
    get_adverse_effects,
    predict_verdicts,
    resolve_severities,
)

if TYPE_CHECKING:
    from tokspec.validation.run.runner import Runner


def check_target(label: str, options: ValidationOptions, runner: "Runner | None" = None) -> Result:
    """Open and validate a target. An exception becomes the result's `error`."""
    try:
        return validate_target(open_with_options(label, options), options, runner)
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE) and not isinstance(error, TokspecError | OSError):
            raise
        return build_error_result(label, error)


def build_error_result(label: str, error: Exception) -> Result:
    """Return the invalid result for the target `label`, whose validation raised `error`."""
    if isinstance(error, MemoryError):
        return Result(target=label, valid=False, error="not enough memory to check the target")
    is_expected = isinstance(error, TokspecError | OSError)
    reason = str(error) if is_expected else f"internal error: {error!r}"
    return Result(target=label, valid=False, error=escape_text(reason))


def open_with_options(label: str, options: ValidationOptions) -> Target:
    """Open the path or hub address `label`. `options.schema` sets a single file's type."""
    family = None
    if options.schema is not None:
        name = options.schema.partition("/")[0]
        family = FileFamily(name) if name in FILE_NAMES else FileFamily.OTHER_JSON
    return attach_base_model(open_target(label, family), options.base)


@cache_scope()
def validate_target(
    target: Target, options: ValidationOptions, runner: "Runner | None" = None
) -> Result:
    """Validate `target`. With a `runner`, `options.readers` must be its `predicted_readers`.

    If a check or the run does not finish, the result has an `error` and the predicted findings.
    """
    base_label = None if options.base == AUTO_BASE else options.base
    if isinstance(target, GgufFile) and (base_label or options.texts):
        command = shlex.join(["tokspec", "diff", base_label or "SOURCE", target.label])
        raise TokspecError(
            f"--base and --texts do not support GGUF files. To compare one, use: {command}"
        )
    context = Context(
        target,
        options.schema,
        options.readers,
        options.texts,
        checks_model=options.checks_model,
        checks_templates=options.checks_templates,
    )
    wait_for_digests = _start_hashing(target)
    check_results = run_checks(context)
    error = check_results.error
    evaluation = predict_verdicts(context, check_results.diagnostics, check_results.unchecked)
    base = None if isinstance(target, GgufFile) else compare_with_base(context)
    corpus = None if error else _get_corpus_report(context)
    evict_results(context)
    changes = [] if error else list(iter_release_changes(target, list(evaluation.verdicts)))
    if runner and not error:
        try:
            evaluation = runner.verify_prediction(target, evaluation)
        except IncompleteCheckError as run_error:
            error = str(run_error)
    directory, verdicts = _format_directory(target), evaluation.verdicts
    run_command = None if runner else suggest_run_command(target, directory, verdicts)
    evict_results(target)  # an outer scope keeps only the results for single documents
    findings, unreported = _build_findings(evaluation, target, options)
    return Result(
        target=target.label,
        valid=not error and all(finding.severity is not Severity.ERROR for finding in findings),
        error=error and escape_text(error),
        folder=directory,
        revision=target.revision,
        sha256=wait_for_digests(),
        unchecked=list(_iter_unchecked(evaluation, target)),
        readers=verdicts,
        evidence={
            reader: Evidence.RUN if reader in evaluation.run_readers else Evidence.PREDICTED
            for reader in verdicts
        },
        contradicted=evaluation.contradicted,
        library_errors=evaluation.library_errors,
        run_command=run_command,
        oldest_tokenizers=evaluation.oldest_tokenizers,
        release_changes=changes,
        upgrade_command=format_upgrade_command(target.label, changes),
        base=base,
        corpus=corpus,
        findings=findings,
        notes_by_use=count_notes_by_use(findings),
        ignored_rules=sorted(options.ignore & {d.rule.name for d in evaluation.diagnostics}),
        unreported=unreported,
    )


def _start_hashing(target: Target) -> Callable[[], dict[str, str]]:
    """Hash the files of `target` in a thread. The returned function waits for the SHA-256 by name.

    hashlib releases the GIL, so a large vocabulary is hashed while the checks run.
    """
    documents = [document for name, document in target.documents.items() if should_read_file(name)]

    def compute_digests() -> dict[str, str]:
        return {document.name: document.sha256 for document in documents}

    def wait_for_digests() -> dict[str, str]:
        thread.join()
        return compute_digests()  # each document has cached its digest

    thread = threading.Thread(target=compute_digests)
    thread.start()
    return wait_for_digests


def _get_corpus_report(context: Context) -> CorpusReport | None:
    """Return the statistics of encoding the `--texts` corpus, or None without that option."""
    if context.texts is None:
        return None
    from tokspec.validation.corpus import build_corpus_report

    return build_corpus_report(context, context.texts)


def _iter_unchecked(evaluation: Evaluation, target: Target) -> Iterator[Unchecked]:
    """Yield what was not checked, including a stale hub cache and readers with no file to read."""
    yield from evaluation.unchecked
    if target.may_be_stale:
        yield Unchecked(
            None, "the hub was unreachable, and the cached copy may be stale or partial"
        )
    if idle_readers := ", ".join(evaluation.idle_readers):
        yield Unchecked(None, f"the target has no file that {idle_readers} can read")


def _build_findings(
    evaluation: Evaluation, target: Target, options: ValidationOptions
) -> tuple[list[Finding], list[Finding]]:
    """Return the findings to report, most severe first, and ignored ones that affect a verdict."""
    severities = resolve_severities(evaluation, options.uses)
    reported, unreported = [], []
    for diagnostic, severity in zip(evaluation.diagnostics, severities, strict=True):
        if options.should_report(diagnostic.rule.name):
            reported.append(_build_finding(diagnostic, severity, target, options))
        elif get_adverse_effects(diagnostic):
            unreported.append(_build_finding(diagnostic, severity, target, options))
    reported.sort(key=lambda f: (-list(Severity).index(f.severity), f.file, f.line or 0))
    return reported, unreported


def _build_finding(
    diagnostic: Diagnostic, severity: Severity, target: Target, options: ValidationOptions
) -> Finding:
    """Convert `diagnostic` to a public `Finding`, with its line and column in its file."""
    document = target.find(diagnostic.file) or find_related_file(target, diagnostic.file)
    position = _find_position(diagnostic, document) if document else None
    fix = diagnostic.fix
    return Finding(
        rule=diagnostic.rule.name,
        severity=severity,
        file=diagnostic.file,
        pointer=diagnostic.pointer,
        line=position.line if position else None,
        column=position.column if position else None,
        end_column=position.end_column if position else None,
        excerpt=position.excerpt if position else None,
        message=escape_text(diagnostic.message),
        help=escape_text(diagnostic.help),
        witness=diagnostic.counterexample_text,
        count=diagnostic.count,
        uses=list(diagnostic.effective_uses),
        readers=list(diagnostic.effects),
        effects=get_adverse_effects(diagnostic),
        fix=OfferedFix(escape_text(fix.description), fix.safe) if fix else None,
        fingerprint=(
            compute_fingerprint(diagnostic, document) if options.needs_fingerprints else None
        ),
    )


def _find_position(diagnostic: Diagnostic, document: Document) -> positions.Position | None:
    """Return the position in `document` of the diagnostic's offset, pointer or line, or None."""
    if diagnostic.offset is not None:
        return positions.locate_bytes(document.data, diagnostic.offset)
    if diagnostic.pointer is not None and document.is_json and not document.problem:
        return positions.locate_pointer(document, diagnostic.pointer, diagnostic.at_key)
    if diagnostic.line is not None:
        return positions.locate_line(document.data, diagnostic.line)
    return None


def _format_directory(target: Target) -> str:
    """Return the path or `hf://` address of the directory that contains the target's files."""
    if is_on_hub(target.label):
        address = parse_address(target.label)
        return str(
            replace(address, path=address.path.parent)
            if not isinstance(target, ModelDirectory)
            else address
        )
    return target.root.as_posix()
