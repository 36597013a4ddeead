"""Compare the predictions of `tokspec compat` with `compat --run`, and test each `at-risk` input.

Without TARGET it uses the recorded models, each with and without its own recorded run.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scripts.support import compat_runs
from tokspec.comparison.aspect_search import MismatchDetector
from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import AnyRequest, Reply
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import IncompleteCheckError
from tokspec.files.opening import open_recognized_target
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.compat.assessments import Assessment, parse_request
from tokspec.workflows.compat.compatibility import validate_files
from tokspec.workflows.compat.graded_engine import GradedEngine
from tokspec.workflows.compat.library_runner import LibraryRunner
from tokspec.workflows.compat.prediction import Predictor
from tokspec.workflows.compat.recorded_runs import load_tokenizer_records
from tokspec.workflows.compat.target import CompatTarget
from tokspec.workflows.compat.templates import render_samples

VERDICTS = ("handles", "unknown", "at-risk", "refuses")
CONFIRMED = "confirmed"


def find_wrong_ids(request: AnyRequest, expected: Reply, actual: Reply) -> Iterator[Aspect]:
    """Yield `Aspect.IDS` if `actual` is a failure or its token ids differ from `expected`.

    An unsupported request counts too, as it does for the verdict `at-risk`.
    """
    if isinstance(actual, Failure) or any(MismatchDetector(Aspect.IDS)(request, expected, actual)):
        yield Aspect.IDS


class CounterexampleChecker:
    """Checks whether a library's ids differ from the oracles' on one input, and caches the
    result.
    """

    def __init__(self, runner: LibraryRunner, path: Path) -> None:
        """Load earlier results from the JSON cache file `path`, if it exists."""
        self._runner, self._path = runner, path
        self._cache: dict[str, bool] = json.loads(path.read_bytes()) if path.exists() else {}

    def is_confirmed(self, library: str, predicted: Assessment, run: Assessment) -> bool:
        """Return whether the first input of `predicted`, which a user would try, fails in
        `library`.
        """
        request_input = predicted.concerns[0].input
        if request_input is None or run.verdict in ("refuses", "unknown"):
            return False
        if any(concern.input == request_input for concern in run.concerns):
            return True
        if (key := json.dumps([library, request_input], sort_keys=True)) not in self._cache:
            engine, oracle = self._runner.load_engine(library), self._runner.get_oracle(run.reads)
            assert not isinstance(engine, Failure)
            assert oracle is not None
            search = Search(
                [parse_request(request_input)],
                find_wrong_ids,
                is_binding=lambda r: isinstance(r, Ok),
            )
            differences = compare_engines(oracle, engine, search).require_complete()
            if isinstance(engine, GradedEngine) and engine.error:
                raise IncompleteCheckError(engine.error)
            self._cache[key] = bool(differences)
            self._path.write_text(json.dumps(self._cache), encoding="utf-8")
        return self._cache[key]


def print_table(title: str, table: Counter[tuple[str, str]]) -> None:
    """Print `table`, the counts by predicted and actual verdict, as a Markdown table."""
    columns = (*VERDICTS, CONFIRMED)
    print(f"\n| {title} | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for verdict in VERDICTS:
        print(f"| `{verdict}` | {' | '.join(str(table[verdict, column]) for column in columns)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cache", type=Path, required=True, help="a directory in which to cache the runs"
    )
    parser.add_argument("--everything", action="store_true", help=compat_runs.EVERYTHING_HELP)
    parser.add_argument("targets", nargs="*", metavar="TARGET")
    arguments = parser.parse_args()
    targets = [("", label) for label in arguments.targets] or [
        (name, compat_runs.fetch_recorded_target(name)) for name in compat_runs.RECORDED_MODELS
    ]
    reports, shipped = compat_runs.load_library_reports(), load_tokenizer_records()
    tables: dict[str, Counter[tuple[str, str]]] = {}
    with SessionPool(compat_runs.TIMEOUT) as pool:
        for name, target in targets:
            subject = CompatTarget(ModelFiles(open_recognized_target(target)))
            checked = validate_files(subject.model_files)
            runs = compat_runs.run_libraries(subject, list(reports), pool, arguments)
            runner = LibraryRunner(subject, pool)
            counterexamples = CounterexampleChecker(
                runner, compat_runs.get_cache_path(arguments.cache, target).with_suffix(".inputs")
            )
            predictor = Predictor(subject, checked, render_samples(*subject.render_inputs))
            records = {"As shipped": shipped}
            if name:
                records["Without its own record"] = [p for p in shipped if p.name != name]
            for library in filter(runs.__contains__, reports):
                run, report = runs[library], reports[library]
                for title, recorded_runs in records.items():
                    predicted = predictor.predict_assessment(report, recorded_runs)
                    is_confirmed = predicted.verdict == "at-risk" and counterexamples.is_confirmed(
                        library, predicted, run
                    )
                    actual = "at-risk" if is_confirmed else run.verdict
                    table = tables.setdefault(title, Counter())
                    table[predicted.verdict, actual] += 1
                    table[predicted.verdict, CONFIRMED] += is_confirmed
                    if predicted.verdict != actual or (actual == "at-risk" and not is_confirmed):
                        first = [(c.subject, c.input, c.reason) for c in predicted.concerns[:1]]
                        words = (title, target, library, predicted.verdict, actual, ascii(first))
                        print(*words, sep="\t", file=sys.stderr)
                runner.unload_engine(library)
    for title, table in tables.items():
        print_table(title, table)


if __name__ == "__main__":
    main()
