"""A value of a config file: its location, and the kind that a release's checks give it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tokspec.tokenizer.declared_tokens import TYPE_TAG, Location


class ConfigEntry(NamedTuple):
    value: Any
    location: Location

    def to_tagged(self) -> "ConfigEntry":
        """Return the entry with an object value marked as a special `AddedToken`.

        transformers does this to the values of special_tokens_map.json.
        """
        if not isinstance(self.value, dict):
            return self
        return ConfigEntry({**self.value, "special": True, "__type": TYPE_TAG}, self.location)


def build_entries(values: Mapping[str, Any] | None, file: str) -> dict[str, ConfigEntry]:
    """Return each top-level value of the config `file` with its location, by key."""
    return {
        key: ConfigEntry(value, Location(file).join_path(key))
        for key, value in (values or {}).items()
    }


def list_array_entries(entry: ConfigEntry | None) -> list[ConfigEntry]:
    """Return the items of the array `entry` with their locations, or [] for a non-array."""
    if entry is None or not isinstance(entry.value, list):
        return []
    return [
        ConfigEntry(value, entry.location.join_path(index))
        for index, value in enumerate(entry.value)
    ]


_KINDS = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "string",
    dict: "object",
    list: "array",
}
_ARRAYS = {int: "integers", float: "floats", str: "strings"}


def get_value_kind(value: Any) -> str:
    """Return the JSON kind of `value`.

    Arrays of only integers, floats or strings have their own kinds.
    """
    members = set(map(type, value)) if isinstance(value, list) else set()
    return _ARRAYS.get(members.pop(), "array") if len(members) == 1 else _KINDS[type(value)]


def describe_json_type(value: Any) -> str:
    kinds = {dict: "an object", list: "an array", str: "a string", bool: "a boolean"}
    return "null" if value is None else kinds.get(type(value), "a number")
