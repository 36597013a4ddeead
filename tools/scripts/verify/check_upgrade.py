"""Check `tokspec upgrade` against direct calls to the real libraries, on independent inputs.

python tools/scripts/verify/check_upgrade.py --from R --to R [--wild] [--hub] [DIRECTORY...]

It runs `upgrade --fix` on copies. It fails if a release differs in an unreported aspect, or a
written repair differs in more than the clean-up of spaces that it turns off, and the aspects of
--ignore-aspect. --cache stores the libraries' outputs by content, and the reports of `upgrade` in
results.jsonl.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from scripts.verify.verdicts import corpora
from tokspec.engines.launch import get_environment_python

RECORDER = Path(__file__).parents[1] / "in_reader" / "record_behavior.py"
Record = dict[str, dict[str, Any]] | None  # None if the directory does not load
# In these aspects, nothing depends on a call that raised in the old release.
OPTIONAL_CALLS = ("words", "offsets", "overflow", "null-content")
# A change in one of these aspects also changes some output of the key.
CAUSES = {
    "pairs": {"ids"},
    "chat": {"ids"},
    "words": {"ids"},
    "overflow": {"ids", "lengths"},
    "null-content": {"chat"},
}
CLEAN_UP = "clean_up_tokenization_spaces"


def record_directories(
    reader: str, directories: Mapping[str, Path], cache: Path, arguments: dict[str, Any]
) -> dict[str, Path]:
    """Record each of `directories` in `reader`, unless cached, and return the record paths by
    name.
    """
    files = {
        name: cache
        / compute_digest(f"{reader} {arguments} {read_class_name(directory)}", name, directory)
        for name, directory in directories.items()
    }
    jobs = [
        [name, str(directory.resolve()), str(files[name]), read_class_name(directory), arguments]
        for name, directory in directories.items()
        if not files[name].exists()
    ]
    if jobs:
        lines = "".join(json.dumps(job) + "\n" for job in jobs)
        command = [str(get_environment_python(reader)), "-I", str(RECORDER)]
        subprocess.run(command, input=lines, text=True, check=True, stdout=subprocess.DEVNULL)
    return files


def read_class_name(directory: Path) -> str:
    """Return the class that a pipeline loads `directory` with, or else AutoTokenizer."""
    index = directory.parent / "model_index.json"
    components = json.loads(index.read_bytes()) if index.exists() else {}
    return str(components.get(directory.name, ["", "AutoTokenizer"])[1])


def copy_directory(directory: Path, destination: Path) -> Path:
    """Copy `directory` to `destination`, writable, with the model_index.json beside it."""
    shutil.copytree(directory, destination)
    for path in (destination, *destination.rglob("*")):
        path.chmod(0o700)
    if (index := directory.parent / "model_index.json").exists():
        shutil.copyfile(index, destination.parent / index.name)
    return destination


def copy_without_clean_up(directory: Path, destination: Path) -> Path:
    config = copy_directory(directory, destination) / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {CLEAN_UP: False}))
    return destination


def get_load_name(directory: Path) -> str:
    """Return the name of `directory`, with that of its pipeline if it is a component."""
    is_component = (directory.parent / "model_index.json").exists()
    return "/".join(directory.absolute().parts[-1 - is_component :])


def compute_digest(loader: str, name: str, directory: Path) -> str:
    """Return a cache key over `loader`, `name`, the recorder script and the directory's files."""
    hasher = hashlib.sha256(f"{loader} {name}".encode() + RECORDER.read_bytes())
    for path in sorted(filter(Path.is_file, directory.rglob("*"))):
        hasher.update(path.name.encode() + path.read_bytes())
    return hasher.hexdigest()


def find_differences(old_file: Path, new_file: Path) -> dict[str, str]:
    """Return an example for each aspect that differs between `old_file` and `new_file`."""
    old: Record = json.loads(old_file.read_bytes())
    new: Record = json.loads(new_file.read_bytes())
    if old is None or new is None:
        return {} if old is new else {"loading": "only one side loads"}
    return {
        aspect: f"{key!r:.80}: {value!r:.80} became {new[aspect][key]!r:.80}"
        for aspect, outputs in old.items()
        for key, value in reversed(outputs.items())
        if new[aspect].get(key, value) != value
        and not (aspect in OPTIONAL_CALLS and value == "raises")
    }


def run_upgrade(working_directory: Path, names: list[str], *options: str) -> dict[str, Any]:
    """Run `tokspec upgrade` on the directories `names`, and return its JSON results by target."""
    command = [sys.executable, "-m", "tokspec", "upgrade", *names, *options, "--format", "json"]
    process = subprocess.run(command, cwd=working_directory, stdout=subprocess.PIPE, check=False)
    return {result["target"]: result for result in json.loads(process.stdout)["targets"]}


