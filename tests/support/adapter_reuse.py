"""Reuse transformers adapter processes across tests, because each takes over a second to start.

A session that ends normally leaves its process idle, and the next session with the same command
line and environment takes it. A subprocess of a test, and `--python`, always start a new one.
"""

import pytest

from tokspec import resources
from tokspec.engines import connection
from tokspec.engines.process import AdapterProcess
from tokspec.engines.protocol import Failure

ISOLATED_TRANSFORMERS = ("-I", str(resources.ADAPTERS / "transformers" / "adapter.py"))
TEMPORARY_VARIABLES = ("TMPDIR", "TEMP", "TMP")
UNUSED_VARIABLES = ("PYTEST_CURRENT_TEST", "TOKSPEC_DEBUG")  # differ between tests
MAX_IDLE_COUNT = 6
MAX_IDLE_BYTES = 400 * 2**20


class ReusableProcess(AdapterProcess):
    """An adapter process that a graceful `stop` appends to `idle_processes`, if it is healthy."""

    def __init__(self, argv, environment, idle_processes):
        super().__init__(argv, environment)
        self.key = (argv, environment)
        self.idle_processes = idle_processes
        self.is_ready = True

    def exchange_line(self, request, timeout):
        self.is_ready = False
        reply = super().exchange_line(request, timeout)
        self.is_ready = not isinstance(reply, Failure)
        return reply

    def stop(self, *, graceful):
        if not (graceful and self.is_ready and 0 < self.get_memory_usage() < MAX_IDLE_BYTES):
            super().stop(graceful=graceful)
            return
        self.idle_processes.append(self)
        if len(self.idle_processes) > MAX_IDLE_COUNT:
            self.idle_processes.pop(0).stop(graceful=False)


@pytest.fixture(scope="session", autouse=True)
def reuse_transformers_processes(tmp_path_factory):
    idle_processes = []
    # The scratch directory of a session is deleted before its process is reused.
    temporary = dict.fromkeys(TEMPORARY_VARIABLES, str(tmp_path_factory.mktemp("adapters")))

    def acquire_process(argv, environment):
        if tuple(argv[1:3]) != ISOLATED_TRANSFORMERS:
            return AdapterProcess(argv, environment)
        key = (argv, environment | temporary | dict.fromkeys(UNUSED_VARIABLES, ""))
        for process in reversed(idle_processes):
            if process.key == key:
                idle_processes.remove(process)
                return process
        return ReusableProcess(*key, idle_processes)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connection, "AdapterProcess", acquire_process)
        yield
    for process in idle_processes:
        process.stop(graceful=False)
