"""The summary table: the number of targets by release, verdict and cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokspec.formatting import escape_text, format_count
from tokspec.workflows.upgrade.report import (
    LOADING,
    BehaviorChange,
    RepairStatus,
    TargetReport,
    UpgradeVerdict,
)

HEADINGS = ("Release", "Verdict", "Aspect", "Cause", "Targets", "Repairable")
_REPAIRABLE = (RepairStatus.AVAILABLE, RepairStatus.WRITTEN)


@dataclass(frozen=True)
class CauseGroup:
    """The targets that share a cause. A target with several causes is in several groups."""

    reader: str
    verdict: UpgradeVerdict
    aspect: str
    cause: str
    results: list[TargetReport]

    @property
    def cells(self) -> tuple[str, ...]:
        """The values of this group's row in the summary table, in the order of HEADINGS."""
        repairable = str(sum(result.repair.status in _REPAIRABLE for result in self.results))
        needs_repair = self.verdict in (UpgradeVerdict.CHANGES, UpgradeVerdict.BREAKS)
        count = str(len(self.results))
        return self.reader, self.verdict, self.aspect, self.cause, count, repairable * needs_repair


def group_by_cause(results: Sequence[TargetReport]) -> list[CauseGroup]:
    """Return the models in `results` grouped by release, verdict, aspect and cause."""
    members = defaultdict[tuple[str, UpgradeVerdict, str, str], list[TargetReport]](list)
    for result in results:
        for reader, reader_result in result.readers.items():
            causes = [
                _summarize_cause(change) for change in reader_result.changes if not change.follows
            ]
            for cause in dict.fromkeys(
                causes or [("", _summarize_reason(reader_result.reason, result))]
            ):
                members[(reader, reader_result.verdict, *cause)].append(result)
    cause_groups = [CauseGroup(*key, members[key]) for key in members]
    return sorted(
        cause_groups,
        key=lambda g: (g.reader, list(UpgradeVerdict).index(g.verdict), -len(g.results)),
    )


def iter_summary_lines(results: Sequence[TargetReport]) -> Iterator[str]:
    rows = [HEADINGS, *(tuple(map(escape_text, group.cells)) for group in group_by_cause(results))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    yield ""
    yield format_totals(results)


def format_totals(results: Sequence[TargetReport]) -> str:
    """Return one line that counts the models in `results` by verdict and by repair status."""
    verdicts = Counter(result.verdict for result in results)
    labels = dict(zip(UpgradeVerdict, ("the same", "changed", "broken", "unknown"), strict=True))
    line = ", ".join(f"{verdicts[verdict]} {label}" for verdict, label in labels.items())
    affected = [r for r in results if r.verdict in (UpgradeVerdict.CHANGES, UpgradeVerdict.BREAKS)]
    statuses = Counter(result.repair.status for result in affected)
    repairs = ", ".join(f"{statuses[s]} {s}" for s in RepairStatus if statuses[s])
    return f"{format_count(len(results), 'target')}: {line}." + f" Repairs: {repairs}." * bool(
        repairs
    )


def _summarize_cause(change: BehaviorChange) -> tuple[str, str]:
    """Return the Aspect and Cause cells of the summary table for `change`."""
    aspect = change.heading
    if change.rule:
        return aspect, change.rule
    if change.subject == "names":
        gained, lost = sorted({*change.new} - {*change.old}), sorted({*change.old} - {*change.new})
        return aspect, ", ".join([*(f"no {n}" for n in lost), *(f"adds {n}" for n in gained)])
    if change.cause and change.input is not None:
        return aspect, re.split(r"[:.] ", change.cause)[0]
    is_setting = change.input is None and change.subject != LOADING
    return aspect, f"different {change.subject}" if is_setting else "unknown cause"


def _summarize_reason(reason: str | None, result: TargetReport) -> str:
    """Return the Cause cell for a model without changes: a short form of `reason`, or ""."""
    return "cannot be read" if reason and result.error else (reason or "").partition(": ")[0]
