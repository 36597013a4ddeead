"""Find the semantic changes between two targets, file by file."""

from collections.abc import Iterator

from tokspec.comparison.structure.changes import Change
from tokspec.comparison.structure.messages import ABSENT, get_change_kind
from tokspec.comparison.structure.pipeline import iter_merge_changes, iter_pipeline_changes
from tokspec.comparison.structure.settings import iter_settings_changes
from tokspec.files.documents import Document
from tokspec.files.families import FileFamily
from tokspec.tokenizer import get_parse_result
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.tokenizer.vocabulary_files import parse_merges_txt, parse_vocab_json, parse_vocab_txt


def iter_file_changes(old: ModelFiles, new: ModelFiles) -> Iterator[Change]:
    """Yield the added and removed files, and the semantic changes within the shared files."""
    for name in sorted({*old.target.documents, *new.target.documents}):
        before, after = old.target.get(name), new.target.get(name)
        if before and after:
            if before.data != after.data:
                yield from _iter_content_changes(name, before, after, old, new)
        elif (document := before or after) and document.family is not FileFamily.CHAT_TEMPLATE:
            kind = get_change_kind(before or ABSENT, after or ABSENT)
            yield Change(kind, name, "file", kind)
    yield from iter_settings_changes(old, new)


def _iter_content_changes(
    name: str, before: Document, after: Document, old: ModelFiles, new: ModelFiles
) -> Iterator[Change]:
    """Yield the semantic changes in the file `name`, or one change if a side is invalid."""
    causes = {"old": _get_read_error(before), "new": _get_read_error(after)}
    if invalid := [
        f"not valid on the {side} side: {cause}" for side, cause in causes.items() if cause
    ]:
        yield Change("changed", name, "file", f"differs, and is {'; and '.join(invalid)}")
    elif after.family is FileFamily.TOKENIZER and old.tokenizer and new.tokenizer:
        yield from iter_pipeline_changes(old.tokenizer, new.tokenizer)
    elif after.family is FileFamily.MERGES:
        yield from iter_merge_changes(
            name, parse_merges_txt(before).pairs, parse_merges_txt(after).pairs
        )
    elif _get_comparable_content(before) != _get_comparable_content(after):
        yield Change("changed", name, "file", "has different content")


def _get_read_error(document: Document) -> str | None:
    """Return why `document` cannot be read or parsed, or None if no such error is known."""
    if document.problem:
        return document.problem.detail
    errors = get_parse_result(document).errors if document.family is FileFamily.TOKENIZER else []
    return errors[0].reason if errors else None


def _get_comparable_content(document: Document) -> object:
    """Return the value to compare for a `document` whose changes are not reported in detail."""
    match document.family:
        case FileFamily.VOCAB:
            return parse_vocab_json(document)
        case FileFamily.VOCAB_LINES:
            return parse_vocab_txt(document)
        case FileFamily.SENTENCEPIECE:
            return document.data
        case FileFamily.PROCESSOR_TEMPLATE | FileFamily.OTHER_JSON:
            return document.value
    return None
