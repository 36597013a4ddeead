"""Fixtures shared by all tests."""

import gc
import json
import subprocess
import sys
from pathlib import Path

import pytest
from adapter_reuse import reuse_transformers_processes  # noqa: F401
from mock_hub import serve_mock_hub
from network_skips import pytest_runtest_makereport, pytest_runtest_setup  # noqa: F401

from scripts.support.gguf_files.writing import ALPHABET, build_vocabulary_keys, write_gguf

REPOSITORY = Path(__file__).resolve().parents[1]


def pytest_configure():
    """Collect garbage less often than Python's default, as the command line does."""
    gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def repository():
    """The root directory of the checkout."""
    return REPOSITORY


@pytest.fixture(scope="session")
def examples():
    return REPOSITORY / "examples"


@pytest.fixture(scope="session")
def reported_faults():
    """The directory of tokenizer faults, each with a `bad` model directory that has it."""
    return REPOSITORY / "tests" / "faults"


@pytest.fixture(scope="session")
def shared_directory():
    """The directory of recorded cases and public models, next to the checkout."""
    directory = REPOSITORY.parent / "shared"
    if not (directory / "wild").is_dir():
        pytest.skip("the corpus in ../shared is not part of the repository")
    return directory


@pytest.fixture(scope="session")
def cli():
    """A function that runs the real command line in a subprocess."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "tokspec", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", check=False, **options
        )

    return run


@pytest.fixture
def mock_hub(tmp_path):
    """A local mock of the Hugging Face Hub.

    Fill its `files`, and run `cli(..., env=mock_hub.environment)` on `hf://org/model`.
    """
    with serve_mock_hub(tmp_path / "hf") as hub:
        yield hub


@pytest.fixture(scope="session")
def llama_cpp():
    """A session of the llama.cpp build that is installed on this machine."""
    from tokspec.engines.connection import LibraryNotFoundError
    from tokspec.engines.session_pool import SessionPool

    with SessionPool() as pool:
        try:
            session = pool.get_session("llama.cpp")
        except LibraryNotFoundError:
            pytest.skip("llama.cpp is not installed: .ci/run gets conda-forge's, with micromamba")
        yield session


@pytest.fixture(scope="session")
def sampled_sweep_characters():
    from tokspec.comparison.sweeps import iter_sweep_characters

    return list(iter_sweep_characters())[::64]


@pytest.fixture
def short_unicode_sweep(sampled_sweep_characters, monkeypatch):
    """Make `certify --tokenizer` in this process probe one in 64 characters of its sweep."""
    name = "tokspec.certification.large_inputs.iter_sweep_characters"
    monkeypatch.setattr(name, lambda: sampled_sweep_characters)


# A small model directory, and the GGUF file that conversion makes of it.
MERGES = ["a b", "1 0", "Ġ !"]
BASE = [*ALPHABET, "ab", "10", "Ġ!"]
ADDED = ["<|user|>", "<|stop|>", "<|done|>"]  # ids 259 to 261
TEMPLATE = "{% for m in messages %}<|user|>{{ m.content }}<|stop|>{% endfor %}"


@pytest.fixture
def write_source_directory(tmp_path):
    """A function that writes a small model directory.

    It takes added token `flags`, extra `files`, and members of tokenizer.json to replace.
    """

    def write(flags=None, files=None, **members):
        byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
        default_flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        added = [
            {
                "id": len(BASE) + n,
                "content": token,
                "special": True,
                **default_flags,
                **(flags or {}),
            }
            for n, token in enumerate(ADDED)
        ]
        vocab = {token: token_id for token_id, token in enumerate(BASE)}
        tokenizer = {
            "version": "1.0",
            "added_tokens": added,
            "pre_tokenizer": byte_level,
            "decoder": byte_level,
            "model": {"type": "BPE", "vocab": vocab, "merges": MERGES},
        }
        config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|stop|>"}
        defaults = {
            "tokenizer.json": tokenizer | members,
            "tokenizer_config.json": config | {"chat_template": TEMPLATE},
            "config.json": {"architectures": ["LlamaForCausalLM"], "model_type": "llama"},
        }
        (directory := tmp_path / "source").mkdir(exist_ok=True)
        for name, content in (defaults | (files or {})).items():
            text = content if isinstance(content, str) else json.dumps(content)
            (directory / name).write_text(text, encoding="utf-8")
        return directory

    return write


@pytest.fixture
def write_converted_gguf(tmp_path):
    """A function that writes the GGUF conversion of `write_source_directory`'s model.

    It takes `changes` to the GGUF keys.
    """

    def write(name="model.gguf", added=ADDED, **changes):
        defaults = {
            "base": BASE,
            "pre": "trillion",  # GPT-2's splits, without its clean-up in decoding
            "merges": MERGES,
            "eos_token_id": 260,
            "tokenizer.chat_template": TEMPLATE,
        }
        return write_gguf(tmp_path / name, build_vocabulary_keys(added, **defaults | changes))

    return write
