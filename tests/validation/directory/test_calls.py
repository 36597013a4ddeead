"""Rules about failing tokenizer calls and stale copies of the vocabulary."""

import base64
import json
import subprocess

import pytest

import tokspec
from scripts.record.record_model_configs import get_models_directory, read_model_requirements
from tokspec.engines.launch import get_environment_python
from tokspec.files.sentencepiece_model import load_processor
from tokspec.readers.registry import TRANSFORMERS, TRANSFORMERS_5
from tokspec.readers.transformers.model_requirements import get_model_requirements
from tokspec.validation.rules.directory.generation_settings import MODES

CONFIG = "tokenizer_config.json"
CALLS_SCRIPT = """
import json, sys, transformers
load = transformers.AutoTokenizer.from_pretrained
unpadded, ordinary, unlimited, unended = map(load, sys.argv[1:])
try:
    raises = not unpadded(["a", "a b"], padding=True)
except ValueError:
    raises = True
print(json.dumps([
    raises,
    ordinary.decode(ordinary.encode("ab"), skip_special_tokens=True),
    len(unlimited.encode("a " * 97, truncation=True)),
    unended.encode("a")[-1] == unended.eos_token_id,
]))
"""


def get_findings(directory, rule, **options):
    return tokspec.validate(directory, select=[rule], **options).findings


def get_warning_rules(directory):
    return [f.rule for f in tokspec.validate(directory).findings if f.severity != "note"]


@pytest.mark.oracle
@pytest.mark.parametrize("reader", TRANSFORMERS)
def test_reported_calls_fail_in_library(cases, make_directory, reader):
    """Real transformers shows the padding, truncation and EOS problems that four rules report."""
    prefixes = (
        "warning no-pad-token",
        "warning pad-token-is-ordinary",
        "warning model-max-length-unset",
        "warning appended-token-is-not-eos",
    )
    selected = [
        next(case for case in cases if case["is"].startswith(prefix)) for prefix in prefixes
    ]
    directories = [make_directory(case, str(index)) for index, case in enumerate(selected)]
    output = subprocess.check_output(
        [get_environment_python(reader), "-c", CALLS_SCRIPT, *directories]
    )
    assert json.loads(output) == [True, "", 99, False]


@pytest.mark.oracle
def test_recorded_processors_and_models_match_library():
    """The stored model and processor requirements equal those read from transformers 5."""
    assert read_model_requirements(get_models_directory(TRANSFORMERS_5)) == get_model_requirements(
        TRANSFORMERS_5
    )


def test_top_level_processor_token_requires_transformers_5(make_directory):
    config = {"processor_class": "AriaProcessor", "image_token": "<s>"}
    (finding,) = get_findings(make_directory({CONFIG: config}), "processor-token-not-named")
    assert finding.readers == [TRANSFORMERS[0]]


def test_model_type_selects_processor_only_if_saved(make_directory):
    """`model_type` implies a processor class only if the directory has a processor config."""
    text_only = {"config.json": {"model_type": "internvl"}}
    assert not get_findings(make_directory(text_only, "text"), "processor-token-not-named")
    assert get_findings(
        make_directory(text_only | {"preprocessor_config.json": {}}), "processor-token-not-named"
    )


@pytest.mark.parametrize(
    ("config", "severity", "limit"),
    [
        ({"model_type": "bert"}, "warning", 34),
        ({"model_type": "roberta", "pad_token_id": 1}, "warning", 32),
        ({"model_type": "llama"}, "note", 34),
        ({"model_type": "esm", "position_embedding_type": "rotary"}, "note", 34),
    ],
)
def test_length_limit_depends_on_position_type(make_directory, config, severity, limit):
    """Too high a `model_max_length` is a warning for learned positions, and a note for rotary."""
    directory = make_directory({"config.json": config | {"max_position_embeddings": 34}})
    (finding,) = get_findings(directory, "model-max-length-beyond-positions")
    assert (finding.severity, finding.help) == (severity, f"lower it to {limit}")


