"""Programs and files made for a release still work: later commits may add, but never remove.

tools/scripts/record/pin_release.py records each release's directory. These tests use only the
command line and the public API, and compare no message text.
"""

import functools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings

import tokspec
from tokspec import strategies, testing

RELEASES_DIRECTORY = Path(__file__).parent
INPUTS = RELEASES_DIRECTORY / "inputs"
RELEASES = [path.parent for path in sorted(RELEASES_DIRECTORY.glob("*/runs.json"))]
TOY_ADAPTER = [sys.executable, str(INPUTS / "adapter.py")]
RUNS_WITH_ORACLE = ("diff", "own-model", "upgrade", "validate-run")
# By recorded run, the arguments that an upgrade step in CHANGELOG.md adds.
UPGRADE_ARGUMENTS = {"validate-settings": ("--use", "training")}


def read_json(path):
    return json.loads(path.read_bytes())


def find_stored_files(pattern):
    """Return the files that match the glob `pattern` in each release's directory. One must."""
    paths = [path for release in RELEASES for path in sorted(release.glob(pattern))]
    assert paths, pattern
    return paths


def format_test_id(value):
    """Return a path `value` relative to this directory as a pytest id, or None for the default."""
    return value.relative_to(RELEASES_DIRECTORY).as_posix() if isinstance(value, Path) else None


def parametrize_stored_files(*patterns):
    """Return a mark that runs a test with each release's file matching `patterns` as `path`."""
    paths = [path for pattern in patterns for path in find_stored_files(pattern)]
    return pytest.mark.parametrize("path", paths, ids=format_test_id)


