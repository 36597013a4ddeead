"""The verdict on one library or template engine, and the concerns that determine it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import msgspec

from tokspec.comparison.aspect_table import Aspect
from tokspec.engines.requests import AnyRequest, Chat, Decode, Encode
from tokspec.formatting import truncate_message
from tokspec.validation.results import Evidence

IDS, PAIRS, DECODE, CHAT = "ids", "pairs", "decode", "chat"
# The aspects that `compat` compares, by the name that its output gives them.
ASPECTS = {IDS: Aspect.IDS, PAIRS: Aspect.PAIRS, DECODE: Aspect.DECODING, CHAT: Aspect.CHAT}

_REQUIRED_FIELDS = ("text", "ids", "messages", "add_special_tokens", "skip_special_tokens")
_REQUEST_TYPES: dict[str, type[AnyRequest]] = {kind.op: kind for kind in (Encode, Decode, Chat)}

ConcernKind = Literal["refused", "wrong", "partly-refused", "untested"]  # worst first
CompatVerdict = Literal["handles", "unknown", "at-risk", "refuses"]
InputKind = Literal["tokenizer.json", "folder"]
_VERDICTS: dict[ConcernKind, CompatVerdict] = {
    "refused": "refuses",
    "wrong": "at-risk",
    "partly-refused": "at-risk",
    "untested": "unknown",
}


class Concern(msgspec.Struct, frozen=True, kw_only=True):
    """One reason why an implementation may not handle the target.

    `subject` is a feature, a rule or a template construct. `case` is a vector to rerun. `input` is
    a request of the adapter protocol. `expected` and `actual` are ids or text.
    """

    kind: ConcernKind
    aspect: str = IDS
    subject: str
    reason: str
    case: str | None = None
    input: dict[str, Any] | None = None
    expected: list[int] | str | None = None
    actual: list[int] | str | None = msgspec.field(name="found", default=None)


class Assessment(msgspec.Struct, frozen=True):
    """The result for one library. Only concerns about ids determine `verdict`."""

    verdict: CompatVerdict
    reads: InputKind
    concerns: list[Concern]
    evidence: Evidence = Evidence.PREDICTED


def sort_concerns(concerns: Iterable[Concern]) -> list[Concern]:
    """Return `concerns` ordered by aspect, and then by severity with the worst first."""
    aspects = list(ASPECTS)
    return sorted(
        concerns, key=lambda c: (aspects.index(c.aspect), get_args(ConcernKind).index(c.kind))
    )


def compute_verdict(concerns: Iterable[Concern], aspect: str = IDS) -> CompatVerdict:
    """Return the verdict for the worst of `concerns` in `aspect`."""
    worst = next((c for c in sort_concerns(concerns) if c.aspect == aspect), None)
    return _VERDICTS[worst.kind] if worst else "handles"


def create_assessment(
    concerns: Iterable[Concern], input_kind: InputKind, evidence: Evidence
) -> Assessment:
    """Return a library's assessment: `concerns` sorted, and the verdict on its token ids."""
    ordered = sort_concerns(concerns)
    return Assessment(compute_verdict(ordered), input_kind, ordered, evidence)


def create_incomplete_concern(cause: str, aspect: str = IDS) -> Concern:
    """Return the concern that prevents the verdict `handles` after a check that did not finish."""
    reason = f"the check did not finish: {truncate_message(cause)}"
    return Concern(kind="untested", aspect=aspect, subject="incomplete", reason=reason)


def serialize_request(request: AnyRequest) -> dict[str, Any]:
    """Return `request` as a protocol message without unset options, for the JSON key `input`."""
    message = request.to_message()
    return {name: value for name, value in message.items() if value or name in _REQUIRED_FIELDS}


def parse_request(message: Mapping[str, Any]) -> AnyRequest:
    """Convert the output of `serialize_request` back to an encode, decode or chat request."""
    return msgspec.convert(message, _REQUEST_TYPES[message["op"]])
