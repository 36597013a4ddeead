"""Grade a reply against a case's expected output, separately for each aspect."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tokspec.certification.recording import (
    extract_response_outputs,
    has_result,
    to_case,
    to_expected_output,
)
from tokspec.certification.report import FAILING_OUTCOMES, IDS, CaseOutcome
from tokspec.certification.vectors import (
    BatchCase,
    Case,
    ChatCase,
    DecodeCase,
    DescribeCase,
    EncodeCase,
    ExpectedOutput,
    IdToTokenCase,
    LoadCase,
    SizeCase,
    StreamCase,
    TokenToIdCase,
    WordsCase,
)
from tokspec.comparison.comparator import Search
from tokspec.comparison.structure.messages import find_first_difference
from tokspec.engines.protocol import ENCODING_FIELDS, Failure, HelloResponse
from tokspec.engines.requests import AnyRequest, Reply
from tokspec.formatting import quote_text


class Grade(msgspec.Struct, frozen=True, omit_defaults=True):
    """The outcome of one case in one aspect: token ids, or a capability such as offsets."""

    outcome: CaseOutcome
    reason: str = ""
    expected: Any = None
    actual: Any = None
    switch: str = ""  # of an unsupported case: the option that the library does not support
    # Of a blocked or unsupported case: the crash or timeout that `outcome` does not show.
    masked: "Grade | None" = None


@dataclass(frozen=True)
class FailedAspect:
    """An aspect that does not pass. Equality ignores the expected and actual values."""

    aspect: str
    outcome: CaseOutcome
    grade: Grade = field(compare=False)


# The case's main aspect comes first.
Grades = dict[str, Grade]
PASS = Grade("pass")
_MAX_ITEM_LENGTH = 80
_ASPECTS: dict[type[Case], str] = {
    DecodeCase: "decode",
    ChatCase: "chat",
    StreamCase: "stream",
    BatchCase: "batches",
    WordsCase: "words",
    TokenToIdCase: "token_to_id",
    IdToTokenCase: "id_to_token",
    SizeCase: "vocab_size",
    DescribeCase: "describe",
}
# The outputs that count in a case's main aspect, in order, with the name of one item of each.
_MAIN_OUTPUTS = {
    "text": "character",
    "ids": "token",
    "assistant_mask": "assistant mask of token",
    "batch_ids": "row",
    "batch_attention_mask": "attention mask of row",
    "batch_type_ids": "type ids of row",
    "found": "entry",
    "size": "size",
    "settings": "setting",
}
_REQUIRED_OUTPUTS = ("batch_ids", "assistant_mask", "settings")
_ID_BASED_ASPECTS = ("pairs", "length_limits", "split_special_tokens", "batches", "words")


def get_main_aspect(case: Case) -> str:
    """Return the report table that `case` counts in: `ids`, or the capability it needs.

    Only single texts and load errors count in `ids`.
    """
    match case:
        case ChatCase(assistant_mask=True):
            return "assistant_mask"
        case EncodeCase(split_special_tokens=True):
            return "split_special_tokens"
        case EncodeCase() if case.truncate or case.pad:
            return "length_limits"
        case EncodeCase() if case.pair is not None:
            return "pairs"
    return _ASPECTS.get(type(case), IDS)


def grade_reply(case: Case, expected: ExpectedOutput, reply: Reply, hello: HelloResponse) -> Grades:
    """Compare the adapter's `reply` with `expected`, and return a grade per aspect.

    The main aspect of `case` comes first, then each output (offsets, ...) that `expected` has.
    """
    aspect, main = get_main_aspect(case), _grade_main_aspect(case, expected, reply)
    grades = {aspect: main}
    if aspect != IDS and not hello.has_capability(aspect):
        return grades  # an unsupported call must not affect the output grades of supported calls
    for output in ENCODING_FIELDS:
        if (expected_value := getattr(expected, output)) is None:
            continue
        if not hello.has_capability(output):
            grades[output] = Grade("unsupported")
        elif main.outcome == "unsupported":
            grades[output] = Grade("unsupported", main.reason, switch=main.switch)
        elif isinstance(reply, Failure) or main.outcome != "pass":
            grades[output] = Grade("blocked", "the ids are not right")
        elif (actual_value := getattr(reply.value, output)) is None:
            grades[output] = Grade("unsupported", f"the reply has no usable {output}")
        else:
            noun = "window" if output == "overflow" else "token"
            grades[output] = _compare_output(
                noun, expected_value, actual_value, expected.tokens if noun == "token" else None
            )
    return grades


def find_disputed_outputs(oracle_outputs: Mapping[str, ExpectedOutput]) -> set[str]:
    """Return the output names on which the oracles differ, ignoring missing outputs."""
    return {
        output
        for left, right in combinations(map(asdict, oracle_outputs.values()), 2)
        for output in left
        if left[output] != right[output] and None not in (left[output], right[output])
    }


def drop_disputed_tokens(oracle_outputs: dict[str, ExpectedOutput]) -> dict[str, ExpectedOutput]:
    """Return `oracle_outputs`, without `tokens` if the oracles differ in token strings alone."""
    if find_disputed_outputs(oracle_outputs) != {"tokens"}:
        return oracle_outputs
    return {name: replace(output, tokens=None) for name, output in oracle_outputs.items()}


def create_grading_search(
    requests: Iterable[AnyRequest],
    hello: HelloResponse,
    *,
    keep: Callable[[FailedAspect], bool] = lambda _: True,
    max_per_mismatch: int = 1,
    max_shrink_attempts: int = 0,
) -> Search[FailedAspect]:
    """Return a search that grades the adapter of `hello` against an oracle's replies.

    A request that the oracle declines or panics on is skipped. `keep` filters the mismatches.
    """

    def find_mismatches(request: Any, oracle_reply: Reply, reply: Reply) -> Iterator[FailedAspect]:
        """Yield the aspects in which `reply` fails against `oracle_reply`, if `keep`
        accepts them.
        """
        expected = to_expected_output(oracle_reply) or ExpectedOutput()
        grades = grade_reply(to_case(request, "", expected), expected, reply, hello)
        failed = (FailedAspect(aspect, g.outcome, g) for aspect, g in grades.items() if g != PASS)
        return filter(keep, failed)

    return Search(
        requests,
        find_mismatches,
        max_per_mismatch=max_per_mismatch,
        max_shrink_attempts=max_shrink_attempts,
        is_binding=has_result,
    )


def apply_control_grades(case: Case, grades: Grades, control: Grades) -> Grades:
    """Return `grades` with each aspect that does not pass in `control` marked as blocked.

    `control` grades the same request with the tested feature disabled. If that fails, the case
    proves nothing about the feature.
    """
    main = get_main_aspect(case)
    subject = "its control (the fixed files)" if isinstance(case, LoadCase) else "its control"

    def get_grade(aspect: str) -> Grade:
        """Return the case's grade in `aspect`, or blocked or unsupported if its control fails."""
        failed = next((g for g in (control[main], control.get(aspect, PASS)) if g != PASS), None)
        declined = grades[aspect].outcome == "unsupported" and not isinstance(case, LoadCase)
        if failed is None or declined:
            return grades[aspect]
        if failed.switch:
            return Grade("unsupported", failed.reason, switch=failed.switch)
        return Grade("blocked", f"{subject} does not pass: {failed.reason}")

    return {aspect: get_grade(aspect) for aspect in grades}


