"""The reference passes the vectors, which cover every branch that a vector can reach."""

import subprocess
import sys

import pytest

from tokspec.reference import ReferenceLimitError, UndefinedBehaviorError
from tokspec.reference.errors import ResourceLimitError


@pytest.mark.slow
def test_vectors_cover_every_branch(repository, tmp_path):
    """Running the conformance vectors gives 100% branch coverage of `tokspec.reference`."""
    # Undefined behaviour and tokspec's own limits can have no vector: see test_failures.py.
    no_vector = [
        kind.__name__
        for base in (UndefinedBehaviorError, ReferenceLimitError, ResourceLimitError)
        for kind in base.__subclasses__()
    ]
    settings = tmp_path / "coverage.ini"
    settings.write_text(
        f"""[run]
branch = true
source_pkgs = tokspec.reference
[report]
exclude_also = (except .*:\\n +)?raise ({"|".join(no_vector)})\\b
show_missing = true
skip_covered = true
fail_under = 100
""",
        encoding="utf-8",
    )
    script = repository / "tools" / "scripts" / "verify" / "reference_vectors.py"
    for action, *arguments in ["run", script], ["report"]:
        command = [sys.executable, "-m", "coverage", action, f"--rcfile={settings}", *arguments]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert process.returncode == 0, process.stdout + process.stderr
