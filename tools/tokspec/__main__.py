"""Entry point of `tokspec` and of `python -m tokspec`."""

import gc
import os
import sys


def run() -> None:
    """Run the command line, with cleanup on SIGTERM and infrequent garbage collection."""
    # At Python's default, the collector scans a vocabulary over and over while it is being built.
    gc.set_threshold(1_000_000)
    from tokspec.cli import main
    from tokspec.termination import unwind_on_termination

    try:
        with unwind_on_termination():
            main(prog_name="tokspec")
    finally:
        gc.freeze()  # or Python scans everything again as it exits


def _remove_working_directory_from_path() -> None:
    """`python -m` puts it first on `sys.path`, where a target's files would shadow modules.

    It stays if tokspec is installed there. Even `pathlib` is not safe to import before this.
    """
    install_directory = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120
    if not sys.flags.safe_path and sys.path[0] != install_directory:
        del sys.path[0]


if __name__ == "__main__":
    _remove_working_directory_from_path()
    run()
