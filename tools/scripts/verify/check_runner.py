"""Check that the exported JavaScript runner grades @huggingface/tokenizers as `certify` does."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from tokspec.certification.profiles import evaluate_profiles
from tokspec.certification.runner import run_group
from tokspec.certification.vectors import Suite, load_suite
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.engines.environments import ensure_node_program, find_node_tool
from tokspec.engines.session import start_session
from tokspec.workflows.export.suite import RUNNER_ADAPTER, build_suite_files, write_suite_files

Report = dict[str, Any]  # as the runner's `--report` writes it


def run_exported_runner(export_directory: Path, features: Sequence[str] = ()) -> Report:
    """Return the report of the runner in `export_directory`, with the adapter's own packages."""
    adapter, runner = find_bundled_adapter(RUNNER_ADAPTER), export_directory / "runner"
    (runner / "node_modules").symlink_to(ensure_node_program(adapter).with_name("node_modules"))
    command = [find_node_tool("node", adapter), "run.mjs", "--report", "report.json"]
    command += (f"--feature={feature}" for feature in features)
    subprocess.run(command, cwd=runner, stdout=subprocess.DEVNULL, check=False)
    report: Report = json.loads((runner / "report.json").read_bytes())
    return report


def run_adapter(suite: Suite, features: Sequence[str] = ()) -> Report:
    """Return what `certify` finds for the same library and `features`, in the runner's format."""
    prefixes = tuple(f"{feature}." for feature in features) or ""
    with start_session(RUNNER_ADAPTER) as session:
        readable = [group for group in suite.groups if session.hello.reads_layer(group.layer)]
        groups = [group for group in readable if f"{group.feature}.".startswith(prefixes)]
        results = [result for group in groups for result in run_group(session, group)]
    profiles = msgspec.to_builtins(evaluate_profiles(readable, results))
    for profile in profiles.values():
        profile["capabilities"].sort()
    cases = {
        result.id: {
            "outcome": result.outcome,
            "grades": {aspect: grade.outcome for aspect, grade in result.grades.items()},
        }
        for result in results
    }
    return {"suite_digest": suite.digest, "profiles": profiles, "cases": cases}


def list_differences(expected: Report, actual: Report) -> list[str]:
    """Return a line for each case and each profile on which the two reports differ."""
    return [
        f"{name}: certify {expected[table].get(name)}, runner {actual[table].get(name)}"
        for table in ("cases", "profiles")
        for name in sorted(expected[table].keys() | actual[table].keys())
        if expected[table].get(name) != actual[table].get(name)
    ]


@click.command(help=__doc__)
def main() -> None:
    suite = load_suite()
    with tempfile.TemporaryDirectory() as directory:
        write_suite_files(build_suite_files(suite), Path(directory))
        actual = run_exported_runner(Path(directory))
    differences = list_differences(run_adapter(suite), actual)
    for line in differences:
        click.echo(line)
    click.echo(
        f"{len(differences)} differences in {len(actual['cases'])} cases "
        f"and {len(actual['profiles'])} profiles"
    )
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
