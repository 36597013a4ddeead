"""A change of behavior, and its description: what was observed, and what it means for users."""

import json
from dataclasses import dataclass
from typing import Any, Self

from tokspec.comparison.aspect_search import (
    ACTUAL_RAISES,
    EXPECTED_RAISES,
    AspectDifference,
    get_input,
    get_outputs,
)
from tokspec.comparison.aspect_table import ASPECTS, Aspect
from tokspec.comparison.impact import Impact
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import (
    AnyRequest,
    Chat,
    Decode,
    DecodeEach,
    Describe,
    Encode,
    EncodeBatch,
    EncodeWindows,
    EncodeWords,
)
from tokspec.formatting import escape_text, quote_text, truncate_message
from tokspec.workflows.upgrade.report import LOADING, BehaviorChange

_MAX_EXCERPT_ITEMS = 12
_MAX_EXCERPT_CHARACTERS = 60
_CONSEQUENCE_BY_SUBJECT = {
    LOADING: "the tokenizer cannot be used at all",
    ACTUAL_RAISES: "a call that worked raises an error",
    EXPECTED_RAISES: "a call that raised an error now returns a result",
    "labels": "training gets different labels for the same text",
    "word_ids": "labels are aligned with different words, or word_ids() raises",
    "model_max_length": "truncation and padding use a different length",
    "padding_side": "batches are padded on the other side, which can break decoder-only generation",
    "padding": "batches are padded differently",
    "truncation_side": "long texts are truncated on the opposite side",
    "size": "the vocabulary size no longer matches the model's embeddings",
    "special_ids": "different tokens count as special, in masks and in all_special_ids",
    "eos_token": "generation and training get a different EOS token, or none",
    "pad_token": "batches are padded with a different token, or cannot be padded",
}


@dataclass(frozen=True)
class ObservedChange:
    """One way in which a library differs from the baseline. A side that raises has a Failure."""

    aspect: Aspect
    subject: str
    request: AnyRequest
    old: Any
    new: Any
    follows: Aspect | None = None
    difference: AspectDifference | None = None  # None for a load error, which has no request
    impact: Impact | None = None

    @classmethod
    def from_difference(cls, difference: AspectDifference) -> Self:
        aspect, subject, follows = difference.mismatch
        old, new = get_outputs(difference)
        return cls(aspect, subject, difference.request, old, new, follows, difference)

    @classmethod
    def from_load_error(cls, load_error: Failure) -> Self:
        return cls(Aspect.IDS, LOADING, Describe(), None, load_error)

    @property
    def is_failure(self) -> bool:
        """Whether the new release raises an error instead of returning a value."""
        return isinstance(self.new, Failure)

    @property
    def harm_order(self) -> tuple[bool, bool, bool, int]:
        """A sort key: errors first, then common changes, rare ones and secondary ones."""
        is_rare = self.impact is not None and not self.impact.affected_texts
        return bool(self.follows), not self.is_failure, is_rare, ASPECTS[self.aspect].harm_rank

    def to_report(
        self, reader: str, rule: str | None = None, cause: str | None = None
    ) -> BehaviorChange:
        """Return the JSON report entry for this change in the release `reader`."""
        return BehaviorChange(
            reader=reader,
            aspect=self.aspect,
            subject=self.subject,
            input=None if self.subject == "names" else get_input(self.request),
            old=_to_json(self.old),
            new=_to_json(self.new),
            follows=self.follows,
            message=_describe_observation(self),
            consequence=_describe_consequence(self),
            rule=rule,
            cause=cause,
            impact=self.impact,
        )


def _to_json(value: Any) -> Any:
    """Return `value` unchanged, or `{"error": message}` if it is a Failure."""
    return {"error": value.message} if isinstance(value, Failure) else value


