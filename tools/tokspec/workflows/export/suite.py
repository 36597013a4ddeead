"""`export suite`: all that a port vendors, with a manifest of its digests."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from tokspec import resources
from tokspec.certification.vectors import Suite
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.errors import TokspecError
from tokspec.formatting import format_count
from tokspec.version import __version__
from tokspec.workflows.export.data import (
    SOURCE_DIRECTORIES,
    read_data_files,
    read_directory,
    write_data_files,
)
from tokspec.workflows.export.tags import build_suite_tags, format_suite_tags

MANIFEST = "manifest.json"
RUNNER_ADAPTER = "tokenizers-js"  # whose library the exported runner calls


class SuiteManifest(msgspec.Struct, frozen=True):
    """manifest.json, as schemas/suite-manifest/v1.json describes it."""

    version: Literal[1]
    tokspec: str
    suite_version: str
    suite_digest: str
    case_count: int
    files: dict[str, str]


def build_suite_files(suite: Suite) -> dict[str, bytes]:
    """Return each file of the export by relative path. `suite` is the bundled one."""
    directories = {kind: read_data_files(kind) for kind in SOURCE_DIRECTORIES}
    directories["schema-instances"] = read_directory(resources.SCHEMA_INSTANCES)
    files = {
        f"{directory}/{name}": content
        for directory, members in directories.items()
        for name, content in members.items()
    }
    files |= read_directory(resources.EXPORT_FILES, "*") | {
        "LICENSE": resources.LICENSE.read_bytes(),
        "SPEC.md": resources.SPEC.read_bytes(),
        "docs/vectors.md": resources.VECTOR_FORMAT_PAGE.read_bytes(),
        "profiles.json": (resources.CONFORMANCE / "profiles.json").read_bytes(),
        "runner/package.json": _format_json(_build_runner_package()),
        "tags.json": format_suite_tags(build_suite_tags(suite)),
    }
    manifest = SuiteManifest(
        version=1,
        tokspec=__version__,
        suite_version=suite.version,
        suite_digest=suite.digest,
        case_count=sum(len(group.cases) for group in suite.groups),
        files={name: _compute_digest(files[name]) for name in sorted(files)},
    )
    return files | {MANIFEST: _format_json(manifest)}


def _build_runner_package() -> dict[str, object]:
    """Return the runner's package.json, which pins the release that `certify` runs."""
    adapter = find_bundled_adapter(RUNNER_ADAPTER).manifest
    return {"private": True, "type": "module", "dependencies": {adapter.package: adapter.release}}


def _format_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def write_suite_files(files: Mapping[str, bytes], output_directory: Path) -> None:
    """Write `files` under `output_directory`, and delete those that only the previous export had.

    Only an unmodified file of the previous export is replaced or deleted. If another file would be
    replaced, TokspecError is raised and nothing is written.
    """
    exported_paths = _list_exported_paths(output_directory)
    paths = {name: output_directory / name for name in files}
    changed = {
        name: content
        for name, content in files.items()
        if not (paths[name].is_file() and paths[name].read_bytes() == content)
    }
    conflicts = sorted(filter(os.path.lexists, {paths[name] for name in changed} - exported_paths))
    if conflicts:
        raise TokspecError(
            f"the export would replace {format_count(len(conflicts), 'file')} that tokspec did not "
            f"write or that changed since, such as {conflicts[0]}, so nothing was written. "
            "Move those files, or choose another directory"
        )
    for path in exported_paths - {*paths.values()}:
        path.unlink()
    write_data_files(changed, output_directory)  # the manifest is last, so a rerun can resume


def _list_exported_paths(directory: Path) -> set[Path]:
    """Return the manifest in `directory`, and each file in it that still has its listed digest.

    The manifest is untrusted, so a path that leaves `directory` or follows a link is ignored.
    """
    try:
        manifest = msgspec.json.decode((directory / MANIFEST).read_bytes(), type=SuiteManifest)
    except (FileNotFoundError, ValueError, RecursionError):
        return set()
    root = directory.resolve()
    return {directory / MANIFEST} | {
        directory / name
        for name, digest in manifest.files.items()
        if (path := root / name).is_relative_to(root)
        and path.is_file()
        and path.resolve() == path
        and _compute_digest(path.read_bytes()) == digest
    }


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
