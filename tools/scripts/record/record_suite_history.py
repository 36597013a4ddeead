"""Append the current vectors to conformance/suite-history.json, unless they are its last revision.

Run it after every change to vectors/golden. Stored reports and known-failures files refer to a
revision by its digest.
"""

import argparse
import json
from pathlib import Path

from tokspec import resources
from tokspec.certification.suite_history import (
    SuiteHistory,
    SuiteRevision,
    compute_fingerprints,
    load_suite_history,
)
from tokspec.certification.vectors import Suite, load_suite


def append_revision(history: SuiteHistory, suite: Suite) -> SuiteHistory:
    """Return `history` with `suite` as its last revision."""
    *_, (last_digest, previous) = ("", {}), *history.iter_fingerprints()
    if last_digest == suite.digest:
        return history
    changed: dict[str, dict[str, str]] = {}
    for (group_id, name), fingerprint in compute_fingerprints(suite).items():
        if previous.get((group_id, name)) != fingerprint:
            changed.setdefault(group_id, {})[name] = fingerprint
    return SuiteHistory(1, [*history.revisions, SuiteRevision(suite.digest, changed)])


def format_revision(revision: SuiteRevision) -> str:
    """Return `revision` as JSON with one line per group."""
    groups = ",\n".join(
        f"  {json.dumps(group_id)}: {json.dumps(by_name, separators=(',', ':'))}"
        for group_id, by_name in revision.changed.items()
    )
    return f' {{"digest": "{revision.digest}", "changed": {{\n{groups}\n }}}}'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", nargs="?", type=Path, default=resources.GOLDEN)
    history = append_revision(load_suite_history(), load_suite(parser.parse_args().vectors))
    revisions = ",\n".join(map(format_revision, history.revisions))
    text = f'{{"version": 1, "revisions": [\n{revisions}\n]}}\n'
    resources.SUITE_HISTORY.write_bytes(text.encode("ascii"))


if __name__ == "__main__":
    main()
