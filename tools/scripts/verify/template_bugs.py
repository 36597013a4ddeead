"""Bugs that a port of Jinja plausibly has. Each one changes a correct Jinja environment."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

import jinja2
from jinja2 import filters, nodes

from tokspec.readers.templates.worker import to_json

# It takes the environment as Any, since it replaces methods.
Bug = Callable[[Any], None]
_JINJA_FILTERS: dict[str, Any] = filters.FILTERS


def set_option(name: str, value: object) -> Bug:
    return lambda environment: setattr(environment, name, value)


def set_entry(table: str, name: str, value: object) -> Bug:
    """Return a bug that replaces `name` in the environment's `filters`, `tests` or `globals`."""
    return lambda environment: getattr(environment, table).__setitem__(name, value)


def rewrite_source(pattern: str, replacement: str) -> Bug:
    """Return a bug that reads `pattern` in a template as `replacement`."""
    return set_option("preprocess", lambda source, *_: re.sub(pattern, replacement, source))


def rewrite_json(rewrite: Callable[[str], str] = str, **overrides: Any) -> Bug:
    """Return a bug that calls `tojson` with `overrides`, and passes its result to `rewrite`."""
    return set_entry(
        "filters", "tojson", lambda value, **options: rewrite(to_json(value, **options | overrides))
    )


def print_as(value_type: type, convert: Callable[[Any], object]) -> Bug:
    return set_option("finalize", lambda v: convert(v) if isinstance(v, value_type) else v)


def replace_method(name: str, method: Callable[..., object]) -> Bug:
    """Return a bug that calls `method(subject, ...)` for the string or mapping method `name`."""

    def inject(environment: Any) -> None:
        get_attribute = environment.getattr
        environment.getattr = lambda subject, attribute: (
            (lambda *arguments: method(subject, *arguments))
            if attribute == name and isinstance(subject, str | dict) and hasattr(subject, name)
            else get_attribute(subject, attribute)
        )

    return inject


def rewrite_tree(node_type: type[nodes.Node], rewrite: Callable[[Any], None]) -> Bug:
    """Return a bug that calls `rewrite` on each node of `node_type` after parsing."""

    def inject(environment: Any) -> None:
        parse = environment._parse

        def parse_with_bug(*arguments: Any) -> Any:
            tree = parse(*arguments)
            for node in list(tree.find_all(node_type)):
                rewrite(node)
            return tree.set_environment(environment)

        environment._parse = parse_with_bug

    return inject


def look_up_keys_first(environment: Any) -> None:
    environment.getattr = environment.getitem


def raise_past_the_end(environment: Any) -> None:
    get_item = environment.getitem
    environment.getitem = lambda subject, key: (
        subject[key]
        if isinstance(subject, list) and isinstance(key, int)
        else get_item(subject, key)
    )


def make_missing_keys_none(environment: Any) -> None:
    get_attribute = environment.getattr
    environment.getattr = lambda subject, name: (
        subject.get(name)
        if isinstance(subject, dict) and not hasattr(subject, name)
        else get_attribute(subject, name)
    )


def make_empty_lists_true(node: nodes.If) -> None:
    is_empty_list = nodes.Compare(node.test, [nodes.Operand("eq", nodes.List([]))])
    node.test = nodes.Or(node.test, is_empty_list)


def make_or_boolean(node: nodes.Or) -> None:
    node.left, node.right = nodes.Not(nodes.Not(node.left)), nodes.Not(nodes.Not(node.right))


def filter_inside_the_loop(node: nodes.For) -> None:
    if node.test:
        node.body, node.test = [nodes.If(node.test, node.body, [], [])], None


def bind_filter_to_the_sum(node: nodes.Add) -> None:
    """Parse `a + b|f` as `(a + b)|f`."""
    if isinstance(applied := node.right, nodes.Filter) and applied.name == "trim":
        applied.node = nodes.Add(node.left, applied.node)
        node.left = nodes.Const("")


def iter_sorted_items(mapping: Any) -> Iterator[Any]:
    return iter(sorted(_JINJA_FILTERS["items"](mapping)))


def count_utf16_units(value: Any) -> int:
    return len(value.encode("utf-16-le")) // 2 if isinstance(value, str) else len(value)


def replace_none_too(value: object, default: object = "", boolean: bool = False) -> object:
    return default if value is None else _JINJA_FILTERS["default"](value, default, boolean)


