"""Record conformance/model-results.json: every library on published tokenizers of each family.

It then rewrites the tables in the README and docs/implementations.md.
Existing results are kept, unless IMPL or --fresh selects them.
"""

import argparse
import json
import os
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from scripts.record.record_results import PAGE, replace_table
from scripts.support.gguf_files.conversion import ensure_converted_file
from scripts.support.real_models import HubSource, RealModel, load_real_models
from scripts.support.releases import list_additional_releases, report_errors
from tokspec import resources
from tokspec.certification import model_results as record
from tokspec.certification.oracles import ConsensusOracle
from tokspec.certification.report import OUTCOMES, CaseOutcome
from tokspec.certification.vectors import ORACLES
from tokspec.comparison.aspect_search import get_input
from tokspec.comparison.comparator import Difference, Search, compare_engines
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.texts import generate_vocabulary_texts
from tokspec.engines.catalog import REFERENCE, list_tokenizer_adapter_names
from tokspec.engines.engine import (
    CachingEngine,
    Engine,
    IncompleteRequestError,
    can_add_special_tokens,
)
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import AnyRequest, Decode, Encode, Reply
from tokspec.engines.session import EngineSession, InMemoryDirectory
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.files.opening import open_target
from tokspec.files.targets import Target
from tokspec.formatting import truncate_message
from tokspec.matrix.matrix_markdown import format_models_table
from tokspec.matrix.model_table import ORACLE_SECTION, build_model_table
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.tokenizer import parse_tokenizer
from tokspec.tokenizer.model_files import TOKENIZER

# By name in real_models.toml: the title, and the architecture as which it is converted to GGUF.
MODELS = {
    "llama3": ("Llama 3.1", None),
    "qwen3": ("Qwen3", None),
    "gpt2": ("GPT-2", "GPT2LMHeadModel"),
    "smollm2": ("SmolLM2", "LlamaForCausalLM"),
    "llama2": ("Llama 2", None),
    "gemma3": ("Gemma 3", None),
    "bert-uncased": ("BERT", "BertForMaskedLM"),
    "t5": ("T5", "T5ForConditionalGeneration"),
    "xlm-roberta": ("XLM-R", "XLMRobertaModel"),
}
README = resources.ROOT / "README.md"
EVERYDAY = Path(__file__).with_name("everyday_texts.toml")
EVERYDAY_TEXTS: list[str] = tomllib.loads(EVERYDAY.read_text(encoding="utf-8"))["texts"]
TEXTS_PER_MODEL = 200
PAIR_COUNT = 10
MAX_SHRINK_ATTEMPTS = 60
MAX_SHRUNK_FAILURES = 4
MAX_EXAMPLES = 3
MAX_CRASHES = 3  # or timeouts, in one check: each makes the library load the model again
MAX_EXAMPLE_LENGTH = 120  # characters or ids, so that no vocabulary ends up in the record
REQUEST_TIMEOUT = 600
INCOMPLETE_COPY = "It needs the vocabulary files, which the copy of the model at hand lacks."


def classify_failure(request: AnyRequest, expected: Reply, actual: Reply) -> list[CaseOutcome]:
    """Return the outcome of a failed request, or nothing for a pass. `expected` is an `Ok`."""
    if isinstance(actual, Failure):
        return ["wrong" if actual.kind == "error" else actual.kind]
    return [] if _get_output(request, expected) == _get_output(request, actual) else ["wrong"]


def _get_output(request: AnyRequest, reply: Reply) -> Any:
    """Return the token ids of `reply` for an encode `request`, and its text otherwise."""
    assert isinstance(reply, Ok)
    return reply.value.ids if isinstance(request, Encode) else reply.value.text


def build_example(difference: Difference[CaseOutcome]) -> record.FailingExample:
    """Return the input, expected output and actual output or error of `difference`, to store."""
    request, actual = difference.request, difference.actual
    request_input, expected = get_input(request), _get_output(request, difference.expected)
    if isinstance(actual, Failure):
        return record.FailingExample(
            request_input, expected, error=truncate_message(actual.message, 160)
        )
    return record.FailingExample(request_input, expected, _get_output(request, actual))


