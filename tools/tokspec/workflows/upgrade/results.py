"""The result of `upgrade` for one target, and the JSON report of a run."""

from collections.abc import Iterable
from typing import Any

from tokspec.results import CommandResult
from tokspec.workflows.upgrade.formatters import iter_text_lines
from tokspec.workflows.upgrade.report import RepairStatus, TargetReport, UpgradeVerdict

REPORT_VERSION = 1


class UpgradeResult(TargetReport, CommandResult, frozen=True):
    """One target. With an `error`, its check did not finish or its repair was not written."""

    def get_error(self) -> str | None:
        is_unknown = self.verdict is UpgradeVerdict.UNKNOWN
        return self.error or (self.repair.reason if is_unknown else None)

    def has_failed(self) -> bool:
        """Return whether a repair is needed and was not written, or is impossible."""
        return self.repair.status not in (RepairStatus.NOT_NEEDED, RepairStatus.WRITTEN)

    def format_text(self) -> str:
        return "\n".join(iter_text_lines(self))


def build_json_report(old: str, results: Iterable[UpgradeResult]) -> dict[str, Any]:
    targets = [result.to_dict() for result in results]
    return {"version": REPORT_VERSION, "from": old, "targets": targets}
