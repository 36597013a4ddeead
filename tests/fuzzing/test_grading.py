"""The fuzzer requires what the vectors require, and names features as they do."""

import itertools
import json
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tokspec.certification.grading import grade_reply
from tokspec.certification.vectors import DecodeCase, EncodeCase, ExpectedOutput, load_suite
from tokspec.cli import main
from tokspec.engines.protocol import Failure, HelloResponse
from tokspec.engines.session import start_session
from tokspec.files.schemas import get_schema_validator
from tokspec.fuzzing import families
from tokspec.fuzzing.comparer import FuzzComparer, MismatchSignature
from tokspec.fuzzing.feature_names import load_groups_by_feature, to_feature
from tokspec.fuzzing.input_traits import collect_default_traits, collect_input_traits
from tokspec.fuzzing.known_features import load_known_features
from tokspec.fuzzing.oracles import FuzzOracles, start_oracles
from tokspec.fuzzing.probes import FuzzProbe
from tokspec.fuzzing.root_causes import RootCause, select_specific_traits
from tokspec.fuzzing.sample_vectors import record_sample
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.simplifications import collect_traits, is_defined

LAYER = "tokenizer-1.0"
HELLO = HelloResponse(name="library", version="1")
FAULTY_COMMAND = [sys.executable, str(Path(__file__).with_name("faulty_adapter.py"))]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
BYTE_LEVEL |= {"use_regex": True}
POSIX_LETTERS = {"type": "Replace", "pattern": {"Regex": "[[:alpha:]]"}, "content": "a"}


def build_document(vocabulary=("<unk>", "a", "b", "_", "Ġ", "."), flag=None, **parts):
    """Return a BPE tokenizer.json with `parts`, and an added token "b" if it has a `flag`."""
    document = {"version": "1.0", "added_tokens": [], "truncation": None, "padding": None}
    document |= dict.fromkeys(("normalizer", "pre_tokenizer", "post_processor", "decoder"))
    model = {"type": "BPE", "vocab": {token: i for i, token in enumerate(vocabulary)}, "merges": []}
    model |= dict.fromkeys(("dropout", "continuing_subword_prefix", "end_of_word_suffix"))
    model |= dict.fromkeys(("fuse_unk", "byte_fallback", "ignore_merges"), False)
    if flag:
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
        document["added_tokens"] = [{"id": 2, "content": "b", **flags, flag: True}]
    return document | {"model": model | {"unk_token": "<unk>"}} | parts


@pytest.mark.oracle
def test_outputs_that_vectors_do_not_require_are_no_findings():
    """The two releases of tokenizers differ on each input, in token strings or by a quirk."""
    unigram = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0], ["a", -1.0]]}
    prepend = {"type": "Prepend", "prepend": "_"}
    bert = {"type": "BertProcessing", "sep": ["<｜>", 2], "cls": ["<｜>", 2]}
    cleanup = {"type": "WordPiece", "prefix": "##", "cleanup": True}
    decoder = {"type": "Sequence", "decoders": [BYTE_LEVEL, cleanup]}
    lazy_repeat = {"type": "Replace", "pattern": {"Regex": "a{2}?"}, "content": "_"}
    inputs = [
        (build_document(model=unigram), FuzzProbe(" ")),
        (build_document(flag="lstrip"), FuzzProbe(" b")),
        (build_document(flag="rstrip"), FuzzProbe("b ")),
        (build_document(flag="normalized", normalizer=prepend), FuzzProbe("b")),
        (
            build_document(("<unk>", "a", "<｜>"), pre_tokenizer=BYTE_LEVEL, post_processor=bert),
            FuzzProbe("a", special_tokens=True),
        ),
        (build_document(pre_tokenizer=BYTE_LEVEL, decoder=decoder), FuzzProbe(" .", decode=True)),
        (build_document(decoder=lazy_repeat), FuzzProbe("b", decode=True)),
    ]
    with start_session("tokenizers@1.0.0") as release, start_oracles(LAYER) as oracles:
        comparer = FuzzComparer(release, oracles)
        quirks = [
            comparer.find_quirk(difference)
            for document, probe in inputs
            for difference in comparer.iter_differences(document, {}, [probe], update_counts=True)
        ]
    assert quirks == ["quirk-byte-level-without-decoder", "quirk-regex-dialect"]
    assert comparer.compared_count == len(inputs)


