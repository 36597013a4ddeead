"""Rules about a model directory: how each transformers release loads its files."""

from tokspec.validation.rule import Check
from tokspec.validation.rules.directory.added_text import check_added_text
from tokspec.validation.rules.directory.added_tokens import check_added_tokens
from tokspec.validation.rules.directory.affixes import check_affixes, check_changed_affixes
from tokspec.validation.rules.directory.batches import check_batch
from tokspec.validation.rules.directory.class_notes import check_class
from tokspec.validation.rules.directory.declared_ids import check_declared_ids
from tokspec.validation.rules.directory.decoding import check_cleanup_spaces_unset, check_decoding
from tokspec.validation.rules.directory.file_effects import add_transformers_effects
from tokspec.validation.rules.directory.generation_settings import check_generation_setting_unused
from tokspec.validation.rules.directory.inputs import check_text_call
from tokspec.validation.rules.directory.keys import check_keys
from tokspec.validation.rules.directory.lengths import check_lengths, check_model_max_length_type
from tokspec.validation.rules.directory.loading import check_loading, check_missing_vocabulary
from tokspec.validation.rules.directory.lost_words import check_ordinary_words_lost
from tokspec.validation.rules.directory.major_versions_differ import check_major_versions_differ
from tokspec.validation.rules.directory.mistral_regex import check_mistral_regex
from tokspec.validation.rules.directory.model_configs import check_model_configs
from tokspec.validation.rules.directory.names import check_names
from tokspec.validation.rules.directory.overrides import check_overrides
from tokspec.validation.rules.directory.processors import check_image_processor, check_processor
from tokspec.validation.rules.directory.roles import check_role_token_not_in_vocab, check_roles
from tokspec.validation.rules.directory.sentinels import check_sentinels
from tokspec.validation.rules.directory.skipped_words import check_skipped_words
from tokspec.validation.rules.directory.stale_copies import check_binary_copies
from tokspec.validation.rules.directory.vocabularies import (
    check_class_unk_not_in_vocab,
    check_vocab_files_disagree,
)
from tokspec.validation.rules.resource_limits import wrap_check

__all__ = ["CHECKS", "add_transformers_effects"]

_CHECKS: tuple[Check, ...] = (
    check_missing_vocabulary,
    check_loading,
    check_names,
    check_mistral_regex,
    check_overrides,
    check_changed_affixes,
    check_affixes,
    check_added_tokens,
    check_added_text,
    check_major_versions_differ,
    check_class_unk_not_in_vocab,
    check_vocab_files_disagree,
    check_binary_copies,
    check_roles,
    check_batch,
    check_skipped_words,
    check_ordinary_words_lost,
    check_processor,
    check_image_processor,
    check_role_token_not_in_vocab,
    check_declared_ids,
    check_sentinels,
    check_model_configs,
    check_generation_setting_unused,
    check_text_call,
    check_lengths,
    check_model_max_length_type,
    check_decoding,
    check_cleanup_spaces_unset,
    check_class,
    check_keys,
)
CHECKS = tuple(map(wrap_check, _CHECKS))
