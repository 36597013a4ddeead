"""Compare one target across releases, and plan its repair."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from tokspec.comparison.aspect_table import Aspect
from tokspec.engines.protocol import Failure
from tokspec.engines.session import InMemoryDirectory, LoadOptions
from tokspec.errors import TokspecError
from tokspec.files.cache import cache_scope
from tokspec.files.corpus import Corpus
from tokspec.files.hub_addresses import is_on_hub
from tokspec.files.opening import open_recognized_target
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import escape_text, truncate_message
from tokspec.readers.transformers.outcome import CLEAN_UP
from tokspec.tokenizer.model_files import TOKENIZER_CONFIG
from tokspec.validation.check import build_error_result
from tokspec.validation.engine import DEBUG_VARIABLE
from tokspec.validation.run.observation import has_random_ids
from tokspec.workflows.upgrade.candidate import RepairCandidate
from tokspec.workflows.upgrade.causes import CLEAN_UP_RULE, CauseFinder
from tokspec.workflows.upgrade.changes import ObservedChange
from tokspec.workflows.upgrade.comparison import ExpectedBehavior, LoadedTokenizer, get_settings
from tokspec.workflows.upgrade.destinations import Destination
from tokspec.workflows.upgrade.libraries import Libraries
from tokspec.workflows.upgrade.load_options import find_pipeline_class
from tokspec.workflows.upgrade.repair import Repairer
from tokspec.workflows.upgrade.report import (
    ReaderResult,
    RepairReport,
    RepairStatus,
    UpgradeVerdict,
)
from tokspec.workflows.upgrade.results import UpgradeResult
from tokspec.workflows.upgrade.side_effects import SideEffectDetector

_CLEAN_UP_NOTE = (
    f'{CLEAN_UP} deletes real spaces, as in "x != y", so the repair turns it off: '
    "every release then keeps them"
)


@dataclass(frozen=True)
class UpgradePlan:
    """A target's result, before anything is written."""

    result: UpgradeResult
    # the original, and the repaired
    repair_files: tuple[RepairCandidate, RepairCandidate] | None = None

    def execute(self, destination: Destination | None) -> UpgradeResult:
        """Write the repair to `destination`, and return the final result.

        Call this on the main thread, which alone can defer a signal while it writes.
        """
        result = self.result
        if destination is None:
            return result
        try:
            result = replace(result, backups=destination.remove_abandoned_files())
            if self.repair_files is None:
                return result
            destination.write(*self.repair_files)
        except (TokspecError, OSError) as error:
            return replace(
                result, error=result.error or build_error_result(result.target, error).error
            )
        repair = replace(result.repair, status=RepairStatus.WRITTEN, folder=destination.name)
        return replace(result, repair=repair)


