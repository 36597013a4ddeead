"""Compare the token ids of two targets. A safe extension keeps every old id."""

from collections.abc import Mapping
from itertools import compress, filterfalse
from operator import ne

from tokspec.comparison.structure.changes import Change, Extension, IdVerdict, VocabularyChange
from tokspec.comparison.structure.messages import format_list, sample_tokens
from tokspec.files.families import FileFamily
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import format_count, quote_text
from tokspec.readers.registry import TRANSFORMERS
from tokspec.readers.transformers import predict_outcome
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.tokenizer.vocabulary_files import parse_vocab_json, parse_vocab_txt

Ids = Mapping[str, int]


def get_effective_ids(old: ModelFiles, new: ModelFiles) -> tuple[Ids, Ids] | None:
    """Return the ids of `old` and `new` under the same reader, so that only the edit differs."""
    if isinstance(old.target, ModelDirectory) and isinstance(new.target, ModelDirectory):
        for reader in TRANSFORMERS:
            before, after = (predict_outcome(side, reader) for side in (old, new))
            if before.tokenizer and after.tokenizer and before.source and after.source:
                return (
                    {**before.tokenizer.model.vocab, **before.added_ids},
                    {**after.tokenizer.model.vocab, **after.added_ids},
                )
    old_ids, new_ids = _get_declared_ids(old), _get_declared_ids(new)
    return None if old_ids is None or new_ids is None else (old_ids, new_ids)


def _get_declared_ids(model_files: ModelFiles) -> Ids | None:
    """Return the token ids in tokenizer.json, else in vocab.json or vocab.txt, else None."""
    if model_files.tokenizer:
        return _get_file_ids(model_files.tokenizer)
    for document in model_files.target.documents.values():
        if document.family is FileFamily.VOCAB and not document.problem:
            return parse_vocab_json(document)
        if document.family is FileFamily.VOCAB_LINES and not document.problem:
            return {token: token_id for token_id, token in enumerate(parse_vocab_txt(document))}
    return None


def _get_file_ids(file: TokenizerFile) -> Ids:
    """Return the id of each vocabulary token and added token of the tokenizer.json `file`."""
    return {**file.model.vocab, **get_added_token_ids(file)}


def compare_ids(old: Ids, new: Ids) -> tuple[VocabularyChange, list[Change]]:
    """Return a summary, and changes, for the moved, reassigned, removed and added tokens."""
    changed = list(compress(old, map(ne, old.values(), map(new.get, old))))
    moved = [token for token in changed if token in new]
    removed = [token for token in changed if token not in new]
    added = list(filterfalse(old.__contains__, new))
    assigned_ids = {new[token] for token in (*moved, *added)}
    old_tokens = {token_id: token for token, token_id in old.items() if token_id in assigned_ids}
    reassigned_tokens = [token for token in (*moved, *added) if new[token] in old_tokens]
    reassigned = {new[token] for token in reassigned_tokens}

    changes = []
    if moved:
        example = f"{quote_text(moved[0])} goes from {old[moved[0]]} to {new[moved[0]]}"
        message = f"{format_count(len(moved), 'token')} moved to a different id: {example}"
        changes.append(Change("changed", None, "moved ids", message, sample_tokens(moved)))
    if reassigned_tokens:
        token_id = new[reassigned_tokens[0]]
        old_token, new_token = quote_text(old_tokens[token_id]), quote_text(reassigned_tokens[0])
        example = f"{token_id} was {old_token} and is now {new_token}"
        message = (
            f"{format_count(len(reassigned), 'old id')} assigned to a different token: {example}"
        )
        changes.append(
            Change("changed", None, "reassigned ids", message, sample_tokens(reassigned_tokens))
        )
    if removed:
        changes.append(
            Change(
                "removed", None, "tokens", f"loses {format_list(removed)}", sample_tokens(removed)
            )
        )
    if added:
        added_ids = sorted(new[token] for token in added)
        span = f"id {added_ids[0]}" if len(added) == 1 else f"ids {added_ids[0]} to {added_ids[-1]}"
        message = f"gains {format_list(added)}, at {span}"
        changes.append(Extension("added", None, "tokens", message, sample_tokens(added)))

    summary = VocabularyChange(
        _compute_verdict(bool(moved or reassigned_tokens), bool(removed), bool(added)),
        kept=len(old) - len(moved) - len(removed),
        moved=len(moved),
        reassigned=len(reassigned),
        removed=len(removed),
        added=len(added),
        old_rows=max(old.values(), default=-1) + 1,
        new_rows=max(new.values(), default=-1) + 1,
    )
    return summary, changes


def _compute_verdict(is_renumbered: bool, has_lost: bool, has_gained: bool) -> IdVerdict:
    """Classify a vocabulary edit by its worst effect: changed ids, lost tokens or new tokens."""
    if is_renumbered:
        return "corrupt"
    if has_lost:
        return "shrunk"
    return "safe-extension" if has_gained else "same"
