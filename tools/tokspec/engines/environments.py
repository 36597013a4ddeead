"""Install each library atomically into its own cached environment, on first use."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from uv import find_uv_bin

from tokspec.concurrency import raise_if_cancelled
from tokspec.engines.catalog import BundledAdapter
from tokspec.engines.process import kill_process_tree
from tokspec.errors import TokspecError
from tokspec.formatting import escape_text
from tokspec.termination import unwind_on_termination

_RECIPE_VERSION = 2  # increment it when cached environments may hold the wrong packages
_FALLBACK_PYTHON = "3.11"
_MAX_INSTALLER_LINES = 12
_POLL_SECONDS = 0.2  # a thread gets no Ctrl-C, so it checks this often whether it is cancelled
_OVERRIDE_VARIABLES = ("UV_OVERRIDE", "UV_CONSTRAINT")  # they would change the pinned releases
_INSTALLER_PROGRESS = ("Resolved ", "Downloading ", "Installed ", "added ")


def get_cache_directory() -> Path:
    if configured := os.environ.get("TOKSPEC_CACHE_DIR"):
        return Path(configured).absolute()
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "tokspec"


def ensure_python_environment(adapter: BundledAdapter) -> Path:
    """Install the environment of `adapter` if needed, and return its interpreter."""
    host = f"{sys.base_prefix} {sys.implementation.cache_tag}"
    return _get_interpreter(_ensure_environment(adapter, host, _install_with_uv))


def ensure_node_program(adapter: BundledAdapter) -> Path:
    """Return a copy of the script of `adapter` next to its node_modules, where `import` looks."""
    source = adapter.program.read_bytes()
    directory = _ensure_environment(adapter, "node", _install_with_npm)
    program = directory / f"adapter-{_compute_fingerprint(source)}.mjs"
    if not program.exists():
        partial_path = program.with_suffix(f".{os.getpid()}")
        partial_path.write_bytes(source)
        partial_path.replace(program)
    return program


def find_node_tool(name: str, adapter: BundledAdapter) -> str:
    """Return the path of the executable `name` (node or npm), or raise an install hint."""
    path = shutil.which(name)
    if path is None:
        raise TokspecError(
            f"{adapter.name} runs on Node.js, but `{name}` is not on PATH. "
            "Install Node.js 20 or later, with npm."
        )
    return path


def _ensure_environment(
    adapter: BundledAdapter, host: str, install: Callable[[BundledAdapter, Path], None]
) -> Path:
    """Return the environment directory of `adapter`, running `install` if it does not exist.

    It is built under a lock and a temporary name, so an existing directory is complete.
    """
    platform = sysconfig.get_platform()
    recipe = (_RECIPE_VERSION, host, platform, adapter.requirements, adapter.manifest.dependencies)
    package = adapter.manifest.package.lstrip("@").replace("/", "-")
    name = f"{package}-{adapter.release}-{_compute_fingerprint(repr(recipe).encode())}"
    directory = get_cache_directory() / "environments" / name
    if not directory.is_dir():
        directory.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory.with_name(f"{name}.lock"))
        acquired_lock: contextlib.AbstractContextManager[object]
        try:
            acquired_lock = lock.acquire(timeout=0)
        except Timeout:
            _print_progress(f"Waiting for another process to install {adapter.requirements[0]} ...")
            acquired_lock = _wait_for_lock(lock)
        with acquired_lock, unwind_on_termination():
            if not directory.is_dir():
                _build_environment(adapter, directory, install)
    return directory


def _wait_for_lock(lock: FileLock) -> contextlib.AbstractContextManager[object]:
    while True:
        raise_if_cancelled()
        with contextlib.suppress(Timeout):
            return lock.acquire(timeout=_POLL_SECONDS)


def _build_environment(
    adapter: BundledAdapter, directory: Path, install: Callable[[BundledAdapter, Path], None]
) -> None:
    """Run `install` in a temporary directory, then rename that to `directory`."""
    _print_progress(f"Installing {adapter.requirements[0]} into {directory} ...")
    # A killed process leaves its partial directory, and its installer may still write there.
    for abandoned in directory.parent.glob(f"{directory.name}.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    partial_path = directory.with_name(f"{directory.name}.partial-{os.getpid()}")
    try:
        partial_path.mkdir()
        install(adapter, partial_path)
        partial_path.rename(directory)
    finally:
        shutil.rmtree(partial_path, ignore_errors=True)


def _install_with_uv(adapter: BundledAdapter, directory: Path) -> None:
    """Create a virtual environment in `directory` with the packages of `adapter`."""

    def install_for_python(python: str) -> None:
        uv = find_uv_bin()
        # uv takes overrides and constraints from any project above its working directory, and the
        # cache may be inside one. The user's own uv.toml, which may name an index, still applies.
        root = Path(directory.anchor)
        venv_options = ("--allow-existing", "--relocatable", "--no-project", "--python", python)
        _run_installer(adapter, root, uv, "venv", *venv_options, str(directory))
        options = ["--only-binary", ":all:", "--python", str(_get_interpreter(directory))]
        if not adapter.manifest.dependencies:
            options.append("--no-deps")
        _run_installer(adapter, root, uv, "pip", "install", *options, *adapter.requirements)

    try:
        install_for_python(sys.executable)
    except TokspecError as error:
        if "wheel" not in str(error) or sys.version.startswith(_FALLBACK_PYTHON):
            raise
        _print_progress(f"No wheel is available for this Python; using {_FALLBACK_PYTHON} ...")
        shutil.rmtree(directory)
        directory.mkdir()
        install_for_python(_FALLBACK_PYTHON)


def _install_with_npm(adapter: BundledAdapter, directory: Path) -> None:
    (directory / "package.json").write_text('{"private": true}\n', encoding="utf-8")
    options: tuple[str, ...] = (
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--no-update-notifier",
    )
    options += ("--omit=optional",) * bool(adapter.manifest.binaries)
    _run_installer(
        adapter,
        directory,
        find_node_tool("npm", adapter),
        "install",
        *options,
        *adapter.requirements,
    )


def _run_installer(adapter: BundledAdapter, directory: Path, *argv: str) -> None:
    """Run `argv` in `directory` and print its progress. Raise `TokspecError` if it fails."""
    last_lines: deque[str] = deque(maxlen=_MAX_INSTALLER_LINES)

    def read_output() -> None:
        for line in installer.stdout or ():
            last_lines.append(line.decode("utf-8", "replace").rstrip())
            if last_lines[-1].startswith(_INSTALLER_PROGRESS):
                _print_progress(f"  {escape_text(last_lines[-1])}")

    with subprocess.Popen(
        argv,
        cwd=directory,
        env={name: value for name, value in os.environ.items() if name not in _OVERRIDE_VARIABLES},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as installer:
        try:
            (reader := threading.Thread(target=read_output, daemon=True)).start()
            while reader.is_alive():
                raise_if_cancelled()
                reader.join(_POLL_SECONDS)
            installer.wait()
        finally:
            kill_process_tree(installer)
    if installer.returncode != 0:
        message = (
            f"could not install {adapter.requirements[0]}. Check that this release exists and "
            f"that the network reaches the package registry. {Path(argv[0]).stem} output:"
        )
        raise TokspecError("\n".join([message, *filter(None, last_lines)]))


def _get_interpreter(directory: Path) -> Path:
    return directory / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _compute_fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _print_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
