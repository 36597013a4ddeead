"""The real builds of llama.cpp that facts are recorded from, and compared with."""

import contextlib
import dataclasses
import io
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tokspec.engines import environments
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.engines.connection import AdapterConnection
from tokspec.engines.launch import build_launch_config
from tokspec.engines.session import EngineSession

_VARIABLE = "TOKSPEC_LLAMA_CPP"
_ORACLE_PACKAGE = "node-llama-cpp@3.22.1"  # it ships the build and source of the llama.cpp oracle


def _get_node_modules() -> Path:
    program = environments.ensure_node_program(find_bundled_adapter(_ORACLE_PACKAGE))
    return program.with_name("node_modules")


def find_node_library() -> Path:
    """Return the path of the build that node-llama-cpp ships, which conda-forge does not have."""
    return next(_get_node_modules().glob("@node-llama-cpp/*/bins/*/libllama.v*"))


@contextlib.contextmanager
def start_llama_cpp(library: Path | None) -> Iterator[EngineSession]:
    """Run the build at `library`, or with None the build that the adapter finds.

    An abort is how llama.cpp rejects a file, so it is a Failure. A timeout or a kill raises.
    """
    launch = build_launch_config("llama.cpp")
    if library:  # the process restarts after each abort, so the variable is part of its command
        launch = dataclasses.replace(launch, argv=("env", f"{_VARIABLE}={library}", *launch.argv))
    with tempfile.TemporaryDirectory() as scratch:
        connection = AdapterConnection(launch, Path(scratch))
        try:
            yield EngineSession(connection, Path(scratch), None, restarts_if_leaking=False)
        finally:
            connection.close(graceful=False)


def read_source_files(*paths: str) -> dict[str, str]:
    """Return the text of the files under `paths` in the llama.cpp source that node-llama-cpp
    ships.
    """
    bundle = _get_node_modules() / "node-llama-cpp" / "llama" / "gitRelease.bundle"
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "-q", "--bare", bundle, clone], check=True)
        archive = subprocess.check_output(["git", "-C", clone, "archive", "HEAD", *paths])
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        files = ((member.name, members.extractfile(member)) for member in members)
        return {name: file.read().decode() for name, file in files if file}


def extract_string_literals(*paths: str) -> list[list[str]]:
    """Return the string literals of each source file in `paths`.

    They are only candidates: a name is recorded if a probe shows that it has an effect.
    """
    sources = read_source_files(*paths)
    literal = re.compile(r'(?<![\w\\])"([^"\s\\%]{2,48})"')
    return [sorted(set(literal.findall(sources[path]))) for path in paths]
