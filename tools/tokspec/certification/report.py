"""The result of a certification, as schemas/certify-report/v1.json describes it."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import msgspec
from msgspec.structs import replace

from tokspec import resources
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER, Runtime
from tokspec.errors import TokspecError
from tokspec.readers.reader_id import ReaderId

CaseOutcome = Literal["pass", "wrong", "unsupported", "blocked", "crash", "timeout"]
FeatureStatus = Literal["nonconformant", "blocked", "unsupported", "conformant"]
OUTCOMES: tuple[CaseOutcome, ...] = ("pass", "wrong", "crash", "timeout", "blocked", "unsupported")
FAILING_OUTCOMES: tuple[CaseOutcome, ...] = ("wrong", "crash", "timeout")
CRASH_OUTCOMES: tuple[CaseOutcome, ...] = ("crash", "timeout")
# In display order. The last two are not changes of the library.
ChangeKind = Literal["regression", "fix", "other", "not_covered", "runtime", "tokspec"]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)
# `release`: a bundled adapter, and a library that tokspec installed. `environment`: a bundled
# adapter, and the user's installation of the library. `custom`: the user's adapter or loader.
Origin = Literal["release", "environment", "custom"]

# A grade's aspect is one of these two, or a capability's name.
IDS = "ids"
QUIRKS = "quirks"

# The one feature of the vectors that are recorded from a real tokenizer.
OWN_MODEL = "own_model"
# The feature of a fuzz finding that shows only if the groups before it run in the same process.
EARLIER_LOADS = "state.earlier_loads"

# aspect -> group id -> outcome -> case names
NotPassing = dict[str, dict[str, dict[CaseOutcome, list[str]]]]
# group id -> case names
CaseNames = dict[str, list[str]]
# The known outcome of a case or output that was not graded when the known failures were written.
NOT_COVERED = "not covered"
T = TypeVar("T")


class Implementation(msgspec.Struct, frozen=True):
    """A library under test, with the capabilities and layers that its adapter declares."""

    name: str
    version: str
    capabilities: list[str] = []
    layers: list[str] = []
    origin: Origin | None = None
    runtime: Runtime | None = None

    @property
    def label(self) -> str:
        """The library as NAME@VERSION."""
        return str(ReaderId(self.name, self.version))

    @property
    def is_template_engine(self) -> bool:
        """Whether it only renders chat templates."""
        return self.layers == [CHAT_TEMPLATE_LAYER]


class SuiteRun(msgspec.Struct, frozen=True):
    """Which suite was run, and how much of it."""

    version: str
    digest: str
    cases: int = 0
    cases_run: int = 0


class FeatureResult(msgspec.Struct, frozen=True, omit_defaults=True):
    """`counts` covers core cases, and `reason` is that of the first case that decided `status`.

    A conformant feature passes every case except those that need the unsupported options in `gaps`.
    """

    status: FeatureStatus
    counts: dict[CaseOutcome, int]
    reason: str | None = None
    gaps: list[str] = []


class CapabilityResult(msgspec.Struct, frozen=True):
    features: dict[str, FeatureResult]


class ProfileResult(msgspec.Struct, frozen=True):
    """`unmet` lists the features of the groups that fail in ids, or were not run in full."""

    certified: bool
    capabilities: list[str]
    unmet: list[str]


class QuirkResult(msgspec.Struct, frozen=True):
    """A quirk case passes if it matches any oracle. `follows` counts the matches by oracle."""

    counts: dict[CaseOutcome, int]
    follows: dict[str, int]


class FailedCase(msgspec.Struct, frozen=True, omit_defaults=True):
    """A core case that is wrong, crashes or times out in one aspect.

    If `expected` and `actual` are ids, `expected_tokens` and `actual_tokens` are their token
    strings.
    """

    case: str
    feature: str
    aspect: str
    outcome: CaseOutcome
    reason: str
    requirements: list[str]
    config: str
    request: dict[str, Any]
    expected: Any
    actual: Any
    rerun: str
    expected_tokens: list[str | None] | None = None
    actual_tokens: list[str | None] | None = None


class UngradedCase(msgspec.Struct, frozen=True):
    """A case whose outcome in one aspect is not listed in `CertificationReport.failures`."""

    case: str
    feature: str
    aspect: str
    outcome: CaseOutcome
    reason: str


class OutcomeChange(msgspec.Struct, frozen=True):
    """A difference from an earlier run. `case` is null for a capability or a layer."""

    case: str | None
    aspect: str
    known: str
    now: str
    kind: ChangeKind = "other"
    is_runtime_likely: bool = msgspec.field(default=False, name="runtime_likely")

    def fails_run(self, regressions_only: bool) -> bool:
        """Return whether a run with known failures must fail because of this change."""
        if regressions_only:
            return self.kind == "regression"
        return self.kind not in ("runtime", "tokspec")


class CertificationReport(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1]
    tokspec: str
    implementation: Implementation
    suite: SuiteRun
    profiles: dict[str, ProfileResult]
    features: dict[str, FeatureResult]
    capabilities: dict[str, CapabilityResult]
    quirks: dict[str, QuirkResult]
    failures: list[FailedCase]
    not_passing: NotPassing
    changes: list[OutcomeChange] | None = None
    change_notes: list[str] = []  # how the runtime and the suite differ from the known failures'
    unread: list[str] = []  # features of the layers that the implementation does not read
    unjudged: list[UngradedCase] = []  # the first of each feature, table and outcome
    covered: CaseNames | None = None  # the cases run, of the layers and calls that it claims
    # The crashes and timeouts of quirk cases, of controls, and of cases that a control blocks.
    other_crashes: list[UngradedCase] = []

    def get_tables(self) -> dict[str, dict[str, FeatureResult]]:
        """Return the feature table of `ids`, then that of each capability."""
        return {IDS: self.features} | {
            name: capability.features for name, capability in self.capabilities.items()
        }

    def count_grades(self, *outcomes: CaseOutcome) -> int:
        """Return how many core grades, in all tables, have one of `outcomes`."""
        results = (result for table in self.get_tables().values() for result in table.values())
        return sum(result.counts.get(outcome, 0) for result in results for outcome in outcomes)

    def to_compact(self) -> "CertificationReport":
        """Return a copy to store: one short failure per feature, and only offered capabilities."""
        shortest: dict[tuple[str, str], FailedCase] = {}
        for failure in sorted(self.failures, key=lambda failure: len(repr(failure.request))):
            brief = replace(failure, reason=failure.reason.partition("\n")[0])
            shortest.setdefault((failure.feature, failure.aspect), brief)
        offered = self.implementation.capabilities
        return replace(
            self,
            unjudged=[],
            covered=None,
            other_crashes=[],
            failures=[shortest[key] for key in sorted(shortest)],
            capabilities={name: t for name, t in self.capabilities.items() if name in offered},
        )


def compute_feature_status(counts: Mapping[CaseOutcome, int]) -> FeatureStatus:
    """Return a feature's status from its case `counts`: the worst outcome decides."""
    if any(counts.get(outcome) for outcome in FAILING_OUTCOMES):
        return "nonconformant"
    if counts.get("blocked"):
        return "blocked"
    return "unsupported" if counts.get("unsupported") else "conformant"


