"""Repeat failures with no adapter, by the calls in direct_calls.toml.

The failures are a sample of each report's wrong ids, or with --findings every finding of
`fuzz run`. Exits 1 if a library that is called directly does not return the recorded result.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from tokspec import resources
from tokspec.certification.report import IDS, CertificationReport, FailedCase, read_report
from tokspec.certification.vectors import FINDING_REPORT, VectorGroup, load_suite, to_file_bytes
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.engines.environments import (
    ensure_node_program,
    ensure_python_environment,
    find_node_tool,
)
from tokspec.engines.session import write_files

CALLS = tomllib.loads(Path(__file__).with_name("direct_calls.toml").read_text(encoding="utf-8"))
NEEDS_A_CONFIG = "onnxruntime-extensions"
QUIET = {"HF_HUB_OFFLINE": "1", "OPENVINO_TELEMETRY_OPTOUT": "1", "ORT_DISABLE_TELEMETRY": "1"}
TIMEOUT_SECONDS = 60
# Both programs read [snippets, calls, output path], and write {"value" or "raised": ...} per call.
PYTHON = """
import json, sys
snippets, calls, out = json.load(sys.stdin)
results = []
for names in calls:
    try:
        exec(snippets["load"], names)
        value = eval(snippets[names["op"]].strip(), names)
        if not isinstance(value, (str, list, dict)):
            name = "overflowing" if names["output"] == "overflow" else names["output"]
            value = {names["output"]: list(getattr(value, name))}
        results.append({"value": value})
    except BaseException as error:
        results.append({"raised": repr(error)})
with open(out, "w") as file:
    json.dump(results, file, default=lambda window: window.ids)
"""
NODE = """
const [snippets, calls, out] = JSON.parse(fs.readFileSync(0, "utf8"));
(async () => {
  const results = [];
  for (const { op, folder, file, text, pair, special, ids, messages, truncate, pad } of calls) {
    let tokenizer;
    const call = eval(`(async () => { ${snippets.load}; return (${snippets[op]}); })()`);
    results.push(await call.then((value) => ({ value }), (error) => ({ raised: String(error) })));
  }
  fs.writeFileSync(out, JSON.stringify(results));
})();
"""
NO_IDS = {"outcome": "wrong"}
OUTPUT_ALIASES = {"input_ids": "ids", "token_type_ids": "type_ids"}


def sample_failures(
    report: CertificationReport, groups: dict[str, VectorGroup], size: int
) -> list[FailedCase]:
    """Return up to `size` wrong-id failures, at most one per feature, that need no caller
    options.
    """

    def is_eligible(group: VectorGroup) -> bool:
        if group.layer == "folder":
            return True
        saved = json.loads(to_file_bytes(group.files["tokenizer.json"]))
        needs_options = saved.get("truncation") or saved.get("padding")
        return not needs_options and report.implementation.name != NEEDS_A_CONFIG

    wrong = [
        failure
        for failure in report.to_compact().failures
        if (failure.aspect, failure.outcome, failure.request["op"]) == (IDS, "wrong", "encode")
        and failure.case in groups
        and is_eligible(groups[failure.case])
    ]
    return random.Random(0).sample(wrong, min(size, len(wrong)))


def call_library(label: str, calls: list[dict[str, Any]], output_path: Path) -> list[Any]:
    """Return the result of each of `calls` in the library `label`, in the form of actual.json.

    Raises CalledProcessError if the process dies, and TimeoutExpired if it hangs.
    """
    library = find_bundled_adapter(label)
    if library.manifest.runtime == "node":
        command, working_directory = (
            [find_node_tool("node", library), "-e", NODE],
            ensure_node_program(library).parent,
        )
    else:
        command, working_directory = (
            [str(ensure_python_environment(library)), "-I", "-c", PYTHON],
            output_path.parent,
        )
    request = json.dumps([CALLS[library.name], calls, str(output_path)]).encode("ascii")
    subprocess.run(
        command,
        input=request,
        cwd=working_directory,
        env=os.environ | QUIET,
        check=True,
        capture_output=True,
        timeout=TIMEOUT_SECONDS + len(calls),
    )
    return list(map(select_output, calls, json.loads(output_path.read_bytes())))


def select_output(call: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    """Return the output of `result` that `call` names, or {"error": True} if it raised."""
    if "raised" in result:
        return {"error": True}
    value, name = result["value"], call["output"]
    if isinstance(value, dict):
        outputs = {OUTPUT_ALIASES.get(key, key): member for key, member in value.items()}
        if spans := outputs.get("utf8_offsets"):
            text = call["text"].encode("utf-8")
            outputs["offsets"] = [
                [
                    len(text[:start].decode(errors="ignore")),
                    len(text[:end].decode(errors="replace")),
                ]
                for start, end in spans
            ]
        value = outputs.get(name)
    return {name: value}


def build_call(request: dict[str, Any], output: str, directory: Path) -> dict[str, Any]:
    """Return the variables with which a snippet repeats `request` on the files in `directory`."""
    defaults = {"pair": None, "truncate": False, "pad": False}
    return (defaults | request) | {
        "folder": str(directory),
        "file": str(directory / "tokenizer.json"),
        "special": bool(request.get("add_special_tokens") or request.get("skip_special_tokens")),
        "output": output,
    }


def prepare_call(failure: FailedCase, group: VectorGroup, directory: Path) -> dict[str, Any]:
    """Write the files of `group` to `directory`; return the variables for repeating `failure`."""
    write_files(directory, {name: to_file_bytes(file) for name, file in group.files.items()})
    return build_call(failure.request, IDS, directory)


def repeat_finding(label: str, finding: Path, output: str) -> dict[str, Any]:
    """Return what the library `label` gives, in a new process, on the input of `finding`."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(shutil.copytree(finding, Path(scratch, "files")))
        call = build_call(json.loads((finding / "input.json").read_bytes()), output, directory)
        try:
            result: dict[str, Any] = call_library(label, [call], Path(scratch, "results.json"))[0]
        except subprocess.CalledProcessError:
            return {"outcome": "crash"}
        except subprocess.TimeoutExpired:
            return {"outcome": "timeout"}
    return result


