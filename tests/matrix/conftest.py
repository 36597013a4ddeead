"""Reports on a few published features, for the reference and for a faulty copy of it."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from tokspec.certification.report import CapabilityResult, ProfileResult, write_document
from tokspec.certification.runner import run_group, select_groups
from tokspec.certification.summary import summarize_results
from tokspec.certification.vectors import Suite, load_suite
from tokspec.cli import main
from tokspec.engines.protocol import Failure, HelloResponse
from tokspec.engines.session import InMemoryDirectory, start_session

FEATURES = ["normalizer.Lowercase", "normalizer.Nmt", "decoder.Fuse", "pre_*.UnicodeScripts"]
FEATURES += ["config.legacy"]
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "certify" / "report.json"
HOSTILE = "</script><img src=x onerror=document.title=1><!-- `|\\| *a* $script \x1b[2J\u202e\ud800"


@pytest.fixture(scope="session")
def hostile_text():
    """A string with HTML, Markdown, terminal escapes and a lone surrogate, to test escaping."""
    return HOSTILE


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """Paths of reports by name. `sloppy` never lowercases, rejects Nmt and offers only decoding."""
    published = load_suite()
    suite = Suite(published.version, published.digest, select_groups(published.groups, FEATURES))
    directory = tmp_path_factory.mktemp("some reports")
    with start_session("reference") as session:
        correct = [result for group in suite.groups for result in run_group(session, group)]
        correct = summarize_results(session.hello, suite, correct, ["reference"])
        session.hello = HelloResponse("sloppy", "2.0", ("decode",))
        session.load_target = make_loader_faulty(session.load_target)
        faulty = [result for group in suite.groups for result in run_group(session, group)]
        faulty = summarize_results(session.hello, suite, faulty, ["--command", "./sloppy"])
    reports_by_name = {"correct": correct, "sloppy": faulty, "compact": faulty.to_compact()}
    reports_by_name["hostile"] = inject_hostile_text(faulty)
    reports_by_name["wrong-offsets"] = add_offset_failure(
        correct, faulty.features["normalizer.Lowercase"]
    )
    reports_by_name["other-cases"] = fix_one_failure(faulty)
    for name, report in reports_by_name.items():
        write_document(directory / f"{name}.json", report)
    return {name: directory / f"{name}.json" for name in reports_by_name} | {"released": RELEASED}


def make_loader_faulty(load_target):
    """Wrap `load_target` so that it rejects the Nmt normalizer and ignores Lowercase."""

    def load(directory, **options):
        document = json.loads(directory.files["tokenizer.json"])
        kind = (document.get("normalizer") or {}).get("type")
        if kind == "Nmt":
            return Failure("error", "no Nmt here")
        if kind == "Lowercase":
            document["normalizer"] = None
        return load_target(InMemoryDirectory({"tokenizer.json": json.dumps(document)}), **options)

    return load


def add_offset_failure(report, wrong):
    """Return `report` certified in `full`, with `wrong` as the offsets result of normalizer.Nmt."""
    return replace(
        report,
        capabilities={"offsets": CapabilityResult({"normalizer.Nmt": wrong})},
        profiles={"full": ProfileResult(certified=True, capabilities=[], unmet=[])},
        not_passing={"offsets": {"normalizer.Nmt/any": {"wrong": ["one", "two"]}}},
    )


def fix_one_failure(report):
    """Return `report` with the same statuses, one failure fewer, and a quirk following another
    oracle.
    """
    result = report.features["normalizer.Lowercase"]
    counts = {"pass": result.counts.get("pass", 0) + 1, "wrong": result.counts["wrong"] - 1}
    [(name, quirk)] = [item for item in report.quirks.items() if "unicode-scripts" in item[0]]
    return replace(
        report,
        implementation=replace(report.implementation, version="2.1"),
        features=report.features | {"normalizer.Lowercase": replace(result, counts=counts)},
        quirks=report.quirks | {name: replace(quirk, follows={"other@1": 1})},
    )


def inject_hostile_text(report):
    """Return `report` with HOSTILE in its names, versions and failure fields."""
    texts = dict.fromkeys(("case", "feature", "reason", "config", "actual", "rerun"), HOSTILE)
    failure = replace(report.failures[0], request={"op": "encode", "text": HOSTILE}, **texts)
    return replace(
        report,
        implementation=replace(report.implementation, name=HOSTILE, version=HOSTILE),
        suite=replace(report.suite, version=HOSTILE, cases_run=1),
        features={HOSTILE: report.features["normalizer.Lowercase"]},
        profiles={f"{HOSTILE}.": replace(report.profiles["full"], certified=True)},
        failures=[failure],
    )


@pytest.fixture(scope="session")
def run_report():
    """Run `tokspec report` in this process."""
    return lambda *arguments: CliRunner().invoke(
        main, ["report", *map(str, arguments)], catch_exceptions=False
    )
