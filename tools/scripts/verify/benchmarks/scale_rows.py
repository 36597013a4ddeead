"""Rows for large files, large corpora and many targets. A builder takes the scratch directory."""

import json
import math
import os
import random
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from scripts.support.gguf_files.writing import ALPHABET, build_vocabulary_keys, write_gguf
from scripts.verify.benchmarks.commands import (
    build_from_file_command,
    build_tokspec_command,
    build_validate_command,
    install_readers,
)
from scripts.verify.benchmarks.measurement import Command, Row
from scripts.verify.benchmarks.models import (
    ADDED_TOKEN_COUNT,
    SMOLLM2,
    copy_hub_model,
    create_speech_model,
)
from tokspec.engines.launch import get_environment_python
from tokspec.files.gguf import Tensor
from tokspec.readers.registry import TOKENIZERS_ORACLE, TRANSFORMERS
from tokspec.resources import ROOT, SCHEMAS

XLM_ROBERTA = "FacebookAI/xlm-roberta-base"
GPT2 = "openai-community/gpt2"
ROUND_TRIPS = """
import itertools, sys, tokenizers
tokenizer, lines = tokenizers.Tokenizer.from_file(sys.argv[1]), open(sys.argv[2], encoding="utf-8")
while texts := list(itertools.islice(lines, 2000)):
    tokenizer.decode_batch([row.ids for row in tokenizer.encode_batch(texts)])
"""


def build_large_file_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on a 9 MB tokenizer.json against `from_file`."""
    path = copy_hub_model(XLM_ROBERTA, scratch) / "tokenizer.json"
    return Row(
        build_validate_command("xlm-roberta-base, 9 MB", path),
        build_from_file_command(path),
        "0.5x time, 0.6x memory",
    )


def build_last_entry_fault_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on a 9 MB tokenizer.json whose last score is null."""
    valid_path = copy_hub_model(XLM_ROBERTA, scratch) / "tokenizer.json"
    data = valid_path.read_bytes()
    score = data.rindex(b",") + 1
    broken = scratch / "broken.json"
    broken.write_bytes(data[:score] + b"null" + data[data.index(b"]", score) :])
    work = build_validate_command(
        "The 9 MB file with a fault in its last entry", broken, statuses=(1,)
    )
    return Row(work, build_from_file_command(valid_path))


def build_small_file_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on GPT-2's tokenizer.json against `from_file`."""
    path = copy_hub_model(GPT2, scratch) / "tokenizer.json"
    return Row(
        build_validate_command("gpt2, 1.4 MB", path), build_from_file_command(path), "1.8x time"
    )


