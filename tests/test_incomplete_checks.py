"""No command exits 0 or writes a file after a library timeout or crash, or a hub error."""

import json
import shlex
import shutil

import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.engines.process import AdapterProcess, kill_process_tree

ORACLE = "tokenizers@0.23.3"
UPGRADE = f"upgrade TARGET --from {ORACLE} --to tokenizers@0.22.2"
FIX = "--fix --unsafe-fixes"
CERTIFY_OUTPUTS = "--report report.json --save-vectors vectors.json"
# In these, ORACLE is an oracle or a reader. In GRADING_COMMANDS it is the library under test.
ADAPTER_COMMANDS = {
    "validate-run": f"validate TARGET --run --reader {ORACLE} {FIX}",
    "validate-texts": f"validate TARGET --texts texts.txt --reader {ORACLE} {FIX}",
    "diff": f"diff TARGET TARGET --reader {ORACLE}",
    "diff-texts": f"diff TARGET TARGET --reader {ORACLE} --texts texts.txt",
    "upgrade-fix": f"{UPGRADE} --fix",
    "upgrade-out": f"{UPGRADE} --out repaired --texts texts.txt",
    "compat": "compat TARGET --run --impl kitoken",
    "certify": f"certify reference --tokenizer TARGET {CERTIFY_OUTPUTS}",
}
GRADING_COMMANDS = {
    "certify": f"certify {ORACLE} --feature model.WordLevel",
    "certify-tokenizer": f"certify {ORACLE} --tokenizer TARGET",
    "compat": f"compat TARGET --run --impl {ORACLE}",
}
HUB_COMMANDS = {
    **ADAPTER_COMMANDS,
    "validate-run": f"validate TARGET --run --reader {ORACLE}",
    "validate-texts": f"validate TARGET --texts texts.txt --reader {ORACLE}",
    "upgrade-fix": UPGRADE,
    "validate": "validate TARGET",
    "validate-base": f"validate model --base TARGET {FIX}",
    "encode": "encode TARGET a",
}
CAUSES = {"timeout": "no reply in", "crash": "killed by signal"}


@pytest.fixture
def workspace(tmp_path, repository, monkeypatch):
    """A working directory with a model that has a fix on offer, and a corpus."""
    directory = tmp_path / "workspace"
    shutil.copytree(repository / "tests/released/inputs/fixable", directory / "model")
    (directory / "texts.txt").write_text("hello world\n", encoding="utf-8")
    monkeypatch.chdir(directory)
    return directory


def read_tree(directory):
    """Return the bytes of each file under `directory` by path, with False for a subdirectory."""
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def inject_fault(monkeypatch, fault, ops, count=1):
    """Make the first `count` requests to tokenizers 0.23.3 with one of `ops` time out or crash.

    Return a list that collects those requests.
    """
    exchange, injected = AdapterProcess.exchange_line, []

    def exchange_with_fault(process, request, timeout):
        is_oracle = "tokenizers-0.23.3" in process._child.args[0]
        if is_oracle and len(injected) < count and json.loads(request)["op"] in ops:
            injected.append(request)
            if fault == "timeout":
                return exchange(process, request, 0)
            kill_process_tree(process._child)
        return exchange(process, request, timeout)

    monkeypatch.setattr(AdapterProcess, "exchange_line", exchange_with_fault)
    return injected


def run_command(command):
    """Run the tokspec `command` in this process, with TARGET replaced by `model`."""
    arguments = shlex.split(command.replace("TARGET", "model"))
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.oracle
@pytest.mark.parametrize("ops", [["load"], ["encode", "round_trips"]], ids=["load", "encode"])
@pytest.mark.parametrize("fault", CAUSES)
@pytest.mark.parametrize("name", ADAPTER_COMMANDS)
def test_incomplete_request_exits_2_and_writes_nothing(workspace, monkeypatch, name, fault, ops):
    before, injected = read_tree(workspace), inject_fault(monkeypatch, fault, ops)
    result = run_command(ADAPTER_COMMANDS[name])
    assert injected
    assert result.exit_code == 2, result.output
    assert CAUSES[fault] in " ".join(result.output.split())
    assert read_tree(workspace) == before


@pytest.mark.oracle
@pytest.mark.parametrize("fault", CAUSES)
def test_fuzz_run_with_failing_oracle_exits_2(workspace, monkeypatch, fault):
    before = read_tree(workspace)
    inject_fault(monkeypatch, fault, ["encode", "decode"], count=1000)
    result = run_command("fuzz run reference --max-examples 2")
    assert result.exit_code == 2, result.output
    assert read_tree(workspace) == before


@pytest.mark.oracle
@pytest.mark.parametrize("fault", CAUSES)
@pytest.mark.parametrize("name", GRADING_COMMANDS)
@pytest.mark.usefixtures("short_unicode_sweep")
def test_unresponsive_graded_library_fails(workspace, monkeypatch, name, fault):
    """`certify` and `compat` exit nonzero if the library under test times out or crashes."""
    injected = inject_fault(monkeypatch, fault, ["encode"])
    result = run_command(GRADING_COMMANDS[name])
    assert injected
    assert result.exit_code in (1, 2), result.output


@pytest.mark.oracle
@pytest.mark.parametrize("name", HUB_COMMANDS)
def test_rate_limit_exits_2_and_writes_nothing(workspace, mock_hub, cli, name):
    mock_hub.files = {path.name: path.read_bytes() for path in (workspace / "model").iterdir()}
    mock_hub.inject_rate_limit()
    before = read_tree(workspace)
    arguments = shlex.split(HUB_COMMANDS[name].replace("TARGET", "hf://org/model"))
    process = cli(*arguments, env=mock_hub.environment, cwd=workspace)
    assert process.returncode == 2, process.stdout
    assert "429" in process.stdout + process.stderr
    assert read_tree(workspace) == before
