"""Compare the token ids and sizes in config.json and generation_config.json with the tokenizer."""

from collections.abc import Iterator
from itertools import chain, islice

from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.formatting import format_count, quote_text
from tokspec.readers.transformers import LoadOutcome, LoadSuccess
from tokspec.readers.transformers.model_requirements import get_model_requirements
from tokspec.tokenizer.configs import TOKEN_ID_KEYS, ConfigInt, ModelConfig
from tokspec.validation.outcomes import (
    get_primary_outcome,
    group_readers_by_outcome,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Fix,
    Rule,
    Severity,
    format_total,
)
from tokspec.validation.rules.directory.affixes import APPENDED_TOKEN_IS_NOT_EOS
from tokspec.validation.rules.directory.id_keys import (
    DeclaredId,
    IdKind,
    find_placeholder_ids,
    iter_declared_ids,
)
from tokspec.validation.rules.directory.messages import create_diagnostic, format_ids, locate_token
from tokspec.validation.rules.directory.positions import get_model_config, get_position_limit
from tokspec.validation.rules.directory.processor_settings import find_processor
from tokspec.validation.rules.directory.processors import PROCESSOR_TOKEN_NOT_IN_VOCAB
from tokspec.validation.rules.directory.roles import ROLE_TOKEN_NOT_IN_VOCAB


def _has_other_cause(diagnostic: Diagnostic, other: Diagnostic) -> bool:
    """Return whether `other` reports the wrong id of `diagnostic` closer to its root cause."""
    if other.rule is GENERATION_CONFIG_WITHOUT_EOS:
        return diagnostic.rule is EOS_TOKEN_DISAGREES_WITH_CONFIG
    if other.rule.name == "classifier-without-pad-id":
        return other.subject == diagnostic.subject
    if other.rule.name == "turn-end-not-a-stop-id":
        return other.subject == diagnostic.counterexample_text
    is_same_location = (other.file, other.pointer) == (diagnostic.file, diagnostic.pointer)
    return is_same_location and other.rule in (APPENDED_TOKEN_IS_NOT_EOS, ROLE_TOKEN_NOT_IN_VOCAB)


def _is_placeholder_missing(diagnostic: Diagnostic, other: Diagnostic) -> bool:
    """Return whether `other` reports that the token for the id of `diagnostic` is missing."""
    return other.rule is PROCESSOR_TOKEN_NOT_IN_VOCAB and other.subject == diagnostic.subject


