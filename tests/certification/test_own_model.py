"""`certify --tokenizer`, on the arithmetic example."""

import json
import shlex
import sys

import pytest

from tokspec.certification import own_model
from tokspec.files.schemas import get_schema_validator

pytestmark = pytest.mark.oracle

# The reference, behind a filter that reads "7" as "1".
FAULTY_ADAPTER = """
import json, subprocess, sys
inner = subprocess.Popen([sys.executable, "-m", "tokspec", "adapter", "reference"], stdin=-1)
for line in sys.stdin.buffer:
    request = json.loads(line)
    if "text" in request:
        request["text"] = request["text"].replace("7", "1")
    inner.stdin.write(json.dumps(request).encode() + b"\\n")
    inner.stdin.flush()
inner.communicate()
"""


@pytest.fixture
def faulty_command(tmp_path):
    """The command line of a reference adapter that encodes "7" as "1"."""
    (tmp_path / "misreader.py").write_text(FAULTY_ADAPTER, encoding="utf-8")
    return shlex.join([sys.executable, str(tmp_path / "misreader.py")])


@pytest.mark.usefixtures("short_unicode_sweep")
def test_difference_is_shrunk_and_rerun_command_works(certify, examples, faulty_command):
    result = certify("--command", faulty_command, "--tokenizer", examples / "arithmetic")
    assert result.exit_code == 1
    failures = result.report["failures"]
    shrunk = [f for f in failures if "/shrunk-" in f["case"] and f["aspect"] == "ids"]
    assert "7" in {failure["request"]["text"] for failure in shrunk}
    _, subcommand, *arguments = shlex.split(shrunk[0]["rerun"])
    rerun = certify(*arguments)
    assert (subcommand, rerun.exit_code) == ("certify", 1)
    assert shrunk[0]["case"] in rerun.stdout


@pytest.mark.usefixtures("short_unicode_sweep")
def test_wrong_decoding_is_shrunk_to_one_id(certify, examples, tmp_path):
    source = FAULTY_ADAPTER.replace('"text" in', '"ids" in').replace(
        'request["text"] = request["text"].replace("7", "1")', 'request["ids"] *= 2'
    )
    (tmp_path / "doubler.py").write_text(source, encoding="utf-8")
    doubling_adapter = shlex.join([sys.executable, str(tmp_path / "doubler.py")])
    result = certify("--command", doubling_adapter, "--tokenizer", examples / "arithmetic")
    shrunk = [f for f in result.report["failures"] if "/shrunk-" in f["case"]]
    assert {(f["aspect"], len(f["request"]["ids"])) for f in shrunk} == {("decode", 1)}


@pytest.mark.usefixtures("short_unicode_sweep")
def test_long_text_bug_is_found(certify, examples, tmp_path):
    """An adapter that drops the input after 10,000 characters fails on the long text."""
    truncating_adapter = tmp_path / "cutter.py"
    truncating_adapter.write_text(
        FAULTY_ADAPTER.replace('.replace("7", "1")', "[:10_000]"), encoding="utf-8"
    )
    command = shlex.join([sys.executable, str(truncating_adapter)])
    result = certify("--command", command, "--tokenizer", examples / "arithmetic")
    failures = result.report["failures"]
    assert any("/long-text-" in failure["case"] for failure in failures)
    assert min(len(failure["request"]["text"]) for failure in failures) > 10_000


@pytest.mark.usefixtures("short_unicode_sweep")
def test_saved_vectors_replay_without_oracle(
    certify, examples, faulty_command, tmp_path, monkeypatch
):
    texts, saved = tmp_path / "my texts.txt", tmp_path / "saved.json"
    texts.write_bytes(b"12 + 34 = 46\r\n")
    model = ("--tokenizer", examples / "arithmetic", "--texts", texts)
    assert certify("reference", *model, "--save-vectors", saved).exit_code == 0
    (group,) = json.loads(saved.read_bytes())["groups"]
    assert "12 + 34 = 46" in [case.get("text") for case in group["cases"]]

    monkeypatch.setenv("TOKSPEC_CACHE_DIR", str(tmp_path / "cache"))
    assert certify("reference", "--vectors", saved).exit_code == 0
    assert certify("--command", faulty_command, "--vectors", saved).exit_code == 1
    assert not (tmp_path / "cache").exists()


def test_file_rejected_by_oracle_exits_2(cli, tmp_path):
    (tmp_path / "tokenizer.json").write_text('{"model": 3}', encoding="utf-8")
    process = cli("certify", "reference", "--tokenizer", tmp_path)
    assert process.returncode == 2
    assert "the oracle fails to load" in process.stderr


def test_directory_without_required_file_exits_2(cli, examples):
    process = cli("certify", "reference", "--tokenizer", examples / "byt5")
    assert process.returncode == 2
    assert "has none" in process.stderr


@pytest.mark.usefixtures("short_unicode_sweep")
def test_directory_uses_transformers_oracles(certify, examples, tmp_path):
    saved = tmp_path / "saved.json"
    result = certify("transformers", "--tokenizer", examples / "byt5", "--save-vectors", saved)
    assert result.exit_code == 0, result.output
    (group,) = json.loads(saved.read_bytes())["groups"]
    assert group["layer"] == "folder"
    assert "target_name" not in group
    assert "transformers@4.57.6, transformers@5.27.1" in group["description"]


@pytest.mark.slow
def test_target_name_selects_class_and_is_saved(certify, tmp_path, monkeypatch):
    """Saved vectors keep the directory name, if transformers infers the class from it."""
    monkeypatch.setattr(own_model, "iter_large_inputs", lambda _: [])
    monkeypatch.chdir(tmp_path)
    directory, saved = tmp_path / "bert-x", tmp_path / "saved.json"
    directory.mkdir()
    (directory / "config.json").write_text("{}", encoding="utf-8")
    vocabulary = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n##b\n"
    (directory / "vocab.txt").write_text(vocabulary, encoding="utf-8")
    result = certify("transformers@4.57.6", "--tokenizer", "bert-x", "--save-vectors", saved)
    assert result.exit_code == 0, result.output
    vectors = json.loads(saved.read_bytes())
    assert vectors["groups"][0]["target_name"] == "bert-x"
    get_schema_validator("vectors/v2").validate(vectors)
    directory.rename("moved")
    replayed = certify("transformers@4.57.6", "--vectors", saved)
    assert (replayed.exit_code, replayed.report["features"]) == (0, result.report["features"])