def find_control_failures(controls: Mapping[str, Grades]) -> dict[str, str]:
    """Return the first failure reason for each aspect in which a case of `controls` is wrong."""
    reasons: dict[str, str] = {}
    for name, grades in controls.items():
        for aspect, aspect_grade in grades.items():
            if aspect_grade.outcome == "wrong":
                reasons.setdefault(
                    aspect, f"its control is wrong on the case {name}: {aspect_grade.reason}"
                )
    if IDS in reasons:
        reasons = dict.fromkeys(_ID_BASED_ASPECTS, reasons[IDS]) | reasons
    return reasons


def apply_control_failures(control_failures: Mapping[str, str], grades: Grades) -> Grades:
    """Mark each failing aspect of `grades` as blocked if it is in `control_failures`.

    A library that mishandles the host model still passes some controls by chance, so a failure on
    those texts cannot be attributed to the feature.
    """
    return {
        aspect: Grade("blocked", control_failures[aspect])
        if aspect in control_failures and aspect_grade.outcome in FAILING_OUTCOMES
        else aspect_grade
        for aspect, aspect_grade in grades.items()
    }


def _grade_main_aspect(case: Case, expected: ExpectedOutput, reply: Reply) -> Grade:
    """Grade the primary output of `reply` (ids, text or an error) against `expected`."""
    required = _get_main_outputs(expected, case)
    expected_value = "an error" if expected.error else next(iter(required.values()), None)
    if isinstance(reply, Failure):
        if reply.is_invalid_result:
            return Grade("wrong", reply.message, expected_value)
        if reply.kind != "error":
            option = reply.unsupported_option if reply.kind == "unsupported" else ""
            return Grade(reply.kind, reply.message, expected_value, switch=option)
        if expected.error:
            return PASS
        if isinstance(case, LoadCase):
            return Grade(
                "unsupported",
                f"refused the files: {reply.message}",
                switch=reply.unsupported_option,
            )
        return Grade("wrong", f"raised: {reply.message}", expected_value)
    outputs = _get_main_outputs(reply.value, case)
    if expected.error:
        reason = "loaded files that must be refused" if isinstance(case, LoadCase) else None
        actual = next(iter(outputs.values()), None)
        return Grade("wrong", reason or "answered where it must raise", expected_value, actual)
    if missing := [o for o in _REQUIRED_OUTPUTS if o in required and o not in outputs]:
        output = case.setting if isinstance(case, DescribeCase) else missing[0].replace("_", " ")
        return Grade("unsupported", f"the reply has no {output}", expected_value)
    compared = (
        _compare_output(_MAIN_OUTPUTS[output], value, outputs[output], expected.tokens)
        for output, value in required.items()
        if output in outputs
    )
    return next((aspect_grade for aspect_grade in compared if aspect_grade != PASS), PASS)


