"""The values of `--texts-format`, apart from the reader so that options need not import it."""

from enum import StrEnum


class CorpusFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    TSV_UNQUOTED = "tsv-unquoted"
    PARQUET = "parquet"
