"""Directories that the recorded releases load differently, each compared with every release."""

import json
import subprocess
from pathlib import Path

import pytest

import tokspec
from scripts.verify.compare_verdicts import compare_targets
from scripts.verify.verdicts.corpora import CorpusTarget
from tokspec.engines.launch import get_environment_python
from tokspec.files.targets import ModelDirectory
from tokspec.readers.registry import RECORDED_TRANSFORMERS, TOKENIZERS_ORACLE, TRANSFORMERS

CONFIG, MODEL, FILE = "tokenizer_config.json", "config.json", "tokenizer.json"
SENTENCEPIECE_PATH = Path(__file__).resolve().parents[3] / "vectors/cases/folder/files/t5.model"
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}
SPLIT = {"type": "Split", "pattern": {"Regex": r"\w+"}, "behavior": "Isolated", "invert": False}
VOCAB = {"<unk>": 0, "<s>": 1, "</s>": 2, "<pad>": 3, "a": 4, "b": 5, "ab": 6, "Ġ": 7}
NO_CLASS_CASE = {"from": "bert", CONFIG: {"tokenizer_class": None, "do_lower_case": True}}
LLAMA = {"model_type": "llama"}
LISTED_REPOSITORY = "deepseek-ai/deepseek-coder-1b"
SINGLE_WORD_UNK = {"__type": "AddedToken", "content": "[UNK]", "single_word": True}
QWEN_VL = {"model_type": "qwen2_5_vl", "use_cache": 1}
REJECTED_MODEL_CONFIGS = {
    "RoPE scaling without factor": LLAMA | {"rope_scaling": {"type": "linear"}},
    "unknown layer type": LLAMA | {"num_hidden_layers": 1, "layer_types": ["full"]},
    "labels as ids": LLAMA | {"id2label": {"positive": 0}},
    "one label": LLAMA | {"problem_type": "single_label_classification", "num_labels": 1},
    "null auto_map": LLAMA | {"auto_map": None},
    "null among stop ids": LLAMA | {"eos_token_id": [2, None]},
    "flat text config": QWEN_VL,
}
VALID_MODEL_CONFIGS = {
    "RoPE type that is ignored": {"model_type": "gemma3_text", "rope_scaling": {"type": "linear"}},
    "top-level key beside text config": QWEN_VL | {"text_config": {}},
}


def build_large_case(model_type, saved_by, **config):
    """Return a case of over 100,000 tokens, with `saved_by` as its `transformers_version`."""
    vocab = [*VOCAB, "1", "2", "12", *(f"w{n}" for n in range(100_000))]
    model = {"type": "BPE", "vocab": {t: n for n, t in enumerate(vocab)}, "merges": ["a b", "1 2"]}
    steps = {"type": "Sequence", "pretokenizers": [SPLIT, BYTES]}
    return {
        FILE: {"model": model, "pre_tokenizer": steps},
        MODEL: {"model_type": model_type, "transformers_version": saved_by},
        CONFIG: config,
    }


def build_bpe_case(**model):
    """Return a GPT-2 directory case whose BPE model has the extra fields `model`."""
    return {"from": "gpt2", FILE: {"model": {"type": "BPE", "vocab": VOCAB, **model}}}


