"""Report why cases are blocked or unsupported."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from tokspec.certification.excerpts import format_config_excerpt
from tokspec.certification.report import Implementation, UngradedCase
from tokspec.certification.runner import CaseResult
from tokspec.formatting import escape_text, truncate_message

_MAX_LISTED_CASES = 3


def list_first_ungraded(
    results: Iterable[CaseResult], claims: Implementation
) -> list[UngradedCase]:
    """Return the first blocked or unsupported non-quirk case per feature, aspect and outcome."""
    first_cases: dict[tuple[str, str, str], UngradedCase] = {}
    for result in results:
        for entry in _iter_ungraded(result, claims) if result.case.quirk is None else ():
            first_cases.setdefault((entry.feature, entry.aspect, entry.outcome), entry)
    return list(first_cases.values())


def format_ungraded_reasons(results: Iterable[CaseResult], claims: Implementation) -> str:
    """Return text that says, per group, why cases are blocked or unsupported, quirks included."""
    blocks = []
    for group, members in groupby(results, key=lambda result: result.group):
        names: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for result in members:
            for entry in _iter_ungraded(result, claims):
                names[entry.outcome, entry.aspect, entry.reason].append(result.case.name)
        if not names:
            continue
        lines = [f"not graded: {group.id}", f"  config   {format_config_excerpt(group)}"]
        if (control := group.get_control()) and control.cases:
            lines += [f"  control  {format_config_excerpt(control)}"]
        for (outcome, aspect, reason), cases in names.items():
            hidden_count = len(cases) - _MAX_LISTED_CASES
            case_list = ", ".join(cases[:_MAX_LISTED_CASES]) + f" and {hidden_count:,} more" * (
                hidden_count > 0
            )
            lines += [f"  {outcome} in {aspect} ({case_list}): {reason}"]
        blocks.append("\n".join(map(escape_text, lines)))
    return "\n\n".join(blocks)


def _iter_ungraded(result: CaseResult, claims: Implementation) -> Iterator[UngradedCase]:
    """Yield the blocked and unsupported aspects of `result`.

    Aspects outside `claims`, and those that only follow from the main aspect, are skipped.
    """
    if not result.is_claimed_by(claims):
        return
    main = result.main_aspect
    others = [aspect for aspect in result.grades if aspect in claims.capabilities]
    for aspect in others if result.grades[main].outcome == "pass" else [main]:
        grade = result.grades[aspect]
        if grade.outcome in ("blocked", "unsupported"):
            reason = truncate_message(grade.reason)
            yield UngradedCase(result.id, result.group.feature, aspect, grade.outcome, reason)