@pytest.mark.parametrize("eos", ["<pad>", "<end>"])
def test_wrong_eos_gives_one_finding(make_directory, eos):
    template = "{% for m in messages %}{{ m.role + m.content + eos_token }}{% endfor %}"
    template += "{{ 'assistant' if add_generation_prompt }}"
    files = {
        CONFIG: {"eos_token": eos, "chat_template": template, "added_tokens_decoder": {}},
        "special_tokens_map.json": {"eos_token": "</s>"},
        "config.json": {"eos_token_id": 2, "vocab_size": 8},
    }
    valid_files = files | {CONFIG: files[CONFIG] | {"eos_token": "</s>"}}
    assert (
        len(
            set(get_warning_rules(make_directory(files)))
            - set(get_warning_rules(make_directory(valid_files, "valid")))
        )
        == 1
    )


def test_cleanup_default_reported_only_for_old_reader(make_directory):
    directory = make_directory({CONFIG: '{"tokenizer_class": "GPT2Tokenizer"}'})
    assert not get_findings(directory, "cleanup-spaces-unset")
    assert get_findings(directory, "cleanup-spaces-unset", readers=["transformers@4.44.2"])


def test_sentence_embedder_truncation_is_note(make_directory):
    truncation = {"direction": "Right", "max_length": 9, "strategy": "LongestFirst", "stride": 0}
    directory = make_directory({"tokenizer.json": {"truncation": truncation}, "modules.json": "[]"})
    assert [f.severity for f in get_findings(directory, "saved-truncation")] == ["note"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda vocab: None, None),
        (lambda vocab: vocab.insert(0, ["<s>", 0]), None),
        (lambda vocab: vocab.append(["<extra_id_0>", 0]), None),
        (lambda vocab: vocab.append(["▁word", -1]), '"▁word" has no id in spiece.model'),
        (
            lambda vocab: vocab.insert(9, vocab.pop(10)),
            "stands for id 9 in spiece.model, but has id 10",
        ),
        (lambda vocab: vocab.pop(), "but has no id"),
        (lambda vocab: vocab[9].__setitem__(1, -77), "but -77.0000"),
    ],
)
def test_sentencepiece_model_must_match_tokenizer_json(make_directory, repository, change, message):
    data = (repository / "vectors/cases/folder/files/t5.model").read_bytes()
    pieces = load_processor(data)
    vocab = [[pieces.id_to_piece(n), pieces.get_score(n)] for n in range(len(pieces))]
    change(vocab)
    file = {"added_tokens": [], "model": {"type": "Unigram", "unk_id": 2, "vocab": vocab}}
    directory = make_directory({"tokenizer.json": file, "spiece.model": data})
    findings = get_findings(directory, "vocab-files-disagree")
    assert [(f.file, message in f.message) for f in findings] == [("spiece.model", True)] * bool(
        message
    )


@pytest.mark.parametrize(("tokens", "count"), [(b"a b ab  ", 0), (b"b a ab  ", 1)])
def test_tiktoken_model_must_match_tokenizer_json(make_directory, tokens, count):
    ranked = enumerate([*tokens.split(), b" "], 4)
    data = b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for rank, token in ranked)
    assert (
        len(get_findings(make_directory({"tokenizer.model": data}), "vocab-files-disagree"))
        == count
    )


SAVE_SCRIPT = """
import sys, transformers
for directory in sys.argv[1:]:
    try:
        transformers.GenerationConfig.from_pretrained(directory).save_pretrained(directory + "/out")
        print("saved")
    except ValueError:
        print("raised")
"""


@pytest.mark.oracle
@pytest.mark.parametrize("reader", TRANSFORMERS)
def test_unused_generation_setting_matches_library(make_directory, reader):
    """A finding names `reader` exactly if that release raises on saving the generation config."""
    configs = [{"temperature": 0.5, "do_sample": True}, {"temperature": 0.5, "do_sample": None}]
    for mode_key, (off_value, _, neutral_values) in MODES.items():
        changed = [{key: key == "early_stopping" or 2} for key in neutral_values]
        configs += [neutral_values, *changed, changed[0] | {mode_key: off_value}]
    directories = [
        make_directory({"generation_config.json": json.dumps(config)}, str(index))
        for index, config in enumerate(configs)
    ]
    results = tokspec.validate_many(directories, select=["generation-setting-unused"])
    predicted = [
        "raised" if any(reader in f.readers for f in r.findings) else "saved" for r in results
    ]
    command = [get_environment_python(reader), "-c", SAVE_SCRIPT, *directories]
    assert predicted == subprocess.check_output(command, text=True).split()
