"""Install a transformers release, record its behaviour on small directories, and register it.

Without arguments, every registered release is recorded again.
"""

import json
import re
import subprocess
import sys
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import repeat
from pathlib import Path

import click

from scripts.record.reader_records import class_list, store
from scripts.record.reader_records.class_check import ClassCheckResult, check_classes
from scripts.support.releases import add_pins
from tokspec.engines.launch import get_environment_python
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS, TRANSFORMERS_5

DESCRIBE = Path(__file__).parents[1] / "in_reader" / "describe_transformers.py"
CLASS_PARTS = ("classes", "unmodelled", "gaps")
RECORDING_SEED, CHECKING_SEED = 0, 1
Names = tuple[str, ...]


def describe_release(reader: str, classes: Names | None, traits: bool) -> store.Json:
    """Return the tables of `reader` with `classes` described, or all classes if None."""
    arguments = [*(["--all"] if classes is None else classes), *(["--traits"] if traits else [])]
    command = [str(get_environment_python(reader)), str(DESCRIBE), *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if process.returncode != 0:
        raise click.ClickException(f"the probes failed in {reader}:\n{process.stderr}")
    return {"version": 1, "reader": reader, **json.loads(process.stdout.splitlines()[-1])}


def record_classes(readers: Names, jobs: int, traits: bool, classes: Names | None) -> None:
    """Probe `classes` (None: all) in each transformers release in `readers`, and store them.

    With `traits`, the release's class-independent loading behaviour is recorded too.
    """
    for reader in readers:
        add_pins(ReaderId.parse(reader), ReaderId.parse(TRANSFORMERS_5).version)
    with ThreadPoolExecutor(jobs) as pool:
        for record in pool.map(partial(describe_release, classes=classes, traits=traits), readers):
            if str(ReaderId("tokenizers", record["backend"])) not in TOKENIZERS:
                raise click.ClickException(
                    f"{record['reader']} runs on tokenizers {record['backend']}, which is not "
                    "recorded. Add that first, or pin another: see docs/extending/reader.md."
                )
            recorded = {} if traits else store.read_record(record["reader"])
            if classes:
                described = record["classes"].keys() | record["unmodelled"].keys()
                for part in ("classes", "unmodelled"):
                    record[part] = _replace_entries(recorded[part], described, record[part])
            store.write_record(recorded | record)


def _replace_entries(table: store.Json, names: Collection[str], new: store.Json) -> store.Json:
    """Return `table` without the keys `names` and with the entries of `new`, sorted by key."""
    kept = {name: entry for name, entry in table.items() if name not in names}
    return dict(sorted((kept | new).items()))


def _select_classes(record: store.Json, classes: Names | None) -> list[str]:
    """Return the probed classes in `record` that `classes` resolve to, or all if None."""
    known = record["class_names"]
    selected = {known.get(f"{name}Fast") or known.get(name) for name in classes or ()}
    return [name for name in record["classes"] if classes is None or name in selected]


def record_traits(reader: str) -> None:
    """Record the class-independent loading behaviour of `reader` again, keeping its classes."""
    recorded = store.read_record(reader)
    store.write_record(
        describe_release(reader, (), traits=True)
        | {p: recorded[p] for p in CLASS_PARTS if p in recorded}
    )


def record_unmodeled_cases(readers: Names, jobs: int, classes: Names | None, verbose: bool) -> None:
    """Record the inputs on which the prediction differs from the real class, to report
    `unknown`.
    """
    records = {reader: store.read_record(reader) for reader in readers}
    chosen = [_select_classes(record, classes) for record in records.values()]
    kept_cases = {}
    for (reader, record), names in zip(records.items(), chosen, strict=True):
        kept_cases[reader] = _replace_entries(record.pop("gaps", {}), names, {}) if classes else {}
        record["unmodelled"] = _replace_entries(record["unmodelled"], names, {})
        store.write_record(record)
    # In fresh processes, which read the data as it is now.
    with ProcessPoolExecutor(jobs, max_tasks_per_child=1) as pool:
        results = pool.map(check_classes, readers, repeat(RECORDING_SEED), chosen)
        for reader, checked in zip(readers, results, strict=True):
            updated = {
                "unmodelled": _replace_entries(
                    records[reader]["unmodelled"], (), checked.unmodeled_classes
                ),
                "gaps": _replace_entries(kept_cases[reader], (), checked.unmodeled_cases),
            }
            store.write_record(records[reader] | updated)
            print_report(reader, checked, verbose)


def check_record(reader: str, classes: Names | None, verbose: bool) -> bool:
    """Return whether the stored record of `reader` is current and predicts held-out loads."""
    recorded, updated = (
        store.read_record(reader),
        describe_release(reader, classes, traits=classes is None),
    )
    stale = [key for key in updated if key not in CLASS_PARTS and updated[key] != recorded.get(key)]
    stale += [
        name for name, cls in updated["classes"].items() if cls != recorded["classes"].get(name)
    ]
    stale += ["gaps"] if "gaps" not in recorded else []
    click.echo(f"{reader}: {'stale in ' + ', '.join(stale) if stale else 'up to date'}")
    checked = check_classes(reader, CHECKING_SEED, list(updated["classes"]))
    print_report(reader, checked, verbose=True if checked.mismatches else verbose)
    return not stale and not checked.mismatches


def print_report(reader: str, checked: ClassCheckResult, verbose: bool) -> None:
    """Print the counts of right, wrong and unknown predictions; with `verbose`, each mismatch."""
    for mismatch in checked.mismatches if verbose else ():
        click.echo(f"{reader}: {mismatch}")
    counts = ", ".join(f"{checked.counts[key]} {key}" for key in ("right", "wrong", "unknown"))
    click.echo(f"{reader}: predictions for held-out directories: {counts}")


@click.command(help=__doc__)
@click.argument("readers", nargs=-1, metavar="[transformers@X.Y.Z]...")
@click.option(
    "--traits-only", "mode", flag_value="traits", help="Record the traits, and keep the classes."
)
@click.option(
    "--classes-only", "mode", flag_value="classes", help="Record the classes, and keep the traits."
)
@click.option("--gaps-only", "mode", flag_value="gaps", help="Only compare with the real classes.")
@click.option("--check", "mode", flag_value="check", help="Write nothing; exit 1 on any mismatch.")
@click.option("--class", "classes", multiple=True, help="Only this class, and no traits.")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    default=1,
    help="The number of releases to record in parallel.",
)
@click.option("--verbose", is_flag=True, help="Print the input of each unmodelled case.")
def main(readers: Names, mode: str | None, classes: Names, jobs: int, verbose: bool) -> None:
    if classes and mode in (None, "traits"):
        raise click.UsageError("--class requires --classes-only, --gaps-only or --check")
    for reader in readers:
        if not re.fullmatch(r"transformers@\d+\.\d+\.\d+", reader):
            raise click.UsageError(f"{reader} is not of the form transformers@X.Y.Z")
        if mode and reader not in store.list_recorded_readers():
            raise click.UsageError(f"{reader} is not recorded yet")
    readers = tuple(dict.fromkeys(readers or store.list_recorded_readers()))
    if mode == "check":
        validity = [check_record(reader, classes or None, verbose) for reader in readers]
        sys.exit(0 if all(validity) else 1)
    if mode == "traits":
        for reader in readers:
            record_traits(reader)
        return
    if mode != "gaps":
        record_classes(readers, jobs, traits=mode != "classes", classes=classes or None)
    record_unmodeled_cases(readers, jobs, classes or None, verbose)
    class_list.PAGE.write_text(class_list.render_page(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
