"""The GGUF conversion that `compat` predicts for a directory."""

import json
import re
from pathlib import Path

import pytest

from tokspec.files.opening import open_target
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.compat.gguf import predict_conversion
from tokspec.workflows.compat.text import iter_conversion_lines

GEMMA = Path(__file__).parents[2] / "faults" / "gemma-without-tokenizer-model"


def predict_from_path(path):
    """Return the predicted GGUF conversion of the model directory at `path`."""
    return predict_conversion(ModelFiles(open_target(path)))


def test_missing_converter_input_is_reported(cli):
    bad = json.loads(cli("compat", GEMMA / "bad", "--format", "json").stdout)["gguf"]
    assert [missing["file"] for missing in bad["missing_files"]] == ["tokenizer.model"]
    assert "missing  tokenizer.model" in cli("compat", GEMMA / "bad").stdout
    assert predict_from_path(GEMMA / "good").missing_files == []


@pytest.mark.parametrize(("architecture", "count"), [("Gemma2", 1), ("Gemma4", 0)])
def test_architecture_selects_required_file(write_source_directory, architecture, count):
    """GGUF conversion needs tokenizer.model for Gemma 2, but not for Gemma 4."""
    files = {path.name: path.read_text("utf-8") for path in (GEMMA / "bad").iterdir()}
    files["config.json"] = {"architectures": [f"{architecture}ForCausalLM"], "model_type": "gemma2"}
    assert len(predict_from_path(write_source_directory(files=files)).missing_files) == count


def test_simple_byte_level_directory_has_no_losses(write_source_directory):
    result = predict_from_path(write_source_directory())
    assert (result.missing_files, result.losses) == ([], [])
    assert "gpt-2" in result.pre
    assert "qwen2" not in result.pre
    assert re.search(
        "Also matching: .*gpt-2.* with which decoding", " ".join(iter_conversion_lines(result))
    )


BYTES_ONLY = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": False,
}


@pytest.mark.parametrize(
    ("change", "subject"),
    [
        ({"normalizer": {"type": "Lowercase"}}, "normalizer"),
        ({"flags": {"lstrip": True}}, "lstrip"),
        ({"pre_tokenizer": BYTES_ONLY}, "pre"),
        ({"files": {"generation_config.json": {"eos_token_id": [260, 261]}}}, "stop ids"),
        ({"files": {"chat_template.jinja": "{{ messages }}"}}, "chat template"),
        (
            {"files": {"config.json": {"architectures": ["Own"], "model_type": "llama"}}},
            "architectures",
        ),
    ],
)
def test_loss_is_reported(write_source_directory, change, subject):
    """Each `change` that GGUF cannot represent is reported under `subject`, and no other."""
    subjects = {loss.subject for loss in predict_from_path(write_source_directory(**change)).losses}
    assert subjects == {subject}
