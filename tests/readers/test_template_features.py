"""The features that a template reaches on a chat."""

import pytest

from tokspec.readers.templates import worker
from tokspec.readers.templates.features import trace_template
from tokspec.readers.templates.sandbox import render_chats

VARIABLES = {"rows": ["a", "b"], "record": {"k": 1.0}, "text": "\u3000x "}


@pytest.mark.parametrize(
    ("feature", "reaching", "other"),
    [
        ("print.mapping", "{{ record }}", "{% if false %}{{ record }}{% endif %}"),
        ("print.boolean", "{{ true }}", "{{ 'true' }}"),
        ("filter.tojson.whole_float", "{{ [record]|tojson }}", "{{ rows|tojson }}"),
        ("filter.upper.string", "{{ rows|map('upper')|list }}", "{{ []|map('upper')|list }}"),
        ("filter.first.empty", "{{ []|select|first }}", "{{ rows|select|first }}"),
        ("filter.trim.unicode_space", "{{ text|trim }}", "{{ ' x'|trim }}"),
        ("method.strip.chars", "{{ text.strip(' ') }}", "{{ ' x'.strip(' ') }}"),
        ("test.equalto.string", "{{ rows|select('eq', 'a')|list }}", "{{ rows|select|list }}"),
        ("operator.in.method_name", "{{ 'items' in record }}", "{{ 'k' in record }}"),
        ("operator.add.string.integer", "{{ text + 1 }}", "{{ text ~ 1 }}"),
        ("attribute.method", "{{ record.items is defined }}", "{{ record.items()|list }}"),
        ("syntax.numeric_attribute", "{% if false %}{{ rows.0 }}{% endif %}", "{{ rows[0] }}"),
        ("syntax.lstrip_blocks", " {% if true %}{% endif %}", "x {% if true %}{% endif %}"),
        (
            "macro.missing_argument",
            "{% macro f(a) %}{% endmacro %}{{ f() }}",
            "{% macro f(a=1) %}{% endmacro %}{{ f() }}",
        ),
        (
            "scope.loop.iteration",
            "{% for r in rows %}{{ last }}{% set last = r %}{% endfor %}",
            "{% for r in rows %}{% set last = r %}{{ last }}{% endfor %}",
        ),
        (
            "statement.break.after_output",
            "{% for r in rows %}{{ r }}{% break %}{% endfor %}",
            "x{% for r in rows %}{% break %}{{ r }}{% endfor %}",
        ),
    ],
)
def test_feature_is_reached_only_where_used(feature, reaching, other):
    """Tracing also leaves the text, or the error, as it is without tracing."""
    for source in (reaching, other):
        [traced] = trace_template(source, [VARIABLES])["renders"]
        assert (f"jinja.{feature}" in traced.pop("constructs")) == (source is reaching)
        assert [traced] == worker.run_job(source, [VARIABLES], 100)["renders"]


def test_traced_template_stays_in_sandbox():
    chats = [{"is_unsafe": True}, {"is_unsafe": False}]
    source = "{% if is_unsafe %}{{ ''.__class__.__mro__ }}{% endif %}"
    unsafe, safe = render_chats(source, chats, traced=True).renders
    assert "unsafe" in unsafe.error.message
    assert "jinja.attribute.string" in set(unsafe.constructs) - set(safe.constructs)
