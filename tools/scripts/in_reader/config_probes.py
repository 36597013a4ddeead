"""Probe which values each model type's config class rejects, where that fails the tokenizer
load.
"""

import copy
import dataclasses
import inspect
import re
import sys
import typing
from collections.abc import Callable
from typing import Any

import transformers
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

# A value of each kind that readers/transformers/config_values.py distinguishes.
SAMPLES: dict[str, Any] = {
    "null": None,
    "boolean": True,
    "integer": 1,
    "float": 0.5,
    "string": "x",
    "object": {},
    "array": [],
    "integers": [1],
    "floats": [0.5],
    "strings": ["x"],
}
_DIVISIONS = (("hidden_size", "num_attention_heads"),)
_FIELD_SAMPLES = SAMPLES | {"nulls": [None]}
# A config that violates each invariant of readers/transformers/model_config.py.
_VIOLATIONS: dict[str, dict[str, Any]] = {
    "integer label ids": {"id2label": {"a": "b"}},
    "several labels": {"problem_type": "single_label_classification", "id2label": {"0": "a"}},
    "auto_map is not null": {"auto_map": None},
}
# Valid parameters for each type of RoPE scaling.
_ROPE_SAMPLES: dict[str, dict[str, Any]] = {
    "linear": {"factor": 2.0},
    "dynamic": {"factor": 2.0},
    "yarn": {"factor": 2.0},
    "llama3": {"factor": 2.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0},
    "longrope": {"long_factor": [1.0], "short_factor": [1.0]},
}
_ROPE_FORMS = [
    (key, type_key)
    for key in ("rope_scaling", "rope_parameters")
    for type_key in ("rope_type", "type")
]
_TEXT_CONFIG = "text_config"


