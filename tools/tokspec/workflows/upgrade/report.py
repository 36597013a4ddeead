"""The data of a result. The fields are the keys of the JSON output."""

import enum
from typing import Any

import msgspec

from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.impact import Impact
from tokspec.engines.session import LoadOptions

LOADING = "loading"  # the `subject` of a load error


class UpgradeVerdict(enum.StrEnum):
    SAME = "same"
    CHANGES = "changes"
    BREAKS = "breaks"
    UNKNOWN = "unknown"


class RepairStatus(enum.StrEnum):
    NOT_NEEDED = "not-needed"
    AVAILABLE = "available"
    WRITTEN = "written"
    IMPOSSIBLE = "impossible"


class BehaviorChange(msgspec.Struct, frozen=True, kw_only=True):
    reader: str
    aspect: Aspect
    subject: str
    input: Any
    old: Any  # {"error": message} for a side that raises
    new: Any
    follows: Aspect | None
    message: str
    consequence: str
    rule: str | None = None
    cause: str | None = None
    impact: Impact | None = None

    @property
    def heading(self) -> str:
        """The label of the change in reports: "loading" for a load error, else its aspect."""
        return LOADING if self.subject == LOADING else self.aspect


class ReaderResult(msgspec.Struct, frozen=True):
    verdict: UpgradeVerdict
    changes: list[BehaviorChange] = []
    accepted: list[BehaviorChange] = []  # in aspects that the user ignores
    reason: str | None = None  # why it is unknown


class RepairReport(msgspec.Struct, frozen=True):
    status: RepairStatus
    edits: list[str] = []
    remaining: list[BehaviorChange] = []
    accepted: list[BehaviorChange] = []
    reason: str | None = None  # why it is impossible
    caution: str | None = None  # such as that the class changes
    folder: str | None = None  # where it was written
    # What `edits` would change in a library that no named release belongs to.
    side_effects: list[BehaviorChange] = []


class TargetReport(msgspec.Struct, frozen=True):
    """One target. With an `error`, its check did not finish or its repair was not written."""

    target: str
    readers: dict[str, ReaderResult]
    repair: RepairReport
    error: str | None = None
    backups: list[str] = []  # of files that an interrupted run had replaced
    loaded_with: LoadOptions | None = None

    @property
    def verdict(self) -> UpgradeVerdict:
        """The worst verdict of all readers, before any repair."""
        return max((r.verdict for r in self.readers.values()), key=list(UpgradeVerdict).index)
