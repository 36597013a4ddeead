"""Rules for each cause of a llama.cpp load error."""

import re
import shlex
from collections.abc import Iterator
from difflib import get_close_matches

from msgspec.structs import replace

from tokspec.files.pointers import build_pointer
from tokspec.files.problems import ProblemKind
from tokspec.files.schemas import describe_schema_error, list_schema_errors
from tokspec.formatting import quote_text, truncate_message
from tokspec.readers.llama_cpp.builds import load_build
from tokspec.readers.llama_cpp.load_issues import GgufLoadIssue, HeaderCause
from tokspec.readers.llama_cpp.outcome import (
    GgufLoadSuccess,
    get_gguf_vocabulary,
    predict_gguf_load,
)
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    Unchecked,
    Verdict,
    format_total,
)
from tokspec.validation.rules.files.schemas import SCHEMA_VIOLATION
from tokspec.validation.rules.files.syntax import RULE_AND_HELP
from tokspec.validation.rules.gguf.builds import (
    RECONVERT_HELP,
    build_header_pointer,
    create_diagnostic,
    format_rewrite_command,
    format_set_id_command,
)
from tokspec.validation.rules.gguf.special_ids import GGUF_SPECIAL_ID_MISSING
from tokspec.validation.rules.gguf.tokens import GGUF_MISSING_BYTE_TOKENS

GGUF_INVALID_HEADER = Rule(
    ProblemKind.INVALID_GGUF.value,
    """The file's header is not well-formed GGUF.

    It has the wrong magic bytes, declares an impossible count, repeats a key, or lists tensors that
    do not follow one another. A tensor type that the build does not know is reported here too: it
    comes from a newer llama.cpp, or from a fork.

    Download or convert the file again.""",
)
GGUF_UNSUPPORTED_FORMAT = Rule(
    ProblemKind.UNSUPPORTED_GGUF.value,
    """The file is big-endian, of a GGUF version other than 2 or 3, or in the older GGML format.

    llama.cpp reads only the byte order of its machine. tokspec assumes little-endian machines,
    which are nearly all, and checks nothing more in such a file.

    `gguf-convert-endian FILE little` changes the byte order in place. For another version, convert
    the model again.""",
)
GGUF_BROKEN_SPLIT = Rule(
    "gguf-broken-split",
    """The parts of a split GGUF file are incomplete, or do not belong together.

    llama.cpp is given the first part, and finds the others by their names:
    `model-00001-of-00003.gguf` and so on, in one directory.

    Download every part of one upload, and keep their names.""",
)
GGUF_MISSING_KEY = Rule(
    "gguf-missing-key",
    """A key that llama.cpp needs is not in the header.

    These are `general.architecture` and, under `tokenizer.ggml.`, `model`, `tokens` and a BPE's
    `merges`. The converter leaves the merges out, with a warning, if it finds none in the
    directory.

    Convert the model again, from a directory that has its `tokenizer.json`.""",
)
GGUF_WRONG_TYPE = Rule(
    "gguf-wrong-type",
    """A key is stored with a different type than llama.cpp expects.

    An id must be `u32`, a boolean option `bool`, and `token_type` an array of `i32`. Older builds
    load some arrays of another type, and read their bytes as if they had the right one.

    `gguf-new-metadata` rewrites an id with the right type, and can remove any key.""",
)
GGUF_UNKNOWN_MODEL = Rule(
    "gguf-unknown-model",
    """The build does not know the file's architecture, or its kind of tokenizer.

    A new family of models needs a llama.cpp that is at least as new as its converter. tokspec knows
    only the builds that it has recorded, so a name that none of them knows is a warning, with the
    verdict `unknown`.

    `tokspec validate FILE --run` tests your installed build.""",
)
GGUF_UNKNOWN_PRE = Rule(
    "gguf-unknown-pre",
    """The build does not know the name in `tokenizer.ggml.pre`.

    The file does not store its split patterns, only a name for them, and new models bring new
    names. Another name would load, and silently give different token ids. A name that no recorded
    build knows may be newer than they are, so it is a warning, with the verdict `unknown`.

    Use a newer llama.cpp. `tokspec validate FILE --run` tests your installed build, and
    `tokspec diff DIRECTORY FILE` lists the known names that split as the source does.""",
)
GGUF_SHORT_ARRAY = Rule(
    "gguf-short-array",
    """`token_type` or `scores` has fewer elements than there are tokens.

    Tokens were appended to the list, and the other arrays were left as they were.

    Add the tokens to the source directory, and convert the model again.""",
)
GGUF_REPEATED_TOKEN = Rule(
    "gguf-repeated-token",
    """Two ids have the same text, on which llama.cpp aborts.

    It reads a token only up to its first NUL, so two that differ after one count as the same.

    Give each id its own text in the source directory, and convert the model again.""",
)
GGUF_BAD_TOKEN = Rule(
    "gguf-bad-token",
    """llama.cpp cannot determine the text that a token decodes to.

    A token of the byte type must have the form `<0x41>`, and WordPiece has no such tokens. A BPE
    token must not contain a code point above U+10FFFF.

    Download or convert the file again.""",
)
GGUF_BAD_CHARSMAP = Rule(
    "gguf-bad-charsmap",
    """`tokenizer.ggml.precompiled_charsmap` is shorter than its own first four bytes say.

    It stores the normalizer of a Unigram model.

    Download or convert the file again.""",
)
GGUF_NAME_NEEDS_TOKEN = Rule(
    "gguf-name-needs-token",
    """The model's name makes llama.cpp look for a token that the vocabulary lacks.

    If `general.name` contains `phi3` or `phi-3`, special tokens consume the white space after them,
    as Phi-3's do. The lookup of that family's own tokens then fails with a bare C++ error, such as
    `unordered_map::at`. The converter takes the name from the directory's name.

    Rename the model with `gguf-new-metadata --general-name`.""",
)