def build_check_jsonschema_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` against `check-jsonschema` on a 9 MB tokenizer.json."""
    path = copy_hub_model(XLM_ROBERTA, scratch) / "tokenizer.json"
    schema = SCHEMAS / "tokenizer" / "1.0.json"
    checker: list[str | Path] = [sys.executable, "-m", "check_jsonschema", "--schemafile", schema]
    baseline = Command("`check-jsonschema`", [*checker, path])
    return Row(build_validate_command("The 9 MB file", path), baseline, "0.1x time", is_long=True)


def build_sparse_weights_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` with and without a sparse 100 GB safetensors file."""
    original = copy_hub_model(SMOLLM2, scratch)
    directory = shutil.copytree(original, scratch / "with-weights")
    size, rows = 100 * 10**9, 49152
    header = {"model.embed_tokens.weight": {"dtype": "U8", "shape": [rows, size // rows]}}
    data = json.dumps(header).encode()
    with (directory / "model.safetensors").open("wb") as file:
        file.write(len(data).to_bytes(8, "little") + data)
        file.truncate(size)
    return Row(
        build_validate_command("with 100 GB of weights", directory),
        build_validate_command("without", original),
        "1.0x time",
    )


def build_chat_checks_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on a directory with and without a chat template."""
    directory = copy_hub_model(SMOLLM2, scratch)
    bare = shutil.copytree(directory, scratch / "without-template")
    config = json.loads((bare / "tokenizer_config.json").read_bytes()) | {"chat_template": None}
    (bare / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    return Row(
        build_validate_command("with a chat template", directory),
        build_validate_command("without", bare),
        "0.3 s more",
    )


def build_corpus_row(scratch: Path) -> Row:
    """Return the benchmark of `validate --texts` on 100 MB against batch encode and decode."""
    path, texts = copy_hub_model(SMOLLM2, scratch) / "tokenizer.json", scratch / "corpus.txt"
    prose = " ".join((ROOT / "SPEC.md").read_text("utf-8").split()).encode()
    lines = b"\n".join(re.findall(rb".{100,400} ", prose)) + b"\n"
    texts.write_bytes(lines * (10**8 // len(lines)))
    loop: list[str | Path] = [
        get_environment_python(TOKENIZERS_ORACLE),
        "-c",
        ROUND_TRIPS,
        path,
        texts,
    ]
    work = build_validate_command("a corpus of 100 MB", path, "--texts", texts)
    return Row(work, Command("`encode_batch` and `decode_batch`", loop), "2x time", is_long=True)


def build_huge_file_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on ten times XLM-R's vocabulary against the original."""
    original = copy_hub_model(XLM_ROBERTA, scratch) / "tokenizer.json"
    document = json.loads(original.read_bytes())
    pieces = document["model"]["vocab"]
    pieces += [[f"{text}{copy}~", score] for copy in range(9) for text, score in pieces]
    huge = scratch / "huge.json"
    huge.write_bytes(json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode())
    work = build_validate_command(
        f"Ten times the vocabulary, {huge.stat().st_size / 1e6:.0f} MB", huge
    )
    return Row(work, build_validate_command("the 9 MB file", original), "12x time and memory")


def build_more_added_tokens_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on 300,000 added tokens against 30,000."""
    many, fewer = (
        create_speech_model(n, scratch) for n in (10 * ADDED_TOKEN_COUNT, ADDED_TOKEN_COUNT)
    )
    work, baseline = (
        build_validate_command("Ten times the added tokens", many),
        build_validate_command("30,000", fewer),
    )
    return Row(work, baseline, "12x time and memory", is_long=True)


def build_gguf_header_row(scratch: Path) -> Row:
    """Return the benchmark of `validate` on a GGUF file with 150,000 merges.

    Each token is two earlier ones, merged. The 100 GB of weights are a sparse region.
    """
    rng, tokens = random.Random(0), [*ALPHABET]
    merges: dict[str, str] = {}
    while len(merges) < 150_000:
        left, right = (tokens[rng.randrange(min(len(tokens), 2_000))] for _ in range(2))
        if left + right not in merges and len(left + right) <= 12:
            merges[left + right] = f"{left} {right}"
            tokens.append(left + right)
    config = json.loads((copy_hub_model(SMOLLM2, scratch) / "tokenizer_config.json").read_bytes())
    extra_keys = {
        "tokenizer.chat_template": config["chat_template"],
        "eos_token_id": len(tokens) + 1,
    }
    keys = build_vocabulary_keys(
        ["<|im_start|>", "<|im_end|>"], base=tokens, merges=[*merges.values()], **extra_keys
    )
    embedding = Tensor("token_embd.weight", (166_400, len(tokens) + 2), 0, 0)
    path = write_gguf(scratch / "large.gguf", keys, [embedding])
    os.truncate(path, path.stat().st_size + 4 * math.prod(embedding.shape))
    work = build_validate_command(
        "A 100 GB GGUF file: 150,000 tokens, as many merges, a template", path
    )
    return Row(work, target="1 s, 150 MB")


def build_many_directories_row(scratch: Path) -> Row:
    """Return the row for 1,000 directories, hard-linked to three real ones to save disk space."""
    sources = [
        copy_hub_model(name, scratch) for name in (GPT2, "google-bert/bert-base-uncased", SMOLLM2)
    ]
    for number in range(1000):
        tree = "first" if number < 100 else "rest"
        source, copy = sources[number % len(sources)], scratch / "many" / tree / str(number)
        shutil.copytree(source, copy, copy_function=os.link)
    options = ("--recursive", "--format", "jsonl")
    work = build_validate_command(
        "1,000 directories (gpt2, BERT, SmolLM2)", scratch / "many", *options
    )
    baseline = build_validate_command("100 of them", scratch / "many" / "first", *options)
    return Row(work, baseline, "flat memory", is_long=True)


def build_many_upgrades_row(scratch: Path) -> Row:
    """Return the row for `upgrade`. SmolLM2 changes, so its repair is also computed and run."""
    sources = [
        copy_hub_model(name, scratch) for name in (GPT2, "google-bert/bert-base-uncased", SMOLLM2)
    ]
    for number in range(100):
        copy = scratch / "upgrade" / ("first" if number < 12 else "rest") / str(number)
        shutil.copytree(sources[number % len(sources)], copy, copy_function=os.link)
    install_readers(*TRANSFORMERS)
    command = ("upgrade", "--from", TRANSFORMERS[0], "--to", TRANSFORMERS[-1], "--recursive")
    label = "`upgrade`, 100 directories (gpt2, BERT, SmolLM2)"
    work = build_tokspec_command(label, *command, scratch / "upgrade", statuses=(1,))
    baseline = build_tokspec_command(
        "12 of them", *command, scratch / "upgrade" / "first", statuses=(1,)
    )
    return Row(work, baseline, "180 s, flat memory", is_long=True)


SCALE_ROWS: dict[str, Callable[[Path], Row]] = {
    "large-file": build_large_file_row,
    "last-entry-fault": build_last_entry_fault_row,
    "small-file": build_small_file_row,
    "check-jsonschema": build_check_jsonschema_row,
    "sparse-weights": build_sparse_weights_row,
    "chat-checks": build_chat_checks_row,
    "corpus": build_corpus_row,
    "huge-file": build_huge_file_row,
    "more-added-tokens": build_more_added_tokens_row,
    "gguf-header": build_gguf_header_row,
    "many-directories": build_many_directories_row,
    "many-upgrades": build_many_upgrades_row,
}