BUGS: dict[str, Bug] = {
    "no-trim-blocks": set_option("trim_blocks", False),
    "no-lstrip-blocks": set_option("lstrip_blocks", False),
    "keeps-trailing-newline": set_option("keep_trailing_newline", True),
    "escapes-html": set_option("autoescape", True),
    "strict-undefined": set_option("undefined", jinja2.StrictUndefined),
    "comment-keeps-newline": rewrite_source(r"(?<!-)#\}\n", "+#}\n"),
    "minus-ignored-after-expression": rewrite_source(r"-\}\}", "}}"),
    "no-tab-escape": rewrite_source(r"\\t", r"\\\\t"),
    "no-capitalized-constants": rewrite_source(r"\b(True|False|None)\b", r"undefined_\1"),
    "no-generation-tag": rewrite_source(r"\{%-? *generation", "{% unknown"),
    "continue-acts-as-break": rewrite_source(r"\bcontinue\b", "break"),
    "loop-index-from-zero": rewrite_source(r"loop\.index\b", "loop.index0"),
    "no-previtem": rewrite_source(r"loop\.previtem", "loop.unknown"),
    "empty-list-is-true": rewrite_tree(nodes.If, make_empty_lists_true),
    "or-gives-boolean": rewrite_tree(nodes.Or, make_or_boolean),
    "loop-counts-filtered-items": rewrite_tree(nodes.For, filter_inside_the_loop),
    "filter-binds-to-sum": rewrite_tree(nodes.Add, bind_filter_to_the_sum),
    "slice-ignores-step": rewrite_tree(nodes.Slice, lambda node: setattr(node, "step", None)),
    "keys-before-methods": look_up_keys_first,
    "index-past-end-raises": raise_past_the_end,
    "missing-key-is-none": make_missing_keys_none,
    "prints-lower-case-booleans": print_as(bool, json.dumps),
    "prints-none-as-empty": print_as(type(None), lambda _: ""),
    "prints-lists-as-json": print_as(list, to_json),
    "prints-mappings-as-json": print_as(dict, to_json),
    "prints-six-digit-floats": print_as(float, "{:g}".format),
    "tojson-sorts-keys": rewrite_json(sort_keys=True),
    "tojson-escapes-non-ascii": rewrite_json(ensure_ascii=True),
    "tojson-ignores-indent": rewrite_json(indent=None),
    "tojson-ignores-separators": rewrite_json(separators=None),
    "tojson-is-compact": rewrite_json(separators=(",", ":")),
    "tojson-escapes-html": rewrite_json(lambda text: text.replace("<", "\\u003c")),
    "tojson-escapes-slash": rewrite_json(lambda text: text.replace("/", "\\/")),
    "tojson-drops-point-zero": rewrite_json(lambda text: re.sub(r"\.0\b", "", text)),
    "trim-is-ascii": set_entry("filters", "trim", lambda value: str(value).strip(" \t\n\r")),
    "length-counts-utf16": set_entry("filters", "length", count_utf16_units),
    "default-replaces-none": set_entry("filters", "default", replace_none_too),
    "items-are-sorted": set_entry("filters", "items", iter_sorted_items),
    "dictsort-by-case": set_entry("filters", "dictsort", lambda value: sorted(value.items())),
    "safe-does-nothing": set_entry("filters", "safe", str),
    "strings-not-iterable": set_entry(
        "tests", "iterable", lambda v: isinstance(v, Iterable) and not isinstance(v, str)
    ),
    "only-lists-are-sequences": set_entry("tests", "sequence", lambda v: isinstance(v, list)),
    "none-is-not-defined": set_entry(
        "tests", "defined", lambda v: v is not None and not jinja2.is_undefined(v)
    ),
    "undefined-is-none": set_entry("tests", "none", lambda v: v is None or jinja2.is_undefined(v)),
    "raise-exception-prints": set_entry("globals", "raise_exception", str),
    "range-ignores-step": set_entry("globals", "range", lambda *bounds: range(*bounds[:2])),
    "strftime-ignores-format": set_entry(
        "globals", "strftime_now", lambda _: datetime.now().date().isoformat()
    ),
    "strip-ignores-argument": replace_method("strip", lambda text, *_: text.strip()),
    "lstrip-removes-one-prefix": replace_method(
        "lstrip", lambda text, chars=None: text.removeprefix(chars) if chars else text.lstrip()
    ),
    "split-drops-empty-parts": replace_method(
        "split", lambda text, *arguments: list(filter(None, text.split(*arguments)))
    ),
    "replace-only-first": replace_method(
        "replace", lambda text, old, new, *_: text.replace(old, new, 1)
    ),
    "get-replaces-false-values": replace_method(
        "get", lambda mapping, key, default=None: mapping.get(key) or default
    ),
}
