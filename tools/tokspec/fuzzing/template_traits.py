"""The features of the `chat-template` layer that a generated template reaches on a request."""

import functools
import json

import jinja2

from tokspec.engines.requests import Chat
from tokspec.fuzzing.feature_names import load_groups_by_feature
from tokspec.readers.templates.features import trace_template


def trace_features(source: str, request: Chat) -> frozenset[str]:
    """Return the features that `source` reaches on `request`, or none if it does not compile.

    This renders in the current process, so `source` must come from the fuzzer's own grammar.
    """
    variables = {
        "messages": request.messages,
        "tools": request.tools,
        "add_generation_prompt": request.add_generation_prompt,
        **request.variables,
    }
    return _trace_render(source, json.dumps(variables))


@functools.lru_cache(maxsize=256)
def _trace_render(source: str, variables_json: str) -> frozenset[str]:
    try:
        [render] = trace_template(source, [json.loads(variables_json)])["renders"]
    except (jinja2.TemplateSyntaxError, SyntaxError):  # the second for a `break` outside a loop
        return frozenset()
    return frozenset(render["constructs"])


def find_template_quirk(source: str, request: Chat) -> str | None:
    """Return the quirk of a feature that `request` reaches and that has only quirk vectors."""
    groups_by_feature = load_groups_by_feature("chat-template")
    for feature in sorted(trace_features(source, request) & groups_by_feature.keys()):
        quirks = [case.quirk for group in groups_by_feature[feature] for case in group.cases]
        if all(quirks) and quirks[0]:
            return quirks[0].reason
    return None
