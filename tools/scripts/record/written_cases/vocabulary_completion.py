"""Give a model directory both forms of its vocabulary, as a published model has.

The Python classes of transformers read only the vocabulary files, and transformers.js only
tokenizer.json. Neither should fail a case about a config key because its file is missing.
"""

import json
from typing import Any

from msgspec.structs import replace

from scripts.generate.build_vocabulary_files import build_byte_fallback_model, encode_json
from scripts.record.written_cases.patching import TOKENIZER
from tokspec.certification.recording import to_directory
from tokspec.certification.vectors import VectorFiles, VectorGroup, to_file_bytes, to_vector_file
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Describe
from tokspec.engines.session import EngineSession

_CONFIG = "tokenizer_config.json"
_VOCABULARY_FILES = {"vocab.txt", "vocab.json", "merges.txt", "tokenizer.model", "spiece.model"}
_VOCABULARY_FILE_REQUIREMENTS = {"folder-vocabulary-files", "folder-sentencepiece-model"}


def complete_vocabulary(group: VectorGroup, oracle: EngineSession) -> VectorGroup | None:
    """Return `group` with its missing vocabulary form, or None if there is none or it tests the
    absence.
    """
    is_about_files = _VOCABULARY_FILE_REQUIREMENTS & {*group.requirements}
    if group.layer != "folder" or is_about_files or group.feature == "rejects.vocabulary":
        return None
    if not (missing := _build_missing_files(group.control_files or group.files, oracle)):
        return None
    control = group.control_files and group.control_files | missing
    return replace(group, files=group.files | missing, control_files=control)


def _build_missing_files(files: VectorFiles, oracle: EngineSession) -> VectorFiles:
    config = json.loads(to_file_bytes(files.get(_CONFIG, "{}")))
    named = {key: config[key] for key in config if key == "tokenizer_class"}
    has_vocabulary_files = bool(_VOCABULARY_FILES & files.keys())
    if has_vocabulary_files and TOKENIZER not in files:
        source_files = {
            name: files[name] for name in files if name in {*_VOCABULARY_FILES, "config.json"}
        }
        contents = _build_tokenizer_file(source_files | {_CONFIG: json.dumps(named)}, oracle)
    elif TOKENIZER in files and not has_vocabulary_files:
        model = json.loads(to_file_bytes(files[TOKENIZER]))["model"]
        contents = _build_vocabulary_files(named.get("tokenizer_class"), model)
    else:
        return {}
    return {name: to_vector_file(content) for name, content in contents.items()}


def _build_tokenizer_file(files: VectorFiles, oracle: EngineSession) -> dict[str, bytes]:
    """Return the class's default tokenizer.json, without options or new tokens, so the config
    matters.
    """
    if isinstance(engine := oracle.load_target(to_directory(files)), Failure):
        return {}
    described = engine.send_request(Describe(tokenizer_json=True))
    if isinstance(described, Failure) or not described.value.tokenizer_json:
        return {}
    document = json.loads(described.value.tokenizer_json)
    size = len(document["model"]["vocab"])
    document["added_tokens"] = [token for token in document["added_tokens"] if token["id"] < size]
    return {TOKENIZER: encode_json(document)}


def _build_vocabulary_files(class_name: str | None, model: dict[str, Any]) -> dict[str, bytes]:
    """Return the vocabulary files of `class_name` for `model`, whose vocabulary is in id order."""
    match class_name:
        case "BertTokenizer":
            return {"vocab.txt": _encode_lines(*model["vocab"])}
        case "GPT2Tokenizer":
            merges = (
                merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]
            )
            return {
                "vocab.json": encode_json(model["vocab"]),
                "merges.txt": _encode_lines("#version: 0.2", *merges),
            }
        case "LlamaTokenizer":
            return {"tokenizer.model": build_byte_fallback_model(list(model["vocab"]))}
    return {}


def _encode_lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("utf-8")