def create_environment():
    """Return the environment with this `python` on PATH, which the stored commands need."""
    return {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def iter_recorded_runs():
    """Yield a pytest parameter (output directory, run) for each command in a release's
    runs.json.
    """
    for release in RELEASES:
        for name, run in read_json(release / "runs.json").items():
            marks = [pytest.mark.oracle] if name in RUNS_WITH_ORACLE else []
            yield pytest.param(release / name, run, id=f"{release.name}/{name}", marks=marks)


def collect_key_paths(value, path=""):
    """Return each key path in the JSON `value`, also as "path: type" if it is not null.

    List indexes and NAME@VERSION keys become `*`.
    """
    paths = {path} if value is None else {path, f"{path}: {type(value).__name__}"}
    if isinstance(value, dict):
        for key, member in value.items():
            paths |= collect_key_paths(member, f"{path}/{'*' if '@' in key else key}")
    elif isinstance(value, list):
        for item in value:
            paths |= collect_key_paths(item, f"{path}/*")
    return paths


def collect_output_key_paths(directory):
    """Return the key paths of the JSON files that a command wrote to `directory`.

    Generated values and copies of tokenizer files are omitted: they are not part of a format.
    """
    paths = set()
    for path in directory.rglob("*.json"):
        if path.parent == directory or path.name == "expected.json":
            prefix = "finding" if directory.name == "findings" else path.name
            paths |= collect_key_paths(read_json(path), prefix)
    if directory.name == "findings":
        return {path for path in paths if path.count("/") <= 3}
    return {path for path in paths if "/files/" not in path}


def collect_attribute_paths(value, path=""):
    """The paths of `collect_key_paths`, read from a result object's attributes."""
    if isinstance(value, Mapping):
        members = [("*" if "@" in key else key, member) for key, member in value.items()]
    elif isinstance(value, list | tuple):
        members = [("*", item) for item in value]
    elif value is None or isinstance(value, str | int | float):
        members = []
    else:
        names = [name for name in dir(value) if not name.startswith("_")]
        members = [(name, getattr(value, name)) for name in names]
    return {path}.union(
        *(collect_attribute_paths(item, f"{path}/{k}") for k, item in members if not callable(item))
    )


def get_required_names(parameters):
    """Return the names of the required options or arguments in `parameters`."""
    return {name for name, item in parameters.items() if item["required"]}


@pytest.fixture(scope="module", params=RELEASES, ids=lambda directory: directory.name)
def release(request):
    """The directory of files recorded from one tokspec release."""
    return request.param


@pytest.fixture(scope="module")
def released_interface(release):
    """The commands, API signatures and ids recorded from the release."""
    return read_json(release / "interface.json")


@pytest.fixture(scope="module")
def current_interface(repository):
    """The commands, API signatures, ids and formats of this checkout."""
    script = repository / "tools" / "scripts" / "record" / "describe_interface.py"
    return json.loads(subprocess.check_output([sys.executable, script]))


@pytest.fixture(scope="module")
def run_recorded_command(cli, tmp_path_factory):
    """A function that runs a command line once, and returns its process and output directory."""

    @functools.cache
    def run_command(name, arguments):
        directory = tmp_path_factory.mktemp(name)
        shutil.copytree(INPUTS, directory / "inputs")
        (output_directory := directory / name).mkdir()
        process = cli(*arguments, cwd=directory, env=create_environment())
        if "--format" in arguments and process.stdout:
            (output_directory / "stdout.json").write_text(process.stdout, encoding="utf-8")
        return process, output_directory

    return run_command


@pytest.mark.parametrize("kind", ["rules", "features", "schemas"])
def test_no_id_is_removed(released_interface, current_interface, kind):
    """Every rule, feature and schema id of a release still exists."""
    assert set(released_interface[kind]) - set(current_interface[kind]) == set()


def test_no_case_is_removed(release):
    """Every conformance case id of a release still exists."""
    groups = read_json(release / "cases.json")
    released = {f"{group}/{name}" for group, names in groups.items() for name in names}
    assert released - set(testing.case_ids()) == set()


@parametrize_stored_files("formats.json")
def test_schemas_keep_every_key_and_enum_value(current_interface, path):
    for schema, released in read_json(path).items():
        assert set(released) - set(current_interface["formats"][schema]) == set(), schema


def test_every_command_line_parses(released_interface, current_interface):
    """Each released CLI option keeps its arity and choices, and no option becomes required."""
    for command, options in released_interface["commands"].items():
        current = current_interface["commands"][command]
        for name, old in options.items():
            new, label = current[name], f"{command} {name}"
            assert new["takes_value"] == old["takes_value"], label
            assert new["repeats"] >= old["repeats"], label
            assert set(new["choices"]) >= set(old["choices"]) or not new["choices"], label
            assert old["choices"] or not new["choices"], label
        assert get_required_names(current) <= get_required_names(options), command


def test_every_call_binds(released_interface, current_interface):
    """Each released Python API parameter keeps its name and position, and none becomes required."""
    for name, parameters in released_interface["api"].items():
        current = current_interface["api"][name]
        assert (current is None) == (parameters is None), name
        for parameter, old in (parameters or {}).items():
            assert old["position"] in (None, current[parameter]["position"]), (name, parameter)
        assert get_required_names(current or {}) <= get_required_names(parameters or {}), name


@pytest.mark.parametrize(("directory", "run"), list(iter_recorded_runs()))
def test_command_writes_every_key(run_recorded_command, directory, run):
    """A recorded command keeps its exit status, and writes every JSON key that the
    release wrote.
    """
    arguments = (*run["arguments"], *UPGRADE_ARGUMENTS.get(directory.name, ()))
    process, output_directory = run_recorded_command(directory.name, arguments)
    assert process.returncode == run["status"], process.stderr
    assert collect_output_key_paths(directory) - collect_output_key_paths(output_directory) == set()


def call_api(run_name, output_directory):
    """Make the Python call that corresponds to the recorded run `run_name`."""
    old, new, texts = INPUTS / "old", INPUTS / "new", INPUTS / "texts.jsonl"
    if run_name == "diff":
        return tokspec.diff(old, new, readers=["tokenizers", "transformers@5.27.1"], texts=texts)
    if run_name == "upgrade":
        releases = ("transformers@4.57.6", "transformers@5.27.1")
        return tokspec.upgrade(new, *releases, out=output_directory)
    return tokspec.validate(new, readers=["tokenizers@0.23.3"], run=True, base=old, texts=texts)


@pytest.mark.oracle
@pytest.mark.parametrize("run_name", ["validate-run", "diff", "upgrade"])
def test_result_has_attribute_for_every_key(tmp_path, run_name):
    """Each key of a released JSON report is an attribute of the Python API's result object."""
    attribute_paths = collect_attribute_paths(call_api(run_name, tmp_path / "repaired"))
    for path in find_stored_files(f"{run_name}/stdout.json"):
        report = read_json(path)
        key_paths = collect_key_paths(report["targets"][0] if "targets" in report else report)
        assert {item for item in key_paths if ": " not in item} - attribute_paths == set()


@parametrize_stored_files("*/report.json")
def test_report_opens(cli, tmp_path, path):
    """`tokspec report` renders every feature and failure of a report that a release wrote."""
    process = cli("report", path, "--html", tmp_path, "--markdown", tmp_path / "summary.md")
    assert process.returncode == 0, process.stderr
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    report = read_json(path)
    names = [*report["features"], *(failure["case"] for failure in report["failures"])]
    assert [name for name in names if name not in page] == []


@parametrize_stored_files("certify/known-failures.json", "certify/report.json")
def test_known_failures_match_released_adapter(cli, path):
    """A release's known-failures file or report still covers every failure of the toy adapter."""
    groups = read_json(path.parents[1] / "cases.json")
    features = read_json(path.with_name("report.json"))["features"]
    cases = [f"--case={g}/{n}" for g in groups if g.split("/")[0] in features for n in groups[g]]
    command = ("certify", "--command", "python inputs/adapter.py", *cases)
    options = {"cwd": RELEASES_DIRECTORY, "env": create_environment()}
    assert cli(*command, **options).returncode == 1
    process = cli(*command, "--known-failures", path, **options)
    assert process.returncode == 0, process.stdout + process.stderr


def replay_vectors(cli, implementation, path, report_path):
    """Assert that `implementation` passes every case in `path`, and return the report's `suite`."""
    process = cli("certify", implementation, "--vectors", path, "--report", report_path)
    assert process.returncode == 0, process.stdout + process.stderr
    suite = read_json(report_path)["suite"]
    assert suite["cases_run"] == sum(len(group["cases"]) for group in read_json(path)["groups"])
    return suite


@parametrize_stored_files("own-model/vectors.json")
def test_saved_vectors_replay_with_released_digest(cli, tmp_path, path):
    """A release's saved vectors pass with the same digest, which covers every parsed field."""
    suite = replay_vectors(cli, "reference", path, tmp_path / "report.json")
    assert suite["digest"] == read_json(path.with_name("report.json"))["suite"]["digest"]


@pytest.mark.parametrize(
    "path",
    [
        INPUTS / "vectors.json",
        *find_stored_files("findings/*.json"),
        *find_stored_files("vectors/calls-*.json"),
    ],
    ids=format_test_id,
)
def test_tokenizer_vectors_replay(cli, tmp_path, path):
    replay_vectors(cli, "reference", path, tmp_path / "report.json")


@pytest.mark.oracle
@parametrize_stored_files("vectors/folder-*.json")
def test_directory_vectors_replay(cli, tmp_path, path):
    replay_vectors(cli, "transformers@5.27.1", path, tmp_path / "report.json")


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        (schema, path)
        for schema, pattern in [
            ("validate-report", "validate/stdout.json"),
            ("validate-report", "validate-run/stdout.json"),
            ("diff-report", "diff/stdout.json"),
            ("compat-report", "compat/stdout.json"),
            ("upgrade-report", "upgrade/stdout.json"),
            ("certify-report", "*/report.json"),
            ("known-failures", "certify/known-failures.json"),
            ("model-results", "model-results.json"),
            ("vectors", "own-model/vectors.json"),
            ("vectors", "findings/*.json"),
            ("vectors", "vectors/*.json"),
        ]
        for path in find_stored_files(pattern)
    ],
    ids=format_test_id,
)
def test_stored_file_matches_schema_of_its_version(repository, schema, path):
    document = read_json(path)
    schema_path = repository / "schemas" / schema / f"v{document['version']}.json"
    jsonschema.validate(document, read_json(schema_path))


