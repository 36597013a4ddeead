import dataclasses
import json
import sys

import pytest

from tokspec.engines import session as session_module
from tokspec.engines.connection import LibraryNotFoundError
from tokspec.engines.engine import IncompleteRequestError
from tokspec.engines.launch import build_launch_config
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import Chat, Decode, Encode, RoundTrip
from tokspec.engines.session import InMemoryDirectory, StaleEngineError, start_session
from tokspec.errors import TokspecError
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer

MODEL = {"type": "WordLevel", "vocab": {"?": 0, "a": 1, "b": 2}, "unk_token": "?"}
DOCUMENT = {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": MODEL}
FILES = InMemoryDirectory({"tokenizer.json": json.dumps(DOCUMENT)})
# The text of a request selects its fault.
FAULTY_ADAPTER = """
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    reply = {"ok": {"name": "faulty", "version": "1", "ids": [7]}}
    match request.get("text"):
        case "hang": time.sleep(60)
        case "abort": os.abort()
        case "panic": reply = {"error": "index out of range", "panic": True}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"""
FAULTY_COMMAND = [sys.executable, "-I", "-S", "-c", FAULTY_ADAPTER]


def patch_launch(monkeypatch, **changes):
    """Override the fields `changes` in the `LaunchConfig` of each new session."""

    def create_launch(*arguments):
        return dataclasses.replace(build_launch_config(*arguments), **changes)

    monkeypatch.setattr(session_module, "build_launch_config", create_launch)


def test_adapter_engine_matches_reference_engine():
    reference = ReferenceEngine(Tokenizer(parse_tokenizer(DOCUMENT)))
    with start_session("reference") as session:
        engine = session.load_target(FILES)
        for request in (Encode("a z", "b"), Decode([1, 2]), RoundTrip("b z")):
            assert engine.send_request(request).value == reference.send_request(request).value
        assert engine.send_request(Chat([])).unsupported_option == "chat"


def test_engine_raises_after_its_target_is_replaced():
    with start_session(command=FAULTY_COMMAND) as session:
        engine = session.load_target(FILES)
        session.load_target(FILES)
        with pytest.raises(StaleEngineError):
            engine.send_request(Encode("a"))


@pytest.mark.parametrize(
    ("text", "kind", "cause"), [("hang", "timeout", "timed out"), ("abort", "crash", "crashed")]
)
def test_incomplete_request_raises_unless_the_library_is_graded(text, kind, cause):
    """An adapter timeout or crash raises, but is returned as a failure with `is_graded`."""
    with start_session(command=FAULTY_COMMAND, timeout=1.5) as session:
        engine = session.load_target(FILES)
        with pytest.raises(IncompleteRequestError, match=f"{cause} on `encode` of '{text}"):
            engine.send_request(Encode(text))
        assert engine.send_request(Encode("a")).value.ids == [7]
        assert session.load_target(FILES, is_graded=True).send_request(Encode(text)).kind == kind


def test_panic_is_returned_as_crash():
    with start_session(command=FAULTY_COMMAND) as session:
        assert session.load_target(FILES).send_request(Encode("panic")).kind == "crash"


def test_abort_is_returned_if_library_rejects_by_assertion(monkeypatch):
    patch_launch(monkeypatch, aborts_on_invalid_input=True)
    with start_session(command=FAULTY_COMMAND) as session:
        assert session.load_target(FILES).send_request(Encode("abort")).kind == "crash"


def test_reported_version_must_be_the_installed_one(monkeypatch):
    patch_launch(monkeypatch, expected_version="1.0.0")
    with start_session(command=FAULTY_COMMAND) as session:
        assert session.label == "faulty@1"
    patch_launch(monkeypatch, expected_version="1.0.1")
    error = pytest.raises(TokspecError, match=r"should run version 1\.0\.1, but runs 1\.")
    with error, start_session(command=FAULTY_COMMAND):
        pass


@pytest.mark.oracle
def test_project_overrides_do_not_change_an_environment(tmp_path, monkeypatch):
    """uv overrides in the working directory do not change the installed library version."""
    overrides = '[tool.uv]\noverride-dependencies = ["tokenizers==0.21.4"]\n'
    (tmp_path / "pyproject.toml").write_text(f'[project]\nname = "a"\nversion = "1"\n{overrides}')
    monkeypatch.setenv("TOKSPEC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    with start_session("tokenizers@0.23.3") as session:
        assert session.label == "tokenizers@0.23.3"


def test_absent_library_has_its_own_error_type(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKSPEC_LLAMA_CPP", str(tmp_path))
    with pytest.raises(LibraryNotFoundError, match="libllama"), start_session("llama.cpp"):
        pass


@pytest.mark.oracle
@pytest.mark.parametrize("impl", ["tokenizers", "transformers"])
def test_slots_hold_separate_targets_across_a_restart(impl):
    def load_model(token_id, slot):
        model = MODEL | {"vocab": {"?": 0, "a": token_id}}
        files = {
            "tokenizer.json": json.dumps(DOCUMENT | {"added_tokens": [], "model": model}),
            "tokenizer_config.json": json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"}),
        }
        return session.load_target(InMemoryDirectory(files, "same-name"), slot=slot)

    def encode_in(*engines):
        return [engine.send_request(Encode("a")).value.ids for engine in engines]

    with start_session(impl) as session:
        first, replaced = load_model(1, slot=0), load_model(2, slot=1)
        assert encode_in(first, replaced) == [[1], [2]]
        second = load_model(3, slot=1)
        assert encode_in(first, second) == [[1], [3]]
        with pytest.raises(StaleEngineError):
            encode_in(replaced)
        session.restart_process()
        assert encode_in(second, first) == [[3], [1]]
