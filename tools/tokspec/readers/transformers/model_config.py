"""Values in config.json that make loading fail, because AutoTokenizer builds the config first."""

from collections.abc import Iterator, Mapping
from typing import Any

from tokspec.formatting import format_count, quote_text
from tokspec.readers.transformers.config_values import get_value_kind
from tokspec.readers.transformers.load_errors import LoadErrorCause, LoadIssue
from tokspec.readers.transformers.traits import ConfigChecks, Traits
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import MODEL_CONFIG, ModelFiles

_KIND_DESCRIPTIONS = {
    "null": "null",
    "boolean": "a boolean",
    "integer": "an integer",
    "float": "a number with a decimal point",
    "string": "a string",
    "object": "an object",
    "array": "an array",
    "integers": "an array of integers",
    "floats": "an array of numbers with a decimal point",
    "strings": "an array of strings",
    "nulls": "an array of nulls",
}
# Each kind of array, with a description of one of its items.
_ARRAYS = {
    "integers": "an integer",
    "floats": "a number with a decimal point",
    "strings": "a string",
    "nulls": "null",
}
Problems = Iterator[tuple[Location, str]]


def iter_model_config_issues(model_files: ModelFiles, traits: Traits) -> Iterator[LoadIssue]:
    values, base = model_files.get_json_object(MODEL_CONFIG), traits.get_config_checks("")
    if values and base:
        root = Location(MODEL_CONFIG)
        problems = dict(_iter_invariant_problems(values, root, base))
        problems.update(_iter_problems(values, root, str(values.get("model_type")), traits, base))
        for location, reason in problems.items():
            yield LoadIssue(LoadErrorCause.MODEL_CONFIG, location, reason)


def _iter_problems(
    values: Mapping[str, Any],
    location: Location,
    model_type: str,
    traits: Traits,
    base: ConfigChecks,
) -> Problems:
    """Yield the location and reason of each rejected value in a config and its sub-configs.

    `base` has the checks for a `model_type` that is not recorded.
    """
    checks = traits.get_config_checks(model_type) or base
    yield from _iter_type_problems(values, location, checks)
    yield from _iter_size_problems(values, location, checks)
    yield from _iter_layer_type_problems(values, location, checks, base)
    yield from _iter_rope_problems(values, location, checks)
    for key, default_type in checks.parts.items():
        if isinstance(part := values.get(key), dict):
            part_type = str(part.get("model_type", default_type))
            yield from _iter_problems(part, location.join_path(key), part_type, traits, base)
        elif part is None and key == "text_config" and checks.forwards_text_keys:
            yield from _iter_problems(values, location, default_type, traits, base)


def _iter_invariant_problems(
    values: Mapping[str, Any], location: Location, base: ConfigChecks
) -> Problems:
    """Yield the top-level values that the base config class rejects, whatever the model type."""
    labels = values.get("id2label")
    label_count = len(labels) if isinstance(labels, dict) else values.get("num_labels")
    if "integer label ids" in base.invariants and isinstance(labels, dict):
        for key in [key for key in labels if not _is_integer(key)][:1]:
            reason = f'"id2label" has the key {quote_text(key)}, which is not an integer'
            yield location.join_path("id2label"), reason
    is_single_label = values.get("problem_type") == "single_label_classification"
    if "several labels" in base.invariants and is_single_label and label_count == 1:
        reason = '"single_label_classification" needs at least two labels, and there is one'
        yield location.join_path("problem_type"), reason
    if "auto_map is not null" in base.invariants and values.get("auto_map", {}) is None:
        yield location.join_path("auto_map"), '"auto_map" is null, not an object'


def _is_integer(text: str) -> bool:
    try:
        int(text)
    except ValueError:
        return False
    return True


def _iter_layer_type_problems(
    values: Mapping[str, Any], location: Location, checks: ConfigChecks, base: ConfigChecks
) -> Problems:
    """Yield the first entry of `layer_types` that the release does not know."""
    types = values.get("layer_types")
    has_layer_count = checks.layer_count is not None or "num_hidden_layers" in values
    if checks.layer_types is None or not has_layer_count or not isinstance(types, list):
        return
    known = f"{base.layer_types} {checks.layer_types}".split()
    for index, name in enumerate(types):
        if isinstance(name, str) and name not in known:
            reason = f"{quote_text(name)} is not a layer type of this release"
            yield location.join_path("layer_types", index), reason
            return


