"""Targets with equal vocabularies or templates share work, and no finding."""

import gc
import json
import weakref
from pathlib import Path

import pytest

from tokspec.files import model_lists
from tokspec.files.cache import MAX_BATCH_ENTRIES, BatchCache
from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR
from tokspec.validation.batch import iter_results
from tokspec.validation.check import check_target
from tokspec.validation.options import ValidationOptions

OPTIONS = ValidationOptions()
ALPHABET = [BYTE_TO_CHAR[byte] for byte in range(256)]
MERGES = [["a", "b"], ["1", "2"], ["A", "b"], ["Ã", "©"], ["Ã©", "a"]]
TOKENS = [*ALPHABET, *map("".join, MERGES), "unmerged"]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
FLAGS = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)


def create_file(tokens=TOKENS, merges=MERGES, options=None, **parts):
    vocab = {token: token_id for token_id, token in enumerate(tokens)}
    model = {"type": "BPE", **(options or {}), "vocab": vocab, "merges": merges}
    return {"pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL, **parts, "model": model}


def create_added_tokens(content):
    return [{"id": TOKENS.index(content), "content": content, **FLAGS}]


def split_before_byte_level(step):
    return {"type": "Sequence", "pretokenizers": [step, BYTE_LEVEL]}


DIGITS = split_before_byte_level({"type": "Digits", "individual_digits": True})
VARIANTS = {
    "added-token": create_file(added_tokens=create_added_tokens("unmerged")),
    "pre-tokenizer": create_file(pre_tokenizer=DIGITS),
    "not-byte-level": create_file(pre_tokenizer={"type": "Whitespace"}, decoder=None),
    "normalizer": create_file(normalizer={"type": "NFD"}),
    "ignore-merges": create_file(options={"ignore_merges": True}),
    "prefix": create_file(options={"continuing_subword_prefix": "#"}),
    "positions": create_file(added_tokens=[], padding=None),
    # Each of these has a list of the same length in bytes as the base.
    "merges": create_file(merges=[MERGES[0], MERGES[0], *MERGES[2:]]),
    "vocab": create_file(tokens=[*TOKENS[:-1], "unmergee"]),
    "vocab-without-merge-result": create_file(tokens=[t.replace("12", "13") for t in TOKENS]),
}


def write_file(directory, name, file):
    path = directory / name / "tokenizer.json"
    path.parent.mkdir()
    path.write_text(json.dumps(file, indent=1), encoding="utf-8")
    return str(path)


def validate_in_process(labels):
    jobs = [(label, OPTIONS) for label in labels]
    return list(iter_results(jobs, None, min_parallel_jobs=3))


@pytest.fixture
def merge_tables(monkeypatch):
    """A weak reference to each merge table that a file is parsed into."""
    references, build_table = [], model_lists.build_merge_table

    def build_and_record(*arguments):
        references.append(weakref.ref(table := build_table(*arguments)))
        return table

    monkeypatch.setattr(model_lists, "build_merge_table", build_and_record)
    return references


@pytest.mark.parametrize("name", VARIANTS)
def test_result_does_not_depend_on_previous_target(tmp_path, name):
    base = write_file(tmp_path, "base", create_file())
    variant = write_file(tmp_path, "variant", VARIANTS[name])
    expected = {label: check_target(label, OPTIONS) for label in (base, variant)}
    assert expected[base].findings != expected[variant].findings
    for labels in ([base, variant, base], [variant, base]):
        assert validate_in_process(labels) == [expected[label] for label in labels]


TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)
END_TOKEN = {"id": len(TOKENS), "content": "<|end|>", **FLAGS}
CHAT_VARIANTS = {
    "template": (create_file(), {"chat_template": TEMPLATE.replace(".content", "")}),
    "role": (create_file(), {"chat_template": TEMPLATE, "eos_token": "ab"}),
    "location": (create_file(), {"chat_template": [{"name": "default", "template": TEMPLATE}]}),
    "added-token": (create_file(added_tokens=[END_TOKEN]), {"chat_template": TEMPLATE}),
}


def write_directory(directory, name, file, config):
    path = Path(write_file(directory, name, file)).with_name("tokenizer_config.json")
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **config}
    path.write_text(json.dumps(config), encoding="utf-8")
    return str(path.parent)


@pytest.mark.parametrize("name", CHAT_VARIANTS)
def test_chat_findings_do_not_depend_on_previous_target(tmp_path, name):
    base = write_directory(tmp_path, "base", create_file(), {"chat_template": TEMPLATE})
    variant = write_directory(tmp_path, "variant", *CHAT_VARIANTS[name])
    expected = [check_target(label, OPTIONS) for label in (base, variant)]
    chat_findings = [[f for f in r.findings if f.rule.startswith("template-")] for r in expected]
    assert chat_findings[0] != chat_findings[1]
    assert validate_in_process([base, variant]) == expected


def test_equal_lists_are_parsed_once(tmp_path, merge_tables):
    names = ("added-token", "pre-tokenizer", "ignore-merges", "positions")
    validate_in_process([write_file(tmp_path, name, VARIANTS[name]) for name in names])
    assert len(merge_tables) == 1


def test_cache_holds_few_vocabularies_and_frees_them(tmp_path, merge_tables):
    cache = BatchCache()
    for index in range(MAX_BATCH_ENTRIES + 3):
        label = write_file(tmp_path, str(index), create_file(tokens=[*TOKENS, f"word{index}"]))
        with cache.activate():
            check_target(label, OPTIONS)
    gc.collect()
    assert sum(reference() is not None for reference in merge_tables) == MAX_BATCH_ENTRIES
    del cache
    gc.collect()
    assert [reference() for reference in merge_tables] == [None] * (MAX_BATCH_ENTRIES + 3)


def test_saved_vocabulary_files_are_compared_with_each_target(tmp_path):
    labels = []
    for name in ("positions", "merges", "vocab"):
        directory = Path(write_file(tmp_path, name, VARIANTS[name])).parent
        vocab = json.dumps(
            create_file()["model"]["vocab"], ensure_ascii=False, separators=(",", ":")
        )
        (directory / "vocab.json").write_bytes(vocab.encode())
        lines = ["#version: 0.2", *map(" ".join, MERGES), ""]
        (directory / "merges.txt").write_bytes("\n".join(lines).encode())
        labels.append(str(directory))
    assert validate_in_process(labels) == [check_target(label, OPTIONS) for label in labels]
