"""Following the help for a fault leaves no warning. check_fixes.py --help-cases runs every case."""

import pytest

from scripts.support.fault_cases import copy_case, follow_help, read_case_help


def test_every_case_has_expectation_or_limitation(reported_faults):
    for path in reported_faults.glob("*/case.json"):
        case_help = read_case_help(path.parent)
        assert bool(case_help.expect) != bool(case_help.limitation), path.parent.name


@pytest.mark.parametrize(
    "name",
    [
        "added-token-mangled-by-bytelevel",
        "double-bos",
        "pad-equals-eos",
        "prompt-not-a-prefix-of-chat",
        "reasoning-cut-from-target",
        "special-token-normalized",
        "think-markers-not-tokens",
        "wordpiece-unk-missing",
    ],
)
def test_following_help_leaves_no_warning(reported_faults, tmp_path, name):
    copy_case(reported_faults / name, tmp_path / name)
    assert list(follow_help(tmp_path / name)) == []


def test_remaining_warning_is_reported(reported_faults, tmp_path):
    copy_case(reported_faults / "pad-equals-eos", case_copy := tmp_path / "case")
    (case_copy / "help.yaml").write_text("{}")
    assert [failure.split()[0] for failure in follow_help(case_copy)] == ["pad-equals-eos"]