def run_check(
    oracle: Engine, engine: Engine, requests: Iterable[AnyRequest]
) -> record.ModelCheckResult:
    """Count the outcomes of `engine` on the `requests` that `oracle` answers."""

    def compare_request(
        request: AnyRequest, max_attempts: int = 0
    ) -> list[Difference[CaseOutcome]]:
        search = Search(
            [request],
            classify_failure,
            max_shrink_attempts=max_attempts,
            is_binding=lambda reply: isinstance(reply, Ok),
        )
        return compare_engines(oracle, engine, search).require_complete()

    binding = [request for request in requests if isinstance(oracle.send_request(request), Ok)]
    counts: Counter[CaseOutcome] = Counter()
    failed = []
    for request in binding:
        differences = compare_request(request)
        counts[differences[0].mismatch if differences else "pass"] += 1
        failed += differences
        if counts["crash"] + counts["timeout"] == MAX_CRASHES:
            break
    examples: list[record.FailingExample] = []
    for difference in sorted(failed, key=lambda failure: len(repr(failure.request)))[
        :MAX_SHRUNK_FAILURES
    ]:
        is_fatal = difference.mismatch in ("crash", "timeout")
        shrunk = [] if is_fatal else compare_request(difference.request, MAX_SHRINK_ATTEMPTS)
        example = build_example(shrunk[0] if shrunk else difference)
        sizes = (len(part or "") for part in (example.input, example.expected, example.actual))
        if example not in examples and max(sizes) <= MAX_EXAMPLE_LENGTH:
            examples.append(example)
    in_order = {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}
    return record.ModelCheckResult(in_order, examples[:MAX_EXAMPLES], len(binding) - counts.total())


