"""The weights, the base model and a LoRA adapter."""

import json
import os
import shutil
import subprocess

import pytest

import tokspec
from scripts.support.hub_pins import get_pinned_target
from tokspec.engines.launch import get_environment_python
from tokspec.files.opening import open_target
from tokspec.readers.registry import TRANSFORMERS_5

VOCAB_SIZE = 8  # of the generic directory
FLAGS = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
GPT2_CONFIG = {"architectures": ["GPT2LMHeadModel"]}
MODEL_RULE_PREFIXES = (
    "token-without-embedding",
    "token-without-output",
    "token-beyond",
    "base-",
    "adapter-",
)


def write_weights(path, architecture="GPT2LMHeadModel", **rows):
    """Write a safetensors header. `rows` maps tensor names, with `__` for ".", to row counts."""
    if architecture:
        edit_json(path.with_name("config.json"), {"architectures": [architecture]})
    header = {
        name.replace("__", "."): {"dtype": "F32", "shape": [n, 4]} for name, n in rows.items()
    }
    data = json.dumps({"__metadata__": {"format": "pt"}, **header}).encode()
    path.write_bytes(len(data).to_bytes(8, "little") + data)


def edit_json(path, change):
    """Merge `change`, a dict or a function of the current value, into the JSON file `path`."""
    value = json.loads(path.read_bytes()) if path.exists() else {}
    path.write_text(json.dumps(value | (change(value) if callable(change) else change)))


def add_token(directory, content="<new>", special=True):
    """Add `content` to the tokenizer.json in `directory` as id `VOCAB_SIZE`; return `directory`."""
    token = {"id": VOCAB_SIZE, "content": content, "special": special, **FLAGS}
    edit_json(
        directory / "tokenizer.json", lambda file: {"added_tokens": [*file["added_tokens"], token]}
    )
    return directory


def get_model_findings(directory, **options):
    """Return "severity rule" for each finding about the weights, base model or LoRA adapter."""
    findings = tokspec.validate(directory, **options).findings
    return [f"{f.severity} {f.rule}" for f in findings if f.rule.startswith(MODEL_RULE_PREFIXES)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"wte__weight": VOCAB_SIZE}, []),
        ({"transformer__wte__weight": 64, "lm_head__weight": 64, "wpe__weight": 2}, []),
        ({"lm_head__weight": VOCAB_SIZE - 1}, ["error token-without-embedding-row"]),  # tied
        (
            {"architecture": "T5Model", "shared__weight": VOCAB_SIZE - 1},
            ["error token-without-embedding-row"],
        ),
        (
            {
                "architecture": "LlavaForConditionalGeneration",
                "language_model__model__embed_tokens__weight": VOCAB_SIZE - 1,
            },
            ["error token-without-embedding-row"],
        ),
        (
            {"wte__weight": VOCAB_SIZE, "lm_head__weight": VOCAB_SIZE - 1},
            ["error token-without-output-row"],
        ),
    ],
)
def test_ids_must_fit_row_counts(make_directory, rows, expected):
    """A token id beyond the rows of the embedding or the output layer is an error."""
    write_weights((directory := make_directory({})) / "model.safetensors", **rows)
    assert get_model_findings(directory) == expected
    assert tokspec.validate(directory).valid == (not expected)


@pytest.mark.parametrize(
    ("special", "config", "severity"),
    [
        (True, {}, "warning"),
        (False, {}, "error"),
        (True, {"pad_token": "<new>"}, "error"),
        (True, {"chat_template": "<new>{{ messages[0].content }}"}, "error"),
    ],
)
def test_missing_row_severity_depends_on_token_use(make_directory, special, config, severity):
    directory = make_directory(
        {"tokenizer_config.json": config, "config.json": {"vocab_size": VOCAB_SIZE}}
    )
    write_weights(
        add_token(directory, special=special) / "model.safetensors", wte__weight=VOCAB_SIZE
    )
    assert get_model_findings(directory) == [f"{severity} token-without-embedding-row"]


@pytest.mark.parametrize(
    "config", [{"boi_token_index": VOCAB_SIZE}, {"thinker_config": {"audio_token_id": VOCAB_SIZE}}]
)
def test_placeholder_without_row_is_no_error(make_directory, config):
    template = {"chat_template": "<new>{{ messages[0].content }}"}
    directory = add_token(
        make_directory({"tokenizer_config.json": template, "config.json": config})
    )
    write_weights(directory / "model.safetensors", wte__weight=VOCAB_SIZE)
    assert get_model_findings(directory) == ["warning token-without-embedding-row"]


