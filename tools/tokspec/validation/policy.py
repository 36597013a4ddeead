"""What makes a target fail a run: `--strict`, `--fail-on` and the project's waivers."""

import fnmatch
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from tokspec.files.hub_addresses import is_on_hub
from tokspec.formatting import escape_text, format_count
from tokspec.validation.options import ValidationOptions, build_options
from tokspec.validation.project_settings import ProjectSettings, Waiver, get_relative_label
from tokspec.validation.results import Result
from tokspec.validation.rule import Severity, Verdict
from tokspec.validation.verdicts import get_worst_verdict


class _WaiverUsage(msgspec.Struct):
    """What the targets of one run that match a waiver have."""

    target_count: int = 0
    has_incomplete_check: bool = False
    names: set[str] = set()  # of ignored rules and of verdicts


class Policy:
    """Applies the project settings to individual targets. Waiver paths are relative to `base`."""

    def __init__(self, settings: ProjectSettings, base: Path, options: ValidationOptions) -> None:
        """Store the settings. Raises TokspecError if a waiver ignores an unknown rule."""
        self._settings = settings
        self._base = base
        self._options = options
        self._usage = {waiver: _WaiverUsage() for waiver in settings.waivers}
        self._has_hub_target = False
        build_options((), None, (), (rule for w in settings.waivers for rule in w.ignore))

    def get_options(self, label: str) -> ValidationOptions:
        """Return the options for the target `label`, also ignoring the rules waived for it."""
        waived = {rule for waiver in self._find_waivers(label) for rule in waiver.ignore}
        return msgspec.structs.replace(self._options, ignore=self._options.ignore | waived)

    def list_gate_failures(self, result: Result) -> list[str]:
        """Return the reasons why `result` fails `--fail-on` or `--strict`."""
        allowed = {verdict for w in self._find_waivers(result.target) for verdict in w.allow}
        verdicts = {reader: _get_gated_verdict(result, reader) for reader in result.readers}
        reasons = [
            f"--fail-on {verdict}: {', '.join(readers)}"
            for verdict in self._settings.fail_on
            if verdict not in allowed
            and (readers := [name for name, actual in verdicts.items() if actual == verdict])
        ]
        if self._settings.strict and result.count(Severity.WARNING):
            reasons.append("--strict: the target has warnings")
        return reasons

    def record_waiver_usage(self, result: Result) -> None:
        """Record what the waivers of its target can apply to in `result`, for `iter_notices`."""
        self._has_hub_target |= is_on_hub(result.target)
        for waiver in self._find_waivers(result.target):
            usage = self._usage[waiver]
            usage.target_count += 1
            usage.has_incomplete_check |= bool(result.error)
            usage.names.update(result.ignored_rules, result.readers.values())

    def iter_notices(self) -> Iterator[str]:
        """Yield a message for each waiver, or rule or verdict in one, that matched nothing."""
        for waiver, usage in self._usage.items():
            subject = escape_text(f"the waiver for {waiver.target}")
            unused = [name for name in (*waiver.ignore, *waiver.allow) if name not in usage.names]
            if usage.target_count and unused and not usage.has_incomplete_check:
                targets = format_count(usage.target_count, "target")
                yield f"{subject} matches no {' or '.join(unused)} in the {targets} checked"
            elif not usage.target_count and not self._may_match_other_target(waiver):
                yield f"{subject} matches no target"

    def _find_waivers(self, label: str) -> list[Waiver]:
        """Return the waivers whose glob matches the target `label`."""
        return [waiver for waiver in self._usage if self._is_match(waiver, label)]

    def _is_match(self, waiver: Waiver, label: str) -> bool:
        """Return whether `waiver` covers `label`. A directory's glob covers its contents."""
        glob, label = _normalize_glob(waiver), get_relative_label(label, self._base)
        return bool(glob) and any(fnmatch.fnmatchcase(label, glob + s) for s in ("", "/*", "@*"))

    def _may_match_other_target(self, waiver: Waiver) -> bool:
        """Return whether `waiver` may be for a target that this run did not include."""
        if is_on_hub(glob := _normalize_glob(waiver)):
            return not self._has_hub_target
        if (literal_prefix := re.split(r"[*?[]", glob)[0]) == glob:
            return os.path.lexists(self._base / glob)
        return any(
            self._is_match(waiver, str(Path(directory, name)))
            for directory, subdirectories, files in os.walk(
                self._base / literal_prefix.rpartition("/")[0]
            )
            for name in itertools.chain(subdirectories, files)
        )


def _normalize_glob(waiver: Waiver) -> str:
    return waiver.target.removeprefix("./").rstrip("/")


def _get_gated_verdict(result: Result, reader: str) -> Verdict:
    """Return the verdict of `reader` without the effects of the findings in the baseline.

    A baseline never accepts `unknown`, which means that something was not checked.
    """
    verdict = result.readers[reader]
    if verdict is Verdict.UNKNOWN or all(
        finding.effects.get(reader) is not verdict for finding in result.baselined
    ):
        return verdict
    is_unchecked = any(reader in item.readers for item in result.unchecked)
    return get_worst_verdict(
        [Verdict.UNKNOWN if is_unchecked else Verdict.OK]
        + [f.effects.get(reader, Verdict.OK) for f in (*result.findings, *result.unreported)]
    )
