"""The verdicts on template engines and on the servers that look for a template."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tokspec.comparison.template_engines.results import load_engine_results
from tokspec.files.opening import open_target
from tokspec.readers.templates.host import TemplateHost
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.compat import templates
from tokspec.workflows.compat.compatibility import Compatibility, _run_engines
from tokspec.workflows.compat.servers import assess_servers
from tokspec.workflows.compat.target import CompatTarget

MINIJINJA, JS, LLAMA = "minijinja", "huggingface-jinja", "llama.cpp-jinja"
DIRECTORY = Path(__file__).with_name("generation-block-unportable") / "good"
TOOLS_AS_JSON = "{% if tools %}{{ tools | tojson }}{% endif %}"


def render_source(source):
    """Return Jinja's renders of the sample chats with the chat template `source`."""
    _, *settings = CompatTarget(ModelFiles(open_target(DIRECTORY))).render_inputs
    return templates.render_samples([ChatTemplate("default", source, Location("x"))], *settings)


def test_replaced_globals_of_host_apply_and_are_not_sent_to_engines():
    def list_renders(source):
        host = TemplateHost(has_dict_class=False)
        template = ChatTemplate("default", source, Location("x"))
        return templates.render_samples([template], host, {}).by_source[source]

    assert list_renders("{{ dict.keys(messages[0]) | list }}") == []
    renders = list_renders("{{ dict.fromkeys('a') | length }}")
    assert {render.text for render in renders} == {"1"}
    assert all("dict" not in render.request.variables for render in renders)


def get_results(adapter):
    return load_engine_results(adapter)[-1]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (TOOLS_AS_JSON, {MINIJINJA: ["jinja.filter.tojson.html"]}),
        ("{{ messages[0].role | tojson }}", {}),
        ("{{ messages[0].content | trim }}", {LLAMA: ["jinja.filter.trim.unicode_space"]}),
        ("{{ 'a' ~ add_generation_prompt }}", {JS: ["jinja.operator.concat.boolean"]}),
        ("{% if false %}{{ messages }}{% endif %}", {}),
    ],
)
def test_failed_feature_is_reported_only_if_reached(source, expected):
    renders = render_source(source)
    assert expected == {
        adapter: [concern.subject for concern in concerns]
        for adapter in (MINIJINJA, JS, LLAMA)
        if (concerns := templates.predict_engine(get_results(adapter), renders).concerns)
    }


@pytest.mark.parametrize("source", ["{% if %}", "{{ raise_exception('no') }}", "{{ 2 ** 3 }}"])
def test_unrenderable_or_untested_template_is_unknown(source):
    assert templates.predict_engine(get_results(JS), render_source(source)).verdict == "unknown"


@pytest.mark.oracle
def test_run_reports_actual_text():
    """Running minijinja reports its HTML-escaped `tojson` output along with Jinja's."""
    _, result, error = templates.run_engine(get_results(MINIJINJA), render_source(TOOLS_AS_JSON))
    assert error is None
    (concern,) = result.concerns
    assert "<name>" in concern.expected
    assert "\\u003cname\\u003e" in concern.actual


@pytest.mark.oracle
def test_run_ignores_time_of_day():
    renders = render_source("{{ strftime_now('%H:%M:%S.%f') }}")
    assert templates.run_engine(get_results(MINIJINJA), renders)[1].verdict == "handles"


@pytest.mark.parametrize("is_named", [False, True])
def test_absent_llama_cpp_is_error_only_if_named(monkeypatch, tmp_path, is_named):
    monkeypatch.setenv("TOKSPEC_LLAMA_CPP", str(tmp_path))
    empty = {name: {} for name in ("implementations", "template_engines", "servers")}
    prediction = Compatibility(target="x", features=[], not_assessed=[], **empty)
    result = _run_engines(prediction, [get_results(LLAMA)], render_source("a"), is_named)
    assert (bool(result.get_error()), bool(result.not_assessed)) == (is_named, not is_named)


@pytest.mark.parametrize(
    ("copies", "expected"),
    [
        ({}, dict.fromkeys(["TGI", "transformers.js"], "finds no chat template")),
        ({"tokenizer_config.json": "a"}, {}),
        ({"tokenizer_config.json": [{"name": "default", "template": "a"}]}, {}),
        ({"tokenizer_config.json": {"default": "a"}}, {"TGI": "finds no chat template"}),
        ({"chat_template.json": "a"}, {"transformers.js": "finds no chat template"}),
        (
            {"tokenizer_config.json": "a", "chat_template.json": "b"},
            {"TGI": "renders the template in chat_template.json"},
        ),
    ],
)
def test_server_that_misses_template_file_is_reported(tmp_path, copies, expected):
    directory = shutil.copytree(DIRECTORY, tmp_path / "model")
    (directory / "chat_template.jinja").write_bytes(b"a\n")
    for name, value in copies.items():
        (directory / name).write_text(json.dumps({"chat_template": value}), encoding="utf-8")
    servers = assess_servers(ModelFiles(open_target(directory)))
    reasons = {name: c.reason for name, server in servers.items() for c in server.concerns}
    assert {name: re.split("[:,]", reason)[0] for name, reason in reasons.items()} == expected
