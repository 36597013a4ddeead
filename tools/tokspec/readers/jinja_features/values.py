"""The features of one operation in a template, from the types and traits of its operands."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from typing import Any

import jinja2
from jinja2.runtime import LoopContext
from jinja2.utils import Namespace
from markupsafe import Markup

_TYPE_NAMES: tuple[tuple[Any, str], ...] = (
    (jinja2.Undefined, "undefined"),
    (type(None), "none"),
    (bool, "boolean"),
    (int, "integer"),
    (float, "float"),
    (Markup, "markup"),
    (str, "string"),
    (list, "list"),
    (tuple, "tuple"),
    (dict, "mapping"),
    (MappingView, "view"),
    (range, "range"),
    (Namespace, "namespace"),
    (LoopContext, "loop"),
    (Iterator, "iterator"),
    (object, "function"),
)
# The parameters that are features, by position. An empty name is a parameter that is none.
_PARAMETERS = {
    "filter.tojson": ("ensure_ascii", "indent", "separators", "sort_keys"),
    "filter.map": ("filter", "", "attribute"),
    "filter.sort": ("", "", "attribute"),
    "filter.indent": ("", "first"),
    "filter.join": ("", "attribute"),
    "filter.replace": ("", "", "count"),
    "method.split": ("", "maxsplit"),
    "method.rsplit": ("", "maxsplit"),
    "method.get": ("", "default"),
    "method.replace": ("", "", "count"),
}
_CASE_OPERATIONS = ("upper", "lower", "title", "capitalize")
_CODE_POINT_CONSTRUCTS = {
    *(f"{kind}.{name}" for kind in ("filter", "method") for name in _CASE_OPERATIONS),
    *("filter.length", "method.find", "slice", "subscript", "iterate"),
}
_STRIPPERS = {
    "filter.trim": str.strip,
    "method.strip": str.strip,
    "method.lstrip": str.lstrip,
    "method.rstrip": str.rstrip,
}
_JSON_STRING_TRAITS = {
    "non_ascii": re.compile("[^\0-\x7f]"),
    "html": re.compile("[<>&']"),
    "control": re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f]"),
}
_DISPUTED_SPACES = "\x1c\x1d\x1e\x1f\x85\ufeff\u200b"  # white space in only some languages
_NUMERIC_TEXT = re.compile(r"[\s\d.+-]*")  # JavaScript's `==` converts it to a number
_MAX_SHORT_FLOAT_DIGITS = 6  # the default precision of C's printf
_MAX_EXACT_INTEGER = 2**53  # in a double


def _list_items(value: object) -> list[object]:
    """Return the elements or keys of `value`, without consuming an iterator."""
    return list(value) if isinstance(value, dict | list | tuple) else []


def _has_upper_case(value: object) -> bool:
    return any(isinstance(item, str) and item != item.lower() for item in _list_items(value))


def _has_word_boundary(value: object) -> bool:
    """Return whether `value` is a string with a character other than letters and spaces."""
    return isinstance(value, str) and any(c != " " and not c.isalpha() for c in value)


def _has_non_scalar_item(value: object) -> bool:
    return any(type(item) not in (str, Markup, int, float) for item in _list_items(value))


_SUBJECT_TRAITS: dict[str, tuple[str, Callable[[object], bool]]] = {
    "truth": ("empty", lambda value: value in ([], {})),
    "filter.dictsort": ("mixed_case", _has_upper_case),
    "filter.unique": ("mixed_case", _has_upper_case),
    "filter.title": ("word_boundary", _has_word_boundary),
    "method.title": ("word_boundary", _has_word_boundary),
    "filter.join": ("non_string", _has_non_scalar_item),
    "method.items": ("shadowed", lambda value: "items" in _list_items(value)),
}


def get_type_name(value: object) -> str:
    return next(name for value_type, name in _TYPE_NAMES if isinstance(value, value_type))


def iter_subject_features(construct: str, subject: object) -> Iterator[str]:
    """Yield the features of applying `construct`, such as "filter.upper", to `subject`."""
    yield f"{construct}.{get_type_name(subject)}"
    if construct in _CODE_POINT_CONSTRUCTS and isinstance(subject, str) and not subject.isascii():
        yield f"{construct}.non_ascii"
    if construct.endswith((".capitalize", ".title")) and isinstance(subject, str):
        yield from [f"{construct}.mixed_case"] * (subject[1:] != subject[1:].lower())
    if construct in ("print", "operator.concat", "filter.string", "filter.trim"):
        yield from _iter_text_features(subject)
    if construct == "filter.join" and isinstance(subject, list | tuple):
        yield from (feature for item in subject for feature in _iter_text_features(item))
    if construct in _SUBJECT_TRAITS and (trait := _SUBJECT_TRAITS[construct])[1](subject):
        yield f"{construct}.{trait[0]}"


def iter_operator_features(name: str, left: object, right: object) -> Iterator[str]:
    """Yield the features of the binary operator `name`, such as "add", on `left` and `right`."""
    types = (get_type_name(left), get_type_name(right))
    yield f"operator.{name}.{types[0]}.{types[1]}"
    text = str(left if types[0] == "string" else right) if "string" in types else None
    match name, left, right:
        case "add", _, _ if text and "markup" in types and re.search("[<>&\"']", text):
            yield "operator.add.escaped"
        case "modulo", int(dividend), int(divisor) if min(dividend, divisor) < 0:
            yield "operator.modulo.negative"
        case "in", str(key), dict(mapping) if key not in mapping and hasattr(dict, key):
            yield "operator.in.method_name"
        case "equal", dict(), dict() if left == right and repr(left) != repr(right):
            yield "operator.equal.key_order"
        case "equal", _, _ if text is not None and {"boolean", "integer", "float"} & set(types):
            yield from ["operator.equal.coercible"] * bool(_NUMERIC_TEXT.fullmatch(text))


def iter_key_features(construct: str, subject: object, key: object) -> Iterator[str]:
    """Yield the features of the `key` with which `construct` looks up a member of `subject`."""
    is_subscript, is_mapping = construct == "subscript", isinstance(subject, dict)
    variants = {
        "negative": isinstance(key, int) and key < 0,
        "undefined_key": key is None or isinstance(key, jinja2.Undefined),
        "string_key": is_subscript and isinstance(key, str) and not is_mapping,
        "integer_key": isinstance(key, int) and is_mapping,
        "list_key": isinstance(key, list),
        "namespace.method_name": isinstance(subject, Namespace) and key in dir(dict),
    }
    yield from (f"{construct}.{name}" for name, is_used in variants.items() if is_used)


def iter_argument_features(
    construct: str, subject: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Iterator[str]:
    """Yield the features of the arguments of the filter or method `construct`."""
    names = _PARAMETERS.get(construct, ())
    given = {**dict(zip(names, arguments, strict=False)), **keywords}
    yield from (f"{construct}.{name}" for name in given if name and name in names)
    if construct == "filter.tojson":
        traits: Iterable[str] = _iter_json_traits(subject, given)
    elif construct in _STRIPPERS and isinstance(subject, str):
        characters = arguments[0] if arguments else keywords.get("chars")
        traits = _iter_strip_traits(_STRIPPERS[construct], subject, characters)
    else:
        variants = _get_call_variants(construct, subject, arguments, keywords)
        traits = (name for name, is_used in variants.items() if is_used)
    yield from (f"{construct}.{trait}" for trait in traits)


def _get_call_variants(
    construct: str, subject: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, object]:
    """Return the special forms of a call of `construct`, each true if this call has that form."""
    first_argument = arguments[0] if arguments else None
    match construct:
        case "filter.default":
            return {"falsy": len(arguments) > 1 or "boolean" in keywords}
        case "filter.selectattr" | "filter.rejectattr":
            return {"truth": len(arguments) == 1, "unary_test": len(arguments) == 2}
        case "filter.map":
            return {"dotted_attribute": "." in str(keywords.get("attribute"))}
        case "method.split":
            return {"whitespace": first_argument is None and "sep" not in keywords}
        case "method.get":
            return {"missing": not any(key == first_argument for key in subject)}
        case "method.startswith" | "method.endswith":
            return {"tuple": isinstance(first_argument, tuple)}
    return {}


def _iter_strip_traits(
    strip: Callable[[str, str | None], str], text: str, characters: object
) -> Iterator[str]:
    """Yield why `strip` may remove other characters from `text` than ASCII white space."""
    if isinstance(characters, str):
        yield from ["chars"] * (strip(text, characters) != strip(text, None))
        return
    remainder = strip(text, " \t\n\r")
    if strip(remainder, _DISPUTED_SPACES) != remainder:
        yield "separator_control"
    if strip(remainder, None) != remainder:
        yield "unicode_space"


def _iter_nested_values(value: object) -> Iterator[object]:
    """Yield `value`, and every key and element inside it."""
    yield value
    if isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _iter_nested_values(item)


def _iter_number_traits(value: object) -> Iterator[str]:
    if isinstance(value, float) and "e" in repr(value):
        yield "exponent_float"
    elif isinstance(value, float) and value.is_integer():
        yield "whole_float"
    elif isinstance(value, float) and value != float(f"{value:.{_MAX_SHORT_FLOAT_DIGITS}g}"):
        yield "long_float"
    elif isinstance(value, int) and abs(value) > _MAX_EXACT_INTEGER:
        yield "large_integer"


def _iter_text_features(value: object) -> Iterator[str]:
    """Yield the features of converting `value` to text. A container holds Python's `repr`s."""
    for item in _iter_nested_values(value):
        yield from (f"text.{trait}" for trait in _iter_number_traits(item))
        if item is value:
            continue
        if item is None or isinstance(item, bool):
            yield "text.constant"
        elif isinstance(item, str):
            traits = {
                "quote": "'" in item or '"' in item,
                "escape": "\\" in item or not item.isprintable(),
                "invisible": not (item.isprintable() or item.isascii()),
                "non_ascii": not item.isascii(),
            }
            yield from (f"text.{trait}" for trait, is_present in traits.items() if is_present)


def _iter_json_traits(value: object, options: Mapping[str, Any]) -> Iterator[str]:
    """Yield the traits of `value` that JSON serializers treat differently, given `options`."""
    for item in _iter_nested_values(value):
        yield from _iter_number_traits(item)
        if isinstance(item, str):
            yield from (name for name, form in _JSON_STRING_TRAITS.items() if form.search(item))
            if options.get("ensure_ascii") and not item.isascii():
                yield "ascii_escape"
        elif options.get("indent") is not None and item in ([], {}):
            yield "indent_empty"
        elif isinstance(item, dict):
            keys = list(map(str, item))
            if keys != sorted(keys):
                yield "key_order"
            if any(key.isdecimal() for key in keys):
                yield "numeric_key"
