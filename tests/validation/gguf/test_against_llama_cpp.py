"""GGUF predictions compared with the real llama.cpp."""

import os

import pytest

import tokspec
from scripts.support.gguf_files.edits import GgufMutator
from scripts.support.gguf_files.libraries import find_node_library, start_llama_cpp
from scripts.support.gguf_files.probes import Prober
from scripts.verify.compare_gguf_verdicts import compare_files
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Describe, Encode
from tokspec.files.opening import open_target
from tokspec.readers.llama_cpp.builds import load_build
from tokspec.readers.llama_cpp.outcome import predict_gguf_load
from tokspec.readers.registry import LLAMA_CPP

pytestmark = pytest.mark.oracle


@pytest.fixture(scope="module", params=LLAMA_CPP)
def build(request):
    """The name of each recorded llama.cpp build, and a running session of it."""
    if request.param == LLAMA_CPP[-1]:
        with start_llama_cpp(find_node_library()) as session:
            yield request.param, session
        return
    session = request.getfixturevalue("llama_cpp")
    if f"llama.cpp@{session.hello.version}" != request.param:
        pytest.skip(f"the llama.cpp here is not {request.param}")
    yield request.param, session


def test_llama_cpp_confirms_prediction(build, case, write_model):
    """Real llama.cpp has the predicted load result, special tokens and encoding failures."""
    reader, session = build
    path = write_model(case.content)
    outcome = predict_gguf_load(open_target(path), reader)
    engine = session.load_target(open_target(path), is_graded=True)  # llama.cpp may abort
    assert isinstance(engine, Failure) == bool(outcome.issues)
    if outcome.issues:
        return
    loaded, description = outcome.success, engine.send_request(Describe()).value
    assert set(description.stop_ids) == loaded.stop_ids
    assert {token.content: token.id for token in description.added_tokens} == loaded.matched_tokens
    result = tokspec.validate(path)
    counterexample = next((f.witness for f in result.findings if f.witness and f.effects), "")
    encoded = engine.send_request(Encode(counterexample))
    assert isinstance(encoded, Failure) == (result.readers[reader] == "fails")
    if case.rule == "gguf-marker-not-special":
        assert len(encoded.value.ids) > 1
    elif not isinstance(encoded, Failure):
        affix_roles = filter(None, (loaded.first_role, loaded.last_role))
        assert encoded.value.ids == [loaded.roles[role] for role in affix_roles]


def test_random_edits_match_llama_cpp(build, write_model, tmp_path):
    """Predictions for 60 randomly mutated GGUF files match the real llama.cpp."""
    names = ("valid-bpe", "valid-spm", "valid-unigram", "valid-weights")
    editor = GgufMutator([write_model(name, f"{name}.gguf") for name in names], seed=0)
    comparisons = list(
        compare_files([build[1]], (editor.generate_mutant() for _ in range(60)), tmp_path)
    )
    assert [mismatch for _, _, mismatch in comparisons if mismatch] == []
    assert {rejected for _, rejected, _ in comparisons} == {True, False}


def test_recorded_facts_are_reproducible(build, tmp_path):
    """Probing llama.cpp again gives the stored pre-tokenizer, model and token string data."""
    recorded, prober = load_build(build[0]), Prober(build[1], tmp_path)
    for name in ("llama-bpe", "smollm", "gpt-2"):
        assert prober.probe_pre(name, list(recorded.splittings)) == recorded.pres[name]
    for name in ("llama", "bert", "t5"):
        assert prober.probe_model(name) == recorded.models[name]
    for text in ("<|im_end|>", "<reponame>", "<|im_start|>"):
        assert prober.probe_token_string(text) == recorded.spellings.get(text)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("valid-bpe", "ok"),
        ("token-twice", "refuses"),
        ("no-byte-tokens", "fails"),
        ("empty-merges", "differs"),
        ("embedding-rows", "refuses"),
    ],
)
def test_run_uses_installed_build(llama_cpp, write_model, name, verdict):
    path, reader = write_model(name), f"llama.cpp@{llama_cpp.hello.version}"
    result = tokspec.validate(path, run=True)
    assert (result.readers, result.evidence) == ({reader: verdict}, {reader: "run"})
    assert [f.rule for f in result.findings] == [f.rule for f in tokspec.validate(path).findings]


def test_run_gives_unrecorded_library_oracle_findings(write_model):
    """With `run=True`, node-llama-cpp, which has no recording, gets the newest build's findings."""
    paths = [write_model(name, f"{name}.gguf") for name in ("newer-pre", "unknown-pre")]
    loaded, rejected = tokspec.validate_many(paths, run=True, readers=["node-llama-cpp"])
    assert (list(loaded.readers.values()), loaded.count("warning")) == (["ok"], 0)
    assert [f.rule for f in rejected.findings] == ["library-refuses", "gguf-unknown-pre"]
    assert "unknown pre-tokenizer type" in "".join(rejected.library_errors.values())


def test_missing_build_prints_install_hint(cli, write_model, tmp_path):
    environment = os.environ | {"TOKSPEC_LLAMA_CPP": str(tmp_path)}
    process = cli("validate", "--run", write_model("valid-bpe"), env=environment)
    assert (process.returncode, "conda install -c conda-forge llama.cpp" in process.stderr) == (
        2,
        True,
    )
