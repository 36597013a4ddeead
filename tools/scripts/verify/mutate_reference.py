"""Mutate the reference with mutmut's operators, and count the mutants that are killed.

The vectors run first. No vector may cover undefined behaviour or a limit, so a mutant that passes
them is then run against the tests for those.

Needs the `mutation` extra, and fork, which Windows lacks. mutmut's own runner starts pytest for
each mutant and skips decorated functions. This one mutates every function, and forks a process
that has parsed the vectors to run only those that reach the mutated lines.
"""

import argparse
import difflib
import gc
import io
import os
import random
import re
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType
from typing import Any, NamedTuple

import pytest
from coverage import Coverage, CoverageData
from libcst import FunctionDef
from mutmut.configuration import config
from mutmut.mutation.file_mutation import create_mutations

import tokspec.reference
from scripts.verify.reference_vectors import VectorSet, iter_failing_cases, iter_vector_sets
from tokspec import resources

PACKAGE = Path(tokspec.reference.__file__).parent
SOURCES = {path: path.read_text(encoding="utf-8") for path in sorted(PACKAGE.rglob("*.py"))}
COMPILED = {str(path): compile(source, path, "exec") for path, source in SOURCES.items()}
REQUIRED_SCORE = 0.98
MEMORY_LIMIT = 2**30
FAILURE_TESTS = resources.ROOT / "tests" / "reference" / "test_failures.py"
FAILURE_TESTS_TIMEOUT = 30


class Mutant(NamedTuple):
    path: Path
    write: Callable[[], str]  # gives the source, which is costly and which a sample may not need
    lines: range

    @property
    def source(self) -> str:
        return self.write()

    def is_in(self, output: str) -> bool:
        """Return whether `output`, saved from an earlier run, lists this mutant as a survivor."""
        written = SOURCES[self.path].splitlines()
        is_near = any(f"- {written[line - 1].strip()}\n" in output for line in self.lines)
        return is_near and self.format_diff() in output

    def format_diff(self) -> str:
        diff = difflib.unified_diff(SOURCES[self.path].splitlines(), self.source.splitlines(), n=0)
        return "".join(f"  {line[0]} {line[1:].strip()}\n" for line in list(diff)[3:])


class TimedVectorSet(NamedTuple):
    seconds: float
    context: str  # its name in the coverage data
    vector_set: VectorSet


def configure_mutmut() -> None:
    """Load mutmut's defaults, which requires a working directory that configures `source_paths`."""
    with TemporaryDirectory() as directory, chdir(directory):
        Path("setup.cfg").write_text(f"[mutmut]\nsource_paths={PACKAGE}\n", encoding="utf-8")
        config()


def iter_mutants(path: Path) -> Iterator[Mutant]:
    """Yield mutmut's mutations of every function in the source file `path`."""
    undecorated = re.sub(r"(?m)^( *)@", r"\1#@", SOURCES[path])
    module, mutations, *_ = create_mutations(str(path), undecorated)
    for mutation in mutations:
        if isinstance(function := mutation.contained_by_top_level_function, FunctionDef):
            span = mutation.source_span
            lines = range(span.start_line, span.end_line + 1)
            yield Mutant(path, partial(_apply_mutation, module, function, mutation), lines)


def _apply_mutation(module: Any, function: FunctionDef, mutation: Any) -> str:
    """Return the source of `module` with `mutation` applied and its decorators restored."""
    changed = function.deep_replace(mutation.original_node, mutation.mutated_node)
    source: str = module.deep_replace(function, changed).code
    return source.replace("#@", "@")


def measure_coverage() -> tuple[CoverageData, list[TimedVectorSet]]:
    """Return the lines that each vector set covers, and the sets ordered fastest first."""
    coverage = Coverage(data_file=None, include=f"{PACKAGE}/*", config_file=False)
    suite = []
    with coverage.collect():
        for index, vector_set in enumerate(list(iter_vector_sets())):
            coverage.switch_context(str(index))
            started = time.process_time()
            if failures := list(iter_failing_cases(vector_set)):
                raise SystemExit(f"the reference itself fails {failures[0]}")
            suite.append(TimedVectorSet(time.process_time() - started, str(index), vector_set))
    return coverage.get_data(), sorted(suite)