_NAME = re.compile(r"[\w.+-]+", re.ASCII)
_RULES = {
    ProblemKind.INVALID_GGUF: (GGUF_INVALID_HEADER, RECONVERT_HELP),
    ProblemKind.UNSUPPORTED_GGUF: (GGUF_UNSUPPORTED_FORMAT, "convert the model again"),
    HeaderCause.SPLIT: (
        GGUF_BROKEN_SPLIT,
        "put every part of one upload in one directory, under its own name",
    ),
    HeaderCause.MISSING_KEY: (GGUF_MISSING_KEY, "convert the model again, with its tokenizer.json"),
    HeaderCause.WRONG_TYPE: (GGUF_WRONG_TYPE, "convert the model again"),
    HeaderCause.UNKNOWN_MODEL: (
        GGUF_UNKNOWN_MODEL,
        "a newer llama.cpp may support this value; use --run to test your build",
    ),
    HeaderCause.UNKNOWN_PRE: (
        GGUF_UNKNOWN_PRE,
        "a newer llama.cpp may support this value; use --run to test your build",
    ),
    HeaderCause.SHORT_ARRAY: (GGUF_SHORT_ARRAY, RECONVERT_HELP),
    HeaderCause.REPEATED_TOKEN: (
        GGUF_REPEATED_TOKEN,
        "give each id its own text, and convert again",
    ),
    HeaderCause.BAD_TOKEN: (GGUF_BAD_TOKEN, RECONVERT_HELP),
    HeaderCause.NO_BYTE_TOKENS: (GGUF_MISSING_BYTE_TOKENS, RECONVERT_HELP),
    HeaderCause.BAD_CHARSMAP: (GGUF_BAD_CHARSMAP, RECONVERT_HELP),
    HeaderCause.DEFAULT_ID: (GGUF_SPECIAL_ID_MISSING, "set the token id"),
    HeaderCause.NAME_NEEDS_TOKEN: (
        GGUF_NAME_NEEDS_TOKEN,
        f"rename the model: {format_rewrite_command('--general-name NAME')}",
    ),
}


