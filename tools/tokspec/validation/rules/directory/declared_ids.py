"""Rules about the ids declared in `added_tokens_decoder` and added_tokens.json."""

import itertools
from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.files.targets import SingleFile
from tokspec.formatting import format_count, quote_text
from tokspec.readers.by_trait import WITHOUT_DECLARED_TOKENS
from tokspec.readers.transformers import LoadOutcome, LoadSuccess
from tokspec.tokenizer.declared_tokens import DeclaredToken
from tokspec.tokenizer.model_files import ADDED_TOKENS, TOKENIZER
from tokspec.validation.outcomes import (
    run_on_primary_outcome,
)
from tokspec.validation.rule import Diagnostic, Rule, Severity, format_total
from tokspec.validation.rules.directory.messages import create_diagnostic
from tokspec.validation.rules.directory.vocabularies import (
    VOCAB_FILES_DISAGREE,
    VOCAB_MISMATCH_HELP,
)

DECLARED_ID_IGNORED = Rule(
    "declared-id-ignored",
    """An added token does not get the id that the config or `added_tokens.json` declares for it.

    Declared ids are only a sort order. A token of the vocabulary keeps its vocabulary id, and any
    other takes the next free one, so a gap closes and an id in use is not taken over. The slow
    classes of transformers 4 take the ids literally.

    If the model was trained with the declared ids, fill the gap with placeholder tokens.
    Otherwise write the ids that the tokens get.""",
    Severity.WARNING,
)
DECLARED_ID_SHARED = Rule(
    "declared-id-shared",
    """Two added tokens are declared with one id, and transformers keeps only one of them.

    It collects `added_tokens.json` and then `tokenizer.json` in a table by id, so the later token
    overwrites the earlier one.

    Give each token its own id, and the same one in every file.""",
    Severity.WARNING,
)
ADDED_TOKENS_FILE_UNREAD = Rule(
    "added-tokens-file-unread",
    """`added_tokens.json` has a token that current readers never see.

    `added_tokens_decoder` in the config, even an empty one, disables that file. Only releases
    before 4.34 still read it.

    Declare the token in `added_tokens_decoder` and `tokenizer.json`, or remove it from
    `added_tokens.json`.""",
    Severity.WARNING,
)
ADDED_TOKENS_LOST_BEFORE_4_34 = Rule(
    "added-tokens-lost-before-4-34",
    """Added tokens are declared only in `added_tokens_decoder`, which 4.34 introduced.

    Older releases of transformers silently ignore the key, and split the tokens into pieces.

    To serve those releases too, ship `added_tokens.json` or `tokenizer.json` with the config.""",
)
EMBEDDING_ROWS_NEEDED = Rule(
    "embedding-rows-needed",
    """Added tokens extend the vocabulary, and there is no `config.json` to check the model against.

    The message gives the size of the base vocabulary and the rows that the embedding needs. For a
    config that is validated as a single file, the base is inferred from the last range of
    consecutive ids.

    Make sure that the model was resized, or validate the directory with its `config.json`.""",
)


