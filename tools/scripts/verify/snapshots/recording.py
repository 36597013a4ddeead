"""Run each case, and store its output, exit status and changed files."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from scripts.verify.snapshots.cases import (
    Case,
    iter_adapter_cases,
    iter_static_cases,
    matches_patterns,
    resolve_target,
)

SAMPLE_CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]
SAMPLE_CORPUS = ["Hello, world!", " leading space", "naïve café 你好", "1 + 2 = 3"]
RUN_SPECIFIC_VALUES = (
    (re.compile(r"<work>/tmp/[\w.-]+"), "<temporary>"),
    (re.compile(r"\b\d+(\.\d+)? s(?=[:.,)]|$)", re.MULTILINE), "<duration>"),
    (re.compile(r"\b\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)?"), "<timestamp>"),
)


def compute_digests(directory: Path) -> dict[str, str]:
    """Return the SHA-256 of each file in `directory` outside `tmp`, by relative path."""
    return {
        path.relative_to(directory).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(directory.rglob("*"))
        if path.is_file() and path.relative_to(directory).parts[0] != "tmp"
    }


def normalize_output(output: bytes, working_directory: Path) -> str:
    """Decode `output`, replacing temporary paths, durations and timestamps by placeholders."""
    text = output.decode("utf-8", "backslashreplace").replace(str(working_directory), "<work>")
    for pattern, replacement in RUN_SPECIFIC_VALUES:
        text = pattern.sub(replacement, text)
    return text


def copy_inputs(case: Case, roots: dict[str, Path], working_directory: Path) -> None:
    """Copy the targets of `case` into `working_directory`, and add the sample chat and texts."""
    for argument in case.arguments:
        if (source := resolve_target(roots, argument)) is None:
            continue
        # copyfile drops the permissions, so `--fix` can write to a copy of a read-only input.
        for path in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
            destination = working_directory / argument / path.relative_to(source)
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, destination)
    (working_directory / "tmp").mkdir()
    (working_directory / "chat.json").write_text(json.dumps(SAMPLE_CHAT), encoding="utf-8")
    (working_directory / "texts.txt").write_text("\n".join(SAMPLE_CORPUS) + "\n", encoding="utf-8")


def run_process(command: Sequence[str], directory: Path) -> tuple[int, bytes, bytes, float]:
    """Return the exit status, stdout, stderr and the CPU seconds of the process tree."""
    environment = {**os.environ, "TMPDIR": str(directory / "tmp"), "NO_COLOR": "1"}
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
        )
        _, wait_status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        stdout.seek(0)
        stderr.seek(0)
        return process.returncode, stdout.read(), stderr.read(), usage.ru_utime + usage.ru_stime


def record_case(case: Case, executable: str, roots: dict[str, Path], output: Path) -> None:
    """Run `case` and store its output, status and changed files in `output`, unless stored."""
    snapshot_path = output / case.command / f"{case.name}.json"
    if snapshot_path.exists():
        return
    with tempfile.TemporaryDirectory(prefix="snapshot-") as temporary:
        directory = Path(temporary).resolve()
        copy_inputs(case, roots, directory)
        before = compute_digests(directory)
        status, stdout, stderr, cpu_seconds = run_process([executable, *case.arguments], directory)
        after = compute_digests(directory)
        snapshot: dict[str, Any] = {"arguments": case.arguments, "exit_status": status}
        text = normalize_output(stdout, directory)
        try:
            snapshot["stdout"] = json.loads(text)
        except json.JSONDecodeError:
            snapshot["text_output"] = text.splitlines()
        if after.pop("report.json", None):
            report = (directory / "report.json").read_bytes()
            snapshot["report"] = json.loads(normalize_output(report, directory))
        snapshot["changed_files"] = {
            path: after.get(path)
            for path in sorted({*before, *after})
            if before.get(path) != after.get(path)
        }
        # Without an error, stderr holds progress, which depends on timing and on the cache.
        if status not in (0, 1) or b"Traceback" in stderr:
            snapshot["error"] = normalize_output(stderr, directory).splitlines()[-1:]
    snapshot_path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = snapshot_path.with_suffix(".partial")
    partial_path.write_text(json.dumps(snapshot, indent=1) + "\n", encoding="utf-8")
    partial_path.replace(snapshot_path)
    print(f"{case.command}/{case.name}: exit {status}, {cpu_seconds:.1f} CPU s", flush=True)
    with (output / "cpu_seconds.tsv").open("a", encoding="utf-8") as log:
        log.write(f"{case.command}\t{case.name}\t{cpu_seconds:.2f}\n")


def record_snapshots(options: argparse.Namespace) -> int:
    """Record the cases that `options.only` selects, and print the CPU time by command."""
    if (executable := shutil.which(options.tokspec)) is None:
        raise SystemExit(f"--tokspec {options.tokspec} is not an executable")
    roots: dict[str, Path] = {
        name: path for name in ("faults", "wild", "gguf") if (path := getattr(options, name))
    }
    cases = [
        case
        for case in (*iter_static_cases(roots), *iter_adapter_cases(roots))
        if matches_patterns(f"{case.command}/{case.name}", options.only)
    ]
    if not cases:
        raise SystemExit(f"--only {' '.join(options.only)} matches no case")
    executable = str(Path(executable).absolute())
    with ThreadPoolExecutor(options.jobs) as executor:
        list(executor.map(lambda case: record_case(case, executable, roots, options.out), cases))
    totals: defaultdict[str, float] = defaultdict(float)
    for line in (options.out / "cpu_seconds.tsv").read_text(encoding="utf-8").splitlines():
        command, _, seconds = line.split("\t")
        totals[command] += float(seconds)
    for command, total in {**totals, "total": sum(totals.values())}.items():
        print(f"{command:20}{total:8.1f} CPU s")
    return 0
