"""Compare the verdicts of `validate` with what the real readers do.

usage: compare_verdicts.py [--reader R]... [--corpus NAME]... [--match TEXT] [--count N]

The corpora `wild` and `cases` are in ../shared, and `faults` is in tests/faults. `mutants` are
generated files with random mutations, and `folders` are small directories with mutated side files.
Exits 1 if the verdicts are below a threshold, or else 2 if a reader timed out or died on a target.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from scripts.verify.verdicts import corpora
from scripts.verify.verdicts.directory_mutants import iter_directory_mutants
from scripts.verify.verdicts.mutants import iter_file_mutants
from scripts.verify.verdicts.real_readers import RealReaders
from scripts.verify.verdicts.scoring import VerdictStats, compare_target
from tokspec.engines.engine import IncompleteRequestError
from tokspec.engines.session_pool import SessionPool
from tokspec.readers.registry import RECORDED, TOKENIZERS_ORACLE, get_release_sort_key

MIN_ACCURACY = {"tokenizers": 0.97, "transformers": 0.99}
MAX_UNKNOWN_RATE = 0.04


def compare_targets(
    targets: Iterable[corpora.CorpusTarget],
    readers: Iterable[str],
    store: Path | None = None,
    *,
    keep_going: bool = False,
) -> VerdictStats:
    """Count how often `validate` agrees with the real `readers`; `store` caches their ids.

    If a reader times out or dies, this raises IncompleteRequestError, or with `keep_going` lists
    the target in `incomplete` and counts none of its verdicts.
    """
    tally = VerdictStats()
    with SessionPool() as pool:
        real, names = RealReaders(pool, store), list(readers)
        for target in targets:
            try:
                compare_target(target, names, real, tally)
            except IncompleteRequestError as error:
                if not keep_going:
                    raise
                tally.incomplete.append(f"{target.name}: {error}")
                tally.totals["incomplete"] += 1
    return tally


def format_table(tally: VerdictStats) -> str:
    """Return the verdict counts in `tally` as a Markdown table with one row per reader."""
    rows = [
        "| Reader | Verdicts | `unknown` | Load verdict right | `fails` confirmed "
        "| `differs` confirmed | `ok` disproved |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for reader in sorted(tally.counts, key=get_release_sort_key):
        counts = tally.counts[reader]
        confirmed = (
            f"{counts[verdict] - counts[f'unshown {verdict}']} of {counts[verdict]}"
            for verdict in ("fails", "differs")
        )
        rows.append(
            f"| {reader} | {counts['verdicts']} | {counts['unknown']} "
            f"| {counts['right']} of {counts['right'] + counts['wrong']} "
            f"| {' | '.join(confirmed)} | {counts['missed']} |"
        )
    return "\n".join(rows)


def is_below_threshold(tally: VerdictStats) -> bool:
    """Return whether `tally` has a crash, a false claim, or too many wrong or unknown verdicts."""
    return bool(tally.totals["false errors"] or tally.totals["tracebacks"]) or any(
        counts["right"]
        < MIN_ACCURACY[RECORDED[reader].id.library] * (counts["right"] + counts["wrong"])
        or counts["unknown"] > MAX_UNKNOWN_RATE * counts["verdicts"]
        or counts["unshown fails"] + counts["unshown differs"]
        or (reader == TOKENIZERS_ORACLE and counts["wrong"])
        for reader, counts in tally.counts.items()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ("wild", "faults", "hub", "cases", "mutants", "folders")
    parser.add_argument("--reader", action="append", choices=RECORDED, help="default: all")
    parser.add_argument("--corpus", action="append", choices=names, help="default: the first three")
    parser.add_argument(
        "--match", default="", help="only the targets whose name contains this text"
    )
    parser.add_argument("--count", type=int, default=20_000, help="the number of mutants")
    parser.add_argument("--seed", type=int, default=0, help="the random seed for the mutants")
    parser.add_argument("--keep", type=Path, help="write the cases and mutants here")
    parser.add_argument("--answers", type=Path, help="cache the real readers' ids in this file")
    options = parser.parse_args()
    # The oracle's ids are what `differs` is measured against.
    readers = dict.fromkeys([TOKENIZERS_ORACLE, *(options.reader or RECORDED)])
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).absolute()
        sources = {
            "wild": corpora.iter_wild_targets(),
            "faults": chain(corpora.iter_fault_targets(), corpora.iter_open_fault_targets()),
            "hub": corpora.iter_hub_targets(),
            "cases": corpora.iter_case_targets(scratch),
            "mutants": islice(iter_file_mutants(scratch, options.seed), options.count),
            "folders": islice(iter_directory_mutants(scratch, options.seed), options.count),
        }
        targets = chain.from_iterable(sources[name] for name in options.corpus or names[:3])
        tally = compare_targets(
            (target for target in targets if options.match in target.name),
            readers,
            options.answers,
            keep_going=True,
        )
    print(*(f"unknown: {line}" for line in tally.unknown), sep="\n")
    print(*(f"missed: {line}" for line in tally.missed), sep="\n")
    print(*(f"incomplete: {line}" for line in tally.incomplete), sep="\n")
    print(*(f"WRONG: {line}" for line in tally.wrong), sep="\n")
    print(format_table(tally))
    for name in dict.fromkeys([*tally.totals, "false errors", "tracebacks"]):
        print(f"{name}: {tally.totals[name]}")
    return 1 if is_below_threshold(tally) else 2 if tally.incomplete else 0


if __name__ == "__main__":
    sys.exit(main())
