"""The streaming reader of `--texts`. `open_corpus` is the entry point; see docs/corpus.md."""

from tokspec.files.corpus.reader import Corpus, CorpusChunk, CorpusSource, TextBatch, open_corpus
from tokspec.files.corpus.records import Record

__all__ = [
    "Corpus",
    "CorpusChunk",
    "CorpusSource",
    "Record",
    "TextBatch",
    "open_corpus",
]
