"""Write the old release's settings into the config, where another release reads different ones."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from tokspec.comparison.aspect_table import STANDARD_ROLES, Aspect, extract_settings
from tokspec.engines.protocol import DescribeResponse
from tokspec.readers.transformers.outcome import CLEAN_UP, CLEAN_UP_BPE
from tokspec.readers.transformers.token_lists import ADDITIONAL
from tokspec.tokenizer.model_files import SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG
from tokspec.workflows.upgrade.candidate import RepairCandidate

_CLEANED_SPACE = re.compile(r" +(?=[.?!,']|n't)|(?<=') +")
_EXTRA_TOKENS_KEY = "extra_special_tokens"
_ADDED_TOKENS_KEY = "added_tokens_decoder"


def write_settings(
    candidate: RepairCandidate,
    old: DescribeResponse,
    new: DescribeResponse,
    aspects: Collection[Aspect],
) -> RepairCandidate:
    """Return `candidate` with each setting of `old` in `aspects` that differs in `new`."""
    settings: dict[str, Any] = {}
    if Aspect.INPUTS in aspects and _get_input_names(old) != _get_input_names(new):
        settings["model_input_names"] = old.model_input_names
    if Aspect.LENGTHS in aspects:
        settings |= {
            key: getattr(old, key) for key in _get_differing_keys(old, new, Aspect.LENGTHS)
        }
    if Aspect.CHAT in aspects and old.chat_templates and old.chat_templates != new.chat_templates:
        named = [{"name": name, "template": text} for name, text in old.chat_templates.items()]
        has_only_default = list(old.chat_templates) == ["default"]
        settings["chat_template"] = old.chat_templates["default"] if has_only_default else named
    candidate = candidate.with_keys(TOKENIZER_CONFIG, settings)
    return _write_roles(candidate, old, new) if Aspect.ROLES in aspects else candidate


def differs_by_clean_up(first: str, second: str) -> bool:
    """Return whether `first` and `second` differ only by the clean-up of spaces."""
    return first != second and _CLEANED_SPACE.sub("", first) == _CLEANED_SPACE.sub("", second)


def write_clean_up(
    candidate: RepairCandidate, old_text: str, new_text: str, new: DescribeResponse
) -> RepairCandidate:
    """Set the clean-up of spaces explicitly if it explains how `old_text` and `new_text` differ.

    The texts decide, since a release may have the setting and ignore it.
    """
    if not differs_by_clean_up(old_text, new_text):
        return candidate
    cleans = len(old_text) < len(new_text)
    if bool(new.clean_up_tokenization_spaces) != cleans:
        return candidate.with_keys(TOKENIZER_CONFIG, {CLEAN_UP: cleans})
    return candidate.with_keys(TOKENIZER_CONFIG, {CLEAN_UP_BPE: True}) if cleans else candidate


def write_added_tokens(candidate: RepairCandidate, old: DescribeResponse) -> RepairCandidate:
    """Return `candidate` with the added tokens of `old` in `added_tokens_decoder`.

    That table overrides tokenizer.json, and without it the legacy files do.
    """
    entries = {str(token.id): msgspec.structs.asdict(token) for token in old.added_tokens}
    for entry in entries.values():
        del entry["id"]
    current = candidate.get_values(TOKENIZER_CONFIG).get(_ADDED_TOKENS_KEY)
    if isinstance(current, dict) and current and current.keys() <= entries.keys():
        stale = {
            f"/{_ADDED_TOKENS_KEY}/{key}": e for key, e in entries.items() if current.get(key) != e
        }
        return candidate.with_values(TOKENIZER_CONFIG, stale)
    # With the table in place, special_tokens_map.json is no longer read.
    roles = {name: role.content for name, role in old.roles.items() if name in STANDARD_ROLES}
    candidate = _write_tokens(candidate, roles if SPECIAL_TOKENS_MAP in candidate.files else {})
    return candidate.with_keys(TOKENIZER_CONFIG, {_ADDED_TOKENS_KEY: entries})


def _get_input_names(settings: DescribeResponse) -> list[str]:
    """Return the sorted model input names. `input_ids` is returned even if it is not listed."""
    names = settings.model_input_names
    return sorted({"input_ids", *map(str, names)}) if isinstance(names, list) else []


def _get_differing_keys(old: DescribeResponse, new: DescribeResponse, aspect: Aspect) -> list[str]:
    before, after = extract_settings(old, aspect), extract_settings(new, aspect)
    return [key for key, value in before.items() if value != after.get(key)]


def _write_roles(
    candidate: RepairCandidate, old: DescribeResponse, new: DescribeResponse
) -> RepairCandidate:
    """Return `candidate` with the special tokens of `old`, such as `eos_token`, that differ."""
    differing = _get_differing_keys(old, new, Aspect.ROLES)
    contents = {name: role.content for name, role in old.roles.items()}
    current = {name: role.content for name, role in new.roles.items()}
    roles = [role for role in STANDARD_ROLES if contents.get(role) != current.get(role)]
    candidate = _write_tokens(candidate, {role: contents.get(role) for role in roles})
    named = {name: content for name, content in contents.items() if name not in STANDARD_ROLES}
    if named.keys() - current.keys():
        return candidate.with_keys(TOKENIZER_CONFIG, {_EXTRA_TOKENS_KEY: named})
    if "special_ids" in differing and not roles:
        additional = [t.content for t in old.special_tokens if t.content not in contents.values()]
        if isinstance(candidate.get_values(TOKENIZER_CONFIG).get(_EXTRA_TOKENS_KEY), list):
            candidate = candidate.copy_without_key(TOKENIZER_CONFIG, _EXTRA_TOKENS_KEY)
        return _write_tokens(candidate, {ADDITIONAL: additional})
    return candidate


def _write_tokens(candidate: RepairCandidate, tokens: dict[str, Any]) -> RepairCandidate:
    """Write `tokens` to both files that may declare them, since releases differ in precedence."""
    for file in (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP):
        current = {key: _get_contents(value) for key, value in candidate.get_values(file).items()}
        stale = {
            key: value
            for key, value in tokens.items()
            if (current[key] != value if key in current else file == TOKENIZER_CONFIG)
        }
        candidate = candidate.with_keys(file, stale)
    return candidate


def _get_contents(declared: Any) -> Any:
    """Return the string of each token in `declared`: a string, an AddedToken dict or a list."""
    if isinstance(declared, list):
        return list(map(_get_contents, declared))
    return declared.get("content") if isinstance(declared, dict) else declared
