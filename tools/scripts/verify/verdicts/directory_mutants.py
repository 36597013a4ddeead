"""Small model directories of many classes, each with up to three random config mutations."""

import copy
import json
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from scripts.verify.verdicts import corpora
from scripts.verify.verdicts.corpora import MIXED_TEXT, CorpusTarget
from tokspec.certification.vectors import load_suite, to_file_bytes
from tokspec.engines.session import write_files
from tokspec.files.schemas import load_schema
from tokspec.tokenizer.declared_tokens import FLAGS, ROLES

Files = dict[str, Any]  # parsed JSON, or bytes

_MAX_BASE_SIZE = 120_000  # bytes
_CONFIG, _MAP, _MODEL = "tokenizer_config.json", "special_tokens_map.json", "config.json"
_TEXTS = (MIXED_TEXT, "Hello", "a b", " a  1 ", "The cat\n12345 AB")
_TOKENS = ("<s>", "</s>", "<unk>", "<pad>", "[UNK]", "[SEP]", "<new>", "a", "ab", "")
_BOOLEAN_OPTIONS = """
    add_bos_token add_eos_token add_prefix_space legacy do_lower_case strip_accents trim_offsets
    tokenize_chinese_chars split_special_tokens keep_accents from_slow
"""
_MODEL_TYPES = """
    llama mistral gpt2 bert qwen2 t5 mt5 roberta phi3 gemma2 gpt_neox modernbert opt xlm-roberta
    whisper clip bart mpnet deberta-v2 olmo qwen3 falcon no-such-type
"""

# Listed explicitly, so that the mutations are independent of the classes that tokspec models.
_CLASSES = """
    PreTrained Albert Bart Bert Bloom ByT5 CLIP Camembert CodeGen CodeLlama Cohere DebertaV2
    DistilBert Electra GPT2 GPTNeoX Gemma Llama MBart MPNet Marian Nllb NoSuch Qwen2 Roberta T5
    Wav2Vec2CTC Whisper XLMRoberta XLNet
"""
_MODEL_KEYS = """
    vocab_size hidden_size num_attention_heads num_hidden_layers pad_token_id eos_token_id
    use_cache rms_norm_eps layer_norm_eps hidden_act tie_word_embeddings architectures
    max_position_embeddings
"""
_NAMES = ("my-bert-model", "runs/gpt2-tuned", "t5_v2", "deepseek-ai/deepseek-coder-1b", "llama")
_STRAY_FILES = ("tokenizer.model.v3", "tokenizer.model.bak", "tokenizer.json.bak")
_VALUES: tuple[Any, ...] = (None, None, True, False, 0, 7, 2.5, "", "x", [], ["a"], {})


