"""Corrupt each file of a directory at random. Any exception in a reader or rule fails the test.

TOKSPEC_FUZZ_ROUNDS sets the number of rounds.
"""

import json
import os
import random
import re

import pytest

import tokspec
from tokspec.validation.output.as_json import format_jsonl_line
from tokspec.validation.text import format_result

ROUNDS = int(os.environ.get("TOKSPEC_FUZZ_ROUNDS", "30"))
SCALAR = re.compile(rb'"(?:[^"\\]|\\.)*"(?!:)|-?\d+|true|false|null')
VALUES = [
    *(
        b"null",
        b"true",
        b"-1",
        b"0.5",
        b"4294967296",
        b"1" + b"0" * 400,
        b"NaN",
        b'""',
        b'"\\ud800"',
    ),
    *(b"[]", b"{}", b"[null]", b"[[]]", b'["a", "a"]', b'{"a": {}}', b'{"content": 1}', b'"a"'),
]
BYTES = [b"", b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b" ", b'"', b"\\", b",", b"]", b"{"]
FLAGS = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
END = {"content": "<e>", **FLAGS, "special": True}
VOCABULARY = {"a": 0, "b": 1, "ab": 2, "<e>": 3}
FILES = {
    "tokenizer_config.json": {
        "tokenizer_class": "CLASS",
        "added_tokens_decoder": {"3": END},
        "additional_special_tokens": ["<e>"],
        "add_prefix_space": False,
        "eos_token": "<e>",
        "model_max_length": 8,
    },
    "special_tokens_map.json": {"eos_token": END, "unk_token": "<e>"},
    "added_tokens.json": {"<e>": 3},
    "config.json": {"model_type": "gpt2", "vocab_size": 4, "eos_token_id": 3},
    "generation_config.json": {"eos_token_id": [3], "pad_token_id": 3},
    "vocab.json": VOCABULARY,
    "merges.txt": "#version: 0.2\na b\n",
    "vocab.txt": "[UNK]\na\n##b\n",
    "tokenizer.json": {
        "version": "1.0",
        "added_tokens": [{"id": 3, **END}],
        "normalizer": {"type": "Replace", "pattern": {"Regex": " +"}, "content": " "},
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
        "post_processor": {"type": "BertProcessing", "sep": ["<e>", 3], "cls": ["<e>", 3]},
        "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0},
        "model": {"type": "BPE", "vocab": VOCABULARY, "merges": ["a b"], "unk_token": "<e>"},
    },
}
CLASSES = ["GPT2Tokenizer", "BertTokenizer", "T5Tokenizer", "LlamaTokenizer", "TokenizersBackend"]


def corrupt_data(data, rng):
    """Return `data` with a random JSON scalar, byte range or the whole content replaced."""
    scalars = list(SCALAR.finditer(data))
    if scalars and rng.random() < 0.7:
        start, end = rng.choice(scalars).span()
        return data[:start] + rng.choice(VALUES) + data[end:]
    if rng.random() < 0.2:
        return rng.choice(VALUES)
    start = rng.randrange(len(data))
    return data[:start] + rng.choice(BYTES) + data[start + rng.choice([0, 1, 9, 10**6]) :]


@pytest.mark.parametrize("file_name", [*FILES, "spiece.model"])
def test_corrupt_file_does_not_crash_validation(file_name, repository, write):
    model = repository / "vectors" / "cases" / "folder" / "files" / "t5.model"
    valid_files = {
        n: (c if isinstance(c, str) else json.dumps(c)).encode() for n, c in FILES.items()
    }
    valid_files["spiece.model"] = model.read_bytes()
    for seed in range(ROUNDS):
        rng = random.Random(f"{file_name} {seed}")
        files = {name: data for name, data in valid_files.items() if rng.random() < 0.7}
        files[file_name] = corrupt_data(valid_files[file_name], rng)
        files.setdefault("tokenizer_config.json", valid_files["tokenizer_config.json"])
        class_name = rng.choice(CLASSES).encode()
        paths = {
            n: write(f"{seed}/{n}", data.replace(b"CLASS", class_name)) for n, data in files.items()
        }
        for target in (paths[file_name], paths[file_name].parent):
            result = tokspec.validate(target)
            assert format_result(result, [], show_notes=True).encode()
            assert json.loads(format_jsonl_line(result))["error"] is None
