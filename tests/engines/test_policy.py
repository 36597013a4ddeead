"""Each bundled adapter applies the settings left to the caller, or reports them unsupported."""

import json

import pytest

from scripts.verify.confirm_failures import CALLS
from tokspec.certification.job import CertificationJob
from tokspec.certification.unsupported_options import FEATURES_BY_OPTION
from tokspec.certification.vectors import load_suite, to_file_bytes
from tokspec.engines.catalog import REFERENCE, list_graded_adapter_names, list_template_engine_names
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import InMemoryDirectory, start_session

TRUNCATION_CONFIG = {
    "truncation": {"direction": "Right", "max_length": 3, "strategy": "LongestFirst", "stride": 0}
}
PADDING_OPTIONS = {"direction": "Left", "pad_id": 256, "pad_type_id": 0, "pad_token": "<e>"}
PADDING_CONFIG = {
    "padding": {"strategy": {"Fixed": 3}, "pad_to_multiple_of": None, **PADDING_OPTIONS}
}


@pytest.fixture(scope="module")
def byte_level():
    """A file in which each byte's id is its value."""
    group = next(g for g in load_suite().groups if g.id == "calls.stream/broken-bytes")
    return json.loads(to_file_bytes(group.files["tokenizer.json"]))


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("impl", "has_options"),
    [
        ("tokie@0.1.4", True),
        ("morpheme", True),
        ("iree-tokenizer", False),
        ("tokenizers-js", False),
    ],
)
def test_saved_length_settings_are_applied_or_unsupported(byte_level, impl, has_options):
    """An adapter applies tokenizer.json's truncation and padding, or reports them unsupported."""
    with start_session(impl) as session:
        for saved, text, ids in (
            (TRUNCATION_CONFIG, "abcd", [97, 98, 99]),
            (PADDING_CONFIG, "a", [256, 256, 97]),
        ):
            engine = session.load_target(
                InMemoryDirectory({"tokenizer.json": json.dumps(byte_level | saved)})
            )
            assert engine.send_request(Encode("xyz")).value.ids == [120, 121, 122]
            reply = engine.send_request(Encode(text))
            if has_options:
                assert reply.value.ids == ids
            else:
                assert isinstance(reply, Failure)
                assert (reply.kind, reply.unsupported_option) == ("unsupported", *saved)
                assert reply.unsupported_option in FEATURES_BY_OPTION


@pytest.mark.oracle
def test_onnxruntime_extensions_receives_tokenizer_class():
    job = CertificationJob(
        impl="onnxruntime-extensions",
        cases=["pipeline.clip/shape/two-words", "pipeline.gemma/shape/two-words"],
    )
    with job.start_session() as session:
        assert [r.outcome for group in job.groups for r in job.run_group(session, group)] == [
            "pass"
        ] * 2


def test_every_graded_library_has_direct_call():
    """`CALLS` has an entry for every third-party tokenizer that the conformance suite tests."""
    excluded = {REFERENCE, *list_template_engine_names()}
    assert set(CALLS) == set(list_graded_adapter_names()) - excluded
