"""Verdicts and counterexamples compared with both transformers oracles. compare_verdicts.py runs
more.
"""

import json
import random
import shutil
from itertools import islice, product, starmap

import pytest

import tokspec
from scripts.support.hub_pins import get_pinned_target
from scripts.verify.compare_verdicts import compare_targets, is_below_threshold
from scripts.verify.verdicts import corpora
from scripts.verify.verdicts.directory_mutants import iter_directory_mutants
from tokspec.files.opening import open_target
from tokspec.readers.registry import TOKENIZERS_ORACLE, TRANSFORMERS, TRANSFORMERS_5

pytestmark = pytest.mark.oracle
ORACLES = (TOKENIZERS_ORACLE, *TRANSFORMERS)
SMOLLM2 = get_pinned_target("HuggingFaceTB/SmolLM2-135M-Instruct")


def test_fault_cases_match_oracles(cases, make_directory):
    """The verdicts predicted for faults.yaml match the real tokenizers and transformers."""
    directories = (
        corpora.CorpusTarget(case["is"], make_directory(case, str(index)))
        for index, case in enumerate(cases)
    )
    tally = compare_targets(directories, ORACLES)
    assert (tally.wrong, tally.missed) == ([], [])
    assert tally.counts[TRANSFORMERS_5]["differs"] > 5


def test_random_token_lists_match_oracles(make_directory):
    """Verdicts for random additional and extra special tokens match the real libraries."""
    sentinels = ["<extra_id_0>", "<extra_id_1>"]
    values = [None, [], ["<q>"], sentinels[:1], sentinels, [{"content": "<q>"}]]
    values += [{}, {"x_token": "<q>"}, 2.5, "x", 0]
    rng = random.Random(0)

    def generate_token_lists():
        """Return random values for `additional_special_tokens` and `extra_special_tokens`."""
        keys = ("additional_special_tokens", "extra_special_tokens")
        return {key: rng.choice(values) for key in keys if rng.random() < 0.6}

    def create_sample(index):
        case = {
            "from": rng.choice(("generic", "t5", "byt5", "llama")),
            "tokenizer_config.json": {"extra_ids": 2, **generate_token_lists()},
            "special_tokens_map.json": {"auto_map": 0, **generate_token_lists()},
        }
        texts = ("a <q> " + "".join(sentinels),)
        return corpora.CorpusTarget(str(case), make_directory(case, str(index)), texts)

    tally = compare_targets(map(create_sample, range(300)), ORACLES)
    assert (tally.wrong, tally.missed) == ([], [])
    assert tally.counts[TRANSFORMERS_5]["right"] > 280


def test_null_roles_without_vocabulary_match_oracles(tmp_path):
    """Verdicts for a null `unk_token` or `sep_token` and no vocabulary match the real libraries."""

    def create_sample(name, role):
        directory = tmp_path / f"{name}-{role}"
        directory.mkdir()
        config = {"tokenizer_class": f"{name}Tokenizer", role: None}
        (directory / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
        return corpora.CorpusTarget(directory.name, directory)

    pairs = product(("Albert", "Whisper", "Nllb", "Bert"), ("unk_token", "sep_token"))
    tally = compare_targets(starmap(create_sample, pairs), ORACLES)
    assert tally.wrong == []
    assert tally.counts[TRANSFORMERS_5]["right"] == 8


def test_reported_faults_match_oracles(shared_directory):
    """The verdicts predicted for the reported-fault directories match the real libraries."""
    tally = compare_targets(corpora.iter_fault_targets(), ORACLES)
    assert tally.wrong == []
    assert not is_below_threshold(tally)


def test_mutated_directories_match_oracles(shared_directory, tmp_path):
    """Verdicts for 150 mutated directories agree with the real libraries at the required rate."""
    tally = compare_targets(islice(iter_directory_mutants(tmp_path, seed=0), 150), ORACLES)
    assert not is_below_threshold(tally), tally.wrong
    assert tally.totals["errors"] > 5


@pytest.mark.hub
def test_smollm2_differs_only_in_transformers_5():
    tally = compare_targets([corpora.CorpusTarget(SMOLLM2, open_target(SMOLLM2).root)], ORACLES)
    assert tally.wrong == []
    assert [tally.counts[name]["differs"] for name in TRANSFORMERS] == [0, 1]


@pytest.mark.hub
@pytest.mark.parametrize("model", corpora.HUB_MODELS)
def test_popular_models_have_no_spurious_warnings(model):
    result = tokspec.validate(get_pinned_target(model))
    assert result.valid
    warnings = (finding for finding in result.findings if finding.severity == "warning")
    # Each is a difference between current releases, in ids or in decoding.
    assert all(finding.effects or finding.rule == "cleanup-spaces-on-bpe" for finding in warnings)


@pytest.mark.hub
def test_hausa_tokens_split_ordinary_words(examples, tmp_path):
    vocabulary = open_target(get_pinned_target("FacebookAI/roberta-base")).root
    for name in ("vocab.json", "merges.txt"):
        shutil.copyfile(vocabulary / name, tmp_path / name)
    shutil.copy(examples / "opt-hausa/tokenizer_config.json", tmp_path)
    result = tokspec.validate(tmp_path, select=["added-token-cuts-words"])
    assert result.findings[0].count > 100
