"""Find the changes between two parsed tokenizer.json files, except in their ids."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from tokspec.comparison.structure.changes import Change, Extension
from tokspec.comparison.structure.messages import (
    ABSENT,
    build_table_change,
    build_value_change,
    format_list,
    sample_tokens,
)
from tokspec.formatting import format_count, quote_text
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import FLAGS

FILE = "tokenizer.json"
_SLOTS = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
_TABLES = ("vocab", "merges", "pieces", "scores")
_Merges = Sequence[tuple[str, str]]


def iter_pipeline_changes(old: c.TokenizerFile, new: c.TokenizerFile) -> Iterator[Change]:
    """Yield the changes in components, options and added-token flags of two tokenizer.json."""
    if old.version != new.version:
        yield build_value_change(FILE, "version", old.version, new.version)
    for slot in _SLOTS:
        yield from _iter_slot_changes(slot, getattr(old, slot), getattr(new, slot))
    yield from _iter_model_changes(old.model, new.model)
    for setting in ("truncation", "padding"):
        before, after = getattr(old, setting), getattr(new, setting)
        if before and after:
            yield from _iter_option_changes(setting, before, after)
        elif before or after:
            values = (_to_json_value(side) if side else ABSENT for side in (before, after))
            yield build_value_change(FILE, setting, *values)
    if change := build_table_change(
        FILE, "added_tokens", _get_token_flags(old), _get_token_flags(new)
    ):
        yield change


def _get_token_flags(file: c.TokenizerFile) -> dict[str, dict[str, object]]:
    return {
        token.content: {flag: getattr(token, flag) for flag in FLAGS} for token in file.added_tokens
    }


def _iter_slot_changes(
    slot: str, old: c.Component | None, new: c.Component | None
) -> Iterator[Change]:
    """Yield the changes in the steps and options of `slot`, a key such as "normalizer"."""
    before, after = c.flatten_steps(old), c.flatten_steps(new)
    names = [" + ".join(step.type for step in steps) for steps in (before, after)]
    if names[0] == names[1]:
        for old_step, new_step in zip(before, after, strict=True):
            yield from _iter_option_changes(f"{slot}.{old_step.type}", old_step, new_step)
    elif not before:
        yield Change("added", FILE, slot, f"none becomes {names[1]}")
    elif not after:
        yield Change("removed", FILE, slot, f"{names[0]} becomes none")
    else:
        yield Change("changed", FILE, slot, f"{names[0]} becomes {names[1]}")
        for step in before:
            same_type = [[s for s in side if s.type == step.type] for side in (before, after)]
            if [len(matches) for matches in same_type] == [1, 1]:
                yield from _iter_option_changes(f"{slot}.{step.type}", step, same_type[1][0])
    # No decoder joins tokens with spaces, and an empty Sequence with nothing.
    if slot == "decoder" and not before and not after and (old is None) != (new is None):
        yield Change("changed", FILE, slot, "switches between none and an empty Sequence")


def _iter_option_changes(
    subject: str, old: msgspec.Struct, new: msgspec.Struct
) -> Iterator[Change]:
    """Yield each field that differs between `old` and `new`, except vocabulary and merges."""
    for name in old.__struct_fields__:
        if name in _TABLES or (before := getattr(old, name)) == (after := getattr(new, name)):
            continue
        if isinstance(before, bytes):
            yield Change("changed", FILE, f"{subject}.{name}", "has a different table")
        else:
            yield build_value_change(
                FILE, f"{subject}.{name}", _to_json_value(before), _to_json_value(after)
            )


def _to_json_value(value: Any) -> object:
    """Return `value` as JSON data, with a template in its short notation."""
    match value:
        case (c.SequencePiece() | c.SpecialTokenPiece(), *_):
            return " ".join(map(_format_template_piece, value))
        case c.Pattern(kind=kind, text=text):
            return {kind: text}
    return msgspec.to_builtins(value)


def _format_template_piece(piece: c.SequencePiece | c.SpecialTokenPiece) -> str:
    """Return a TemplateProcessing `piece` in short notation, such as `$B:1` or `[CLS]`."""
    name = f"${piece.id}" if isinstance(piece, c.SequencePiece) else piece.id
    return f"{name}:{piece.type_id}" if piece.type_id else name


def _iter_model_changes(old: c.Model, new: c.Model) -> Iterator[Change]:
    """Yield the changes in the model's type, options, BPE merges or Unigram scores."""
    if old.type != new.type:
        yield Change("changed", FILE, "model", f"{old.type} becomes {new.type}")
        return
    yield from _iter_option_changes(f"model.{old.type}", old, new)
    if isinstance(old, c.BPE) and isinstance(new, c.BPE):
        yield from iter_merge_changes(FILE, old.merges, new.merges)
    elif isinstance(old, c.Unigram) and isinstance(new, c.Unigram):
        scores = dict(zip(old.pieces, old.scores, strict=True))
        rescored = [
            piece
            for piece, score in dict(zip(new.pieces, new.scores, strict=True)).items()
            if scores.get(piece, score) != score
        ]
        if rescored:
            message = f"different scores for {format_list(rescored, 'piece')}"
            yield Change("changed", FILE, "scores", message, sample_tokens(rescored))


def iter_merge_changes(file: str, old: _Merges, new: _Merges) -> Iterator[Change]:
    """Yield one change each for the added, removed and reordered BPE merges, if any."""
    if old is new or old == new:
        return
    before, after = dict.fromkeys(map(tuple, old)), dict.fromkeys(map(tuple, new))
    kept_before = [merge for merge in before if merge in after]
    kept_after = [merge for merge in after if merge in before]
    gained = [merge for merge in after if merge not in before]
    groups = {
        "gains": gained,
        "loses": [merge for merge in before if merge not in after],
        "reorders": [a for a, b in zip(kept_before, kept_after, strict=True) if a != b],
    }
    for verb, merges in groups.items():
        if merges:
            first_merge = quote_text(" ".join(merges[0]))
            message = f"{verb} {format_count(len(merges), 'merge')}, first {first_merge}"
            change_type = Extension if merges is gained else Change
            tokens = sample_tokens(list(map("".join, merges)))
            yield change_type("changed", file, "merges", message, tokens)
