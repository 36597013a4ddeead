"""The `chat-template` family: its generator, and campaigns against engines with known faults."""

import itertools
import json
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.engines.requests import Chat
from tokspec.engines.session import start_session
from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing import families
from tokspec.fuzzing.comparer import FuzzComparer
from tokspec.fuzzing.feature_names import load_groups_by_feature
from tokspec.fuzzing.findings import FindingStore
from tokspec.fuzzing.known_features import KnownFailingFeatures
from tokspec.fuzzing.oracles import FuzzOracles
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.template_campaign import TemplateCampaign
from tokspec.fuzzing.template_traits import trace_features

LAYER = "chat-template"
ADAPTER = [sys.executable, str(Path(__file__).with_name("jinja_adapter.py"))]
CHAT = {
    "messages": [{"role": "system", "content": "b"}, {"role": "user", "content": "a é"}],
    "variables": {"data": {"texts": ["a"], "value": True}},
}


@pytest.fixture(scope="module")
def jinja():
    with start_session(command=ADAPTER) as session:
        yield session


def run_campaign(jinja, directory, fault, sources, known=frozenset()):
    """Return the campaign after it has compared `sources` on an engine that has `fault`."""
    with start_session(command=[*ADAPTER, fault]) as faulty:
        arguments = ["--command", shlex.join([*ADAPTER, fault])]
        campaign = TemplateCampaign(
            FuzzComparer(faulty, FuzzOracles(jinja, LAYER)),
            FindingStore(directory, LAYER, "a test", arguments),
            KnownFailingFeatures(LAYER, frozenset(("chat", feature) for feature in known)),
        )
        for source in sources:
            campaign.run_sample(Sample({TEMPLATE_FILE: source}, chats=[CHAT]))
    return campaign


def take_samples(count, features=()):
    strategy = families.build_sample_strategy(LAYER, features)
    return list(itertools.islice(families.iter_samples(strategy, 0), count))


def test_generated_templates_compile_and_use_suite_features():
    traces = [trace_features(s.document, Chat(**s.chats[0])) for s in take_samples(40)]
    assert all(traces)
    reached = set().union(*traces)
    assert len(reached) > 80
    assert len(reached & load_groups_by_feature(LAYER).keys()) > 0.95 * len(reached)


def test_feature_glob_selects_templates():
    assert all("tojson" in s.document for s in take_samples(2, ["jinja.filter.tojson.*"]))


def test_bug_is_shrunk_to_one_feature_and_replays(jinja, tmp_path):
    """The same bug on two types of operand, in two contexts, is one finding."""
    sources = [
        "{% for message in messages %}\n{{- (data.texts | upper) ~ 1 }}{% endfor %}",
        "{{ 1 }}{% if true %}{{ (data.value | upper) | trim }}{% endif %}",
    ]
    campaign = run_campaign(jinja, tmp_path, "ignores-upper", sources)
    [finding] = campaign.findings.by_cause.values()
    assert finding.cause.trait_names == ("jinja.filter.upper.string",)
    template = (finding.directory / TEMPLATE_FILE).read_text(encoding="utf-8")
    assert template.replace(" ", "") == "{{'a'|upper}}"
    command = campaign.findings.format_replay_command(finding.directory, [finding.cause])
    assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 1


def test_chat_is_shrunk_to_value_that_triggers_bug(jinja, tmp_path):
    campaign = run_campaign(jinja, tmp_path, "escapes-json", ["{{ messages[1].content | tojson }}"])
    [finding] = campaign.findings.by_cause.values()
    assert "jinja.filter.tojson.non_ascii" in finding.cause.trait_names
    request = json.loads((finding.directory / "input.json").read_bytes())
    assert (request["messages"][-1]["content"], request["variables"]) == ("é", {})


def test_render_that_reaches_known_failure_is_skipped(jinja, tmp_path):
    sources = ["{{ 'a' | upper }}", "{{ 'a' | lower }}"]
    known = ["jinja.filter.upper.string"]
    campaign = run_campaign(jinja, tmp_path, "ignores-upper", sources, known)
    assert (campaign.findings.by_cause, campaign.comparer.compared_count) == ({}, 1)
