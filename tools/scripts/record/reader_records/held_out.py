"""Held-out directories for checking a class record. They share no vocabulary or setting with the
probes.
"""

import base64
import json
import random
import re
from collections.abc import Iterator
from typing import Any

from scripts.generate import build_vocabulary_files as vocabulary_files
from scripts.record.written_cases.vocabularies import BYTE_ALPHABET
from tokspec.readers.transformers.pipeline_templates import list_options
from tokspec.readers.transformers.releases import TokenizerClass
from tokspec.tokenizer.charsmap import compile_charsmap
from tokspec.tokenizer.declared_tokens import ROLES

Files = dict[str, bytes]
Setting = tuple[str, Any]

_RESERVED = ("<s>", "<pad>", "</s>", "<unk>")
_SPARES = {role: f"<spare{number}>" for number, role in enumerate(ROLES)}  # in every vocabulary
_BOOLEAN_OPTIONS = ("add_bos_token", "add_eos_token", "add_prefix_space", "do_lower_case")
_PIECES = vocabulary_files.assign_scores(
    [*vocabulary_files.LLAMA_MERGED.split(), *vocabulary_files.CHARACTERS, "7,"]
)
_MERGES = vocabulary_files.BYTE_MERGES.split(",")
_FLAGS = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
_CHARSMAP = compile_charsmap({"é": "e"})


def iter_vocabularies(cls: TokenizerClass) -> Iterator[Files]:
    """Yield the files of each vocabulary kind that `cls` may be given."""
    # The tokens that a post-processor references by name.
    pipelines = json.dumps([recipe.pipeline for recipe in cls.recipes.values()])
    named = [
        t for t in re.findall(r'"#([^"#]+)"', pipelines) if not t.endswith(("_token>", "piece>"))
    ]
    defaults = filter(None, cls.roles.values())
    roles = [*dict.fromkeys((*_RESERVED, *defaults, *_SPARES.values(), *named))]
    all_special = [*dict.fromkeys((*roles, *cls.extras, *cls.forced_extras))]
    for special in (all_special, roles) if cls.forced_extras else (all_special,):
        for file in (_build_byte_level, _build_unigram, _build_word_piece, _build_word_level):
            yield {"tokenizer.json": vocabulary_files.encode_json(file(special))}
    text_files = {
        "vocab.json": vocabulary_files.encode_json(
            _build_byte_level(all_special)["model"]["vocab"]
        ),
        "merges.txt": "\n".join(["#version: 0.2", *_MERGES, ""]).encode(),
        "vocab.txt": "\n".join([*_build_word_piece(all_special)["model"]["vocab"], ""]).encode(),
    }
    if text_files.keys() & set(cls.files):
        pieces = _build_sentencepiece(vocabulary_files.UNIGRAM, roles)
        yield {n: text_files.get(n, b"{}" if n.endswith(".json") else pieces) for n in cls.files}
    # Any class falls back on a tokenizer.model.
    name = next((name for name in cls.files if name.endswith(".model")), "tokenizer.model")
    for algorithm in (vocabulary_files.UNIGRAM, vocabulary_files.BPE):
        yield {name: _build_sentencepiece(algorithm, roles)}
    yield {}


def generate_configs(cls: TokenizerClass, seed: str) -> list[list[Setting]]:
    """Return four configs among which every value of every key is distributed, using `seed`."""
    boolean_options = {
        *_BOOLEAN_OPTIONS,
        *list_options([recipe.pipeline for recipe in cls.recipes.values()]),
    }
    values: dict[str, list[Any]] = {option: [True, False] for option in sorted(boolean_options)}
    for role in ROLES:
        default = cls.roles.get(role)
        values[role] = [None, _SPARES[role], f"<new-{role[:-6]}>", *filter(None, [default])]
    values["additional_special_tokens"] = [["<one>", "<two>"], []]
    values["additional_special_tokens"] += [list(cls.extras)] if cls.extras else []
    token = {**_FLAGS, "content": "<added>", "special": False}
    values["added_tokens_decoder"] = [{"900": token}, {}]
    rng = random.Random(seed)
    configs: list[list[Setting]] = [[] for _ in range(4)]
    for key, choices in values.items():
        for config, value in zip(rng.sample(configs, len(choices)), choices, strict=True):
            config.append((key, value))
    return configs


