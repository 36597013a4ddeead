"""The reference's independence, its single stages, and its agreement with the oracle."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import tokspec.reference
from scripts.support.hub_pins import get_pinned_target
from tokspec.reference import Tokenizer
from tokspec.tokenizer import components as c

FOREIGN_MODULES = {
    "unicodedata",
    "regex",
    "tokenizers",
    "transformers",
    "sentencepiece",
    "tiktoken",
}
TABLE_METHODS = {
    *["lower", "upper", "casefold", "swapcase", "title", "capitalize", "splitlines"],
    *[name for name in dir(str) if name.startswith("is") and name != "isascii"],
}
WHITESPACE_BY_DEFAULT = {"strip", "lstrip", "rstrip", "split", "rsplit"}
LENGTH = 30_000


def test_reference_uses_no_python_unicode_tables_or_tokenizer_library():
    for path in Path(tokspec.reference.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.alias(name=name) | ast.ImportFrom(module=name):
                    assert name.partition(".")[0] not in FOREIGN_MODULES, path
                case ast.Attribute(attr=name):
                    assert name not in TABLE_METHODS, path
                case ast.Call(func=ast.Attribute(attr=name), args=[]):
                    assert name not in WHITESPACE_BY_DEFAULT, path


@pytest.mark.parametrize(
    "model",
    [
        c.BPE({"a": 0, "aa": 1}, [("a", "a")]),
        c.WordPiece({"a": 0, "aa": 1}, "a", "", LENGTH),
        c.Unigram(["a", "aa"], [-1.0, -1.0]),
    ],
    ids=lambda model: model.type,
)
def test_long_word_is_encoded(model):
    """The reference gives the expected ids and last offset for a word of 30,000 characters."""
    encoding = Tokenizer(c.TokenizerFile(model, normalizer=c.NFC())).encode("a" * LENGTH)
    assert encoding.ids == [1] * (LENGTH // 2)
    assert encoding.offsets[-1] == (LENGTH - 2, LENGTH)


def test_long_whitespace_run_is_stripped_once():
    """An added space token with `lstrip` and `rstrip` consumes 30,000 spaces as one token."""
    token = c.AddedToken(0, " ", False, True, True, False, False)
    file = c.TokenizerFile(c.WordLevel({}, "?"), (token,))
    assert Tokenizer(file).encode(" " * LENGTH).offsets == [(0, LENGTH)]


def test_each_stage_runs_in_isolation():
    """The reference can normalize, pre-tokenize, tokenize and decode as separate calls."""
    token = c.AddedToken(50, "<s>", False, False, False, False, True)
    model = c.WordPiece({"?": 0, "a": 1, "##b": 2}, "?", "##", 100)
    decoder = c.WordPieceDecoder("##", cleanup=False)
    file = c.TokenizerFile(model, (token,), c.Lowercase(), c.Whitespace(), decoder=decoder)
    tokenizer = Tokenizer(file).load()
    assert tokenizer.normalize("AB!") == "ab!"
    assert [word.text for word in tokenizer.split_into_words("AB!<s>")] == ["ab", "!", "<s>"]
    assert tokenizer.tokenize("ab").tokens == ["a", "##b"]
    assert tokenizer.decode_tokens(["a", "##b", "a"]) == "ab a"
    assert tokenizer.added_ids == {"<s>": 3}


def run_script(repository, name, *arguments):
    """Run tools/scripts/verify/`name`, assert that it exits 0, and return its stdout."""
    command = [sys.executable, repository / "tools" / "scripts" / "verify" / name, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.mark.oracle
@pytest.mark.hub
@pytest.mark.parametrize(
    "model", ["FacebookAI/roberta-base", "google-bert/bert-base-uncased", "google-t5/t5-small"]
)
def test_real_tokenizers_match_oracle(repository, model):
    """The reference agrees with the tokenizers library on 150 texts for a published `model`."""
    output = run_script(
        repository, "compare_reference.py", "--texts", "150", get_pinned_target(model)
    )
    assert ": 0 differences on 150 texts" in output


@pytest.mark.oracle
def test_unicode_tables_match_oracle(repository):
    """A sample of the reference's Unicode tables agrees with the tokenizers library."""
    assert ", 0 differences" in run_script(repository, "check_unicode.py", "--step", "32")
