"""Stream the rows of CSV and TSV files. The first row that is not blank is the header."""

import csv
from collections.abc import Iterator
from itertools import chain, dropwhile
from typing import TextIO

from tokspec.errors import TokspecError
from tokspec.files.corpus.records import DEFAULT_FIELDS, RecordError, select_fields
from tokspec.files.corpus.streams import MAX_RECORD_LENGTH, Row, create_length_error, iter_lines
from tokspec.files.corpus_format import CorpusFormat
from tokspec.formatting import format_count, quote_text

_CSV_DELIMITERS = ",;\t"  # spreadsheets write semicolons where the decimal separator is a comma


def iter_table_rows(
    file: TextIO, name: str, table_format: CorpusFormat, text_fields: tuple[str, ...]
) -> Iterator[Row]:
    """Yield the line number, error location and cells by column name of each data row."""
    expected_columns = text_fields or DEFAULT_FIELDS
    rows = _iter_cells(file, name, table_format, expected_columns)
    if (first_row := next(rows, None)) is None:
        return
    header_number, header = first_row[0], _normalize_header(first_row[1], expected_columns)
    try:
        for field in select_fields(header, text_fields):
            if header.count(field) > 1:
                raise RecordError(f"more than one column is named {quote_text(field)}")
    except RecordError as error:
        raise TokspecError(
            f"{name}:{header_number} (the first row, which must be the header): {error}"
        ) from None
    for number, cells in rows:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise TokspecError(
                f"{name}:{number}: the row has {format_count(len(cells), 'field')} "
                f"but the header has {len(header)}; "
                "a field that contains a delimiter or a newline must be quoted"
            )
        yield number, f"{name}:{number}", dict(zip(header, cells, strict=False))


def _iter_cells(
    file: TextIO, name: str, table_format: CorpusFormat, expected_columns: tuple[str, ...]
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, each with the number of its first line."""
    lines = dropwhile(
        lambda line: not line[1].strip(_CSV_DELIMITERS + " \r\n"), iter_lines(file, name)
    )
    if (first_line := next(lines, None)) is None:
        return
    first_number = row_number = first_line[0]
    row_length = 0

    def iter_bounded_lines() -> Iterator[str]:
        nonlocal row_length
        for _, line in chain([first_line], lines):
            if (row_length := row_length + len(line)) > MAX_RECORD_LENGTH + len("\r\n"):
                raise create_length_error(f"the row at {name}:{row_number}")
            yield line

    # The limit is process-wide, and 131,072 characters by default.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH + len("\r\n")))
    is_csv = table_format is CorpusFormat.CSV
    delimiter = _select_delimiter(first_line[1], expected_columns) if is_csv else "\t"
    reader = csv.reader(
        iter_bounded_lines(),
        delimiter=delimiter,
        # A leading space is data, unless the header has one after every delimiter too.
        skipinitialspace=0 < first_line[1].count(delimiter) == first_line[1].count(f"{delimiter} "),
        quoting=csv.QUOTE_NONE if table_format is CorpusFormat.TSV_UNQUOTED else csv.QUOTE_MINIMAL,
        strict=True,
    )
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield row_number, cells
            row_number, row_length = first_number + reader.line_num, 0
    except csv.Error as error:
        hint = "" if is_csv else "; if quotes are literal, pass --texts-format tsv-unquoted"
        cause = str(error).replace("\t", "\\t")
        raise TokspecError(f"{name}:{row_number}: invalid quoting ({cause}){hint}") from None


def _normalize_header(cells: list[str], expected_columns: tuple[str, ...]) -> list[str]:
    """Strip the names, and match an expected column by case folding if none matches exactly."""
    names = [cell.strip() for cell in cells]
    unmatched = {column.casefold(): column for column in expected_columns if column not in names}
    return [
        name if name in expected_columns else unmatched.get(name.casefold(), name) for name in names
    ]


def _select_delimiter(header_line: str, expected_columns: tuple[str, ...]) -> str:
    """Return the delimiter that gives an expected column or, failing that, the most columns."""

    def score_delimiter(delimiter: str) -> tuple[bool, int]:
        cells = next(csv.reader([header_line], delimiter=delimiter))
        return any(
            cell in expected_columns for cell in _normalize_header(cells, expected_columns)
        ), len(cells)

    return max(_CSV_DELIMITERS, key=score_delimiter)