def add_config(files: Files, name: str, settings: list[Setting]) -> Files:
    """Return `files` plus a tokenizer_config.json with the class `name` and `settings`."""
    config = {"tokenizer_class": name, **dict(settings)}
    return {**files, "tokenizer_config.json": json.dumps(config).encode()}


def _build_file(special: list[str], model: dict[str, Any], **slots: Any) -> dict[str, Any]:
    """Return a tokenizer.json with `model`, the components `slots` and `special` added tokens."""
    added = [{"id": n, "content": t, **_FLAGS, "special": True} for n, t in enumerate(special)]
    return {"version": "1.0", "added_tokens": added, "model": model, **slots}


def _assign_ids(tokens: list[str]) -> dict[str, int]:
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _build_byte_level(special: list[str]) -> dict[str, Any]:
    """Return a byte-level BPE tokenizer.json whose first tokens are `special`."""
    vocab = _assign_ids([*special, *BYTE_ALPHABET, *(merge.replace(" ", "") for merge in _MERGES)])
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    digits = {"type": "Digits", "individual_digits": True}
    return _build_file(
        special,
        {"type": "BPE", "vocab": vocab, "merges": _MERGES},
        normalizer={"type": "NFC"},
        pre_tokenizer={"type": "Sequence", "pretokenizers": [digits, step]},
        post_processor=step,
        decoder=step,
    )


def _build_unigram(special: list[str]) -> dict[str, Any]:
    """Return a Unigram tokenizer.json whose first tokens are `special`."""
    vocab = [(token, 0.0) for token in special] + [(text, score) for text, score, _ in _PIECES]
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    return _build_file(
        special,
        {"type": "Unigram", "vocab": vocab, "unk_id": special.index("<unk>")},
        normalizer={"type": "Precompiled", "precompiled_charsmap": _CHARSMAP},
        pre_tokenizer=step,
        decoder=step,
    )


def _build_word_piece(special: list[str]) -> dict[str, Any]:
    """Return a WordPiece tokenizer.json whose first tokens are `special`."""
    vocab = _assign_ids(
        [*special, *vocabulary_files.CHARACTERS, *(f"##{c}" for c in vocabulary_files.CHARACTERS)]
    )
    options = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    boolean_options = {"clean_text": True, "handle_chinese_chars": True, "lowercase": False}
    return _build_file(
        special,
        {"type": "WordPiece", "vocab": vocab, "unk_token": "<unk>", **options},
        normalizer={"type": "BertNormalizer", "strip_accents": None, **boolean_options},
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )


def _build_word_level(special: list[str]) -> dict[str, Any]:
    """Return a WordLevel tokenizer.json whose first tokens are `special`."""
    model = {"type": "WordLevel", "vocab": _assign_ids([*special, "a", "hi"]), "unk_token": "<unk>"}
    return _build_file(special, model, pre_tokenizer={"type": "Whitespace"})


def _build_sentencepiece(algorithm: int, special: list[str]) -> bytes:
    """Return a serialized SentencePiece model with a charsmap and the `special` tokens."""
    reserved = {text for text, _, _ in vocabulary_files.LLAMA_RESERVED}
    control = [(token, 0.0, vocabulary_files.CONTROL) for token in special if token not in reserved]
    model_type, normalizer_spec, charsmap = 3, 3, 2
    pieces = [*vocabulary_files.LLAMA_RESERVED, *control, *_PIECES]
    model = vocabulary_files.build_sentencepiece_model(
        pieces, {model_type: algorithm}, squeeze_spaces=True
    )
    # A second normalizer_spec is merged into the first.
    spec = vocabulary_files.encode_message({charsmap: base64.b64decode(_CHARSMAP)})
    return model + vocabulary_files.encode_message({normalizer_spec: spec})
