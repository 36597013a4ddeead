"""`compat` exits 2 when a check does not finish, and still assesses the other libraries."""

import json
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.comparison.template_engines import samples
from tokspec.engines import session
from tokspec.engines.launch import LaunchConfig
from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.schemas import load_schema
from tokspec.files.targets import ModelDirectory
from tokspec.readers.templates.sandbox import TemplateRun
from tokspec.reference.errors import ResourceLimitError
from tokspec.workflows.compat.target import _LimitedReferenceEngine

TARGET = Path(__file__).with_name("generation-block-unportable") / "good"
ORACLE, LIBRARY, OTHER_LIBRARY = "tokenizers@0.23.3", "tokenizers@0.19.1", "tokenizers@0.13.3"
TEMPLATE_ENGINE = "minijinja@3.1.0"
# Its arguments are the layer that it reads, and the operation on which it has the fault, once.
MOCK_ADAPTER = """
import json, os, sys, time
layer, marker, op, fault = sys.argv[1:]
for line in sys.stdin:
    request = json.loads(line)
    hello = {"name": "mock", "version": "3.1.0", "layers": [layer]}
    hello["capabilities"] = ["decode", "chat"]
    reply = {"ok": {**hello, "ids": [1], "text": "a"}}
    if request["op"] == op and fault in ("panic", "raise"):
        reply = {"error": "index out of range", "panic": fault == "panic"}
    elif request["op"] == op and not os.path.exists(marker):
        open(marker, "w").close()
        time.sleep(60) if fault == "hang" else os._exit(3)
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"""


@pytest.fixture
def inject_fault(monkeypatch, tmp_path):
    """Replace every adapter by a mock, and give the one named `impl` a fault."""

    def inject(impl=None, op="", fault=""):
        def create_launch(name, *_):
            if name == impl and op == "install":
                raise TokspecError(f"could not install {name}")
            layer = "folder" if name.startswith("transformers") else "tokenizer-1.0"
            arguments = (layer, str(tmp_path / "marker"), op if name == impl else "", fault)
            return LaunchConfig(name, (sys.executable, "-I", "-S", "-c", MOCK_ADAPTER, *arguments))

        monkeypatch.setattr(session, "build_launch_config", create_launch)
        if fault == "hang":
            monkeypatch.setattr(session, "DEFAULT_TIMEOUT", 2.0)
            monkeypatch.setattr(session, "DEFAULT_LOAD_TIMEOUT", 2.0)

    return inject


def run_compat(*names, run=True):
    """Return the exit status, the report, the verdicts in the order of `names`, and stderr."""
    options = ["--run"] * run + [word for name in names for word in ("--impl", name)]
    result = CliRunner().invoke(main, ["compat", str(TARGET), "--format", "json", *options])
    report = json.loads(result.stdout)
    jsonschema.validate(report, load_schema("compat-report/v1"))
    assessments = report["implementations"] | report["template_engines"]
    verdicts = [assessments[name]["verdict"] for name in names]
    return result.exit_code, report, verdicts, result.stderr


@pytest.mark.parametrize(
    ("op", "fault", "verdict", "cause"),
    [
        ("load", "hang", "unknown", "timed out on `load`"),
        ("load", "exit", "unknown", "crashed on `load`"),
        ("encode", "hang", "at-risk", "timed out on `encode`"),
        ("encode", "exit", "at-risk", "crashed on `encode`"),
        ("decode", "exit", "unknown", "crashed on `decode`"),
    ],
)
def test_library_timeout_or_crash_exits_2(inject_fault, op, fault, verdict, cause):
    inject_fault(LIBRARY, op, fault)
    status, report, verdicts, stderr = run_compat(LIBRARY, OTHER_LIBRARY)
    assert (status, verdicts) == (2, [verdict, "handles"])
    assert list(report["incomplete"]) == [LIBRARY]
    assert cause in stderr


