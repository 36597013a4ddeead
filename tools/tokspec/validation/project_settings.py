"""`[tool.tokspec]` in the user's pyproject.toml."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.hub_addresses import is_on_hub
from tokspec.validation.base_model import AUTO_BASE

GatedVerdict = Literal["differs", "unknown", "fails", "refuses"]
# most projects have none, and need no TOML parser
_TABLE_PATTERN = rb"tool\W+tokspec|\[\W*tool\W*\]"


class Waiver(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Rules to ignore and verdicts to allow, for the targets that match a glob."""

    target: str
    ignore: tuple[str, ...] = ()
    allow: tuple[GatedVerdict, ...] = ()
    reason: str = ""


class ProjectSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    readers: tuple[str, ...] = ()
    strict: bool = False
    fail_on: tuple[GatedVerdict, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    base: str | None = None
    baseline: str | None = None
    waivers: tuple[Waiver, ...] = ()


def get_relative_label(label: str, directory: Path) -> str:
    """Return the target `label` as a POSIX path from `directory`. A hub address is unchanged."""
    if not is_on_hub(label):
        with contextlib.suppress(ValueError):  # on Windows, a path on another drive
            return Path(os.path.relpath(label, directory)).as_posix()
    return label


def resolve_settings(
    config: Path | None, isolated: bool, flags: dict[str, Any]
) -> tuple[ProjectSettings, Path]:
    """Return the effective settings, and the directory that their waivers are relative to.

    `flags` replace the project's settings, except that `ignore` adds to them.
    """
    if isolated:
        settings, base = ProjectSettings(), Path.cwd()
    elif config is None:
        settings, base = find_settings(Path.cwd())
    elif (configured := read_settings(config)) is not None:
        settings, base = configured, config.parent
    else:
        raise TokspecError(f"{config} has no [tool.tokspec] table")
    if settings.base not in (None, AUTO_BASE):
        settings = msgspec.structs.replace(settings, base=_resolve_label(settings.base, base))
    settings = msgspec.structs.replace(settings, baseline=_resolve_label(settings.baseline, base))
    overrides = {name: value for name, value in flags.items() if value not in (None, ())}
    still_ignored = (rule for rule in settings.ignore if rule not in flags["select"])
    overrides["ignore"] = (*still_ignored, *flags["ignore"])
    return msgspec.structs.replace(settings, **overrides), base


def _resolve_label(label: str | None, directory: Path) -> str | None:
    """Return the setting `label` as a path under `directory`, unless it is a hub address."""
    return label if label is None or is_on_hub(label) else str(directory / label)


def find_settings(start: Path) -> tuple[ProjectSettings, Path]:
    """Return the nearest `[tool.tokspec]` at or above `start`, and its directory.

    The targets' own directories are never searched.
    """
    for directory in (start, *start.parents):
        path = directory / "pyproject.toml"
        may_have_table = path.is_file() and re.search(_TABLE_PATTERN, path.read_bytes())
        if may_have_table and (settings := read_settings(path)) is not None:
            return settings, directory
    return ProjectSettings(), start


def read_settings(path: Path) -> ProjectSettings | None:
    """Return the `[tool.tokspec]` table of the TOML file `path`, or None if it has none."""
    import tomllib

    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool")
        table = tools.get("tokspec") if isinstance(tools, dict) else None
        return None if table is None else msgspec.convert(table, ProjectSettings)
    except ValueError as error:
        raise TokspecError(f"cannot read [tool.tokspec] in {path}: {error}") from None