# The case, the directory name, the verdicts of the two oracles, and a rule that reports it.
CASES = {
    "guessed type": (NO_CLASS_CASE, "my-bert-model", "ok refuses", "class-from-name"),
    "no word to guess from": (NO_CLASS_CASE, "x", "refuses refuses", "no-tokenizer-class"),
    "listed repository": (
        {"from": "gpt2", MODEL: LLAMA},
        LISTED_REPOSITORY,
        "ok ok",
        "class-from-name",
    ),
    "saved name": (
        {"from": "gpt2", MODEL: {"_name_or_path": LISTED_REPOSITORY}},
        "x",
        "ok ok",
        "class-from-name",
    ),
    "wrong type": ({MODEL: LLAMA | {"use_cache": 1}}, "x", "ok refuses", "model-config-refused"),
    "whole number": (
        {MODEL: LLAMA | {"rms_norm_eps": 1}},
        "x",
        "ok refuses",
        "model-config-refused",
    ),
    "sizes": ({MODEL: LLAMA | {"hidden_size": 7}}, "x", "ok refuses", "model-config-refused"),
    "layers": (
        {MODEL: {"model_type": "qwen2", "layer_types": ["full_attention"]}},
        "x",
        None,
        "model-config-refused",
    ),
    "inner config": (
        {MODEL: {"model_type": "llava", "text_config": {"vocab_size": "7"}}},
        "x",
        "ok refuses",
        "model-config-refused",
    ),
    "stray file": (
        {
            "from": "t5",
            FILE: None,
            "spiece.model": SENTENCEPIECE_PATH.read_bytes(),
            "tokenizer.model.v3": "x",
        },
        "x",
        "refuses differs",
        "vocabulary-displaced",
    ),
    "wide space": (
        {"from": "bert", "vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\u2003\n"},
        "x",
        "differs differs",
        "major-versions-differ",
    ),
    "no pre-tokenizer": ({"from": "gpt2", FILE: {"pre_tokenizer": None}}, "x", "ok differs", None),
    "no merges": (build_bpe_case(), "x", "refuses ok", None),
    "merges of two forms": (build_bpe_case(merges=["a b", ["a", "b"]]), "x", "refuses ok", None),
    "prefix that no merge has": (
        build_bpe_case(merges=["a b"], continuing_subword_prefix="##"),
        "x",
        "refuses ok",
        None,
    ),
    "token without flags": (
        {"from": "gpt2", FILE: {"added_tokens": [{"id": 8, "content": "<x>"}]}},
        "x",
        "refuses ok",
        None,
    ),
    "null model type": (
        {CONFIG: {"tokenizer_class": None}, MODEL: {"model_type": None}},
        "x",
        "refuses refuses",
        "config-value-refused",
    ),
    "null model type with a class": ({MODEL: {"model_type": None}}, "x", "ok ok", None),
    "array as model type": ({MODEL: {"model_type": []}}, "x", "ok refuses", "config-value-refused"),
    "false class": ({CONFIG: {"tokenizer_class": False}}, "x", "refuses refuses", None),
    "false class that is ignored": (
        {
            CONFIG: {"tokenizer_class": False},
            MODEL: {"model_type": "bert", "tokenizer_class": "GPT2Tokenizer"},
        },
        "x",
        "refuses ok",
        "config-value-refused",
    ),
    "type that shares its config class": (
        {CONFIG: {"tokenizer_class": None}, MODEL: LLAMA},
        "x",
        None,
        None,
    ),
    "pieces in the generic class": (
        {"from": "llama", CONFIG: {"tokenizer_class": "PreTrainedTokenizerFast"}},
        "x",
        "refuses ok",
        "class-cannot-read-file",
    ),
    "pieces in a WordPiece class": (
        {"from": "llama", CONFIG: {"tokenizer_class": "BertTokenizer"}},
        "x",
        "refuses refuses",
        "class-cannot-read-file",
    ),
    "Pegasus with another end": (
        {"from": "t5", CONFIG: {"tokenizer_class": "PegasusTokenizer", "eos_token": "<pad>"}},
        "x",
        None,
        "tokenizer-json-discarded",
    ),
    "MarkupLM without its tags": (
        {CONFIG: {"tokenizer_class": "MarkupLMTokenizer"}},
        "x",
        None,
        "config-value-refused",
    ),
    **{
        title: ({MODEL: config}, "x", "ok refuses", "model-config-refused")
        for title, config in REJECTED_MODEL_CONFIGS.items()
    },
    **{
        title: ({MODEL: config}, "x", "ok ok", None)
        for title, config in VALID_MODEL_CONFIGS.items()
    },
    "roles that share a token with different flags": (
        {"from": "bert", CONFIG: {"bos_token": SINGLE_WORD_UNK}},
        "x",
        "differs differs",
        "major-versions-differ",
    ),
    "declared role of a class with its own vocabulary": (
        {
            FILE: None,
            CONFIG: {"tokenizer_class": "ByT5Tokenizer"},
            "added_tokens.json": {"</s>": 1},
        },
        "x",
        "unknown unknown",
        None,
    ),
    "flag on a small vocabulary": ({CONFIG: {"fix_mistral_regex": True}}, "x", "ok ok", None),
    "flag on another model": (
        build_large_case("gpt2", "4.57.6", fix_mistral_regex=True),
        "x",
        "differs ok",
        "mistral-regex-forced",
    ),
}


@pytest.mark.parametrize("title", CASES)
def test_case_gives_expected_verdicts_and_rule(title, make_directory, tmp_path, monkeypatch):
    case, name, verdicts, rule = CASES[title]
    make_directory(case, name)
    monkeypatch.chdir(tmp_path)
    result = tokspec.validate(name)
    assert verdicts in (None, " ".join(result.readers[reader] for reader in TRANSFORMERS))
    assert rule is None or rule in {finding.rule for finding in result.findings}


@pytest.mark.oracle
def test_recorded_releases_confirm_predictions(make_directory):
    """Each recorded transformers release really gives the verdicts predicted for `CASES`."""
    samples = [
        CorpusTarget(title, make_directory(case, title), ("a ab 12 <x>",), load_name=name)
        for title, (case, name, _, _) in CASES.items()
    ]
    tally = compare_targets(samples, (TOKENIZERS_ORACLE, *RECORDED_TRANSFORMERS))
    assert (tally.wrong, tally.missed) == ([], [])


