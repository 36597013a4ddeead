"""Detect what a repair would change for programs that load the files in another way."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from tokspec.engines.protocol import Failure
from tokspec.engines.session import InMemoryDirectory
from tokspec.files.corpus import Corpus
from tokspec.files.targets import Target
from tokspec.readers.families import SOURCE_FAMILIES, ReaderFamily
from tokspec.readers.reader_id import ReaderId
from tokspec.validation.run.readers import RealReader
from tokspec.workflows.upgrade.candidate import RepairCandidate
from tokspec.workflows.upgrade.comparison import ExpectedBehavior, LoadedTokenizer
from tokspec.workflows.upgrade.libraries import Libraries, Library
from tokspec.workflows.upgrade.report import BehaviorChange


class SideEffectDetector:
    """Compares candidates with `original` in the oracles of the other families.

    If the named releases have load options, the old release without them is compared too.
    An oracle starts only if a candidate edits a file that it reads. No aspect is ignored.
    """

    def __init__(
        self, libraries: Libraries, target: Target, original: RepairCandidate, corpus: Corpus
    ) -> None:
        self._libraries = libraries
        self._target = target
        self._original = original
        self._corpus = corpus
        self._expected: dict[Library, ExpectedBehavior | None] = {}
        self._rejected_inputs: list[tuple[ReaderFamily, Mapping[str, bytes]]] = []

    def is_rejected(self, candidate: RepairCandidate) -> bool:
        """Return whether a family gets the files of an earlier candidate with side effects."""
        rejected = self._rejected_inputs
        return any(self._select_files(family, candidate) == files for family, files in rejected)

    def find_side_effects(self, candidate: RepairCandidate) -> list[BehaviorChange]:
        """Return the changes in the first oracle that has any."""
        for library in self._oracles:
            family = library.reader.family
            files = self._select_files(family, candidate)
            if files == self._select_files(family, self._original):
                continue
            if expected := self._get_expected_behavior(library):
                directory = InMemoryDirectory(files, self._target.name)
                loaded = LoadedTokenizer.load(self._libraries, library, directory)
                if changes := expected.find_changes(loaded):
                    self._rejected_inputs.append((family, files))
                    return [change.to_report(library.name) for change in changes]
        return []

    @cached_property
    def _oracles(self) -> list[Library]:
        oracles = [Library(name, RealReader(ReaderId.parse(name))) for name in self._iter_oracles()]
        if (old := self._libraries.old).options:
            oracles.append(Library(f"{old.name} (AutoTokenizer with no arguments)", old.reader))
        return oracles

    def _iter_oracles(self) -> Iterator[str]:
        """Yield the releases of the other libraries that read the target, such as tokenizers."""
        for family in SOURCE_FAMILIES:
            is_named = family is self._libraries.old.reader.family
            if not is_named and not family.needs_custom_code(self._target):
                yield from family.select_diff_readers([self._target])

    def _select_files(
        self, family: ReaderFamily, candidate: RepairCandidate
    ) -> Mapping[str, bytes]:
        """Return the files of `candidate` that `family` reads."""
        source = family.get_load_arguments(self._target).source
        if isinstance(source, Mapping):
            return {name: candidate.files[name] for name in source}
        return candidate.files

    def _get_expected_behavior(self, library: Library) -> ExpectedBehavior | None:
        """Return None if `library` does not load the original, so that it has nothing to lose."""
        if library not in self._expected:
            files = self._select_files(library.reader.family, self._original)
            directory = InMemoryDirectory(files, self._target.name)
            engine = self._libraries.load_baseline(library, directory)
            self._expected[library] = (
                None
                if isinstance(engine, Failure)
                else ExpectedBehavior(engine, self._target, library.reader.family, self._corpus)
            )
        return self._expected[library]
