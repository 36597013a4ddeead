"""Recorded runs of each library on real tokenizers, and predictions for similar tokenizers."""

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from tokspec import resources
from tokspec.certification.report import CertificationReport, load_recorded_reports
from tokspec.readers.reader_id import ReaderId
from tokspec.workflows.compat.assessments import DECODE, IDS, Assessment, Concern, InputKind
from tokspec.workflows.compat.fingerprints import (
    TokenizerFingerprint,
    compute_fingerprint,
    has_extra_steps,
)
from tokspec.workflows.compat.recorded_mismatches import (
    RecordedMismatch,
    apply_mismatch,
    create_mismatch,
)
from tokspec.workflows.compat.target import CompatTarget

RECORDED_RUNS_PATH = resources.COMPAT / "precedents.json"


class RecordedRun(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One library on one real tokenizer. With no field set, every output was correct."""

    load_error: str | None = msgspec.field(name="refusal", default=None)
    has_wrong_ids: bool = False
    # each with its reason
    unsupported_options: dict[str, str] = msgspec.field(name="lacks", default={})
    mismatches: list[RecordedMismatch] = msgspec.field(name="sightings", default=[])


class TokenizerRecord(msgspec.Struct, frozen=True):
    """One real tokenizer: its fingerprints, and its recorded runs by library."""

    name: str
    fingerprints: dict[InputKind, TokenizerFingerprint] = msgspec.field(name="likeness")
    runs: dict[str, RecordedRun]


class _RecordedRunsFile(msgspec.Struct, frozen=True):
    version: Literal[1]
    records: list[TokenizerRecord] = msgspec.field(name="precedents")


def load_tokenizer_reports() -> list[CertificationReport]:
    """Return the recorded certification reports, except those of template engines."""
    reports = load_recorded_reports()
    return [report for report in reports if not report.implementation.is_template_engine]


def load_tokenizer_records() -> list[TokenizerRecord]:
    """Read the bundled results of running each library on real tokenizers."""
    return msgspec.json.decode(RECORDED_RUNS_PATH.read_bytes(), type=_RecordedRunsFile).records


def write_tokenizer_records(records: Sequence[TokenizerRecord]) -> None:
    """Write `records` with one line for each run, so that diffs are readable."""
    entries = []
    for record in msgspec.to_builtins(records):
        runs = (
            f"  {json.dumps(name)}: {json.dumps(run)}" for name, run in record.pop("runs").items()
        )
        entries.append(f' {json.dumps(record)[:-1]}, "runs": {{\n' + ",\n".join(runs) + "\n }}")
    content = '{"version": 1, "precedents": [\n' + ",\n".join(entries) + "\n]}\n"
    RECORDED_RUNS_PATH.write_bytes(content.encode("ascii"))


def create_tokenizer_record(
    name: str, target: CompatTarget, assessments: Mapping[str, Assessment]
) -> TokenizerRecord:
    """Convert `assessments`, each library's run on `target`, to a record for later predictions."""
    fingerprints = {
        item.reads: compute_fingerprint(target, item.reads) for item in assessments.values()
    }
    runs = {
        library: RecordedRun(
            load_error=next((c.reason for c in item.concerns if c.kind == "refused"), None),
            has_wrong_ids=any(c.kind == "wrong" and c.aspect == IDS for c in item.concerns),
            unsupported_options={
                c.subject: c.reason for c in item.concerns if c.kind == "partly-refused"
            },
            mismatches=list(filter(None, (create_mismatch(c, target) for c in item.concerns))),
        )
        for library, item in assessments.items()
        if item.verdict != "unknown" and not target.check_input_kind(item.reads)
    }
    return TokenizerRecord(
        name, {input_kind: item for input_kind, item in fingerprints.items() if item}, runs
    )


class _HistoryEntry(NamedTuple):
    tokenizer_name: str
    fingerprint: TokenizerFingerprint
    features: set[str]
    run: RecordedRun

    @property
    def subject(self) -> str:
        return f"as with {self.tokenizer_name}"


class RunHistory:
    """One library's recorded runs, ordered by their similarity to one target."""

    def __init__(
        self,
        records: Sequence[TokenizerRecord],
        library: str,
        input_kind: InputKind,
        fingerprint: TokenizerFingerprint,
    ) -> None:
        """Select the runs of `library` in `records`, and rank them against `fingerprint`."""
        self._library = library
        self._fingerprint = fingerprint
        self._features = set(fingerprint.features)
        self._input_kind = input_kind
        self._entries = [
            _HistoryEntry(record.name, entry, set(entry.features), record.runs[library])
            for record in records
            if library in record.runs and (entry := record.fingerprints.get(input_kind))
        ]
        self._entries.sort(key=lambda entry: len(entry.features ^ self._features))
        self._same_steps = [
            entry for entry in self._entries if entry.fingerprint.steps == fingerprint.steps
        ]
        # If none has the same steps, use those with no step or option that the target lacks.
        self._similar = self._same_steps or [
            entry for entry in self._entries if not has_extra_steps(entry.features, self._features)
        ]
        self._covering = [
            entry
            for entry in self._same_steps
            if not entry.run.load_error and entry.features >= self._features
        ]

    def restrict_to_same_steps(self) -> "RunHistory":
        """Return a copy that uses only runs on tokenizers with the target's steps."""
        narrowed = copy.copy(self)
        narrowed._similar = self._same_steps
        return narrowed

    @property
    def unsupported_options(self) -> dict[str, str]:
        """The options that the library rejected in any recorded run, each with the reason."""
        return {
            option: reason
            for entry in self._entries
            for option, reason in entry.run.unsupported_options.items()
        }

    @property
    def loaded_features(self) -> set[str]:
        """The features of all recorded tokenizers that the library loaded without error."""
        return {
            name for entry in self._entries if not entry.run.load_error for name in entry.features
        }

    @property
    def has_loaded_equivalent(self) -> bool:
        """Whether the library loaded a tokenizer with the target's steps and all its features."""
        return bool(self._covering)

    def find_load_failure(self) -> Concern | None:
        """Return a concern if the library rejected a tokenizer with the target's steps.

        The target must have all the features of that tokenizer, and no equivalent may have loaded.
        """
        for entry in () if self._covering else self._same_steps:
            if entry.run.load_error and entry.features <= self._features:
                return Concern(kind="refused", subject=entry.subject, reason=entry.run.load_error)
        return None

    def confirms_ids(self) -> bool:
        """Return whether ids were correct with the target's features, and wrong only with more."""
        failed_entries = (entry for entry in self._same_steps if entry.run.has_wrong_ids)
        has_no_failure = not any(entry.features <= self._features for entry in failed_entries)
        return has_no_failure and any(not entry.run.has_wrong_ids for entry in self._covering)

    def find_load_risk(self) -> Concern | None:
        """Return a concern if a similar tokenizer failed to load, possibly for a shared cause."""
        loaded = self.loaded_features
        for entry in self._similar:
            suspect_features = entry.features - loaded
            if entry.run.load_error and (not suspect_features or suspect_features & self._features):
                reason = f"may fail to load this tokenizer too; {entry.run.load_error}"
                return Concern(kind="untested", subject=entry.subject, reason=reason)
        return None

    def find_id_risk(self) -> Concern | None:
        """Return a concern if the library returned wrong ids for a similar tokenizer."""
        for entry in self._similar:
            if entry.run.has_wrong_ids:
                reason = (
                    f"{ReaderId.parse(self._library).library} returned wrong token ids for "
                    f"{entry.tokenizer_name}, which has a similar pipeline. "
                    "No failing input is known for this tokenizer; use `--run`"
                )
                return Concern(kind="untested", subject=entry.subject, reason=reason)
        return None

    def iter_concerns(self, target: CompatTarget) -> Iterator[Concern]:
        """Yield the recorded mismatches on similar tokenizers that also apply to `target`."""
        for entry in self._similar:
            for mismatch in entry.run.mismatches:
                if (
                    mismatch.aspect == DECODE
                    and entry.fingerprint.decoder != self._fingerprint.decoder
                ):
                    continue
                if mismatch.input.get("add_special_tokens") and not self._has_same_post_processor(
                    entry
                ):
                    continue
                if concern := apply_mismatch(mismatch, target, self._input_kind, entry.subject):
                    yield concern

    def _has_same_post_processor(self, entry: _HistoryEntry) -> bool:
        """Return whether `entry` and the target have the same post-processor features."""
        return not any(
            name.startswith("post_processor.") for name in entry.features ^ self._features
        )
