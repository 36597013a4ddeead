"""The adapter of llama.cpp's template engine hides what llama-server does around the engine."""

import pytest

from tokspec.comparison.template_engines.samples import create_template_directory
from tokspec.engines.requests import Chat
from tokspec.engines.session import start_session

pytestmark = pytest.mark.oracle
MESSAGES = [{"role": "developer", "content": None}]  # the server would rewrite both values


@pytest.fixture(scope="module")
def session(llama_cpp):
    with start_session("llama.cpp-jinja") as session:
        yield session


@pytest.mark.parametrize(
    ("source", "variables", "expected"),
    [
        ("{{ messages[0].role }} {{ messages[0].content is none }}", {}, "developer True"),
        ("{{ enable_thinking is defined or date_string is defined }}", {}, "False"),
        (
            "{{ bos_token }}{{ enable_thinking }}",
            {"bos_token": "<s>", "enable_thinking": "x"},
            "<s>x",
        ),
        ("{% if add_generation_prompt %}{{ raise_exception('no') }}{% endif %}a", {}, "a"),
        (
            "{{ value.key.upper() }}",
            {"value": {"key": "a"}},
            "A",
        ),  # raises on the server's own chats
        ("  {% if true %}a{% endif %}\n  ", {}, "a  "),
        ("\na\n\n", {}, "\na\n"),
    ],
)
def test_engine_gets_request_and_source_unchanged(session, source, variables, expected):
    engine = session.load_target(create_template_directory(source))
    assert engine.send_request(Chat(MESSAGES, variables=variables)).value.text == expected


@pytest.mark.parametrize("source", ["{% if true %}", "{{ 'a }}", "{# a"])
def test_syntax_error_is_load_error(session, source):
    assert session.load_target(create_template_directory(source)).kind == "error"