@run_on_primary_outcome
def check_declared_ids(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report problems with the tokens and ids of `added_tokens_decoder` and added_tokens.json."""
    model_files = outcome.model_files
    declared = [t for t in outcome.settings.declared if t.location.file != TOKENIZER and t.content]
    if outcome.has_ids:
        yield from _check_declared_id_ignored(outcome, declared)
    elif isinstance(model_files.target, SingleFile):
        yield from _check_id_gap(declared)
    yield from _check_unread_tokens(outcome)
    yield from _check_stale_ids(outcome)
    ordinary = [token for token in declared if not token.special]
    if ordinary and not (model_files.has_file(TOKENIZER) or model_files.has_file(ADDED_TOKENS)):
        yield create_diagnostic(
            ordinary[0].location,
            ADDED_TOKENS_LOST_BEFORE_4_34,
            f"{WITHOUT_DECLARED_TOKENS} loses the {format_count(len(ordinary), 'token')} added in "
            f"{ordinary[0].location.file}, unless {ADDED_TOKENS} or {TOKENIZER} has them too",
            f"ship {ADDED_TOKENS} or {TOKENIZER} if those releases matter",
            count=len(ordinary),
            at_key=True,
        )
    if ordinary and not (model_files.model_config and model_files.model_config.vocab_size):
        yield from _check_embedding_rows_needed(outcome, declared)


def _check_declared_id_ignored(
    outcome: LoadOutcome, declared: list[DeclaredToken]
) -> Iterator[Diagnostic]:
    """Report the tokens of `declared` that transformers gives another id than the declared one."""
    if renumbered := [t for t in declared if outcome.added_ids.get(t.content, t.id) != t.id]:
        first = renumbered[0]
        yield create_diagnostic(
            first.location,
            DECLARED_ID_IGNORED,
            f"{quote_text(first.content)} is declared as id {first.id}, but gets "
            f"{outcome.added_ids[first.content]}" + format_total(len(renumbered), "token"),
            "write the ids that the tokens get, or fill the gap with placeholder tokens",
            counterexample=Encode(first.content),
            count=len(renumbered),
            at_key=True,
        )


def _check_id_gap(declared: list[DeclaredToken]) -> Iterator[Diagnostic]:
    """Report the first gap between the ids of two non-special tokens in `declared`.

    The vocabulary is unknown here, and it is likely to fill any other gap.
    """
    for previous, token in itertools.pairwise(declared):
        if not (previous.special or token.special) and (previous.id or 0) + 1 != token.id:
            yield create_diagnostic(
                token.location,
                DECLARED_ID_IGNORED,
                f"the ids jump from {previous.id} to {token.id}: unless the vocabulary fills that "
                f"gap, {quote_text(token.content)} gets a different id",
                "validate the whole directory to see the ids that the tokens get",
                severity=Severity.NOTE,
                at_key=True,
            )
            return


def _check_unread_tokens(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report the tokens of added_tokens.json that transformers never adds."""
    settings = outcome.settings
    loaded = {token.content for token in (*settings.declared, *settings.model_files.file_tokens)}
    unread = [
        token
        for token in settings.model_files.added_tokens or ()
        if token.content not in loaded and outcome.get_token_id(token.content) is None
    ]
    if not unread:
        return
    first, total_suffix = unread[0], format_total(len(unread), "token")
    if settings.reads_side_files:
        overriding_token = next(token for token in settings.declared if token.id == first.id)
        rule, help_text = DECLARED_ID_SHARED, "give each token its own id"
        reason = (
            f"{quote_text(overriding_token.content)} of {overriding_token.location.file} has id "
            f"{first.id} too"
        )
    else:
        rule, help_text = ADDED_TOKENS_FILE_UNREAD, 'declare the token in "added_tokens_decoder"'
        reason = '"added_tokens_decoder" disables added_tokens.json'
    message = f"{quote_text(first.content)} is never added, because {reason}{total_suffix}"
    yield create_diagnostic(
        first.location, rule, message, help_text, count=len(unread), at_key=True
    )


def _check_stale_ids(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report stale ids in added_tokens.json if unread; `declared-id-ignored` covers it if read."""
    unread = () if outcome.settings.reads_side_files else outcome.model_files.added_tokens or ()
    if renumbered := [t for t in unread if outcome.added_ids.get(t.content, t.id) != t.id]:
        first = renumbered[0]
        yield create_diagnostic(
            first.location,
            VOCAB_FILES_DISAGREE,
            f"{quote_text(first.content)} has id {first.id} in {ADDED_TOKENS}, "
            "but transformers gives it id "
            f"{outcome.added_ids[first.content]}" + format_total(len(renumbered), "token"),
            VOCAB_MISMATCH_HELP,
            count=len(renumbered),
        )


def _check_embedding_rows_needed(
    outcome: LoadOutcome, declared: list[DeclaredToken]
) -> Iterator[Diagnostic]:
    """Report the embedding size that is needed if added tokens extend the base vocabulary."""
    by_id = {token.id or 0: token for token in declared}
    size = outcome.size or max(by_id) + 1
    if isinstance(outcome, LoadSuccess) and outcome.has_ids:
        base = outcome.base_size
    else:
        base = next(n for n in itertools.count(size, -1) if n - 1 not in by_id)
    if 0 < base < size and base in by_id:
        yield create_diagnostic(
            by_id[base].location,
            EMBEDDING_ROWS_NEEDED,
            f"the ids of {format_count(size - base, 'added token')} extend a base vocabulary "
            f"of size {base}, so the embedding needs {size} rows",
            "make sure that the model was resized",
            at_key=True,
        )
