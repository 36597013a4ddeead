"""Stream the rows of a Parquet file with pyarrow, which the extra `parquet` installs."""

from collections.abc import Iterator
from typing import BinaryIO

from tokspec.errors import TokspecError
from tokspec.files.corpus.records import SYSTEM_FIELD, RecordError, select_fields
from tokspec.files.corpus.streams import MAX_RECORD_LENGTH, Row, create_length_error
from tokspec.formatting import truncate_message

_ROWS_PER_BATCH = 128
_BUFFER_BYTES = 1 << 20  # without a buffer, pyarrow reads a column of a row group at once


def iter_parquet_rows(file: BinaryIO, name: str, text_fields: tuple[str, ...]) -> Iterator[Row]:
    """Yield each row's number, error location and cells. Only text columns are read."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise TokspecError(
            f"reading {name} as Parquet needs pyarrow ({error}): "
            "install tokspec with the extra `parquet`, or run `pip install pyarrow`"
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        available = table.schema_arrow.names
        columns = select_fields(available, text_fields)
        if SYSTEM_FIELD in available and SYSTEM_FIELD not in columns:
            columns.append(SYSTEM_FIELD)
        # With the other columns as keys, a null text is reported as it is in JSON.
        unread_columns = dict.fromkeys(available, "")
        batches = table.iter_batches(_ROWS_PER_BATCH, columns=columns, use_threads=False)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            location = f"{name} (row {number})"
            if any(
                isinstance(cell, str) and len(cell) > MAX_RECORD_LENGTH for cell in row.values()
            ):
                raise create_length_error(location)
            yield number, location, unread_columns | row
    except RecordError as error:
        raise TokspecError(f"{name}: {error}") from None
    except (pyarrow.ArrowException, OSError) as error:
        raise TokspecError(
            f"{name} is not a valid Parquet file: {truncate_message(str(error))}"
        ) from None
