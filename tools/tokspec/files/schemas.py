"""The bundled JSON Schemas, each named FAMILY/VERSION."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.schema_unions import build_dispatch_schema
from tokspec.resources import SCHEMAS

if TYPE_CHECKING:
    import jsonschema_rs

_CLASS_KEY = "tokenizer_class"
_MAX_CLASS_VALIDATORS = 64


def list_schema_names() -> list[str]:
    return sorted(f"{path.parent.name}/{path.stem}" for path in SCHEMAS.glob("*/*.json"))


@functools.cache
def load_schema(name: str) -> dict[str, Any]:
    """Return the schema `name`, such as `tokenizer/1.0`. It is cached, so do not mutate it."""
    if name not in list_schema_names():
        raise TokspecError(
            f"there is no schema {name}. Choose from: {', '.join(list_schema_names())}"
        )
    schema: dict[str, Any] = msgspec.json.decode((SCHEMAS / f"{name}.json").read_bytes())
    return schema


@functools.cache
def get_schema_validator(name: str) -> "jsonschema_rs.Draft7Validator":
    import jsonschema_rs

    return jsonschema_rs.Draft7Validator(load_schema(name))


@functools.cache
def load_dispatch_schema(name: str) -> dict[str, Any]:
    """Return the form of the schema `name` that the `schema_path` of an error points into."""
    return build_dispatch_schema(load_schema(name))


def list_schema_errors(name: str, value: Any) -> "list[jsonschema_rs.ValidationError]":
    """Return the violations of the schema `name` by `value`, each at its innermost location."""
    class_name = value.get(_CLASS_KEY) if isinstance(value, dict) else None
    validator = _get_class_validator(name, class_name if isinstance(class_name, str) else "")
    if validator.is_valid(value):
        return []
    return list(_get_dispatch_validator(name).iter_errors(value))


@functools.lru_cache(maxsize=_MAX_CLASS_VALIDATORS)
def _get_class_validator(name: str, class_name: str) -> "jsonschema_rs.Draft7Validator":
    """Return a validator of the schema `name` for documents of the class `class_name`.

    Compiling the branches of every other class would take most of the time.
    """
    import jsonschema_rs

    schema = load_schema(name)
    if _CLASS_KEY not in schema.get("properties", ()):
        return get_schema_validator(name)
    branches: list[Any] = [True]  # allOf must not be empty
    definitions = dict(schema["definitions"])
    for branch in schema["allOf"]:
        if class_name in branch["if"]["properties"][_CLASS_KEY]["enum"]:
            branches.append(branch)
        else:
            del definitions[branch["then"]["$ref"].removeprefix("#/definitions/")]
    return jsonschema_rs.Draft7Validator(schema | {"allOf": branches, "definitions": definitions})


@functools.cache
def _get_dispatch_validator(name: str) -> "jsonschema_rs.Draft7Validator":
    import jsonschema_rs

    return jsonschema_rs.Draft7Validator(load_dispatch_schema(name))


def describe_schema_error(name: str, error: "jsonschema_rs.ValidationError") -> str | None:
    """Return the predicate of `error` if the schema `name` states it in words, else None.

    The schemas state one as `{"const": TEXT, "not": {"const": TEXT}}`, which no value matches.
    """
    parent: Any = list_path_values(load_dispatch_schema(name), error.schema_path[:-1])[-1]
    is_message = isinstance(parent, dict) and parent.get("not") == {"const": parent.get("const")}
    return f"must be {parent['const']}" if is_message else None


def list_path_values(schema: Any, path: Sequence[str | int]) -> list[Any]:
    """Return `schema` and the value after each step of `path`, up to the first missing step."""
    values = [schema]
    for step in path:
        try:
            values.append(values[-1][step])
        except (KeyError, IndexError, TypeError):
            break
    return values
