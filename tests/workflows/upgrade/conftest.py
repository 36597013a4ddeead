"""Fixtures: small model directories, and the two oracles started once."""

import functools
import json

import pytest

from tokspec.files.corpus import Corpus
from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR
from tokspec.workflows.upgrade.libraries import start_libraries
from tokspec.workflows.upgrade.upgrader import Upgrader

OLD, NEW = "transformers@4.57.6", "transformers@5.27.1"
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
DIGITS = {"type": "Digits", "individual_digits": True}


@pytest.fixture
def create_directory(tmp_path):
    """Return a directory factory. `digits` adds a pre-tokenizer that transformers 5 drops."""

    def create(name="model", digits=False, **config):
        tokens = [*(BYTE_TO_CHAR[byte] for byte in range(256)), "12", "<|endoftext|>"]
        steps = {"type": "Sequence", "pretokenizers": [DIGITS, BYTES]}
        file = {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": steps if digits else BYTES,
            "post_processor": BYTES,
            "decoder": BYTES,
            "model": {
                "type": "BPE",
                "vocab": {token: token_id for token_id, token in enumerate(tokens)},
                "merges": ["1 2"],
            },
        }
        (path := tmp_path / name).mkdir(parents=True)
        (path / "tokenizer.json").write_text(json.dumps(file))
        config = {"tokenizer_class": "GPT2Tokenizer", **config}
        (path / "tokenizer_config.json").write_text(json.dumps(config, indent=2))
        return path

    return create


@pytest.fixture
def create_changing_directory(create_directory):
    """Return a factory of directories whose repair is one key, which is the cheapest to find."""
    return functools.partial(create_directory, tokenizer_class="PreTrainedTokenizerFast")


@pytest.fixture(scope="package")
def libraries():
    """Yield running transformers 4 and 5 releases, as the old and the new side."""
    with start_libraries(OLD, [NEW]) as started:
        yield started


@pytest.fixture
def upgrade(libraries):
    """Return a function that upgrades a directory from OLD to NEW, and returns the result."""

    def run(path, destination=None, ignored=(), texts=(), may_drop_api=False, **arguments):
        corpus = Corpus(inline_texts=tuple(texts))
        upgrader = Upgrader(libraries, corpus, ignored, may_drop_api, arguments)
        return upgrader.plan_or_report(str(path), destination).execute(destination)

    return run