class _DirectoryMutator:
    """Applies random edits in place to `files`, the parsed files of a model directory."""

    def __init__(self, rng: random.Random, files: Files) -> None:
        self.rng, self.files = rng, files
        self.name = "folder"

    def get_table(self, name: str) -> dict[str, Any]:
        """Return the JSON object of file `name`, first setting it to {} if it is not an object."""
        if not isinstance(self.files.get(name), dict):
            self.files[name] = {}
        table: dict[str, Any] = self.files[name]
        return table

    def generate_token(self) -> Any:
        """Return a random token for a config: a string, or an object with random flags."""
        content = self.rng.choice((*_TOKENS, *list_added_contents(self.files)))
        flags = {flag: self.rng.random() < 0.3 for flag in FLAGS}
        token_object = {"content": content, **flags}
        return self.rng.choice(
            (content, content, content, token_object, token_object | {"__type": "AddedToken"})
        )

    def drop_key(self) -> None:
        """Delete a random key of tokenizer_config.json or special_tokens_map.json."""
        if table := self.get_table(self.rng.choice((_CONFIG, _CONFIG, _CONFIG, _MAP))):
            del table[self.rng.choice(list(table))]

    def retype_key(self) -> None:
        """Set a random tokenizer config key to a value of a random JSON type."""
        table = self.get_table(self.rng.choice((_CONFIG, _CONFIG, _CONFIG, _MAP)))
        key = self.rng.choice([*table, *table, *load_schema("tokenizer-config/any")["properties"]])
        table[key] = copy.copy(self.rng.choice(_VALUES))

    def set_boolean_option(self) -> None:
        self.get_table(_CONFIG)[self.rng.choice(_BOOLEAN_OPTIONS.split())] = self.rng.choice(
            (True, True, False, False, None)
        )

    def set_role(self) -> None:
        """Set a random special token key, such as `bos_token`, to a random token or null."""
        role = self.rng.choice((*ROLES, "image_token"))
        table = self.get_table(self.rng.choice((_CONFIG, _MAP)))
        table[role] = self.generate_token() if self.rng.random() < 0.8 else None

    def set_list(self) -> None:
        """Set `additional_special_tokens` or `extra_special_tokens` to up to two random tokens."""
        key = self.rng.choice(("additional_special_tokens",) * 2 + ("extra_special_tokens",))
        tokens = [self.generate_token() for _ in range(self.rng.randrange(3))]
        named = {f"{name}_token": token for name, token in zip("xy", tokens, strict=False)}
        table = self.get_table(self.rng.choice((_CONFIG, _CONFIG, _MAP)))
        table[key] = named if self.rng.random() < 0.2 else tokens

    def swap_class(self) -> None:
        """Set a random `tokenizer_class` in tokenizer_config.json or config.json."""
        names = [f"{name}TokenizerFast" for name in _CLASSES.split()] + ["TokenizersBackend"]
        name = self.rng.choice(names)
        table = self.get_table(self.rng.choice((_CONFIG,) * 5 + (_MODEL,)))
        table["tokenizer_class"] = self.rng.choice((name, name.removesuffix("Fast")))

    def set_model_type(self) -> None:
        """Set a random `model_type` in config.json, and sometimes remove `tokenizer_class`."""
        self.get_table(_MODEL)["model_type"] = self.rng.choice(_MODEL_TYPES.split())
        if self.rng.random() < 0.3:
            self.get_table(_CONFIG).pop("tokenizer_class", None)

    def retype_model_key(self) -> None:
        """Set a random key of config.json to a value of a random JSON type."""
        if "model_type" not in (table := self.get_table(_MODEL)):
            table["model_type"] = self.rng.choice(_MODEL_TYPES.split())
        key = self.rng.choice([*table, *_MODEL_KEYS.split()])
        table[key] = copy.copy(self.rng.choice(_VALUES))

    def rename_directory(self) -> None:
        """Use a load path that suggests a model type, and often remove `tokenizer_class`."""
        self.name = self.rng.choice(_NAMES)
        if self.rng.random() < 0.6:
            self.get_table(_CONFIG).pop("tokenizer_class", None)

    def add_stray_file(self) -> None:
        """Add an invalid file whose name extends `tokenizer.model` or `tokenizer.json`."""
        self.files[self.rng.choice(_STRAY_FILES)] = b"x"

    def remove_file(self) -> None:
        if len(self.files) > 1:
            del self.files[self.rng.choice(list(self.files))]

    def edit_declared_tokens(self) -> None:
        """Edit a random entry of `added_tokens_decoder` or, without one, of added_tokens.json."""
        config = self.get_table(_CONFIG)
        if not isinstance(config.get("added_tokens_decoder"), dict):
            self.get_table("added_tokens.json")[self.rng.choice(_TOKENS)] = self.rng.randrange(400)
            return
        table = config["added_tokens_decoder"]
        entry = {"content": self.rng.choice(_TOKENS)}
        key = str(self.rng.randrange(400))
        if table and self.rng.random() < 0.7:
            old_key = self.rng.choice(list(table))
            entry, key = table.pop(old_key), self.rng.choice((old_key, old_key, key))
        if isinstance(entry, dict) and self.rng.random() < 0.7:
            table[key] = entry | {self.rng.choice(FLAGS): self.rng.random() < 0.6}

    def edit_tokenizer_file(self) -> None:
        """Remove a random pipeline component or added token from tokenizer.json."""
        if not isinstance(file := self.files.get("tokenizer.json"), dict):
            return
        slot = self.rng.choice(("normalizer", "pre_tokenizer", "post_processor", "added_tokens"))
        if slot != "added_tokens":
            file[slot] = None
        elif tokens := file.get(slot):
            tokens.remove(self.rng.choice(tokens))


