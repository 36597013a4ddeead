import pytest

from tokspec.errors import IncompleteCheckError
from tokspec.readers.templates import sandbox
from tokspec.readers.templates.sandbox import render_chats

pytestmark = pytest.mark.process


def render_once(source, **variables):
    return render_chats(source, [variables]).renders[0]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("  {% if true %}\nx{% endif %}\n", "x"),
        ("{% generation %}{{ a }}{% endgeneration %}", "é<"),
        ("{{ {'b': a, 'a': 1} | tojson }}", '{"b": "é<", "a": 1}'),
        ("{% for i in range(5) %}{% if i == 2 %}{% break %}{% endif %}{{ i }}{% endfor %}", "01"),
        ("{{ '\\ud800' }}{{ missing }}", "\ud800"),
    ],
)
def test_template_renders_expected_text(source, text):
    assert render_once(source, a="é<").text == text


def test_raise_exception_is_distinguished_from_error():
    assert render_once("{{ raise_exception('no') }}").error.is_intentional
    error = render_once("a\n{{ missing.name }}").error
    assert (error.is_intentional, error.line) == (False, 2)


def test_a_compile_error_has_its_line():
    assert render_chats("a\n{{ x | fromjson }}", [{}]).compile_error.line == 2


def test_python_internals_are_inaccessible():
    assert "unsafe" in render_once("{{ ''.__class__.__mro__ }}").error.message


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "time"),
        ("{{ 'a' * 10**12 }}", "memory"),
        ("{{ 'a' * 2000000 }}", "memory"),
    ],
)
def test_template_exceeding_limit_is_stopped(source, limit):
    assert render_chats(source, [{}]).exceeded == limit


@pytest.mark.parametrize(
    ("program", "wall_seconds", "message"),
    [("raise SystemExit(3)", 60, "status 3"), ("import time; time.sleep(60)", 0, "timed out")],
)
def test_worker_failure_raises_incomplete_check(
    tmp_path, monkeypatch, program, wall_seconds, message
):
    (worker := tmp_path / "worker.py").write_text(program)
    monkeypatch.setattr(sandbox, "_WORKER", worker)
    monkeypatch.setattr(sandbox, "_WALL_SECONDS", wall_seconds)
    with pytest.raises(IncompleteCheckError, match=message):
        render_chats("a", [{}])


def test_module_in_working_directory_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "jinja2.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    assert render_once("in an untrusted directory").text == "in an untrusted directory"
