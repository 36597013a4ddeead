"""Store the interface and the outputs of a release of tokspec in tests/released/NAME.

    python tools/scripts/record/pin_release.py PYTHON [--name NAME]

PYTHON is an interpreter that has the release installed. The tests check every later commit
against each pinned release.
"""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import click

RELEASES_DIRECTORY = Path(__file__).resolve().parents[3] / "tests" / "released"
TOY_ADAPTER = "--command 'python inputs/adapter.py'"
# Each runs next to a copy of tests/released/inputs, and writes into a directory named by its key.
COMMANDS = {
    "validate": "validate --isolated --format json inputs/new inputs/fixable inputs/words nowhere",
    "validate-jsonl": "validate --isolated --format jsonl inputs/words/tokenizer.json",
    "validate-sarif": "validate --isolated --format sarif inputs/words",
    "validate-settings": "validate --config inputs/settings.toml --format json inputs/new",
    "validate-run": "validate --isolated --format json --run --reader tokenizers@0.23.3"
    " --base inputs/old --texts inputs/texts.jsonl inputs/new",
    "diff": "diff --format json --texts inputs/texts.jsonl inputs/old inputs/new",
    "upgrade": "upgrade --format json --from transformers@4.57.6 --to transformers@5.27.1"
    " --out upgrade/repaired inputs/new",
    "compat": "compat --format json inputs/words",
    "certify": f"certify {TOY_ADAPTER} --feature 'model.WordLevel*' --report certify/report.json"
    " --write-known-failures certify/known-failures.json",
    "certify-vectors": f"certify {TOY_ADAPTER} --vectors inputs/vectors.json"
    " --report certify-vectors/report.json",
    "own-model": "certify reference --tokenizer inputs/words --texts inputs/texts.jsonl"
    " --report own-model/report.json --save-vectors own-model/vectors.json",
    "findings": f"fuzz run {TOY_ADAPTER} --against reference --feature model.WordLevel"
    " --max-examples 1 --seed 1 --out findings",
    "samples": "fuzz generate --family folder --count 1 --seed 1 --out samples",
    "invalid-samples": "fuzz generate --invalid --count 1 --seed 1 --out invalid-samples",
}
# Of `export vectors`. Together they use every operation that version 2 of the format added.
EXPORTED_VECTOR_FILES = ("calls/corners.json", "folder/calls.json")
PRINT_MODEL_RESULTS_PATH = "from tokspec.resources import MODEL_RESULTS; print(MODEL_RESULTS)"


def record_command(
    python: Path, working_directory: Path, name: str, command: str
) -> dict[str, Any]:
    """Run the tokspec `command` under `python`, and return its arguments and exit status.

    Its output is kept in the subdirectory `name` of `working_directory`.
    """
    arguments = shlex.split(command)
    (output_directory := working_directory / name).mkdir()
    search_path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        [python, "-m", "tokspec", *arguments],
        cwd=working_directory,
        env={**os.environ, "PATH": search_path},
        capture_output=True,
        check=False,
    )
    if "--format" in arguments and process.stdout:
        (output_directory / "stdout.json").write_bytes(process.stdout)
    if not any(output_directory.iterdir()):
        raise click.ClickException(f"`{command}` wrote no output:\n{process.stderr.decode()}")
    return {"arguments": arguments, "status": process.returncode}


def copy_bundled_data(python: Path, export_directory: Path, release_directory: Path) -> None:
    """Copy the sample vector files and the model results that the release ships."""
    subprocess.run([python, "-m", "tokspec", "export", "vectors", export_directory], check=True)
    (vectors_directory := release_directory / "vectors").mkdir()
    for name in EXPORTED_VECTOR_FILES:
        shutil.copyfile(export_directory / name, vectors_directory / name.replace("/", "-"))
    source = subprocess.check_output([python, "-c", PRINT_MODEL_RESULTS_PATH], text=True).strip()
    shutil.copyfile(source, release_directory / "model-results.json")


def write_json(path: Path, document: dict[str, Any]) -> None:
    """Write `document` with one top-level key on each line."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@click.command(help=__doc__)
@click.argument("python", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", help="Default: the version. Use the commit if that version is pinned.")
def main(python: Path, name: str | None) -> None:
    python = python.absolute()
    version = subprocess.check_output([python, "-m", "tokspec", "--version"], text=True).split()[-1]
    if (destination := RELEASES_DIRECTORY / (name or version)).exists():
        raise click.ClickException(f"{destination} exists, and a pinned release is never edited")
    describe_script = Path(__file__).with_name("describe_interface.py")
    interface = json.loads(subprocess.check_output([python, describe_script]))
    with tempfile.TemporaryDirectory() as temporary:
        (staging_directory := Path(temporary, "release")).mkdir()
        shutil.copytree(RELEASES_DIRECTORY / "inputs", staging_directory / "inputs")
        runs = {
            key: record_command(python, staging_directory, key, command)
            for key, command in COMMANDS.items()
        }
        shutil.rmtree(staging_directory / "inputs")
        copy_bundled_data(python, Path(temporary, "export"), staging_directory)
        write_json(staging_directory / "runs.json", runs)
        write_json(staging_directory / "cases.json", interface.pop("cases"))
        write_json(staging_directory / "formats.json", interface.pop("formats"))
        write_json(staging_directory / "interface.json", interface)
        shutil.copytree(staging_directory, destination)


if __name__ == "__main__":
    main()
