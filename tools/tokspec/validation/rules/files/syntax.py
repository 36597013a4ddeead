"""Rules for files that cannot be parsed, one for each cause."""

import codecs
from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.files.documents import Document
from tokspec.files.edits import ReplaceBytes
from tokspec.files.families import FileFamily
from tokspec.files.problems import Problem, ProblemKind
from tokspec.files.targets import ModelDirectory
from tokspec.readers.by_trait import (
    list_native_vocab_readers,
)
from tokspec.readers.registry import RECORDED, RECORDED_TRANSFORMERS, TOKENIZERS
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Verdict,
    build_fail_effects,
    build_reject_effects,
)

EMPTY_FILE = Rule(
    ProblemKind.EMPTY.value,
    """The file has no content.

    An interrupted download or a full disk leaves such a file. Readers reject an empty JSON file. An
    empty `merges.txt` or SentencePiece model is worse: it loads, and gives different token ids.

    Download or save the file again.""",
    Severity.WARNING,
)
LFS_POINTER = Rule(
    ProblemKind.LFS_POINTER.value,
    """The file is a Git LFS pointer, not the actual content.

    A repository that is cloned without Git LFS contains three lines of text in place of each large
    file. Readers report a syntax error at its first character.

    Run `git lfs install` and `git lfs pull` in the repository.""",
    Severity.WARNING,
)
HTML_PAGE = Rule(
    ProblemKind.HTML_PAGE.value,
    """The file is a web page that was saved under a tokenizer file's name.

    A `/blob/` address on the hub or on GitHub gives the page about a file. A login screen or a
    proxy's error page ends up the same way.

    Download the raw file: on the hub, its `/resolve/` address.""",
    Severity.WARNING,
)
BYTE_ORDER_MARK = Rule(
    ProblemKind.BOM.value,
    """The file starts with a UTF-8 byte order mark.

    Some Windows editors and PowerShell 5 write these three invisible bytes. Every reader rejects a
    JSON file that has them, and transformers 5 rejects such a `merges.txt`. In `vocab.txt` they
    become part of the first token, and in a template they start every prompt.

    Save the file as UTF-8 without a BOM.""",
    Severity.WARNING,
)
NOT_UTF8 = Rule(
    ProblemKind.NOT_UTF8.value,
    """The file's bytes are not UTF-8.

    Readers decode every text file as UTF-8. UTF-16 comes from `>` in PowerShell 5, and a legacy
    code page from Python's `open` without `encoding=` on Windows.

    Save the file again from its source, as UTF-8.""",
    Severity.WARNING,
)
CUT_OFF_FILE = Rule(
    ProblemKind.CUT_OFF.value,
    """The file is truncated.

    A download or a save was interrupted.

    Download or save the file again.""",
    Severity.WARNING,
)
INVALID_JSON = Rule(
    ProblemKind.INVALID_JSON.value,
    """The file is not JSON.

    A manual edit has usually left a comment, a comma after the last item, a merge conflict or a
    second document after the first.

    Fix the syntax at the reported position.""",
    Severity.WARNING,
)
NONSTANDARD_JSON = Rule(
    ProblemKind.NONSTANDARD_JSON.value,
    r"""The file contains a value that Python's `json` reads and other parsers reject.

    These are `NaN`, `Infinity`, a number as large as `1e400`, and half of a surrogate pair such as
    `"\ud800"`. tokenizers rejects all of them. transformers reads its own config files with Python,
    so in those files the values affect only readers in other languages.

    Write a finite number, `null`, or a whole character.""",
    Severity.WARNING,
)
NESTED_TOO_DEEP = Rule(
    ProblemKind.TOO_DEEP.value,
    """The JSON is nested more than 127 levels deep.

    tokenizers rejects such a file, and tokspec does not read it. Real files stay under 15 levels.

    Flatten nested `Sequence` components, and remove data that is not the tokenizer's.""",
    Severity.WARNING,
)
INVALID_SENTENCEPIECE = Rule(
    ProblemKind.INVALID_SENTENCEPIECE.value,
    """The SentencePiece library cannot load the model file.

    The file is binary. It is corrupted when it is truncated, or when it is treated as text, as
    Git's line-ending conversion does.

    Download the file again, and mark it `binary` in `.gitattributes`.""",
    Severity.WARNING,
)

