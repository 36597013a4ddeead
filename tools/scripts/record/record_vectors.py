"""Record vectors/golden by running the real libraries on the cases in vectors/cases."""

import functools
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec

from scripts.record.written_cases.documents import CaseFile, read_case_file
from scripts.record.written_cases.expectations import record_group
from scripts.record.written_cases.group_building import build_group, iter_groups
from scripts.record.written_cases.templates import expand_templates
from tokspec import resources
from tokspec.certification.vectors import ORACLES, VectorGroup, format_vectors, write_vectors
from tokspec.engines.session import EngineSession, start_session
from tokspec.errors import TokspecError
from tokspec.formatting import escape_text, format_count

CASES = resources.ROOT / "vectors" / "cases"
# apply to case files in the same directory and below
SHARED_FILES = ("carriers.yaml", "texts.yaml", "inputs.yaml")
REQUEST_TIMEOUT = 120  # a first load imports transformers


def find_case_files(paths: tuple[Path, ...]) -> list[Path]:
    files = [file for path in paths for file in (path.rglob("*.yaml") if path.is_dir() else [path])]
    return sorted({file.resolve() for file in files if file.name not in SHARED_FILES})


def get_golden_path(case_file: Path) -> Path:
    if not case_file.is_relative_to(CASES):
        raise TokspecError(f"{case_file} is not under {CASES}, so it has no golden file")
    return resources.GOLDEN / case_file.relative_to(CASES).with_suffix(".json")


def read_with_shared(path: Path) -> CaseFile:
    """Return the case file at `path`, with the shared inputs merged in and `templates` expanded."""
    file = read_case_file(path)
    nearest_first = [
        directory / name for directory in (path.parent, CASES) for name in SHARED_FILES
    ]
    for shared in map(read_case_file, filter(Path.is_file, nearest_first)):
        file.carriers = shared.carriers | file.carriers
        file.texts = shared.texts | file.texts
        file.samples = shared.samples | file.samples
        file.chats = shared.chats | file.chats
    file.groups = file.groups | expand_templates(file)
    return file


def record_file(path: Path, get_oracle: Callable[[str], EngineSession]) -> list[VectorGroup]:
    """Return the recorded groups of the case file `path`, or raise an error naming each failed
    group.
    """
    file = read_with_shared(path)
    oracles = {name: get_oracle(name) for name in ORACLES[file.layer]}
    groups, errors = [], []
    for group_id, group_file in iter_groups(file):
        try:
            drafted = build_group(group_id, group_file)
            groups.append(record_group(drafted, group_file.groups[group_id], oracles))
        except TokspecError as error:
            errors.append(f"{path.name}: {group_id}: {error}")
    if errors:
        raise TokspecError("\n".join(errors))
    return groups


def print_groups(groups: list[VectorGroup]) -> None:
    """Print the expected output of each case in `groups`."""
    for group in groups:
        click.echo(group.id)
        for case in group.cases:
            output = msgspec.json.encode(case.expected.tokens or case.expected).decode("utf-8")
            marks = " (quirk)" * bool(case.quirk) + " (as control)" * (
                case.control == case.expected
            )
            click.echo(escape_text(f"  {case.name}: {output:.200}{marks}"))


def write_or_check_golden(path: Path, groups: list[VectorGroup], check: bool) -> None:
    """Write `groups` to the golden file of case file `path`; with `check`, raise if it differs."""
    golden = get_golden_path(path)
    if not check:
        write_vectors(golden, groups)
    elif not golden.is_file() or golden.read_text(encoding="ascii") != format_vectors(groups):
        raise TokspecError(f"{golden} differs from the oracles' current output")
    cases = [case for group in groups for case in group.cases]
    quirks = sum(case.quirk is not None for case in cases)
    click.echo(
        f"{golden.name}: {format_count(len(cases), 'case')}, {format_count(quirks, 'quirk')}"
    )


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a golden file would change.")
@click.option("--show", "show_outputs", is_flag=True, help="Print each expected output.")
def main(paths: tuple[Path, ...], check: bool, show_outputs: bool) -> None:
    failed = False
    with ExitStack() as running:

        @functools.cache
        def get_oracle(name: str) -> EngineSession:
            return running.enter_context(start_session(name, timeout=REQUEST_TIMEOUT))

        for path in find_case_files(paths or (CASES,)):
            try:
                groups = record_file(path, get_oracle)
                if show_outputs:
                    print_groups(groups)
                write_or_check_golden(path, groups, check)
            except TokspecError as error:
                click.echo(error, err=True)
                failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
