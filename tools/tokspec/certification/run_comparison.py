"""Compare the outcomes of two runs, and attribute each change to the library or to another cause.

`certify --known-failures`, the pytest plugin and `report --diff` all use this comparison.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from tokspec.certification.report import (
    CHANGE_KINDS,
    CRASH_OUTCOMES,
    IDS,
    NOT_COVERED,
    QUIRKS,
    CaseNames,
    CaseOutcome,
    ChangeKind,
    Implementation,
    NotPassing,
    OutcomeChange,
    SuiteRun,
)
from tokspec.certification.suite_history import (
    CaseKey,
    Fingerprints,
    find_ancestor_fingerprints,
    find_fingerprints,
)
from tokspec.engines.protocol import ENCODING_FIELDS, Runtime

ALL_CASES = "*"  # in `covered`: every case that the group had in that revision of the suite
# The aspects of one case that do not pass.
CaseOutcomes = Mapping[str, CaseOutcome]
# The groups whose texts are chosen by Unicode version or by character category.
_UNICODE_FEATURE_PREFIXES = ("unicode.", "v2.unicode.")
_UNICODE_GROUP_SUFFIX = "/code-points"


@dataclass(frozen=True)
class RunScope:
    """What one run tested. `covered` is None if it ran every case that it claims.

    `suite` is None for a known-failures file of the first release.
    """

    implementation: Implementation
    suite: SuiteRun | None
    covered: CaseNames | None = None

    def has_run_case(self, key: CaseKey) -> bool:
        """Return whether the run selected the case `key`, provided that its suite had the case."""
        group_id, name = key
        return self.covered is None or not {name, ALL_CASES}.isdisjoint(
            self.covered.get(group_id, ())
        )

    @cached_property
    def exact_fingerprints(self) -> Fingerprints | None:
        """The fingerprints of the run's suite, if that is a known revision of the published one."""
        if self.suite is None:
            return find_ancestor_fingerprints(0)
        return find_fingerprints(self.suite.digest)

    @cached_property
    def fingerprints(self) -> Fingerprints | None:
        """The fingerprints of cases that the suite had, or None if `covered` names every case."""
        if self.suite is None or self.exact_fingerprints is not None:
            return self.exact_fingerprints
        if self.covered is not None and [ALL_CASES] not in self.covered.values():
            return None
        return find_ancestor_fingerprints(self.suite.cases)


