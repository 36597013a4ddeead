"""Record what each library does with real tokenizers, for the predictions of `tokspec compat`.

Existing runs are kept, unless IMPL or --fresh selects them.
"""

import argparse
import sys
import time
from collections.abc import Sequence

from msgspec.structs import replace

from scripts.support import compat_runs
from scripts.support.releases import report_errors
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.opening import open_recognized_target
from tokspec.readers.reader_id import ReaderId
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.compat.library_runner import LibraryRunner
from tokspec.workflows.compat.recorded_runs import (
    TokenizerRecord,
    create_tokenizer_record,
    load_tokenizer_records,
    write_tokenizer_records,
)
from tokspec.workflows.compat.target import CompatTarget


def add_runs(
    record: TokenizerRecord, labels: Sequence[str], pool: SessionPool, everything: bool
) -> tuple[TokenizerRecord, dict[str, TokspecError]]:
    """Return `record` with runs of the releases `labels`, and the error of each that failed.

    A slow library is skipped unless `everything` is set or `record` has another run of it.
    """
    try:
        target = compat_runs.fetch_recorded_target(record.name)
        subject = CompatTarget(ModelFiles(open_recognized_target(target)))
    except TokspecError as error:
        return record, dict.fromkeys(labels, error)
    recorded_libraries = {ReaderId.parse(label).library for label in record.runs}
    runner, assessments = LibraryRunner(subject, pool), {}
    errors: dict[str, TokspecError] = {}
    for label in labels:
        is_required = everything or ReaderId.parse(label).library in recorded_libraries
        if not is_required and compat_runs.is_slow_to_load(label, subject):
            continue
        try:
            assessment, cause = runner.run_library(label)
        except TokspecError as error:
            errors[label] = error
            continue
        if cause:
            errors[label] = IncompleteCheckError(f"{record.name}: {cause}")
        else:
            assessments[label] = assessment
    added = create_tokenizer_record(record.name, subject, assessments)
    runs = {label: run for label, run in record.runs.items() if label not in assessments}
    fingerprints = record.fingerprints | added.fingerprints
    updated = replace(
        record, fingerprints=fingerprints, runs=dict(sorted((runs | added.runs).items()))
    )
    return updated, errors


def record_runs(
    labels: Sequence[str], *, fresh: bool = False, everything: bool = False
) -> dict[str, TokspecError]:
    """Record the missing runs of the releases `labels`, or with `fresh` all their runs.

    Return the error of each release that failed, which is not run on further models.
    """
    records = {record.name: record for record in load_tokenizer_records()}
    errors: dict[str, TokspecError] = {}
    with SessionPool(compat_runs.TIMEOUT) as pool:
        for name in compat_runs.RECORDED_MODELS:
            started, record = time.monotonic(), records.get(name, TokenizerRecord(name, {}, {}))
            pending = [n for n in labels if n not in errors and (fresh or n not in record.runs)]
            if pending:
                records[name], new_errors = add_runs(record, pending, pool, everything)
                errors |= new_errors
                write_tokenizer_records(list(records.values()))
                print(f"compat, {name}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    return errors


def remove_runs(label: str) -> None:
    """Remove the runs of the release `label` from every model."""
    records = load_tokenizer_records()
    for record in records:
        record.runs.pop(label, None)
    write_tokenizer_records(records)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("impls", nargs="*", metavar="IMPL", help="NAME@VERSION; default: all")
    parser.add_argument("--fresh", action="store_true", help="replace the existing runs")
    parser.add_argument("--everything", action="store_true", help=compat_runs.EVERYTHING_HELP)
    options = parser.parse_args()
    published = list(compat_runs.load_library_reports())
    if unknown := [label for label in options.impls if label not in published]:
        parser.error(f"{unknown[0]} is not one of {', '.join(published)}")
    labels, fresh = options.impls or published, options.fresh or bool(options.impls)
    return report_errors(record_runs(labels, fresh=fresh, everything=options.everything))


if __name__ == "__main__":
    sys.exit(main())
