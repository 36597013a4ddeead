"""The model directories that the benchmark runs on, each created once in a scratch directory."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from scripts.support.hub_pins import get_pinned_target
from scripts.support.real_models import load_real_models
from tokspec.files.opening import open_target

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
ADDED_TOKEN_COUNT = 30_000
MODEL_LABELS = {  # all but the last are names in real_models.toml
    "qwen3": "Qwen3",
    "llama3": "Llama 3.1",
    "gemma3": "Gemma 3",
    "gpt-oss": "gpt-oss",
    "deepseek-v3": "DeepSeek-V3",
    "smollm2": "SmolLM2",
    "added-tokens": f"SmolLM2 with {ADDED_TOKEN_COUNT:,} added tokens",
}
_TOKEN_FLAGS = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)


def copy_model(name: str, scratch: Path) -> Path:
    """Return a directory in `scratch` with the files of `name`, a key of `MODEL_LABELS`."""
    if name == "added-tokens":
        return create_speech_model(ADDED_TOKEN_COUNT, scratch)
    if not (directory := scratch / name).exists():
        model = next(model for model in load_real_models() if model.name == name)
        shutil.copytree(model.fetch_directory(), directory)
    return directory


def copy_hub_model(name: str, scratch: Path) -> Path:
    directory = scratch / name
    if not directory.exists():
        directory.mkdir(parents=True)
        for document in open_target(get_pinned_target(name)).documents.values():
            (directory / document.name).write_bytes(document.data)
    return directory


def create_speech_model(count: int, scratch: Path) -> Path:
    """Return a copy of SmolLM2 with `count` added audio-code tokens, as a speech model has."""
    contents = [f"<|audio_{code}|>" for code in range(count)]
    return copy_with_tokens(copy_hub_model(SMOLLM2, scratch), scratch / f"added-{count}", contents)


def create_fine_tune(base: Path, index: int) -> Path:
    """Return a copy of the directory `base` with one added token, which depends on `index`."""
    directory = base.with_name(f"{base.name}-fine-tunes") / str(index)
    return copy_with_tokens(base, directory, [f"<|tool_{index}|>"])


def copy_with_tokens(base: Path, directory: Path, contents: Sequence[str]) -> Path:
    """Copy `base` to `directory` unless that exists, and add the special tokens `contents`.

    The vocabulary and merges keep their bytes, as they do when one release saves both models.
    """
    if directory.exists():
        return directory
    shutil.copytree(base, directory)
    file_path, config_path = directory / "tokenizer.json", directory / "tokenizer_config.json"
    file = msgspec.json.decode(file_path.read_bytes(), type=dict[str, msgspec.Raw])
    config = json.loads(config_path.read_bytes())
    tokens = msgspec.json.decode(file["added_tokens"])
    vocab = msgspec.json.decode(file["model"], type=dict[str, msgspec.Raw])["vocab"]
    first_id = max([len(msgspec.json.decode(vocab)), *(token["id"] + 1 for token in tokens)])
    for token_id, content in enumerate(contents, first_id):
        token = {"content": content, **_TOKEN_FLAGS, "special": True}
        tokens.append({"id": token_id, **token})
        if "added_tokens_decoder" in config:
            config["added_tokens_decoder"][str(token_id)] = token
    added_tokens = msgspec.Raw(json.dumps(tokens, indent=2))
    file_path.write_bytes(msgspec.json.encode(file | {"added_tokens": added_tokens}))
    config_path.write_text(json.dumps(config, indent=2), encoding="utf-8")
    return directory
