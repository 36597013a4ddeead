"""Aspects other than ids: the summary predicts their differences, and fixes preserve them."""

import json
import shutil

import pytest

import tokspec
from tokspec.readers.registry import TRANSFORMERS
from tokspec.validation.fixes import plan_fixes, write_fixes
from tokspec.validation.options import ValidationOptions

CONFIG = "tokenizer_config.json"
INPUT_NAMES = {"model_input_names": ["input_ids", "attention_mask"]}
LOWERCASE = {"normalizer": {"type": "Lowercase"}}


def get_warnings(directory):
    return [f for f in tokspec.validate(directory).findings if f.severity == "warning"]


@pytest.mark.parametrize(
    ("config", "aspects"),
    [
        (INPUT_NAMES, []),
        ({}, ["inputs"]),
        (INPUT_NAMES | {"clean_up_tokenization_spaces": True}, ["decoding"]),
    ],
)
def test_summary_lists_differing_aspects(make_directory, config, aspects):
    """`release_changes` lists what differs between transformers 4 and 5 other than token ids."""
    result = tokspec.validate(make_directory({CONFIG: config}), readers=TRANSFORMERS)
    assert set(result.readers.values()) == {"ok"}
    assert [change.aspect for change in result.release_changes] == aspects
    assert ("to repair tokspec upgrade" in str(result)) == bool(aspects)


def test_unread_template_is_chat_difference(make_directory):
    """A chat_template.jinja that only the newer release reads is a `chat` release change."""
    directory = make_directory({"chat_template.jinja": "{{ messages[0].content }}"})
    result = tokspec.validate(directory, readers=["transformers@4.44.2", "transformers@4.57.6"])
    assert [change.aspect for change in result.release_changes] == ["chat"]


def test_single_release_has_no_release_changes(make_directory):
    assert not tokspec.validate(make_directory({}), readers=TRANSFORMERS[:1]).release_changes


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("stale-post-processor-appends-eos", "post-processor-contradicts-config"),
        ("byte-vocab-with-spm-pipeline", "pipeline-of-another-vocabulary"),
        ("token-type-ids-for-decoder", "token-type-ids-for-decoder"),
    ],
)
def test_finding_points_to_root_cause(reported_faults, fault, rule):
    case = json.loads((reported_faults / fault / "case.json").read_bytes())
    locations = {f.rule: (f.file, f.pointer) for f in get_warnings(reported_faults / fault / "bad")}
    assert locations[rule] == (case["file"], case["pointer"])
    assert "byte-alphabet-gap" not in locations


def test_conflicting_files_get_no_fix(reported_faults, make_directory):
    """If either of two files could be right, no fix applies and the help gives both options."""
    for directory in (
        reported_faults / "stale-post-processor-appends-eos/bad",
        reported_faults / "bos-never-added/bad",
        make_directory({"from": "gpt2", CONFIG: {"add_prefix_space": True}}, "option"),
        make_directory({"special_tokens_map.json": {"eos_token": "<pad>"}}, "roles"),
    ):
        assert not plan_fixes(str(directory), ValidationOptions(), unsafe=True).applied
        assert any(f.help.count("if ") == 2 for f in get_warnings(directory)), directory


def test_padding_fix_preserves_padding_side(make_directory):
    padding = {"strategy": {"Fixed": 8}, "direction": "Left", "pad_id": 3, "pad_type_id": 0}
    directory = make_directory({"tokenizer.json": {"padding": padding | {"pad_token": "<pad>"}}})
    write_fixes(plan_fixes(str(directory), ValidationOptions(), unsafe=True))
    assert json.loads((directory / "tokenizer.json").read_bytes())["padding"] is None
    assert json.loads((directory / CONFIG).read_bytes())["padding_side"] == "left"


def test_class_fix_writes_old_defaults(make_directory):
    """The fix that selects the generic class also saves the old class's `model_input_names`."""
    directory = make_directory({"from": "gpt2", "tokenizer.json": LOWERCASE})
    write_fixes(plan_fixes(str(directory), ValidationOptions(), unsafe=True))
    config = json.loads((directory / CONFIG).read_bytes())
    assert config.items() >= {"tokenizer_class": "PreTrainedTokenizerFast", **INPUT_NAMES}.items()


def test_class_fix_preserves_left_padding(shared_directory, tmp_path):
    source = shared_directory / "wild/FlagOpen__FlagPerf__1"
    directory = shutil.copytree(source, tmp_path / "model", copy_function=shutil.copyfile)
    write_fixes(plan_fixes(str(directory), ValidationOptions(), unsafe=True))
    assert json.loads((directory / CONFIG).read_bytes())["padding_side"] == "left"
    assert not tokspec.validate(directory).release_changes
