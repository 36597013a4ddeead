"""Every command gives a library the same files and name, and so gets the same load verdict."""

import contextvars
import json
import shlex
import shutil
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.engines import connection
from tokspec.engines.process import AdapterProcess

pytestmark = pytest.mark.oracle

FAULT_DIRECTORIES = sorted(
    directory
    for directory in Path(__file__).with_name("faults").glob("*/bad")
    if not any((directory / name).exists() for name in ("model.gguf", "model_index.json"))
)
READERS = ("tokenizers@0.23.3", "transformers@4.57.6")
COMMANDS = {
    "validate": "validate TARGET --run --reader READER",
    "diff": "diff TARGET TARGET --reader READER",
    "upgrade": "upgrade TARGET --from READER --to READER",
    "compat": "compat TARGET --run --impl READER",
    "certify": "certify READER --tokenizer TARGET",
}


class LoadObserved(BaseException):
    """Ends the command, whose later requests would make the test slow."""


@pytest.fixture(scope="module")
def get_load_verdict():
    """A function that runs a tokspec command until the library `reader` first loads files.

    It returns whether that load succeeded, or None if there was none.
    """
    processes, observed = {}, {}
    lock = threading.Lock()  # a command may run sessions in parallel

    class SharedProcess:
        """One real process for each adapter, because importing transformers takes seconds."""

        stderr, has_aborted = "", False

        def __init__(self, argv, environment):
            inherited = {k: v for k, v in environment.items() if not k.startswith(("TM", "TE"))}
            with lock:
                if argv not in processes:
                    processes[argv] = AdapterProcess(argv, inherited)
            self.argv = argv

        def exchange_line(self, request, timeout):
            """Forward `request`. Raise `LoadObserved` after a `load` in the observed library."""
            exchange_line = processes[self.argv].exchange_line
            with lock:  # in an empty context, so that no cancellation leaves a reply unread
                reply = contextvars.Context().run(exchange_line, request, timeout)
            if json.loads(request)["op"] == "load" and observed["environment"] in self.argv[0]:
                raise LoadObserved("ok" in json.loads(reply))
            return reply

        def __getattr__(self, name):
            """`stop` and the other methods leave the shared process running."""
            return lambda **_: 0

    def run(command, target, reader):
        observed["environment"] = reader.replace("@", "-")
        command = command.replace("READER", reader).replace("TARGET", shlex.quote(str(target)))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(connection, "AdapterProcess", SharedProcess)
            try:
                CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
            except LoadObserved as observation:
                return observation.args[0]
        return None  # the reader has nothing to read

    yield run
    for process in processes.values():
        process.stop(graceful=False)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("directory", FAULT_DIRECTORIES, ids=lambda path: path.parent.name)
def test_commands_agree_on_load_verdict(get_load_verdict, directory, reader):
    """The library `reader` loads a faulty `directory` under every command or under none."""
    verdicts = {name: get_load_verdict(line, directory, reader) for name, line in COMMANDS.items()}
    has_input = reader != READERS[0] or (directory / "tokenizer.json").exists()
    assert (verdicts["validate"] is not None) == has_input
    # `compat` stops before it loads anything if the files are not a tokenizer.
    loading_commands = {name for name, verdict in verdicts.items() if verdict}
    assert loading_commands in (set(), set(COMMANDS))


def test_commands_pass_directory_name(get_load_verdict, tmp_path, monkeypatch):
    """Every command keeps the directory name, from which transformers infers the model type."""
    monkeypatch.chdir(tmp_path)
    Path("bert-x").mkdir()
    Path("bert-x/vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n", encoding="utf-8")
    Path("bert-x/config.json").write_text("{}", encoding="utf-8")
    shutil.copytree("bert-x", "x")
    for target, expected in (("bert-x", True), ("x", False)):
        verdicts = {n: get_load_verdict(line, target, READERS[1]) for n, line in COMMANDS.items()}
        assert set(map(bool, verdicts.values())) == {expected}, verdicts