def check_loading(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report each reason why a recorded llama.cpp build fails to load the GGUF vocabulary."""
    vocabulary = get_gguf_vocabulary(context.target)
    if kind := vocabulary.non_model_kind:
        reason = (
            f"the file is of the kind {quote_text(kind)}, which has no vocabulary: "
            "validate the model's file instead"
        )
        yield Unchecked(vocabulary.header.name, reason, LLAMA_CPP)
        return
    for reader in LLAMA_CPP:
        issues = predict_gguf_load(context.target, reader).issues
        if not issues and not vocabulary.tokens:
            yield _report_no_tokens(vocabulary, reader)
        for issue in issues:
            rule, default_help = (RULE_AND_HELP | _RULES)[issue.cause]
            is_newer = _may_be_newer_name(context, issue)
            yield Diagnostic(
                rule,
                issue.file or vocabulary.header.name,
                issue.key and build_header_pointer(issue.key, issue.index),
                issue.detail + _format_expected_type(issue) + format_total(issue.count, "token"),
                _get_specific_help(context, issue) or default_help,
                {reader: Verdict.UNKNOWN if is_newer else Verdict.REFUSES},
                count=issue.count,
                severity=Severity.WARNING if is_newer else None,
            )


def _may_be_newer_name(context: Context, issue: GgufLoadIssue) -> bool:
    """Return whether `issue` is a well-formed name unknown even to the newest recorded build."""
    if issue.cause not in (HeaderCause.UNKNOWN_PRE, HeaderCause.UNKNOWN_MODEL):
        return False
    name = get_gguf_vocabulary(context.target).get_string(issue.key or "")
    newest_issues = predict_gguf_load(context.target, LLAMA_CPP[-1]).issues
    return issue in newest_issues and _NAME.fullmatch(name or "") is not None


def _report_no_tokens(vocabulary: g.GgufVocabulary, reader: str) -> Diagnostic | Unchecked:
    """Return an error for an empty token list, or `Unchecked` if no vocabulary is declared."""
    name = vocabulary.header.name
    if load_build(reader).models[vocabulary.model or ""].algorithm == "none":
        return Unchecked(name, "the header declares that the file has no vocabulary", (reader,))
    message, effects = f"{g.TOKENS} is empty", {reader: Verdict.DIFFERS}
    location = build_header_pointer(g.TOKENS)
    return Diagnostic(
        GGUF_MISSING_KEY, name, location, message, RECONVERT_HELP, effects, severity=Severity.ERROR
    )


def _format_expected_type(issue: GgufLoadIssue) -> str:
    """Return a message suffix such as ", not u32" if `issue` is a type error, else ""."""
    types = load_build(LLAMA_CPP[-1]).key_types.get(issue.key or "")
    return f", not {' or '.join(types)}" if types and issue.cause is HeaderCause.WRONG_TYPE else ""


def _get_specific_help(context: Context, issue: GgufLoadIssue) -> str | None:
    """Return a command or a version that resolves the load error `issue`, or None."""
    vocabulary, key = get_gguf_vocabulary(context.target), issue.key or ""
    if issue.is_big_endian:
        return "`gguf-convert-endian FILE little` changes the byte order in place"
    if issue.cause is HeaderCause.DEFAULT_ID:
        return f"set the token id: {format_set_id_command(key)}"
    if issue.cause is HeaderCause.WRONG_TYPE:
        content = vocabulary.header.values[key].content
        if (
            key.endswith("_token_id")
            and type(content) is int
            and 0 <= content < len(vocabulary.tokens)
        ):
            return f"rewrite the key: {format_set_id_command(key, content)}"
    if issue.cause in (HeaderCause.UNKNOWN_PRE, HeaderCause.UNKNOWN_MODEL):
        if issue not in predict_gguf_load(context.target, LLAMA_CPP[-1]).issues:
            return f"use {LLAMA_CPP[-1].replace('@', ' ')} or later"
        names = load_build(LLAMA_CPP[-1]).pres if key == g.PRE else ()
        for suggestion in get_close_matches((vocabulary.pre or "")[:60].lower(), names, 1, 0.85):
            command = format_rewrite_command("--pre-tokenizer", shlex.quote(suggestion))
            return (
                f"{_RULES[issue.cause][1]}. If it is a typo for {quote_text(suggestion)}: {command}"
            )
    return None


def check_array_types(loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Report a numeric array of the wrong type, whose bytes an older build reinterprets."""
    for key, expected_types in ((g.TYPES, ("i32[]", "u32[]")), (g.SCORES, ("f32[]",))):
        value = loaded.vocabulary.header.values.get(key)
        is_accepted = value and value.type_name in loaded.build.key_types[key]
        is_misread = len(loaded.build.key_types[key]) > 2  # it does not tell the types apart
        if value and is_accepted and is_misread and value.type_name not in expected_types:
            message = f"{key} has the type {value.type_name}, and is read as {expected_types[0]}"
            diagnostic = create_diagnostic(
                loaded, GGUF_WRONG_TYPE, key, message, "convert the model again"
            )
            is_used = key == g.TYPES or loaded.model.algorithm in ("SPM", "UGM")
            yield replace(diagnostic, effect=Verdict.DIFFERS if is_used else None)


def check_schema_violation(context: Context) -> Iterator[Diagnostic]:
    """Validate the header only with `--schema`. Other rules cover what llama.cpp requires."""
    header = get_gguf_vocabulary(context.target).header
    if context.schema is None or header.problem:
        return
    for error in list_schema_errors(context.schema, header.to_json())[:10]:
        json_pointer = build_pointer(*error.instance_path)
        reason = describe_schema_error(context.schema, error) or error.message
        message = f"{json_pointer[1:] or 'the header'}: {truncate_message(reason, 120)}"
        help_text = f"see the schema {context.schema}"
        yield Diagnostic(
            SCHEMA_VIOLATION, header.name, json_pointer, message, help_text, severity=Severity.ERROR
        )
