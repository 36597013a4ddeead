"""`export suite`: its contents, its tags, the directory it writes into, and its runner."""

import hashlib
import json
import subprocess

import msgspec
import pytest

from scripts.verify import check_runner
from tokspec.certification.grading import Grade, get_main_aspect
from tokspec.certification.profiles import evaluate_profiles
from tokspec.certification.report import find_report
from tokspec.certification.run_comparison import index_outcomes
from tokspec.certification.runner import CaseResult
from tokspec.certification.unsupported_options import FEATURES_BY_OPTION
from tokspec.certification.vectors import load_suite
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.errors import TokspecError
from tokspec.files.schemas import list_schema_errors
from tokspec.workflows.export.suite import MANIFEST, build_suite_files, write_suite_files


@pytest.fixture(scope="module")
def suite():
    return load_suite()


@pytest.fixture(scope="module")
def export_directory(suite, tmp_path_factory):
    directory = tmp_path_factory.mktemp("export")
    write_suite_files(build_suite_files(suite), directory)
    return directory


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def add_manifest(files):
    """Return `files` with a manifest that lists them."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    header = {
        "version": 1,
        "tokspec": "0",
        "suite_version": "0",
        "suite_digest": "",
        "case_count": 0,
    }
    return files | {MANIFEST: json.dumps(header | {"files": digests}).encode()}


def test_manifest_has_digest_of_every_file(export_directory, suite):
    files = read_files(export_directory)
    manifest = json.loads(files.pop(MANIFEST))
    assert list_schema_errors("suite-manifest/v1", manifest) == []
    assert manifest["files"] == json.loads(add_manifest(files)[MANIFEST])["files"]
    assert list(manifest["files"]) == sorted(files)
    assert (
        manifest["suite_digest"] == load_suite(export_directory / "vectors").digest == suite.digest
    )
    directories = {"docs", "runner", "schema-instances", "schemas", "unicode", "vectors"}
    top_files = {"LICENSE", "README.md", "SPEC.md", "profiles.json", "tags.json"}
    assert {name.partition("/")[0] for name in files} == directories | top_files


def test_tags_cover_every_case_and_layer(export_directory, suite):
    tags = json.loads((export_directory / "tags.json").read_bytes())
    assert list_schema_errors("suite-tags/v1", tags) == []
    assert list(tags["cases"]) == [group.get_case_id(case) for group, case in suite.iter_cases()]
    assert {p["layer"] for p in tags["profiles"].values() if p["groups"]} == {
        group.layer for group in suite.groups
    }
    options = {option for case in tags["cases"].values() for option in case.get("options", ())}
    assert options == FEATURES_BY_OPTION.keys()
    readme = (export_directory / "README.md").read_text(encoding="utf-8")
    assert [option for option in options if f"`{option}`" not in readme] == []


@pytest.mark.parametrize(
    ("adapter", "option"),
    [("transformers-js", "vocabulary_files"), ("transformers-slow", "generic_class")],
)
def test_library_without_option_is_unsupported_on_tagged_cases(export_directory, adapter, option):
    label = f"{adapter}@{find_bundled_adapter(adapter).release}"
    tags = json.loads((export_directory / "tags.json").read_bytes())["cases"]
    outcomes = index_outcomes(find_report(label).not_passing)
    actual = {
        case_id: [*outcomes.get(tuple(case_id.rsplit("/", 1)), {"": "pass"}).values()]
        for case_id, case in tags.items()
        if option in case.get("options", ()) and case.get("capabilities")
    }
    assert actual
    assert {key: value for key, value in actual.items() if value != ["unsupported"]} == {}


def test_runner_pins_release_of_adapter(export_directory):
    manifest = find_bundled_adapter(check_runner.RUNNER_ADAPTER).manifest
    package = json.loads((export_directory / "runner" / "package.json").read_bytes())
    assert package["dependencies"] == {manifest.package: manifest.release}


def test_later_export_replaces_only_its_own_files(tmp_path):
    write_suite_files(
        add_manifest({"a/same": b"1", "a/new": b"1", "old": b"1", "edited": b"1"}), tmp_path
    )
    user_files = {"a/mine": b"x", "edited": b"x"}
    for name, content in user_files.items():
        (tmp_path / name).write_bytes(content)
    files = add_manifest({"a/same": b"1", "a/new": b"2"})
    write_suite_files(files, tmp_path)
    assert read_files(tmp_path) == files | user_files


@pytest.mark.parametrize("name", ["README.md", "LICENSE", MANIFEST])
def test_export_never_replaces_user_file(tmp_path, name):
    write_suite_files(add_manifest({"README.md": b"1"}), tmp_path)
    (tmp_path / name).write_bytes(b"{}")
    before = read_files(tmp_path)
    with pytest.raises(TokspecError, match="nothing was written"):
        write_suite_files(add_manifest({"README.md": b"2", "LICENSE": b"2", "a": b"2"}), tmp_path)
    assert read_files(tmp_path) == before


def test_manifest_cannot_delete_outside_directory(tmp_path):
    outside, directory = tmp_path / "outside", tmp_path / "export"
    outside.write_bytes(b"1")
    directory.mkdir()
    (directory / "link").symlink_to(tmp_path)
    listed = dict.fromkeys(["../outside", str(outside), "link/outside"], b"1")
    (directory / MANIFEST).write_bytes(add_manifest(listed)[MANIFEST])
    write_suite_files(add_manifest({}), directory)
    assert outside.read_bytes() == b"1"


@pytest.mark.oracle
def test_runner_grades_as_certify_does(suite, export_directory, tmp_path):
    features = ["truncation", "padding", "decoder", "rejects", "added_tokens", "model.WordPiece"]
    write_suite_files(read_files(export_directory), tmp_path)
    actual = check_runner.run_exported_runner(tmp_path, features)
    assert check_runner.list_differences(check_runner.run_adapter(suite, features), actual) == []
    outcomes = {case["outcome"] for case in actual["cases"].values()}
    assert outcomes == {"pass", "wrong", "unsupported", "blocked"}


EVALUATE_PROFILES = """
import { readFileSync } from "node:fs";
import { evaluateProfile } from "./runner/grading.mjs";
const results = new Map(Object.entries(JSON.parse(readFileSync(0, "utf8"))));
const profiles = Object.entries(JSON.parse(readFileSync("tags.json", "utf8")).profiles);
console.log(JSON.stringify(profiles.map(([name, p]) => [name, evaluateProfile(p, results)])));
"""


@pytest.mark.oracle
def test_runner_gives_certificates_of_certify(suite, export_directory):
    """@huggingface/tokenizers has no certificate, so this library fails only in chosen features."""
    failures = {("model.Unigram", "ids"), ("pipeline.bert", "offsets"), ("truncation", "ids")}
    results, rows = [], {group.id: [] for group in suite.groups}
    for group, case in suite.iter_cases():
        aspects = [get_main_aspect(case), *(["offsets"] if case.expected.offsets else [])]
        grades = {
            aspect: "wrong" if case.quirk or (group.feature, aspect) in failures else "pass"
            for aspect in aspects
        }
        results.append(CaseResult(group, case, {a: Grade(g) for a, g in grades.items()}))
        rows[group.id].append({"isQuirk": bool(case.quirk), "grades": grades})
    output = subprocess.check_output(
        ["node", "--input-type=module", "--eval", EVALUATE_PROFILES],
        input=json.dumps(rows),
        cwd=export_directory,
        text=True,
    )
    expected = msgspec.to_builtins(evaluate_profiles(suite.groups, results))
    for profile in expected.values():
        profile["capabilities"].sort()
    assert dict(json.loads(output)) == expected
    assert [expected[name]["certified"] for name in ("wordpiece", "unigram")] == [True, False]


RUN_GROUP = """
import { runGroup } from "./runner/grading.mjs";
const load = () => { throw new Error("rejected"); };
const cases = [{ name: "c", op: "load", expected: { error: true }, control: {} }];
const group = { feature: "f", name: "g", files: {}, control_files: {}, cases };
const options = ["vocabulary_files"];
const tags = { "f/g/c": { aspect: "ids", options, control_options: options } };
for (const unsupportedOptions of [[], options]) {
  const [result] = await runGroup({ load, capabilities: [], unsupportedOptions }, group, tags);
  console.log(result.outcome);
}
"""


@pytest.mark.oracle
def test_runner_declines_directory_that_needs_unsupported_option(export_directory):
    command = ["node", "--input-type=module", "--eval", RUN_GROUP]
    output = subprocess.check_output(command, cwd=export_directory, text=True)
    assert output.split() == ["blocked", "unsupported"]