_EDITS = (
    _DirectoryMutator.drop_key,
    _DirectoryMutator.retype_key,
    _DirectoryMutator.set_boolean_option,
    _DirectoryMutator.set_role,
    _DirectoryMutator.set_list,
    _DirectoryMutator.swap_class,
    _DirectoryMutator.set_model_type,
    _DirectoryMutator.retype_model_key,
    _DirectoryMutator.rename_directory,
    _DirectoryMutator.add_stray_file,
    _DirectoryMutator.remove_file,
    _DirectoryMutator.edit_declared_tokens,
    _DirectoryMutator.edit_tokenizer_file,
)


def iter_directory_mutants(scratch: Path, seed: int) -> Iterator[CorpusTarget]:
    """Yield randomly mutated model directories without end, each written under `scratch`."""
    rng, kinds = random.Random(seed), list(_load_bases().values())
    for number in count():
        base = rng.choice(rng.choice(kinds))
        mutator = _DirectoryMutator(
            rng, {name: _parse_if_json(name, data) for name, data in base.items()}
        )
        for _ in range(rng.choice((1, 1, 2, 3))):
            rng.choice(_EDITS)(mutator)
        directory = scratch / f"folders/{number}"
        files = mutator.files
        write_files(
            directory, {n: v if isinstance(v, bytes) else json.dumps(v) for n, v in files.items()}
        )
        tokens = dict.fromkeys([*_TOKENS[:-1], *list_added_contents(files)[-6:]])
        texts = (*_TEXTS, "a".join(tokens), " b ".join(tokens))
        yield CorpusTarget(f"folders/{number}", directory, texts, load_name=mutator.name)


def list_added_contents(files: Files) -> list[str]:
    """Return the strings of the added tokens in the tokenizer.json of `files`."""
    file = files.get("tokenizer.json")
    tokens = file.get("added_tokens") if isinstance(file, dict) else None
    return [token["content"] for token in tokens or () if isinstance(token.get("content"), str)]


def _load_bases() -> dict[object, list[dict[str, bytes]]]:
    """Return the base directories grouped by class and files, so that each group is equally
    likely.
    """
    groups = (group for group in load_suite().groups if group.layer == "folder")
    directories = [
        {name: to_file_bytes(file) for name, file in group.files.items()} for group in groups
    ]
    for target in (*corpora.iter_wild_targets(), *corpora.iter_fault_targets()):
        paths = [path for path in sorted(target.directory.iterdir()) if path.is_file()]
        if sum(path.stat().st_size for path in paths) <= _MAX_BASE_SIZE:
            directories.append({path.name: path.read_bytes() for path in paths})
    kinds: dict[object, list[dict[str, bytes]]] = {}
    for files in directories:
        config = _parse_if_json(_CONFIG, files.get(_CONFIG, b""))
        if isinstance(config, dict) and "auto_map" not in config:
            kind = (
                str(config.get("tokenizer_class")).removesuffix("Fast"),
                "tokenizer.json" in files,
            )
            kinds.setdefault(kind, []).append(files)
    return kinds


def _parse_if_json(name: str, data: bytes) -> Any:
    try:
        return json.loads(data.decode()) if name.endswith(".json") else data
    except ValueError:
        return data
