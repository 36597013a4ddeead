"""Compare files, as one library loads them, with the behavior of the original."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from tokspec.comparison.aspect_search import (
    EXPECTED_RAISES,
    MAX_SHRINK_ATTEMPTS,
    AspectDifference,
    Baseline,
    MismatchDetector,
)
from tokspec.comparison.aspect_table import ASPECTS, Aspect
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.comparison.corpus_statistics import compare_corpus_ids
from tokspec.comparison.impact import measure_impact
from tokspec.comparison.request_generator import has_null_value
from tokspec.comparison.texts import generate_vocabulary_texts
from tokspec.engines.engine import CachingEngine, Engine
from tokspec.engines.protocol import DescribeResponse, Failure, Ok
from tokspec.engines.requests import AnyRequest, Chat, Describe, Encode
from tokspec.engines.session import InMemoryDirectory
from tokspec.files.corpus import Corpus
from tokspec.files.targets import Target
from tokspec.readers.families import ReaderFamily
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.upgrade.changes import ObservedChange
from tokspec.workflows.upgrade.libraries import Libraries, Library
from tokspec.workflows.upgrade.report import LOADING

_GENERATED_TEXT_COUNT = 400  # for a library that cannot describe its vocabulary
_MAX_SAMPLE_BYTES = 100_000  # the cached responses take about 250 bytes for each byte of text


@dataclass(frozen=True)
class LoadedTokenizer:
    """The outcome of one load. `engine` is valid until `library` loads other files."""

    library: Library
    engine: Engine | Failure
    settings: DescribeResponse | None

    @classmethod
    def load(
        cls, libraries: Libraries, library: Library, target: Target | InMemoryDirectory
    ) -> Self:
        """Load `target` in `library`, and read its settings unless loading fails."""
        engine = libraries.load_compared(library, target)
        return cls(library, engine, None if isinstance(engine, Failure) else get_settings(engine))


def get_settings(engine: Engine, *, with_pipeline: bool = False) -> DescribeResponse | None:
    """Return the special tokens and options that `engine` reports, or None if it cannot.

    With `with_pipeline`, the response also has the tokenizer.json that the library built.
    """
    reply = engine.send_request(Describe(tokenizer_json=with_pipeline))
    return reply.value if isinstance(reply, Ok) else None


class ExpectedBehavior:
    """What one library does with the original `target`.

    Each comparison raises IncompleteRequestError if a request does not complete.
    """

    def __init__(
        self,
        engine: Engine,
        target: Target,
        family: ReaderFamily,
        corpus: Corpus,
        ignored: Collection[Aspect] = (),
    ) -> None:
        self.ignored = ignored
        self._engine = engine
        self._corpus = corpus
        self._sample = corpus.read_sample(max_bytes=_MAX_SAMPLE_BYTES)
        texts = list(self._sample.texts)
        if family.input_kind == "file" and (file := ModelFiles(target).tokenizer):
            texts += generate_vocabulary_texts(file, _GENERATED_TEXT_COUNT)
        self._baseline = Baseline(engine, texts, self._sample.chats)

    def is_accepted(self, change: ObservedChange) -> bool:
        """Return whether --ignore-aspect covers `change`, which it never does for a load error.

        It is also accepted that null content no longer raises, since no caller could send it.
        """
        if (change.aspect, change.subject) == (Aspect.NULL_CONTENT, EXPECTED_RAISES):
            return True
        aspects = (change.aspect, change.follows, ASPECTS[change.aspect].part_of)
        return any(aspect in self.ignored for aspect in aspects) and change.subject != LOADING

    def accept_unused_null_content(self, changes: list[ObservedChange]) -> list[ObservedChange]:
        """Return the `changes` that a repair must undo, and accept the others from now on.

        No file repairs null content, so it must not block the repair of a model that never gets it.
        """
        repairable = [change for change in changes if change.aspect is not Aspect.NULL_CONTENT]
        if len(repairable) in (0, len(changes)) or self._is_null_content_used():
            return changes
        self.ignored = {*self.ignored, Aspect.NULL_CONTENT}
        return repairable

    def _is_null_content_used(self) -> bool:
        """Return whether a template reads tool calls, or a chat of the corpus has a null value."""
        settings = get_settings(self._baseline.engine)
        templates = settings.chat_templates.values() if settings else ()
        return any("tool_calls" in str(source) for source in templates) or any(
            self._iter_chat_requests(with_null_values=True)
        )

    def rank_changes(
        self, changes: Iterable[ObservedChange], loaded: LoadedTokenizer
    ) -> list[ObservedChange]:
        """Return the `changes` of `loaded`, each with its impact, the most harmful first."""
        if isinstance(loaded.engine, Failure):
            return list(changes)
        engines, texts = (self._baseline.engine, CachingEngine(loaded.engine)), self._sample.texts
        measured = (
            replace(change, impact=measure_impact(*engines, change.difference.mismatch, texts))
            for change in changes
            if change.difference
        )
        return sorted(measured, key=lambda change: change.harm_order)

    def find_changes(
        self, loaded: LoadedTokenizer, *, stops_early: bool = False
    ) -> list[ObservedChange]:
        """Return one change for each mismatch, or with `stops_early` up to one not accepted."""
        if isinstance(actual := loaded.engine, Failure):
            return [ObservedChange.from_load_error(actual)]

        def should_stop(difference: AspectDifference) -> bool:
            return stops_early and not self.is_accepted(ObservedChange.from_difference(difference))

        differences = self._baseline.compare_engine(actual, stop_at=should_stop).require_complete()
        if not self._sample.is_last and not any(map(should_stop, differences)):
            mismatches = {difference.mismatch for difference in differences}
            differences += (d for d in self._compare_corpus(actual) if d.mismatch not in mismatches)
        return list(map(ObservedChange.from_difference, differences))

    def replay_changes(
        self, changes: Iterable[ObservedChange], loaded: LoadedTokenizer
    ) -> list[ObservedChange]:
        """Return the changes that `loaded` has on the requests of earlier `changes`."""
        if isinstance(loaded.engine, Failure):
            return []
        differences = (change.difference for change in changes if change.difference)
        comparison = self._baseline.replay_differences(differences, loaded.engine)
        return list(map(ObservedChange.from_difference, comparison.require_complete()))

    def _compare_corpus(self, actual: Engine) -> list[AspectDifference]:
        """Compare the ids of every text and every chat. No response is cached."""
        ids = compare_corpus_ids(self._engine, actual, self._corpus, show_progress=False)
        encodes = (
            Encode(text, add_special_tokens=adds_special_tokens)
            for text in ids.differing_texts
            for adds_special_tokens in (True, False)
        )
        requests: dict[Aspect, Iterable[AnyRequest]] = {
            Aspect.IDS: encodes,
            Aspect.CHAT: self._iter_chat_requests(with_null_values=False),
            Aspect.NULL_CONTENT: self._iter_chat_requests(with_null_values=True),
        }
        engines = self._engine, actual
        searches = (
            Search(
                requests[aspect],
                MismatchDetector(aspect, engines),
                max_shrink_attempts=MAX_SHRINK_ATTEMPTS,
                is_secondary=lambda mismatch: mismatch.follows is not None,
            )
            for aspect in requests
        )
        return compare_engines(*engines, *searches).require_complete()

    def _iter_chat_requests(self, *, with_null_values: bool) -> Iterator[Chat]:
        """Yield each corpus chat with and without a generation prompt, if there is a template."""
        settings = get_settings(self._baseline.engine)
        if settings and settings.chat_templates:
            for record in self._corpus.iter_records(show_progress=False):
                if record.messages and has_null_value(record.messages) == with_null_values:
                    yield Chat(record.messages)
                    yield Chat(record.messages, add_generation_prompt=True)
