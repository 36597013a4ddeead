"""The features of a template's source text and syntax tree, whether or not a chat executes them."""

import itertools
import re
from collections.abc import Iterator

import jinja2
from jinja2 import nodes

_NODE_FEATURES: dict[type[nodes.Node], str] = {
    nodes.If: "statement.if",
    nodes.For: "statement.for",
    nodes.Break: "statement.break",
    nodes.Continue: "statement.continue",
    nodes.Assign: "statement.set",
    nodes.AssignBlock: "statement.set_block",
    nodes.NSRef: "statement.set_attribute",
    nodes.Macro: "statement.macro",
    nodes.FilterBlock: "statement.filter",
    nodes.ExtensionAttribute: "statement.generation",
    nodes.With: "statement.with",
    nodes.List: "syntax.list",
    nodes.Dict: "syntax.mapping",
    nodes.CondExpr: "syntax.conditional",
}
_STRING_FEATURES = {
    "syntax.multiline_string": re.compile("\n"),
    "syntax.delimiter_in_string": re.compile(r"\{[{%]|[%}]\}"),
}
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_INPUT_NAME = re.compile(r"messages|tools|\w+_token")
_INDENTATION = re.compile(r"\n[ \t]+\Z")
_TAG_STARTS = ("block_begin", "comment_begin", "raw_begin")
_TAG_ENDS = ("block_end", "comment_end", "raw_end")


def iter_source_features(source: str) -> Iterator[str]:
    """Yield the features of the tokens of `source`, such as whitespace control and escapes."""
    if "\r\n" in source:
        yield "syntax.crlf"
    if source.endswith("\n"):
        yield "syntax.trailing_newline"
    # The default environment leaves in `data` the whitespace that transformers' options remove.
    lexed = jinja2.Environment().lex(source)
    tokens = [(kind, text) for _, kind, text in lexed if kind != "whitespace" and text]
    if tokens and tokens[0][0] == "data":  # the source starts a line
        tokens[0] = ("data", f"\n{tokens[0][1]}")
    for previous, token in itertools.pairwise([("", ""), *tokens]):
        yield from _iter_token_features(*token)
        yield from _iter_token_pair_features(*previous, *token)


def _iter_token_features(kind: str, text: str) -> Iterator[str]:
    if kind == "string":
        yield from (name for name, pattern in _STRING_FEATURES.items() if pattern.search(text))
        yield from map(_get_escape_feature, _ESCAPE.findall(text))
    elif kind.endswith(("_begin", "_end")):
        if kind in ("comment_begin", "raw_begin"):
            yield f"syntax.{kind.removesuffix('_begin')}"
        if "-" in text:
            yield "syntax.strip_marker"
        if "+" in text:
            yield "syntax.keep_marker"
    elif kind == "float":
        yield "syntax.float"
    elif kind == "name" and text in ("True", "False", "None"):
        yield "syntax.capitalized_constant"


def _get_escape_feature(character: str) -> str:
    """Return the feature of a backslash that `character` follows in a string literal."""
    if character in "ntr\\'\"":
        return "syntax.string_escape"
    if character in "xu":
        return "syntax.numeric_escape"
    return "syntax.rare_escape" if character in "U01234567abfv\n" else "syntax.unknown_escape"


def _iter_token_pair_features(
    previous_kind: str, previous_text: str, kind: str, text: str
) -> Iterator[str]:
    """Yield the features that depend on a token and on the one before it."""
    if previous_kind in _TAG_ENDS and kind == "data" and text.startswith("\n"):
        yield "syntax.trim_blocks"
    elif previous_kind == "data" and kind in _TAG_STARTS and _INDENTATION.search(previous_text):
        yield "syntax.lstrip_blocks"
    elif previous_kind == kind == "string":
        yield "syntax.adjacent_strings"
    elif previous_kind == kind == "operator" and previous_text == "," and text in ")]}":
        yield "syntax.trailing_comma"
    elif (previous_kind, previous_text, kind) == ("operator", ".", "integer"):
        yield "syntax.numeric_attribute"


def iter_tree_features(tree: nodes.Template, environment: jinja2.Environment) -> Iterator[str]:
    """Yield the statements, literals and scoping rules in `tree`."""
    for node in tree.find_all(nodes.Node):
        if type(node) in _NODE_FEATURES:
            yield _NODE_FEATURES[type(node)]
        if isinstance(node, nodes.Filter) and node.name not in environment.filters:
            yield "syntax.unknown_filter"
        variants = _get_statement_variants(node) | _get_expression_variants(node)
        yield from (name for name, is_used in variants.items() if is_used)


def _get_statement_variants(node: nodes.Node) -> dict[str, object]:
    """Return the optional forms of the statement `node`, each true if `node` has that form."""
    match node:
        case nodes.If():
            return {"statement.elif": node.elif_}
        case nodes.For():
            return {
                "statement.for_else": node.else_,
                "statement.for_filter": node.test,
                "statement.for_unpack": isinstance(node.target, nodes.Tuple),
                "statement.for_recursive": node.recursive,
                "statement.for_unpack.tuple_literal": isinstance(node.target, nodes.Tuple)
                and isinstance(node.iter, nodes.List | nodes.Tuple)
                and node.iter.find(nodes.Tuple),
                "scope.loop": _assigns_name(node),
            }
        case nodes.Macro():
            return {"statement.macro_default": node.defaults, "scope.macro": _assigns_name(node)}
        case nodes.Assign(target=nodes.Name(name=name)):
            return {"scope.shadow_input": _INPUT_NAME.fullmatch(name)}
        case nodes.Assign():
            return {"statement.set_unpack": isinstance(node.target, nodes.Tuple)}
        case nodes.CallBlock():  # a `generation` block calls an attribute of its extension
            is_call = not isinstance(node.call.node, nodes.ExtensionAttribute)
            return {"statement.call": is_call, "scope.block": _assigns_name(node)}
        case nodes.AssignBlock() | nodes.FilterBlock():
            return {"scope.block": _assigns_name(node)}
    return {}


def _get_expression_variants(node: nodes.Node) -> dict[str, object]:
    """Return the optional forms of the expression `node`, each true if `node` has that form."""
    match node:
        case nodes.Tuple(ctx="load"):
            return {"syntax.tuple": True, "syntax.short_tuple": len(node.items) < 2}
        case nodes.Name(name="tools" | "documents", ctx="load"):
            return {f"input.{node.name}": True}
        case nodes.Neg():
            is_literal = isinstance(node.node, nodes.Const)
            return {"syntax.negative_literal" if is_literal else "syntax.negated_expression": True}
        case nodes.Pair(key=nodes.Const(value=key)):
            return {"syntax.integer_key": isinstance(key, int)}
        case nodes.CondExpr():
            return {"syntax.conditional_without_else": node.expr2 is None}
        case nodes.Compare():
            return {"syntax.chained_comparison": len(node.ops) > 1}
        case nodes.Test():
            return {"syntax.test_argument": node.args}
        case nodes.Call():
            return {"syntax.star_arguments": node.dyn_args or node.dyn_kwargs}
    return {}


def _assigns_name(block: nodes.Node) -> bool:
    """Return whether `block` contains a `set` of a variable, and not only of attributes."""
    return any(not isinstance(target, nodes.NSRef) for target in iter_assignment_targets(block))


def iter_assignment_targets(block: nodes.Node) -> Iterator[nodes.Expr]:
    """Yield the target of each `set` statement in `block`."""
    yield from (node.target for node in block.find_all(nodes.Assign))
    yield from (node.target for node in block.find_all(nodes.AssignBlock))
