"""Open a corpus once, and stream it any number of times, from any process."""

import contextlib
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.corpus.formats import HEAD_BYTES, parse_format, select_format
from tokspec.files.corpus.json_rows import iter_json_rows, iter_jsonl_rows
from tokspec.files.corpus.parquet_rows import iter_parquet_rows
from tokspec.files.corpus.records import Messages, Record, RecordError, parse_records
from tokspec.files.corpus.streams import (
    Row,
    decode_stream,
    decompress_stream,
    iter_lines,
    translate_read_errors,
)
from tokspec.files.corpus.table_rows import iter_table_rows
from tokspec.files.corpus_format import CorpusFormat
from tokspec.progress import Progress

CorpusSource = str | os.PathLike[str] | Iterable[str] | None

MAX_CHUNK_RECORDS = 2000
MAX_CHUNK_BYTES = 2_000_000
_MAX_BATCH_BYTES = 500_000
_MAX_BATCH_TEXTS = 20_000
_BYTES_PER_MEGABYTE = 10**6
_STDIN = "-"
# Paths in these directories, such as /dev/stdin, name another file in a worker process.
_DESCRIPTOR_DIRECTORIES = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


class TextBatch(msgspec.Struct):
    """Texts, each with the `Record.number` of its record at the same index of `lines`."""

    lines: list[int] = []
    texts: list[str] = []


@dataclass(frozen=True)
class CorpusChunk:
    """Consecutive records, in memory. `texts` excludes the texts inside `chats`."""

    texts: tuple[str, ...] = ()
    chats: tuple[Messages, ...] = ()
    is_last: bool = True  # for a sample: whether it is the entire corpus


@dataclass(frozen=True)
class Corpus:
    """A hashable, picklable handle from `open_corpus`. `Corpus()` is empty, and false.

    Each method reads from the start, and raises `TokspecError` on reaching an invalid record.
    Pass `show_progress=False` in a worker process or under another progress bar.
    """

    name: str = ""  # for messages and reports: the path as the user gave it
    path: Path | None = None
    format: CorpusFormat = CorpusFormat.TEXT
    text_fields: tuple[str, ...] = ()
    inline_texts: tuple[str, ...] = ()  # the content, if `path` is None

    def __bool__(self) -> bool:
        return self.path is not None or bool(self.inline_texts)

    def read_sample(
        self, max_records: int = MAX_CHUNK_RECORDS, max_bytes: int = MAX_CHUNK_BYTES
    ) -> CorpusChunk:
        """Return the first chunk of `iter_chunks`."""
        return next(self.iter_chunks(max_records, max_bytes, show_progress=False), CorpusChunk())

    def iter_chunks(
        self,
        max_records: int = MAX_CHUNK_RECORDS,
        max_bytes: int = MAX_CHUNK_BYTES,
        *,
        show_progress: bool = True,
    ) -> Iterator[CorpusChunk]:
        """Yield every text and chat. A record over `max_bytes` is a chunk of its own."""
        texts: list[str] = []
        chats: list[Messages] = []
        byte_count = 0
        for record in self.iter_records(show_progress=show_progress):
            is_full = (
                len(texts) + len(chats) >= max_records or byte_count + record.byte_count > max_bytes
            )
            if is_full and (texts or chats):
                yield CorpusChunk(tuple(texts), tuple(chats), is_last=False)
                texts, chats, byte_count = [], [], 0
            if record.messages is None:
                texts.extend(record.texts)
            else:
                chats.append(record.messages)
            byte_count += record.byte_count
        if texts or chats:
            yield CorpusChunk(tuple(texts), tuple(chats))

    def iter_batches(self, *, show_progress: bool = True) -> Iterator[TextBatch]:
        """Yield every text, including those inside chats, in batches of about 500 kB."""
        batch, byte_count = TextBatch(), 0
        for record in self.iter_records(show_progress=show_progress):
            for text in record.texts:
                batch.lines.append(record.number)
                batch.texts.append(text)
            byte_count += record.byte_count
            if batch.texts and (
                byte_count > _MAX_BATCH_BYTES or len(batch.texts) >= _MAX_BATCH_TEXTS
            ):
                yield batch
                batch, byte_count = TextBatch(), 0
        if batch.texts:
            yield batch

    def iter_records(self, *, show_progress: bool = True) -> Iterator[Record]:
        """Yield every text and chat in file order. A file with no text is an error."""
        has_text = False
        for number, location, value in self._iter_rows(show_progress):
            try:
                records = parse_records(number, value, self.text_fields)
            except RecordError as error:
                raise TokspecError(f"{location}: {error}") from None
            for record in records:
                has_text = has_text or any(map(str.strip, record.texts))
                if record.messages != []:
                    yield record
        if self.path is not None and not has_text:
            raise TokspecError(f"{self.name} contains no text")

    def _iter_rows(self, show_progress: bool) -> Iterator[Row]:
        """Yield the number, error location and decoded value of each row of the corpus."""
        if self.path is None:
            for index, text in enumerate(self.inline_texts):
                yield index + 1, f"texts[{index}]", text
            return
        with translate_read_errors(self.name), self.path.open("rb") as file:
            total_megabytes = os.fstat(file.fileno()).st_size // _BYTES_PER_MEGABYTE
            rows = self._decode_rows(decompress_stream(file))
            if not (show_progress and total_megabytes):
                yield from rows
                return
            with Progress(total_megabytes) as progress:
                for index, row in enumerate(rows):
                    if index % 64 == 0:  # `tell` is a system call
                        megabytes = file.tell() // _BYTES_PER_MEGABYTE
                        progress.show(f"MB of {Path(self.name).name}", megabytes)
                    yield row

    def _decode_rows(self, stream: BinaryIO) -> Iterator[Row]:
        """Yield the rows of the decompressed `stream`, parsed according to `format`."""
        if self.format is CorpusFormat.PARQUET:
            yield from iter_parquet_rows(stream, self.name, self.text_fields)
            return
        is_table = self.format in (CorpusFormat.CSV, CorpusFormat.TSV, CorpusFormat.TSV_UNQUOTED)
        with decode_stream(stream, newline="" if is_table else None) as file:
            if is_table:
                yield from iter_table_rows(file, self.name, self.format, self.text_fields)
            elif self.format is CorpusFormat.JSON:
                yield from iter_json_rows(file, self.name, allow_chats=not self.text_fields)
            elif self.format is CorpusFormat.JSONL:
                yield from iter_jsonl_rows(file, self.name)
            else:
                for number, line in iter_lines(file, self.name):
                    if text := line.removesuffix("\n"):
                        yield number, self.name, text


