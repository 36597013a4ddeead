"""The recorded releases of each library, the newest ones, and their entries in adapter.toml."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from uv import find_uv_bin

from tokspec import resources
from tokspec.certification.vectors import ORACLES
from tokspec.engines.catalog import (
    REFERENCE,
    BundledAdapter,
    find_bundled_adapter,
    list_adapter_names,
    list_graded_adapter_names,
)
from tokspec.engines.environments import find_node_tool
from tokspec.errors import TokspecError
from tokspec.readers.reader_id import ReaderId

ORACLE_LABELS = {label for labels in ORACLES.values() for label in labels}


@dataclass(frozen=True)
class ReleaseUpdate:
    """A release `new`, and `old`, the newest recorded one in the same range of versions."""

    old: ReaderId
    new: ReaderId

    @property
    def replaces_old(self) -> bool:
        """Whether the records of `old` are removed. An oracle's stay."""
        return str(self.old) not in ORACLE_LABELS

    def __str__(self) -> str:
        return f"{self.old} -> {self.new.version}"


def report_errors(errors: Mapping[str, TokspecError]) -> int:
    """Print `errors`, which are by library, and return the exit status: 2 if there is any."""
    for impl, error in errors.items():
        print(f"error: {impl} was not recorded: {error}", file=sys.stderr)
    return 2 if errors else 0


def get_report_path(release: ReaderId | str) -> Path:
    return resources.RESULTS / f"{release}.json"


def list_installable_adapters() -> list[BundledAdapter]:
    """Return the adapters whose library tokspec installs, each at its default release."""
    adapters = (find_bundled_adapter(name) for name in list_adapter_names() if name != REFERENCE)
    return [adapter for adapter in adapters if adapter.manifest.runtime != "host"]


def list_additional_releases() -> list[str]:
    """Return the NAME@VERSION of each oracle and report that is not of a default release."""
    defaults = {adapter.name: adapter.release for adapter in list_installable_adapters()}
    labels = ORACLE_LABELS.union(path.stem for path in resources.RESULTS.glob("*.json"))
    releases = map(ReaderId.parse, sorted(labels))
    return [str(r) for r in releases if defaults.get(r.library, r.version) != r.version]


def list_graded_impls() -> list[str]:
    """Return the IMPL argument of each release that has a report, or needs one."""
    return [*list_graded_adapter_names(), *list_additional_releases()]


def find_updates(adapter: BundledAdapter) -> list[ReleaseUpdate]:
    """Return an update for each of the `release_ranges` of `adapter` that has a newer release."""
    additional = map(ReaderId.parse, list_additional_releases())
    recorded = [adapter.release, *(r.version for r in additional if r.library == adapter.name)]
    updates = []
    for version_range in adapter.manifest.release_ranges:
        old = max(SpecifierSet(version_range).filter(recorded), key=Version)
        new = query_newest_version(adapter, version_range)
        if Version(new) > Version(old):
            updates.append(ReleaseUpdate(ReaderId(adapter.name, old), ReaderId(adapter.name, new)))
    return updates


def query_newest_version(adapter: BundledAdapter, version_range: str) -> str:
    """Return npm's `latest` version of the library, or uv's newest in `version_range`."""
    package = adapter.manifest.package
    if adapter.manifest.runtime == "node":
        return run_client(find_node_tool("npm", adapter), "view", package, "version").strip()
    return _resolve_with_uv([package + version_range], "--no-deps")[package]


def run_client(*argv: str, stdin: str = "", cwd: str | None = None) -> str:
    """Return the stdout of the package client `argv`. Raise TokspecError if it fails."""
    process = subprocess.run(
        argv, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8", check=False
    )
    if process.returncode != 0:
        raise TokspecError(f"{Path(argv[0]).stem} failed: {process.stderr.strip()}")
    return process.stdout


def _resolve_with_uv(requirements: Sequence[str], *options: str) -> dict[str, str]:
    """Return the version that uv selects for each package of `requirements`, by name."""
    command = [find_uv_bin(), "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate"]
    output = run_client(*command, "--refresh", *options, stdin="\n".join(requirements))
    return dict(re.findall(r"^([\w.-]+)==(\S+)", output, re.MULTILINE))


def _resolve_with_npm(adapter: BundledAdapter) -> dict[str, str]:
    """Return the version that npm selects for each package of `adapter`, by name."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "package.json").write_text('{"private": true}', encoding="utf-8")
        options = ("--package-lock-only", "--ignore-scripts", "--no-audit")
        npm = find_node_tool("npm", adapter)
        run_client(npm, "install", *options, *adapter.requirements, cwd=directory)
        packages = json.loads(Path(directory, "package-lock.json").read_bytes())["packages"]
    return {
        path.removeprefix("node_modules/"): entry.get("version") for path, entry in packages.items()
    }


def resolve_pins(adapter: BundledAdapter, earlier_pins: Sequence[str]) -> list[str]:
    """Return the packages of `earlier_pins` that `adapter` still needs, at resolved versions."""
    if not earlier_pins:
        return []
    if adapter.manifest.runtime == "node":
        separator, versions = "@", _resolve_with_npm(adapter)
    else:
        separator, versions = "==", _resolve_with_uv(adapter.requirements, "--only-binary=:all:")
    names = (pin.rpartition(separator)[0] for pin in earlier_pins)
    return [f"{name}{separator}{versions[name]}" for name in names if name in versions]


def add_pins(release: ReaderId, earlier_version: str) -> str:
    """Pin for `release` the dependencies that are pinned for `earlier_version`, if any are.

    Return the text that was added to adapter.toml. Existing pins are kept.
    """
    adapter = find_bundled_adapter(str(release))
    pins = adapter.manifest.pins
    if release.version in pins or earlier_version not in pins:
        return ""
    lines = "".join(f'    "{pin}",\n' for pin in resolve_pins(adapter, pins[earlier_version]))
    entry = f'"{release.version}" = [\n{lines}]\n' if lines else f'"{release.version}" = []\n'
    edit_manifest(release.library, r"^\[pins\]\n(?:.+\n)*", rf"\g<0>{entry}")
    return entry


def set_default_release(release: ReaderId) -> None:
    """Make `release` the one that its adapter runs when no version is named."""
    edit_manifest(release.library, r'^release = ".*?"', f'release = "{release.version}"')


def edit_manifest(name: str, pattern: str, replacement: str) -> None:
    """Replace the first match of the regex `pattern` in the adapter.toml of adapter `name`."""
    path = resources.ADAPTERS / name / "adapter.toml"
    text = re.sub(pattern, replacement, path.read_text(encoding="utf-8"), count=1, flags=re.M)
    path.write_text(text, encoding="utf-8", newline="\n")