TOKEN_BEYOND_VOCAB_SIZE = Rule(
    "token-beyond-vocab-size",
    """The tokenizer can give an id that is not below `vocab_size` of the model's config.

    Tokens were added, and the embedding was not resized. The model fails on such an id with an
    index error, or with a device-side assert on a GPU. A `vocab_size` above the tokenizer's size
    is common, and harmless. In a diffusers pipeline, the config is that of the text encoder.

    Call `model.resize_token_embeddings(len(tokenizer))` and save the model again, or remove the
    tokens. Editing `vocab_size` alone stops the weights from loading.""",
    Severity.WARNING,
    is_superseded_by=lambda diagnostic, other: (
        other.rule.name == "token-without-embedding-row"
        or (other.rule is ROLE_TOKEN_NOT_IN_VOCAB and other.count == diagnostic.count)
    ),
)
EOS_TOKEN_DISAGREES_WITH_CONFIG = Rule(
    "eos-token-disagrees-with-config",
    """The tokenizer's `eos_token` is not an id that the model's configs stop on.

    Training code ends each text with the tokenizer's token, and generation stops on `eos_token_id`
    of `generation_config.json`, else of `config.json`. A fine-tuned model then ends its answers
    with a token that does not stop generation. This is only a note if the stale id is in
    `config.json` and `generation_config.json` overrides it.

    Name the right `eos_token`, or add its id to `eos_token_id`, which may be a list.""",
    Severity.WARNING,
    is_superseded_by=_has_other_cause,
)
ROLE_ID_DISAGREES_WITH_CONFIG = Rule(
    "role-id-disagrees-with-config",
    """An id such as `pad_token_id` in a model config is not the id of the tokenizer's token.

    Generation starts and pads with the config's ids, and some models find the last real token or
    the positions by looking for `pad_token_id`. This is only a note if the other model config
    agrees with the tokenizer, or if the model is an encoder such as BERT, which does neither.

    Set the id to the tokenizer's, or name the right token for the role.""",
    Severity.WARNING,
    is_superseded_by=_has_other_cause,
)
GENERATION_CONFIG_WITHOUT_EOS = Rule(
    "generation-config-without-eos",
    """`generation_config.json` has no `eos_token_id`, although `config.json` or a chat needs one.

    The file replaces the generation settings of `config.json` as a whole, so `generate` has no stop
    id and always continues to the length limit.

    Write the stop ids as `eos_token_id` in `generation_config.json`.""",
    Severity.WARNING,
)
NEGATIVE_TOKEN_ID = Rule(
    "negative-token-id",
    """A token id in a model config is negative.

    `"pad_token_id": -1` comes from early Llama conversions. The model loads, but transformers 4
    raises when it saves the generation config, as every checkpoint does, and padding with the id
    fails in the embedding.

    Write the id of a real token, or null.""",
    Severity.WARNING,
)
CONFIG_TOKEN_ID_OUT_OF_RANGE = Rule(
    "config-token-id-out-of-range",
    """A token id in a model config is one that the tokenizer does not have.

    The config keeps the ids of another vocabulary, often GPT-2's default 50256. A stop id that is
    never produced never stops generation, and a padding id beyond the embedding makes the model
    fail to load. Lists such as `suppress_tokens` and `bad_words_ids` are checked too, and may also
    name a spare row of the embedding.

    Write the id that the token has in this tokenizer.""",
    Severity.WARNING,
    is_superseded_by=_is_placeholder_missing,
)
CONFIG_ID_NAMES_OTHER_TOKEN = Rule(
    "config-id-names-other-token",
    """A model config gives a token another id than the tokenizer does.

    The model looks for `image_token_id` in a prompt, so it finds no position for the image. Whisper
    starts each transcript with ids from `lang_to_id` and `task_to_id`, so it gets another language
    or task. The config and the tokenizer are from different models, or tokens were inserted.

    If the model was trained with this tokenizer, write the tokenizer's id. Otherwise restore the
    model's own tokenizer.""",
    Severity.WARNING,
)


def check_model_configs(context: Context) -> Iterator[Diagnostic]:
    """Compare the ids of `ID_KEYS`, and `vocab_size`, in the model's configs with the tokenizer."""
    outcome = get_primary_outcome(context)
    model_files, model_config = outcome.model_files, get_model_config(outcome)
    if model_config and model_config.vocab_size:
        largest = max(group_readers_by_outcome(context), key=lambda candidate: candidate.size or 0)
        yield from _check_token_beyond_vocab_size(largest, model_config, model_config.vocab_size)
    if model_config and model_config.has_output_vocabulary:
        return
    yield from _check_generation_config_without_eos(outcome)
    configs = filter(None, (model_files.generation_config, model_files.model_config))
    # By key, and then by file. `generate` prefers the first file.
    ids_by_key: dict[str, dict[str, list[DeclaredId]]] = {}
    for config in configs:
        for entry in _iter_effective_ids(outcome, config):
            ids_by_key.setdefault(entry.key, {}).setdefault(config.file, []).append(entry)
    for ids_by_file in ids_by_key.values():
        declared = list(ids_by_file.values())
        diagnostics = chain(
            *(_check_names(outcome, entries) for entries in declared),
            *(_check_range(outcome, entries) for entries in declared),
            _check_role_id(outcome, declared),
        )
        yield from islice(diagnostics, 1)


def _iter_effective_ids(outcome: LoadOutcome, config: ModelConfig) -> Iterator[DeclaredId]:
    """Yield the ids of `config`, without those of a role that the model never reads."""
    is_contrastive = config.model_type in get_model_requirements(outcome.reader).contrastive
    for entry in iter_declared_ids(config):
        effective = config.token_ids.get(entry.key)
        is_shadowed = effective and all(entry.location != number.location for number in effective)
        # XLM has a `mask_index` for the tokenizer's token.
        is_other_mask = entry.key == "mask_token_id" and "mask_index" in config.values
        if not (is_shadowed or is_other_mask or (is_contrastive and entry.kind is IdKind.ROLE)):
            yield entry


