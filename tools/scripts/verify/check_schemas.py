"""Check the schemas of users' files on the pinned hub models and on model directories.

usage: check_schemas.py types [--family NAME]... [DIRECTORY...]
       check_schemas.py edits --old SCHEMAS [--count N] [--family NAME]... [DIRECTORY...]

`types` generates Python and TypeScript types, and checks every valid file against them.
`edits` compares the verdicts on random edits with those of the earlier schemas in SCHEMAS.
Each DIRECTORY is searched recursively.
"""

import argparse
import sys
from pathlib import Path

from scripts.verify.schema_checks.edits import compare_edits
from scripts.verify.schema_checks.generated_types import check_generated_types
from scripts.verify.schema_checks.real_files import FILE_NAMES, collect_real_files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=("types", "edits"))
    parser.add_argument("directories", nargs="*", type=Path)
    parser.add_argument("--family", action="append", choices=FILE_NAMES)
    parser.add_argument("--old", type=Path, help="the directory of the earlier schemas")
    parser.add_argument("--count", type=int, default=3000, help="the number of edited files")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    if options.check == "edits" and options.old is None:
        parser.error("edits needs --old")
    files = collect_real_files(options.directories, options.family or list(FILE_NAMES))
    if options.check == "types":
        failure_count = sum(check_generated_types(family, paths) for family, paths in files.items())
    else:
        failure_count = compare_edits(files, options.old, options.count, options.seed)
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
