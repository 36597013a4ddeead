"""Select a corpus's format by suffix, and reject structured data whose format is undetermined."""

import csv
import io
import re
from collections import Counter
from pathlib import PurePath

from tokspec.errors import TokspecError
from tokspec.files.corpus.records import DEFAULT_FIELDS
from tokspec.files.corpus_format import CorpusFormat

HEAD_BYTES = 1 << 16
_MAX_INSPECTED_ROWS = 50
_FORMATS_BY_SUFFIX = {
    ".jsonl": CorpusFormat.JSONL,
    ".ndjson": CorpusFormat.JSONL,
    ".json": CorpusFormat.JSON,
    ".csv": CorpusFormat.CSV,
    ".tsv": CorpusFormat.TSV,
    ".parquet": CorpusFormat.PARQUET,
}
_PARQUET_MAGIC = b"PAR1\x15"  # the magic number, then the first field of a Thrift header
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_JSON_STRING = re.compile(_STRING)
# An object's first key, or an array's first string, which may be cut off by the end of the head.
_JSON_START = re.compile(
    rf'(?:\[\s*+){{0,2}}\{{\s*+{_STRING}\s*+:|\[\s*+(?:{_STRING}\s*+[,\]]|"[^\n]{{1000}})'
)
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:/-]*(?: [\w.()-]+){0,2})?")


def parse_format(value: str) -> CorpusFormat:
    try:
        return CorpusFormat(value)
    except ValueError:
        choices = ", ".join(CorpusFormat)
        raise TokspecError(f"--texts-format must be one of {choices}, not {value!r}") from None


def select_format(name: str, head: bytes) -> CorpusFormat:
    """Return the format of the file `name`, whose decompressed content starts with `head`."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix in _FORMATS_BY_SUFFIX:
        return _FORMATS_BY_SUFFIX[suffix]
    if head.startswith(_PARQUET_MAGIC):
        return CorpusFormat.PARQUET
    text = head.decode("utf-8-sig", errors="replace")  # the reader reports invalid UTF-8
    if _resembles_json(text):
        description, likely_format = "JSON records", CorpusFormat.JSON
    elif _resembles_table(text, "\t"):
        description, likely_format = "a tab-separated table", CorpusFormat.TSV
    elif _resembles_table(text, ",") or _resembles_table(text, ";"):
        description, likely_format = "a CSV table", CorpusFormat.CSV
    else:
        return CorpusFormat.TEXT
    raise TokspecError(
        f"{name} looks like {description}, but no suffix determines its format: pass "
        f"--texts-format {likely_format}, or --texts-format text to tokenize each line unparsed"
    )


def _resembles_json(text: str) -> bool:
    """Return whether `text`, the start of a file, looks like JSON or JSON Lines."""
    lines = [line for line in map(str.strip, text.split("\n")) if line][:_MAX_INSPECTED_ROWS]
    record_count = sum(bool(_JSON_START.match(line)) for line in lines)
    string_count = sum(bool(_JSON_STRING.fullmatch(line)) for line in lines)
    # Dialogue has quoted lines too, so strings count only if every complete line is JSON.
    complete_count = len(lines) - (len(text.encode()) > HEAD_BYTES - 4)
    return bool(
        _JSON_START.match(text.lstrip())
        or 2 * record_count > len(lines)
        or record_count + string_count >= max(complete_count, 1)
    )


def _resembles_table(text: str, delimiter: str) -> bool:
    """Return whether `text`, the start of a file, looks like rows split by `delimiter`."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL,
    )
    rows = [row for row in reader if any(map(str.strip, row))][:_MAX_INSPECTED_ROWS]
    if len(rows) < 2:
        return False
    is_header = all(_COLUMN_NAME.fullmatch(cell) for cell in rows[0])
    if is_header and any(cell.lower() in DEFAULT_FIELDS for cell in rows[0]):
        return delimiter != "\t" or len(rows[0]) > 1
    widths = Counter(len(row) for row in rows if _resembles_row(row, delimiter))
    if is_header and len(rows[0]) > 1 and _resembles_row(rows[0], delimiter):
        return 2 * sum(len(row) == len(rows[0]) for row in rows[1:]) >= len(rows) - 1
    return max(widths.values(), default=0) >= max(3, 0.7 * len(rows))


def _resembles_row(row: list[str], delimiter: str) -> bool:
    """Return whether `row` looks like table cells and not like prose.

    In prose a space follows a comma, and a tab or a semicolon may start or end a line.
    """
    has_cells = sum(bool(cell.strip()) for cell in row) > 1 or (len(row) == 2 and delimiter == ",")
    return has_cells and (
        delimiter == "\t" or (bool(row[1]) and not any(cell[:1] == " " for cell in row[1:]))
    )
