"""Describe in a few words how an engine's reply differs from the expected one."""

from collections.abc import Sequence

from tokspec.comparison.structure.messages import find_first_difference
from tokspec.engines.protocol import Failure
from tokspec.formatting import quote_text, truncate_message

MAX_TOKENS_SHOWN = 6
_MAX_CHARACTERS_SHOWN = 40
_CONTEXT_CHARACTERS = 12


def describe_difference(expected: Sequence[str], actual: Sequence[str]) -> str:
    """Describe two texts or token lists, starting just before their first difference."""
    prefix_length = find_first_difference(expected, actual)
    is_text = isinstance(expected, str)
    is_short = max(len(expected), len(actual)) <= (
        _MAX_CHARACTERS_SHOWN if is_text else MAX_TOKENS_SHOWN
    )
    start = 0 if is_short else max(prefix_length - (_CONTEXT_CHARACTERS if is_text else 1), 0)
    return f"gives {_format_excerpt(actual, start)}, not {_format_excerpt(expected, start)}"


def describe_failure(failure: Failure) -> str:
    message = truncate_message(failure.message, 200)
    verbs = {"error": "raises: ", "crash": "crashes: ", "timeout": "hangs: ", "unsupported": ""}
    return verbs[failure.kind] + message


def _format_excerpt(output: Sequence[str], start: int) -> str:
    """Quote the text or token list `output` from index `start`, with ellipses where truncated."""
    ellipsis, tail = "..." * bool(start), output[start:]
    if isinstance(tail, str):
        return ellipsis + quote_text(tail, _MAX_CHARACTERS_SHOWN)
    tokens = [quote_text(token, 24) for token in tail[:MAX_TOKENS_SHOWN]]
    return (
        f"[{' '.join(filter(None, [ellipsis, *tokens, '...' * (len(tail) > MAX_TOKENS_SHOWN)]))}]"
    )