def _check_generation_config_without_eos(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a generation_config.json without the stop ids that other files imply."""
    config, model_config = outcome.model_files.generation_config, outcome.model_files.model_config
    # `generate` accepts an id such as 2.0, and the schema reports any other type.
    if config is None or config.values.get("eos_token_id") not in (None, []):
        return
    declared = model_config.token_ids.get("eos_token_id", ()) if model_config else ()
    role_id = outcome.get_role_id("eos_token")
    if not declared and (role_id is None or not outcome.chat_templates):
        return
    ids = [number.value for number in declared] + ([] if role_id is None else [role_id])
    ids = [n for n in dict.fromkeys(ids) if 0 <= n < (outcome.size or n + 1)]
    value = ids[0] if len(ids) == 1 else ids
    edit = SetValue(config.file, "/eos_token_id", value)
    yield Diagnostic(
        GENERATION_CONFIG_WITHOUT_EOS,
        config.file,
        "/eos_token_id",
        f"{config.file} has no eos_token_id, so generate never stops before the length limit",
        f"set eos_token_id to {value if ids else 'the id of the EOS token'} in {config.file}",
        fix=Fix(f"set eos_token_id to {value}", (edit,)) if ids else None,
    )


def _find_expected_ids(outcome: LoadOutcome, entry: DeclaredId) -> dict[str, int]:
    """Return the tokens that `entry` may stand for, with their ids. Empty if that is unknown."""
    tokens: list[str] = []
    if entry.kind is IdKind.NAMED:
        tokens = [entry.subject]
    elif entry.kind is IdKind.PLACEHOLDER and (
        processor := find_processor(outcome, outcome.reader)
    ):
        tokens = [token.value for token in processor.list_placeholders(entry.subject)]
    return {token: n for token in tokens if (n := outcome.get_token_id(token)) is not None}


def _check_names(outcome: LoadOutcome, entries: list[DeclaredId]) -> Iterator[Diagnostic]:
    """Report the `entries` of one key that stand for a token which has another id."""
    mismatches = [
        (entry, *next(iter(expected.items())))
        for entry in entries
        if entry.value >= 0
        if (expected := _find_expected_ids(outcome, entry))
        if entry.value not in expected.values()
    ]
    for entry, token, token_id in mismatches[:1]:
        yield create_diagnostic(
            entry.location,
            CONFIG_ID_NAMES_OTHER_TOKEN,
            f"{entry.key} gives {quote_text(token)} id {entry.value}, but the tokenizer gives it "
            f"id {token_id}" + format_total(len(mismatches), "id"),
            f"if the model was trained with this tokenizer, set it to {token_id}; "
            "if not, restore the model's own tokenizer",
            counterexample=Encode(token),
            count=len(mismatches),
        )


def _check_range(outcome: LoadOutcome, entries: list[DeclaredId]) -> Iterator[Diagnostic]:
    """Report the `entries` of one key that are negative or beyond the vocabulary."""
    key, kind, size = entries[0].key, entries[0].kind, outcome.size
    role_id = outcome.get_role_id(entries[0].subject) if kind is IdKind.ROLE else None
    config, limit = outcome.model_files.model_config, size
    # A spare row needs no token, unless generation stops on it or the tokenizer has the role.
    if size and config and config.vocab_size and role_id is None and key != "eos_token_id":
        limit = size if kind is IdKind.PLACEHOLDER else max(size, config.vocab_size.value)
    if kind is IdKind.PLACEHOLDER and not _needs_placeholder(outcome, entries[0]):
        limit = None
    # Under other keys, a negative number is a sentinel.
    negative = [entry for entry in entries if entry.value < 0 and key in TOKEN_ID_KEYS]
    invalid = negative or [entry for entry in entries if limit is not None and entry.value >= limit]
    for entry in invalid[:1]:
        is_scalar = len(entries) == 1 or key in TOKEN_ID_KEYS
        message = f"{key} {'is' if is_scalar else 'has'} {entry.value}, " + (
            "which is not a valid token id"
            if negative
            else f"but the tokenizer's last id is {(size or 0) - 1}"
        )
        help_text = f"write the id of a real token, or {'null' if is_scalar else 'remove it'}"
        edit = SetValue(entry.location.file, entry.location.pointer, role_id)
        yield create_diagnostic(
            entry.location,
            NEGATIVE_TOKEN_ID if negative else CONFIG_TOKEN_ID_OUT_OF_RANGE,
            message + format_total(len(invalid), "id"),
            help_text if role_id is None else f"set it to {role_id}",
            fix=None if role_id is None else Fix(f"set it to {role_id}", (edit,)),
            subject=entry.subject,
            count=len(invalid),
        )


def _needs_placeholder(outcome: LoadOutcome, entry: DeclaredId) -> bool:
    """Return whether the tokenizer must have a token for `entry`.

    A config keeps default ids for modalities that the model lacks, and some processors add tokens.
    """
    processor = find_processor(outcome, outcome.reader)
    return (
        entry.subject == "image_token"
        and processor is not None
        and not processor.traits.adds_tokens
    )


def _check_role_id(outcome: LoadOutcome, declared: list[list[DeclaredId]]) -> Iterator[Diagnostic]:
    """Report if a key such as `eos_token_id` lacks the tokenizer's id for its role.

    `declared` has the key's ids in each file.
    """
    key, role = declared[0][0].key, declared[0][0].subject
    role_id = outcome.get_role_id(role) if declared[0][0].kind is IdKind.ROLE else None
    accepted_ids = {role_id}
    if key == "forced_eos_token_id":
        accepted_ids.update(_iter_stop_ids(outcome))
    mismatched = [
        entries for entries in declared if accepted_ids.isdisjoint(e.value for e in entries)
    ]
    if role_id is None or not mismatched:
        return
    token, ids = outcome.roles[role], [entry.value for entry in mismatched[0]]
    is_eos = key == "eos_token_id"
    is_overridden = len(mismatched) < len(declared)
    if role == "eos_token":
        is_overridden = mismatched[0] is not declared[0]
    files = " and ".join(
        entries[0].location.file for entries in mismatched if [e.value for e in entries] == ids
    )
    is_ignored = key in ("bos_token_id", "pad_token_id") and _ignores_ids(outcome)
    yield create_diagnostic(
        locate_token(outcome, token) if key in TOKEN_ID_KEYS else mismatched[0][0].location,
        EOS_TOKEN_DISAGREES_WITH_CONFIG if is_eos else ROLE_ID_DISAGREES_WITH_CONFIG,
        f"{role} is {quote_text(token.content)}, id {role_id}, but {key} is "
        f"{ids[0] if len(ids) == 1 else format_ids(ids)} in {files}",
        f"correct {role}, or "
        + (f"add {role_id} to {key}" if is_eos else f"set {key} to {role_id}"),
        severity=Severity.NOTE if is_overridden or is_ignored else None,
        counterexample=Encode(token.content),
        subject=role,
    )


def _iter_stop_ids(outcome: LoadOutcome) -> Iterator[int]:
    """Yield the `eos_token_id` values of both model configs."""
    model_files = outcome.model_files
    for config in filter(None, (model_files.generation_config, model_files.model_config)):
        yield from (number.value for number in config.token_ids.get("eos_token_id", ()))


def _ignores_ids(outcome: LoadOutcome) -> bool:
    """Return whether the model is an encoder that relies only on the attention mask."""
    model_files, positions = outcome.model_files, get_position_limit(outcome)
    if model_files.model_config is None or model_files.generation_config or positions is None:
        return False
    is_encoder = "type_vocab_size" in model_files.model_config.values
    return is_encoder and positions.are_learned and not positions.follow_padding


def _check_token_beyond_vocab_size(
    outcome: LoadOutcome, config: ModelConfig, vocab_size: ConfigInt
) -> Iterator[Diagnostic]:
    size, row_count = outcome.size, vocab_size.value
    if not isinstance(outcome, LoadSuccess) or size is None or size <= row_count:
        return
    placeholder_ids = find_placeholder_ids(config)
    tokens = outcome.get_tokens_from(row_count)
    if not (out_of_range := {t: n for t, n in tokens.items() if n not in placeholder_ids}):
        return
    first, count = next(iter(out_of_range)), len(out_of_range)
    yield create_diagnostic(
        vocab_size.location,
        TOKEN_BEYOND_VOCAB_SIZE,
        f"{quote_text(first)} has id {out_of_range[first]}, "
        f"but a vocab_size of {row_count} ends at id {row_count - 1}"
        + format_total(count, "token"),
        f"resize the embedding to {format_count(size, 'row')}, and save the model again",
        counterexample=Encode(first) if first in outcome.added_ids else None,
        count=count,
    )
