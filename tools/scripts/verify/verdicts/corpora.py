"""The model directories on which verdicts are compared."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tokspec.files.opening import open_target

REPOSITORY = Path(__file__).resolve().parents[4]
SHARED = REPOSITORY.parent / "shared"
FAULTS = REPOSITORY / "tests" / "faults"
HUB_MODELS = (
    "google-t5/t5-small",
    "google/flan-t5-base",
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "FacebookAI/xlm-roberta-base",
    "openai/whisper-tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
)
# The text for which the manifest of the wild corpus gives ids.
MIXED_TEXT = (
    "Hello, World! It's 2026:  two spaces.\nCafé naïve Über 你好世界 こんにちは 😀\n\nThe end"
)


class CorpusTarget(NamedTuple):
    name: str
    directory: Path
    texts: tuple[str, ...] = (MIXED_TEXT,)  # encoded in addition to the counterexamples
    is_single_file: bool = False  # validate only its tokenizer.json
    load_name: str = "folder"  # the path given to validate and the readers


def iter_wild_targets() -> Iterator[CorpusTarget]:
    """Yield each directory of the shared corpus of published models."""
    for directory in sorted((SHARED / "wild").glob("*/")):
        if directory.is_dir():
            yield CorpusTarget(f"wild/{directory.name}", directory, load_name=directory.name)


def iter_fault_targets(root: Path = FAULTS) -> Iterator[CorpusTarget]:
    """Yield the `bad` and the `good` model directory of each fault case under `root`."""
    for case in sorted(root.glob("*/case.json")):
        for variant in ("bad", "good"):
            yield CorpusTarget(f"{root.name}/{case.parent.name}/{variant}", case.with_name(variant))


def iter_open_fault_targets() -> Iterator[CorpusTarget]:
    """Yield the shared fault directories that the repository lacks or has only at reduced size."""
    complete = (
        p.parent.name for p in FAULTS.glob("*/case.json") if b"needs_" not in p.read_bytes()
    )
    known = set(complete)
    return (
        target
        for target in iter_fault_targets(SHARED / "open-faults")
        if target.directory.parent.name not in known
    )


def iter_hub_targets() -> Iterator[CorpusTarget]:
    for model in HUB_MODELS:
        yield CorpusTarget(f"hf://{model}", open_target(f"hf://{model}").root, load_name=model)


def iter_case_targets(scratch: Path) -> Iterator[CorpusTarget]:
    """Write each tokenizer.json of the shared case list under `scratch`, and yield its target."""
    for line in (SHARED / "cases" / "tokenizer-json.jsonl").read_bytes().splitlines():
        case = json.loads(line)
        file, text = case["tokenizer"], case["input"]
        data = (file if isinstance(file, str) else json.dumps(file)).encode()
        texts = [text] if isinstance(text, str) else text
        yield write_single_file_target(scratch, f"cases/{case['name']}", data, texts)


def write_single_file_target(
    scratch: Path, name: str, data: bytes, texts: list[str]
) -> CorpusTarget:
    """Write `data` as `scratch`/`name`/tokenizer.json; return a target that encodes `texts`."""
    directory = scratch / name
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "tokenizer.json").write_bytes(data)
    return CorpusTarget(name, directory, tuple(texts), is_single_file=True)
