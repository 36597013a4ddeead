"""Derive the JSON keys `witnesses` and `aspects` from the differences of one comparison."""

from collections.abc import Collection, Sequence
from typing import Any

from tokspec.comparison.aspect_search import AspectDifference as Difference
from tokspec.comparison.aspect_search import get_input, get_outputs
from tokspec.comparison.aspect_table import Aspect
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import Chat, Encode, Reply, RoundTrip
from tokspec.workflows.diff.report import AspectDifference, CounterexampleKind, DiffCounterexample

MAX_COUNTEREXAMPLES = 3
# In the order of the report.
_MAX_COUNTEREXAMPLES_BY_KIND: dict[CounterexampleKind, int] = {
    "ids": MAX_COUNTEREXAMPLES,
    "decoded": MAX_COUNTEREXAMPLES,
    "decoded-skipping": MAX_COUNTEREXAMPLES,
    "pair": 1,
    "truncated": 1,
    "padded": 1,
    "chat": 1,
}
# A kind is omitted if the kind that usually has the same cause has a counterexample.
_SUPERSEDED_BY: dict[CounterexampleKind, CounterexampleKind] = {
    "decoded-skipping": "decoded",
    "padded": "truncated",
}


def build_counterexamples(
    differences: Sequence[Difference], targeted_texts: Collection[str]
) -> tuple[DiffCounterexample, ...]:
    """Return a few distinct counterexamples of each kind, and all for `targeted_texts`."""
    by_kind: dict[CounterexampleKind | None, dict[str, DiffCounterexample]] = {}
    for example in filter(None, map(_convert_to_counterexample, differences)):
        outputs = repr((example.old, example.new))
        by_kind.setdefault(example.kind, {}).setdefault(outputs, example)
    selected = []
    for kind, limit in _MAX_COUNTEREXAMPLES_BY_KIND.items():
        if _SUPERSEDED_BY.get(kind) not in by_kind:
            examples = by_kind.get(kind, {}).values()
            selected += [example for example in examples if example.text in targeted_texts]
            selected += [e for e in examples if e.text not in targeted_texts][:limit]
    return tuple(selected)


def _convert_to_counterexample(difference: Difference) -> DiffCounterexample | None:
    """Return `difference` as a counterexample, or None if its request has no such form."""
    kind: CounterexampleKind
    inputs: dict[str, Any]
    match difference.request:
        case Encode(text, pair, add_special_tokens=True, truncate=truncate, pad=pad):
            kind = "truncated" if truncate else "padded" if pad else "ids"
            kind, inputs = kind if pair is None else "pair", {"text": text, "pair": pair}
        case RoundTrip(text, skip):
            kind, inputs = "decoded-skipping" if skip else "decoded", {"text": text}
        case Chat(messages, None, add_prompt, variables) if not variables:
            content = messages[-1].get("content") if messages else None
            text = content if isinstance(content, str) else ""
            kind = "chat"
            inputs = {"text": text, "messages": messages, "add_generation_prompt": add_prompt}
        case _:
            return None
    replies = difference.expected, difference.actual
    old, new = (_get_output(kind, reply) for reply in replies)
    if old == new:  # the difference is in an output that this kind does not show
        return None
    error = next((reply.message for reply in replies if isinstance(reply, Failure)), None)
    return DiffCounterexample(kind=kind, old=old, new=new, error=error, **inputs)


def _get_output(kind: CounterexampleKind, reply: Reply) -> Any:
    """Return the ids or text in `reply` that a counterexample of `kind` shows, or None."""
    if isinstance(reply, Failure):
        return None
    if kind == "pair":
        return {"ids": reply.value.ids, "type_ids": reply.value.type_ids}
    return reply.value.ids if kind in ("ids", "truncated", "padded") else reply.value.text


def build_aspect_differences(
    differences: Sequence[Difference], old_engine: Engine
) -> tuple[AspectDifference, ...]:
    """Return the first difference of each aspect and subject. `old_engine` is a cache."""
    covered_aspects = {d.mismatch.aspect for d in differences if not _is_batch_substitute(d)}
    selected: dict[tuple[str, str], AspectDifference] = {}
    for difference in differences:
        aspect, subject, _ = difference.mismatch
        is_redundant = _is_batch_substitute(difference) and aspect in covered_aspects
        if (aspect, subject) in selected or is_redundant:
            continue
        outputs = get_outputs(difference)
        old, new = (None if isinstance(output, Failure) else output for output in outputs)
        error = next((o.message or o.kind for o in outputs if isinstance(o, Failure)), None)
        request_input = get_input(request := difference.request)
        if isinstance(request, RoundTrip):  # the input of `decoding` is ids
            encoded = old_engine.send_request(Encode(request.text))
            request_input = encoded.value.ids if isinstance(encoded, Ok) else request_input
        selected[aspect, subject] = AspectDifference(
            aspect, subject, request_input, old, new, error
        )
    return tuple(selected.values())


def _is_batch_substitute(difference: Difference) -> bool:
    """Return whether a single `encode` shows what its aspect otherwise shows with a batch."""
    is_batch_aspect = difference.mismatch.aspect in (Aspect.INPUTS, Aspect.LENGTHS)
    return is_batch_aspect and isinstance(difference.request, Encode)
