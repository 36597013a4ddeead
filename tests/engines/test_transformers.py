"""The transformers adapter forwards `name`, describes a tokenizer and treats files as untrusted."""

import json
import pickle
import socket

import pytest

from tokspec.engines.launch import get_environment_python
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Describe
from tokspec.engines.session import InMemoryDirectory, start_session, write_files
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.files.opening import open_target

pytestmark = pytest.mark.oracle
OLD, NEW = "transformers@4.57.6", "transformers@5.27.1"
BERT = {"vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\n"}


@pytest.fixture(scope="module")
def pool():
    with SessionPool() as running:
        yield running


def load_files(session, files, name=None):
    return session.load_target(InMemoryDirectory(files, name))


def build_config_files(**config):
    return {"tokenizer_config.json": json.dumps(config)}


def test_pool_caches_sessions_and_errors(pool):
    assert pool.get_session(OLD) is pool.get_session(OLD)
    for _ in range(2):
        with pytest.raises(TokspecError, match="failed the protocol handshake"):
            pool.get_session("transformers", python="no-such-python")


@pytest.mark.parametrize("name", ["org/my-bert", "/a b/my-bert/", "../my-bert", "./my-bert/x/.."])
def test_name_is_passed_to_library(pool, name):
    """transformers receives the model's `name`, and infers the tokenizer class from it."""
    session, files = pool.get_session(OLD), BERT | {"config.json": "{}"}
    assert load_files(session, files).kind == "error"
    assert load_files(session, files, ".").kind == "error"
    engine = load_files(session, files, name)
    assert engine.send_request(Describe()).value.class_name == "BertTokenizerFast"


def test_unload_keeps_target_directory(pool, tmp_path):
    (tmp_path / "vocab.txt").write_text(BERT["vocab.txt"])
    pool.get_session(OLD).load_target(open_target(tmp_path))
    pool.get_session(OLD).unload_target()
    assert (tmp_path / "vocab.txt").exists()


@pytest.mark.parametrize("reader", [OLD, NEW])
def test_describe_returns_effective_settings(pool, reader):
    session = pool.get_session(reader)
    settings = {"padding_side": "left", "model_max_length": 9, "chat_template": "x"}
    engine = load_files(
        session, BERT | build_config_files(tokenizer_class="BertTokenizer", **settings)
    )
    response = engine.send_request(Describe()).value
    assert (response.size, response.roles["sep_token"].id, response.tokenizer_json) == (6, 3, None)
    assert (response.padding_side, response.model_max_length) == ("left", 9)
    assert response.chat_templates == {"default": "x"}
    assert [token.id for token in response.added_tokens if token.special] == [0, 1, 2, 3, 4]
    pipeline = json.loads(engine.send_request(Describe(tokenizer_json=True)).value.tokenizer_json)
    assert pipeline["normalizer"]["type"] == "BertNormalizer"


@pytest.mark.parametrize("reader", [OLD, NEW])
@pytest.mark.parametrize("class_name", ["Own", "AutoConfig"])
def test_custom_code_is_not_run(pool, reader, class_name, tmp_path):
    marker_path = tmp_path / "ran"
    auto_map = {"AutoTokenizer": ["own.Own", None]} if class_name == "Own" else {}
    reply = load_files(
        pool.get_session(reader),
        build_config_files(tokenizer_class=class_name, auto_map=auto_map)
        | {"config.json": json.dumps({"auto_map": {"AutoConfig": "own.Own"}})}
        | {"own.py": f"open({str(marker_path)!r}, 'w')"},
    )
    assert reply.kind == "unsupported"
    assert not marker_path.exists()


def test_pickle_is_not_loaded(monkeypatch, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    # This class unpickles its vocabulary, once it finds sacremoses and the user's consent.
    package = "MosesPunctNormalizer = MosesTokenizer = MosesDetokenizer = str"
    metadata = "Name: sacremoses\nVersion: 1"
    write_files(tmp_path, {"sacremoses.py": package, "sacremoses-1.dist-info/METADATA": metadata})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("TRUST_REMOTE_CODE", "True")
    config = build_config_files(
        tokenizer_class="TransfoXLTokenizer", pretrained_vocab_file="m/words.txt"
    )
    files = config | {"vocab.txt": "a", "words.txt": pickle.dumps(Marker())}
    with start_session("transformers", python=get_environment_python(OLD)) as session:
        assert "tried to load a pickle" in load_files(session, files, "m").message
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("reader", [OLD, NEW])
def test_url_in_config_is_not_fetched(pool, reader):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/tokenizer.model"
        config = build_config_files(tokenizer_class="PreTrainedTokenizerFast", vocab_file=address)
        assert isinstance(
            load_files(pool.get_session(reader), config | {"tokenizer.model": "x"}), Failure
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_config_path_outside_directory_is_rejected(pool, tmp_path):
    (outside := tmp_path / "vocab.txt").write_text(BERT["vocab.txt"])
    config = build_config_files(tokenizer_class="BertTokenizer", vocab_file=str(outside))
    failure = load_files(pool.get_session(OLD), BERT | config)
    assert "outside the model directory" in failure.message
