"""A profile contains exactly the features that its family's files use, and decides --require."""

import re
from fnmatch import fnmatchcase

import pytest
from msgspec.structs import replace

from scripts.support.real_models import load_real_models
from tokspec.certification.grading import PASS, Grade
from tokspec.certification.profiles import evaluate_profiles, load_profiles
from tokspec.certification.requirements import load_requirements
from tokspec.certification.runner import CaseResult
from tokspec.certification.vectors import load_suite

FAMILIES = sorted({model.profile for model in load_real_models()})


@pytest.fixture(scope="module")
def groups():
    return load_suite().groups


def evaluate_with_failures(groups, failing):
    """Return the profile results of a library that fails the groups matching the glob `failing`."""
    results = [
        CaseResult(group, case, {"ids": Grade("wrong") if fnmatchcase(group.id, failing) else PASS})
        for group in groups
        for case in group.cases
    ]
    return evaluate_profiles(groups, results)


def test_specification_lists_same_profiles():
    table = load_requirements()["conformance-profiles"].text
    assert re.findall(r"^\| `([\w.-]+)` \|", table, re.MULTILINE) == list(load_profiles())


def test_feature_belongs_to_one_layer(groups):
    assert len({(g.feature, g.layer) for g in groups}) == len({g.feature for g in groups})


@pytest.mark.parametrize("name", load_profiles())
def test_profile_globs_match_core_cases(groups, name):
    """Each feature and group glob of the profile matches a group that has a non-quirk case."""
    profile = load_profiles()[name]
    core = [group for group in groups if any(case.quirk is None for case in group.cases)]
    assert [g for g in profile.features if not any(fnmatchcase(c.feature, g) for c in core)] == []
    assert [
        g
        for g in profile.groups
        if not any(map(replace(profile, groups=(g,)).includes_group, core))
    ] == []


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_is_tested_on_size_and_state(groups, name):
    """Each model family's profile requires the `scale.*` (except charsmap) and `state.*`
    features.
    """
    common = {g.feature for g in groups if g.feature.startswith(("scale.", "state."))}
    assert common - {"scale.charsmap"} <= load_profiles()[name].get_required_features(groups)


def test_failure_in_one_family_does_not_affect_others(groups):
    """Of the model family profiles, a failing Unigram group affects only `unigram`."""
    results = evaluate_with_failures(groups, "added_tokens/matching-on-unigram")
    assert {name: results[name].unmet for name in FAMILIES if not results[name].certified} == {
        "unigram": ["added_tokens"]
    }


def test_saved_truncation_is_optional_capability(groups):
    """Failing tokenizer.json's truncation costs `wordpiece` a capability, not its certification."""
    results = evaluate_with_failures(groups, "truncation/saved-on-wordpiece")
    assert (results["wordpiece"].certified, results["full"].certified) == (True, False)
    assert results["wordpiece"].capabilities == ["saved_padding"]
    assert results["unigram"].capabilities == ["saved_truncation", "saved_padding"]


@pytest.mark.oracle
def test_single_profile_can_be_run_and_required(certify):
    result = certify("tokenizers", "--profile", "wordpiece", "--require", "wordpiece")
    assert result.exit_code == 0
    certified = {name: p for name, p in result.report["profiles"].items() if p["certified"]}
    assert list(certified) == ["wordpiece"]
    assert "saved_truncation" in certified["wordpiece"]["capabilities"]
    assert "model.Unigram" not in result.report["features"]


def test_partial_run_does_not_certify_profile(certify):
    result = certify("reference", "--feature", "model.WordPiece", "--require", "wordpiece")
    assert result.exit_code == 1
    assert "the required profile wordpiece is not certified" in result.stdout