def install_mutant(path: Path, code: CodeType) -> None:
    """Make the next import of the reference read the mutant."""
    original = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if Path(loader.path) == path:
            return code
        return COMPILED.get(loader.path) or original(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
    for name in [name for name in sys.modules if name.startswith("tokspec.reference")]:
        del sys.modules[name]


def run_vectors(suite: list[TimedVectorSet]) -> bool:
    """Return whether the reference passes every case in `suite`, under a CPU time limit."""
    for seconds, _, vector_set in suite:
        signal.setitimer(signal.ITIMER_PROF, 1 + 10 * seconds)
        if any(iter_failing_cases(vector_set)):
            return False
    return True


def run_failure_tests() -> bool:
    """Return whether the reference passes its tests of undefined behaviour and limits."""
    signal.setitimer(signal.ITIMER_PROF, FAILURE_TESTS_TIMEOUT)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-x", "-m", "not oracle", "--noconftest", "-p", "no:cacheprovider", "--tb=no"]
    with redirect_stdout(io.StringIO()):
        return pytest.main([*options, str(FAILURE_TESTS)]) == 0


def is_survivor(mutant: Mutant, passes: Callable[[], bool]) -> bool:
    """Return whether `mutant` passes. Wrong output, an exception, a timeout or out-of-memory kills
    it.
    """
    code = compile(mutant.source, mutant.path, "exec")  # before the fork: an error is no kill
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    status = 1
    try:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
        install_mutant(mutant.path, code)
        status = int(not passes())
    finally:
        os._exit(status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="such as models/bpe.py; the default is all")
    parser.add_argument("--only", type=Path, help="saved output, whose survivors are tried again")
    parser.add_argument(
        "--sample", type=int, help="test only this many mutants, the same in each run"
    )
    arguments = parser.parse_args()
    previous_output = arguments.only and arguments.only.read_text(encoding="utf-8")
    configure_mutmut()
    data, suite = measure_coverage()
    gc.freeze()  # or every child would copy the parsed vectors as it collects
    if not is_survivor(
        Mutant(PACKAGE, str, range(0)), lambda: run_vectors(suite) and run_failure_tests()
    ):
        raise SystemExit("the reference is killed before any mutation, so no score can be trusted")
    paths = [PACKAGE / name for name in arguments.modules] or list(SOURCES)
    contexts = {path: data.contexts_by_lineno(str(path)) for path in paths}
    chosen = [
        m
        for path in paths
        for m in iter_mutants(path)
        if not previous_output or m.is_in(previous_output)
    ]
    random.Random(0).shuffle(chosen)
    total = past_vectors = survivors = 0
    for mutant in chosen[: arguments.sample]:
        by_line = contexts[mutant.path]
        contexts_reached = {context for line in mutant.lines for context in by_line.get(line, ())}
        # Coverage records no context for default values or continuation lines.
        contexts_reached = contexts_reached or {
            context for line in by_line.values() for context in line
        }
        total += 1
        reaching = [timed for timed in suite if timed.context in contexts_reached]
        past_vectors += (is_past := is_survivor(mutant, partial(run_vectors, reaching)))
        if is_past and is_survivor(mutant, run_failure_tests):
            survivors += 1
            location = f"{mutant.path.relative_to(PACKAGE)}:{mutant.lines.start}"
            print(location, mutant.format_diff(), sep="\n", end="", flush=True)
        if total % 100 == 0:
            print(f"{survivors} survivors of {total}, out of {len(chosen)}", file=sys.stderr)
    killed = total - survivors
    print(f"the vectors alone killed {total - past_vectors}")
    print(f"killed {killed} of {total} mutants: {killed / (total or 1):.1%}")
    return 0 if killed >= REQUIRED_SCORE * total else 1


if __name__ == "__main__":
    sys.exit(main())
