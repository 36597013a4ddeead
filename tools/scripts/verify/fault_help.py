"""Check that following the help for each case of tests/faults removes its warnings and symptom."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.support.fault_cases import (
    FIXED_DIRECTORY,
    copy_case,
    follow_help,
    read_case,
    read_case_help,
)
from scripts.support.loading import load_gguf, require_engine
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.engines.environments import ensure_python_environment
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import AnyRequest, Encode, RoundTrip
from tokspec.engines.session import EngineSession, start_session
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS, TOKENIZERS_ORACLE

_EVALUATE_EXPECTATIONS = Path(__file__).parents[1] / "in_reader" / "evaluate_expectations.py"
_LLAMA_CPP = "llama.cpp"
_TOKENIZERS_RELEASES = (TOKENIZERS[0], TOKENIZERS_ORACLE)


def check_cases(case_directories: Sequence[Path]) -> dict[str, list[str]]:
    """Return the failures of each case. Each affected release runs in one process."""
    failures: dict[str, list[str]] = {}
    cases_by_reader: dict[str, list[Path]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for directory in case_directories:
            copy_case(directory, case_copy := Path(scratch, directory.name))
            failures[directory.name] = list(follow_help(case_copy))
            readers = _list_readers(case_copy) if read_case_help(case_copy).expect else []
            if not readers and not read_case_help(case_copy).limitation:
                failures[directory.name].append("no real library checks the symptom")
            for reader in readers:
                cases_by_reader.setdefault(reader, []).append(case_copy)
        for reader, case_copies in cases_by_reader.items():
            for name, failure in _iter_expectation_failures(reader, case_copies, Path(scratch)):
                failures[name].append(failure)
    return failures


def _list_readers(case_directory: Path) -> list[str]:
    """Return the affected releases to run. Of tokenizers, only `_TOKENIZERS_RELEASES` are run."""
    affected = (name.replace("==", "@") for name in read_case(case_directory)["affected"])
    return [
        name
        for name in affected
        if name.startswith(("transformers@", _LLAMA_CPP)) or name in _TOKENIZERS_RELEASES
    ]


def _iter_expectation_failures(
    reader: str, case_copies: Sequence[Path], scratch_directory: Path
) -> Iterator[tuple[str, str]]:
    """Yield (case, failure) unless `expect` is false before the help is followed, then true."""
    jobs: list[tuple[str, str]] = []
    for index, case_copy in enumerate(case_copies):
        # A neutral name, because transformers 4 guesses a class from words in the path.
        (link := scratch_directory / f"{index}").unlink(missing_ok=True)
        link.symlink_to(case_copy, target_is_directory=True)
        case_help = read_case_help(case_copy)
        jobs += [
            (str(Path(link.name, name, case_help.target)), str(case_help.expect))
            for name in ("bad", FIXED_DIRECTORY)
        ]
    if reader.startswith(_LLAMA_CPP):
        with start_session(_LLAMA_CPP) as session:
            reasons = [_evaluate_gguf(session, scratch_directory / path, e) for path, e in jobs]
    else:
        reasons = _evaluate_directories(reader, jobs, scratch_directory)
    for case_copy, before, after in zip(case_copies, reasons[::2], reasons[1::2], strict=True):
        if before is None:
            yield case_copy.name, f"{reader} does not show the symptom in bad/"
        if after is not None:
            yield case_copy.name, f"{reader} still shows the symptom: {after}"


def _evaluate_directories(
    reader: str, jobs: list[tuple[str, str]], scratch_directory: Path
) -> list[str | None]:
    """Evaluate each (directory, expression) of `jobs` in one process of the library `reader`."""
    output_path = scratch_directory / "reasons.json"
    python = ensure_python_environment(find_bundled_adapter(reader))
    subprocess.run(
        [python, _EVALUATE_EXPECTATIONS, output_path],
        input=json.dumps({"library": ReaderId.parse(reader).library, "jobs": jobs}).encode(),
        cwd=scratch_directory,
        capture_output=True,
        check=True,
    )
    reasons: list[str | None] = json.loads(output_path.read_bytes())
    return reasons


def _evaluate_gguf(session: EngineSession, path: Path, expression: str) -> str | None:
    """Return None if `expression` is true of the GGUF file at `path`, otherwise its value."""
    engine = require_engine(load_gguf(session, path), str(path))

    def send_request(request: AnyRequest) -> object:
        reply = engine.send_request(request)
        return reply if isinstance(reply, Failure) else reply.value

    names = {"send_request": send_request, "Encode": Encode, "RoundTrip": RoundTrip}
    value = eval(expression, names)
    return None if value else repr(value)