def iter_unreported_changes(actual: dict[str, str], reported: dict[str, Any]) -> Iterator[str]:
    """Yield a message for each changed aspect in `actual` that `reported` does not list."""
    reported_aspects = {
        c["subject"] if c["subject"] == "loading" else c["aspect"]
        for c in (*reported["changes"], *reported["accepted"])
    }
    for aspect, example in actual.items():
        if reported_aspects.isdisjoint({aspect, *CAUSES.get(aspect, ())}):
            yield f"unreported change of {aspect}: {example}"


@click.command(help=__doc__)
@click.argument(
    "directories", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--from", "old", required=True)
@click.option("--to", "new", required=True)
@click.option("--wild", is_flag=True, help="The public directories in ../shared/wild.")
@click.option("--hub", is_flag=True, help="The hub models.")
@click.option("--allow-generic-class", "generic", is_flag=True, help="Pass this on to upgrade.")
@click.option("--ignore-aspect", "ignored", multiple=True, help="Pass this on to upgrade.")
@click.option("--load-argument", "assignments", multiple=True, help="Pass this on to upgrade.")
@click.option("--jobs", default=1, help="Pass this on to upgrade.")
@click.option("--cache", type=Path, default=Path(tempfile.gettempdir(), "tokspec-behaviour"))
def main(
    directories: tuple[Path, ...],
    old: str,
    new: str,
    wild: bool,
    hub: bool,
    generic: bool,
    ignored: tuple[str, ...],
    assignments: tuple[str, ...],
    jobs: int,
    cache: Path,
) -> None:
    targets = [
        *(corpora.iter_wild_targets() if wild else ()),
        *(corpora.iter_hub_targets() if hub else ()),
    ]
    originals = {s.load_name: s.directory for s in targets}
    originals |= {get_load_name(directory): directory for directory in directories}
    arguments = {n: json.loads(v) for n, _, v in (text.partition("=") for text in assignments)}
    (cache := cache.absolute()).mkdir(parents=True, exist_ok=True)
    record = partial(record_directories, cache=cache, arguments=arguments)
    before, after = (record(reader, originals) for reader in (old, new))
    with tempfile.TemporaryDirectory() as scratch:
        copies = {n: copy_directory(f, Path(scratch, n)) for n, f in originals.items()}
        options = ["--from", old, "--to", new, "--fix", "--jobs", str(jobs)]
        options += ["--allow-generic-class"] * generic
        options += [f"--ignore-aspect={aspect}" for aspect in ignored]
        options += [f"--load-argument={assignment}" for assignment in assignments]
        results = run_upgrade(Path(scratch), list(copies), *options)
        written = {n: f for n, f in copies.items() if results[n]["repair"]["status"] == "written"}
        repaired = {reader: record(reader, written) for reader in (old, new)}
        without_clean_up = {
            name: copy_without_clean_up(originals[name], Path(scratch, "no-clean-up", name))
            for name in written
            if CLEAN_UP in (results[name]["repair"]["caution"] or "")
        }
        expected = before | record(old, without_clean_up)
    with (cache / "results.jsonl").open("a", encoding="utf-8") as log:
        log.writelines(json.dumps({"from": old, **result}) + "\n" for result in results.values())
    counts = Counter[str]()
    for name, result in results.items():
        reported, actual = result["readers"][new], find_differences(before[name], after[name])
        counts[reported["verdict"]] += 1
        if reported["verdict"] == "unknown":
            if before[name].read_bytes() != b"null":
                click.echo(f"{name}: loads, but is unknown: {reported['reason']}")
            continue
        errors = list(iter_unreported_changes(actual, reported))
        for reader, files in repaired.items() if name in written else ():
            errors += [
                f"repair differs in {reader}, {aspect}: {example}"
                for aspect, example in find_differences(expected[name], files[name]).items()
                if aspect not in ignored
            ]
        for error in errors:
            click.echo(f"{name}: FAULT {error}")
        if result["repair"]["status"] == "impossible":
            first = (result["repair"]["remaining"] or result["repair"]["side_effects"])[0][
                "message"
            ]
            click.echo(f"{name}: not repaired: {result['repair']['reason']}: {first}")
        counts.update(faults=len(errors), repaired=name in written)
        counts["changes confirmed directly"] += bool(actual)
    click.echo(", ".join(f"{key}: {count}" for key, count in sorted(counts.items())))
    changed = counts["changes"] + counts["breaks"]
    click.echo(f"{old} to {new}: {counts['repaired']} of {changed} repaired")
    raise SystemExit(counts["faults"] > 0)


if __name__ == "__main__":
    main()
