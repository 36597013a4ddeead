"""Describe a case from its vector, for a failure of which a report keeps only the outcome."""

import shlex

import msgspec

from tokspec.certification.failed_cases import get_failure_fields
from tokspec.certification.grading import get_main_aspect, grade_reply
from tokspec.certification.report import FailedCase
from tokspec.certification.vectors import Case, VectorGroup
from tokspec.engines.protocol import ENCODING_FIELDS, Failure, HelloResponse
from tokspec.formatting import escape_text
from tokspec.matrix.cells import DisplayStruct, LabeledValue


class CaseView(DisplayStruct, frozen=True):
    """The input and expected output of a case in one aspect. `selection` is for `certify`."""

    facts: list[LabeledValue]
    selection: str


def build_case_view(group: VectorGroup, case: Case, aspect: str) -> CaseView:
    """Return the view of `case`, formatted as a report's failure in `aspect` is."""
    if aspect in ENCODING_FIELDS:
        expected = getattr(case.expected, aspect)
    else:  # the grade of any failure has the expected value
        grades = grade_reply(case, case.expected, Failure("crash", ""), HelloResponse("", ""))
        expected = grades[get_main_aspect(case)].expected
    tokens = case.expected.tokens if expected == case.expected.ids else None
    request = msgspec.to_builtins(case)
    failure = FailedCase(
        case=group.get_case_id(case),
        feature=group.feature,
        aspect=aspect,
        outcome="wrong",
        reason="",
        requirements=[],
        config="",
        request={k: v for k, v in request.items() if k not in ("name", "expected", "control")},
        expected=expected,
        actual=None,
        rerun="",
        expected_tokens=[*tokens] if tokens else None,
    )
    facts = [(label, text) for label, text in get_failure_fields(failure) if text]
    return CaseView(facts, escape_text(shlex.join(["--case", failure.case])))
