"""Values in the config files that make transformers raise while it loads."""

import re
from collections.abc import Iterator
from typing import Any

from tokspec.files.cache import cached
from tokspec.files.pointers import split_pointer
from tokspec.formatting import format_count, quote_text
from tokspec.readers.transformers.arguments import LoadSettings
from tokspec.readers.transformers.config_values import (
    ConfigEntry,
    describe_json_type,
    get_value_kind,
    list_array_entries,
)
from tokspec.readers.transformers.load_errors import LoadErrorCause, LoadIssue
from tokspec.readers.transformers.model_config import iter_model_config_issues
from tokspec.readers.transformers.token_lists import ADDITIONAL, EXTRA
from tokspec.tokenizer.declared_tokens import FLAGS, ROLES, Location, is_tagged, parse_declared_id
from tokspec.tokenizer.model_files import ADDED_TOKENS

_TOKEN_FIELD_TYPES = {"content": str} | dict.fromkeys(FLAGS, bool)
_SIDES = ("left", "right")


def iter_value_issues(settings: LoadSettings) -> Iterator[LoadIssue]:
    """Yield each config value that makes this transformers release raise while loading."""
    yield from iter_model_config_issues(settings.model_files, settings.traits)
    yield from _check_method_keys(settings)
    yield from _check_token_lists(settings)
    yield from _check_sentinel_count(settings)
    checks = (
        _check_roles,
        _check_tokens_decoder,
        _check_added_tokens_file,
        _check_surrogates,
        _check_options,
        _check_chat_templates,
    )
    for check in checks:
        for location, reason in check(settings):
            yield LoadIssue(LoadErrorCause.BAD_VALUE, location, reason)


def _check_method_keys(settings: LoadSettings) -> Iterator[LoadIssue]:
    """Yield an issue for each config key that is also the name of a tokenizer method."""
    methods = settings.release.methods | (settings.cls.methods if settings.cls else frozenset())
    for key in settings.entries:
        if key in methods:
            reason = f"{quote_text(key)} is the name of one of the tokenizer's methods"
            yield LoadIssue(LoadErrorCause.METHOD_KEY, settings.get_location(key), reason)


def _check_roles(settings: LoadSettings) -> Iterator[tuple[Location, str]]:
    """Yield the location and reason of each invalid named special token, such as `bos_token`."""
    for role in ROLES:
        if settings.get(role) is not None:
            yield from _check_token(settings.entries[role])
    for table, location in settings.lists.tables:
        for name, value in table.items():
            yield from _check_token(ConfigEntry(value, location.join_path(name)))


def _check_token(entry: ConfigEntry) -> Iterator[tuple[Location, str]]:
    """Yield the location and reason if `entry` is neither a string nor a valid `AddedToken`."""
    value, location = entry
    if is_tagged(value):
        yield from _check_token_object(entry)
    elif isinstance(value, dict):
        yield (
            location,
            f'{_describe_location(location)} is an object without "__type": "AddedToken"',
        )
    elif not isinstance(value, str):
        yield (
            location,
            f"{_describe_location(location)} is {describe_json_type(value)}, not a token",
        )


def _check_token_object(entry: ConfigEntry) -> Iterator[tuple[Location, str]]:
    """Yield the location and reason of each wrongly typed field of an `AddedToken` object."""
    value, location = entry
    if not isinstance(value.get("content"), str | None):
        yield (
            location.join_path("content"),
            f"a token's content is {describe_json_type(value['content'])}, not a string",
        )
    for flag in FLAGS:
        if not isinstance(value.get(flag, False), bool):
            yield (
                location.join_path(flag),
                f"a token's {quote_text(flag)} is {describe_json_type(value[flag])}, not a boolean",
            )


