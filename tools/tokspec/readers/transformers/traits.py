"""The behaviours in which transformers releases differ.

tools/scripts/in_reader/trait_probes.py measures each by loading tiny directories in the real
release.
"""

from typing import Literal

import msgspec

Scope = Literal["no model", "Mistral models", "any model"]


class MistralRegex(msgspec.Struct, frozen=True):
    """How a release warns of Mistral's split pattern, and what `fix_mistral_regex` does."""

    pattern: str  # the regex that the flag inserts
    model_types: frozenset[str]  # which count as Mistral's
    # By config.json's `transformers_version`: from each version on, and "" for none.
    scopes: dict[str, Scope]
    counts_added_tokens: bool  # towards the size above which all this applies
    false_silences_warning: bool
    # for any flag value and any model
    rejects_saved_flag: bool = msgspec.field(name="refuses_saved_flag")
    # else the flag needs a Sequence
    wraps_single_pre_tokenizer: bool = msgspec.field(name="wraps_lone_pre_tokenizer")


class ConfigChecks(msgspec.Struct, frozen=True):
    """The constraints that the config class of one model type enforces."""

    keys_by_kinds: dict[str, str] = {}  # accepted value kinds -> keys; both space-separated
    parts: dict[str, str] = {}  # keys that hold a config, with its default model type
    multiples: tuple[tuple[str, int, str, int], ...] = ()  # a key and its divisor, with defaults
    layer_count: int | None = None  # the default, where `layer_types` needs one entry per layer
    # The accepted entries besides those of the model type "", or None if any is. Space-separated.
    layer_types: str | None = None
    forwards_text_keys: bool = False  # without `text_config`, it is built from the top-level keys
    rope_keys: str = ""  # each required parameter as TYPE/KEY; space-separated
    rope_forms: str = ""  # where that applies, as in rope_scaling/rope_type; space-separated
    invariants: tuple[str, ...] = ()  # of "" only: those that hold for every top-level config


class Traits(msgspec.Struct, frozen=True):
    # Choosing the class.
    always_reads_model_config: bool  # even if tokenizer_config.json names the class
    falls_back_on_generic_class: bool  # where no class is named, or none of that name exists
    types_guessed_from_name: tuple[str, ...]  # the first that is part of the name counts
    guesses_without_model_config: bool
    generic_repositories: tuple[str, ...]  # patterns of names that get the generic class
    byte_level_llama_is_generic: bool
    # Where no class is named: the model types that get another class than their registered one.
    classes_by_config: dict[str, str]
    # Kinds of value, by the file that names the class, or "" if none does.
    rejected_model_types: dict[str, tuple[str, ...]] = msgspec.field(name="refused_model_types")
    # Where the named class is not the one that is registered for the model type.
    mismatch_tries_generic_class: bool  # the named class is used only if that fails
    generic_model_type_wins: bool
    listed_model_type_wins: bool  # see `Release.registered_class_wins`
    checks_class_in_model_config: bool  # else those three apply only to tokenizer_config.json
    # By model type, each a `ConfigChecks`. "" stands for an unknown type.
    config_checks: dict[str, msgspec.Raw]

    # Finding the files.
    # without tokenizer.json, these override the class's own file
    overriding_files: tuple[str, ...] = msgspec.field(name="stand_in_files")
    saved_paths: Literal["opened", "hide the file", "ignored"]  # `tokenizer_file` and the like
    reads_template_file: bool  # chat_template.jinja
    # additional_chat_templates/
    reads_template_directory: bool = msgspec.field(name="reads_template_folder")

    # Reading the vocabulary.
    converts_python_tokenizer: bool  # for vocabulary files, and for `from_slow`
    parses_whole_tokenizer_file: bool  # even a class that takes only the vocabulary
    trimmed_from_vocab_lines: str
    ranks_merges_by_score: bool  # of a SentencePiece model; else by id
    adds_user_defined_to_unigram: bool  # such pieces become added tokens, as with a BPE model
    # In a class that `converts_generically`.
    follows_sentencepiece_settings: bool  # for spaces, scores and user-defined pieces
    renames_declared_pieces: Literal["no", "in BPE", "or refuses Unigram"]

    # The arguments.
    extra_special_tokens: Literal["ignored", "named", "named or listed"]
    additional_fills_empty_extra: bool
    any_key_names_a_token: bool  # if it ends in `_token`
    # if tokenizer.json exists, `add_bos_token` is ignored
    file_overrides_add_options: bool = msgspec.field(name="file_silences_switches")
    # `add_bos_token` without a `bos_token` is a load error
    add_option_needs_role: bool = msgspec.field(name="switch_needs_role")
    takes_parts_as_arguments: bool  # `vocab`, `merges` and `post_processor`
    # the rejected value kinds, by config key
    rejected_kinds: dict[str, tuple[str, ...]] = msgspec.field(name="refused_kinds")
    checks_added_token_ids: bool  # those of added_tokens.json
    python_classes_take_any_listed_value: bool

    # Adding tokens.
    last_role_sets_flags: bool  # of a new token that roles share; else the first does
    named_tokens_come_first: bool  # before the listed ones
    listing_makes_special: bool  # a token that is declared as an ordinary one
    token_objects_override_flags: bool  # the flags from tokenizer.json
    readded_token_keeps_pass: bool  # so it is still matched before normalization

    # The pipeline.
    # in a class that sets `add_prefix_space` on it
    prefix_option_needs_pre_tokenizer: bool = msgspec.field(
        name="prefix_switch_needs_pre_tokenizer"
    )
    # of a SentencePiece model, in a class that takes the map
    rejects_empty_character_map: bool = msgspec.field(name="refuses_empty_character_map")
    fills_missing_post_processor: bool
    clean_up_skips_bpe: bool = msgspec.field(name="clean_up_spares_bpe")
    mistral_regex: MistralRegex | None

    # Saving generation_config.json raises on a setting that its decoding mode does not use: if the
    # mode's key, such as `do_sample`, is unset, and if it is explicit.
    save_rejects_unused_settings: tuple[Literal["unset", "explicit"], ...]

    # Chat templates.
    templates_get_listed_tokens: bool  # as `additional_special_tokens`
    # as in `namespace(_x=1)`
    templates_reject_underscored: bool = msgspec.field(name="templates_refuse_underscored")
    templates_get_dict_class: bool  # otherwise `dict` is a function with only `fromkeys`
    templates_have_loop_controls: bool
    templates_have_strftime_now: bool
    templates_get_no_null_values: bool  # a message's keys with such a value are dropped
    templates_get_reasoning_aliases: bool  # `reasoning` is also passed as `reasoning_content`
    processor_template_files: tuple[str, ...]  # in order of precedence
    # chat_template.json together with additional_chat_templates/
    processor_rejects_mixed_templates: bool

    @property
    def takes_extra_as_list(self) -> bool:
        """Whether the release accepts a list as `extra_special_tokens`."""
        return self.extra_special_tokens == "named or listed"

    def get_config_checks(self, model_type: str) -> ConfigChecks | None:
        """Return the constraints on config.json for `model_type`, or None if not recorded."""
        entry = self.config_checks.get(model_type)
        return None if entry is None else msgspec.json.decode(entry, type=ConfigChecks)
