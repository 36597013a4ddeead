"""Profiles: the groups that a family of models needs, from conformance/profiles.json."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal

import msgspec
from msgspec.structs import replace

from tokspec import resources
from tokspec.certification.report import IDS, ProfileResult
from tokspec.certification.runner import CaseResult
from tokspec.certification.vectors import Layer, VectorGroup
from tokspec.engines.protocol import CAPABILITIES, CHAT_TEMPLATE_LAYER
from tokspec.errors import TokspecError
from tokspec.formatting import quote_text

Globs = tuple[str, ...]
# By group id and aspect, whether every core case passes.
PassedAspects = Mapping[str, Mapping[str, bool]]


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A profile requires the groups that match `groups` and test one of its `features`."""

    description: str
    layer: Layer
    features: Globs
    groups: Globs = ("*",)

    @property
    def deciding_aspects(self) -> tuple[str, ...]:
        """The tables that a certificate needs. A template engine gives text instead of ids."""
        return (IDS, "chat") if self.layer == CHAT_TEMPLATE_LAYER else (IDS,)

    def uses_feature(self, feature: str) -> bool:
        """Return whether `feature` matches one of the profile's feature globs."""
        return _matches_any(feature, self.features)

    def requires_group(self, group: VectorGroup) -> bool:
        """Return whether an implementation must pass `group` to be certified for this profile."""
        return self._matches_group(group) and self.uses_feature(group.feature)

    def includes_group(self, group: VectorGroup) -> bool:
        """Return whether `group` is required, or tests one of the optional settings."""
        is_optional = any(
            _matches_any(group.id, globs) for globs in get_optional_settings().values()
        )
        return self.requires_group(group) or (is_optional and self._matches_group(group))

    def list_optional_groups(self, groups: Sequence[VectorGroup]) -> dict[str, list[VectorGroup]]:
        """Return, for each optional setting, those of `groups` that test it in this profile."""
        return {
            name: [g for g in groups if _matches_any(g.id, globs) and self.includes_group(g)]
            for name, globs in get_optional_settings().items()
        }

    def get_required_features(self, groups: Iterable[VectorGroup]) -> set[str]:
        return {group.feature for group in groups if self.requires_group(group)}

    def _matches_group(self, group: VectorGroup) -> bool:
        """Return whether `group` is in the profile's layer and matches one of its group globs."""
        return group.layer == self.layer and _matches_any(group.id, self.groups)


class _ProfilesFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    base: Globs
    optional: dict[str, Globs]
    profiles: dict[str, Profile]


@cache
def _load_profiles_file() -> _ProfilesFile:
    source = (resources.CONFORMANCE / "profiles.json").read_bytes()
    return msgspec.json.decode(source, type=_ProfilesFile)


@cache
def load_profiles() -> dict[str, Profile]:
    """Return the profiles by name, each with the common base features added."""
    return {
        name: replace(profile, features=(*_load_profiles_file().base, *profile.features))
        for name, profile in _load_profiles_file().profiles.items()
    }


def get_optional_settings() -> dict[str, Globs]:
    """Return the group globs of each optional setting. A certificate lists it as a capability."""
    return _load_profiles_file().optional


def find_profile(name: str) -> Profile:
    if name not in load_profiles():
        raise TokspecError(
            f"unknown profile {quote_text(name)}; choose from {', '.join(load_profiles())}"
        )
    return load_profiles()[name]


def evaluate_profiles(
    groups: list[VectorGroup], results: Sequence[CaseResult]
) -> dict[str, ProfileResult]:
    """Return the result of each profile whose layer occurs in `groups`, the applicable suite."""
    layers = {group.layer for group in groups}
    passed = _compute_passed_aspects(groups, results)
    return {
        name: _evaluate_profile(profile, groups, passed)
        for name, profile in load_profiles().items()
        if profile.layer in layers
    }


def _compute_passed_aspects(
    groups: list[VectorGroup], results: Sequence[CaseResult]
) -> PassedAspects:
    """Return which aspects of each group pass. A partly run group fails in `ids`."""
    run_ids = {result.id for result in results}
    passed: dict[str, dict[str, bool]] = defaultdict(dict)
    for group in groups:
        passed[group.id][IDS] = all(group.get_case_id(case) in run_ids for case in group.cases)
    for result in results:
        aspects = passed[result.group.id]
        for aspect, grade in result.grades.items() if result.case.quirk is None else ():
            aspects[aspect] = aspects.get(aspect, True) and grade.outcome == "pass"
    return passed


def _evaluate_profile(
    profile: Profile, groups: list[VectorGroup], passed: PassedAspects
) -> ProfileResult:
    """Return whether `passed` certifies `profile`, with its capabilities or unmet features."""
    needed = list(filter(profile.requires_group, groups))
    aspects = profile.deciding_aspects
    unmet = sorted({g.feature for g in needed if not all(map(passed[g.id].get, aspects))})
    if unmet or not needed:
        return ProfileResult(False, [], unmet)
    verdicts = {
        name: [passed[group.id][name] for group in needed if name in passed[group.id]]
        for name in CAPABILITIES
        if name not in aspects
    } | {
        name: [passed[group.id][IDS] for group in optional_groups]
        for name, optional_groups in profile.list_optional_groups(groups).items()
    }
    return ProfileResult(
        True, [name for name, passes in verdicts.items() if passes and all(passes)], []
    )


def _matches_any(name: str, globs: Globs) -> bool:
    return _compile_globs(globs).match(name) is not None


@cache
def _compile_globs(globs: Globs) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))
