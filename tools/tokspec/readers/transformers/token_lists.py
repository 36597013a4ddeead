"""How the two config files' lists and tables of special tokens are merged."""

from collections.abc import Mapping

import msgspec

from tokspec.readers.transformers.config_values import ConfigEntry, list_array_entries
from tokspec.readers.transformers.traits import Traits
from tokspec.tokenizer.declared_tokens import ROLES, is_tagged

ADDITIONAL = "additional_special_tokens"
EXTRA = "extra_special_tokens"
MODEL_SPECIFIC = "model_specific_special_tokens"


class TokenLists(msgspec.Struct):
    # The list that a class's constructor is given.
    additional: list[ConfigEntry] | None = None
    # `extra_special_tokens` as a list. It overrides `additional`, and no constructor reads it.
    extra: list[ConfigEntry] | None = None
    tables: list[ConfigEntry] = []  # objects of role names and tokens, in the order of adding
    malformed: list[ConfigEntry] = []
    # Not an array, and raises only in a class that reads `additional`.
    malformed_if_read: ConfigEntry | None = None

    def add_table(self, entry: ConfigEntry) -> None:
        """Append `entry` to `tables` if it is a JSON object, and otherwise to `malformed`."""
        if isinstance(entry.value, dict):
            self.tables.append(entry)
        else:
            self.malformed.append(entry)


Entries = Mapping[str, ConfigEntry]


def merge_token_lists(
    config: Entries, token_map: Entries, traits: Traits, drops_additional: bool
) -> TokenLists:
    """Merge the special token lists of tokenizer_config.json and special_tokens_map.json."""
    if traits.takes_extra_as_list:
        return _merge_with_extra_list(config, token_map, traits, drops_additional)
    return _merge_with_additional_list(config, token_map, traits)


def _merge_with_additional_list(config: Entries, token_map: Entries, traits: Traits) -> TokenLists:
    """Merge the token lists for a release in which `extra_special_tokens` cannot be a list."""
    lists = TokenLists()
    table = token_map[EXTRA].to_tagged() if EXTRA in token_map else config.get(EXTRA)
    if table and traits.extra_special_tokens == "named":
        lists.add_table(table)
    effective = token_map.get(ADDITIONAL) or config.get(ADDITIONAL)
    if effective is None or effective.value is None:
        return lists
    if not isinstance(effective.value, list):
        lists.malformed.append(effective)
        return lists
    earlier = config.get(ADDITIONAL)
    if earlier and earlier.value and not isinstance(earlier.value, list):
        lists.malformed.append(earlier)
    lists.additional = _concatenate_entries(list_array_entries(earlier), token_map.get(ADDITIONAL))
    return lists


def _merge_with_extra_list(
    config: Entries, token_map: Entries, traits: Traits, drops_additional: bool
) -> TokenLists:
    """Merge the token lists for a release in which `extra_special_tokens` may be a list."""
    lists = TokenLists()
    additional, extra = config.get(ADDITIONAL), config.get(EXTRA)
    if not traits.additional_fills_empty_extra:
        additional, extra = None, extra or additional
    elif additional and not (extra and extra.value):
        additional, extra = None, additional
    has_custom_roles = any(map(_is_custom_role, config.items()))
    if extra and isinstance(extra.value, dict):
        lists.tables.append(extra)
        has_custom_roles, extra = has_custom_roles or bool(extra.value), None
    table = token_map[MODEL_SPECIFIC].to_tagged() if MODEL_SPECIFIC in token_map else None
    table = table or (None if has_custom_roles else config.get(MODEL_SPECIFIC))
    if table and table.value is not None:
        lists.add_table(table)
    _read_extra(lists, extra, token_map.get(EXTRA))
    if ADDITIONAL in token_map:
        additional = token_map[ADDITIONAL].to_tagged()
    if drops_additional:
        lists.additional = []
    elif additional and additional.value is not None:
        _read_additional(lists, additional)
    return lists


def _is_custom_role(item: tuple[str, ConfigEntry]) -> bool:
    """Return whether a config `item` names a nonstandard special token, like `image_token`."""
    key, entry = item
    return key.endswith("_token") and key not in ROLES and isinstance(entry.value, str)


def _read_extra(
    lists: TokenLists, from_config: ConfigEntry | None, from_map: ConfigEntry | None
) -> None:
    """Store the `extra_special_tokens` of the two config files in `lists`, by JSON type."""
    if (effective := from_map or from_config) is None:
        return
    if isinstance(effective.value, dict):
        lists.tables.append(effective)
    elif effective.value is None:
        lists.extra = []
    elif not isinstance(effective.value, list):
        lists.extra = []
        lists.malformed.append(effective)
    elif from_config and isinstance(from_config.value, str):
        characters = [ConfigEntry(char, from_config.location) for char in from_config.value]
        lists.extra = _concatenate_entries(characters, from_map)
    else:
        lists.extra = _concatenate_entries(list_array_entries(from_config), from_map)
        if from_config and from_config.value and not isinstance(from_config.value, list):
            lists.malformed.append(from_config)


def _read_additional(lists: TokenLists, effective: ConfigEntry) -> None:
    """Store the `effective` value of `additional_special_tokens` in `lists`, by JSON type."""
    if isinstance(effective.value, list):
        lists.additional = list_array_entries(effective)
    elif lists.extra is not None:
        lists.malformed_if_read = effective
    elif isinstance(effective.value, dict) and not is_tagged(effective.value):
        lists.tables.insert(0, effective)
        lists.malformed_if_read = effective
    else:
        lists.malformed.append(effective)


def _concatenate_entries(
    listed: list[ConfigEntry], from_map: ConfigEntry | None
) -> list[ConfigEntry]:
    """Return `listed`, then the items of the array `from_map` that are not strings in it."""
    known = {entry.value for entry in listed if isinstance(entry.value, str)}
    new = (entry.to_tagged() for entry in list_array_entries(from_map))
    return listed + [e for e in new if not (isinstance(e.value, str) and e.value in known)]