def read_report(path: Path) -> CertificationReport:
    return read_document(path, CertificationReport, "certification report")


def find_report(source: str) -> CertificationReport:
    """Return the report in the file `source`, or else the recorded one of that NAME@VERSION."""
    recorded = {path.stem: path for path in sorted(resources.RESULTS.glob("*.json"))}
    if Path(source).exists():
        return read_report(Path(source))
    if source not in recorded:
        raise TokspecError(f"{source} is not a file or a recorded result: {', '.join(recorded)}")
    return read_report(recorded[source])


def load_recorded_reports() -> list[CertificationReport]:
    """Return the reports that are bundled with tokspec."""
    paths = sorted(resources.RESULTS.glob("*.json"))
    return [_read_unmodified_report(path, path.stat().st_mtime_ns) for path in paths]


@functools.cache
def _read_unmodified_report(path: Path, _modified_ns: int) -> CertificationReport:
    """Read `path` once for each modification time: the record scripts rewrite the files."""
    return read_report(path)


def read_document(path: Path, document_type: type[T], noun: str) -> T:
    """Parse the JSON file `path` as `document_type`. `noun` names the format in the error."""
    try:
        # json, unlike msgspec, reads the lone surrogates that a wrong output may contain.
        return msgspec.convert(json.loads(path.read_bytes()), document_type)
    except (ValueError, RecursionError) as error:
        raise TokspecError(f"{path} is not a version 1 {noun}: {error}") from None


def write_document(path: Path, document: msgspec.Struct) -> None:
    """Write JSON with a line for each feature, failure and group, so that diffs are readable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = [
        f" {json.dumps(key)}: {_format_multiline_json(value, _MULTILINE_DEPTHS.get(key, 0), ' ')}"
        for key, value in msgspec.to_builtins(document).items()
    ]
    path.write_bytes(("{\n" + ",\n".join(fields) + "\n}\n").encode("ascii"))


_MULTILINE_DEPTHS = {
    "profiles": 1,
    "features": 1,
    "capabilities": 3,
    "quirks": 1,
    "failures": 1,
    "not_passing": 2,
    "changes": 1,
    "unjudged": 1,
    "other_crashes": 1,
    "covered": 1,
}


def _format_multiline_json(value: Any, levels: int, indent: str) -> str:
    """Return `value` as JSON, with one line per item in its outer `levels`."""
    if not levels or not value:
        return json.dumps(value)
    inner = indent + " "
    if isinstance(value, list):
        lines = [inner + _format_multiline_json(item, levels - 1, inner) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    lines = [
        f"{inner}{json.dumps(k)}: {_format_multiline_json(v, levels - 1, inner)}"
        for k, v in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
