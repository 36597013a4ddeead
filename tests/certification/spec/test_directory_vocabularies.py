"""The small vocabularies of the `folder` cases behave like the real ones."""

import json
import shutil

import pytest

from scripts.generate.build_vocabulary_files import OUTPUT, build_files
from scripts.support.hub_pins import REVISIONS
from scripts.support.loading import load_directory, require_engine
from tokspec import resources
from tokspec.certification.vectors import ORACLES, EncodeCase, load_suite
from tokspec.engines.requests import Encode
from tokspec.files.hub import fetch_file

T5_FILES = ("spiece.model", "tokenizer.json")
T5_GROUPS = [
    ("class.T5.sentinels/example", "t5"),
    ("config.added_tokens_decoder/t5-before-the-edit", "t5-before"),
    ("class.T5.sentinels/after-the-edit", "t5-after"),
]
SMALL_T5_SIZE, REAL_T5_SIZE = 184, 32100
SMALL_BPE_SIZE, REAL_BPE_SIZE = 276, 50265


@pytest.fixture(scope="module")
def groups():
    """The published vector groups of the `folder` layer, by id."""
    return {group.id: group for group in load_suite(resources.GOLDEN / "folder").groups}


@pytest.fixture(params=ORACLES["folder"])
def oracle(request, get_session):
    """A session of each transformers release that the `folder` vectors are recorded from."""
    return get_session(request.param)


@pytest.fixture
def load_real(oracle, examples, tmp_path):
    """Load an example's config with the vocabulary of a public model."""

    def load(example, model, names):
        shutil.copy(examples / example / "tokenizer_config.json", tmp_path)
        for name in names:
            shutil.copy(fetch_file(model, name, revision=REVISIONS[model]), tmp_path / name)
        return require_engine(load_directory(oracle, tmp_path), model)

    return load


def encode_ids(oracle, text):
    return oracle.send_request(Encode(text)).value.ids


def assert_same_relative_ids(oracle, group, small_start, real_start):
    """Assert that ids from `real_start` on match the recorded ids from `small_start` on."""
    compared = 0
    for case in (case for case in group.cases if isinstance(case, EncodeCase)):
        real = oracle.send_request(Encode(case.text, case.pair, case.add_special_tokens)).value.ids
        small = [id_ - small_start for id_ in case.expected.ids if id_ >= small_start]
        assert [id_ - real_start for id_ in real if id_ >= real_start] == small, case.name
        compared += len(small)
    assert compared


def test_committed_files_match_script_output():
    """The committed vocabulary files equal those that build_vocabulary_files.py builds."""
    assert {path.name: path.read_bytes() for path in OUTPUT.iterdir()} == build_files()


@pytest.mark.parametrize(
    ("group_id", "example"),
    [
        ("class.ByT5.bytes/example", "byt5"),
        ("class.ByT5.sentinels/example", "byt5"),
        *T5_GROUPS,
        ("config.added_tokens_decoder/hausa-example", "opt-hausa"),
    ],
)
def test_vectors_contain_examples_unchanged(groups, examples, group_id, example):
    """The group's tokenizer_config.json is identical to that of the example directory."""
    config = (examples / example / "tokenizer_config.json").read_text(encoding="utf-8")
    assert groups[group_id].files["tokenizer_config.json"] == config


@pytest.mark.oracle
@pytest.mark.hub
@pytest.mark.parametrize(("group_id", "example"), T5_GROUPS)
def test_sentinel_ids_descend_in_real_t5(load_real, groups, group_id, example):
    oracle = load_real(example, "google-t5/t5-small", T5_FILES)
    assert encode_ids(oracle, "Hello world.") == [8774, 296, 5, 1]
    sentinels = "".join(f"<extra_id_{number}>" for number in range(100))
    assert encode_ids(oracle, sentinels) == [*range(32099, 31999, -1), 1]
    assert_same_relative_ids(oracle, groups[group_id], SMALL_T5_SIZE - 100, REAL_T5_SIZE - 100)


@pytest.mark.oracle
@pytest.mark.hub
@pytest.mark.parametrize("when", ["before", "after"])
def test_edit_has_same_effect_on_real_flan_t5(load_real, groups, when):
    """The T5 example's old and new configs give the recorded tokens on flan-t5-base too."""
    oracle = load_real(f"t5-{when}", "google/flan-t5-base", T5_FILES)
    for case in groups[f"class.T5.pipeline/flan-{when}-the-edit"].cases:
        reader = f"transformers@{oracle.session.hello.version}"
        recorded = case.quirk.answers[reader] if case.quirk else case.expected
        assert oracle.send_request(Encode(case.text)).value.tokens == recorded.tokens


@pytest.mark.oracle
@pytest.mark.hub
def test_hausa_tokens_match_on_real_vocabulary(load_real, groups, examples):
    """RoBERTa's vocabulary has the size that the example's ids assume."""
    oracle = load_real("opt-hausa", "FacebookAI/roberta-base", ("vocab.json", "merges.txt"))
    assert encode_ids(oracle, "da kuma ya") == [2, 6106, 50272, 13531]
    config = json.loads((examples / "opt-hausa" / "tokenizer_config.json").read_bytes())
    for id_, token in config["added_tokens_decoder"].items():
        assert encode_ids(oracle, token["content"]) == [2, int(id_)]
    group = groups["config.added_tokens_decoder/hausa-example"]
    assert_same_relative_ids(oracle, group, SMALL_BPE_SIZE, REAL_BPE_SIZE)
