"""The text output of verdict reasons and counterexamples."""

import json

import pytest

import tokspec


@pytest.mark.parametrize("ignored", [[], ["merges-as-pairs"]])
def test_load_error_reason_is_printed(reported_faults, ignored):
    """A `refuses` verdict is printed with its cause even if that finding is hidden or ignored."""
    text = str(tokspec.validate(reported_faults / "merges-as-pairs/bad", ignore=ignored))
    assert "0.19.1\n            because of merges-as-pairs: older releases" in text


def test_reason_is_not_repeated(reported_faults):
    """A verdict gets no "because of" line if a printed finding already explains it."""
    assert "because of" not in str(tokspec.validate(reported_faults / "merge-out-of-vocab/bad"))


def test_chat_is_summarized_in_text_and_complete_in_json(reported_faults):
    directory = reported_faults / "template-raises-on-string-arguments/bad"
    result = tokspec.validate(directory, use="serving", select="template-raises")
    assert "counterexample: a chat (user, assistant, tool) with tools" in str(result)
    assert "as input for tokspec encode --chat" in str(result)
    assert len(json.loads(result.to_dict()["findings"][0]["witness"])["messages"]) == 3


def test_long_counterexample_is_summarized(reported_faults, tmp_path):
    file = json.loads((reported_faults / "baked-truncation/bad/tokenizer.json").read_bytes())
    file["truncation"]["max_length"] = 128
    (tmp_path / "tokenizer.json").write_text(json.dumps(file), encoding="utf-8")
    assert '" 129 times, with spaces between' in str(tokspec.validate(tmp_path / "tokenizer.json"))
