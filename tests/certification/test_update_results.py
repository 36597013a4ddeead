"""update_results.py finds newer releases, and replaces a record only with a complete one."""

import shutil
from contextlib import nullcontext

import pytest

from scripts.record import record_compat_runs, record_model_results, record_results, update_results
from scripts.support import releases
from tokspec import resources
from tokspec.certification.model_results import load_model_results
from tokspec.certification.report import read_report
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.errors import TokspecError
from tokspec.readers.reader_id import ReaderId
from tokspec.workflows.compat import recorded_runs


@pytest.fixture(autouse=True)
def conformance_directory(monkeypatch, tmp_path):
    """A copy of the adapters and records, which the scripts use instead of the bundled ones."""
    for name in ("ADAPTERS", "RESULTS"):
        monkeypatch.setattr(
            resources, name, shutil.copytree(getattr(resources, name), tmp_path / name)
        )
    for module, name in ((resources, "MODEL_RESULTS"), (recorded_runs, "RECORDED_RUNS_PATH")):
        monkeypatch.setattr(module, name, shutil.copyfile(getattr(module, name), tmp_path / name))
    for module in (record_results, record_model_results):
        monkeypatch.setattr(module, "write_pages", lambda: None)
    monkeypatch.setenv("RUST_BACKTRACE", "0")
    return tmp_path


@pytest.fixture
def newest_versions(monkeypatch):
    """A mock registry: versions or errors by (adapter, range). Any other key has no update."""
    versions = {}

    def query_newest_version(adapter, version_range):
        if isinstance(version := versions.get((adapter.name, version_range), "0"), Exception):
            raise version
        return version

    monkeypatch.setattr(releases, "query_newest_version", query_newest_version)
    monkeypatch.setattr(releases, "_resolve_with_uv", lambda *_: {"numpy": "9.0", "other": "1"})
    return versions


def get_default_label(name):
    return f"{name}@{find_bundled_adapter(name).release}"


def copy_records(labels):
    """A mock recorder that gives each of `labels` the records of its adapter's default release."""
    models, records = load_model_results().models, recorded_runs.load_tokenizer_records()
    for label in labels:
        source = get_default_label(ReaderId.parse(label).library)
        shutil.copyfile(releases.get_report_path(source), releases.get_report_path(label))
        models["gpt2"].libraries[label] = models["gpt2"].libraries[source]
        records[0].runs[label] = records[0].runs[source]
    record_model_results.write_model_results(models)
    record_compat_runs.write_tokenizer_records(records)
    return {}


def find_records(label):
    """Return whether the reports, the model results and the compat runs each contain `label`."""
    return [
        releases.get_report_path(label).exists(),
        any(label in model.libraries for model in load_model_results().models.values()),
        any(label in record.runs for record in recorded_runs.load_tokenizer_records()),
    ]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_check_lists_each_range_and_writes_nothing(newest_versions, conformance_directory, capsys):
    """Versions compare as numbers: 0.100.0 is newer than 0.23.3."""
    before = read_files(conformance_directory)
    newest_versions.update({("tokenizers", "<1"): "0.100.0", ("tokenizers", ">=1"): "1.0.0"})
    assert update_results.main(["--check"]) == 1
    assert capsys.readouterr().out == f"{get_default_label('tokenizers')} -> 0.100.0\n"
    assert read_files(conformance_directory) == before


def test_check_passes_if_newest_release_is_recorded(newest_versions):
    newest_versions["kitoken", ""] = find_bundled_adapter("kitoken").release
    assert update_results.main(["--check"]) == 0


def test_failed_query_exits_2(newest_versions, capsys):
    newest_versions["kitoken", ""] = TokspecError("offline")
    assert update_results.main(["--check"]) == 2
    assert "kitoken" in capsys.readouterr().err


def test_new_release_replaces_old_with_resolved_pins(newest_versions, monkeypatch, capsys):
    old = get_default_label("iree-tokenizer")
    newest_versions["iree-tokenizer", ""] = "99.0"
    monkeypatch.setattr(update_results, "RECORDERS", [copy_records])
    assert update_results.main(["iree-tokenizer"]) == 0
    assert "0 regressions, 0 fixes" in capsys.readouterr().out
    requirements = find_bundled_adapter("iree-tokenizer").requirements
    assert requirements == ("iree-tokenizer==99.0", "numpy==9.0")
    assert all(find_records("iree-tokenizer@99.0"))
    assert not any(find_records(old))
    assert update_results.main(["--check"]) == 0


def test_oracle_stays_default_and_recorded(newest_versions, monkeypatch):
    oracle = get_default_label("tokenizers")
    newest_versions["tokenizers", "<1"] = "0.100.0"
    monkeypatch.setattr(update_results, "RECORDERS", [copy_records])
    assert update_results.main(["tokenizers"]) == 0
    assert get_default_label("tokenizers") == oracle
    assert all(find_records(oracle) + find_records("tokenizers@0.100.0"))
    assert update_results.main(["--check"]) == 0


def test_failed_release_changes_no_file(
    newest_versions, conformance_directory, monkeypatch, capsys
):
    before = read_files(conformance_directory)
    newest_versions["iree-tokenizer", ""] = "99.0"
    recorders = [copy_records, lambda labels: dict.fromkeys(labels, TokspecError("timed out"))]
    monkeypatch.setattr(update_results, "RECORDERS", recorders)
    assert update_results.main([]) == 2
    assert "iree-tokenizer@99.0 was not recorded: timed out" in capsys.readouterr().err
    assert read_files(conformance_directory) == before


def test_failed_reader_recorder_restores_data(monkeypatch, tmp_path):
    (data_directory := tmp_path / "data").mkdir()
    (data_directory / "releases.json").write_text("old", encoding="utf-8")
    before = read_files(data_directory)

    def run_recorder(*_):
        for name in ("releases.json", "transformers-9.0.0.json"):
            (data_directory / name).write_text("new", encoding="utf-8")
        raise TokspecError("failed")

    monkeypatch.setattr(update_results, "TRANSFORMERS_DATA", data_directory)
    monkeypatch.setattr(update_results, "run_recorder", run_recorder)
    assert list(update_results.record_readers(["transformers@9.0.0"])) == ["transformers@9.0.0"]
    assert read_files(data_directory) == before


@pytest.mark.parametrize(("load", "is_recorded"), [(0, True), (10_000, False)])
def test_new_timeout_is_recorded_only_on_idle_machine(monkeypatch, load, is_recorded):
    monkeypatch.setattr(record_results.psutil, "getloadavg", lambda: (load,) * 3)
    report = read_report(releases.get_report_path(get_default_label("kitoken")))
    record_results.reject_load_timeouts(report)
    report.not_passing["ids"]["feature/group"] = {"timeout": ["case"]}
    with nullcontext() if is_recorded else pytest.raises(TokspecError, match="feature/group/case"):
        record_results.reject_load_timeouts(report)
