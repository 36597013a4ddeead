"""The data of a `diff` result. The fields are the keys of the JSON output."""

from typing import Any, Literal

import msgspec

from tokspec.comparison.corpus_statistics import CorpusStatistics
from tokspec.comparison.structure.changes import Change, VocabularyChange
from tokspec.engines.requests import Messages

ReaderOutcome = Literal["differs", "load-changed", "none-found", "not-compared"]
CounterexampleKind = Literal[
    "ids", "pair", "truncated", "padded", "decoded", "decoded-skipping", "chat"
]


class DiffCounterexample(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An input and each side's output, which is None where that side raises `error`."""

    kind: CounterexampleKind
    text: str
    pair: str | None = None
    messages: Messages | None = None
    add_generation_prompt: bool | None = None
    old: Any
    new: Any
    error: str | None = None


class AspectDifference(msgspec.Struct, frozen=True):
    """One way in which an aspect of behaviour differs. A setting has no `input`."""

    aspect: str
    subject: str
    input: Any
    old: Any
    new: Any
    error: str | None  # of the side that raises, whose output is None


class CorpusComparison(msgspec.Struct, frozen=True):
    old: CorpusStatistics
    new: CorpusStatistics


class ReaderComparison(msgspec.Struct, frozen=True):
    verdict: ReaderOutcome
    witnesses: tuple[DiffCounterexample, ...] = ()
    texts_tried: int = 0
    chats_tried: int = 0
    texts_with_other_ids: int = 0
    old_load_error: str | None = None
    new_load_error: str | None = None
    corpus: CorpusComparison | None = None
    aspects: tuple[AspectDifference, ...] = ()
    against: str | None = None  # the directory's reader, if this reader read a GGUF file
    error: str | None = None  # the cause, if a request did not complete


class DiffReport(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    tokspec: str
    old: str
    new: str
    changes: tuple[Change, ...]
    vocabulary: VocabularyChange | None
    readers: dict[str, ReaderComparison]
    not_run: str | None = None  # why no reader was run
    files_differ: bool = False  # with a GGUF file: the files alone show a significant change
    error: str | None = None  # why the comparison did not finish