def test_only_embedding_shard_is_read(make_directory):
    directory = make_directory({})
    weight_map = {
        "wte.weight": "model-2-of-2.safetensors",
        "h.0.weight": "model-1-of-2.safetensors",
    }
    edit_json(directory / "model.safetensors.index.json", {"weight_map": weight_map})
    write_weights(directory / "model-2-of-2.safetensors", wte__weight=VOCAB_SIZE - 1)
    assert get_model_findings(directory) == ["error token-without-embedding-row"]


@pytest.mark.parametrize(
    ("name", "content", "expected_text"),
    [
        ("model.safetensors", {"transformer__wte__weight": 2, "wte__weight": 9}, "either"),
        ("model.safetensors", {"architecture": "NextModel", "wte__weight": 2}, "not recorded"),
        ("model.safetensors", {"table__weight": 2}, "no tensor has a name"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("model.safetensors.index.json", b'{"weight_map": {"wte.weight": "../x"}}', "not in the"),
        ("pytorch_model.bin", b"", "never a pickle"),
    ],
)
def test_unidentified_embedding_is_unchecked(make_directory, name, content, expected_text):
    path = make_directory({"config.json": GPT2_CONFIG}) / name
    path.write_bytes(content) if isinstance(content, bytes) else write_weights(path, **content)
    result = tokspec.validate(path.parent)
    assert result.valid
    assert [entry.file for entry in result.unchecked if expected_text in entry.reason] == [name]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", b"\xff" * 20, "header is truncated"),
        ("model.safetensors", b"\2\0\0\0\0\0\0\0[]", "cannot be read"),
        ("model.safetensors.index.json", b'{"weight_map": ', "cannot be read"),
    ],
)
def test_damaged_weights_exit_2(make_directory, name, content, message):
    path = make_directory({"config.json": GPT2_CONFIG}) / name
    path.write_bytes(content)
    result = tokspec.validate(path.parent)
    assert result.exit_status == 2
    assert message in result.error


def swap_ids(file):
    """Return a change to the tokenizer.json `file` that swaps the ids of "a" and "b"."""
    return {"model": file["model"] | {"vocab": file["model"]["vocab"] | {"a": 5, "b": 4}}}


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("tokenizer_config.json", {"model_max_length": 9}, []),
        ("tokenizer.json", swap_ids, ["error base-ids-moved"]),
        (
            "tokenizer.json",
            {"normalizer": {"type": "Lowercase"}},
            ["warning base-pipeline-changed"],
        ),
        ("tokenizer.json", {"decoder": None}, ["warning base-pipeline-changed"]),
        (
            "tokenizer.json",
            lambda file: {"model": file["model"] | {"merges": []}},
            ["warning base-pipeline-changed"],
        ),
        ("tokenizer_config.json", {"chat_template": None}, ["warning base-template-lost"]),
    ],
)
def test_base_change_gives_expected_finding(make_directory, name, change, expected):
    case = {"tokenizer_config.json": {"chat_template": "{{ messages[0].content }}"}}
    base, tuned = make_directory(case, "base"), make_directory(case)
    edit_json(tuned / name, change)
    assert get_model_findings(tuned, base=base) == expected
    assert tokspec.validate(tuned, base=base).base.changes


def test_new_token_is_not_blamed_on_an_option(make_directory):
    """A new merge beside an option without effect gives no finding and is the only model change."""

    def add_merge(file):
        model = file["model"]
        vocab = model["vocab"] | {"ba": len(model["vocab"])}
        merges = [*model["merges"], "b a" if isinstance(model["merges"][0], str) else ["b", "a"]]
        return {
            "model": model | {"vocab": vocab, "merges": merges, "continuing_subword_prefix": ""}
        }

    base, tuned = make_directory({}, "base"), make_directory({})
    edit_json(tuned / "tokenizer.json", add_merge)
    assert get_model_findings(tuned, base=base) == []
    subjects = {change.subject for change in tokspec.validate(tuned, base=base).base.changes}
    assert subjects == {"tokens", "merges"}


def test_special_token_splitting_is_a_change_of_ids(make_directory):
    tuned = make_directory({"tokenizer_config.json": {"split_special_tokens": True}})
    base = make_directory({}, "base")
    assert get_model_findings(tuned, base=base) == ["warning base-pipeline-changed"]


