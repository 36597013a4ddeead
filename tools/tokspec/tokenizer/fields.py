"""Field parsers that accept the same JSON as serde, the library's deserializer."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec import Struct

from tokspec.files.model_lists import U32_MAX
from tokspec.formatting import quote_text
from tokspec.tokenizer.nodes import U64_MAX, JsonNode, JsonObject, ParseError

T = TypeVar("T")
FieldParser = Callable[[JsonNode], T]


def _build_type_parser(kind: type[T], expected: str) -> FieldParser[T]:
    """Return a parser that requires an instance of `kind`. `expected` describes it in errors."""

    def read(node: JsonNode) -> T:
        if not isinstance(node.value, kind):
            raise node.build_value_error(expected)
        return node.value

    return read


def build_unsigned_parser(maximum: int) -> FieldParser[int]:
    def read(node: JsonNode) -> int:
        if type(node.value) is not int or not 0 <= node.value <= maximum:
            raise node.build_value_error(f"a whole number from 0 to {maximum:,}")
        return node.value

    return read


parse_bool = _build_type_parser(bool, "true or false")
parse_string = _build_type_parser(str, "a string")
parse_object = _build_type_parser(JsonObject, "an object")
parse_u32 = build_unsigned_parser(U32_MAX)
parse_size = build_unsigned_parser(U64_MAX)


def parse_number(node: JsonNode) -> float:
    if type(node.value) not in (int, float):
        raise node.build_value_error("a number")
    return float(node.value)


def parse_character(node: JsonNode) -> str:
    if not isinstance(node.value, str) or len(node.value) != 1:
        raise node.build_value_error("one character")
    return node.value


def allow_null(read: FieldParser[T]) -> FieldParser[T | None]:
    """Return a parser that gives None for JSON null, and otherwise calls `read`."""
    return lambda node: None if node.value is None else read(node)


def build_array_parser(read: FieldParser[T]) -> FieldParser[tuple[T, ...]]:
    """Return a parser for a JSON array, which calls `read` on each item."""

    def read_all(node: JsonNode) -> tuple[T, ...]:
        if not isinstance(node.value, list):
            raise node.build_value_error("an array")
        return tuple(read(node / index) for index in range(len(node.value)))

    return read_all


def build_pair_parser(
    first: FieldParser[Any], second: FieldParser[Any], expected: str
) -> FieldParser[tuple[Any, Any]]:
    """Return a parser for a two-item array. `expected` describes the array in errors."""

    def read(node: JsonNode) -> tuple[Any, Any]:
        if not isinstance(node.value, list) or len(node.value) != 2:
            raise node.build_value_error(expected)
        return first(node / 0), second(node / 1)

    return read


def build_map_parser(read: FieldParser[T]) -> FieldParser[dict[str, T]]:
    """Return a parser for a JSON object with any keys, which calls `read` on each value."""
    return lambda node: {
        key: read(node.create_child(key, value)) for key, value in parse_object(node).pairs
    }


def _get_single_key(node: JsonNode) -> str | None:
    """Return the key of `node` if it is an object with exactly one, or else None."""
    if not isinstance(node.value, JsonObject):
        return None
    keys = list(node.value) if node.allows_duplicate_keys else [key for key, _ in node.value.pairs]
    return keys[0] if len(keys) == 1 else None


def get_variant_name(node: JsonNode, units: tuple[Any, ...] = (None,)) -> str | None:
    """Return the enum variant name in `node`. serde reads {"Left": null} as "Left"."""
    if isinstance(node.value, str):
        return node.value
    key = _get_single_key(node)
    return key if key is not None and node.value[key] in units else None


def build_enum_parser(*names: str, units: tuple[Any, ...] = (None,)) -> FieldParser[Any]:
    """Return a parser for one of `names`, as a string or as `{name: unit}` for any of `units`."""

    def read(node: JsonNode) -> str:
        name = get_variant_name(node, units)
        if name is None or name not in names:
            raise node.build_value_error(" or ".join(map(quote_text, names)))
        if name != node.value:
            node.add_notice(
                "accident", f"an object is used instead of the string {quote_text(name)}"
            )
        return name

    return read


def build_variant_parser(readers: Mapping[str, FieldParser[T]], expected: str) -> FieldParser[T]:
    """Return a parser for an object whose single key selects one of `readers`."""

    def read(node: JsonNode) -> T:
        key = _get_single_key(node)
        if key is None or key not in readers:
            raise node.build_value_error(expected)
        return readers[key](node / key)

    return read


class StructParser(Struct, frozen=True):
    """Parses an object with named fields. `fields` has the library's order, for the array form."""

    name: str
    build: Callable[..., Any]
    fields: Mapping[str, FieldParser[Any]] = {}
    optional: tuple[str, ...] = ()
    reads_arrays: bool = True
    checks_type: bool = False

    def __call__(self, node: JsonNode) -> Any:
        """Parse `node`, an object or a positional array, and return what `build` makes of it."""
        if isinstance(node.value, list) and self.reads_arrays:
            return self._from_array(node)
        json_object = parse_object(node)
        self._check_keys(node, json_object)
        values = {key: read(node / key) for key, read in self.fields.items() if key in json_object}
        for key in self.fields:
            if key not in json_object and key not in self.optional:
                raise node.build_missing_key_error(key, self.name)
        return self._construct(node, values)

    def _check_keys(self, node: JsonNode, json_object: JsonObject) -> None:
        """Raise `ParseError` for a disallowed duplicate key, and add a notice per unknown key."""
        for key in json_object.get_duplicate_keys():
            if not node.allows_duplicate_keys and (
                key in self.fields or (self.checks_type and key == "type")
            ):
                reason = f"the key {quote_text(key)} is written twice in {self.name}"
                raise ParseError("repeated-key", (node / key).pointer, reason)
        for key in json_object:
            if key not in self.fields and key != "type":
                (node / key).add_notice(
                    "unknown-key", (key, self.fields.keys() - json_object.keys())
                )

    def _from_array(self, node: JsonNode) -> Any:
        """Parse `node` as an array of the field values in order, which serde also accepts."""
        start = int(self.checks_type)
        if len(node.value) != start + len(self.fields):
            raise node.build_value_error("an object")
        values = {key: read(node / i) for i, (key, read) in enumerate(self.fields.items(), start)}
        node.add_notice("accident", f"an array is used instead of an object for {self.name}")
        return self._construct(node, values)

    def _construct(self, node: JsonNode, values: dict[str, Any]) -> Any:
        """Call `build` with `values`. A function also gets `node`, for errors and notices."""
        return self.build(**values) if isinstance(self.build, type) else self.build(node, **values)