def _get_main_outputs(response: Any, case: Case) -> dict[str, Any]:
    """Return the `_MAIN_OUTPUTS` fields (text, ids, ...) that are set in `response`, by name."""
    outputs = extract_response_outputs(response, case)
    return {name: outputs[name] for name in _MAIN_OUTPUTS if outputs.get(name) is not None}


def _compare_output(noun: str, expected: Any, actual: Any, tokens: list[str] | None) -> Grade:
    """Return PASS if `actual` equals `expected`, or else a grade with the first difference.

    `noun` names one item in the message, and `tokens` are the expected token strings.
    """
    if expected == actual:
        return PASS
    if not (isinstance(expected, str | list) and isinstance(actual, str | list)):
        expected_text, actual_text = (
            _format_item(value, escaped=False) for value in (expected, actual)
        )
        return Grade(
            "wrong", f"{noun}: expected {expected_text}, got {actual_text}", expected, actual
        )
    index = find_first_difference(expected, actual)
    items = [sequence[index] if index < len(sequence) else None for sequence in (expected, actual)]
    expected_text, actual_text = (_format_item(item, _are_confusable(*items)) for item in items)
    if tokens and index < len(tokens) and tokens is not expected:
        expected_text += f" for {quote_text(tokens[index])}"
    return Grade(
        "wrong", f"{noun} {index}: expected {expected_text}, got {actual_text}", expected, actual
    )


def _format_item(item: Any, escaped: bool) -> str:
    """Return one output `item` for a mismatch message. `escaped` forces ASCII escapes."""
    if item is None:
        return "nothing"
    if isinstance(item, str) and not escaped:
        return quote_text(item)
    return json.dumps(item)[:_MAX_ITEM_LENGTH]


def _are_confusable(first: Any, second: Any) -> bool:
    """Return whether one text starts with the other after NFKD, as é does with e."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return False
    shorter, longer = sorted((unicodedata.normalize("NFKD", s) for s in (first, second)), key=len)
    return longer.startswith(shorter)