RULE_AND_HELP = {
    ProblemKind.EMPTY: (EMPTY_FILE, "download or save the file again"),
    ProblemKind.LFS_POINTER: (LFS_POINTER, "run `git lfs install` and `git lfs pull`"),
    ProblemKind.HTML_PAGE: (HTML_PAGE, "download the raw file: its /resolve/ address, not /blob/"),
    ProblemKind.BOM: (BYTE_ORDER_MARK, "save the file as UTF-8 without a BOM"),
    ProblemKind.NOT_UTF8: (NOT_UTF8, "save the file as UTF-8"),
    ProblemKind.CUT_OFF: (CUT_OFF_FILE, "download or save the file again"),
    ProblemKind.INVALID_JSON: (INVALID_JSON, "fix the JSON, or restore the file from its source"),
    ProblemKind.NONSTANDARD_JSON: (
        NONSTANDARD_JSON,
        "write a finite number, null or a whole character",
    ),
    ProblemKind.TOO_DEEP: (NESTED_TOO_DEEP, "flatten the nested values"),
    ProblemKind.INVALID_SENTENCEPIECE: (
        INVALID_SENTENCEPIECE,
        "download the file again, as binary",
    ),
}
_BOM_EFFECTS = {
    FileFamily.MERGES: "the tokenizers library reads it as part of a merge",
    FileFamily.VOCAB_LINES: "it becomes part of the first token",
    FileFamily.CHAT_TEMPLATE: "it starts every prompt",
}
_LOADABLE_WHEN_EMPTY = (FileFamily.MERGES, FileFamily.SENTENCEPIECE, FileFamily.CHAT_TEMPLATE)
_PLACEHOLDER_KINDS = (ProblemKind.EMPTY, ProblemKind.LFS_POINTER, ProblemKind.HTML_PAGE)


def check_syntax(context: Context) -> Iterator[Diagnostic]:
    """Report files that cannot be parsed, start with a byte order mark or use nonstandard JSON."""
    for document in context.documents.values():
        if problem := document.problem:
            yield _diagnose_unreadable_file(context, document, problem)
        elif document.family in _BOM_EFFECTS and document.data.startswith(codecs.BOM_UTF8):
            detail = (
                f"the file starts with a byte order mark (BOM): {_BOM_EFFECTS[document.family]}"
            )
            effects = (
                build_reject_effects(*list_native_vocab_readers())
                if document.family is FileFamily.MERGES
                else {}
            )
            yield _build_diagnostic(document, Problem(ProblemKind.BOM, detail, 0), effects)
        elif document.is_json and (problem := document.strict_problem):
            yield _diagnose_nonstandard_json(document, problem)


def _diagnose_unreadable_file(context: Context, document: Document, problem: Problem) -> Diagnostic:
    """Return the diagnostic for the read or parse error `problem`, with verdicts by file type."""
    family, cause = document.family, problem.cause
    if family in _LOADABLE_WHEN_EMPTY and cause is ProblemKind.EMPTY:
        return _build_diagnostic(document, problem, {})
    severity = Severity.ERROR if not isinstance(context.target, ModelDirectory) else None
    if family is FileFamily.TOKENIZER:
        effects = build_reject_effects(*RECORDED)
    elif family in (
        FileFamily.GENERATION_CONFIG,
        FileFamily.PROCESSOR_TEMPLATE,
        FileFamily.OTHER_JSON,
    ) or (family is FileFamily.CHAT_TEMPLATE and cause in _PLACEHOLDER_KINDS):
        effects = {}
    elif family is FileFamily.VOCAB_LINES and cause in _PLACEHOLDER_KINDS:
        # Any lines load, and the unknown token is not among them.
        effects = build_fail_effects(*RECORDED_TRANSFORMERS)
    elif cause is ProblemKind.TOO_DEEP:
        effects = dict.fromkeys(RECORDED_TRANSFORMERS, Verdict.UNKNOWN)  # the stack is the limit
    else:
        effects = build_reject_effects(*RECORDED_TRANSFORMERS)
    return _build_diagnostic(document, problem, effects, severity)


def _diagnose_nonstandard_json(document: Document, problem: Problem) -> Diagnostic:
    """Return the diagnostic for JSON that Python reads and strict parsers reject, such as NaN."""
    if document.family is FileFamily.TOKENIZER:
        return _build_diagnostic(document, problem, build_reject_effects(*TOKENIZERS))
    if document.family is FileFamily.VOCAB:
        return _build_diagnostic(document, problem, build_reject_effects(*RECORDED_TRANSFORMERS))
    return _build_diagnostic(document, problem, {})


def _build_diagnostic(
    document: Document,
    problem: Problem,
    effects: dict[str, Verdict],
    severity: Severity | None = None,
) -> Diagnostic:
    """Return the diagnostic for `problem` in `document`, with a fix for a byte order mark."""
    rule, help_text = RULE_AND_HELP[problem.cause]
    fix = None
    if problem.cause is ProblemKind.BOM:
        removal = ReplaceBytes(document.name, 0, len(codecs.BOM_UTF8), b"")
        # Text files load with a BOM, and a config.json that can be read may change the class.
        is_safe = document.is_json and document.family is not FileFamily.MODEL_CONFIG
        fix = Fix("remove the byte order mark", (removal,), safe=is_safe)
    return Diagnostic(
        rule,
        document.name,
        None,
        problem.detail,
        help_text,
        effects,
        counterexample=Encode("Hello") if Verdict.FAILS in effects.values() else None,
        fix=fix,
        severity=severity,
        offset=problem.offset,
    )
