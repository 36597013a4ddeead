"""A comparison that does not finish exits 2, and keeps the differences that it found."""

import json

import pytest

import tokspec
from tokspec.engines.connection import AdapterConnection
from tokspec.engines.protocol import Failure

SLOW_TEXT = "this line is slow"


@pytest.fixture
def inject_timeout(monkeypatch):
    """Return a function that makes the matching messages time out, and lists those sent."""

    def inject(should_time_out):
        send_message, timed_out = AdapterConnection.send_message, []

        def send_or_time_out(self, message, *arguments):
            if not should_time_out(json.loads(message)):
                return send_message(self, message, *arguments)
            timed_out.append(json.loads(message))
            return Failure("timeout", "no answer in time", is_incomplete=True)

        monkeypatch.setattr(AdapterConnection, "send_message", send_or_time_out)
        return timed_out

    return inject


@pytest.mark.parametrize(("has_decoder", "verdict"), [(True, "not-compared"), (False, "differs")])
def test_slow_text_exits_2(diff_edit, tokenizer, inject_timeout, tmp_path, has_decoder, verdict):
    timed_out = inject_timeout(lambda message: message.get("text") == SLOW_TEXT)
    (tmp_path / "texts.txt").write_text(f"city\n{SLOW_TEXT}\n")
    if not has_decoder:
        del tokenizer["decoder"]
    report = diff_edit(tokenizer, "--texts", tmp_path / "texts.txt")
    (reader,) = report["readers"].values()
    assert (report["status"], reader["verdict"], reader["corpus"]) == (2, verdict, None)
    assert f"timed out on `encode` of '{SLOW_TEXT}'" in report["error"]
    assert {w["kind"] for w in reader["witnesses"]} == (set() if has_decoder else {"decoded"})
    assert len(timed_out) == 2  # once with special tokens and once without


def test_load_timeout_is_not_load_changed(write_directory, inject_timeout):
    """A timeout while loading exits 2, and is not reported as a difference."""
    inject_timeout(lambda message: message["op"] == "load")
    comparison = tokspec.diff(write_directory("old"), write_directory("new"), readers="reference")
    assert (comparison.exit_status, comparison.differs) == (2, False)
    assert "none-found" not in str(comparison)
    with pytest.raises(tokspec.TokspecError, match="timed out on loading"):
        comparison.raise_for_failure()


def test_texts_without_reader_exit_2(examples):
    configs = (examples / side / "tokenizer_config.json" for side in ("t5-before", "t5-after"))
    comparison = tokspec.diff(*configs, texts=["city"])
    assert comparison.exit_status == 2
    assert "no reader was run" in comparison.error


@pytest.mark.oracle
def test_hanging_template_exits_2(write_directory, diff, tokenizer, monkeypatch):
    send_message = AdapterConnection.send_message

    def send_with_short_chat_timeout(self, message, response_type, timeout):
        is_chat = json.loads(message)["op"] == "chat"
        return send_message(self, message, response_type, 1 if is_chat else timeout)

    monkeypatch.setattr(AdapterConnection, "send_message", send_with_short_chat_timeout)
    monkeypatch.setattr("tokspec.comparison.comparator._MAX_INCOMPLETE_PER_SEARCH", 1)
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": loops}
    del tokenizer["decoder"]
    old = write_directory("old", tokenizer_config=config)
    new = write_directory("new", tokenizer=tokenizer, tokenizer_config=config)
    report = diff(old, new, "--reader", "transformers@5.27.1")
    (reader,) = report["readers"].values()
    assert (report["status"], reader["verdict"], reader["chats_tried"]) == (2, "differs", 0)
    assert "timed out on `chat`" in report["error"]
    assert reader["witnesses"][0]["kind"] == "decoded"
