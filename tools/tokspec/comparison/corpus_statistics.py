"""Measure a tokenizer, or compare two, on a corpus of any size in bounded memory."""

import heapq
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from itertools import islice

from msgspec import Struct

from tokspec.comparison.round_trips import run_round_trips
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import RoundTripResult
from tokspec.files.corpus import Corpus, TextBatch

MAX_WORDS = 200_000  # distinct words of lossy texts that are encoded separately
MAX_LISTED = 10
_MAX_WORD_LENGTH = 60
_MAX_EXCERPT_LENGTH = 200
_WORDS_PER_BATCH = 20_000
_MAX_DIFFERING_TEXTS = 12


class LostCharacter(Struct, frozen=True):
    character: str
    name: str
    count: int


class LossyLine(Struct, frozen=True):
    line: int
    text: str  # its start
    characters_lost: int
    unknown_tokens: int
    raises: bool = False


class CorpusStatistics(Struct, frozen=True):
    """One tokenizer's statistics on the user's corpus."""

    texts: int
    failed_texts: int
    tokens: int
    unknown_rate: float | None  # None where the unknown token's id is not known
    characters_lost: int
    failed_round_trips: int
    tokens_per_word: float | None
    characters_folded: int = 0  # the lost capitals that decode as lower case
    most_lost: tuple[LostCharacter, ...] = ()
    median_length: int = 0
    longest_length: int = 0
    collapsed_words: int = 0
    collapses: tuple[tuple[str, ...], ...] = ()
    worst_lines: tuple[LossyLine, ...] = ()


class CorpusMeasurement:
    """Accumulates `CorpusStatistics`. Its methods may raise IncompleteRequestError."""

    def __init__(self, engine: Engine, unknown_ids: Sequence[int] | None) -> None:
        self._engine, self._unknown_ids = engine, unknown_ids
        self.lengths: Counter[int] = Counter()  # how many texts have each number of ids
        self._failed = self._unknown = self._word_count = self._changed = self._folded = 0
        self._lost: Counter[str] = Counter()
        self._words: dict[str, None] = {}
        self._worst: list[LossyLine] = []

    def add_batch(self, batch: TextBatch) -> list[RoundTripResult | None]:
        """Encode and decode `batch`, update the totals, and return each text's result.

        A result is None where the library raises.
        """
        results = run_round_trips(self._engine, batch.texts, self._unknown_ids or ())
        changed, raised = [], []
        for line, text, result in zip(batch.lines, batch.texts, results, strict=True):
            if result is None:
                raised.append(LossyLine(line, text[:_MAX_EXCERPT_LENGTH], 0, 0, raises=True))
                continue
            self.lengths[result.length] += 1
            self._word_count += len(text.split())
            self._unknown += result.unknown
            # Canonically equivalent text is the same text.
            if result.decoded is not None and (original := _normalize_nfc(text)) != (
                restored := _normalize_nfc(result.decoded)
            ):
                changed.append((line, original, restored, result.unknown))
        self._failed += len(raised)
        self._changed += len(changed)
        lossy = [*self._worst, *raised, *self._find_lossy_lines(changed)]
        self._worst = heapq.nlargest(MAX_LISTED, lossy, key=_get_severity_key)
        return results

    def _find_lossy_lines(self, changed: list[tuple[int, str, str, int]]) -> list[LossyLine]:
        """Count the characters lost in `changed`, and return the lines that lose any.

        It counts per batch, since an uncased model changes most lines.
        """
        original = Counter("".join(text for _, text, _, _ in changed))
        restored = Counter("".join(decoded for _, _, decoded, _ in changed))
        lost = Counter({char: n for char, n in (original - restored).items() if not char.isspace()})
        gained = restored - original
        for char in [char for char in lost if char.lower() != char]:
            folded = min(lost[char], gained[char.lower()])
            self._folded, lost[char] = self._folded + folded, lost[char] - folded
        if not (lost := +lost):
            return []
        self._lost += lost
        lost_pattern = re.compile(f"[{re.escape(''.join(lost))}]")
        lossy = []
        for line, text, decoded, unknown in changed:
            if matches := lost_pattern.findall(text):
                count = len(matches) - len(lost_pattern.findall(decoded))
                lossy.append(LossyLine(line, text[:_MAX_EXCERPT_LENGTH], count, unknown))
        self._collect_words(" ".join(entry[1] for entry in changed))
        return [entry for entry in lossy if entry.characters_lost > 0]

    def _collect_words(self, text: str) -> None:
        """Store the distinct words of `text`, up to MAX_WORDS, to test for id collisions."""
        if len(self._words) < MAX_WORDS:
            words = (word.strip(string.punctuation) for word in dict.fromkeys(text.split()))
            short = (word for word in words if 0 < len(word) <= _MAX_WORD_LENGTH)
            self._words |= dict.fromkeys(islice(short, MAX_WORDS - len(self._words)))

    def _find_colliding_words(self) -> list[tuple[str, ...]]:
        """Return the groups of words that differ in more than case but encode to the same ids."""
        words, by_ids = list(self._words), dict[int, dict[str, str]]()
        for start in range(0, len(words), _WORDS_PER_BATCH):
            batch = words[start : start + _WORDS_PER_BATCH]
            results = run_round_trips(self._engine, batch, self._unknown_ids or ())
            for word, result in zip(batch, results, strict=True):
                if result and result.length > result.unknown:
                    by_ids.setdefault(result.digest, {}).setdefault(word.casefold(), word)
        groups = (tuple(group.values()) for group in by_ids.values() if len(group) > 1)
        return sorted(groups, key=len, reverse=True)

    def compute_statistics(self) -> CorpusStatistics:
        tokens = sum(length * count for length, count in self.lengths.items())
        collapses = self._find_colliding_words()
        return CorpusStatistics(
            texts=self.lengths.total() + self._failed,
            failed_texts=self._failed,
            tokens=tokens,
            unknown_rate=(
                self._unknown / tokens if tokens and self._unknown_ids is not None else None
            ),
            characters_lost=self._lost.total() + self._folded,
            failed_round_trips=self._changed,
            tokens_per_word=tokens / self._word_count if self._word_count else None,
            characters_folded=self._folded,
            most_lost=tuple(
                LostCharacter(char, unicodedata.name(char, f"U+{ord(char):04X}"), count)
                for char, count in self._lost.most_common(MAX_LISTED)
            ),
            median_length=_compute_median(self.lengths),
            longest_length=max(self.lengths, default=0),
            collapsed_words=sum(map(len, collapses)),
            collapses=tuple(group[:MAX_LISTED] for group in collapses[:MAX_LISTED]),
            worst_lines=tuple(self._worst),
        )