@pytest.mark.parametrize(
    ("op", "fault", "verdict"),
    [
        ("", "", "handles"),
        ("load", "raise", "refuses"),
        ("encode", "raise", "refuses"),
        ("encode", "panic", "at-risk"),
    ],
)
def test_library_response_is_verdict(inject_fault, op, fault, verdict):
    """A library's result, exception or caught panic gives a verdict and exit status 0."""
    inject_fault(LIBRARY, op, fault)
    status, _, verdicts, _ = run_compat(LIBRARY)
    assert (status, verdicts) == (0, [verdict])


@pytest.mark.parametrize(
    ("op", "fault"), [("load", "exit"), ("encode", "exit"), ("decode", "hang")]
)
def test_oracle_timeout_or_crash_exits_2(inject_fault, op, fault):
    inject_fault(ORACLE, op, fault)
    status, report, verdicts, _ = run_compat(LIBRARY, ORACLE)
    assert (status, verdicts) == (2, ["unknown", "unknown"])
    assert list(report["incomplete"]) == [LIBRARY, ORACLE]


@pytest.mark.parametrize(("op", "cause"), [("install", "could not install"), ("hello", "hello")])
def test_start_failure_exits_2(inject_fault, op, cause):
    inject_fault(LIBRARY, op, "exit")
    status, report, _, stderr = run_compat(LIBRARY, OTHER_LIBRARY)
    assert (status, list(report["not_run"])) == (2, [LIBRARY])
    assert [value["evidence"] for value in report["implementations"].values()] == [
        "predicted",
        "run",
    ]
    assert cause in stderr


def test_fetch_failure_affects_only_directory_readers(inject_fault, monkeypatch):
    def fail_fetch(_):
        raise IncompleteCheckError("the hub returned 429")

    inject_fault()
    monkeypatch.setattr(ModelDirectory, "fetch_all_files", fail_fetch)
    status, report, verdicts, stderr = run_compat("transformers@4.57.6", LIBRARY)
    assert (status, list(report["not_run"]), verdicts[1]) == (2, ["transformers@4.57.6"], "handles")
    assert "429" in stderr


@pytest.mark.parametrize(("op", "verdict"), [("load", "unknown"), ("chat", "at-risk")])
def test_template_engine_crash_exits_2(inject_fault, op, verdict):
    inject_fault(TEMPLATE_ENGINE, op, "exit")
    status, _, verdicts, stderr = run_compat(TEMPLATE_ENGINE)
    assert (status, verdicts) == (2, [verdict])
    assert f"crashed on `{op}`" in stderr


def test_jinja_timeout_exits_2(monkeypatch):
    monkeypatch.setattr(samples, "render_chats", lambda *_, **__: TemplateRun(exceeded="time"))
    status, _, verdicts, stderr = run_compat(TEMPLATE_ENGINE, ORACLE, run=False)
    assert (status, verdicts) == (2, ["unknown", "handles"])
    assert "time limit" in stderr


def test_reference_timeout_exits_2(monkeypatch):
    class StepLimitError(ResourceLimitError):
        reason = "too many steps"

    def exceed_limit(*_):
        raise StepLimitError

    monkeypatch.setattr(_LimitedReferenceEngine, "compute_response", exceed_limit)
    result = CliRunner().invoke(main, ["compat", str(TARGET), "--format", "json"])
    report = json.loads(result.stdout)
    assert result.exit_code == 2
    assert "too many steps" in result.stderr
    assert {report["implementations"][name]["verdict"] for name in report["incomplete"]} == {
        "unknown"
    }


def test_damaged_weights_do_not_stop_compat(cli, repository, tmp_path):
    shutil.copytree(repository / "tests/released/inputs/old", tmp_path, dirs_exist_ok=True)
    expected = cli("compat", tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    actual = cli("compat", tmp_path)
    assert (actual.returncode, actual.stdout) == (0, expected.stdout)