@contextlib.contextmanager
def open_corpus(
    texts: CorpusSource, texts_format: str | None = None, text_fields: str | Iterable[str] = ()
) -> Iterator[Corpus]:
    """Open a path, "-" (standard input) or an iterable of strings. None gives an empty corpus.

    A pipe is copied to a temporary file that is deleted on exit, so worker processes must finish
    inside the `with` block. The format and the first record are checked on entry.
    """
    fields = (text_fields,) if isinstance(text_fields, str) else tuple(dict.fromkeys(text_fields))
    if not isinstance(texts, str | os.PathLike):
        if texts_format or fields:
            raise TokspecError("--texts-format and --text-field need a file in --texts")
        yield _create_inline_corpus(() if texts is None else tuple(texts))
        return
    corpus_format = parse_format(texts_format) if texts_format else None
    source = os.fspath(texts)
    name = "<stdin>" if source == _STDIN else source
    with contextlib.ExitStack() as cleanup:
        with translate_read_errors(name):
            path = _get_seekable_path(source, cleanup)
            with path.open("rb") as file:
                stream = decompress_stream(file)
                corpus_format = corpus_format or select_format(name, stream.read(HEAD_BYTES))
                if corpus_format is CorpusFormat.PARQUET and stream is not file:
                    stream.seek(0)  # Parquet needs random access, which gzip lacks
                    path = _spool_stream(stream, cleanup)
        if fields and corpus_format is CorpusFormat.TEXT:
            raise TokspecError(
                f"--text-field does not apply to {name}, which is read as plain text: "
                "name its format with --texts-format"
            )
        corpus = Corpus(name, path, corpus_format, fields)
        for record in corpus.iter_records(show_progress=False):
            if any(map(str.strip, record.texts)):
                break
        yield corpus


def _create_inline_corpus(texts: tuple[str, ...]) -> Corpus:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TokspecError(f"texts[{index}] must be a string, not {type(text).__name__}")
    return Corpus("<texts>", inline_texts=texts)


def _get_seekable_path(source: str, cleanup: contextlib.ExitStack) -> Path:
    """Return the path of a regular file with the content of `source`."""
    if source == _STDIN:
        return _spool_stream(sys.stdin.buffer, cleanup)
    path = Path(source).absolute()
    if stat.S_ISREG(path.stat().st_mode) and path.parent not in _DESCRIPTOR_DIRECTORIES:
        return path
    with path.open("rb") as file:
        return _spool_stream(file, cleanup)


def _spool_stream(stream: BinaryIO, cleanup: contextlib.ExitStack) -> Path:
    """Copy `stream` to a temporary file that `cleanup` deletes, and return its path."""
    import tempfile

    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tokspec-"))) / "corpus"
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path