def test_explicit_class_clears_class_from_name(make_directory):
    """`class-from-name` is not reported once the config sets `tokenizer_class`."""
    directory = make_directory(NO_CLASS_CASE, "my-bert-model")
    (finding,) = tokspec.validate(directory, select=["class-from-name"]).findings
    assert '"BertTokenizer"' in finding.help
    explicit_directory = make_directory({"from": "bert"}, "other-bert-model")
    assert not tokspec.validate(explicit_directory, select=["class-from-name"]).findings


def test_hub_target_name_is_repository_id():
    assert (
        ModelDirectory(f"hf://{LISTED_REPOSITORY}@main/sub", Path(), {}).name == LISTED_REPOSITORY
    )


def test_forced_mistral_regex_has_counterexample(get_fault_directories):
    bad, _ = get_fault_directories("saved-mistral-regex-flag")
    result = tokspec.validate(bad, readers=["transformers@4.57.6", "transformers@5.3.0"])
    assert list(result.readers.values()) == ["differs", "refuses"]
    assert [f.witness for f in result.findings if f.rule == "mistral-regex-forced"] == ["iPa"]


LOAD_SCRIPT = """
import sys, transformers
for directory in sys.argv[1:]:
    print("\\nDIRECTORY", file=sys.stderr, flush=True)
    transformers.AutoTokenizer.from_pretrained(directory)
"""
SAVED_CONFIGS = [
    ("mistral", "4.50.0"),
    ("gpt2", "4.57.6"),
    ("gpt2", "4.50.0"),
    ("mistral", "5.0.0rc1"),
]


@pytest.mark.oracle
@pytest.mark.parametrize("reader", TRANSFORMERS)
def test_mistral_regex_warning_matches_library_log(reader, make_directory):
    directories = [
        make_directory(build_large_case(*saved), str(n)) for n, saved in enumerate(SAVED_CONFIGS)
    ]
    command = [get_environment_python(reader), "-c", LOAD_SCRIPT, *directories]
    stderr = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    for (model_type, _), directory, log in zip(
        SAVED_CONFIGS, directories, stderr.split("DIRECTORY")[1:], strict=True
    ):
        findings = tokspec.validate(directory, select=["mistral-regex-warning"]).findings
        severities = [finding.severity for finding in findings if reader in finding.readers]
        expected = "warning" if model_type == "mistral" else "note"
        assert severities == ([expected] if "incorrect regex pattern" in log else [])


def test_regex_flag_of_cached_hub_target_is_unknown(make_directory, mock_hub, cli):
    """The cached copy has no tags, on which the effect of the flag depends."""
    reader = TRANSFORMERS[0]
    directory = make_directory(build_large_case("gpt2", "4.57.6", fix_mistral_regex=True))
    mock_hub.files = {path.name: path.read_bytes() for path in directory.iterdir()}
    arguments = ("validate", "hf://org/model", "--reader", reader, "--format", "json")
    results = [
        json.loads(cli(*arguments, env=mock_hub.environment | extra).stdout)["targets"][0]
        for extra in ({}, {"HF_HUB_OFFLINE": "1"})
    ]
    assert [result["readers"][reader] for result in results] == ["ok", "unknown"]


ENCODE_SCRIPT = """
import transformers
tokenizer = transformers.AutoTokenizer.from_pretrained("org/model")
print(tokenizer.encode("12", add_special_tokens=False))
"""


@pytest.mark.oracle
@pytest.mark.parametrize("base_model", ["other/model", "mistralai/model"])
def test_hub_target_is_loaded_by_repository_id(make_directory, mock_hub, cli, base_model):
    """The prediction and the run agree with the library's own load from the hub."""
    reader = TRANSFORMERS[0]
    directory = make_directory(build_large_case("gpt2", "4.57.6", fix_mistral_regex=True))
    mock_hub.files = {path.name: path.read_bytes() for path in directory.iterdir()}
    mock_hub.tags = [f"base_model:{base_model}"]
    arguments = ("hf://org/model", "--run", "--reader", reader, "--format", "json")
    (result,) = json.loads(cli("validate", *arguments, env=mock_hub.environment).stdout)["targets"]
    command = [get_environment_python(reader), "-c", ENCODE_SCRIPT]
    ids = json.loads(subprocess.check_output(command, env=mock_hub.environment))
    is_split = len(ids) == 2
    assert is_split == base_model.startswith("mistralai")
    assert (result["readers"], result["contradicted"]) == (
        {reader: "differs" if is_split else "ok"},
        {},
    )
