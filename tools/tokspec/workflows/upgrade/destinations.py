"""Where a repair is written: in place, or to a directory in which nothing is overwritten."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokspec.errors import TokspecError
from tokspec.files.documents import read_file
from tokspec.files.families import TEMPLATE_DIRECTORY, is_loadable_file
from tokspec.files.hub_addresses import HUB_PREFIX, is_on_hub, parse_address
from tokspec.files.writing import (
    FileChange,
    reject_hub_cache,
    remove_abandoned_files,
    write_changes,
)
from tokspec.workflows.upgrade.candidate import RepairCandidate


@dataclass(frozen=True)
class Destination:
    name: str  # as on the command line
    is_in_place: bool

    def remove_abandoned_files(self) -> list[str]:
        """Remove the temporary files of a killed run, and return the backups that are kept."""
        return list(map(str, remove_abandoned_files(Path(self.name))))

    def write(self, original: RepairCandidate, repaired: RepairCandidate) -> None:
        """Write the files of `repaired` that differ from those already in this directory."""
        directory = Path(self.name)
        reject_hub_cache(directory, "Write the repair elsewhere, with --out DIR")
        existing = original.files if self.is_in_place else self._read_existing_files(repaired)
        changes = [
            FileChange(directory / name, existing.get(name), data)
            for name, data in repaired.files.items()
            if existing.get(name) != data
        ]
        for change in changes:
            change.path.parent.mkdir(parents=True, exist_ok=True)
        write_changes(changes)

    def _read_existing_files(self, repaired: RepairCandidate) -> dict[str, bytes]:
        """Return the existing tokenizer files. Raises TokspecError if one is not in `repaired`.

        Another tokenizer's file would be overwritten, or else be loaded with the repair.
        """
        directory = Path(self.name)
        paths = [*directory.glob("*"), *directory.glob(f"{TEMPLATE_DIRECTORY}/*")]
        names = (path.relative_to(directory).as_posix() for path in paths)
        existing = {name: read_file(directory / name) for name in names if is_loadable_file(name)}
        if conflicts := sorted(
            name for name in existing if existing[name] != repaired.files.get(name)
        ):
            raise TokspecError(
                f"{directory} already contains a different {conflicts[0]}, so nothing was written. "
                "Pass a new directory to --out, or use --fix to repair in place"
            )
        return existing


def resolve_destinations(
    labels: Sequence[str], arguments: Sequence[str], fix: bool, out: Path | None
) -> list[Destination | None]:
    """Return a destination for each of `labels`.

    Several keep their paths under `out`, relative to the common parent of `arguments`.
    """
    if fix and out is not None:
        raise TokspecError("--fix and --out are mutually exclusive: pass only one")
    if out is None:
        if fix and (remote := next((x for x in labels if is_on_hub(x)), None)):
            raise TokspecError(f"{remote} cannot be repaired in place: use --out DIR")
        return [Destination(label, is_in_place=True) if fix else None for label in labels]
    if out.exists() and not out.is_dir():
        raise TokspecError(f"--out {out} is not a directory")
    if len(arguments) == 1 and list(labels) == list(arguments):
        return [Destination(str(out), is_in_place=False)]
    local = [_get_absolute_path(label) for label in arguments if not is_on_hub(label)]
    root = Path(os.path.commonpath(local or [Path()]))
    if any(_get_absolute_path(label) == root for label in labels):
        root = root.parent
    return [
        Destination(str(out / _get_relative_path(root, label)), is_in_place=False)
        for label in labels
    ]


def _get_absolute_path(label: str) -> Path:
    return Path(os.path.abspath(label))  # noqa: PTH100  (a link keeps its own name)


def _get_relative_path(root: Path, label: str) -> Path:
    """Return the subdirectory of --out for `label`: its hub name, or its path under `root`."""
    if is_on_hub(label):
        address = str(parse_address(label)).removeprefix(HUB_PREFIX)
        return Path(*(part for part in address.split("/") if part != ".."))
    return _get_absolute_path(label).relative_to(root)