def _describe_consequence(change: ObservedChange) -> str:
    """Return a phrase that says how `change` affects users of the model."""
    if change.subject != "names":
        return _CONSEQUENCE_BY_SUBJECT.get(change.subject, ASPECTS[change.aspect].consequence)
    if lost := [name for name in change.old if name not in change.new]:
        names = escape_text(" or ".join(lost))
        return f"model(**inputs) no longer receives {names}, and raises no error"
    names = escape_text(" and ".join(name for name in change.new if name not in change.old))
    return f"model(**inputs) also receives {names}, which the model may reject or use"


def _describe_observation(change: ObservedChange) -> str:
    """Return one escaped line with the input of `change` and the output of each side."""
    if change.subject == LOADING:
        return f"raises {truncate_message(change.new.message)}"
    start = _get_excerpt_start(change.old, change.new)
    old, new = _format_value(change.old, start), _format_value(change.new, start)
    if isinstance(change.request, Describe):
        return f"{escape_text(change.subject)} was {old}, and is now {new}"
    old_verb = "raised" if isinstance(change.old, Failure) else "gave"
    new_verb = "raises" if change.is_failure else "gives"
    return f"{_describe_request(change)} {old_verb} {old}, and {new_verb} {new}"


def _describe_request(change: ObservedChange) -> str:
    """Return a phrase for the call that shows `change`, such as `decoding [1, 2]`."""
    input_text = _format_value(get_input(change.request))
    match change.request:
        case Encode(pair=pair, add_special_tokens=special):
            kind = "" if pair is None else "the pair "
            return f"{kind}{input_text}{'' if special else ' without special tokens'}"
        case EncodeWords(pair=pair):
            return f"the {'words' if pair is None else 'pair of word lists'} {input_text}"
        case EncodeWindows(max_length=None):
            return input_text
        case EncodeWindows(max_length=length, stride=stride):
            return f"{input_text} in windows of {length} with stride {stride}"
        case EncodeBatch() if change.subject == "names":
            return "calling the tokenizer"
        case EncodeBatch(pad=pad, truncate=truncate, max_length=length):
            truncation = f" truncated to {length or 'the limit'}" if truncate else ""
            options = " padded" if pad else truncation
            is_output = change.aspect is Aspect.INPUTS and change.subject not in (
                ACTUAL_RAISES,
                EXPECTED_RAISES,
            )
            prefix = f"{escape_text(change.subject)} of " if is_output else ""
            return f"{prefix}the batch {input_text}{options}"
        case Decode(_, skip) | DecodeEach(_, skip):
            return f"decoding {input_text}{' without special tokens' if skip else ''}"
        case Chat(messages, tools):
            roles = ", ".join(str(message.get("role")) for message in messages)
            return f"a chat ({truncate_message(roles, 40)}){' with tools' if tools else ''}"
    return input_text


def _get_excerpt_start(old: Any, new: Any) -> int:
    """Return the start index of excerpts of `old` and `new` that show their difference."""
    if type(old) is not type(new) or not isinstance(old, str | list):
        return 0
    max_length = _MAX_EXCERPT_CHARACTERS if isinstance(old, str) else _MAX_EXCERPT_ITEMS
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    prefix_length = next(differing, min(len(old), len(new)))
    return prefix_length - max_length // 4 if prefix_length > max_length * 3 // 4 else 0


def _format_value(value: Any, start: int = 0) -> str:
    """Format an output or error on one line, with a text or list truncated from index `start`."""
    prefix = "..." if start else ""
    match value:
        case Failure(message=message):
            return f"an error ({truncate_message(message, 160)})"
        case None:
            return "none"
        case str():
            return prefix + quote_text(value[start:], _MAX_EXCERPT_CHARACTERS)
        case {"content": content, "id": token_id}:
            return f"{quote_text(content)} ({token_id})"
        case list() | tuple():
            items = [_format_value(item) for item in value[start : start + _MAX_EXCERPT_ITEMS]]
            suffix = "..." if len(value) > start + _MAX_EXCERPT_ITEMS else ""
            return f"[{', '.join(filter(None, [prefix, *items, suffix]))}]"
    return truncate_message(json.dumps(value), _MAX_EXCERPT_CHARACTERS)
