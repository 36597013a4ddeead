"""Resolve reader names to the real libraries that `--run` starts."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from tokspec.engines.catalog import find_bundled_adapter
from tokspec.engines.session import EngineSession
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.formatting import quote_text
from tokspec.readers.families import LLAMA_CPP_FAMILY, SOURCE_FAMILIES, ReaderFamily, find_family
from tokspec.readers.reader_id import ReaderId

# searched for in the `--python` environment
_DEFAULT_LIBRARIES = tuple(family.name for family in SOURCE_FAMILIES)
_USER_INSTALLED_LIBRARY = "llama.cpp"  # which tokspec never installs
_MODULE_MISSING_STATUS = 3
_MODULE_PROBE = f"""
import sys
sys.path = [entry for entry in sys.path if entry]  # import nothing from the working directory
from importlib.util import find_spec
sys.exit(0 if find_spec(sys.argv[1]) else {_MODULE_MISSING_STATUS})
"""
_PROBE_TIMEOUT = 30.0


@dataclass(frozen=True)
class RealReader:
    """A release of a library, in its cached environment or as installed for `python`."""

    id: ReaderId
    python: str | None = None

    @property
    def name(self) -> str:
        return str(self.id)

    @property
    def family(self) -> ReaderFamily:
        family = find_family(self.id)
        assert family, f"{self.id} is in no reader family"
        return family

    def get_session(self, pool: SessionPool, *, index: int = 0) -> EngineSession:
        """Return this reader's session. Each `index` is a separate process."""
        is_user_installed = self.python or self.id.library == _USER_INSTALLED_LIBRARY
        impl = self.id.library if is_user_installed else self.name
        return pool.get_session(impl, self.python, index=index)


def start_readers(
    names: Iterable[str], python: str | os.PathLike[str] | None, pool: SessionPool
) -> list[RealReader]:
    """Start a session in `pool` for each of `names`, and return the readers.

    With `python`, a name without a version means the release that is installed there.
    """
    reader_ids = {name: ReaderId.parse(name) for name in names}
    for name, reader_id in reader_ids.items():
        if find_family(reader_id) is None:
            libraries = [library for family in SOURCE_FAMILIES for library in family.libraries]
            raise TokspecError(
                f"{quote_text(name)} is not a reader. --run takes any release of "
                f"{', '.join(libraries)} or, for a GGUF file, "
                f"{' or '.join(LLAMA_CPP_FAMILY.libraries)}.\n"
                "To try another implementation on your files: "
                "tokspec certify IMPL --tokenizer TARGET"
            )
    readers = [
        _resolve_reader(parsed_id, pool)
        for parsed_id in reader_ids.values()
        if python is None or parsed_id.version
    ]
    if python is not None:
        libraries = [
            parsed_id.library for parsed_id in reader_ids.values() if not parsed_id.version
        ]
        readers += _find_installed_readers(libraries, os.fspath(python), pool)
    readers = list({reader.name: reader for reader in readers}.values())
    for reader in readers:
        reader.get_session(pool)  # a release that does not exist ends the run, not each target
    return readers


def get_installed_llama_cpp(pool: SessionPool) -> RealReader:
    """Return the reader for the user's llama.cpp build, with the version that it reports."""
    return RealReader(
        ReaderId(_USER_INSTALLED_LIBRARY, pool.get_session(_USER_INSTALLED_LIBRARY).hello.version)
    )


def _resolve_reader(reader_id: ReaderId, pool: SessionPool) -> RealReader:
    """Return the exact release to run for `reader_id`. For llama.cpp it must be installed."""
    name = str(reader_id)
    if reader_id.library == _USER_INSTALLED_LIBRARY:
        if name not in (_USER_INSTALLED_LIBRARY, (installed := get_installed_llama_cpp(pool)).name):
            raise TokspecError(
                f"{quote_text(name)} cannot be run: the installed build is {installed.name}"
            )
        return installed
    bundled = find_bundled_adapter(name)
    return RealReader(ReaderId(bundled.name, bundled.release))


def _find_installed_readers(
    libraries: list[str], python: str, pool: SessionPool
) -> list[RealReader]:
    """Return the releases of `libraries` that are installed for the interpreter `python`.

    With no `libraries`, tokenizers and transformers are tried, and one is enough.
    """
    readers = []
    for library in libraries or _DEFAULT_LIBRARIES:
        try:
            readers.append(
                RealReader(
                    ReaderId(library, pool.get_session(library, python).hello.version), python
                )
            )
        except TokspecError:
            if not _is_module_missing(python, library.removesuffix("-slow")):
                raise
            if libraries:
                raise TokspecError(f"{python} has no {library} installed") from None
    if not readers:
        raise TokspecError(f"{python} has neither {' nor '.join(_DEFAULT_LIBRARIES)} installed")
    return readers


def _is_module_missing(python: str, module: str) -> bool:
    """Return whether the interpreter `python` runs and cannot find `module`.

    A module that is installed but broken is not missing.
    """
    argv = [python, "-c", _MODULE_PROBE, module]
    try:
        probe = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_TIMEOUT, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return probe.returncode == _MODULE_MISSING_STATUS