@dataclass(frozen=True)
class Upgrader:
    libraries: Libraries
    corpus: Corpus
    ignored: Collection[Aspect]
    may_drop_api: bool
    load_arguments: Mapping[str, Any] = field(default_factory=dict)

    def plan_or_report(self, label: str, destination: Destination | None) -> UpgradePlan:
        """Like `plan_target`, but an error becomes the target's `error`, so that a run goes on."""
        try:
            return self.plan_target(label, destination)
        except Exception as error:
            if os.environ.get(DEBUG_VARIABLE) and not isinstance(error, TokspecError):
                raise
            reason = str(build_error_result(label, error).error)
            return self._plan_unknown(label, reason, error=reason)

    @cache_scope()
    def plan_target(self, label: str, destination: Destination | None) -> UpgradePlan:
        """Compare the releases on the target `label`, and search for a repair if they differ.

        Raises TokspecError if the target cannot be read, or a request does not complete.
        """
        target = open_recognized_target(label, takes_gguf=True)
        if not isinstance(target, ModelDirectory):
            raise TokspecError(
                f"{label} is a file, but `upgrade` needs a model directory: pass its directory"
            )
        options = self._get_load_options(target)
        libraries = self.libraries.with_options(options)
        old = libraries.old
        target.root = target.fetch_all_files()
        if old.reader.family.needs_custom_code(target):
            return self._plan_unknown(label, "auto_map names custom code, which tokspec never runs")
        if isinstance(engine := libraries.load_baseline(old, target), Failure):
            reason = f"{old.name} fails to load the tokenizer: {truncate_message(engine.message)}"
            return self._plan_unknown(label, reason)
        settings = get_settings(engine, with_pipeline=True)  # before encoding alters the pipeline
        expected = ExpectedBehavior(engine, target, old.reader.family, self.corpus, self.ignored)
        causes = CauseFinder(
            label, old.reader.name, [library.reader.name for library in libraries.new], options
        )

        originals = [LoadedTokenizer.load(libraries, library, target) for library in libraries.new]
        readers, counterexamples = dict[str, ReaderResult](), list[ObservedChange]()
        for loaded in originals:
            name, reader = loaded.library.name, loaded.library.reader.name
            if isinstance(loaded.engine, Failure) and loaded.engine.kind == "unsupported":
                return self._plan_unknown(
                    label, f"{name}: {truncate_message(loaded.engine.message)}"
                )
            changes = expected.rank_changes(expected.find_changes(loaded), loaded)
            if any(c.aspect is Aspect.IDS for c in changes) and has_random_ids(causes.findings):
                return self._plan_unknown(label, "token ids are random and cannot be compared")
            unaccepted = [change for change in changes if not expected.is_accepted(change)]
            readers[name] = outcome = ReaderResult(_get_verdict(unaccepted))
            for change in changes:
                cause = causes.find_cause(change, reader, settings, loaded.settings)
                reports = outcome.accepted if expected.is_accepted(change) else outcome.changes
                reports.append(change.to_report(name, *cause))
            counterexamples += unaccepted
        result = UpgradeResult(
            label, readers, RepairReport(RepairStatus.NOT_NEEDED), loaded_with=options
        )
        if result.verdict is UpgradeVerdict.SAME:
            if destination is None or destination.is_in_place:
                return UpgradePlan(result)
            caution = escape_text(
                f"no repair is needed, so nothing was written to {destination.name}"
            )
            return UpgradePlan(replace(result, repair=replace(result.repair, caution=caution)))

        original = RepairCandidate.from_target(target)
        has_load_error = any(isinstance(loaded.engine, Failure) for loaded in originals)
        start = causes.apply_load_fixes(original) if has_load_error else original
        reference = original
        reported = [change for outcome in readers.values() for change in outcome.changes]
        if turns_off_clean_up := causes.has_harmful_clean_up(reported):
            # The behavior to preserve is that of the old release without the clean-up.
            reference, start = (
                files.with_keys(TOKENIZER_CONFIG, {CLEAN_UP: False}) for files in (original, start)
            )
            expected = self._load_expected_behavior(libraries, target, reference)
        counterexamples = expected.accept_unused_null_content(counterexamples)
        repaired, repair = Repairer(
            libraries,
            expected,
            SideEffectDetector(libraries, target, reference, self.corpus),
            original,
            old=settings,
            name=destination.name if destination else None if is_on_hub(label) else label,
            may_drop_api=self.may_drop_api,
            counterexamples=counterexamples,
        ).find_repair(start, originals)
        is_available = repair.status is RepairStatus.AVAILABLE
        if turns_off_clean_up and is_available:
            repair = replace(
                repair,
                accepted=[*(c for c in reported if c.rule == CLEAN_UP_RULE), *repair.accepted],
                caution="; ".join(filter(None, [_CLEAN_UP_NOTE, repair.caution])),
            )
        return UpgradePlan(
            replace(result, repair=repair), (original, repaired) if is_available else None
        )

    def _load_expected_behavior(
        self, libraries: Libraries, target: ModelDirectory, edited: RepairCandidate
    ) -> ExpectedBehavior:
        """Replace the baseline with the `edited` files of `target`, in the old release."""
        old = libraries.old
        engine = libraries.load_baseline(old, InMemoryDirectory(edited.files, target.name))
        if isinstance(engine, Failure):
            message = truncate_message(engine.message)
            raise TokspecError(f"{old.name} fails to load a copy of {target.label}: {message}")
        return ExpectedBehavior(engine, target, old.reader.family, self.corpus, self.ignored)

    def _get_load_options(self, target: ModelDirectory) -> LoadOptions | None:
        """Return how transformers loads `target`, or None for AutoTokenizer with no arguments."""
        reads_directory = self.libraries.old.reader.family.input_kind == "directory"
        class_name = find_pipeline_class(target) if reads_directory else None
        options = LoadOptions(class_name, dict(self.load_arguments))
        return options if class_name or self.load_arguments else None

    def _plan_unknown(self, label: str, reason: str, error: str | None = None) -> UpgradePlan:
        """Return a plan that writes nothing, with the verdict `unknown` for every release."""
        unknown = ReaderResult(UpgradeVerdict.UNKNOWN, reason=reason)
        readers = {library.name: unknown for library in self.libraries.new}
        repair = RepairReport(RepairStatus.IMPOSSIBLE, reason=reason)
        return UpgradePlan(UpgradeResult(label, readers, repair, error))


def _get_verdict(changes: list[ObservedChange]) -> UpgradeVerdict:
    """Return `breaks` if any of `changes` is a new error, `same` if none, else `changes`."""
    if any(change.is_failure for change in changes):
        return UpgradeVerdict.BREAKS
    return UpgradeVerdict.CHANGES if changes else UpgradeVerdict.SAME
