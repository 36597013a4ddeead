"""Run the vectors of tokenizer.json, with their controls, on the reference in this process.

The branch coverage test measures this script, and mutate_reference.py runs parts of it.
"""

import importlib
import sys
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import asdict

from tokspec.certification.recording import extract_response_outputs, to_request
from tokspec.certification.vectors import Case, LoadCase, load_suite, to_file_bytes
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.tokenizer import parse_exactly
from tokspec.tokenizer.components import TokenizerFile


class VectorSet(NamedTuple):
    name: str
    file: TokenizerFile
    cases: list[Case]


def iter_vector_sets() -> Iterator[VectorSet]:
    """Yield each tokenizer.json group and its control, without load cases, which test the parser.

    The `scale.` groups are skipped: they take minutes under coverage and reach no further branch.
    """
    for group in (g for g in load_suite().groups if not g.feature.startswith("scale.")):
        for variant in filter(None, (group, group.get_control())):
            cases: list[Case] = [c for c in variant.cases if not isinstance(c, LoadCase)]
            if group.layer.startswith("tokenizer-") and cases:
                file = parse_exactly(to_file_bytes(variant.files["tokenizer.json"]))
                yield VectorSet(group.id, file, cases)


def iter_failing_cases(vector_set: VectorSet) -> Iterator[str]:
    """Yield the id of each case in `vector_set` on which the reference's output is wrong."""
    reference = importlib.import_module("tokspec.reference")  # late, to load an installed mutant
    engine = ReferenceEngine(reference.create_tokenizer(vector_set.file).load())
    for case in vector_set.cases:
        try:
            actual = {
                "error": False,
                **extract_response_outputs(engine.compute_response(to_request(case))),
            }
        except reference.SpecifiedError as error:
            actual = {"error": bool(str(error))}
        expected = asdict(case.expected)
        if any(value is not None and actual.get(key) != value for key, value in expected.items()):
            yield f"{vector_set.name}/{case.name}"


def main() -> int:
    failures = [
        name for vector_set in iter_vector_sets() for name in iter_failing_cases(vector_set)
    ]
    print(*failures, f"{len(failures)} cases fail", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