class CorpusIdComparison(Struct):
    text_count: int = 0
    differing_count: int = 0  # texts with different ids, or on which only one engine raises
    differing_texts: list[str] = []  # the first distinct ones, for `Baseline`


def compare_corpus_ids(
    expected: Engine | CorpusMeasurement,
    actual: Engine | CorpusMeasurement,
    corpus: Corpus,
    *,
    excluded_texts: Container[str] = (),
    show_progress: bool = True,
) -> CorpusIdComparison:
    """Compare the ids, without special tokens, of every text that is not in `excluded_texts`.

    A `CorpusMeasurement` in place of an engine measures every text in the same pass. Do not pass a
    `CachingEngine`, which would keep the corpus in memory. Raises IncompleteRequestError.
    """
    comparison = CorpusIdComparison()
    for batch in corpus.iter_batches(show_progress=show_progress):
        digests = (_compute_digests(side, batch) for side in (expected, actual))
        for text, expected_digest, actual_digest in zip(batch.texts, *digests, strict=True):
            if text in excluded_texts:
                continue
            comparison.text_count += 1
            if expected_digest != actual_digest:
                comparison.differing_count += 1
                examples = comparison.differing_texts
                if len(examples) < _MAX_DIFFERING_TEXTS and text not in examples:
                    examples.append(text)
    return comparison


def _compute_digests(side: Engine | CorpusMeasurement, batch: TextBatch) -> list[int | None]:
    """Return a hash of the token ids of each text in `batch`, or None where encoding raises."""
    trips = (
        side.add_batch(batch)
        if isinstance(side, CorpusMeasurement)
        else run_round_trips(side, batch.texts)
    )
    return [trip.digest if trip else None for trip in trips]


def _normalize_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _get_severity_key(line: LossyLine) -> tuple[bool, int, int]:
    """Return a sort key that is highest for errors, then lost characters, then early lines."""
    return line.raises, line.characters_lost, -line.line


def _compute_median(lengths: Counter[int]) -> int:
    """Return the median of `lengths`, a histogram of token counts, or 0 if it is empty."""
    remaining = (lengths.total() + 1) // 2
    for length in sorted(lengths):
        if (remaining := remaining - lengths[length]) <= 0:
            return length
    return 0
