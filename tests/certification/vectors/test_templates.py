"""The chat-template layer: its vectors, its profile, and which adapters run it."""

import pytest
from click.testing import CliRunner

from scripts.verify import template_census
from scripts.verify.inject_template_bugs import find_denying_case
from scripts.verify.template_bugs import BUGS
from tokspec.certification.profiles import find_profile, load_profiles
from tokspec.certification.vectors import format_vectors
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER, HelloResponse
from tokspec.files.families import TEMPLATE_FILE
from tokspec.readers.templates.features import FeatureTracer
from tokspec.readers.templates.host import TemplateHost


@pytest.fixture(scope="module")
def template_groups(suite):
    return [group for group in suite.groups if group.layer == CHAT_TEMPLATE_LAYER]


@pytest.fixture(scope="module")
def required_groups(template_groups):
    return list(filter(find_profile(CHAT_TEMPLATE_LAYER).requires_group, template_groups))


def test_groups_have_one_template_and_expect_only_text(template_groups):
    for group in template_groups:
        assert list(group.files) == [TEMPLATE_FILE], group.id
        assert all(case.expected.ids is None for case in group.cases), group.id
    assert len(format_vectors(template_groups)) < 1_500_000


def test_profile_features_all_have_vectors(required_groups):
    listed = [name for name in load_profiles()[CHAT_TEMPLATE_LAYER].features if "jinja." in name]
    assert set(listed) - {group.feature for group in required_groups} == {"jinja.family.*"}


def test_profile_requires_no_error_but_raise_exception(required_groups):
    for group in required_groups:
        if any(case.expected.error for case in group.cases):
            assert "raise_exception" in group.files[TEMPLATE_FILE], group.id


def test_required_groups_reach_their_feature_and_none_outside_the_profile(required_groups):
    tracer, profile = FeatureTracer(), find_profile(CHAT_TEMPLATE_LAYER)
    untraced = tuple(name.rstrip("*") for name in template_census.UNTRACED_FEATURES)
    for group in required_groups:
        chats = [
            TemplateHost().build_variables(
                c.messages, c.tools, c.add_generation_prompt, c.variables
            )
            for c in group.cases
        ]
        renders = tracer.run(group.files[TEMPLATE_FILE], chats, 10_000)["renders"]
        reached = {feature for render in renders for feature in render["constructs"]}
        assert group.feature in reached or group.feature.startswith(untraced), group.id
        assert [feature for feature in reached if not profile.uses_feature(feature)] == [], group.id


def test_correct_engine_is_certified(required_groups):
    assert find_denying_case(None, required_groups) is None


@pytest.mark.parametrize(
    ("bug", "feature"),
    [
        ("tojson-sorts-keys", "jinja.filter.tojson.key_order"),
        ("raise-exception-prints", "jinja.function.raise_exception"),
        ("no-generation-tag", "jinja.statement.generation"),  # it fails at `load`
    ],
)
def test_bug_costs_certificate(required_groups, bug, feature):
    groups = [group for group in required_groups if group.feature == feature]
    assert find_denying_case(BUGS[bug], groups).group.feature == feature


@pytest.mark.parametrize(
    ("layers", "has_templates", "has_tokenizers"),
    [
        (None, False, True),
        (("folder",), False, True),
        ((CHAT_TEMPLATE_LAYER,), True, False),
        (("folder", CHAT_TEMPLATE_LAYER), True, True),
    ],
)
def test_adapter_gets_only_applicable_groups(suite, layers, has_templates, has_tokenizers):
    hello = HelloResponse(name="library", version="1", capabilities=("chat",), layers=layers)
    selected = {group.layer for group in suite.select_applicable(hello).groups}
    assert (CHAT_TEMPLATE_LAYER in selected) == has_templates
    assert ("tokenizer-1.0" in selected) == has_tokenizers


def test_census_reports_differences_from_profile(tmp_path):
    (tmp_path / "valid.jinja").write_text(
        "{{ 7 // 2 }}{{ 'a'|center(3) }}{{ 'a' + none if tools }}"
    )
    (tmp_path / "invalid.jinja").write_text("{% if %}")
    result = CliRunner().invoke(template_census.main, [str(tmp_path)])
    assert result.exit_code == 1
    assert "skipped invalid.jinja" in result.output
    assert "floor_divide.integer.integer is used, but is not in the profile" in result.output
    assert "jinja.filter.center.string is used, but has no vectors" in result.output
    assert "jinja.statement.for is in the profile, but is not used" in result.output
    assert "add.string.none" not in result.output
