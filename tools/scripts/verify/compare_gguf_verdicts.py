"""Compare the predicted load verdict with llama.cpp's, on GGUF files and random mutations of them.

    python tools/scripts/verify/compare_gguf_verdicts.py ../shared/gguf/*/*.gguf --edits 500

Both recorded builds are run: the one in node-llama-cpp, and the one that the adapter finds.
They load only the vocabulary, so gguf-embedding-rows, which is about the weights, is left out.
Exits 1 if the agreement is under 99%.
"""

import argparse
import contextlib
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import tokspec
from scripts.support.gguf_files.edits import GgufMutator
from scripts.support.gguf_files.libraries import find_node_library, start_llama_cpp
from scripts.support.loading import load_gguf
from tokspec.engines.protocol import Failure
from tokspec.engines.session import EngineSession

_MIN_AGREEMENT = 0.99
# Their verdict can be `unknown`, since a newer build may load what the recorded ones reject.
_UNKNOWN_NAME_RULES = ("gguf-unknown-model", "gguf-unknown-pre")


def compare_files(
    sessions: Sequence[EngineSession], files: Iterable[tuple[str, bytes]], scratch: Path
) -> Iterator[tuple[str, bool, str | None]]:
    """Yield, for each file and build, the build's name, whether it rejects the file, and any
    mismatch.
    """
    for description, data in files:
        (path := scratch / "edited.gguf").write_bytes(data)
        findings = tokspec.validate(path, ignore=["gguf-embedding-rows"]).findings
        for session in sessions:
            reader = session.label
            causes = [
                f.message
                for f in findings
                if f.effects.get(reader) == "refuses"
                or (f.rule in _UNKNOWN_NAME_RULES and reader in f.effects)
            ]
            reply = load_gguf(session, path)
            is_rejected = isinstance(reply, Failure)
            actual = f"{reply!s:.200}" if is_rejected else "a load"
            mismatch = f"{description}: predicted {causes or 'a load'}, got {actual}"
            yield reader, is_rejected, None if is_rejected == bool(causes) else mismatch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    mutator = GgufMutator(options.files, options.seed)
    originals = ((path.name, path.read_bytes()) for path in options.files)
    edited = (mutator.generate_mutant() for _ in range(options.edits))
    is_below_threshold = False
    with contextlib.ExitStack() as stack:
        sessions = [
            stack.enter_context(start_llama_cpp(library)) for library in (None, find_node_library())
        ]
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for title, files in (("files", originals), ("edits", edited)):
            total, rejected, right = Counter[str](), Counter[str](), Counter[str]()
            for reader, is_rejected, mismatch in compare_files(sessions, files, scratch):
                total[reader] += 1
                rejected[reader] += is_rejected
                right[reader] += mismatch is None
                if mismatch:
                    print(ascii(f"{reader}: {mismatch}"), flush=True)
            for reader, count in total.items():
                print(f"{reader}: {right[reader]} of {count} {title} ({rejected[reader]} rejected)")
                is_below_threshold |= right[reader] < _MIN_AGREEMENT * count
    raise SystemExit(is_below_threshold)


if __name__ == "__main__":
    main()
