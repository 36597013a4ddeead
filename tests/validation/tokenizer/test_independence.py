"""No check's findings depend on which checks ran before it, or on the time that they took."""

import json
import time
from itertools import count

import pytest

from tokspec.errors import IncompleteCheckError
from tokspec.files.opening import open_target
from tokspec.validation.rule import Context
from tokspec.validation.rules.tokenizer import CHECKS
from tokspec.validation.rules.tokenizer.panics import check_panics
from tokspec.validation.rules.tokenizer.unknown_text import check_unknown_text


def collect_results(path, checks):
    """Run `checks` in order on a fresh context for `path`, and return the results by check."""
    context = Context(open_target(path))
    return {check: list(check(context)) for check in checks}


def test_check_order_does_not_change_findings(path, case):
    path.write_text(case["text"], "utf-8")
    forwards = collect_results(path, CHECKS)
    assert any(forwards.values())
    assert collect_results(path, reversed(CHECKS)) == forwards
    assert {check: collect_results(path, [check])[check] for check in CHECKS} == forwards


def test_each_check_has_separate_deadline(path, valid_file, monkeypatch):
    valid_file["model"]["unk_token"] = "[UNK]"
    path.write_text(json.dumps(valid_file))
    context = Context(open_target(path))
    assert not list(check_panics(context))
    monkeypatch.setattr(time, "thread_time", lambda: 1e9)
    assert [diagnostic.counterexample_text for diagnostic in check_unknown_text(context)] == [
        "Hello"
    ]

    monkeypatch.setattr(time, "thread_time", count(step=100).__next__)
    with pytest.raises(IncompleteCheckError, match="more time or memory"):
        collect_results(path, [check_unknown_text])


def test_panic_does_not_hide_other_findings(validate_file, valid_file):
    valid_file["model"]["unk_token"] = "[UNK]"
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    valid_file["added_tokens"] = [
        flags | {"id": 6, "content": "<a>", "rstrip": True},
        flags | {"id": 7, "content": " ", "lstrip": True},
    ]
    assert {"added-tokens-overlap", "unk-not-in-vocab"} <= {
        f.rule for f in validate_file(valid_file).findings
    }
