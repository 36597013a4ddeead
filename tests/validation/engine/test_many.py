"""Many targets: finding them, streaming them, and surviving a dead worker."""

import importlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import yaml

import tokspec
from tokspec.files.discovery import expand_targets
from tokspec.files.families import FILE_NAMES, TEMPLATE_DIRECTORY


def parse_target_names(completed):
    """Return the target of each line of the `--format jsonl` output of `completed`."""
    return [json.loads(line)["target"] for line in completed.stdout.splitlines()]


def test_recursive_finds_each_directory_once(run, write, models):
    blob = write("tree/models--a--b/blobs/01", (models / "bad" / "tokenizer.json").read_bytes())
    snapshot = write("tree/models--a--b/snapshots/abc/config.json", {}).parent
    (snapshot / "tokenizer.json").symlink_to(blob)
    write("tree/models--a--b/.no_exist/abc/added_tokens.json", "")
    write("tree/app/config.json", {})
    shutil.copytree(models / "good", models / "tree" / "x" / "y")
    (models / "tree" / "x" / "linked").symlink_to(models / "good", target_is_directory=True)
    (models / "tree" / "x" / "loop").symlink_to(models / "tree", target_is_directory=True)
    completed = run("validate", "--recursive", "--format", "jsonl", "tree")
    expected = ["tree/models--a--b/snapshots/abc", "tree/x/linked", "tree/x/y"]
    assert parse_target_names(completed) == list(map(os.path.normpath, expected))
    assert completed.exit_code == 1
    assert "1  error    unk-not-in-vocab" in completed.stderr
    assert completed.stderr.endswith("3 targets: 2 passed, 1 failed\n")


@pytest.mark.usefixtures("models")
def test_targets_from_reads_file_or_stdin(run, write):
    list_path = write("list.txt", "\ufeffgood\r\n\r\nbad\r\n")
    command = ("validate", "--format", "jsonl", "--targets-from")
    assert parse_target_names(run(*command, list_path)) == ["good", "bad"]
    assert parse_target_names(run(*command, "-", "bad", input="good\n")) == ["bad", "good"]
    assert run(*command, "-", input="").exit_code == 2


@pytest.mark.usefixtures("models")
def test_changed_files_select_their_directories(run, write):
    """`--whole-folder` validates each file's tokenizer directory once, and skips other files."""
    write("app/config.json", {})
    changed = ("bad/tokenizer.json", "app/config.json", "bad/tokenizer_config.json")
    assert parse_target_names(run("validate", "--whole-folder", "--format", "jsonl", *changed)) == [
        "bad"
    ]
    assert run("validate", "--whole-folder", "app/config.json").exit_code == 0


LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


@pytest.mark.parametrize(
    "files",
    [
        {"vocab.json": '["hello", "world"]'},
        {"vocab.json": '{"hello": "hola"}', "config.json": '{"port": 80}'},
        {"vocab.json": '{"hello": 0, "world": 1}'},
        {"vocab.json": "// words\n[]"},
        {"vocab.txt": "hello\nworld\n"},
        {"vocab.txt": ""},
        {"merges.txt": "main into the release branch\n"},
        {"vocab.json": '["a"]', "vocab.txt": "a\n", "merges.txt": "nothing to merge\n"},
    ],
)
@pytest.mark.usefixtures("models")
def test_unrelated_word_lists_are_skipped(run, write, files):
    """Directory discovery skips `files` that have tokenizer file names but form no tokenizer."""
    paths = [write(f"good/app/{name}", content) for name, content in files.items()]
    assert run("validate", "--whole-folder", *paths).exit_code == 0
    assert parse_target_names(run("validate", "--recursive", "--format", "jsonl", "good")) == [
        "good"
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"vocab.json": '["hello"]', "tokenizer_config.json": "{}"},
        {"vocab.json": '["hello"]', "merges.txt": "#version: 0.2\n"},
        {"vocab.json": '{"a": 0, "b": 1, "a', "merges.txt": "a b\n"},
        {"vocab.json": LFS_POINTER, "merges.txt": LFS_POINTER},
        {"vocab.txt": LFS_POINTER, "config.json": '{"model_type": "bert"}'},
        {"vocab.txt": b"[PAD]\r\n[UNK]\r\n\xff\r\n"},
    ],
)
def test_directory_with_broken_vocabulary_fails(run, write, files):
    changed, *_ = [write(f"tree/model/{name}", content) for name, content in files.items()]
    assert run("validate", "--whole-folder", changed).exit_code == 1
    assert run("validate", "--recursive", "tree").exit_code == 1


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("chat_template.jinja", "{% if %}", "tree/a/chat_template.jinja"),
        ("model.gguf", "GGUF", "tree/a/model.gguf"),
        ("adapter_config.json", "{", "tree/a"),
    ],
)
def test_target_without_tokenizer_is_discovered(run, write, name, content, expected):
    write(f"tree/a/{name}", content)
    for arguments in (("--whole-folder", f"tree/a/{name}"), ("--recursive", "tree")):
        completed = run("validate", "--strict", "--format", "jsonl", *arguments)
        assert parse_target_names(completed) == [os.path.normpath(expected)]
        assert completed.exit_code == 1


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("good/1_Pooling/config.json", "good"),
        ("model_index.json", "tokenizer_2"),
        ("text_encoder_2/config.json", "tokenizer_2"),
    ],
)
def test_config_in_other_directory_selects_its_tokenizer(write, models, changed, expected):
    shutil.copytree(models / "good", models / "tokenizer_2")
    write("model_index.json", {})
    labels = expand_targets([str(write(changed, {}))], recursive=False, whole_folder=True)
    assert list(labels) == [str(models / expected)]


