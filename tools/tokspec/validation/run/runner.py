"""Verify each prediction with the real libraries."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from tokspec.engines.protocol import Failure
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import IncompleteCheckError
from tokspec.files.targets import GgufFile, SingleFile, Target
from tokspec.formatting import escape_text, truncate_message
from tokspec.readers.families import TOKENIZERS_FAMILY
from tokspec.readers.llama_cpp.outcome import get_gguf_vocabulary
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS
from tokspec.validation.rule import Diagnostic, Unchecked, Verdict
from tokspec.validation.run.diagnostics import revise_diagnostics
from tokspec.validation.run.gguf import extend_oracle_effects, observe_gguf, run_template_engine
from tokspec.validation.run.loading import LoadedTarget
from tokspec.validation.run.observation import (
    Observation,
    Observer,
    has_random_ids,
    observe_load_error,
)
from tokspec.validation.run.readers import RealReader, get_installed_llama_cpp, start_readers
from tokspec.validation.verdicts import Evaluation, find_oldest_tokenizers

_MAX_PARALLEL_LOADS = 4  # a copy of a large vocabulary takes hundreds of megabytes


class Runner:
    """Holds one process for each reader, from its first target to the end of the `with` block."""

    def __init__(self, names: Iterable[str], python: str | os.PathLike[str] | None) -> None:
        """Start a process for each library release in `names`, or those installed for `python`."""
        self._pool = SessionPool()
        try:
            self._named_readers = start_readers(names, python, self._pool)
        except BaseException:
            self._pool.close()
            raise
        self.predicted_readers = tuple(
            dict.fromkeys(name for r in self._named_readers for name in _get_predicted_readers(r))
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def verify_prediction(self, target: Target, prediction: Evaluation) -> Evaluation:
        """Run the real libraries on `target`, and return `prediction` corrected by the results.

        `prediction` must have been made for `predicted_readers`. Raises IncompleteCheckError if a
        library times out, its process dies, or tokspec's environment lacks a package that it needs.
        """
        diagnostics = prediction.diagnostics
        named_readers = [r for r in self._named_readers if r.family.supports(target)]
        if isinstance(target, GgufFile):
            named_readers = named_readers or [get_installed_llama_cpp(self._pool)]
            names = [reader.name for reader in named_readers]
            diagnostics = [extend_oracle_effects(item, names) for item in diagnostics]
            diagnostics = run_template_engine(target, diagnostics, names, self._pool)
        readers = named_readers or [RealReader(ReaderId.parse(n)) for n in prediction.verdicts]
        outcomes = _observe_readers(readers, LoadedTarget(target, self._pool), target, diagnostics)
        observations = {n: o for n, o in outcomes.items() if isinstance(o, Observation)}
        predicted = {name: prediction.verdicts.get(name, Verdict.UNKNOWN) for name in outcomes}
        verdicts = predicted | {name: item.verdict for name, item in observations.items()}
        main_files = {r.name: r.family.get_main_document(target).name for r in readers}
        return Evaluation(
            diagnostics=revise_diagnostics(diagnostics, observations, main_files),
            unchecked=_revise_unchecked(prediction, outcomes),
            verdicts=verdicts,
            are_readers_named=bool(named_readers),
            idle_readers=[r.name for r in self._named_readers if r not in named_readers],
            oracle=prediction.oracle,
            oldest_tokenizers=find_oldest_tokenizers(
                _get_supported_releases(prediction) | verdicts, prediction.oracle
            ),
            run_readers=list(observations),
            contradicted={
                name: verdict
                for name, verdict in predicted.items()
                if verdict not in (Verdict.UNKNOWN, verdicts[name])
            },
            library_errors={name: item.error for name, item in observations.items() if item.error},
        )


def _get_predicted_readers(reader: RealReader) -> tuple[str, ...]:
    """Return the releases whose predictions a run of `reader` verifies.

    That is `reader` itself if its behaviour is recorded, otherwise the oracles of its family.
    """
    family = reader.family
    return (reader.name,) if reader.name in family.recorded_readers else family.oracles


def _observe_readers(
    readers: Sequence[RealReader],
    loaded: LoadedTarget,
    target: Target,
    diagnostics: Sequence[Diagnostic],
) -> dict[str, Observation | str]:
    """Return, by name, the observation of each of `readers`, or why it is by design not run."""
    outcomes: dict[str, Observation | str] = {}
    for start in range(0, len(readers), _MAX_PARALLEL_LOADS):
        batch = readers[start : start + _MAX_PARALLEL_LOADS]
        reasons = {reader: _get_skip_reason(reader, target) for reader in batch}
        loaded.load_engines([reader for reader, reason in reasons.items() if reason is None])
        for reader, reason in reasons.items():
            outcomes[reader.name] = reason or _observe_reader(reader, loaded, target, diagnostics)
    return outcomes


def _get_skip_reason(reader: RealReader, target: Target) -> str | None:
    """Return why `reader` is by design not run on `target`, or None."""
    if reader.family.input_kind == "directory" and isinstance(target, SingleFile):
        return "transformers cannot be run on a single file: pass its directory"
    if reader.family.needs_custom_code(target):
        return "auto_map names custom code, which tokspec never runs"
    if isinstance(target, GgufFile) and get_gguf_vocabulary(target).non_model_kind:
        return "the file has no vocabulary to run"
    return None


def _observe_reader(
    reader: RealReader, loaded: LoadedTarget, target: Target, diagnostics: Sequence[Diagnostic]
) -> Observation | str:
    """Run `reader` on `target` and return the observation, or what its adapter blocked."""
    reads_directory = reader.family.input_kind == "directory"
    try:
        if isinstance(engine := loaded.get_engine(reader), Failure):
            if engine.kind == "unsupported":  # the adapter blocked a pickle or the network
                return engine.message
            observation = observe_load_error(engine, reader.name, diagnostics)
            if observation.is_package_missing and not (observation.confirmed or reader.python):
                raise IncompleteCheckError(
                    f"{reader.name} needs a package that tokspec does not install: "
                    f"{truncate_message(engine.message)} "
                    "(install it in your own environment, and rerun with --python EXE)"
                )
            if reads_directory and engine.kind == "error" and not observation.confirmed:
                rejected_key = loaded.find_rejected_key(reader)
                return dataclasses.replace(observation, rejected_key=rejected_key)
            return observation
        if isinstance(target, GgufFile):
            return observe_gguf(engine, reader.name, target, diagnostics)
        baselines = {} if has_random_ids(diagnostics) else loaded.get_baselines(reader)
        return Observer(engine, baselines, diagnostics).observe(reader.name)
    finally:
        loaded.release_engine(reader)


def _revise_unchecked(
    prediction: Evaluation, outcomes: Mapping[str, Observation | str]
) -> list[Unchecked]:
    """Replace the reader-specific unchecked items with the reasons why readers were not run."""
    unchecked = [item for item in prediction.unchecked if not item.readers]
    for reason in dict.fromkeys(item for item in outcomes.values() if isinstance(item, str)):
        readers = tuple(name for name, outcome in outcomes.items() if outcome == reason)
        unchecked.append(Unchecked(None, escape_text(reason), readers))
    if has_random_ids(prediction.diagnostics):
        unchecked.append(
            Unchecked(None, "the token ids are random, so the run did not compare them")
        )
    return unchecked


def _get_supported_releases(prediction: Evaluation) -> dict[str, Verdict]:
    """Return the releases of tokenizers that are predicted to be `ok`, named or not."""
    if prediction.oldest_tokenizers is None:
        return {}
    first = TOKENIZERS.index(str(ReaderId(TOKENIZERS_FAMILY.name, prediction.oldest_tokenizers)))
    return dict.fromkeys(TOKENIZERS[first:], Verdict.OK)
