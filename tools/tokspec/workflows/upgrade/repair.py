"""Find the smallest edits after which every named release behaves as the old one did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tokspec.comparison.aspect_table import Aspect
from tokspec.engines.protocol import DescribeResponse
from tokspec.engines.session import InMemoryDirectory
from tokspec.files.related_files import MODEL_INDEX
from tokspec.formatting import escape_text
from tokspec.readers.transformers.releases import GENERIC_NAME
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.workflows.upgrade import explicit_settings
from tokspec.workflows.upgrade.candidate import RepairCandidate
from tokspec.workflows.upgrade.changes import ObservedChange
from tokspec.workflows.upgrade.class_api import (
    get_class_api,
    get_class_options,
    get_required_api,
    is_generic_class,
)
from tokspec.workflows.upgrade.comparison import ExpectedBehavior, LoadedTokenizer
from tokspec.workflows.upgrade.libraries import Libraries, Library
from tokspec.workflows.upgrade.pipeline import EffectivePipeline
from tokspec.workflows.upgrade.report import LOADING, BehaviorChange, RepairReport, RepairStatus
from tokspec.workflows.upgrade.side_effects import SideEffectDetector

_LOAD_ERROR_DISTANCE = 1000
_MAX_SETTING_ROUNDS = 8  # one explicit setting may reveal the need for another

Repair = tuple[RepairCandidate, RepairReport]


@dataclass
class Repairer:
    """Searches for file edits that make the new releases behave as the old one did."""

    libraries: Libraries
    expected: ExpectedBehavior
    side_effect_detector: SideEffectDetector
    original: RepairCandidate
    old: DescribeResponse | None  # with its pipeline
    name: str | None  # that the repaired directory will be loaded under
    may_drop_api: bool
    counterexamples: list[ObservedChange]  # replayed first, since most candidates fail on one
    _later_counterexamples: list[ObservedChange] = field(default_factory=list, init=False)
    _reason: str | None = field(default=None, init=False)
    _rejected: Repair | None = field(default=None, init=False)  # the first with side effects

    def find_repair(self, start: RepairCandidate, originals: Sequence[LoadedTokenizer]) -> Repair:
        """Return the first candidate that passes, or else the nearest one, as `impossible`.

        `start` is the original with the fixes of `validate`. `originals` are the new releases.
        """
        if (
            self.old
            and _replaces_class(self.original, start)
            and not self._can_replace_class(self.old.class_name)
        ):
            start = self.original  # a fix of `validate` ignores the class's API
        failed: list[tuple[int, RepairCandidate]] = []
        tried: list[RepairCandidate] = []
        for candidate, is_replaced in self._iter_candidates(start):
            candidate = self._restrict_edits(candidate)
            if any(candidate.files == other.files for other in tried):
                continue
            tried.append(candidate)
            if self.side_effect_detector.is_rejected(candidate):
                continue
            aspects = [a for a in Aspect if is_replaced or a not in self.expected.ignored]
            for loaded in () if is_replaced else originals:
                candidate = self._write_settings(candidate, loaded, aspects)
            candidate, distance, accepted = self._converge_settings(candidate, aspects)
            if distance:
                failed.append((distance, candidate))
            elif repair := self._approve_candidate(candidate, accepted):
                return repair
        return self._rejected or self._report_nearest(min(failed, key=lambda entry: entry[0])[1])

    def _iter_candidates(self, start: RepairCandidate) -> Iterator[tuple[RepairCandidate, bool]]:
        """Yield the smallest first, each with whether it replaces the class by the generic one."""
        yield start, False
        if self.old is None:
            return
        if self.old.tokenizer_json is None:
            self._reason = (
                f"{self.old.class_name} is implemented in Python, and has no pipeline to save"
            )
            return
        pipeline = EffectivePipeline(self.old.tokenizer_json)
        yield pipeline.write_prefix_space(start), False
        written = pipeline.write_differences(start)
        yield written, False
        if pipeline.has_scores:  # which releases may round differently, whatever the class
            yield pipeline.write_file(start), False
        is_replaced = not _has_generic_class(start) and self._can_replace_class(self.old.class_name)
        generic = {"tokenizer_class": GENERIC_NAME} if is_replaced else {}
        yield (written := written.with_keys(TOKENIZER_CONFIG, generic)), is_replaced
        yield (written := pipeline.write_prefix_space(written)), is_replaced
        yield explicit_settings.write_added_tokens(written, self.old), is_replaced
        rewritten = pipeline.write_prefix_space(pipeline.write_file(start))
        rewritten = rewritten.with_keys(TOKENIZER_CONFIG, generic)
        yield explicit_settings.write_added_tokens(rewritten, self.old), is_replaced
        if self._rejected is None:
            return
        # Rewriting tokenizer.json had side effects, so express as much as possible in the config.
        for base in (start, pipeline.write_differences(start, keeps_added_tokens=True)):
            yield base, False
            yield (base := base.with_keys(TOKENIZER_CONFIG, generic)), is_replaced
            yield (base := pipeline.write_prefix_space(base)), is_replaced
            yield explicit_settings.write_added_tokens(base, self.old), is_replaced

    def _restrict_edits(self, candidate: RepairCandidate) -> RepairCandidate:
        """Discard the edits to files that the named releases do not read."""
        if self.libraries.old.reader.family.input_kind == "directory":
            return candidate
        return candidate.select_files([TOKENIZER], self.original)

    def _can_replace_class(self, class_name: str) -> bool:
        """Return whether `class_name` may become the generic class. If not, store the reason."""
        if self._pipeline_class:
            return False
        if self.may_drop_api:
            return True
        methods = get_required_api(class_name, self._reader_names)
        if methods == []:
            return True
        api = f"has its own API ({', '.join(methods)})" if methods else "may have its own API"
        self._reason = (
            f"{class_name} {api}, so it is not replaced by the generic class. "
            "If your code does not use that API, try --allow-generic-class"
        )
        return False

    def _converge_settings(
        self, candidate: RepairCandidate, aspects: Sequence[Aspect]
    ) -> tuple[RepairCandidate, int, list[BehaviorChange]]:
        """Write explicit settings until every named release agrees with the baseline.

        Returns the result, its distance from a repair (0 if it is one), and its accepted changes.
        """
        for _ in range(_MAX_SETTING_ROUNDS):
            accepted: list[BehaviorChange] = []
            for library in self._named_libraries:
                loaded = self._load_candidate(library, candidate)
                updated = self._write_settings(candidate, loaded, aspects)
                if updated.files != candidate.files:
                    break
                if remaining := self._find_unaccepted_changes(loaded, accepted):
                    updated = self._write_clean_up(candidate, loaded, remaining)
                    if updated.files != candidate.files:
                        break
                    return candidate, sum(map(self._get_distance, remaining)), []
            else:
                return candidate, 0, accepted
            candidate = updated
        return candidate, _LOAD_ERROR_DISTANCE, []

    def _get_distance(self, change: ObservedChange) -> int:
        """Return the weight of `change`, which is lower if the original did not have it."""
        if change.subject == LOADING:
            return _LOAD_ERROR_DISTANCE
        return 1 if change.request in (c.request for c in self._later_counterexamples) else 10

    def _find_unaccepted_changes(
        self, loaded: LoadedTokenizer, accepted: list[BehaviorChange]
    ) -> list[ObservedChange]:
        """Return the first changes of `loaded` that the user does not accept.

        Accepted ones are appended to `accepted`. An empty result means a complete comparison.
        """
        counterexamples = (*self.counterexamples, *self._later_counterexamples)
        replayed = self.expected.replay_changes(counterexamples, loaded)
        if remaining := [change for change in replayed if not self.expected.is_accepted(change)]:
            return remaining
        for change in self.expected.find_changes(loaded, stops_early=True):
            if not self.expected.is_accepted(change):
                self._later_counterexamples.append(change)
                return [change]
            accepted.append(change.to_report(loaded.library.name))
        return []

    def _approve_candidate(
        self, candidate: RepairCandidate, accepted: list[BehaviorChange]
    ) -> Repair | None:
        """Report a `candidate` that every named release passed. None if it has side effects."""
        if candidate.files == self.original.files:  # any edit would pass too, and prove nothing
            reason = "the changes do not reproduce on an unedited copy of the tokenizer's files"
            return candidate, RepairReport(RepairStatus.IMPOSSIBLE, reason=reason)
        report = RepairReport(RepairStatus.AVAILABLE, list(candidate.edits.values()), [], accepted)
        if side_effects := self.side_effect_detector.find_side_effects(candidate):
            readers = " and ".join(dict.fromkeys(change.reader for change in side_effects))
            reason = (
                f"the edits that make the named releases agree would change the model for {readers}"
                ", which also loads these files"
            )
            report = replace(
                report,
                status=RepairStatus.IMPOSSIBLE,
                reason=reason,
                side_effects=side_effects,
            )
            self._rejected = self._rejected or (candidate, report)
            return None
        is_replaced = _replaces_class(self.original, candidate)
        return candidate, replace(report, caution=self._caution if is_replaced else None)

    def _report_nearest(self, candidate: RepairCandidate) -> Repair:
        """Compare `candidate`, the closest attempt, in full, and report the changes that remain.

        If none remains and it has no side effects, it is returned as an available repair.
        """
        remaining, accepted, reason = list[BehaviorChange](), list[BehaviorChange](), self._reason
        is_replaced = _has_generic_class(candidate) and not self._pipeline_class
        if self._pipeline_class and not reason:
            reason = f"{MODEL_INDEX} selects {self._pipeline_class}, whatever the config names"
        for library in self._named_libraries:
            loaded = self._load_candidate(library, candidate)
            for change in self.expected.find_changes(loaded):
                changes = accepted if self.expected.is_accepted(change) else remaining
                changes.append(change.to_report(library.name))
            name = loaded.settings.class_name if loaded.settings else GENERIC_NAME
            if is_replaced and not is_generic_class(name):
                reason = (
                    f"{library.name} uses {name} for this model type, regardless of tokenizer_class"
                )
        # Settings that never converge may still make no observable difference.
        if not remaining and (repair := self._approve_candidate(candidate, accepted)):
            return repair
        reason = escape_text(reason or "no repair that tokspec supports makes the releases agree")
        edits = list(candidate.edits.values())
        report = RepairReport(RepairStatus.IMPOSSIBLE, edits, remaining, accepted, reason)
        return self._rejected or (candidate, report)

    @property
    def _caution(self) -> str | None:
        """The warning that the class is replaced, which affects calling code and not the files."""
        if self.old is None or is_generic_class(name := self.old.class_name):
            return None
        lost = [
            *(get_class_api(name, self._reader_names) or ()),
            *get_class_options(name, self._reader_names),
        ]
        uses = f", or uses its {', '.join(lost)}" if lost else ""
        return escape_text(f"the class is no longer {name}. Check code that refers to it{uses}")

    @property
    def _pipeline_class(self) -> str | None:
        """The class that model_index.json names, which no edit of the directory can replace."""
        options = self.libraries.old.options
        return options.class_name if options else None

    @property
    def _reader_names(self) -> list[str]:
        return [library.reader.name for library in (self.libraries.old, *self.libraries.new)]

    @property
    def _named_libraries(self) -> list[Library]:
        """The releases given by --to and --from, without duplicates."""
        libraries = (*self.libraries.new, self.libraries.old)
        return list({library.reader: library for library in libraries}.values())

    def _load_candidate(self, library: Library, candidate: RepairCandidate) -> LoadedTokenizer:
        """Load the edited files of `candidate` in `library`, without changing the model."""
        directory = InMemoryDirectory(candidate.files, self.name)
        return LoadedTokenizer.load(self.libraries, library, directory)

    def _write_settings(
        self, candidate: RepairCandidate, loaded: LoadedTokenizer, aspects: Sequence[Aspect]
    ) -> RepairCandidate:
        """Return `candidate` with the old release's settings wherever those of `loaded` differ."""
        if self.old is None or loaded.settings is None:
            return candidate
        updated = explicit_settings.write_settings(candidate, self.old, loaded.settings, aspects)
        return self._restrict_edits(updated)

    def _write_clean_up(
        self, candidate: RepairCandidate, loaded: LoadedTokenizer, remaining: list[ObservedChange]
    ) -> RepairCandidate:
        """Set the clean-up of spaces explicitly, unless ids differ, which no setting repairs."""
        if loaded.settings is None or any(change.aspect is Aspect.IDS for change in remaining):
            return candidate
        for change in remaining:
            if change.aspect is Aspect.DECODING and isinstance(change.old, str):
                old_text, new_text = change.old, str(change.new)
                candidate = explicit_settings.write_clean_up(
                    candidate, old_text, new_text, loaded.settings
                )
        return self._restrict_edits(candidate)


def _replaces_class(original: RepairCandidate, candidate: RepairCandidate) -> bool:
    """Return whether `candidate` changes `tokenizer_class` of `original` to the generic class."""
    return _has_generic_class(candidate) and not _has_generic_class(original)


def _has_generic_class(candidate: RepairCandidate) -> bool:
    """Return whether `tokenizer_class` in the config is PreTrainedTokenizerFast."""
    return candidate.get_values(TOKENIZER_CONFIG).get("tokenizer_class") == GENERIC_NAME
