"""Role tokens: BOS, EOS, padding and the rest."""

from collections.abc import Iterator, Mapping

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome, LoadSuccess
from tokspec.tokenizer.added_token_ids import look_up_token_ids
from tokspec.tokenizer.declared_tokens import ROLES, DeclaredToken
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.validation.outcomes import (
    run_on_primary_outcome,
    run_per_outcome,
)
from tokspec.validation.rule import Diagnostic, Rule, Severity, Use, format_total
from tokspec.validation.rules.directory.load_errors import EMPTY_SPECIAL_TOKEN
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_samples,
    locate_class,
    locate_token,
)

ROLE_FILES_DISAGREE = Rule(
    "role-files-disagree",
    """`tokenizer_config.json` and `special_tokens_map.json` give one role to different tokens.

    The config wins if it has `added_tokens_decoder`, and otherwise the map does. Releases before
    4.34 always take the map. One of the files was edited, and the other was not.

    Name the same token in both files. Either could be the right one, so there is no fix.""",
    Severity.WARNING,
    is_superseded_by=lambda diagnostic, other: (
        diagnostic.pointer == other.pointer == "/eos_token"
        and other.rule is not diagnostic.rule
        and (other.severity or other.rule.severity) is Severity.WARNING
    ),
)
ROLE_TOKEN_NOT_IN_VOCAB = Rule(
    "role-token-not-in-vocab",
    """A special token is neither in the vocabulary nor among the added tokens.

    transformers silently appends it, under an id that the model never saw and may have no
    embedding for. The token is usually misspelled, or was copied from another model's config.

    Name a token that the vocabulary has.""",
    Severity.WARNING,
)
PAD_EQUALS_EOS = Rule(
    "pad-equals-eos",
    """One token is both the padding and the end of a text.

    That is harmless in inference. In training, `DataCollatorForLanguageModeling` masks every
    padding token out of the loss, the real EOS with them, and the model does not learn to stop.

    Before fine-tuning, give `pad_token` a token of its own.""",
    uses=(Use.TRAINING,),
)
ROLES_SHARE_TOKEN = Rule(
    "roles-share-token",
    """The unknown token is also the BOS or EOS token.

    GPT-2 and OPT are made this way. `convert_tokens_to_ids` then maps a misspelled token to the id
    that starts or ends a text, and nothing can tell the roles apart.

    Nothing needs fixing. Do not treat that id as proof that a token exists.""",
)
NO_ROLE_TOKENS = Rule(
    "no-role-tokens",
    """No file names a padding, BOS, EOS or any other role token.

    `tokenizer.json` has no roles, and the generic class has no defaults. `padding=True` raises,
    even if the vocabulary has a `[PAD]`, and `eos_token_id` is `None`.

    Set `pad_token` and the other roles in `tokenizer_config.json`.""",
)


