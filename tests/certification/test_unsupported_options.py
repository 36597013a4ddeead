"""An unsupported option fails only the features that test it, and prevents certification."""

import shlex
import sys
from fnmatch import fnmatchcase

import pytest

from tokspec.certification.grading import PASS, Grade
from tokspec.certification.job import CertificationJob
from tokspec.certification.report_text import format_report_tables
from tokspec.certification.unsupported_options import FEATURES_BY_OPTION, find_unsupported_options
from tokspec.certification.vectors import load_suite

UNSUPPORTED_OPTION = Grade("unsupported", switch="add_special_tokens")
NO_SPECIAL_TOKENS_ADAPTER = """
import json, sys
from tokspec.engines.builtin import ReferenceAdapter
adapter = ReferenceAdapter()
for line in sys.stdin:
    request = json.loads(line)
    if request.get("add_special_tokens"):
        reply = {"id": request["id"], "unsupported": "it cannot", "switch": "add_special_tokens"}
    else:
        reply = adapter.handle_request(request)
    print(json.dumps(reply), flush=True)
"""


@pytest.mark.parametrize(
    ("feature", "grades", "gaps"),
    [
        ("pipeline.t5", [PASS, UNSUPPORTED_OPTION], ["add_special_tokens"]),
        ("pipeline.t5", [PASS], []),
        ("pipeline.t5", [UNSUPPORTED_OPTION], []),
        ("pipeline.t5", [PASS, UNSUPPORTED_OPTION, Grade("wrong")], []),
        ("pipeline.t5", [PASS, UNSUPPORTED_OPTION, Grade("unsupported")], []),
        ("pipeline.t5", [PASS, Grade("unsupported", switch="made_up")], []),
        ("post_processor.BertProcessing", [PASS, UNSUPPORTED_OPTION], []),
    ],
)
def test_only_known_option_of_other_feature_is_excused(feature, grades, gaps):
    """An unsupported option is tolerated only if it is known, `feature` does not test it, and the
    remaining cases (at least one) pass.
    """
    assert find_unsupported_options(feature, grades) == gaps


def test_every_option_matches_features():
    """Each glob in `FEATURES_BY_OPTION` matches a feature of the published suite."""
    features = {group.feature for group in load_suite().groups}
    for globs in FEATURES_BY_OPTION.values():
        for glob in globs:
            assert any(fnmatchcase(feature, glob) for feature in features), glob


def test_pipelines_conform_without_add_special_tokens():
    features = ["pipeline.t5", "post_processor.BertProcessing"]
    job = CertificationJob(
        command=shlex.join([sys.executable, "-c", NO_SPECIAL_TOKENS_ADAPTER]), features=features
    )
    with job.start_session() as session:
        results = [result for group in job.groups for result in job.run_group(session, group)]
    report = job.build_report(session.hello, results)
    pipeline, processor = map(report.features.get, features)
    assert (pipeline.status, pipeline.gaps) == ("conformant", ["add_special_tokens"])
    assert pipeline.counts["unsupported"]
    assert processor.status == "unsupported"
    assert "pipeline.t5" in report.profiles["unigram"].unmet
    assert "without add_special_tokens" in format_report_tables(report)