def test_invalid_result_is_wrong_where_error_is_required():
    expected = ExpectedOutput(error=True)
    case = EncodeCase(name="a", text="a", add_special_tokens=False, expected=expected)
    replies = [Failure("error", "[1, null]", is_invalid_result=flag) for flag in (False, True)]
    outcomes = [grade_reply(case, expected, reply, HELLO)["ids"].outcome for reply in replies]
    assert outcomes == ["pass", "wrong"]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_every_trait_is_named_by_suite_feature(version):
    layer, strategy = f"tokenizer-{version}", families.build_sample_strategy(f"tokenizer/{version}")
    samples = itertools.islice(families.iter_samples(strategy, 0), 20)
    traits = {
        t for sample in samples for t in select_specific_traits(collect_traits(sample.document))
    }
    assert {to_feature(trait, layer) for trait in traits} - set(
        load_groups_by_feature(layer)
    ) == set()


@pytest.mark.parametrize(
    ("group_id", "parts", "is_known"),
    [
        ("regex.anchors/any", {"normalizer": POSIX_LETTERS | {"pattern": {"Regex": "^"}}}, True),
        ("regex.anchors/any", {"normalizer": POSIX_LETTERS}, False),
        ("document.untyped_components/any", {"normalizer": {"prepend": "_"}}, True),
        ("pipeline.odd_whitespace/byte-level", {"pre_tokenizer": BYTE_LEVEL}, True),
        ("pipeline.odd_whitespace/byte-level", {"pre_tokenizer": {"type": "Whitespace"}}, False),
    ],
)
def test_known_failure_covers_cause_under_its_suite_name(tmp_path, group_id, parts, is_known):
    listing = tmp_path / "known.json"
    not_passing = {"ids": {group_id: {"wrong": ["case"]}}}
    listing.write_text(json.dumps({"version": 1, "not_passing": not_passing}), encoding="utf-8")
    traits = select_specific_traits(collect_traits(build_document(**parts)))
    cause = RootCause(MismatchSignature("ids", "wrong", ""), traits)
    assert load_known_features(HELLO, listing, LAYER, recorded=False).covers(cause) == is_known


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a", set()), ("ax", {"model.BPE.unk_token"}), ("ab", {"model.BPE.vocab"})],
)
def test_input_reaches_unknown_character_or_unreachable_token(text, expected):
    case = EncodeCase(name="a", text=text, add_special_tokens=False, expected=ExpectedOutput())
    assert collect_input_traits(build_document(("<unk>", "a", "b", "ab")), case) == expected


def test_decoding_in_directory_reaches_clean_up_default():
    case = DecodeCase(name="a", ids=[1], skip_special_tokens=False, expected=ExpectedOutput())
    side_files = {"tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast"}}
    assert "config.clean_up_tokenization_spaces" in collect_default_traits(side_files, case)
    assert not collect_default_traits({}, case)


def test_every_small_group_can_be_known_failure(tmp_path):
    groups = [g for g in load_suite().groups if g.layer == LAYER and len(str(g.files)) < 1500]
    listing = tmp_path / "known.json"
    not_passing = {"ids": {group.id: {"wrong": ["case"]} for group in groups}}
    listing.write_text(json.dumps({"version": 1, "not_passing": not_passing}), encoding="utf-8")
    known = load_known_features(HELLO, listing, LAYER, recorded=False)
    assert {name for _, name in known.failures} == {group.feature for group in groups}


def test_untyped_model_that_falls_through_is_not_shrinking_candidate():
    model = {"vocab": {"a": 0}, "unk_token": "a", "merges": []}
    assert is_defined({"model": model})
    assert not is_defined({"model": model | {"merges": ["a b"]}})


def test_recorded_sample_leaves_quirks_and_matched_text_ungraded():
    document = build_document(flag="lstrip", normalizer=POSIX_LETTERS)
    with start_session("reference") as reference:
        sample = Sample({"tokenizer.json": document}, ["é", " b", "a"])
        quirk, matched, canonical, *_ = record_sample(sample, "a", FuzzOracles(reference)).cases
    assert quirk.quirk.reason == "quirk-regex-dialect"
    assert (matched.quirk, matched.expected.ids, matched.expected.tokens) == (None, [2], None)
    assert canonical.expected.tokens == ["a"]


@pytest.mark.oracle
def test_expected_vectors_pass_reference_and_catch_bug(tmp_path):
    options = ["--expected", "--count", "3", "--feature", "added_tokens.lstrip", "--out", tmp_path]
    assert CliRunner().invoke(main, ["fuzz", "generate", *map(str, options)]).exit_code == 0
    vectors = tmp_path / "vectors"
    assert len(load_suite(vectors).groups) == 3
    assert get_schema_validator("vectors/v2").is_valid(
        json.loads((vectors / "0000.json").read_bytes())
    )
    statuses = [
        CliRunner().invoke(main, ["certify", *adapter, "--vectors", str(vectors)]).exit_code
        for adapter in (
            ["reference"],
            ["--command", shlex.join([*FAULTY_COMMAND, "ignores-lstrip"])],
        )
    ]
    assert statuses == [0, 1]
