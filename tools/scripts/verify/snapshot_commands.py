"""Record the output and exit status of every tokspec command, and compare two recordings.

    snapshot_commands.py record --tokspec EXECUTABLE --out DIRECTORY [--wild DIRECTORY]
    snapshot_commands.py compare OLD NEW

It uses only the command line and the standard library, so it can record any commit. Each case runs
on a temporary copy of its inputs and is stored as DIRECTORY/COMMAND/CASE.json. A stored case is
skipped: delete its file to record it again.
"""

import argparse
import sys
from pathlib import Path

from scripts.verify.snapshots.comparison import compare_snapshots
from scripts.verify.snapshots.recording import record_snapshots

REPOSITORY = Path(__file__).resolve().parents[3]


def parse_directory(value: str) -> Path:
    if not Path(value).is_dir():
        raise argparse.ArgumentTypeError(f"{value} is not a directory")
    return Path(value)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subparsers = parser.add_subparsers(required=True)
    record = subparsers.add_parser("record", help="Run the cases and store their results.")
    record.set_defaults(function=record_snapshots)
    record.add_argument("--tokspec", required=True, metavar="EXECUTABLE")
    record.add_argument("--out", required=True, type=Path, metavar="DIRECTORY")
    record.add_argument("--faults", type=parse_directory, default=REPOSITORY / "tests" / "faults")
    record.add_argument("--wild", type=parse_directory, help="A directory of model directories.")
    record.add_argument("--gguf", type=parse_directory, help="A directory that holds */*.gguf.")
    record.add_argument("--jobs", type=int, default=1, metavar="N")
    compare = subparsers.add_parser("compare", help="Print the differences; exit 1 if any.")
    compare.set_defaults(function=compare_snapshots)
    compare.add_argument("old", type=parse_directory)
    compare.add_argument("new", type=parse_directory)
    compare.add_argument("--ignore-messages", action="store_true")
    compare.add_argument("--ignore-counterexamples", action="store_true")
    compare.add_argument("--max-examples", type=int, default=3, help="For each kind of difference.")
    for subparser in (record, compare):
        subparser.add_argument(
            "--only", nargs="+", default=["*"], metavar="COMMAND[/CASE]", help="Glob patterns."
        )
    options = parser.parse_args()
    exit_status: int = options.function(options)
    return exit_status


if __name__ == "__main__":
    sys.exit(main())
