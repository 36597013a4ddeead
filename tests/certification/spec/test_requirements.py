"""SPEC.md and the vectors are consistent with each other."""

import re
from collections import Counter
from pathlib import Path
from typing import get_args

import pytest

from tokspec import resources
from tokspec.certification.profiles import load_profiles
from tokspec.certification.report import IDS, OUTCOMES, FeatureStatus
from tokspec.certification.requirements import Requirement, load_requirements, parse_requirements
from tokspec.certification.vectors import ORACLES, load_suite
from tokspec.engines.protocol import CAPABILITIES

TEXT = resources.SPEC.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def suite():
    return load_suite()


def test_requirements_are_parsed_from_headings():
    markdown = (
        "## Part\n\nIntroduction.\n\n#### one\n\nIt MUST\nhold.\n\n```text\n# code\n```\n\n"
        "### Later\n\n#### two\n\n*No vector: random.*\n"
    )
    one, two = parse_requirements(markdown)
    assert one == Requirement("one", "Part", "It MUST\nhold.\n\n```text\n# code\n```", True, 5)
    assert one.summary == "It MUST hold."
    assert two == Requirement("two", "Later", "*No vector: random.*", False, 16)


def test_ids_are_unique_and_readable():
    """Requirement ids in SPEC.md are unique, and consist of hyphenated lowercase words."""
    ids = Counter(requirement.id for requirement in parse_requirements(TEXT))
    assert [id_ for id_, count in ids.items() if count > 1] == []
    assert [id_ for id_ in ids if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z][a-z0-9]*)+", id_)] == []


def test_ids_are_permanent():
    """Add a new id to permanent_ids.txt. Never take one out: mark its requirement as withdrawn."""
    permanent_ids = (
        Path(__file__).with_name("permanent_ids.txt").read_text(encoding="utf-8").split()
    )
    assert set(permanent_ids) == set(load_requirements())


def test_requirements_have_must_and_quirks_have_reason():
    """In SPEC.md, a testable requirement says MUST, and a quirk has a `Reason:` line."""
    for requirement in load_requirements().values():
        if requirement.is_quirk:
            assert "\nReason: " in requirement.text, requirement.id
        elif requirement.testable:
            assert "MUST" in requirement.text, requirement.id


def test_links_resolve_to_headings():
    titles = re.findall(r"^#+ (.+)$", TEXT, re.MULTILINE)
    anchors = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
    assert set(re.findall(r"\]\(#([^)]+)\)", TEXT)) - anchors == set()


def test_groups_cite_testable_requirements(suite):
    testable = {id_ for id_, requirement in load_requirements().items() if requirement.testable}
    assert [group.id for group in suite.groups if not group.requirements] == []
    unknown = {group.id: set(group.requirements) - testable for group in suite.groups}
    assert {id_: cited for id_, cited in unknown.items() if cited} == {}


def test_testable_requirements_have_core_case(suite):
    """Each testable requirement, quirks aside, is cited by a group with a non-quirk case."""
    cited = {
        id_ for group, case in suite.iter_cases() if not case.quirk for id_ in group.requirements
    }
    needed = {
        id_
        for id_, requirement in load_requirements().items()
        if requirement.testable and not requirement.is_quirk
    }
    assert sorted(needed - cited) == []


def test_quirk_cases_match_specified_quirks(suite):
    cited_quirks = {case.quirk.reason for _, case in suite.iter_cases() if case.quirk}
    specified_quirks = {
        id_
        for id_, requirement in load_requirements().items()
        if requirement.testable and requirement.is_quirk
    }
    assert sorted(cited_quirks - specified_quirks) == [], "reasons that SPEC.md does not give"
    assert sorted(specified_quirks - cited_quirks) == [], "quirks with no case"


@pytest.mark.parametrize(("layer", "min_count"), [("folder", 300), ("tokenizer-2.0", 50)])
def test_later_layers_have_enough_cases_and_few_quirks(suite, layer, min_count):
    """`layer` has at least `min_count` cases, of which under 10% are quirks."""
    cases = [case for group, case in suite.iter_cases() if group.layer == layer]
    assert len(cases) >= min_count
    assert sum(case.quirk is not None for case in cases) < len(cases) / 10


@pytest.mark.parametrize(
    ("requirement", "names"),
    [
        ("conformance-capabilities", [IDS, *CAPABILITIES]),
        ("conformance-outcomes", OUTCOMES),
        ("conformance-unsupported", get_args(FeatureStatus)),
        ("conformance-profiles", load_profiles()),
    ],
)
def test_spec_lists_runner_terms(requirement, names):
    """SPEC.md's tables list the same capabilities, outcomes, statuses and profiles as the code."""
    first_column = " ".join(re.findall(r"^\| ([^|]+)", load_requirements()[requirement].text, re.M))
    assert re.findall(r"`([\w-]+)`", first_column) == list(names)


def test_spec_states_suite_version_and_oracles(suite):
    assert f"\nVersion {suite.version}\n" in TEXT
    layers = "".join(re.findall(r"^\| (?:`tokenizer.json` \d|The folder|The chat).*", TEXT, re.M))
    for oracle in {oracle for oracles in ORACLES.values() for oracle in oracles}:
        assert oracle.partition("@")[2] in layers
