"""Resolve `--feature` to a component, and optionally one of its options, that every config
includes.
"""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from hypothesis import strategies as st

from tokspec.comparison.features import TYPICAL_VALUES
from tokspec.errors import TokspecError
from tokspec.formatting import quote_text
from tokspec.fuzzing.schema_strategies import SLOTS, Json, SchemaStrategies, Strategy

_TOP_LEVEL = {"added_tokens": "added_token", "truncation": "truncation", "padding": "padding"}
# Fields whose value is one of these names, or an object with one of them as its only key.
_VARIANTS = {"pattern": ("String", "Regex"), "strategy": ("BatchLongest", "Fixed")}


@dataclass(frozen=True)
class FeatureFocus:
    """A part of tokenizer.json, and optionally an option value, that a generated file must have."""

    definition: str = ""
    option: str | None = None
    value: Any = None  # None means any value that enables the option

    def get_component_type(self, slot: str) -> str | None:
        """Return the component type required in `slot` (such as "normalizer"), or None."""
        head, _, name = self.definition.partition(".")
        return name if head == slot else None

    def narrow_strategy(self, values: Strategy) -> Strategy:
        """Restrict `values` to the required option value or, without one, to non-default values."""
        if self.value is None:
            default = TYPICAL_VALUES.get(f"{self.definition.partition('.')[2]}.{self.option}")
            return values.filter(lambda value: value and value != default)
        if self.value in _VARIANTS.get(self.option or "", ()):
            return values.filter(lambda value: self.value in value)
        return st.just(self.value)


def match_features(schema: SchemaStrategies, globs: Sequence[str]) -> list[FeatureFocus]:
    """Return the features of `schema` whose names match `globs`. Raise if a glob matches none."""
    features = build_feature_catalog(schema)
    selected: list[FeatureFocus] = []
    for glob in globs:
        matches = [focus for name, focus in features.items() if fnmatchcase(name, glob)]
        if not matches:
            suggestions = difflib.get_close_matches(glob, features, n=3, cutoff=0)
            raise TokspecError(
                f"no feature that tokspec can generate matches {quote_text(glob)}. "
                f"The closest are {', '.join(suggestions)}"
            )
        selected += matches
    return selected


def get_feature_definitions(schema: SchemaStrategies) -> dict[str, str]:
    """Map the feature name of each component and top-level part to its definition in `schema`."""
    components = [f"{slot}.{name}" for slot in SLOTS for name in schema.list_types(slot)]
    return {name: name for name in components} | _TOP_LEVEL


def build_feature_catalog(schema: SchemaStrategies) -> dict[str, FeatureFocus]:
    """Return every feature of `schema`, by name."""
    features = {}
    for name, definition in get_feature_definitions(schema).items():
        features[name] = FeatureFocus(definition)
        for option, field in schema.get_fields(definition).items():
            if option == "type" or field.get("maximum") == 0:
                continue
            features[f"{name}.{option}"] = FeatureFocus(definition)
            for suffix, value in _iter_option_values(option, field):
                features[f"{name}.{option}{suffix}"] = FeatureFocus(definition, option, value)
    return features


def _iter_option_values(option: str, field: Json) -> Iterator[tuple[str, Any]]:
    """Yield each feature name suffix of `option` and its value. None means any enabling value."""
    json_types = field.get("type", ())
    if choices := field.get("enum") or _VARIANTS.get(option):
        yield "", choices[-1]
        yield from ((f".{choice}", choice) for choice in choices)
    elif "boolean" in json_types:
        yield "", not field.get("default")
    elif "string" in json_types or "integer" in json_types or "number" in json_types:
        yield "", None
