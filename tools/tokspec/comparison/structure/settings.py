"""Find the changes in config files and chat templates."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tokspec.comparison.structure.changes import Change
from tokspec.comparison.structure.messages import (
    ABSENT,
    build_table_change,
    build_value_change,
    find_first_difference,
    format_list,
    get_change_kind,
    sample_tokens,
)
from tokspec.formatting import quote_text
from tokspec.readers.templates.sandbox import normalize_newlines
from tokspec.tokenizer.configs import TOKEN_ID_KEYS, TOKEN_LIST_KEYS, SpecialTokens
from tokspec.tokenizer.declared_tokens import (
    DeclaredToken,
    Location,
    parse_declared_id,
    read_token,
    read_tokens,
)
from tokspec.tokenizer.model_files import ModelFiles

# Written on every save and never acted on. Templates are compared wherever they are kept.
_IGNORED = (
    "name_or_path",
    "special_tokens_map_file",
    "is_local",
    "local_files_only",
    "chat_template",
)
_MODEL_KEYS = ("model_type", "tokenizer_class", "vocab_size", *TOKEN_ID_KEYS)
_Table = dict[str, dict[str, object]]


def iter_settings_changes(old: ModelFiles, new: ModelFiles) -> Iterator[Change]:
    """Yield the changes in the templates, and in config files that `old` and `new` both have."""
    for before, after in (
        (old.tokenizer_config, new.tokenizer_config),
        (old.special_tokens_map, new.special_tokens_map),
    ):
        if before and after:
            yield from _iter_key_changes(before, after)
    if old.added_tokens is not None and new.added_tokens is not None:
        tables = _build_token_table(old.added_tokens), _build_token_table(new.added_tokens)
        if change := build_table_change("added_tokens.json", "tokens", *tables):
            yield change
    for old_model, new_model in (
        (old.model_config, new.model_config),
        (old.generation_config, new.generation_config),
    ):
        if old_model and new_model:
            for key, *values in _iter_differing_keys(
                old_model.values, new_model.values, _MODEL_KEYS
            ):
                yield build_value_change(new_model.file, key, *values)
    yield from _iter_template_changes(old, new)


def _iter_differing_keys(
    old: Mapping[str, Any], new: Mapping[str, Any], keys: Iterable[str]
) -> Iterator[tuple[str, Any, Any]]:
    """Yield (key, old value, new value) for each of `keys` that differs. Unset is ABSENT."""
    for key in keys:
        before, after = old.get(key, ABSENT), new.get(key, ABSENT)
        if _to_canonical_json(before) != _to_canonical_json(after):
            yield key, before, after


def _to_canonical_json(value: Any) -> str | None:
    """Return `value` as JSON, which distinguishes true from 1 and 2 from 2.0, as readers do."""
    return None if value is ABSENT else json.dumps(value, sort_keys=True)


def _iter_key_changes(old: SpecialTokens, new: SpecialTokens) -> Iterator[Change]:
    """Yield each differing top-level key of tokenizer_config.json or special_tokens_map.json."""
    keys = sorted({*old.values, *new.values}.difference(_IGNORED))
    for key, before, after in _iter_differing_keys(old.values, new.values, keys):
        old_tokens, new_tokens = _parse_tokens(key, before), _parse_tokens(key, after)
        change = None
        if old_tokens is not None and new_tokens is not None and (old_tokens or new_tokens):
            change = _build_token_change(
                new.file, key, get_change_kind(before, after), old_tokens, new_tokens
            )
        yield change or build_value_change(new.file, key, before, after)


def _parse_tokens(key: str, value: Any) -> list[DeclaredToken] | None:
    """Return the tokens that `value` declares under `key`, or None if it is not a token setting."""
    no_location = Location("")
    if value is ABSENT:
        return []
    if key in TOKEN_LIST_KEYS and isinstance(value, list):
        return list(read_tokens(value, no_location))
    if key == "added_tokens_decoder" and isinstance(value, dict):
        tokens = (
            read_token(entry, no_location, parse_declared_id(id_)) for id_, entry in value.items()
        )
        return sorted(filter(None, tokens), key=lambda token: token.id or 0)
    if key.endswith("_token") and (token := read_token(value, no_location)):
        return [token]
    return None


def _build_token_change(
    file: str, key: str, kind: str, old: list[DeclaredToken], new: list[DeclaredToken]
) -> Change | None:
    """Return how the tokens under the config `key` changed, or None if no difference is found."""
    before, after = _build_token_table(old), _build_token_table(new)
    affected = sample_tokens([*before, *after])
    if key.endswith("_token") and list(before) != list(after):
        change = build_value_change(
            file, key, next(iter(before), ABSENT), next(iter(after), ABSENT)
        )
        return Change(change.kind, file, key, change.message, affected)
    if kind == "added":
        return Change("added", file, key, f"added, with {format_list(after)}", affected)
    if kind == "removed":
        return Change("removed", file, key, f"removed; it declared {format_list(before)}", affected)
    if before == after and list(before) != list(after):
        return Change("changed", file, key, "lists the same tokens in a different order", affected)
    return build_table_change(file, key, before, after)


def _build_token_table(tokens: Iterable[DeclaredToken]) -> _Table:
    """Return the id and flags of each of `tokens`, keyed by its content."""
    return {token.content: {"id": token.id, **token.flags} for token in tokens}


def _iter_template_changes(old: ModelFiles, new: ModelFiles) -> Iterator[Change]:
    """Yield each added, removed or edited chat template, ignoring line ending differences."""
    before, after = ({t.name: t for t in side.chat_templates} for side in (old, new))
    for name, template in (before | after).items():
        file = template.location.file
        subject = "chat template" if name == "default" else f"chat template {quote_text(name)}"
        if name not in before:
            yield Change("added", file, subject, "added")
        elif name not in after:
            yield Change("removed", file, subject, "removed")
        elif (old_source := normalize_newlines(before[name].source)) != (
            new_source := normalize_newlines(template.source)
        ):
            index = find_first_difference(old_source, new_source)
            start, line = max(index - 15, 0), old_source.count("\n", 0, index) + 1
            excerpts = (quote_text(source[start:], 50) for source in (old_source, new_source))
            message = f"on line {line}, {' becomes '.join(excerpts)}"
            yield Change("changed", file, subject, message)
