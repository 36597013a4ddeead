"""The cases of each revision of the published suite, so that stored results need not list them.

conformance/suite-history.json has a fingerprint of every case. A case whose fingerprint differs
between two revisions is a different test, and its outcomes are not comparable.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Literal

import msgspec
from msgspec.structs import replace

from tokspec import resources
from tokspec.certification.vectors import Case, Suite, load_suite
from tokspec.engines.protocol import ENCODING_FIELDS

CaseKey = tuple[str, str]  # group id, case name
Fingerprints = dict[CaseKey, str]
_FINGERPRINT_LENGTH = 6


class SuiteRevision(msgspec.Struct, frozen=True):
    """`changed` has the fingerprints that differ from the previous revision, by group and name."""

    digest: str
    changed: dict[str, dict[str, str]]


class SuiteHistory(msgspec.Struct, frozen=True):
    """The revisions, oldest first. No revision removes a case."""

    version: Literal[1]
    revisions: list[SuiteRevision]

    def iter_fingerprints(self) -> Iterator[tuple[str, Fingerprints]]:
        """Yield the digest of each revision, with the fingerprints of all of its cases."""
        fingerprints: Fingerprints = {}
        for revision in self.revisions:
            fingerprints = fingerprints | {
                (group_id, name): fingerprint
                for group_id, by_name in revision.changed.items()
                for name, fingerprint in by_name.items()
            }
            yield revision.digest, fingerprints


@cache
def load_suite_history() -> SuiteHistory:
    return msgspec.json.decode(resources.SUITE_HISTORY.read_bytes(), type=SuiteHistory)


@cache
def find_fingerprints(digest: str) -> Fingerprints | None:
    """Return the fingerprints of the published suite with `digest`, or None if it is unknown."""
    for revision_digest, fingerprints in load_suite_history().iter_fingerprints():
        if revision_digest == digest:
            return fingerprints
    installed = load_suite()  # in a checkout, the vectors can be newer than the history
    return compute_fingerprints(installed) if installed.digest == digest else None


def find_ancestor_fingerprints(case_count: int) -> Fingerprints:
    """Return the fingerprints of the last revision with at most `case_count` cases.

    If there is none, return those of the first revision.
    """
    first, *later = (fingerprints for _, fingerprints in load_suite_history().iter_fingerprints())
    return next((revision for revision in reversed(later) if len(revision) <= case_count), first)


def compute_fingerprints(suite: Suite) -> Fingerprints:
    """Return a hash of each case's files, request and expected main output."""
    fingerprints = {}
    for group in suite.groups:
        files_hash = hashlib.sha256(msgspec.json.encode([group.files, group.control_files]))
        for case in group.cases:
            case_hash = files_hash.copy()
            case_hash.update(msgspec.json.encode(_remove_secondary_outputs(case)))
            fingerprints[group.id, case.name] = case_hash.hexdigest()[:_FINGERPRINT_LENGTH]
    return fingerprints


def _remove_secondary_outputs(case: Case) -> object:
    """Return `case` without offsets, masks and the like: a new capability adds one to many."""
    unset = dict.fromkeys(ENCODING_FIELDS)
    expected = replace(case.expected, **unset)
    return [replace(case, expected=expected, control=None, quirk=None), case.quirk is not None]
