"""The adapter process of `--loader`: run_loader.py MODULE:FUNCTION."""

import pkgutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from adapter_support import LoaderAdapter, redirect_stdout, serve

if __name__ == "__main__":
    # This directory must not stay on the path: its subdirectories have the names of libraries.
    sys.path[:] = [str(Path.cwd()), *(entry for entry in sys.path if entry != sys.path[0])]
    replies = redirect_stdout()  # the user's module may print while it is imported
    serve(LoaderAdapter(pkgutil.resolve_name(sys.argv[1])), replies)
