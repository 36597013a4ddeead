"""The loader interface, in this process and under `certify --loader`."""

import os
from array import array
from pathlib import Path
from types import SimpleNamespace

import pytest

from tokspec.certification.job import CertificationJob
from tokspec.engines.in_process import InProcessConnection
from tokspec.engines.requests import Chat, Encode, EncodeBatch, TokenToId, VocabSize
from tokspec.engines.session import InMemoryDirectory
from tokspec.files.schemas import get_schema_validator


@pytest.fixture
def start_loader(toy_suite):
    """A function that starts a session on a loader whose tokenizer has the given attributes."""
    job = CertificationJob(vectors=toy_suite)
    return lambda **attributes: job.start_session(
        InProcessConnection(lambda _: SimpleNamespace(**attributes), ())
    )


@pytest.fixture
def certify_loader(certify, toy_suite, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    return lambda name: certify("--loader", name, "--vectors", toy_suite)


def test_capabilities_follow_methods_parameters_and_outputs(start_loader):
    def encode(text, add_special_tokens, pair=None):
        return SimpleNamespace(ids=array("i", [1]), offsets=[(0, 2)], tokens=lambda: [])

    attributes = {"token_to_id": {"a": 7}.get, "vocab_size": 9, "offset_unit": "utf8"}
    with start_loader(encode=encode, **attributes) as session:
        assert session.hello.capabilities == ("offsets", "pairs", "token_to_id", "vocab_size")
        send_request = session.load_target(InMemoryDirectory({})).send_request
        response = send_request(Encode("é")).value
        assert (response.ids, response.offsets) == ([1], [(0, 1)])
        assert send_request(TokenToId(["a", "b"])).value.found == [7, None]
        assert send_request(VocabSize()).value.size == 9


def test_option_without_parameter_is_unsupported(start_loader):
    def encode(text, add_special_tokens):
        if not text:
            raise NotImplementedError
        return [1]

    with start_loader(encode=encode, encode_batch=lambda texts, **_: [[1], [2]]) as session:
        send_request = session.load_target(InMemoryDirectory({})).send_request
        assert send_request(Encode("")).kind == "unsupported"
        assert send_request(EncodeBatch(["a", "b"])).value.outputs == {"input_ids": [[1], [2]]}
        reply = send_request(EncodeBatch(["a", "b"], pad=True, pad_id=0, pad_side="left"))
        assert (reply.kind, reply.unsupported_option) == ("unsupported", "batch_padding")


def test_chat_without_encode_is_template_engine(start_loader):
    with start_loader(chat=lambda messages: messages[0]["content"]) as session:
        assert session.hello.layers == ("chat-template",)
        engine = session.load_target(InMemoryDirectory({}))
        assert engine.send_request(Chat([{"content": "hi"}])).value.text == "hi"


def test_keyboard_interrupt_is_not_graded(start_loader):
    def encode(text, add_special_tokens):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), start_loader(encode=encode):
        pass


def test_loader_is_imported_from_working_directory(certify_loader):
    result = certify_loader("toy_library:load_tokenizer")
    assert result.exit_code == 0
    implementation = result.report["implementation"]
    assert (implementation["name"], implementation["version"]) == ("toy_library", "2.5")
    assert implementation["capabilities"] == ["decode"]
    assert implementation["runtime"]["name"] == "python"
    get_schema_validator("certify-report/v1").validate(result.report)


def test_invalid_result_is_wrong_where_error_is_required(certify_loader):
    [failure] = certify_loader("toy_library:NullIdTokenizer").report["failures"]
    assert (failure["case"], failure["outcome"]) == ("model.Toy/toy/must-raise", "wrong")
    assert "[103, null, 104]" in failure["reason"]
    assert "--loader toy_library:NullIdTokenizer" in failure["rerun"]


def test_process_exit_is_crash_of_one_case(certify, toy_suite, tmp_path, monkeypatch):
    source = (
        "import os, toy_library as t\nclass T(t.Tokenizer): decode = lambda *_,**k: os._exit(3)"
    )
    (tmp_path / "exiting.py").write_text(source, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    [failure] = certify("--loader", "exiting:T", "--vectors", toy_suite).report["failures"]
    assert (failure["case"], failure["outcome"]) == ("model.Toy/toy/decode", "crash")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("toy_library.py", "must be MODULE:FUNCTION"),
        ("toy_library:absent", "has no attribute 'absent'"),
        ("toy_library:load_with_missing_dependency", "No module named 'missing_native_module'"),
    ],
)
def test_loader_that_cannot_start_exits_2(certify_loader, name, cause):
    result = certify_loader(name)
    assert (result.exit_code, result.report) == (2, None)
    assert cause in result.stderr
