"""Rules for vocab.json and vocab.txt. Their effects apply if transformers reads that file."""

from collections import Counter
from collections.abc import Iterator

from tokspec.files.documents import Document
from tokspec.files.pointers import build_pointer
from tokspec.formatting import quote_text
from tokspec.readers.by_trait import (
    format_releases,
    list_native_vocab_readers,
    list_python_vocab_readers,
)
from tokspec.readers.registry import RECORDED_TRANSFORMERS
from tokspec.tokenizer.vocabulary_files import parse_vocab_json, parse_vocab_txt
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    build_reject_effects,
    format_total,
)
from tokspec.validation.rules.files.families import get_readable_document

INVALID_VOCAB_JSON = Rule(
    "invalid-vocab-json",
    """`vocab.json` is not an object that maps tokens to ids from 0 to 4,294,967,295.

    transformers 4 rejects such a file. transformers 5 rejects a negative or fractional id, drops a
    token whose id is not a number, and truncates a larger id to 32 bits.

    Write each id as an integer.""",
    Severity.WARNING,
)
VOCAB_JSON_SHARED_ID = Rule(
    "vocab-json-shared-id",
    """Two tokens in `vocab.json` have the same id.

    The model cannot tell them apart, and the id decodes to only one of them.

    Give each token its own id.""",
    Severity.WARNING,
)
VOCAB_JSON_ID_HOLE = Rule(
    "vocab-json-id-hole",
    """The ids in `vocab.json` leave a gap.

    Added tokens are numbered from the number of vocabulary entries, so after a gap one of them can
    take an id that a token of the vocabulary already has.

    Fill the gap with placeholder tokens, which keeps every other id.""",
)
VOCAB_TXT_REPEATED_LINE = Rule(
    "vocab-txt-repeated-line",
    """A token is on two lines of `vocab.txt`.

    It gets the id of the last line. The earlier id is never produced, and a token that is added
    later can take the id of one that exists.

    Replace the earlier line with a placeholder. Deleting it would shift every id after it.""",
    Severity.WARNING,
)
VOCAB_TXT_TRAILING_SPACE = Rule(
    "vocab-txt-trailing-space",
    """A line of `vocab.txt` ends in whitespace.

    transformers 5 trims it, and transformers 4 keeps it as part of a token that no word matches.

    Remove the whitespace.""",
    Severity.WARNING,
)
_ID_LIMIT = 2**32


def check_vocab_json(context: Context) -> Iterator[Diagnostic]:
    """Report invalid, shared or skipped token ids in vocab.json."""
    document = get_readable_document(context, "vocab.json")
    if document is None:
        return
    table = parse_vocab_json(document)
    ids = set(table.values()) if table else set()
    if table is None or min(ids, default=0) < 0 or max(ids, default=0) >= _ID_LIMIT:
        yield from _check_invalid_vocab_json(document)
    elif table and context.target.get("tokenizer.json") is None:  # else its rules report this
        yield from _check_vocab_json_ids(document, table, ids)


def check_vocab_txt(context: Context) -> Iterator[Diagnostic]:
    """Report repeated lines and trailing whitespace in vocab.txt."""
    document = get_readable_document(context, "vocab.txt")
    if document is None:
        return
    tokens = parse_vocab_txt(document)
    # If tokenizer.json exists, no modelled reader opens this file.
    severity = Severity.NOTE if context.target.get("tokenizer.json") else None
    if repeat_count := len(tokens) - len(set(tokens)):
        token = next(token for token, count in Counter(tokens).items() if count > 1)
        first, last = tokens.index(token) + 1, len(tokens) - tokens[::-1].index(token)
        message = f"{quote_text(token)} is on line {first} too, so id {first - 1} is never produced"
        yield Diagnostic(
            VOCAB_TXT_REPEATED_LINE,
            document.name,
            None,
            message + format_total(repeat_count, "repeated line"),
            f"replace line {first} with a placeholder, so that no other id changes",
            count=repeat_count,
            severity=severity,
            line=last,
        )
    if padded_lines := [
        n for n, token in enumerate(tokens, 1) if token.rstrip(" \t") not in (token, "")
    ]:
        reader_list = format_releases(list_native_vocab_readers())
        quoted_line = quote_text(tokens[padded_lines[0] - 1])
        message = f"{quoted_line} ends in whitespace, which only {reader_list} trims"
        yield Diagnostic(
            VOCAB_TXT_TRAILING_SPACE,
            document.name,
            None,
            message + format_total(len(padded_lines), "line"),
            "remove the whitespace",
            count=len(padded_lines),
            severity=severity,
            line=padded_lines[0],
        )


def _check_invalid_vocab_json(document: Document) -> Iterator[Diagnostic]:
    """Report a vocab.json that is not an object of tokens to unsigned 32-bit ids."""
    table = document.value
    if not isinstance(table, dict):
        message = "the vocabulary is not an object that maps tokens to ids"
        help_text = 'write the vocabulary as {"token": 0, ...}'
        yield Diagnostic(
            INVALID_VOCAB_JSON,
            document.name,
            "",
            message,
            help_text,
            build_reject_effects(*RECORDED_TRANSFORMERS),
        )
        return
    if all(isinstance(entry, dict) for entry in table.values()):
        return  # Wav2Vec2 keeps one vocabulary for each language
    invalid_entries = {
        t: i for t, i in table.items() if type(i) is not int or not 0 <= i < _ID_LIMIT
    }
    numbers = [i for i in invalid_entries.values() if type(i) in (int, float)]
    effects = (
        {}
        if all(type(i) is bool for i in invalid_entries.values())
        else build_reject_effects(*list_python_vocab_readers())
    )
    if any(isinstance(i, float) or not 0 <= i < 2**64 for i in numbers):
        effects |= build_reject_effects(*list_native_vocab_readers())
    token = next(iter(invalid_entries))
    yield Diagnostic(
        INVALID_VOCAB_JSON,
        document.name,
        build_pointer(token),
        f"the id of {quote_text(token)} is not an integer from 0 to {_ID_LIMIT - 1:,}"
        + format_total(len(invalid_entries), "token"),
        "write the id as an integer",
        effects,
        count=len(invalid_entries),
    )


def _check_vocab_json_ids(
    document: Document, table: dict[str, int], ids: set[int]
) -> Iterator[Diagnostic]:
    """Report tokens of `table` that share an id or, if there are none, gaps in `ids`."""
    if shared_count := len(table) - len(ids):
        shared_id = next(i for i, count in Counter(table.values()).items() if count > 1)
        first, second, *_ = (token for token, i in table.items() if i == shared_id)
        yield Diagnostic(
            VOCAB_JSON_SHARED_ID,
            document.name,
            build_pointer(second),
            f"{quote_text(first)} and {quote_text(second)} share id {shared_id}, "
            "which decodes to only one of them" + format_total(shared_count, "token"),
            "give each token its own id",
            count=shared_count,
        )
    elif hole_count := max(ids) + 1 - len(ids):
        missing_id = next(i for i in range(len(ids)) if i not in ids)
        next_token = min((i, token) for token, i in table.items() if i > missing_id)[1]
        yield Diagnostic(
            VOCAB_JSON_ID_HOLE,
            document.name,
            build_pointer(next_token),
            f"no token has id {missing_id}, so an added token can collide with a later id"
            + format_total(hole_count, "unused id"),
            "fill the gap with placeholder tokens",
            count=hole_count,
        )
