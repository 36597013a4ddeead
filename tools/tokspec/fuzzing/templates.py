"""Strategies for chat templates and the chats to render with them."""

import re
from collections.abc import Sequence
from fnmatch import filter as filter_names

from hypothesis import strategies as st

from tokspec.errors import TokspecError
from tokspec.files.families import TEMPLATE_FILE
from tokspec.formatting import quote_text
from tokspec.fuzzing import template_grammar as grammar
from tokspec.fuzzing.feature_names import load_groups_by_feature
from tokspec.fuzzing.probes import build_probes
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import RARELY, Json
from tokspec.fuzzing.template_traits import trace_features

_CHAT_COUNT = 4
_MAX_EXPRESSION_DEPTH = 2
_MAX_BLOCK_DEPTH = 2
_PLACEHOLDER = re.compile(r"([$@])(body|\w+)")  # literal text may follow a body
_TAG_EDGE = re.compile(r"\{[{%#](?= )|(?<= )[}%#]\}")

_TEXTS = st.lists(
    st.sampled_from(
        (
            *("a", "Hi there", " ", "\n", "\t", "</think>", ", ", "it's", '"', "\\", "<b>&", "12"),
            *("é", "ß", "你好", "😀", "\u00a0", "\u3000", "\x1b", "{{ a }}", "\r\n"),
        )
    ),
    max_size=4,
).map("".join)
_SCALARS = st.one_of(
    _TEXTS, st.sampled_from((None, True, False, 0, 1, -3, 2**53 + 1, 0.5, 1.0, 1e-07, 1e16))
)
_KEYS = st.sampled_from(("type", "name", "b", "A", "1", "é", "text"))
_VALUES = st.one_of(
    _SCALARS,
    st.lists(_SCALARS, max_size=2),
    st.dictionaries(_KEYS, st.one_of(_SCALARS, st.lists(_SCALARS, max_size=1)), max_size=2),
)
_ARGUMENTS = st.dictionaries(_KEYS, _VALUES, max_size=3)


def build_template_strategy(features: Sequence[str]) -> st.SearchStrategy[Sample]:
    """Return a strategy for a template with chats, which reach one of the `features` globs."""
    if not features:
        return _draw_sample()
    names = load_groups_by_feature("chat-template")
    if unmatched := [glob for glob in features if not filter_names(names, glob)]:
        raise TokspecError(
            f"no feature of the chat-template layer matches {quote_text(unmatched[0])}. "
            "Their names start with `jinja.`, such as jinja.filter.trim.string"
        )

    def reaches_feature(sample: Sample) -> bool:
        requests = (probe.template_request for probe in build_probes(sample))
        reached = [n for r in filter(None, requests) for n in trace_features(sample.document, r)]
        return any(filter_names(reached, glob) for glob in features)

    return _draw_sample().filter(reaches_feature)


@st.composite
def _draw_sample(draw: st.DrawFn) -> Sample:
    source = _draw_body(draw, {}, _MAX_BLOCK_DEPTH)
    return Sample({TEMPLATE_FILE: source}, chats=[_draw_chat(draw) for _ in range(_CHAT_COUNT)])


def _draw_body(draw: st.DrawFn, scope: grammar.Productions, depth: int) -> str:
    """Draw one or two statements, with blocks nested up to `depth`, that use names in `scope`."""
    parts = []
    for _ in range(draw(st.sampled_from((1, 2)))):
        is_block = depth > 0 and draw(st.booleans())
        statements = grammar.BLOCK_STATEMENTS if is_block else grammar.SIMPLE_STATEMENTS
        parts.append(_draw_statement(draw, draw(st.sampled_from(statements)), scope, depth))
    return "".join(parts)


def _draw_statement(
    draw: st.DrawFn, statement: grammar.Statement, scope: grammar.Productions, depth: int
) -> str:
    """Draw the whitespace around the tags of `statement`, then expand its placeholders."""

    def decorate_edge(edge: re.Match[str]) -> str:
        marker = "-" if draw(RARELY) else ""
        text = draw(st.sampled_from(grammar.LITERAL_TEXTS)) if draw(RARELY) else ""
        return text + edge[0] + marker if edge[0][0] == "{" else marker + edge[0] + text

    def expand(placeholder: re.Match[str]) -> str:
        if placeholder[2] == "body":
            # A macro or a captured block may be outside the loop that bound a name.
            return _draw_body(draw, statement.bindings or scope, depth - 1)
        return _draw_expression(draw, placeholder, scope, _MAX_EXPRESSION_DEPTH)

    return _PLACEHOLDER.sub(expand, _TAG_EDGE.sub(decorate_edge, statement.source))


def _draw_expression(
    draw: st.DrawFn, placeholder: re.Match[str], scope: grammar.Productions, depth: int
) -> str:
    """Draw an expression for `placeholder`, with operations nested up to `depth`."""
    sigil, type_name = placeholder.groups()
    operations = grammar.OPERATIONS.get(type_name, ())
    composites = (*grammar.PRIMARIES.get(type_name, ()), *operations)
    if not (composites and depth and (sigil == "@" or draw(st.booleans()))):
        is_bound = type_name in scope and draw(st.booleans())
        return draw(st.sampled_from((scope if is_bound else grammar.TERMINALS)[type_name]))
    production = draw(st.sampled_from(composites))
    source = _PLACEHOLDER.sub(lambda p: _draw_expression(draw, p, scope, depth - 1), production)
    return f"({source})" if sigil == "$" and production in operations else source


def _draw_chat(draw: st.DrawFn) -> Json:
    """Draw the fields of a `chat` request. The variable `data` holds values of every type."""
    roles = st.sampled_from(("user", "assistant", "system", "tool"))
    messages = [_draw_message(draw, r) for r in draw(st.lists(roles, min_size=1, max_size=3))]
    function = {"name": "search", "description": draw(_TEXTS), "parameters": draw(_ARGUMENTS)}
    data = {
        "text": draw(_TEXTS),
        "texts": draw(st.lists(_TEXTS, max_size=3)),
        "value": draw(_VALUES),
        "arguments": draw(_ARGUMENTS),
    }
    return {
        "messages": messages,
        "tools": [{"type": "function", "function": function}] if draw(st.booleans()) else None,
        "add_generation_prompt": draw(st.booleans()),
        "variables": {"bos_token": "<s>", "eos_token": "</s>", "data": data},
    }


def _draw_message(draw: st.DrawFn, role: str) -> Json:
    message: Json = {"role": role, "content": draw(_TEXTS)}
    if role == "tool":
        message["name"] = "search"
    if role == "assistant" and draw(st.booleans()):
        call = {"name": "search", "arguments": draw(_ARGUMENTS)}
        message["tool_calls"] = [{"type": "function", "function": call}]
    if role == "assistant" and draw(RARELY):
        message["reasoning_content"] = draw(_TEXTS)
    return message
