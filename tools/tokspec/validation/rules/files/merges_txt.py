"""Rules for merges.txt. Their effects apply if transformers builds its model from this file."""

import codecs
from collections.abc import Iterator

from tokspec.files.documents import Document
from tokspec.files.edits import ReplaceBytes
from tokspec.formatting import quote_text
from tokspec.readers.by_trait import (
    format_releases,
    list_native_vocab_readers,
    list_python_vocab_readers,
)
from tokspec.readers.registry import RECORDED_TRANSFORMERS
from tokspec.tokenizer.vocabulary_files import (
    MergesTxt,
    parse_merges_txt,
    parse_vocab_json,
    split_text_lines,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Verdict,
    build_reject_effects,
    format_total,
)
from tokspec.validation.rules.files.families import get_readable_document

MERGES_TXT_MALFORMED_LINE = Rule(
    "merges-txt-malformed-line",
    """A line of `merges.txt` is not two tokens with one space between them.

    transformers 5 rejects the file, even for a blank line or a trailing space. transformers 4
    splits on any whitespace, and whether it accepts a blank line depends on the class.

    Fix or remove the line. A token that contains a space can be merged only in
    `tokenizer.json`.""",
)
MERGES_TXT_NOT_IN_VOCAB = Rule(
    "merges-txt-not-in-vocab",
    """A merge in `merges.txt` uses or produces a token that `vocab.json` lacks.

    The two files come from different tokenizers, or the vocabulary was pruned and the merges were
    not. The model cannot be built from them.

    Take both files from the same save, or remove the merges of the pruned tokens.""",
)
MERGES_TXT_LINE_DROPPED = Rule(
    "merges-txt-line-dropped",
    """`merges.txt` lacks its `#version` line or its final newline, so transformers 4 loses a merge.

    The GPT-2, RoBERTa, BART and Whisper classes of transformers 4 skip the first line and whatever
    follows the last newline. transformers 5 keeps both merges, and so gives different token ids for
    the words that use them.

    Start the file with `#version: 0.2` and end it with a newline.""",
)


def check_merges_txt(context: Context) -> Iterator[Diagnostic]:
    """Report malformed lines, dropped lines and out-of-vocabulary merges in merges.txt."""
    document = get_readable_document(context, "merges.txt")
    if document is None or document.data.startswith(codecs.BOM_UTF8):
        return
    merges = parse_merges_txt(document)
    if merges.malformed_lines:
        yield from _check_merges_txt_malformed_line(document, merges)
    elif merges.pairs and context.target.get("tokenizer.json") is None:
        yield from _check_merges_txt_line_dropped(document, merges)
    vocabulary = get_readable_document(context, "vocab.json")
    if vocabulary and (tokens := parse_vocab_json(vocabulary)) is not None:
        yield from _check_merges_txt_not_in_vocab(document, merges, tokens)


def _check_merges_txt_malformed_line(document: Document, merges: MergesTxt) -> Iterator[Diagnostic]:
    """Report the lines of merges.txt that are not two tokens separated by one space."""
    lines, line_numbers = split_text_lines(document), merges.malformed_lines
    fields = {number: lines[number - 1].split() for number in line_numbers}
    if not merges.pairs and all(
        len(parts) == 3 and parts[2].isdigit() for parts in fields.values()
    ):
        return  # fastBPE adds a count to every line, and the classes that read it drop that
    effects = build_reject_effects(*list_native_vocab_readers())
    if bad_lines := [number for number, parts in fields.items() if len(parts) != 2]:
        always_read = range(2, document.data.count(b"\n") + 1)
        is_certain = any(fields[number] and number in always_read for number in bad_lines)
        effects |= dict.fromkeys(
            list_python_vocab_readers(), Verdict.REFUSES if is_certain else Verdict.UNKNOWN
        )
    yield Diagnostic(
        MERGES_TXT_MALFORMED_LINE,
        document.name,
        None,
        f"{quote_text(lines[line_numbers[0] - 1])} is not two tokens with one space between them"
        + format_total(len(line_numbers), "line"),
        "fix or remove the line",
        effects,
        count=len(line_numbers),
        line=line_numbers[0],
    )


def _check_merges_txt_line_dropped(document: Document, merges: MergesTxt) -> Iterator[Diagnostic]:
    """Report a merge that transformers 4 skips, for lack of a `#version` line or final newline."""
    data = document.data
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    cases = []
    if merges.lines[0] == 1:
        cases.append((0, "a #version line at the start", 0, b"#version: 0.2" + newline))
    if not data.endswith(b"\n"):
        cases.append((-1, "a newline at the end", len(data), newline))
    for index, missing, offset, insertion in cases:
        merge = quote_text(" ".join(merges.pairs[index]))
        yield Diagnostic(
            MERGES_TXT_LINE_DROPPED,
            document.name,
            None,
            f"without {missing}, the GPT-2 and related classes in "
            f"{format_releases(list_python_vocab_readers())} lose the merge {merge}",
            f"add {missing}",
            fix=Fix(f"add {missing}", (ReplaceBytes(document.name, offset, offset, insertion),)),
            severity=Severity.WARNING,
            line=merges.lines[index],
            scope=frozenset(list_python_vocab_readers()),
        )


def _check_merges_txt_not_in_vocab(
    document: Document, merges: MergesTxt, tokens: dict[str, int]
) -> Iterator[Diagnostic]:
    """Report the `merges` that use or produce a token that is not in `tokens` (vocab.json)."""
    if not (bad_indexes := merges.pairs.find_out_of_vocab_ranks(tokens)):
        return
    left, right = merges.pairs[bad_indexes[0]]
    missing = next(token for token in (left, right, left + right) if token not in tokens)
    effects = build_reject_effects(*RECORDED_TRANSFORMERS)
    always_read = range(2, document.data.count(b"\n") + 1)
    if not any(merges.lines[index] in always_read for index in bad_indexes):
        effects |= dict.fromkeys(list_python_vocab_readers(), Verdict.UNKNOWN)
    yield Diagnostic(
        MERGES_TXT_NOT_IN_VOCAB,
        document.name,
        None,
        f"the merge {quote_text(f'{left} {right}')} needs {quote_text(missing)}, "
        "which is not in vocab.json" + format_total(len(bad_indexes), "merge"),
        "take vocab.json and merges.txt from the same save, or remove these merges",
        effects,
        count=len(bad_indexes),
        line=merges.lines[bad_indexes[0]],
    )