def test_generated_samples_keep_their_labels(release):
    """`validate` accepts a release's valid sample, and reports the fault of its invalid one."""
    assert tokspec.validate(release / "samples" / "0000").valid
    invalid_sample = release / "invalid-samples" / "0000"
    label = read_json(invalid_sample / "expected.json")
    findings = tokspec.validate(invalid_sample / label["file"]).findings
    assert (label["rule"], label["pointer"]) in [(item.rule, item.pointer) for item in findings]


def test_validate_returns_released_result(release):
    """`tokspec.validate` and `validate_many` keep the released attributes, values and errors."""
    expected = read_json(release / "validate-jsonl" / "stdout.json")
    target, missing_target = INPUTS / "words" / "tokenizer.json", RELEASES_DIRECTORY / "nowhere"
    result = tokspec.validate(target, readers=(), schema=None, select=(), ignore=())
    assert list(result.readers) == list(expected["readers"])
    assert result.to_dict().keys() >= expected.keys() - {"version", "tokspec"}
    assert (result.valid, result.count("error")) == (expected["valid"], 1)
    assert result.findings[0].rule == expected["findings"][0]["rule"]
    assert Path(result.path_of(result.findings[0])) == target
    first, missing = tokspec.validate_many([target, missing_target])
    assert (first, bool(missing.error)) == (result, True)
    with pytest.raises(tokspec.TokspecError):
        tokspec.validate(missing_target)


def test_checker_grades_released_adapter(release):
    """`testing.checker` fails the toy adapter on a case with the outcome that a release
    recorded.
    """
    failure = read_json(release / "certify" / "report.json")["failures"][0]
    with (
        testing.checker(command=TOY_ADAPTER) as checker,
        pytest.raises(pytest.fail.Exception, match=failure["outcome"]),
    ):
        checker.check(failure["case"])


@settings(max_examples=1, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(strategies.invalid_samples("tokenizer", features=["model.WordLevel"]))
def test_strategies_write_labeled_samples(tmp_path_factory, sample):
    """`Sample.write` saves an invalid config, with its violated rule in expected.json."""
    directory = sample.write(tmp_path_factory.mktemp("sample"))
    assert read_json(directory / "expected.json")["rule"] == sample.fault.rule
    assert read_json(directory / sample.fault.file) == sample.document