@pytest.mark.parametrize(
    ("row_count", "expected"), [(VOCAB_SIZE + 3, ["warning base-rows-without-tokens"]), (64, [])]
)
def test_more_rows_need_new_tokens_unless_padded(make_directory, row_count, expected):
    base = make_directory({"config.json": {"vocab_size": VOCAB_SIZE}}, "base")
    tuned = make_directory({"config.json": {"vocab_size": row_count}})
    assert get_model_findings(tuned, base=base) == expected


def test_new_and_renamed_reserved_tokens_are_valid(make_directory):
    base = add_token(make_directory({}, "base"), "<|reserved_special_token_0|>")
    assert get_model_findings(add_token(make_directory({})), base=base) == []
    assert get_model_findings(base, base=make_directory({}, "plain")) == []
    assert get_model_findings(make_directory({}, "less"), base=base.with_name("model")) == [
        "warning base-tokens-lost"
    ]


@pytest.mark.hub
@pytest.mark.oracle
def test_step_lost_on_save_is_reported_only_with_base(tmp_path):
    """The `Digits` step that transformers 5 drops on saving is reported only with a base model."""
    base = get_pinned_target("HuggingFaceTB/SmolLM2-135M-Instruct")
    save = "import sys, transformers as t; "
    save += "t.AutoTokenizer.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2])"
    source = open_target(base).root
    subprocess.run(
        [get_environment_python(TRANSFORMERS_5), "-c", save, source, tmp_path], check=True
    )
    assert get_model_findings(tmp_path) == []
    (finding,) = tokspec.validate(tmp_path, base=base, select=["base-pipeline-changed"]).findings
    assert (finding.pointer, "Digits" in finding.message) == ("/pre_tokenizer", True)
    assert finding.severity == "note"  # the release that saved it loads the base model so


NOT_SAVED, NOT_TRAINED = ["error adapter-row-not-saved"], ["warning adapter-row-not-trained"]
EMBEDDING, OUTPUT = "base_model__model__model__embed_tokens__", "base_model__model__lm_head__"
COPIES = {f"{EMBEDDING}weight": VOCAB_SIZE + 1, f"{OUTPUT}weight": VOCAB_SIZE + 1}
DELTA = {f"{EMBEDDING}token_adapter__trainable_tokens_delta": 1}
LORA = {f"{EMBEDDING}lora_embedding_A": 2, f"{OUTPUT}lora_A__weight": 2}


def make_base(make_directory, row_count=VOCAB_SIZE, is_tied=True, name="base"):
    config = {"architectures": ["LlamaForCausalLM"], "tie_word_embeddings": is_tied}
    return make_directory({"config.json": config | {"vocab_size": row_count}}, name)