@dataclass(frozen=True)
class RunComparison:
    """The runs `old` and `new`. `published`: they use revisions of the published suite."""

    old: RunScope
    new: RunScope
    published: bool

    @cached_property
    def is_same_suite(self) -> bool:
        old, new = self.old.suite, self.new.suite
        return old is not None and new is not None and old.digest == new.digest

    def is_same_case(self, key: CaseKey) -> bool:
        """Return whether both suites have the case `key` with the same content, as far as known."""
        if self.is_same_suite or not self.published:
            return True
        known = (run.fingerprints for run in (self.old, self.new))
        fingerprints = {by_key.get(key) for by_key in known if by_key is not None}
        return None not in fingerprints and len(fingerprints) <= 1

    def iter_claim_changes(self, layers: Iterable[str]) -> Iterator[OutcomeChange]:
        """Yield the capabilities, and those of `layers`, that only one of the runs claims."""
        old, new = self.old.implementation, self.new.implementation
        capabilities = dict.fromkeys([*old.capabilities, *new.capabilities])
        for verb, names, before, after in (
            ("offered", list(capabilities), old.capabilities, new.capabilities),
            ("read", sorted(layers), old.layers or new.layers, new.layers),
        ):
            for name in names:
                if name in before and name not in after:
                    kind = self._find_external_cause(None) or "regression"
                    yield OutcomeChange(None, name, verb, f"not {verb}", kind)
                elif name in after and name not in before:
                    kind = "tokspec" if self._is_adapter_extended else "fix"
                    yield OutcomeChange(None, name, f"not {verb}", verb, kind)

    def iter_case_changes(
        self, key: CaseKey, before: CaseOutcomes, after: CaseOutcomes, *, was_claimed: bool
    ) -> Iterator[OutcomeChange]:
        """Yield the aspects in which `after` differs from `before`, for a case that `new` graded.

        `was_claimed`: the old run claimed the layer and the request of the case `key`.
        """
        old, new = self.old.implementation, self.new.implementation
        for aspect in {**before, **after}:
            is_secondary = aspect in ENCODING_FIELDS
            if is_secondary and (aspect not in new.capabilities or _has_main_failure(after)):
                continue  # not graded now, for a reason that is a change of its own
            was_offered = was_claimed and aspect in (IDS, QUIRKS, *old.capabilities)
            known: str = before.get(aspect, "pass")
            now = after.get(aspect, "pass")
            # An infinite loop that allocates ends in either, depending on the machine's speed.
            if known == now or {known, now} == {*CRASH_OUTCOMES}:
                continue
            kind: ChangeKind
            if not self.is_same_case(key):
                kind, known = self._suite_change_kind, before.get(aspect, NOT_COVERED)
            elif aspect in before:
                kind = self._classify_change(key, aspect, known, now)
            elif not was_offered:
                # A crash on loading is graded even for a request that neither run claims.
                is_new_claim = self._has_new_claims and aspect in (IDS, QUIRKS, *new.capabilities)
                kind = "tokspec" if is_new_claim and self._is_adapter_extended else "not_covered"
                known = NOT_COVERED
            elif not (before or self.old.has_run_case(key)):
                kind, known = "not_covered", NOT_COVERED
            else:
                known = NOT_COVERED if is_secondary and _has_main_failure(before) else known
                kind = self._classify_change(key, aspect, known, now)
            is_runtime = kind in ("regression", "fix", "other") and self._is_unicode_change(key)
            yield OutcomeChange("/".join(key), aspect, known, now, kind, is_runtime)

    def iter_removed_case_changes(
        self, key: CaseKey, before: CaseOutcomes
    ) -> Iterator[OutcomeChange]:
        """Yield a change for each aspect in `before` of the case `key`, which `new` lacks."""
        kind: ChangeKind = "tokspec" if self.published and not self.is_same_suite else "other"
        for aspect, outcome in before.items():
            yield OutcomeChange("/".join(key), aspect, outcome, "not in the suite", kind)

    def list_notes(self) -> list[str]:
        """Return a sentence for each difference between the runs other than the library."""
        notes = []
        if runtimes := self._differing_runtimes:
            old, new = map(_format_runtime, runtimes)
            notes.append(f"The runtime changed from {old} to {new}.")
        if not self.is_same_suite:
            notes.append(
                "The suite changed. A case that is new or was edited is never a regression."
                if self.published
                else "The vectors differ, so cases are matched by id alone."
            )
            is_bundled = self.new.implementation.origin in ("release", "environment")
            if self.published and is_bundled and not self._find_external_cause(None):
                notes.append(
                    "The adapter may have changed with it. To rule that out, certify the old "
                    "version of the library again with this tokspec."
                )
        return notes

    def _classify_change(self, key: CaseKey, aspect: str, known: str, now: str) -> ChangeKind:
        """Return the kind of the change from `known` to `now` in a case that both runs graded."""
        if cause := self._find_external_cause(key):
            return cause
        if aspect == QUIRKS and {known, now}.isdisjoint(CRASH_OUTCOMES):
            return "other"  # the output of a quirk case is not required
        if known == "pass":
            return "regression"
        return "fix" if now == "pass" else "other"

    def _find_external_cause(self, key: CaseKey | None) -> ChangeKind | None:
        """Return what changed instead of the library, if both runs installed the same release."""
        old, new = self.old.implementation, self.new.implementation
        is_release = new.origin == "release" and old.origin in ("release", None)
        if not (is_release and old.label == new.label):
            return None
        if self._differing_runtimes and (self.is_same_suite or self._is_unicode_change(key)):
            return "runtime"
        return "tokspec" if self.published and not self.is_same_suite else None

    def _is_unicode_change(self, key: CaseKey | None) -> bool:
        """Return whether the runtimes' Unicode versions differ, and the case `key` tests that."""
        if key is None or self._differing_runtimes is None:
            return False
        old, new = (runtime.unicode_version for runtime in self._differing_runtimes)
        return bool(old and new and old != new) and (
            key[0].startswith(_UNICODE_FEATURE_PREFIXES) or key[0].endswith(_UNICODE_GROUP_SUFFIX)
        )

    @cached_property
    def _differing_runtimes(self) -> tuple[Runtime, Runtime] | None:
        old, new = self.old.implementation.runtime, self.new.implementation.runtime
        return (old, new) if old and new and old != new else None

    @cached_property
    def _has_new_claims(self) -> bool:
        """Whether `new` claims a capability or a layer that `old` does not."""
        old, new = self.old.implementation, self.new.implementation
        return not {*new.capabilities, *new.layers} <= {*old.capabilities, *old.layers}

    @property
    def _is_adapter_extended(self) -> bool:
        """Whether a new claim is attributed to tokspec's own adapter instead of the library."""
        old, new = self.old.implementation, self.new.implementation
        is_bundled = new.origin in ("release", "environment")
        return is_bundled and (old.label == new.label or not self.is_same_suite)

    @property
    def _suite_change_kind(self) -> ChangeKind:
        """The kind for a case that only one suite has. An unknown revision may have had it too."""
        is_exact = self.old.fingerprints is self.old.exact_fingerprints
        return "tokspec" if is_exact else "not_covered"


def index_outcomes(not_passing: NotPassing) -> dict[CaseKey, dict[str, CaseOutcome]]:
    """Return the entries of `not_passing` by case, then by aspect."""
    outcomes: dict[CaseKey, dict[str, CaseOutcome]] = {}
    for aspect, groups in not_passing.items():
        for group_id, by_outcome in groups.items():
            for outcome, names in by_outcome.items():
                for name in names:
                    outcomes.setdefault((group_id, name), {})[aspect] = outcome
    return outcomes


def sort_changes(changes: Iterable[OutcomeChange]) -> list[OutcomeChange]:
    """Return `changes` by kind with regressions first, then claims, ids and other aspects."""
    return sorted(
        changes,
        key=lambda c: (CHANGE_KINDS.index(c.kind), bool(c.case), c.aspect != IDS, c.case or ""),
    )


def _has_main_failure(aspects: Collection[str]) -> bool:
    """Return whether the non-passing `aspects` include the main one, which the others depend on."""
    return any(aspect not in ENCODING_FIELDS for aspect in aspects)


def _format_runtime(runtime: Runtime) -> str:
    unicode = f" (Unicode {runtime.unicode_version})" if runtime.unicode_version else ""
    return f"{runtime.name} {runtime.version}{unicode}"
