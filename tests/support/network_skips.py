"""pytest hooks that skip a test whose network is missing. With `CI` set, such a test fails."""

import functools
import os
import subprocess
import sys
import tempfile

import pytest

_CACHE_STATE = pytest.StashKey[int | None]()


@functools.cache
def is_hub_reachable():
    from tokspec.errors import TokspecError
    from tokspec.files.hub_addresses import parse_address
    from tokspec.files.hub_ranges import HubFile
    from tokspec.files.hub_requests import HubUnreachableError

    try:
        HubFile(parse_address("hf://openai-community/gpt2/config.json"))
    except TokspecError as error:
        return not isinstance(error, HubUnreachableError)
    return True


@functools.cache
def is_registry_reachable():
    """Return whether uv, as configured, can resolve one of tokspec's dependencies."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "install", "--dry-run", "--no-cache", "--reinstall"]
    process = subprocess.run(
        [*command, "--no-deps", "--python", sys.executable, "filelock"],
        env=os.environ | {"UV_HTTP_RETRIES": "0"},
        cwd=tempfile.gettempdir(),
        capture_output=True,
        check=False,
    )
    return process.returncode == 0


def get_environments_mtime():
    """Return the mtime of the cache of library virtualenvs, or None if it does not exist.

    Every attempt to install an environment changes it, in whichever process.
    """
    from tokspec.engines.environments import get_cache_directory

    directory = get_cache_directory() / "environments"
    return directory.stat().st_mtime_ns if directory.exists() else None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Outside CI, skip a `hub` test if offline, and record the environment cache's mtime."""
    if os.environ.get("CI"):
        return
    if item.get_closest_marker("hub") and not is_hub_reachable():
        pytest.skip("no network: the hub cannot be reached")
    if item.get_closest_marker("oracle") or item.get_closest_marker("hub"):
        item.stash[_CACHE_STATE] = get_environments_mtime()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Turn a failure into a skip if the test needed an install and the registry is unreachable.

    Which environments a test needs is known only once it has tried to install them.
    """
    report = yield
    if report.failed and _CACHE_STATE in item.stash:
        # A fixture of wider scope repeats its error without another attempt.
        needs_install = (
            item.stash[_CACHE_STATE] != get_environments_mtime()
            or "could not install" in report.longreprtext
        )
        if needs_install and not is_registry_reachable():
            reason = "no network: a library is not installed, and the registry cannot be reached"
            report.outcome = "skipped"
            report.longrepr = (str(item.path), item.location[1] + 1, reason)
    return report
