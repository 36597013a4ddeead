"""tokspec does not change the global state of the calling process."""

import gc
from pathlib import Path

import tokspec
from tokspec.files.documents import Document
from tokspec.validation.check import check_target
from tokspec.validation.options import ValidationOptions

FAULTS = Path(__file__).with_name("faults")


def test_validate_does_not_configure_gc(examples, monkeypatch):
    calls = []
    for function_name in ("disable", "enable", "freeze", "set_threshold"):
        monkeypatch.setattr(
            gc, function_name, lambda *_, function_name=function_name: calls.append(function_name)
        )
    assert tokspec.validate(examples / "arithmetic").readers
    assert calls == []


def test_validation_frees_documents_without_gc(monkeypatch):
    directories = sorted({path.parent for path in FAULTS.glob("*/bad/**/tokenizer*.json")})
    assert directories
    gc.collect()
    monkeypatch.setattr(gc, "collect", lambda *_: 0)
    gc.disable()
    try:
        initial_count = count_documents()
        for directory in directories:
            assert check_target(str(directory), ValidationOptions()).error is None
        assert count_documents() == initial_count
    finally:
        gc.enable()


def count_documents():
    """Return the number of `Document` objects in memory."""
    return sum(isinstance(instance, Document) for instance in gc.get_objects())
