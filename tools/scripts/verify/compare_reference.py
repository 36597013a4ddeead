"""Compare the reference with the oracle on real tokenizers: every output, and the decoded text.

usage: compare_reference.py [--texts N] [--version 2.0] [TARGET ...]

With version 2.0, each file is first saved by that version's oracle.
"""

import argparse
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.support.loading import load_tokenizer_json, require_engine
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.texts import generate_vocabulary_texts
from tokspec.engines.engine import (
    Engine,
)
from tokspec.engines.launch import get_environment_python
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import AnyRequest, Decode, Encode, Reply
from tokspec.engines.session import start_session
from tokspec.files.opening import open_target
from tokspec.readers.registry import TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE
from tokspec.reference import create_tokenizer
from tokspec.tokenizer import parse_exactly
from tokspec.tokenizer.components import TokenizerFile

MODELS = (
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "facebook/bart-large-cnn",
    "openai/whisper-tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-mpnet-base-v2",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
CODE_POINTS = (range(0x250), range(0x300, 0x370), range(0x3400), range(0xE000, 0x20000))


def generate_texts(file: TokenizerFile, count: int) -> list[str]:
    """Return `count` texts: edge cases, vocabulary texts, and splices of both with random
    characters.
    """
    rng = random.Random(0)
    sources = [*EDGE_CASE_TEXTS[: count // 3], *generate_vocabulary_texts(file, count // 3)]
    texts = dict.fromkeys(sources)
    while len(texts) < count:
        texts["".join(_generate_fragment(rng, sources) for _ in range(rng.randint(1, 8)))] = None
    return list(texts)


def _generate_fragment(rng: random.Random, sources: list[str]) -> str:
    """Return a slice of one of `sources`, a run of one character, or random characters."""
    kind = rng.random()
    if kind < 0.6:
        source = rng.choice(sources)
        first = rng.randint(0, len(source))
        return source[first : first + 30]
    if kind < 0.7:  # runs of one letter make ties, which the last digit of a score decides
        return chr(rng.randrange(0x20, 0x7F)) * rng.randint(2, 12)
    return "".join(map(chr, rng.choices(rng.choice(CODE_POINTS), k=rng.randint(1, 4))))


def iter_requests(texts: list[str], reference: Engine) -> Iterator[AnyRequest]:
    """Yield encode and decode requests for `texts`. Every tenth is a pair; every third omits
    special tokens.
    """
    for index, text in enumerate(texts):
        request = Encode(text, texts[index - 1] if index % 10 == 9 else None, index % 3 != 2)
        yield request
        if isinstance(encoded := reference.send_request(request), Ok):
            yield from (Decode(encoded.value.ids, skip) for skip in (False, True))


def find_exact_mismatch(_request: AnyRequest, expected: Reply, actual: Reply) -> Iterator[str]:
    """Yield a description of the mismatch. The reference must also fail as the oracle does."""
    oracle, reference = (r.kind if isinstance(r, Failure) else r for r in (expected, actual))
    if oracle != reference:
        yield f"    reference {reference!a}\n    oracle    {oracle!a}"


def save_as_version_2(source: bytes) -> bytes:
    """Return the tokenizer.json `source` as the oracle of format version 2.0 saves it."""
    program = Path(__file__).parents[1] / "in_reader" / "save_tokenizer.py"
    command: list[str | Path] = [get_environment_python(TOKENIZERS_V2_ORACLE), "-I", program]
    return subprocess.run(command, input=source, check=True, stdout=subprocess.PIPE).stdout


def iter_differences(target: str, count: int, version: str) -> Iterator[str]:
    """Yield each mismatch between the reference and tokenizers on `count` texts for `target`."""
    if (document := open_target(target).get("tokenizer.json")) is None:
        sys.exit(f"{target} has no tokenizer.json")
    file = parse_exactly(source := document.data)
    texts = generate_texts(file, count)
    if version == "2.0":
        file = parse_exactly(source := save_as_version_2(source))
    reference = ReferenceEngine(create_tokenizer(file))
    with start_session(
        TOKENIZERS_ORACLE if file.version == "1.0" else TOKENIZERS_V2_ORACLE
    ) as session:
        oracle = require_engine(load_tokenizer_json(session, source), target)
        # One search for each request, so that equal mismatches are all counted.
        searches = (
            Search([request], find_exact_mismatch) for request in iter_requests(texts, reference)
        )
        for difference in compare_engines(oracle, reference, *searches).require_complete():
            yield f"  {difference.request!a}\n{difference.mismatch}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=[f"hf://{name}" for name in MODELS])
    parser.add_argument("--texts", type=int, default=2000)
    parser.add_argument("--version", choices=("1.0", "2.0"), default="1.0")
    arguments = parser.parse_args()
    total = 0
    for target in arguments.targets:
        mismatches = list(iter_differences(target, arguments.texts, arguments.version))
        print(
            f"{target}: {len(mismatches)} differences on {arguments.texts} texts",
            *mismatches[:3],
            sep="\n",
        )
        total += len(mismatches)
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