@pytest.mark.parametrize(
    ("base_options", "tensors", "config", "expected"),
    [
        ({}, {}, {}, NOT_SAVED),
        ({}, LORA, {}, NOT_SAVED),
        ({}, COPIES, {}, NOT_TRAINED),
        ({"row_count": 64}, {}, {"target_modules": ["embed_tokens"]}, NOT_TRAINED),
        ({"row_count": 64}, LORA, {}, []),
        ({}, DELTA, {"trainable_token_indices": {"embed_tokens": [VOCAB_SIZE]}}, []),
        ({}, DELTA, {"trainable_token_indices": [0]}, NOT_SAVED),
        ({"is_tied": False}, DELTA, {"trainable_token_indices": [VOCAB_SIZE]}, NOT_TRAINED),
        ({}, COPIES, {"modules_to_save": ["embed_tokens", "lm_head"]}, []),
        ({}, COPIES, {"modules_to_save": ["embed_tokens"]}, NOT_TRAINED),
        ({}, COPIES, {"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True}, []),
        ({}, COPIES, {"modules_to_save": ["embed_tokens"], "task_type": "SEQ_CLS"}, []),
    ],
)
def test_adapter_must_train_and_save_new_rows(
    make_directory, base_options, tensors, config, expected
):
    base = make_base(make_directory, **base_options)
    lora = add_token(make_directory({"adapter_config.json": config}), special=False)
    write_weights(lora / "adapter_model.safetensors", None, q_proj__lora_A__weight=2, **tensors)
    assert get_model_findings(lora, base=base) == expected


@pytest.mark.parametrize(
    ("prefix", "is_loaded"),
    [("base_model.model.", True), ("", False), ("module.base_model.model.", False)],
)
def test_lora_tensor_needs_peft_prefix(make_directory, prefix, is_loaded):
    lora = make_directory({"adapter_config.json": {"peft_type": "LORA"}})
    write_weights(lora / "adapter_model.safetensors", None, **{f"{prefix}q.lora_A.weight": 2})
    findings = tokspec.validate(lora, select=["adapter-tensor-not-loaded"]).findings
    expected = [] if is_loaded else ['"base_model.model.q.lora_A.weight"']
    assert [finding.help.split()[-1] for finding in findings] == expected


def test_adapter_without_tokenizer_needs_no_new_rows(make_directory, tmp_path):
    base = make_base(make_directory)
    (lora := tmp_path / "lora").mkdir()
    edit_json(lora / "adapter_config.json", {})
    write_weights(lora / "adapter_model.safetensors", None, **LORA)
    result = tokspec.validate(lora, base=base)
    assert (result.findings, result.base.changes) == ([], [])
    write_weights(lora / "adapter_model.safetensors", None, **COPIES)
    assert get_model_findings(lora, base=base) == ["warning base-rows-without-tokens"]


def test_finding_in_base_config_is_located_in_adapter(make_directory):
    """Every rule sees the base's configs, and no fix edits them."""
    base = make_base(make_directory)
    edit_json(base / "config.json", {"pad_token_id": -1})
    lora = make_directory({"adapter_config.json": {"base_model_name_or_path": "org/base"}})
    (finding,) = tokspec.validate(lora, base=base, select=["negative-token-id"]).findings
    assert (finding.file, finding.pointer) == ("adapter_config.json", "/base_model_name_or_path")
    assert "the base model's config.json" in finding.message
    assert finding.fix is None


def test_base_config_does_not_change_how_adapter_loads(make_directory):
    """AutoTokenizer reads only the adapter's directory, so a config that it rejects is harmless."""
    base = make_base(make_directory)
    edit_json(base / "config.json", {"model_type": "llama", "hidden_size": "large"})
    lora = make_directory({"adapter_config.json": {}})
    assert tokspec.validate(lora, base=base).readers == tokspec.validate(lora).readers
    assert tokspec.validate(base).readers[TRANSFORMERS_5] == "refuses"


def test_damaged_adapter_weights_exit_2(make_directory):
    lora = add_token(make_directory({"adapter_config.json": {}}), special=False)
    (lora / "adapter_model.safetensors").write_bytes(b"\xff" * 20)
    result = tokspec.validate(lora, base=make_base(make_directory))
    assert result.exit_status == 2
    assert "adapter_model.safetensors cannot be read" in result.error


def test_named_base_is_read_only_with_auto(make_directory, cli, tmp_path):
    """The base is in the hub cache, which changes nothing without `--base auto`."""
    lora = make_directory({"adapter_config.json": {"base_model_name_or_path": "org/base"}})
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    edit_json(
        make_directory({}, "hub/models--org--base/snapshots/abc") / "tokenizer.json", swap_ids
    )
    (refs := tmp_path / "hub/models--org--base/refs").mkdir()
    (refs / "main").write_text("abc")
    default, auto = (cli("validate", lora, *flags, env=env) for flags in ((), ("--base", "auto")))
    assert ("base-not-read" in default.stdout, "base-ids-moved" in default.stdout) == (True, False)
    assert ("base-not-read" in auto.stdout, "base-ids-moved" in auto.stdout) == (False, True)


def test_adapter_generation_config_does_not_replace_base_stop_ids(repository, tmp_path):
    case = repository / "tests" / "faults" / "lora-eos-not-a-stop-id"
    adapter = shutil.copytree(case / "bad", tmp_path / "adapter")
    added_tokens = json.loads((adapter / "tokenizer.json").read_bytes())["added_tokens"]
    edit_json(adapter / "generation_config.json", {"eos_token_id": [t["id"] for t in added_tokens]})
    findings = tokspec.validate(adapter, base=case / "base").findings
    assert "turn-end-not-a-stop-id" in {finding.rule for finding in findings}


def test_auto_never_follows_a_path(make_directory):
    config = {"base_model_name_or_path": str(make_directory({}, "base"))}
    lora = make_directory({"adapter_config.json": config})
    assert get_model_findings(lora, base="auto") == ["warning base-not-read"]
    assert get_model_findings(make_directory({}, "plain"), base="auto") == []
