"""Compare tokspec's prediction with the real class on held-out directories."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from scripts.record.reader_records import held_out
from scripts.record.reader_records.held_out import Files, Setting
from scripts.support.loading import load_directory
from tokspec.comparison.aspect_search import MismatchDetector
from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.comparison.shrink import shrink
from tokspec.engines.engine import (
    Engine,
)
from tokspec.engines.protocol import Failure
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import Describe, Encode
from tokspec.engines.session import EngineSession, start_session
from tokspec.files.opening import open_target
from tokspec.readers.transformers.load import predict_outcome
from tokspec.readers.transformers.outcome import LoadOutcome, LoadSuccess, LoadUnknown
from tokspec.readers.transformers.pipeline import SLOTS
from tokspec.readers.transformers.releases import TokenizerClass, load_release
from tokspec.readers.transformers.traits import Traits
from tokspec.readers.transformers.unmodeled_cases import get_key_state, list_vocabulary_sources
from tokspec.reference import Tokenizer
from tokspec.tokenizer import components as c
from tokspec.tokenizer import read_tokenizer
from tokspec.tokenizer.model_equality import are_models_equal
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles

UnmodeledCases = dict[str, list[dict[str, str]]]
_REQUESTS = (Encode("hi there, a city 7, é"), Encode("the main"))
_REQUEST_TIMEOUT = 120  # the first one imports transformers
_OFFSETS_ONLY = {"trim_offsets", "add_prefix_space"}  # in a post-processor


@dataclass
class ClassCheckResult:
    # of directories: right, wrong and unknown
    counts: Counter[str] = field(default_factory=Counter)
    mismatches: list[str] = field(default_factory=list)
    unmodeled_cases: dict[str, UnmodeledCases] = field(default_factory=dict)  # by class
    # classes for which no vocabulary is predicted correctly, with the reason
    unmodeled_classes: dict[str, str] = field(default_factory=dict)


def check_classes(reader: str, seed: int, names: Iterable[str] | None = None) -> ClassCheckResult:
    """Compare predicted with real loads for the classes `names` (None: all) of release `reader`."""
    release, checked = load_release(reader), ClassCheckResult()
    with start_session(reader, timeout=_REQUEST_TIMEOUT) as session:
        for name in release.classes if names is None else names:
            if cls := release.get_modeled_class(name):
                _ClassCheck(session, reader, name, cls, checked).run(seed)
    return checked


@dataclass
class _ClassCheck:
    """Compares predicted with real loads of one tokenizer class, adding results to `checked`."""

    session: EngineSession
    reader: str
    name: str
    cls: TokenizerClass
    checked: ClassCheckResult

    def run(self, seed: int) -> None:
        """Find the minimal mispredicted configs for each vocabulary kind."""
        cases_by_source: UnmodeledCases = {}
        is_ever_right, reasons = False, Counter[str]()
        file_sources = []  # the kinds of tokenizer.json that it loads
        for index, files in enumerate(held_out.iter_vocabularies(self.cls)):
            outcome, mismatch = self._compare(files, [], encode=True)
            source = list_vocabulary_sources(outcome.settings, self.cls)[0]
            if mismatch:
                cases_by_source[source] = [{}]
                reasons[mismatch.partition(":")[0]] += outcome.has_ids
                self.checked.mismatches.append(f"{self.name}, {source}: {mismatch}")
            elif outcome.has_ids:
                is_ever_right = True
                if TOKENIZER in files:
                    file_sources.append(source)
                # Configs are tested with the first kind of tokenizer.json and apply to all kinds.
                if TOKENIZER not in files or len(file_sources) == 1:
                    for config in held_out.generate_configs(
                        self.cls, f"{self.name} {index} {seed}"
                    ):
                        self._find_unmodeled_cases(files, config, cases_by_source)
        if file_sources and file_sources[0] in cases_by_source:
            cases_by_source |= dict.fromkeys(file_sources, cases_by_source[file_sources[0]])
        if not is_ever_right:
            reason = reasons.most_common(1)[0][0] if reasons else "nothing is predicted to load"
            self.checked.unmodeled_classes[self.name] = (
                f"on folders that the probes did not use, {reason}"
            )
        elif cases_by_source:
            self.checked.unmodeled_cases[self.name] = cases_by_source

    def _find_unmodeled_cases(
        self, files: Files, config: list[Setting], cases_by_source: UnmodeledCases
    ) -> None:
        """Add the mispredicted subsets of `config` to `cases_by_source`.

        A rejected or unmodelled key masks the others, so they are retried without it.
        """
        while config:
            outcome, mismatch = self._compare(files, config)
            if mismatch:
                minimal_settings = shrink(config, lambda part: bool(self._compare(files, part)[1]))
                outcome, mismatch = self._compare(files, minimal_settings)
                source = list_vocabulary_sources(outcome.settings, self.cls)[0]
                case = {
                    key: get_key_state(outcome.settings, self.cls, key)
                    for key, _ in minimal_settings
                }
                if case not in cases_by_source.setdefault(source, []):
                    cases_by_source[source].append(case)
                settings_json = json.dumps(dict(minimal_settings))
                self.checked.mismatches.append(
                    f"{self.name}, {source} with {settings_json}: {mismatch}"
                )
            elif isinstance(outcome, LoadSuccess):
                return
            else:
                minimal_settings = shrink(
                    config, lambda part: not self._is_predicted_to_load(files, part)
                )
            config = [setting for setting in config if setting not in minimal_settings]

    def _is_predicted_to_load(self, files: Files, config: list[Setting]) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            return isinstance(self._predict(Path(scratch), files, config), LoadSuccess)

    def _predict(self, directory: Path, files: Files, config: list[Setting]) -> LoadOutcome:
        """Write `files` and `config` into `directory`; return the predicted load outcome."""
        required: list[Setting] = [(option, {"p": 0}) for option in self.cls.required_options]
        for name, data in held_out.add_config(files, self.name, required + config).items():
            (directory / name).write_bytes(data)
        return predict_outcome(ModelFiles(open_target(directory)), self.reader)

    def _compare(
        self, files: Files, config: list[Setting], encode: bool = False
    ) -> tuple[LoadOutcome, str | None]:
        """Return the predicted load outcome and how the real load differs (None if it does not).

        An unknown prediction is not compared. With `encode`, token ids are compared too.
        """
        with tempfile.TemporaryDirectory() as scratch:
            outcome = self._predict(Path(scratch), files, config)
            if isinstance(outcome, LoadUnknown):
                self.checked.counts["unknown"] += 1
                return outcome, None
            loaded = load_directory(self.session, Path(scratch))
        if isinstance(loaded, Failure):
            mismatch = (
                f"it refuses: {loaded.message:.80}" if isinstance(outcome, LoadSuccess) else None
            )
        elif isinstance(outcome, LoadSuccess):
            mismatch = self._describe_difference(loaded, outcome, encode)
        else:
            mismatch = "it loads"
        self.checked.counts["wrong" if mismatch else "right"] += 1
        return outcome, mismatch

    def _describe_difference(
        self, engine: Engine, outcome: LoadSuccess, encode: bool
    ) -> str | None:
        """Return how the real tokenizer `engine` differs from the predicted `outcome`, or None."""
        if not outcome.has_ids:
            return None
        reply = engine.send_request(Describe(tokenizer_json=True))
        if isinstance(reply, Failure):
            return f"it cannot be described: {reply.message:.80}"
        real, predicted = reply.value, outcome.tokenizer
        if {role: outcome.roles[role].content for role in outcome.roles.keys() & real.roles} != {
            role: token.content for role, token in real.roles.items()
        }:
            return "its roles differ"
        real_ids = {token.content: token.id for token in real.added_tokens}
        ids = {
            content: outcome.get_token_id(content) for content in {*real_ids, *outcome.added_ids}
        }
        if ids != real_ids:
            return "its added tokens differ"
        if predicted is None or real.tokenizer_json is None:
            return None
        built = read_tokenizer(real.tokenizer_json).file
        if (
            part := _find_differing_part(predicted, built, outcome.settings.traits)
            if built
            else "whole tokenizer"
        ):
            return f"its {part} differs"
        if encode and not self.cls.needs_layout:
            reference = ReferenceEngine(Tokenizer(predicted))
            search = Search(_REQUESTS, MismatchDetector(Aspect.IDS), max_differences=1)
            if compare_engines(engine, reference, search).require_complete():
                return "its Python code changes or refuses a call on plain text"
        return None


def _find_differing_part(
    predicted: c.TokenizerFile, built: c.TokenizerFile, traits: Traits
) -> str | None:
    """Return the name of the first component in which `predicted` and `built` differ, or None."""
    if not are_models_equal(predicted.model, built.model):
        return "model"
    for slot in SLOTS:
        ignored = _OFFSETS_ONLY if slot == "post_processor" else {"trim_offsets"}
        predicted_value, actual_value = (
            _to_comparable(getattr(file, slot), ignored) for file in (predicted, built)
        )
        is_no_op = (
            slot == "post_processor" and _has_no_affixes(predicted) and _has_no_affixes(built)
        )
        if predicted_value != actual_value and not is_no_op:
            return slot
    # Such a release saves a token's last `normalized` flag but applies the first.
    ignored_flags = {"normalized"} if traits.readded_token_keeps_pass else set()
    predicted_value, actual_value = (
        {token.content: _to_comparable(token, ignored_flags) for token in file.added_tokens}
        for file in (predicted, built)
    )
    return None if predicted_value == actual_value else "set of flags on added tokens"


def _has_no_affixes(file: c.TokenizerFile) -> bool:
    """Return whether the post-processor is absent, ByteLevel or a template without tokens."""
    processor = file.post_processor
    if isinstance(processor, c.TemplateProcessing):
        return not processor.special_tokens
    return processor is None or processor.type == "ByteLevel"


def _to_comparable(part: Any, ignored: set[str]) -> Any:
    """Return the component `part` as nested built-in values, without the `ignored` fields."""
    if isinstance(part, msgspec.Struct):
        fields = msgspec.structs.asdict(part)
        return type(part), {
            key: _to_comparable(fields[key], ignored) for key in fields.keys() - ignored
        }
    return [_to_comparable(member, ignored) for member in part] if isinstance(part, tuple) else part
