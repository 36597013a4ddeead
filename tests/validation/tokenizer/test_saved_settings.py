"""Saved truncation and padding affect direct users of tokenizers, but not transformers."""

import json

import pytest

from scripts.support.hub_pins import get_pinned_target

MODEL = get_pinned_target("sentence-transformers/all-MiniLM-L6-v2")


@pytest.mark.hub
def test_documented_gate_allows_saved_truncation_and_padding(cli):
    """The CI command of docs/ci.md passes a hub model that has truncation and padding enabled."""
    gate = ("--reader", "transformers@5.27.1", "--fail-on", "differs,unknown")  # docs/ci.md
    completed = cli("validate", MODEL, "--isolated", "--format", "json", *gate)
    (result,) = json.loads(completed.stdout)["targets"]
    assert (completed.returncode, result["readers"]) == (0, {"transformers@5.27.1": "ok"})
    messages = {finding["rule"]: finding["message"] for finding in result["findings"]}
    for rule in ("saved-truncation", "saved-padding"):
        assert "use tokenizers directly" in messages[rule]