def is_same_failure(direct: dict[str, Any], actual: dict[str, Any]) -> bool:
    """Return whether the `direct` result is the one that a finding's actual.json records."""
    if "outcome" not in actual:
        return direct == actual
    # An adapter reports a panic as a crash, and an id that is no integer as wrong.
    has_no_result = direct.get("error") or None in direct.get(IDS, ())
    return direct.get("outcome") == actual["outcome"] or (
        bool(has_no_result) and actual["outcome"] != "timeout"
    )


def confirm_finding(finding: Path) -> bool:
    """Return whether direct calls give both results that the directory `finding` records."""
    expected, actual = (
        json.loads((finding / f"{name}.json").read_bytes()) for name in ("expected", "actual")
    )
    label, *oracles = re.findall(r"[\w.-]+@[\w.+-]+", load_suite(finding).groups[-1].description)
    is_text = json.loads((finding / "input.json").read_bytes())["op"] != "encode"
    output = "text" if is_text else next(iter(actual)) if "outcome" not in actual else IDS
    expected = expected if expected.get("error") else {output: expected[output]}
    direct = {name: repeat_finding(name, finding, output) for name in (label, *oracles)}
    is_confirmed = (
        is_same_failure(direct[label], actual)
        and direct[label] != expected
        and all(direct[oracle] == expected for oracle in oracles)
    )
    if not is_confirmed:
        print(f"{finding}: expected {expected} and actual {actual}, but the calls give {direct}")
    return is_confirmed


def confirm_report(report: CertificationReport, groups: dict[str, VectorGroup], size: int) -> bool:
    """Return whether direct library calls reproduce up to `size` wrong-id cases of `report`."""
    if not (sample := sample_failures(report, groups, size)):
        print(f"{report.implementation.label}: no wrong ids to repeat")
        return True
    with tempfile.TemporaryDirectory() as scratch:
        calls = [
            prepare_call(failure, groups[failure.case], Path(scratch, str(number)))
            for number, failure in enumerate(sample)
        ]
        results = call_library(report.implementation.label, calls, Path(scratch, "results.json"))
    mismatches = [
        (failure, result)
        for failure, result in zip(sample, results, strict=True)
        if not is_same_failure(
            result, {IDS: failure.actual} if failure.actual is not None else NO_IDS
        )
    ]
    print(
        f"{report.implementation.label}: {len(sample) - len(mismatches)} of {len(sample)} confirmed"
    )
    for failure, result in mismatches:
        print(f"  {failure.case}: the adapter gave {failure.actual}, and the call {result}")
    return not mismatches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="*", type=Path, help="default: the recorded results")
    parser.add_argument("--sample", type=int, default=25, help="cases for each library")
    parser.add_argument("--findings", type=Path, help="a directory that `fuzz run --out` wrote")
    options = parser.parse_args()
    if options.findings:
        findings = sorted(path.parent for path in options.findings.rglob(FINDING_REPORT))
        confirmed_count = sum(map(confirm_finding, findings))
        print(f"{options.findings}: {confirmed_count} of {len(findings)} findings confirmed")
        sys.exit(confirmed_count < len(findings))
    groups = {group.get_case_id(case): group for group, case in load_suite().iter_cases()}
    reports = map(read_report, options.reports or sorted(resources.RESULTS.glob("*.json")))
    confirmed = [confirm_report(report, groups, options.sample) for report in reports]
    sys.exit(not all(confirmed))


if __name__ == "__main__":
    main()