class ModelRunner:
    """Runs libraries on one model. The oracles stay loaded and their replies are cached."""

    def __init__(self, model: RealModel, architecture: str | None, pool: SessionPool) -> None:
        self._model = model
        self._architecture = architecture
        self._pool = pool
        self._oracles: dict[str, Engine | Failure] = {}

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return self._model.read_files()

    @cached_property
    def _texts(self) -> dict[record.ModelCheckName, list[str]]:
        count = TEXTS_PER_MODEL - len(EVERYDAY_TEXTS) - len(EDGE_CASE_TEXTS)
        vocabulary_texts = generate_vocabulary_texts(parse_tokenizer(self._files[TOKENIZER]), count)
        return {
            "everyday": EVERYDAY_TEXTS,
            "awkward": list(EDGE_CASE_TEXTS),
            "vocabulary": vocabulary_texts,
        }

    def _get_oracle(self, impl: str) -> Engine:
        """Return the cached engine of oracle `impl` for the model; raise if it does not load."""
        if impl not in self._oracles:
            self._oracles[impl] = self._load_engine(self._pool.get_session(impl), is_graded=False)
        if isinstance(oracle := self._oracles[impl], Failure):
            raise TokspecError(f"{impl} does not load {self._model.name}: {oracle.message}")
        return oracle

    @cached_property
    def _directory_oracle(self) -> Engine:
        """The consensus of the transformers oracles, with tokenizers as the tie-breaker."""
        oracles = {impl: self._get_oracle(impl) for impl in ORACLES["folder"]}
        return ConsensusOracle("folder", oracles, self._get_oracle(TOKENIZERS_ORACLE))

    def _load_engine(self, session: EngineSession, *, is_graded: bool) -> Engine | Failure:
        """Load the model in `session`, as a GGUF file, a directory or a tokenizer.json.

        With `is_graded`, crashes and timeouts are results, except for a timeout on loading.
        """
        target: Target | InMemoryDirectory
        match get_input_kind(session):
            case "gguf":
                assert self._architecture
                target = open_target(ensure_converted_file(self._model, self._architecture))
            case "folder":
                target = InMemoryDirectory(self._files)
            case "tokenizer.json":
                target = InMemoryDirectory({TOKENIZER: self._files[TOKENIZER]})
        engine = session.load_target(target, is_graded=is_graded)
        if not isinstance(engine, Failure):
            return CachingEngine(engine)
        if engine.kind == "timeout":
            raise IncompleteRequestError(f"{session.label} timed out on loading {self._model.name}")
        return engine

    def measure(self, impl: str) -> record.LibraryMeasurement:
        """Load the model in the library `impl`, and count its matches with the oracle."""
        session = self._pool.get_session(impl)
        if impl in (TOKENIZERS_ORACLE, *ORACLES["folder"]):
            return self._compare_with_oracle(session, self._get_oracle(impl))
        try:
            if isinstance(engine := self._load_engine(session, is_graded=True), Failure):
                if engine.unsupported_option == "tokenizer_json" and not isinstance(
                    self._model.source, HubSource
                ):
                    return record.LibraryMeasurement(
                        get_input_kind(session), not_run=INCOMPLETE_COPY
                    )
                return record.LibraryMeasurement(
                    get_input_kind(session), truncate_message(engine.message, 160)
                )
            return self._compare_with_oracle(session, engine)
        finally:
            session.unload_target()

    def _compare_with_oracle(
        self, session: EngineSession, engine: Engine
    ) -> record.LibraryMeasurement:
        """Run the encode, pair and decode checks that `engine` supports against the oracle."""
        reads_directory = get_input_kind(session) == "folder"
        oracle = self._directory_oracle if reads_directory else self._get_oracle(TOKENIZERS_ORACLE)
        special = can_add_special_tokens(engine)
        requests_by_check: dict[record.ModelCheckName, list[AnyRequest]] = {
            check: [Encode(text, add_special_tokens=special) for text in texts]
            for check, texts in self._texts.items()
        }
        oracle_replies = (
            oracle.send_request(request)
            for batch in list(requests_by_check.values())
            for request in batch
        )
        decodings = [
            Decode(r.value.ids) for r in oracle_replies if isinstance(r, Ok) and r.value.ids
        ]
        if session.hello.has_capability("pairs"):
            pairs = pairwise(EVERYDAY_TEXTS[: PAIR_COUNT + 1])
            requests_by_check["pairs"] = [Encode(text, pair, special) for text, pair in pairs]
        if session.hello.has_capability("decode"):
            requests_by_check["decode"] = list(decodings)
        return record.LibraryMeasurement(
            get_input_kind(session),
            gaps=[] if special else ["add_special_tokens"],
            checks={
                check: run_check(oracle, engine, requests)
                for check, requests in requests_by_check.items()
            },
        )


def get_input_kind(session: EngineSession) -> record.ModelInputKind:
    """Return the input kind for `session`, preferring a directory as `certify --tokenizer` does."""
    if session.hello.reads_layer("gguf"):
        return "gguf"
    return "folder" if session.hello.reads_layer("folder") else "tokenizer.json"


def write_model_results(models: dict[str, record.MeasuredModel]) -> None:
    """Write `models` with one line per library and model, so that diffs are readable."""
    blocks = []
    for name in (name for name in MODELS if name in models):
        fields = msgspec.to_builtins(models[name])
        lines = [f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in fields.pop("libraries").items()]
        head = f' "{name}": {json.dumps(fields)[:-1]}, "libraries": {{\n'
        blocks.append(head + ",\n".join(sorted(lines)) + "\n }}")
    text = '{"version": 1, "models": {\n' + ",\n".join(blocks) + "\n}}\n"
    resources.MODEL_RESULTS.write_bytes(text.encode("ascii"))


def render_pages() -> dict[Path, str]:
    """Return each page's text with updated tables. The README omits the oracles' releases."""
    table = build_model_table(record.load_model_results())
    tables = {README: format_models_table(table, ORACLE_SECTION), PAGE: format_models_table(table)}
    return {page: replace_table(page, "models", f"{text}\n") for page, text in tables.items()}


