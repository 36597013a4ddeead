"""Rules about individual files: encoding, syntax, family and schema."""

from tokspec.validation.rule import Check
from tokspec.validation.rules.files.families import (
    check_families,
    check_format_support,
    get_readable_document,
)
from tokspec.validation.rules.files.merges_txt import check_merges_txt
from tokspec.validation.rules.files.schemas import check_schema_violation, check_shadowed_key
from tokspec.validation.rules.files.syntax import check_syntax
from tokspec.validation.rules.files.vocabularies import (
    check_vocab_json,
    check_vocab_txt,
)

__all__ = ["CHECKS", "SCHEMA_CHECKS", "get_readable_document"]

CHECKS: tuple[Check, ...] = (
    check_syntax,
    check_families,
    check_format_support,
    check_vocab_json,
    check_vocab_txt,
    check_merges_txt,
)
# Their diagnostics are the same for every reader.
SCHEMA_CHECKS: tuple[Check, ...] = (check_schema_violation, check_shadowed_key)
