"""Rules about tokenizer.json alone, as each release of tokenizers reads it."""

from tokspec.validation.rule import Check
from tokspec.validation.rules.tokenizer.added_text import check_added_text
from tokspec.validation.rules.tokenizer.conversion import check_conversion
from tokspec.validation.rules.tokenizer.decoding import check_decoder
from tokspec.validation.rules.tokenizer.lenient_parsing import check_lenient_parsing
from tokspec.validation.rules.tokenizer.loading import check_loading, check_regex_forms
from tokspec.validation.rules.tokenizer.merges import check_merges
from tokspec.validation.rules.tokenizer.panics import check_panics
from tokspec.validation.rules.tokenizer.post_processors import (
    check_special_id_mismatch,
    check_templates,
)
from tokspec.validation.rules.tokenizer.release_differences import check_release_differences
from tokspec.validation.rules.tokenizer.saved_settings import check_saved_settings
from tokspec.validation.rules.tokenizer.token_ids import (
    check_added_ids,
    check_vocabulary_ids,
)
from tokspec.validation.rules.tokenizer.unicode_version import check_unicode_version
from tokspec.validation.rules.tokenizer.unknown_text import check_unknown_text
from tokspec.validation.rules.tokenizer.unreachable_vocab import check_unreachable_vocab

# Each check depends only on the file, so any order gives the same findings.
CHECKS: tuple[Check, ...] = (
    check_loading,
    check_regex_forms,
    check_lenient_parsing,
    check_templates,
    check_panics,
    check_unknown_text,
    check_saved_settings,
    check_vocabulary_ids,
    check_added_ids,
    check_special_id_mismatch,
    check_merges,
    check_release_differences,
    check_unicode_version,
    check_added_text,
    check_decoder,
    check_unreachable_vocab,
    check_conversion,
)