@run_on_primary_outcome
def check_roles(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report role tokens (BOS, EOS, pad, ...) that conflict, are shared, empty or all unset."""
    yield from _check_role_files_disagree(outcome)
    yield from _check_shared_roles(outcome)
    yield from _check_empty_special_token(outcome)
    if outcome.tokenizer and not outcome.roles and not outcome.tokenizer.padding:
        yield from _check_no_role_tokens(outcome)


def find_appended_tokens(outcome: LoadOutcome) -> list[DeclaredToken]:
    """Return the special tokens that a config names but no file gives an id."""
    if not (isinstance(outcome, LoadSuccess) and outcome.has_ids):
        return []
    settings = outcome.settings
    named = {t.content: t for t in (*outcome.extras, *outcome.roles.values()) if t.content}
    known = {token.content for token in (*settings.declared, *settings.model_files.file_tokens)}
    if outcome.tokenizer:
        known.update(look_up_token_ids(outcome.tokenizer.model, named.keys() - known))
    known.update(outcome.python_vocab or ())
    has_own_sentinels = outcome.python_vocab is not None and settings.sentinel_count
    return [
        token
        for content, token in named.items()
        if content not in known
        and content in outcome.added_ids
        and not (token.is_class_default or (has_own_sentinels and token in outcome.extras))
    ]


@run_per_outcome
def check_role_token_not_in_vocab(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report special tokens that a config names and transformers appends to the vocabulary."""
    if tokens := find_appended_tokens(outcome):
        first = min(tokens, key=lambda token: outcome.added_ids[token.content])
        yield create_diagnostic(
            first.location,
            ROLE_TOKEN_NOT_IN_VOCAB,
            f"{quote_text(first.content)} is not in the vocabulary, "
            "so transformers appends it as id "
            f"{outcome.added_ids[first.content]}" + format_total(len(tokens), "token"),
            "name a token that the vocabulary has, or add this one and resize the embedding",
            counterexample=Encode(first.content),
            count=len(tokens),
        )


def _check_role_files_disagree(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report special tokens that differ in tokenizer_config.json and special_tokens_map.json."""
    model_files = outcome.model_files
    config, side_file = model_files.tokenizer_config, model_files.special_tokens_map
    if config is None or side_file is None:
        return
    primary, secondary = (
        (side_file, config) if outcome.settings.reads_side_files else (config, side_file)
    )
    for role in ROLES:
        secondary_token, primary_token = (
            _get_role_content(secondary.roles, role),
            _get_role_content(primary.roles, role),
        )
        effective_token = _get_role_content(outcome.roles, role)
        # A role missing from the primary file falls back to the config, never to an unread map.
        is_declared = role in primary.roles or (secondary is side_file and outcome.settings.cls)
        if (
            role in secondary.roles
            and is_declared
            and secondary_token not in (primary_token, effective_token, None)
        ):
            formatted = "unset" if effective_token is None else quote_text(effective_token)
            yield create_diagnostic(
                secondary.get_location(role),
                ROLE_FILES_DISAGREE,
                f"{role} is {quote_text(secondary_token or '')} in {secondary.file}, "
                f"but {formatted} according to {primary.file}, which takes precedence",
                f"if {primary.file} is right, make {role} {formatted} in {secondary.file} too; "
                f"if {secondary.file} is right, name its token in {primary.file}",
            )


def _get_role_content(roles: Mapping[str, DeclaredToken | None], role: str) -> str | None:
    token = roles.get(role)
    return token.content if token else None


def _check_shared_roles(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a `pad_token` equal to `eos_token`, and an `unk_token` equal to BOS or EOS."""
    roles = {role: token for role, token in outcome.roles.items() if token.content}
    pad, unk = roles.get("pad_token"), roles.get("unk_token")
    if pad and pad.content == _get_role_content(roles, "eos_token"):
        yield create_diagnostic(
            locate_token(outcome, pad),
            PAD_EQUALS_EOS,
            f"{quote_text(pad.content)} is both pad_token and eos_token, "
            "so DataCollatorForLanguageModeling masks the end of each text out of the loss",
            "before fine-tuning, give pad_token a token of its own, and set pad_token_id to its id "
            "in each model config that has that key",
        )
    shared_roles = [
        role
        for role in ("bos_token", "eos_token")
        if unk and _get_role_content(roles, role) == unk.content
    ]
    if unk and shared_roles:
        yield create_diagnostic(
            locate_token(outcome, unk),
            ROLES_SHARE_TOKEN,
            f"{', '.join(shared_roles)} and unk_token share {quote_text(unk.content)}",
            "do not treat this id from convert_tokens_to_ids as proof that a token exists",
        )


def _check_empty_special_token(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    empty = {role: token for role, token in outcome.roles.items() if not token.content}
    if not empty or outcome.get_token_id("") is not None:
        return
    role = "unk_token" if "unk_token" in empty else next(iter(empty))
    effect = "raises a RecursionError" if role == "unk_token" else "gives the unknown token's id"
    yield create_diagnostic(
        empty[role].location,
        EMPTY_SPECIAL_TOKEN,
        f"{role} is an empty string, so looking up its id {effect}"
        + format_total(len(empty), "role"),
        "restore the token string, or set the role to null",
        severity=Severity.WARNING,
        count=len(empty),
    )


def _check_no_role_tokens(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Yield the diagnostic for a tokenizer with no `pad_token`, `eos_token` or other role."""
    special = [token.content for token in outcome.added.values() if token.special]
    unused = f", although {TOKENIZER} has {format_samples(special)}" if special else ""
    yield create_diagnostic(
        locate_class(outcome),
        NO_ROLE_TOKENS,
        f"no role token is declared, so padding raises{unused}",
        f'set "pad_token" and the other roles in {TOKENIZER_CONFIG}',
    )
