"""The data that `validate` reports. The fields are the keys of its JSON output."""

import enum
import posixpath
from typing import TYPE_CHECKING

import msgspec

from tokspec.files.hub_addresses import HUB_PREFIX
from tokspec.files.positions import Excerpt
from tokspec.validation.rule import Severity, Unchecked, Use, Verdict

if TYPE_CHECKING:
    from tokspec.comparison.corpus_statistics import CorpusStatistics


class Evidence(enum.StrEnum):
    """Where a verdict comes from."""

    PREDICTED = "predicted"
    RUN = "run"


class OfferedFix(msgspec.Struct, frozen=True):
    description: str
    safe: bool


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """A diagnostic with its position in the file and its severity for the selected readers."""

    rule: str
    severity: Severity
    file: str
    pointer: str | None
    line: int | None
    column: int | None
    end_column: int | None
    excerpt: Excerpt | None
    message: str
    help: str
    witness: str | None
    count: int
    readers: list[str]
    effects: dict[str, Verdict]
    fix: OfferedFix | None
    uses: list[Use] = []  # for which a note is a warning
    fingerprint: str | None = None  # its identity in a baseline; None without one


def count_notes_by_use(findings: list[Finding]) -> dict[Use, int]:
    """Return for each use the number of notes in `findings` that it would raise to warnings."""
    notes = [finding for finding in findings if finding.severity is Severity.NOTE]
    return {use: sum(use in note.uses for note in notes) for use in Use}


class ReleaseChange(msgspec.Struct, frozen=True):
    """A predicted difference between two releases, in an aspect of behaviour other than ids."""

    aspect: str
    old: str
    new: str
    message: str


class BaseChange(msgspec.Struct, frozen=True):
    """One change from the base model, as `diff` reports it."""

    kind: str
    file: str | None
    subject: str
    message: str


class BaseModelDiff(msgspec.Struct, frozen=True):
    """The base model, and the target's changes relative to it."""

    target: str
    changes: list[BaseChange]


class CorpusReport(msgspec.Struct, frozen=True):
    """Statistics from running the `--texts` corpus through a real library."""

    file: str
    reader: str
    figures: "CorpusStatistics"
    limit: int | None = None
    texts_over_limit: int = 0


class TargetReport(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of a `Result`. With an `error`, the check did not finish."""

    target: str
    valid: bool
    error: str | None = None
    folder: str | None = None  # the directory of the findings' files, in the target's notation
    revision: str | None = None
    sha256: dict[str, str] = {}
    unchecked: list[Unchecked] = []
    readers: dict[str, Verdict] = {}
    evidence: dict[str, Evidence] = {}
    contradicted: dict[str, Verdict] = {}  # the predictions that a run overrode
    library_errors: dict[str, str] = {}
    run_command: str | None = None  # resolves the `unknown` verdicts
    release_changes: list[ReleaseChange] = []
    upgrade_command: str | None = None  # confirms and repairs `release_changes`
    base: BaseModelDiff | None = None
    corpus: CorpusReport | None = None
    oldest_tokenizers: str | None = None
    findings: list[Finding] = []
    notes_by_use: dict[Use, int] = {}  # how many notes each `--use` would raise to warnings
    unreported: list[Finding] = []  # left out by the options, though they decide a verdict
    ignored_rules: list[str] = []  # the ignored rules that have a finding
    baselined: list[Finding] = []  # accepted by the baseline, so they fail no run

    def count(self, severity: str) -> int:
        """Return the number of findings with `severity`."""
        return sum(finding.severity == severity for finding in self.findings)

    def path_of(self, finding: Finding) -> str:
        """Return the path or hub address of the file that `finding` is in."""
        path = f"{self.folder}/{finding.file}".removeprefix("./")
        if not finding.file.startswith("../"):
            return path
        # GitHub matches an annotation to a file by its normalized path.
        prefix = HUB_PREFIX if path.startswith(HUB_PREFIX) else ""
        return prefix + posixpath.normpath(path.removeprefix(prefix))
