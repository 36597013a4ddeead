"""Rules about a GGUF file's header, evaluated for each recorded build of llama.cpp."""

from tokspec.validation.rule import Check
from tokspec.validation.rules.gguf import (
    loading,
    special_ids,
    splitting,
    template_engine,
    templates,
    tokens,
)
from tokspec.validation.rules.gguf.builds import run_per_build

CHECKS: tuple[Check, ...] = (
    loading.check_loading,
    loading.check_schema_violation,
    tokens.check_gguf_embedding_rows,
    templates.check_templates,
    template_engine.check_template_engine,
    *map(
        run_per_build,
        (
            loading.check_array_types,
            splitting.check_pre,
            splitting.check_merges,
            splitting.check_scores,
            tokens.check_gguf_empty_token,
            tokens.check_gguf_missing_byte_tokens,
            tokens.check_gguf_marker_not_special,
            tokens.check_gguf_ordinary_word_skipped,
            special_ids.check_special_ids,
            special_ids.check_gguf_pooled_token_missing,
        ),
    ),
)
