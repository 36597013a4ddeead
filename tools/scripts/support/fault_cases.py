"""Read the cases of tests/faults, and follow the help that `validate` prints for them."""

import contextlib
import json
import shutil
import string
from collections.abc import Iterator
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

import msgspec
import yaml
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.errors import TokspecError
from tokspec.files.documents import Document
from tokspec.files.edits import Edit, Remove, SetValue, apply_edits
from tokspec.files.families import FileFamily
from tokspec.files.pointers import split_pointer

FIXED_DIRECTORY = "fixed/model"


class FileEdit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A change to one file. tests/faults/README.md describes the keys."""

    file: str
    values: dict[str, Any] = msgspec.field(default={}, name="set")
    remove: list[str] = []
    replace: dict[str, str] = {}
    restore: bool | list[str] = False


class HelpStep(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `edits` that follow `help`, which is a phrase from the help of a finding of `rule`."""

    rule: str
    help: str
    edits: list[FileEdit] = []
    command: list[str] = []


class CaseHelp(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The file help.yaml."""

    expect: str | None = None
    steps: list[HelpStep] = []
    target: str = "."
    arguments: list[str] = []
    limitation: str | None = None


def read_case(case_directory: Path) -> dict[str, Any]:
    case: dict[str, Any] = json.loads((case_directory / "case.json").read_bytes())
    return case


def read_case_help(case_directory: Path) -> CaseHelp:
    return msgspec.convert(yaml.safe_load((case_directory / "help.yaml").read_bytes()), CaseHelp)


def copy_case(case_directory: Path, output_directory: Path) -> None:
    """Copy a case, and pad its vocabularies to the size that `needs_tokens` names."""
    shutil.copytree(case_directory, output_directory)
    if size := read_case(case_directory).get("needs_tokens"):
        for name in ("bad", "good"):
            _pad_vocabulary(output_directory / name / "tokenizer.json", size)


def follow_help(case_copy: Path) -> Iterator[str]:
    """Follow the help for a copy of `bad`, in `FIXED_DIRECTORY`, and yield what goes wrong.

    The automatic fixes come first. Each step must quote help that is printed before it is applied.
    """
    case_help = read_case_help(case_copy)
    directory = shutil.copytree(case_copy / "bad", case_copy / FIXED_DIRECTORY)
    if (case_copy / "base").exists():
        shutil.copytree(case_copy / "base", directory.with_name("base"))
    arguments = [
        str(Path(directory.name, case_help.target)),
        *read_case(case_copy).get("arguments", ()),
        *case_help.arguments,
    ]
    findings = _run_validate(case_copy, [*arguments, "--fix", "--unsafe-fixes"])
    for step in case_help.steps:
        if not any(f["rule"] == step.rule and step.help in f["help"] for f in findings):
            yield f"no finding of {step.rule} has the help {step.help!r}"
        for edit in step.edits:
            _apply_file_edit(case_copy, edit)
        if step.command:
            _run_tokspec(case_copy, step.command)
        findings = _run_validate(case_copy, arguments)
    for finding in findings:
        if finding["severity"] != "note":
            yield f"{finding['rule']} remains: {finding['message']}; help: {finding['help']}"


def _run_validate(case_copy: Path, arguments: list[str]) -> list[dict[str, Any]]:
    output = _run_tokspec(case_copy, ["validate", "--isolated", "--format", "json", *arguments])
    findings: list[dict[str, Any]] = json.loads(output)["targets"][0]["findings"]
    return findings


def _run_tokspec(case_copy: Path, arguments: list[str]) -> str:
    """Run a command beside the fixed directory, and return its output. Raises on exit status 2."""
    with contextlib.chdir((case_copy / FIXED_DIRECTORY).parent):
        completed = CliRunner().invoke(main, arguments, catch_exceptions=False)
    if completed.exit_code not in (0, 1):
        raise TokspecError(f"{case_copy.name}: {completed.stderr}")
    return completed.stdout


def _apply_file_edit(case_copy: Path, edit: FileEdit) -> None:
    path, good_path = case_copy / FIXED_DIRECTORY / edit.file, case_copy / "good" / edit.file
    if edit.restore is True:
        path.unlink(missing_ok=True)
        if good_path.exists():
            path.parent.mkdir(exist_ok=True)
            shutil.copyfile(good_path, path)
        return
    data = path.read_bytes()
    for old, new in edit.replace.items():
        if old.encode() not in data:
            raise TokspecError(f"{case_copy.name}: {edit.file} does not contain {old!r}")
        data = data.replace(old.encode(), new.encode())
    restored = {pointer: _read_json_value(good_path, pointer) for pointer in edit.restore or ()}
    json_edits: list[Edit] = [
        *(Remove(edit.file, pointer) for pointer in edit.remove),
        *(SetValue(edit.file, *item) for item in (restored | edit.values).items()),
    ]
    for json_edit in json_edits:
        data = apply_edits(Document(edit.file, data, FileFamily.OTHER_JSON), [json_edit])
    path.write_bytes(data)


def _read_json_value(path: Path, pointer: str) -> Any:
    value = json.loads(path.read_bytes())
    for step in split_pointer(pointer):
        value = value[int(step) if isinstance(value, list) else step]
    return value


def _pad_vocabulary(path: Path, size: int) -> None:
    """Pad the tokenizer.json at `path` to `size` with upper-case words, keeping all ids."""
    file = json.loads(path.read_bytes())
    vocab, merges = file["model"]["vocab"], file["model"]["merges"]
    vocab |= {token["content"]: token["id"] for token in file["added_tokens"]}
    words = chain.from_iterable(product(string.ascii_uppercase, repeat=n) for n in (2, 3, 4))
    for word in islice(map("".join, words), size - len(vocab)):
        vocab[word] = len(vocab)
        merges.append([word[:-1], word[-1]])
    path.write_text(json.dumps(file), encoding="utf-8")
