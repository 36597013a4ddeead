"""Compare verdicts and counterexamples with both oracles. compare_verdicts.py runs all releases."""

import json
from itertools import islice
from types import SimpleNamespace

import pytest

import tokspec
from scripts.record import record_releases
from scripts.support.hub_pins import get_pinned_target
from scripts.verify.compare_verdicts import compare_targets
from scripts.verify.verdicts import corpora
from scripts.verify.verdicts.mutants import iter_file_mutants
from scripts.verify.verdicts.real_readers import RealReaders
from scripts.verify.verdicts.scoring import VerdictStats, compare_target
from tokspec.engines.session import start_session
from tokspec.readers.registry import TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE
from tokspec.readers.tokenizers import get_form_verdicts
from tokspec.tokenizer.byte_alphabet import format_byte_token

pytestmark = pytest.mark.oracle
ORACLES = (TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE)


def test_oracles_confirm_written_faults(cases, tmp_path):
    """The predicted verdicts for each case of faults.yaml match the real tokenizers releases."""
    files = [
        corpora.write_single_file_target(
            tmp_path, f"{index}-{case['is'].split()[1]}", case["text"].encode(), []
        )
        for index, case in enumerate(cases)
    ]
    stats = compare_targets(files, ORACLES)
    assert (stats.wrong, stats.missed) == ([], [])

    def count_errors(readers, ignore=()):
        """Return the total number of error findings in all files, validated for `readers`."""
        paths = (file.directory / "tokenizer.json" for file in files)
        results = (tokspec.validate(path, readers=readers, ignore=ignore) for path in paths)
        return sum(result.count("error") for result in results)

    assert count_errors(()) == sum(case["is"].startswith("error") for case in cases)
    # The comparison names its readers, so a load error in either one is an error too.
    # An id that no token has breaks the model and not the library, so no run confirms it.
    assert stats.totals["errors"] == count_errors(ORACLES, ignore=["special-id-mismatch"])


def test_newer_unicode_keeps_prefix_of_first_word(tmp_path):
    """Metaspace finds the first word by its offsets, which the newer normalizer must keep."""
    file = {
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "a", "prepend_scheme": "first"},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], ["a", -1]]},
    }
    target = corpora.write_single_file_target(tmp_path, "first", json.dumps(file).encode(), ["a"])
    stats = compare_targets([target], ORACLES)
    assert (stats.wrong, stats.missed) == ([], [])


def test_rare_release_differences_give_no_false_ok(tmp_path):
    """An added token matters only inside a longer token, and an affix falls back to bytes."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    pieces = [["<unk>", 0], ["a", -1], ["b", -1], ["c", -1], ["x", -1], ["bxc", -1]]
    inside_token = {
        "added_tokens": [{"id": 4, "content": "x", **flags}],
        "model": {"type": "Unigram", "unk_id": 0, "vocab": pieces},
    }
    tokens = ["?", "a", *map(format_byte_token, range(256))]
    vocab = {token: token_id for token_id, token in enumerate(tokens)}
    options = {"unk_token": "?", "byte_fallback": True, "continuing_subword_prefix": "##"}
    after_affix = {
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False},
        "model": {"type": "BPE", "vocab": vocab, "merges": [], **options},
    }
    targets = [
        corpora.write_single_file_target(tmp_path, text, json.dumps(file).encode(), [text])
        for text, file in (("bxc", inside_token), ("aa", after_affix))
    ]
    stats = compare_targets(targets, [*ORACLES, "tokenizers@0.13.3"])
    assert (stats.wrong, stats.missed) == ([], [])


def test_recorded_forms_are_current():
    """The stored verdicts for each tokenizer.json construct match a new run of both oracles."""
    for form, verdicts in record_releases.record_verdicts(ORACLES).items():
        assert verdicts == {r: v for r, v in get_form_verdicts(form).items() if r in ORACLES}, form


def test_mutated_files(tmp_path):
    """No predicted verdict for 400 mutated tokenizer.json files contradicts real tokenizers."""
    stats = compare_targets(islice(iter_file_mutants(tmp_path, seed=0), 400), [TOKENIZERS_ORACLE])
    assert stats.wrong == []
    assert 100 < stats.totals["errors"] < 400


def test_measured_cases(shared_directory, tmp_path):
    """No verdict for the shared case files is wrong, and none is `unknown` for tokenizers 0.x."""
    stats = compare_targets(corpora.iter_case_targets(tmp_path), ORACLES)
    assert stats.wrong == []
    assert stats.counts[TOKENIZERS_ORACLE]["unknown"] == 0


def test_wrong_verdict_is_counted(cases, tmp_path):
    """The comparison counts a wrong verdict when the real library contradicts a prediction.

    tokenizers 1.0.0 replaces the oracle, on a file that only 1.0.0 loads.
    """
    case = next(case for case in cases if "version-2-file" in case["is"])
    stats = VerdictStats()
    with start_session(TOKENIZERS_V2_ORACLE) as session:
        target = corpora.write_single_file_target(tmp_path, "new", case["text"].encode(), [])
        real = RealReaders(SimpleNamespace(get_session=lambda reader: session), None)
        compare_target(target, [TOKENIZERS_ORACLE], real, stats)
    assert stats.counts[TOKENIZERS_ORACLE]["wrong"] == 1


@pytest.mark.hub
@pytest.mark.parametrize("model", corpora.HUB_MODELS)
def test_popular_models_have_no_warnings(model):
    result = tokspec.validate(f"{get_pinned_target(model)}/tokenizer.json")
    assert {f.rule for f in result.findings if f.effects} <= {"unicode-version"}
    assert {v for r, v in result.readers.items() if r != TOKENIZERS_V2_ORACLE} == {"ok"}
    warnings = [finding.rule for finding in result.findings if finding.severity != "note"]
    assert warnings == []