def _iter_rope_problems(
    values: Mapping[str, Any], location: Location, checks: ConfigChecks
) -> Problems:
    """Yield the RoPE settings if they lack a parameter that their type requires."""
    # If both keys are set, some classes merge them.
    keys = [key for key in ("rope_scaling", "rope_parameters") if values.get(key)]
    if len(keys) != 1 or not isinstance(parameters := values[keys[0]], dict):
        return
    type_key = "rope_type" if "rope_type" in parameters else "type"
    is_nested = any(isinstance(value, dict) for value in parameters.values())  # by layer type
    if is_nested or f"{keys[0]}/{type_key}" not in checks.rope_forms.split():
        return
    rope_type = parameters.get(type_key)
    required = (entry.split("/") for entry in checks.rope_keys.split())
    if missing := [key for name, key in required if name == rope_type and key not in parameters]:
        names = " and ".join(map(quote_text, missing))
        reason = f"{quote_text(keys[0])} of type {quote_text(str(rope_type))} needs {names}"
        yield location.join_path(keys[0]), reason


def _iter_type_problems(
    values: Mapping[str, Any], location: Location, checks: ConfigChecks
) -> Problems:
    """Yield the location and reason of each config.json value of a rejected JSON type."""
    allowed_kinds = {
        key: kinds for kinds, keys in checks.keys_by_kinds.items() for key in keys.split()
    }
    for key, value in values.items():
        if key not in allowed_kinds:
            continue
        kinds = allowed_kinds[key].split()
        if (kind := next((k for k in _list_kinds(value) if k not in kinds), None)) is None:
            continue
        if not kinds:
            yield (
                location.join_path(key),
                f"{quote_text(key)} is computed by the model's config class, and cannot be set",
            )
            continue
        if any(allowed_kind in _ARRAYS for allowed_kind in kinds):
            kinds = [allowed_kind for allowed_kind in kinds if allowed_kind != "array"]
        expected = " or ".join(_KIND_DESCRIPTIONS[allowed_kind] for allowed_kind in kinds)
        is_mixed = kind in _ARRAYS and kind != get_value_kind(value)
        actual = f"an array with {_ARRAYS[kind]}" if is_mixed else _KIND_DESCRIPTIONS[kind]
        yield location.join_path(key), f"{quote_text(key)} is {actual}, not {expected}"


def _list_kinds(value: Any) -> list[str]:
    """Return the kind of `value` and, for a mixed array, the array kind of each scalar in it."""
    if isinstance(value, dict) and "__float__" in value:  # such as Infinity
        return ["float"]
    if (kind := get_value_kind(value)) != "array":
        return [kind]
    return [kind, *("nulls" if item is None else get_value_kind([item]) for item in value)]


def _iter_size_problems(
    values: Mapping[str, Any], location: Location, checks: ConfigChecks
) -> Problems:
    """Yield the config.json sizes that fail a divisibility or `layer_types` length check."""
    for key, default, divisor_key, default_divisor in checks.multiples:
        size, divisor = values.get(key, default), values.get(divisor_key, default_divisor)
        if type(size) is type(divisor) is int and (not divisor or size % divisor):
            reason = (
                f"{quote_text(key)} is {size}, "
                f"not a multiple of {quote_text(divisor_key)} ({divisor})"
            )
            yield location.join_path(key if key in values else divisor_key), reason
    layers, types = values.get("num_hidden_layers", checks.layer_count), values.get("layer_types")
    is_counted = checks.layer_count is not None and type(layers) is int
    if is_counted and isinstance(types, list) and len(types) != layers:
        actual = format_count(len(types), "layer")
        reason = f'"layer_types" lists {actual}, but "num_hidden_layers" is {layers}'
        yield location.join_path("layer_types"), reason