def describe_model(model: RealModel) -> record.MeasuredModel:
    """Return the entry of `model`, with no results."""
    return record.MeasuredModel(
        title=MODELS[model.name][0],
        profile=model.profile,
        feature=model.group.partition("/")[0],
        origin=model.source.origin,
        sha256=model.sha256,
        libraries={},
    )


def _store_measurement(
    model: record.MeasuredModel, label: str, measurement: record.LibraryMeasurement
) -> None:
    """Add `measurement` to `model`. That of the reference replaces those of earlier versions."""
    if ReaderId.parse(label).library == REFERENCE:
        for earlier in [n for n in model.libraries if ReaderId.parse(n).library == REFERENCE]:
            del model.libraries[earlier]
    model.libraries[label] = measurement


def record_measurements(
    impls: Sequence[str], names: Iterable[str] = MODELS, *, fresh: bool = False
) -> dict[str, TokspecError]:
    """Record the missing results of `impls` on the models `names`, or with `fresh` all of them.

    Return the error of each library that failed, which is not run on further models.
    """
    pinned = {model.name: model for model in load_real_models()}
    models = record.load_model_results().models
    errors: dict[str, TokspecError] = {}
    with SessionPool(REQUEST_TIMEOUT) as pool:
        for name in names:
            model, architecture = pinned[name], MODELS[name][1]
            if name not in models or models[name].sha256 != model.sha256:
                models[name] = describe_model(model)
            runner = ModelRunner(model, architecture, pool)
            supported = list_tokenizer_adapter_names(includes_gguf=bool(architecture))
            for impl in impls:
                if impl in errors or ReaderId.parse(impl).library not in supported:
                    continue
                started = time.monotonic()
                try:
                    label = str(ReaderId.from_hello(pool.get_session(impl).hello))
                    if fresh or label not in models[name].libraries:
                        is_oracle = label in (TOKENIZERS_ORACLE, *ORACLES["folder"])
                        measurement = runner.measure(label if is_oracle else impl)
                        _store_measurement(models[name], label, measurement)
                        write_model_results(models)
                        seconds = time.monotonic() - started
                        print(f"{name}, {label}: {seconds:.0f} s", file=sys.stderr)
                except TokspecError as error:
                    errors[impl] = error
    return errors


def remove_measurements(label: str) -> None:
    """Remove the results of the release `label` from every model."""
    models = record.load_model_results().models
    for model in models.values():
        model.libraries.pop(label, None)
    write_model_results(models)


def iter_count_changes(old_label: str, new_label: str) -> Iterator[str]:
    """Yield a line for each check of a model on which two releases pass different counts."""
    for model in record.load_model_results().models.values():
        if old_label in model.libraries and new_label in model.libraries:
            old, new = (
                {name: check.counts.get("pass", 0) for name, check in measured.checks.items()}
                for measured in (model.libraries[old_label], model.libraries[new_label])
            )
            for check in old | new:
                if (before := old.get(check, 0)) != (after := new.get(check, 0)):
                    yield f"{model.title}, {check}: {before} -> {after} pass"


def write_pages() -> None:
    for path, text in render_pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("impls", nargs="*", metavar="IMPL", help="default: all that are published")
    parser.add_argument("--model", action="append", choices=MODELS, help="default: all")
    parser.add_argument("--fresh", action="store_true", help="replace the existing results")
    options = parser.parse_args()
    os.environ["RUST_BACKTRACE"] = "0"
    published = [*list_tokenizer_adapter_names(includes_gguf=True), *list_additional_releases()]
    errors = record_measurements(
        options.impls or published,
        options.model or MODELS,
        fresh=options.fresh or bool(options.impls),
    )
    write_pages()
    return report_errors(errors)


if __name__ == "__main__":
    sys.exit(main())
