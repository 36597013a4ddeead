"""Compare the verdicts of `validate --run` with direct calls to the libraries.

usage: check_run.py [--reader transformers@X]... [DIRECTORY]...

A `fails` or `differs` must reproduce on a counterexample. An `ok` must hold on texts that `--run`
never tests.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tokspec
from scripts.verify.verdicts.corpora import MIXED_TEXT, SHARED
from tokspec.engines.launch import get_environment_python
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS_ORACLE, TRANSFORMERS

Ids = list[list[int] | None] | None
UNRECORDED = ("transformers@4.57.2", "transformers@5.18.0")
WORDS = ("hello", "world")
OTHER_TEXTS = (
    MIXED_TEXT,
    "She paid $1,204.50 on 3 March; nobody else's card worked.",
    "for (int i = 0; i < 10; i++) {\n\t\tsum += a[i];\n}",
    "  Größe, œuvre, Łódź, Ελλάδα, Київ, 東京、서울 🙂  ",
    "MKTAYIAKQR ACGTTGCA C1=CC=CC=C1O",
)
_PROGRAM = Path(__file__).parents[1] / "in_reader" / "encode_directories.py"


def encode_directly(reader: str, texts: dict[str, list[str]]) -> dict[str, Ids]:
    """Return the ids of `texts` by directory, from the library `reader` without an adapter."""
    job = json.dumps({"library": ReaderId.parse(reader).library, "texts": texts}).encode()
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "ids.json")
        command: list[str | Path] = [get_environment_python(reader), "-I", _PROGRAM, output]
        subprocess.run(command, input=job, check=True, capture_output=True)
        ids_by_target: dict[str, Ids] = json.loads(output.read_bytes())
    return ids_by_target


def compute_actual_verdict(reader: str, outputs: dict[str, Ids]) -> str:
    """Return `refuses`, `fails`, `differs` or `ok` for `reader`, from the real ids in `outputs`."""
    if (actual := outputs[reader]) is None:
        return "refuses"
    if None in actual:
        return "fails"
    written = outputs[TOKENIZERS_ORACLE]
    baselines = [written] if written else [outputs[name] or actual for name in TRANSFORMERS]
    pairs = (pair for baseline in baselines for pair in zip(baseline, actual, strict=True))
    return "differs" if any(expected not in (None, ids) for expected, ids in pairs) else "ok"


def is_confirmed(result: tokspec.Result, reader: str, outputs: dict[str, Ids]) -> bool:
    """Return whether the real ids in `outputs` confirm the verdict of `result` for `reader`."""
    verdict, real = result.readers[reader], compute_actual_verdict(reader, outputs)
    if verdict == "unknown":
        configs = Path(result.target).glob("*config.json")
        return any(b'"auto_map"' in path.read_bytes() for path in configs)
    if (verdict, real) == ("differs", "ok") and (actual := outputs[reader]):
        return not outputs[TOKENIZERS_ORACLE] and actual[0] == actual[1]  # it has no vocabulary
    return verdict == real


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="*", help="default: the directories in ../shared")
    parser.add_argument("--reader", action="append", help=f"default: {', '.join(UNRECORDED)}")
    options = parser.parse_args()
    readers = options.reader or UNRECORDED
    directories = options.directories or sorted(
        [*SHARED.glob("wild/*/"), *SHARED.glob("*faults/*/*/")]
    )
    results = list(tokspec.validate_many(directories, readers=readers, run=True))
    texts = {
        r.target: [*WORDS, *OTHER_TEXTS, *(f.witness for f in r.findings if f.witness is not None)]
        for r in results
    }
    ids_by_reader = {
        name: encode_directly(name, texts) for name in {*readers, *TRANSFORMERS, TOKENIZERS_ORACLE}
    }
    counts = {reader: Counter[str]() for reader in readers}
    for result in results:
        if result.error:
            print(f"not validated: {result.error}")
            continue
        outputs = {
            name: ids_by_target[result.target] for name, ids_by_target in ids_by_reader.items()
        }
        for reader in readers:
            counts[reader][str(verdict := result.readers[reader])] += 1
            if not is_confirmed(result, reader, outputs):
                counts[reader]["WRONG"] += 1
                actual = compute_actual_verdict(reader, outputs)
                print(
                    f"{result.target}: {reader}: the verdict is {verdict}, but should be {actual}"
                )
    for reader, count in counts.items():
        print(f"{reader}: {', '.join(f'{n} {verdict}' for verdict, n in count.most_common())}")
    return int(any(count["WRONG"] for count in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
