"""`tokspec encode --chat`."""

import json
import re

import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.engines.requests import Chat
from tokspec.engines.session import start_session
from tokspec.files.opening import open_target
from tokspec.readers.registry import TRANSFORMERS

TEMPLATE = (
    "{% for m in messages %}<|turn|>{{ m.role }} "
    "{% if m.role == 'assistant' %}{% generation %}{{ m.content }} <|end|>{% endgeneration %}"
    "{% else %}{{ m.content }} <|end|>{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant {% endif %}"
)
SPECIALS = ["<|turn|>", "<|end|>"]
USER = [{"role": "user", "content": "hi"}]


def write_directory(directory, template):
    """Write an ASCII tokenizer with the chat `template`; return `directory`."""
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    vocab = {token: n for n, token in enumerate([*SPECIALS, *map(chr, range(32, 127))])}
    added = [{"id": vocab[token], "content": token, "special": True, **flags} for token in SPECIALS]
    file = {"added_tokens": added, "model": {"type": "BPE", "vocab": vocab, "merges": []}}
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": template}
    (directory / "tokenizer.json").write_text(json.dumps(file))
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    return directory


@pytest.mark.oracle
@pytest.mark.parametrize("reader", TRANSFORMERS)
def test_encode_chat_matches_library_ids_and_mask(tmp_path, reader):
    turns = [*USER, {"role": "assistant", "content": None}, {"role": "assistant", "content": "ok"}]
    (tmp_path / "a chat.json").write_text(json.dumps({"model": "x", "messages": turns}))
    arguments = ["encode", str(write_directory(tmp_path, TEMPLATE)), "--reader", reader, "--chat"]
    output = CliRunner().invoke(main, [*arguments, str(tmp_path / "a chat.json")]).output
    rows = [line for line in output.splitlines() if re.match(r" +\d+ +\d+ ", line)]
    with start_session(reader) as session:
        engine = session.load_target(open_target(tmp_path))
        expected = engine.send_request(Chat(turns, assistant_mask=True)).value
    assert [int(row.split()[1]) for row in rows] == expected.ids
    assert [int("trained" in row) for row in rows] == expected.assistant_mask
    assert ["special" in row for row in rows] == [
        token_id < len(SPECIALS) for token_id in expected.ids
    ]


@pytest.mark.parametrize(
    ("chat", "template", "status", "expected_text"),
    [
        ("[]", TEMPLATE, 2, "contains no messages"),
        ('{"prompt": "a"}', TEMPLATE, 2, '"messages"'),
        ("[1", TEMPLATE, 2, "a JSON list of messages"),
        (json.dumps(USER), None, 2, "no chat template"),
        (json.dumps(USER), "{{ raise_exception('not today') }}", 1, "not today"),
    ],
)
def test_encode_chat_reports_error_cause(tmp_path, chat, template, status, expected_text):
    (tmp_path / "chat.json").write_text(chat)
    arguments = [str(write_directory(tmp_path, template)), "--chat", str(tmp_path / "chat.json")]
    result = CliRunner().invoke(main, ["encode", *arguments])
    assert result.exit_code == status
    assert expected_text in result.output
