"""Wrong outputs recorded on one tokenizer, and whether they also apply to the target."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from tokspec.comparison.descriptions import describe_difference
from tokspec.engines.protocol import Ok
from tokspec.engines.requests import Decode, Encode
from tokspec.tokenizer.components import AddedToken
from tokspec.workflows.compat.assessments import (
    DECODE,
    IDS,
    PAIRS,
    Concern,
    InputKind,
    parse_request,
    serialize_request,
)
from tokspec.workflows.compat.target import CompatTarget

_FLAGS = ("special", "normalized", "lstrip", "rstrip", "single_word")
_MAX_INPUT_LENGTH = {IDS: 80, PAIRS: 80, DECODE: 6}  # longer ones depend on the vocabulary


class RecordedMismatch(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`expected`, `actual` and a decode request's `input` hold token strings instead of ids."""

    aspect: str
    input: dict[str, Any]
    expected: list[str] | str
    actual: list[str] | str | None = msgspec.field(name="found", default=None)
    failure: str | None = None  # set instead of `actual`
    added: dict[str, list[str]] = {}  # the added tokens in the text, with their flags


def create_mismatch(concern: Concern, target: CompatTarget) -> RecordedMismatch | None:
    """Convert the measured `concern` to a mismatch that does not depend on the ids of `target`."""
    if concern.kind != "wrong" or concern.aspect not in (IDS, PAIRS, DECODE):
        return None
    assert concern.input is not None
    assert concern.expected is not None
    request, added = concern.input, {}
    if (
        len(request["ids" if concern.aspect == DECODE else "text"])
        > _MAX_INPUT_LENGTH[concern.aspect]
    ):
        return None
    if concern.aspect == DECODE:
        request = {**request, "ids": target.convert_to_tokens(request["ids"])}
    elif target.file:
        tokens = target.file.added_tokens
        added = {t.content: _get_flags(t) for t in tokens if t.content in request["text"]}
    return RecordedMismatch(
        aspect=concern.aspect,
        input=request,
        expected=target.convert_to_tokens(concern.expected),
        actual=None if concern.actual is None else target.convert_to_tokens(concern.actual),
        failure=concern.reason if concern.actual is None else None,
        added=added,
    )


def _get_flags(token: AddedToken) -> list[str]:
    """Return the names of the options that are true for `token`, such as `lstrip`."""
    return [flag for flag in _FLAGS if getattr(token, flag)]


def apply_mismatch(
    mismatch: RecordedMismatch,
    target: CompatTarget,
    input_kind: InputKind,
    source: str,
    case: str | None = None,
) -> Concern | None:
    """Return a concern if `mismatch` also applies to `target`.

    It does if `target` encodes the input to the same tokens and can produce the wrong ones.
    """
    if mismatch.aspect == DECODE:
        return _apply_decode_mismatch(mismatch, target, source, case)
    adapted = _substitute_added_tokens(mismatch, target)
    request = parse_request(adapted.input)
    assert isinstance(request, Encode)
    if not isinstance(reply := target.get_reference(input_kind).send_request(request), Ok):
        return None
    expected = target.convert_to_tokens(reply.value.ids)
    if adapted.actual is None:
        reason = adapted.failure if _is_same_text(expected, adapted.expected) else None
    elif expected == adapted.expected and _can_produce(target, adapted.actual, adapted.expected):
        reason = describe_difference(expected, adapted.actual)
    elif _is_same_text(expected, adapted.expected) and not _is_same_text(expected, adapted.actual):
        reason = f"the recorded run {describe_difference(adapted.expected, adapted.actual)}"
    else:
        reason = None
    if reason is None:
        return None
    return Concern(
        kind="wrong",
        aspect=adapted.aspect,
        subject=source,
        reason=reason,
        case=case,
        input=serialize_request(request),
        expected=reply.value.ids,
    )


def _is_same_text(tokens: Sequence[str], others: Sequence[str]) -> bool:
    """Return whether `tokens` and `others` join to the same text.

    Different texts are a mismatch in any vocabulary. Different splits of one text may not be.
    """
    return "".join(tokens).replace("##", "") == "".join(others).replace("##", "")


def _can_produce(target: CompatTarget, actual: Sequence[str], expected: Sequence[str]) -> bool:
    """Return whether the wrong tokens `actual` are possible with the vocabulary of `target`.

    They are if it has them all, or if they join to a different text than `expected`.
    """
    return all(token in target.ids for token in actual) or not _is_same_text(actual, expected)


def _substitute_added_tokens(mismatch: RecordedMismatch, target: CompatTarget) -> RecordedMismatch:
    """Replace each added token that `target` lacks by one of its own with the same flags."""
    tokens = target.file.added_tokens if target.file else ()
    for old, flags in mismatch.added.items():
        equivalents = (
            t.content for t in tokens if _get_flags(t) == flags and t.content[:1] == old[:1]
        )
        if old in target.ids or (new := next(equivalents, None)) is None:
            continue
        mismatch = replace(
            mismatch,
            input={**mismatch.input, "text": mismatch.input["text"].replace(old, new)},
            expected=[new if token == old else token for token in mismatch.expected],
            actual=None if mismatch.actual is None else _replace_token(mismatch.actual, old, new),
        )
    return mismatch


def _replace_token(tokens: Sequence[str], old: str, new: str) -> list[str]:
    """Replace `old` by `new` in `tokens`.

    If the library did not match `old`, return single characters, the one split that always exists.
    """
    if old in tokens:
        return [new if token == old else token for token in tokens]
    return list("".join(tokens).replace(old, new))


def _apply_decode_mismatch(
    mismatch: RecordedMismatch, target: CompatTarget, source: str, case: str | None
) -> Concern | None:
    """Return a concern for a recorded decoding bug, or None if `target` lacks its tokens."""
    tokens = mismatch.input["ids"]
    if not all(token in target.ids for token in tokens):
        return None
    request = Decode([target.ids[token] for token in tokens], mismatch.input["skip_special_tokens"])
    expected, actual = str(mismatch.expected), mismatch.actual
    return Concern(
        kind="wrong",
        aspect=DECODE,
        subject=source,
        reason=str(mismatch.failure) if actual is None else describe_difference(expected, actual),
        case=case,
        input=serialize_request(request),
        expected=expected,
    )
