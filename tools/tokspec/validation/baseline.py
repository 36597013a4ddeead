"""The baseline file: accepted findings, so that only new ones fail a run."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec.structs import replace

from tokspec.errors import TokspecError
from tokspec.files.documents import read_file
from tokspec.files.hub_addresses import is_on_hub, parse_address
from tokspec.files.writing import FileChange, write_changes
from tokspec.formatting import escape_text
from tokspec.validation.options import ValidationOptions
from tokspec.validation.project_settings import get_relative_label
from tokspec.validation.report import Finding, count_notes_by_use
from tokspec.validation.results import Result
from tokspec.validation.rule import Severity, Verdict

_UNCHECKED_RULES = ("base-not-read",)  # they report a check that did not run, so are never accepted


class BaselineEntry(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One accepted finding. `rule`, `file` and `message` are also there for reviewers."""

    rule: str
    severity: Severity
    file: str
    message: str
    fingerprint: str
    count: int = 1
    effects: dict[Verdict, list[str]] = {}  # the readers, by verdict

    @classmethod
    def from_finding(cls, finding: Finding) -> Self:
        assert finding.fingerprint is not None
        effects: dict[Verdict, list[str]] = {}
        for reader, verdict in finding.effects.items():
            effects.setdefault(verdict, []).append(reader)
        return cls(
            finding.rule,
            finding.severity,
            finding.file,
            finding.message,
            finding.fingerprint,
            finding.count,
            effects,
        )

    def accepts(self, finding: Finding) -> bool:
        """Return whether `finding` is this one, with no higher severity, count or new effect."""
        get_rank = list(Severity).index
        return (
            (finding.rule, finding.fingerprint) == (self.rule, self.fingerprint)
            and get_rank(finding.severity) <= get_rank(self.severity)
            and finding.count <= self.count
            and all(name in self.effects.get(v, ()) for name, v in finding.effects.items())
        )


class BaselineFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The schema baseline/v1. A target's key is its hub address, or its path from the file."""

    version: Literal[1]
    targets: dict[str, list[BaselineEntry]]


class Baseline:
    """Applies a baseline file to the results of one run, or records them for `write_file`."""

    def __init__(self, path: Path, *, is_recording: bool) -> None:
        """Read `path`. It may be missing if `is_recording`, but never a file of another format."""
        self._path = path
        self._is_recording = is_recording
        self._stale_entries: dict[str, list[BaselineEntry]] = {}
        if not path.exists() and not is_recording:
            raise TokspecError(f"{path} does not exist. Create it with --write-baseline")
        self._data = read_file(path) if path.exists() else None
        self._entries = self._parse_entries(self._data) if self._data else {}

    def accept_findings(self, result: Result, options: ValidationOptions) -> Result:
        """Return `result` with its accepted findings moved to `baselined`.

        `options` are those of its validation. A check that did not finish keeps its `error`.
        """
        key = self._get_target_key(result.target)
        findings = [
            f for f in (*result.findings, *result.unreported) if f.rule not in _UNCHECKED_RULES
        ]
        if self._is_recording and not result.error:
            self._record_findings(key, findings, options)
        unused_entries = list(self._entries.get(key, ()))
        baselined: list[Finding] = []
        for finding in findings:
            if entry := next((e for e in unused_entries if e.accepts(finding)), None):
                unused_entries.remove(entry)
                baselined.append(finding)
        if not result.error:
            self._stale_entries[key] = [e for e in unused_entries if options.should_report(e.rule)]
        reported = [finding for finding in result.findings if finding not in baselined]
        return replace(
            result,
            findings=reported,
            unreported=[finding for finding in result.unreported if finding not in baselined],
            baselined=baselined,
            notes_by_use=count_notes_by_use(reported),
        )

    def iter_notices(self) -> Iterator[str]:
        """Yield a message for each entry that matched no finding, or whose target is missing."""
        if self._is_recording:
            return
        for key, entries in self._entries.items():
            is_missing = self._is_missing_target(key)
            reason = "the target does not exist" if is_missing else "no finding matches it"
            for entry in entries if is_missing else self._stale_entries.get(key, ()):
                yield escape_text(
                    f"{self._path}: stale entry {entry.rule} ({entry.fingerprint}) for {key}: "
                    f"{reason}. Update the file with --write-baseline"
                )

    def write_file(self) -> int:
        """Write the entries, one on each line, and return their number."""
        targets = {
            key: sorted(entries, key=lambda entry: (entry.rule, entry.file, entry.fingerprint))
            for key, entries in sorted(self._entries.items())
            if entries and not self._is_missing_target(key)
        }
        members = ",\n".join(
            f"    {json.dumps(key)}: [\n"
            + ",\n".join(f"      {json.dumps(msgspec.to_builtins(entry))}" for entry in entries)
            + "\n    ]"
            for key, entries in targets.items()
        )
        body = f"\n{members}\n  " if members else ""
        data = f'{{\n  "version": 1,\n  "targets": {{{body}}}\n}}\n'.encode()
        if data != self._data:
            write_changes([FileChange(self._path, self._data, data)])
        return sum(map(len, targets.values()))

    def _record_findings(
        self, key: str, findings: list[Finding], options: ValidationOptions
    ) -> None:
        """Replace the entries of target `key` with the `findings` that can fail a run."""
        entries = [
            BaselineEntry.from_finding(finding)
            for finding in findings
            if finding.severity is not Severity.NOTE or finding.effects
        ]
        recorded = {entry.fingerprint for entry in entries}
        self._entries[key] = entries + [
            entry
            for entry in self._entries.get(key, ())
            if not options.should_report(entry.rule) and entry.fingerprint not in recorded
        ]

    def _parse_entries(self, data: bytes) -> dict[str, list[BaselineEntry]]:
        try:
            return msgspec.convert(json.loads(data), BaselineFile).targets
        except (ValueError, RecursionError) as error:
            raise TokspecError(
                f"{self._path} is not a baseline file of version 1: {error}"
            ) from None

    def _get_target_key(self, label: str) -> str:
        """Return the key of the target `label`. All revisions of a hub repository share one."""
        if not is_on_hub(label):
            return get_relative_label(label, self._path.parent)
        try:
            return str(replace(parse_address(label), revision=None))
        except TokspecError:  # the result has this error
            return label

    def _is_missing_target(self, key: str) -> bool:
        return not is_on_hub(key) and not os.path.lexists(os.path.normpath(self._path.parent / key))