def test_hook_matches_every_file_that_validate_reads(repository):
    (hook,) = yaml.safe_load((repository / ".pre-commit-hooks.yaml").read_bytes())
    names = [
        *itertools.chain.from_iterable(FILE_NAMES.values()),
        f"{TEMPLATE_DIRECTORY}/tool_use.jinja",
        "modules.json",
        "model_index.json",
        "adapter_model.safetensors",
        "model-00001-of-00002.safetensors",
        "model.safetensors.index.json",
        "model.Q4_K_M.gguf",
    ]
    assert [name for name in names if not re.search(hook["files"], f"models/a/{name}")] == []
    assert not re.search(hook["files"], "app/tsconfig.json")


@pytest.mark.process
def test_infinite_target_list_is_streamed(models):
    children = set(psutil.Process().children())
    results = tokspec.validate_many(itertools.cycle([models / "good", models / "bad"]))
    assert [result.valid for result in itertools.islice(results, 4)] == [True, False] * 2
    results.close()
    assert set(psutil.Process().children()) <= children


@pytest.mark.process
def test_target_that_kills_its_worker_is_reported(models, monkeypatch):
    monkeypatch.syspath_prepend(models)
    (models / "fatal_job.py").write_text(
        "import os\n"
        "from tokspec.validation.check import check_target\n"
        "def check_job(job): return os._exit(9) if job[0] == 'deadly' else check_target(*job)"
    )
    job_module = importlib.import_module("fatal_job")
    monkeypatch.setattr("tokspec.validation.parallel._check_in_worker", job_module.check_job)
    labels = [str(models / "good"), "deadly", str(models / "bad"), "deadly", str(models / "good")]
    results = list(tokspec.validate_many(labels))
    assert [result.target for result in results] == labels
    assert ["died" in (result.error or "") for result in results] == [0, 1, 0, 1, 0]
    assert [result.valid for result in results] == [1, 0, 0, 0, 1]


@pytest.mark.process
def test_workers_exit_when_parent_is_killed(models):
    code = (
        "import itertools, tokspec\n"
        "for _ in tokspec.validate_many(itertools.repeat('good')): print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=pipe, stdout=pipe, cwd=models
    ) as main:
        main.stdout.readline()
        assert psutil.Process(main.pid).children()
        main.kill()
        main.communicate(timeout=120)  # the workers hold the pipe open for as long as they live


def test_any_executor_gives_the_same_results(models):
    targets = [models / "good", models / "bad", models / "nowhere"]
    with ThreadPoolExecutor(2) as threads:
        results = list(tokspec.validate_many(targets, executor=threads))
    assert results[:2] == list(map(tokspec.validate, targets[:2]))
    assert "no such file" in results[2].error


def test_dask_cluster(models):
    """`validate_many` on a local Dask cluster gives the same results as `validate`."""
    from distributed import Client

    targets = [models / "good", models / "bad"] * 3
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        results = list(tokspec.validate_many(targets, executor=client.get_executor()))
    assert results == list(map(tokspec.validate, targets))