@cached()
def _find_suspect_keys(decoder: dict[str, Any]) -> list[str]:
    """Return the keys of `decoder`, an `added_tokens_decoder`, that may be invalid.

    This is a fast filter, since a config can have tens of thousands of entries.
    """
    expected_types = list(_TOKEN_FIELD_TYPES.values())
    return [
        key
        for key, token in decoder.items()
        if parse_declared_id(key) is None
        or not isinstance(token, dict)
        or [*map(type, map(token.get, _TOKEN_FIELD_TYPES))] != expected_types
    ]


def _check_token_lists(settings: LoadSettings) -> Iterator[LoadIssue]:
    """Yield the issues in `additional_special_tokens` and `extra_special_tokens`."""
    lists, takes_list = settings.lists, settings.traits.takes_extra_as_list
    malformed = list(lists.malformed)
    if (non_array := lists.malformed_if_read) and settings.sentinel_count:
        is_treated_as_empty = accepts_any_listed_value(settings) and non_array.value in ({}, "")
        if not is_treated_as_empty:
            malformed.append(non_array)
    for value, location in malformed:
        if isinstance(value, list) and not takes_list:
            reason = f'"{EXTRA}" is an array, not an object of named tokens'
            yield LoadIssue(LoadErrorCause.EXTRAS_LIST, location, reason)
        else:
            shape = "an array" if ADDITIONAL in location.pointer else "an object"
            yield LoadIssue(
                LoadErrorCause.BAD_VALUE,
                location,
                f"{_describe_location(location)} is {describe_json_type(value)}, not {shape}",
            )
    if not accepts_any_listed_value(settings) and (problem := find_listed_token_problem(settings)):
        yield LoadIssue(LoadErrorCause.BAD_VALUE, *problem)
    for token, location in list_array_entries(settings.token_map.get(EXTRA)) if takes_list else ():
        if isinstance(token, dict) and "special" in token:
            reason = f'a token under "{EXTRA}" in this file may not have the flag "special"'
            yield LoadIssue(LoadErrorCause.BAD_VALUE, location.join_path("special"), reason)
            return


def accepts_any_listed_value(settings: LoadSettings) -> bool:
    """Return whether the class converts any list item to a token."""
    is_python_class = settings.cls is not None and not settings.cls.recipes
    return is_python_class and settings.traits.python_classes_take_any_listed_value


def find_listed_token_problem(settings: LoadSettings) -> tuple[Location, str] | None:
    """Return the location and reason of the first invalid item in the special token list."""
    return next(
        (problem for entry in settings.listed or () for problem in _check_token(entry)), None
    )


def _check_sentinel_count(settings: LoadSettings) -> Iterator[LoadIssue]:
    """Yield an issue if `extra_ids` is not an integer or differs from the listed sentinels."""
    if settings.cls is None or settings.cls.sentinels is None:
        return
    value, listed = settings.get("extra_ids", settings.cls.sentinels), settings.lists.additional
    is_only_compared = isinstance(value, float) and listed
    if not (isinstance(value, int) or is_only_compared):
        reason = f'"extra_ids" is {describe_json_type(value)}, not an integer'
        yield LoadIssue(LoadErrorCause.BAD_VALUE, settings.get_location("extra_ids"), reason)
    expected, actual = settings.sentinel_count, settings.listed_sentinel_count
    if expected and listed and actual != expected and not settings.adds_sentinels:
        origin = "is" if "extra_ids" in settings.entries else "defaults to"
        reason = (
            f'"extra_ids" {origin} {expected}, but the list has {format_count(actual, "sentinel")}'
        )
        yield LoadIssue(LoadErrorCause.SENTINEL_COUNT, settings.get_location("extra_ids"), reason)