def probe_config_checks(blocks_tokenizer: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
    """Return the config.json validations by model type; "" stands for the base config class.

    It has only those that fail the tokenizer load, which `blocks_tokenizer` tests.
    """
    invariants = [
        name
        for name, values in _VIOLATIONS.items()
        if all(blocks_tokenizer({"model_type": type_, **values}) for type_ in ("llama", "unknown"))
    ]
    if not blocks_tokenizer({"model_type": "llama", "vocab_size": "x"}):
        return {"": {"invariants": invariants}} if invariants else {}
    classes = {name: CONFIG_MAPPING[name] for name in sorted(CONFIG_MAPPING.keys())}
    base = _probe_class(transformers.PretrainedConfig, set())
    base["invariants"] = invariants
    common_types = set(base.get("layer_types", "").split())
    return {"": base} | {name: _probe_class(cls, common_types) for name, cls in classes.items()}


def _probe_class(cls: Any, common_layer_types: set[str]) -> dict[str, Any]:
    """Return the checks and sub-configs of the config `cls`: see `ConfigChecks`."""
    checks: dict[str, Any] = {"keys_by_kinds": _group_keys_by_kinds(cls)}
    try:
        default = cls()
    except Exception:  # it needs arguments, or a library that is not installed
        return checks
    parts = {key: getattr(getattr(default, key, None), "model_type", "") for key in cls.sub_configs}
    checks["parts"] = {key: name for key, name in parts.items() if name and name in CONFIG_MAPPING}
    values = vars(default)
    checks["multiples"] = [
        [key, values[key], divisor, values[divisor]]
        for key, divisor in _DIVISIONS
        if type(values.get(key)) is type(values.get(divisor)) is int
        and not _can_build(cls, {key: values[key] + 1})
        and not _can_build(cls, {key: values[key] + 1, "head_dim": 64})
        and _can_build(cls, {key: values[key] * 2})
    ]
    if type(layers := values.get("num_hidden_layers")) is int:
        fits, too_long = ({"layer_types": ["full_attention"] * n} for n in (layers, layers + 1))
        if _can_build(cls, fits) and not _can_build(cls, too_long):
            checks["layer_count"] = layers
    if _TEXT_CONFIG in cls.sub_configs:
        checks["forwards_text_keys"] = _forwards_text_keys(cls, default)
    else:
        checks |= _probe_rope(cls)
    checks = {name: check for name, check in checks.items() if check}
    if _TEXT_CONFIG not in cls.sub_configs and (types := _probe_layer_types(cls)) is not None:
        checks["layer_types"] = " ".join(sorted(types - common_layer_types))
    return checks


def _forwards_text_keys(cls: Any, default: Any) -> bool:
    """Return whether `cls`, if given no `text_config`, builds it from all its top-level keys."""
    text_class = type(getattr(default, _TEXT_CONFIG, None))
    if not dataclasses.is_dataclass(text_class) or _can_build(cls, {"vocab_size": "x"}):
        return False
    return all(
        not _can_build(cls, {key: next(v for k, v in SAMPLES.items() if k not in kinds.split())})
        for kinds, keys in _group_keys_by_kinds(text_class).items()
        if kinds and not set(SAMPLES) <= set(kinds.split())
        for key in keys.split()
    )


def _probe_rope(cls: Any) -> dict[str, Any]:
    """Return the keys that each RoPE type requires, and the config keys under which it does."""

    def is_blocked(form: tuple[str, str], rope_type: str, omitted: list[str]) -> bool:
        parameters = {k: v for k, v in _ROPE_SAMPLES[rope_type].items() if k not in omitted}
        return _blocks_auto_tokenizer(cls, {form[0]: {form[1]: rope_type, **parameters}})

    first_form = _ROPE_FORMS[0]
    if not hasattr(cls, "rope_parameters"):
        return {}
    required = {
        rope_type: keys
        for rope_type, sample in _ROPE_SAMPLES.items()
        if not is_blocked(first_form, rope_type, [])
        if (keys := [key for key in sample if is_blocked(first_form, rope_type, [key])])
    }
    forms = [
        "/".join(form)
        for form in _ROPE_FORMS
        if required and all(is_blocked(form, name, keys[:1]) for name, keys in required.items())
    ]
    return {
        "rope_keys": " ".join(f"{name}/{key}" for name, keys in required.items() for key in keys),
        "rope_forms": " ".join(forms),
    }


def _probe_layer_types(cls: Any) -> set[str] | None:
    """Return the names that `cls` may accept in `layer_types`, or None if it accepts any.

    They are the string literals of its source that it does not reject in the same way as an
    arbitrary name.
    """

    def get_error(name: str) -> str:
        try:
            cls.from_dict({"num_hidden_layers": 1, "layer_types": [name]})
        except Exception as error:
            return str(error).replace(repr([name]), "")
        return ""

    values = {"num_hidden_layers": 1, "layer_types": ["no_such_type"]}
    if "entries must be in" not in (expected := get_error("no_such_type")):
        return None
    if not _blocks_auto_tokenizer(cls, values):
        return None
    literals = re.findall(r'"([a-z0-9_-]+)"', inspect.getsource(sys.modules[cls.__module__]))
    return {name for name in set(literals) if get_error(name) != expected}


def _blocks_auto_tokenizer(cls: Any, values: dict[str, Any]) -> bool:
    """Return whether `values` stop AutoTokenizer, which retries some errors in the base class."""
    try:
        cls.from_dict(copy.deepcopy(values))
    except (ValueError, OSError):
        return not _can_build(transformers.PretrainedConfig, copy.deepcopy(values))
    except Exception:
        return True
    return False


def _can_build(cls: Any, values: dict[str, Any]) -> bool:
    """Return whether the model config class `cls` accepts `values` in `from_dict`."""
    try:
        cls.from_dict(values)
    except Exception:
        return False
    return True


def _group_keys_by_kinds(cls: Any) -> dict[str, str]:
    """Return the keys of `cls`, grouped by the value kinds that they accept.

    A field's first validator checks its type. A read-only property accepts no value.
    """
    validators = getattr(cls, "__validators__", {})
    accepted = {
        field.name: " ".join(
            k for k, v in _FIELD_SAMPLES.items() if _is_accepted(validators[field.name][0], v)
        )
        for field in dataclasses.fields(cls)
        if field.name in validators and not _is_value_dependent(field.type)
    }
    accepted = {key: kinds for key, kinds in accepted.items() if kinds != " ".join(_FIELD_SAMPLES)}
    for name in dir(cls):
        member = getattr(cls, name, None)
        is_derived = isinstance(member, property) and member.fset is None and name[0] != "_"
        if (
            is_derived
            and _can_build(cls, {})
            and not any(_can_build(cls, {name: v}) for v in (1, None))
        ):
            accepted[name] = ""
    groups: dict[str, list[str]] = {}
    for key, kinds in sorted(accepted.items()):
        groups.setdefault(kinds, []).append(key)
    return {kinds: " ".join(keys) for kinds, keys in sorted(groups.items())}


def _is_value_dependent(annotation: Any) -> bool:
    """Return whether `annotation` accepts only some values of a kind, which no sample can
    detect.
    """
    if typing.get_origin(annotation) is typing.Literal or typing.is_typeddict(annotation):
        return True
    return any(map(_is_value_dependent, typing.get_args(annotation)))


def _is_accepted(validator: Callable[[Any], None], value: Any) -> bool:
    try:
        validator(value)
    except (TypeError, ValueError):
        return False
    return True
