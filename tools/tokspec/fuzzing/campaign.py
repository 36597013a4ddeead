"""Run generated configs through an implementation and an oracle, and record the differences."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from tokspec.certification.report import EARLIER_LOADS
from tokspec.comparison.features import get_used_features
from tokspec.engines.engine import IncompleteRequestError
from tokspec.fuzzing.comparer import LOAD, FuzzComparer, FuzzDifference, MismatchSignature
from tokspec.fuzzing.findings import FindingStore
from tokspec.fuzzing.known_features import KnownFailingFeatures
from tokspec.fuzzing.probes import FuzzProbe, build_probes
from tokspec.fuzzing.root_causes import RootCause, collect_difference_traits
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.shrinking import (
    DifferenceShrinker,
    reproduce_after_loads,
    reproduce_on_fresh_load,
)
from tokspec.fuzzing.simplifications import (
    collect_side_file_traits,
    collect_traits,
    has_vocabulary_files,
    iter_side_file_removals,
    remove_trait,
)
from tokspec.tokenizer import parse_exactly

# A library may reject a feature only in combination with others, so a feature is avoided only
# after this many load errors.
_MAX_LOAD_ERRORS = 5
# An input that a quirk covers may also trigger a bug, so the first few are shrunk too.
_MAX_SHRUNK_PER_QUIRK = 3
_MAX_ROUNDS = 12

FuzzConfig = tuple[Json, Json]  # tokenizer.json and its side files


@dataclass
class Campaign:
    """The state of one fuzzing run: findings, tolerated differences and coverage counts."""

    comparer: FuzzComparer
    findings: FindingStore
    known_features: KnownFailingFeatures
    fail_on_quirks: bool = False
    unsupported: dict[RootCause, str] = field(default_factory=dict)  # with the library's reason
    # shrunk examples by quirk
    quirks: dict[str, list[FuzzDifference]] = field(default_factory=dict)
    unconfirmed: list[FuzzDifference] = field(default_factory=list)
    # The first crash or timeout that the known failures do not cover, confirmed or not.
    unlisted_crash: FuzzDifference | None = None
    # how many configs showed each cause
    cause_counts: Counter[RootCause] = field(default_factory=Counter)
    reached_features: set[str] = field(default_factory=set)
    generated_count: int = 0
    compared_config_count: int = 0
    shrinker_type: ClassVar[type[DifferenceShrinker]] = DifferenceShrinker
    _loadable_causes: set[RootCause] = field(default_factory=set)

    @property
    def has_leaked_state(self) -> bool:
        """Whether the implementation's output depends on the tokenizers that it loaded earlier.

        If so, no later difference can be attributed to a config.
        """
        return any(EARLIER_LOADS in cause.trait_names for cause in self.findings.by_cause)

    def run_sample(self, sample: Sample) -> None:
        """Compare the engines on `sample`, and update the counts."""
        self.generated_count += 1
        compared = self.comparer.compared_count
        self._compare_sample(sample)
        self.compared_config_count += self.comparer.compared_count > compared
        self.collect_crashes()

    def _compare_sample(self, sample: Sample) -> None:
        """Compare the engines on `sample`.

        One bug can mask others, so the cause of each difference is removed and the comparison
        repeated.
        """
        config = self._remove_avoided_features(sample.split_files())
        probes = build_probes(sample)
        ignored: set[MismatchSignature | FuzzProbe] = set()
        for _ in range(_MAX_ROUNDS):
            difference = config and self._find_next_difference(config, probes, ignored)
            if not config or not difference:
                break
            if (cause := self._find_root_cause(difference)) is None:
                if difference.aspect == LOAD:
                    break
                ignored.add(difference.probe)
                continue
            self.cause_counts[cause] += 1
            if simplified := _remove_config_trait(config, cause.trait_names):
                config = simplified
            elif (
                self.has_leaked_state
                or difference.aspect == LOAD
                or cause.signature.outcome == "timeout"
            ):
                break
            else:
                ignored.add(difference.signature)

    def collect_crashes(self) -> None:
        """Drain the comparer's crashes, and keep the first that is not a known failure."""
        for crash in self.comparer.crashes:
            if self.unlisted_crash is None and not self.known_features.covers_traits(
                crash.aspect, collect_difference_traits(crash)
            ):
                self.unlisted_crash = crash
        self.comparer.crashes.clear()

    def _find_next_difference(
        self,
        config: FuzzConfig,
        probes: list[FuzzProbe],
        ignored: set[MismatchSignature | FuzzProbe],
    ) -> FuzzDifference | None:
        """Return the first difference on `probes`, or None, and record the features reached.

        Skip those in `ignored`, and those allowed by a quirk that has enough examples.
        """
        compared = self.comparer.compared_count
        differences = (
            candidate
            for candidate in self.comparer.iter_differences(*config, probes, update_counts=True)
            if ignored.isdisjoint((candidate.signature, candidate.probe))
            and not self._has_enough_examples(candidate)
        )
        difference = next(differences, None)
        if self.comparer.compared_count > compared:
            self.reached_features |= get_used_features(
                parse_exactly(config[0])
            ) | collect_side_file_traits(config[1])
            self._loadable_causes.update(_filter_present_causes(self.cause_counts, config))
        return difference

    def _has_enough_examples(self, difference: FuzzDifference) -> bool:
        """Return whether a quirk allows `difference`, and no more of its examples are shrunk."""
        examples = self.quirks.get(self._find_allowing_quirk(difference) or "", ())
        return len(examples) >= _MAX_SHRUNK_PER_QUIRK

    def _find_allowing_quirk(self, difference: FuzzDifference) -> str | None:
        """Return the id of the quirk that allows `difference`. None with `fail_on_quirks`."""
        return None if self.fail_on_quirks else self.comparer.find_quirk(difference)

    def _remove_avoided_features(self, config: FuzzConfig) -> FuzzConfig | None:
        """Return `config` without the features that never load, time out or are known to give wrong
        ids.
        """
        for trait in self.known_features.filter_failing(_collect_config_traits(config)):
            config = _remove_config_trait(config, (trait,)) or config
        for cause in _filter_present_causes(filter(self._should_avoid, self.cause_counts), config):
            if simplified := _remove_config_trait(config, cause.trait_names):
                config = simplified
            elif _filter_present_causes([cause], config):
                return None
        return config

    def _should_avoid(self, cause: RootCause) -> bool:
        """Return whether to remove the features of `cause` from later generated configs.

        True if they never load, or if they time out and are more than just the model type.
        """
        if cause.signature.aspect == LOAD:
            return (
                self.cause_counts[cause] >= _MAX_LOAD_ERRORS and cause not in self._loadable_causes
            )
        return cause.signature.outcome == "timeout" and not cause.is_model_only

    def _find_root_cause(self, difference: FuzzDifference) -> RootCause | None:
        """Return the root cause of `difference`, or None if a quirk allows it or it does not
        reproduce.
        """
        present = collect_difference_traits(difference)
        for cause in self.cause_counts:
            if cause.explains(difference.signature, present):
                return cause
        if difference.signature.outcome != "unsupported":
            return self._shrink_and_confirm(difference)
        shrinker = self.shrinker_type(self.comparer, difference)
        shrinker.shrink_pipeline()
        cause = RootCause.from_difference(shrinker.best)
        self.unsupported.setdefault(cause, shrinker.best.grade.reason)
        return cause

    def _shrink_and_confirm(self, difference: FuzzDifference) -> RootCause | None:
        """Shrink `difference` in the current process, confirm it in a new one, and return its root
        cause.
        """
        loads = list(self.comparer.history)[:-1]
        if reproduced := reproduce_on_fresh_load(self.comparer, difference):
            if reproduced.earlier_requests and not self._is_new(
                RootCause.from_difference(reproduced)
            ):
                return RootCause.from_difference(reproduced)
            reproduced = self._shrink_difference(reproduced)
            if quirk := self._find_allowing_quirk(reproduced):
                self.quirks.setdefault(quirk, []).append(reproduced)
                return None
            if not self._is_new(RootCause.from_difference(reproduced)):
                return RootCause.from_difference(reproduced)
            reproduced = reproduce_on_fresh_load(self.comparer, reproduced, new_process=True)
        reproduced = (
            reproduced
            or reproduce_on_fresh_load(self.comparer, difference, new_process=True)
            or reproduce_after_loads(self.comparer, difference, loads)
        )
        if reproduced is None:
            self.unconfirmed.append(difference)
            return None
        if self._find_allowing_quirk(reproduced):
            return None
        self._save_if_new(reproduced)
        return RootCause.from_difference(reproduced)

    def _shrink_difference(self, difference: FuzzDifference) -> FuzzDifference:
        """Return `difference` shrunk. A draft is on disk meanwhile, so that an interrupt loses
        nothing.
        """
        shrinker = self.shrinker_type(self.comparer, difference)
        try:
            with self.findings.save_draft(
                None if self._find_allowing_quirk(difference) else difference
            ):
                shrinker.shrink_pipeline()
                if self._is_new(RootCause.from_difference(shrinker.best)):
                    shrinker.shrink_details()
        except IncompleteRequestError:
            raise
        except BaseException:
            if not self._find_allowing_quirk(shrinker.best):
                self._save_if_new(shrinker.best)
            raise
        return shrinker.best

    def _is_new(self, cause: RootCause) -> bool:
        """Return whether neither a saved finding nor a known failure covers `cause`."""
        return not self.findings.covers(cause) and not self.known_features.covers(cause)

    def _save_if_new(self, difference: FuzzDifference) -> None:
        """Save `difference` as a finding, unless its root cause is already saved or known."""
        if self._is_new(RootCause.from_difference(difference)):
            self.findings.add(difference, self.comparer.find_quirk(difference))


def _collect_config_traits(config: FuzzConfig) -> frozenset[str]:
    """Return the names of the features that tokenizer.json and its side files use."""
    return collect_traits(config[0]) | collect_side_file_traits(config[1])


def _remove_config_trait(config: FuzzConfig, trait_names: tuple[str, ...]) -> FuzzConfig | None:
    """Return `config` without one of the features `trait_names`, or None if none is removable."""
    document, side_files = config
    if remaining_files := next(
        (files for name, files in iter_side_file_removals(side_files) if name in trait_names), None
    ):
        return document, remaining_files
    simplified = None if has_vocabulary_files(side_files) else remove_trait(document, trait_names)
    return (simplified, side_files) if simplified else None


def _filter_present_causes(causes: Iterable[RootCause], config: FuzzConfig) -> list[RootCause]:
    """Return the `causes` whose features all occur in `config`."""
    candidates = list(causes)
    config_traits = _collect_config_traits(config) if candidates else frozenset()
    return [cause for cause in candidates if config_traits.issuperset(cause.trait_names)]