def _check_tokens_decoder(settings: LoadSettings) -> Iterator[tuple[Location, str]]:
    """Yield the location and reason of each invalid id or token in `added_tokens_decoder`."""
    if settings.reads_side_files:
        return
    table, location = settings.entries["added_tokens_decoder"]
    if not isinstance(table, dict):
        yield location, f'"added_tokens_decoder" is {describe_json_type(table)}, not an object'
        return
    for key in _find_suspect_keys(table):
        value = table[key]
        if parse_declared_id(key) is None:
            yield location.join_path(key), f"{quote_text(key)} is not an id"
        elif not isinstance(value, dict):
            yield (
                location.join_path(key),
                f"added token {key} is {describe_json_type(value)}, not a token object",
            )
        else:
            yield from _check_token_object(ConfigEntry(value, location.join_path(key)))


def _check_added_tokens_file(settings: LoadSettings) -> Iterator[tuple[Location, str]]:
    """Yield the ids in added_tokens.json that are not numbers. The library only sorts them."""
    table = (
        settings.model_files.get_json_object(ADDED_TOKENS) if settings.reads_side_files else None
    )
    for content, number in (table or {}).items():
        if not isinstance(number, int | float) and settings.traits.checks_added_token_ids:
            reason = (
                f"the id of {quote_text(content)} is {describe_json_type(number)}, not an integer"
            )
            yield Location(ADDED_TOKENS).join_path(content), reason


def _check_surrogates(settings: LoadSettings) -> Iterator[tuple[Location, str]]:
    """Yield the first token with a lone surrogate, which Python cannot pass to tokenizers."""
    for token in (*settings.roles.values(), *settings.extras, *settings.declared):
        if not token.content.isascii() and re.search(r"[\ud800-\udfff]", token.content):
            yield token.location, f"{quote_text(token.content)} contains an unpaired surrogate"
            return


def _check_options(settings: LoadSettings) -> Iterator[tuple[Location, str]]:
    """Yield the location and reason of each invalid config option, such as `padding_side`."""
    for key in settings.cls.required_options if settings.cls else ():
        if not isinstance(settings.get(key), dict):
            yield settings.get_location(key), f"the class needs an object as {quote_text(key)}"
    for key in ("padding_side", "truncation_side"):
        if settings.get(key, "right") not in _SIDES:
            yield settings.get_location(key), f'{quote_text(key)} is neither "left" nor "right"'
    runs_on_tokenizers = settings.cls is not None and bool(settings.cls.recipes)
    if runs_on_tokenizers and settings.get_option_state("split_special_tokens") in (
        "null",
        "other",
    ):
        yield (
            settings.get_location("split_special_tokens"),
            '"split_special_tokens" is not a boolean',
        )
    for key in ("init_inputs", "fast_tokenizer_files"):
        if key in settings.config and not isinstance(value := settings.get(key), list | dict | str):
            yield (
                settings.get_location(key),
                f"{quote_text(key)} is {describe_json_type(value)}, not an array",
            )
    auto_map = settings.config.get("auto_map")
    if auto_map and not isinstance(auto_map.value, dict | list):
        yield (
            auto_map.location,
            f'"auto_map" is {describe_json_type(auto_map.value)}, not an object',
        )
    for key, kinds in settings.traits.rejected_kinds.items():
        if key in settings.entries and get_value_kind(value := settings.get(key)) in kinds:
            yield (
                settings.get_location(key),
                f"{quote_text(key)} is {describe_json_type(value)}, not an array",
            )


def _check_chat_templates(settings: LoadSettings) -> Iterator[tuple[Location, str]]:
    """Yield the location and reason of each malformed entry in a `chat_template` list."""
    templates = settings.get("chat_template")
    if not isinstance(templates, list) or settings.template_files:
        return
    for index, entry in enumerate(templates):
        if not isinstance(entry, dict) or not {"name", "template"} <= entry.keys():
            location = settings.get_location("chat_template").join_path(index)
            yield location, 'an entry of "chat_template" lacks "name" or "template"'


def _describe_location(location: Location) -> str:
    first, *rest = split_pointer(location.pointer)
    return f"an entry of {quote_text(first)}" if rest else quote_text(first)
