"""Build the command line that starts an adapter."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokspec import resources
from tokspec.engines import environments
from tokspec.engines.catalog import REFERENCE, BundledAdapter, find_bundled_adapter
from tokspec.errors import TokspecError
from tokspec.formatting import quote_text
from tokspec.readers.reader_id import ReaderId

_BUNDLED_STARTUP_SECONDS = 180.0  # the first import of a large library compiles all of it
_COMMAND_STARTUP_SECONDS = 10.0


@dataclass(frozen=True)
class LaunchConfig:
    label: str
    argv: tuple[str, ...]
    startup_seconds: float = _BUNDLED_STARTUP_SECONDS
    expected_version: str | None = None  # of a library that tokspec installed
    aborts_on_invalid_input: bool = False


def build_launch_config(
    impl: str | None,
    command: str | Sequence[str] | None = None,
    python: str | Path | None = None,
    loader: str | None = None,
) -> LaunchConfig:
    """Return how to start `impl`, `command` or `loader`. Installs `impl` on first use."""
    if sum(source is not None for source in (impl, command, loader)) != 1:
        raise TokspecError("specify exactly one of an adapter name, --command and --loader")
    if impl is not None:
        return _build_bundled_config(impl, python)
    if loader is not None:
        if not is_loader_name(loader):
            raise TokspecError(
                "--loader must be MODULE:FUNCTION, such as my_library.testing:load_tokenizer, "
                f"not {quote_text(loader)}"
            )
        script = resources.ADAPTERS / "run_loader.py"
        return LaunchConfig(loader, (str(python or sys.executable), str(script), loader))
    assert command is not None
    if python is not None:
        raise TokspecError("--python requires an adapter name, and cannot be used with --command")
    arguments = (
        _split_command(command)
        if isinstance(command, str)
        else [str(argument) for argument in command]
    )
    if not arguments:
        raise TokspecError("--command is empty")
    program = shutil.which(arguments[0]) or arguments[0]  # finds npx.cmd and the like on Windows
    return LaunchConfig(
        f"`{shlex.join(arguments)}`", (program, *arguments[1:]), _COMMAND_STARTUP_SECONDS
    )


def is_loader_name(name: str) -> bool:
    """Return whether `name` has the form MODULE:FUNCTION. Both parts may be dotted."""
    module, _, function = name.partition(":")
    return all(part.isidentifier() for part in f"{module}.{function}".split("."))


def get_environment_python(impl: str) -> Path:
    """Return the interpreter that has the library of `impl`, for scripts that call it directly."""
    adapter = find_bundled_adapter(impl)
    if adapter.manifest.runtime != "python":
        raise TokspecError(f"{adapter.name} does not run on Python")
    return environments.ensure_python_environment(adapter)


def _build_bundled_config(impl: str, python: str | Path | None) -> LaunchConfig:
    """Return how to start the bundled adapter `impl`, under `python` if that is given."""
    if impl == REFERENCE and python is None:
        # With -P, a file in the working directory cannot shadow a module.
        return LaunchConfig(impl, (sys.executable, "-P", "-m", "tokspec.engines.builtin"))
    adapter = find_bundled_adapter(impl)
    manifest = adapter.manifest
    is_installed = python is None and manifest.runtime != "host"
    return LaunchConfig(
        impl,
        (*_get_program(adapter, impl, python), *manifest.arguments),
        expected_version=adapter.release if is_installed else None,
        aborts_on_invalid_input=manifest.aborts_on_invalid_input,
    )


def _get_program(adapter: BundledAdapter, impl: str, python: str | Path | None) -> tuple[str, ...]:
    """Return the interpreter, its options and the script that run `adapter`."""
    if adapter.manifest.runtime == "node":
        if python is not None:
            raise TokspecError(f"{adapter.name} runs on Node.js, so --python does not apply")
        node = environments.find_node_tool("node", adapter)
        return node, str(environments.ensure_node_program(adapter))
    if python is None and adapter.manifest.runtime == "host":
        interpreter = [sys.executable, "-I"]
    elif python is None:
        # -I: the user's PYTHONPATH must not replace the pinned library.
        interpreter = [str(environments.ensure_python_environment(adapter)), "-I"]
    elif ReaderId.parse(impl).version:
        raise TokspecError(
            f"--python uses that interpreter's installed version: omit @{adapter.release}"
        )
    else:
        interpreter = [str(python)]
    return *interpreter, str(adapter.program)


def _split_command(command: str) -> list[str]:
    try:
        if sys.platform == "win32":  # where a backslash is a separator, not an escape
            return [word.strip('"') for word in shlex.split(command, posix=False)]
        return shlex.split(command)
    except ValueError as error:
        raise TokspecError(f"cannot parse --command: {error}") from error
