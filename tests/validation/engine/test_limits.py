"""Hostile input gets a finding or an error, within 2 GB of memory and 10 s of CPU time."""

import base64
import json
import os
import random
import shutil
import subprocess
import sys

import pytest

import tokspec

resource = pytest.importorskip("resource", reason="the caps, pipes and links here are POSIX's")


def set_resource_limits():
    """Limit this process to 2 GB of address space and 10 s of CPU time."""
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def validate_with_limits(cli, models):
    """A function that validates `good` under resource limits and returns its error or rule
    names.
    """

    def run():
        completed = cli(
            "validate", "--format", "json", models / "good", preexec_fn=set_resource_limits
        )
        assert completed.returncode in (0, 1, 2)
        assert "Traceback" not in completed.stderr
        [result] = json.loads(completed.stdout)["targets"]
        return result["error"] or " ".join(finding["rule"] for finding in result["findings"])

    return run


@pytest.fixture
def path(models):
    """The path of tokenizer.json in `good`, with the file removed."""
    (models / "good" / "tokenizer.json").unlink()
    return models / "good" / "tokenizer.json"


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
@pytest.mark.parametrize(
    ("value", "rule"),
    [("[" * 100_000 + "]" * 100_000, "nested-too-deep"), ("9" * 100_000, "invalid-json")],
    ids=["nested-arrays", "long-number"],
)
def test_value_over_limit_is_reported(name, value, rule, write, validate_with_limits):
    """Very deep JSON nesting, or a very long number, gives a finding instead of a crash."""
    write(f"good/{name}", f'{{"model": {value}}}')
    assert rule in validate_with_limits()


def test_huge_file_is_rejected(path, validate_with_limits):
    with path.open("wb") as sparse:
        sparse.truncate(5 * 10**9)
    assert "too large" in validate_with_limits()


def test_json_memory_bomb_is_rejected(path, validate_with_limits):
    path.write_bytes(b"[" + b"[[[]]]," * 8_000_000 + b"0]")
    assert "too large" in validate_with_limits()


@pytest.mark.parametrize("name", ["tokenizer.json", "vocab.json"])
def test_huge_id_is_reported_as_hole(name, path, write, tokenizer, validate_with_limits):
    """A token id of 4 billion is reported as a gap in the ids, within the resource limits."""
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["c"] = 4_000_000_000
    write(f"good/{name}", vocabulary if name == "vocab.json" else tokenizer)
    assert "hole" in validate_with_limits()


@pytest.mark.parametrize("pattern", ["(a+)+b", r"^(\w|\w\w|.)*(.*)*(.*)*\d{9}$"])
def test_catastrophic_backtracking_is_reported(pattern, write, tokenizer, validate_with_limits):
    split = {
        "type": "Split",
        "pattern": {"Regex": pattern},
        "behavior": "Isolated",
        "invert": False,
    }
    write("good/tokenizer.json", {**tokenizer, "pre_tokenizer": split})
    assert "regex-gives-up" in validate_with_limits()


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{{ 'x' * 10**10 }}",
        "{% set n=namespace(s='x') %}{% for _ in range(99) %}{% set n.s=n.s ~ n.s %}{% endfor %}",
    ],
    ids=["loop", "product", "doubling"],
)
def test_unbounded_template_is_reported(template, write, validate_with_limits):
    write("good/chat_template.jinja", template)
    assert "template" in validate_with_limits()


def test_corrupt_charsmap(write, tokenizer, validate_with_limits):
    """A Precompiled normalizer with a corrupt trie gives a charsmap finding."""
    blob = (4096).to_bytes(4, "little") + b"\xff" * 4096
    normalizer = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(blob).decode()}
    write("good/tokenizer.json", {**tokenizer, "normalizer": normalizer})
    assert "charsmap" in validate_with_limits()


def test_corrupt_sentencepiece_model(write, validate_with_limits):
    """A spiece.model of random bytes is reported as `invalid-sentencepiece`."""
    write("good/spiece.model", random.Random(1).randbytes(100_000))
    assert "invalid-sentencepiece" in validate_with_limits()


def test_named_pipe_is_rejected(path, validate_with_limits):
    os.mkfifo(path)
    assert "not a regular file" in validate_with_limits()


@pytest.mark.parametrize(("to", "message"), [("tokenizer.json", "links"), ("gone", "is missing")])
def test_broken_symlink_is_rejected(to, message, path, validate_with_limits):
    path.symlink_to(to)
    assert message in validate_with_limits()


def test_unreadable_file(models, monkeypatch):
    """A tokenizer.json without read permission raises a TokspecError that names the cause."""

    def deny(_):
        raise PermissionError(13, "Permission denied")

    (models / "good" / "tokenizer.json").chmod(0)
    if os.geteuid() == 0:  # no mode keeps root out
        monkeypatch.setattr(type(models), "read_bytes", deny)
    with pytest.raises(tokspec.TokspecError, match=r"tokenizer\.json: Permission denied"):
        tokspec.validate(models / "good")


@pytest.mark.parametrize("targets", [["bad"], ["bad"] * 50])
def test_closed_output_pipe_exits_silently(models, targets):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [sys.executable, "-m", "tokspec", "validate", *targets]
    completed = subprocess.run(
        command, stdout=write_fd, stderr=subprocess.PIPE, cwd=models, check=False
    )
    os.close(write_fd)
    assert (completed.returncode, completed.stderr) == (1, b"")


@pytest.mark.parametrize(("count", "expected"), [(10**9, "over the limit"), (30_000, "model-max")])
def test_large_extra_ids_is_bounded(count, expected, path, write, validate_with_limits):
    """A huge `extra_ids` is rejected, and a large one is validated within the resource limits."""
    write("good/tokenizer_config.json", {"tokenizer_class": "ByT5Tokenizer", "extra_ids": count})
    assert expected in validate_with_limits()


@pytest.mark.parametrize("command", [["diff", "good"], ["validate", "--run"]], ids=lambda c: c[0])
def test_huge_padding_is_rejected_before_run(command, cli, models, write, tokenizer):
    padding = {"strategy": {"Fixed": 4 * 10**9}, "direction": "Right", "pad_token": "a"}
    write("good/tokenizer.json", tokenizer | {"padding": padding | {"pad_id": 0, "pad_type_id": 0}})
    completed = cli(*command, "good", cwd=models)
    assert completed.returncode == 2
    assert "exceeds the limit for running a real library" in completed.stdout + completed.stderr


def test_thousands_of_edits_are_made_in_one_pass(cli, reported_faults, tmp_path):
    """`--fix` copies 3,000 added tokens into tokenizer.json within the CPU time limit."""
    directory = shutil.copytree(reported_faults / "added-token-only-in-config/good", tmp_path / "m")
    config = json.loads((directory / "tokenizer_config.json").read_bytes())
    declared = config["added_tokens_decoder"]
    first = max(map(int, declared)) + 1
    declared |= {str(first + n): {"content": f"<new{n}>", "special": True} for n in range(3000)}
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    cli("validate", "--fix", "--unsafe-fixes", directory, preexec_fn=set_resource_limits)
    assert b"<new2999>" in (directory / "tokenizer.json").read_bytes()
