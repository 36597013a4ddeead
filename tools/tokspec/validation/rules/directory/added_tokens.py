"""Added tokens on which tokenizer.json and the configs disagree."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from operator import eq
from typing import NamedTuple

from msgspec.structs import asdict, replace

from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.components import AddedToken, TokenizerFile
from tokspec.tokenizer.declared_tokens import FLAGS, Location
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.validation.outcomes import (
    run_per_outcome,
)
from tokspec.validation.rule import (
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Verdict,
    format_total,
)
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.counterexamples import (
    IdCounterexample,
    TokenizerPair,
    iter_words_containing,
)
from tokspec.validation.rules.directory.messages import (
    UPGRADE_HELP,
    create_diagnostic,
    format_class_name,
    locate_token,
)
from tokspec.validation.rules.directory.pipeline_diff import format_id_change
from tokspec.validation.rules.directory.roles import find_appended_tokens
from tokspec.validation.rules.directory.trial_fixes import verify_fix

ADDED_TOKEN_ONLY_IN_CONFIG = Rule(
    "added-token-only-in-config",
    """A token that the configs add is not among the `added_tokens` of `tokenizer.json`.

    transformers keeps it whole. Servers and ports that read only `tokenizer.json` split it into
    pieces. The config was edited by hand, or the two files come from different saves.

    If the model knows the token, add it to `tokenizer.json`. If not, remove it from the config. The
    fix adds it, and is offered only where that changes nothing in transformers.""",
)
ADDED_TOKEN_ONLY_IN_TOKENIZER_JSON = Rule(
    "added-token-only-in-tokenizer-json",
    """An added token of `tokenizer.json` is not in `added_tokens_decoder`, and a reader loses it.

    Where the config has that table, a named class of transformers 5 takes its added tokens only
    from the table. The lost token is split into pieces, and later tokens get lower ids.

    If the model knows the token, add it to `added_tokens_decoder`. If not, remove it.""",
)
CLASS_ADDS_TOKEN = Rule(
    "class-adds-token",
    """The class adds a special token of its own, which no file of the directory has.

    A role that the config leaves out gets the class's default, such as `<|endoftext|>` or
    `[MASK]`. It takes the next free id, for which the model may have no embedding.

    Name a token of the vocabulary for that role, or set the role to null.""",
)
ADDED_TOKEN_FLAGS_DISAGREE = Rule(
    "added-token-flags-disagree",
    """An added token has different flags in transformers than in `tokenizer.json`.

    In transformers, the config's flags take precedence. `lstrip` and `rstrip` decide whether the
    token consumes the adjacent spaces, `normalized` and `single_word` where it matches, and
    `special` whether decoding can skip it. This is a warning if tokspec finds a text whose ids
    change.

    Give the token the same flags in both files.""",
)
ADDED_TOKEN_IDS_DISAGREE = Rule(
    "added-token-ids-disagree",
    """An added token gets a different id in transformers than in `tokenizer.json`.

    A named class of transformers 5 renumbers the tokens, in the order of the config's ids.
    The two files order them differently, or the config has more or fewer of them.

    Give each token, in both files, the id that the model was trained with. `tokspec upgrade` keeps
    the ids of the release that the model works with.""",
    Severity.WARNING,
)

_MAX_TOKENS_TRIED = 6
_TEXT_TEMPLATES = ("{}", "a {}", "{} a", "a{}a", "a {} a", "a  {}  a", "\n{}\n")


class AddedTokenMismatches(NamedTuple):
    """Contents of the added tokens that are extra, missing, renumbered or have different flags."""

    extra: list[str]
    missing: list[str]
    renumbered: list[str]
    flagged: list[str]


def find_token_mismatches(pair: TokenizerPair) -> AddedTokenMismatches:
    """Return how the added tokens of `pair.actual` differ from those of `pair.expected`."""
    files = pair.expected, pair.actual
    if files[0].added_tokens == files[1].added_tokens and eq(*map(get_added_token_ids, files)):
        return AddedTokenMismatches([], [], [], [])
    expected, actual = _index_by_content(pair.expected), _index_by_content(pair.actual)
    shared = [content for content in actual if content in expected]
    return AddedTokenMismatches(
        extra=[content for content in actual if content not in expected],
        missing=[content for content in expected if content not in actual],
        renumbered=[content for content in shared if actual[content].id != expected[content].id],
        flagged=[c for c in shared if _get_flags(actual[c]) != _get_flags(expected[c])],
    )


def find_token_counterexample(
    pair: TokenizerPair, contents: list[str]
) -> tuple[str, IdCounterexample | None]:
    """Return one added token of `contents`, and a text whose ids differ within `pair`.

    If no such text is found, return the first token and None.
    """
    partially_changed = replace(pair.expected, added_tokens=pair.actual.added_tokens)
    expected, actual = _index_by_content(pair.expected), _index_by_content(pair.actual)
    # Tokens with equal flags behave the same, so try one per combination first.
    kinds = {
        (_get_flags(expected.get(token)), _get_flags(actual.get(token))): token
        for token in contents[::-1]
    }
    candidates = dict.fromkeys([*sorted(kinds.values(), key=contents.index), *contents])
    for content in islice(candidates, _MAX_TOKENS_TRIED):
        texts = [template.replace("{}", content) for template in _TEXT_TEMPLATES] + [
            content.swapcase()
        ]
        words = iter_words_containing(pair.expected, content)
        if counterexample := pair.find_counterexample(
            chain(texts, words), partially_changed, shrink=False
        ):
            return content, counterexample
    return contents[0], None


def _get_flags(token: AddedToken | None) -> AddedToken | None:
    """Return `token` with its id and content cleared, so that only its flags are compared."""
    return token and replace(token, id=0, content="")


def _index_by_content(file: TokenizerFile) -> dict[str, AddedToken]:
    """Map the content of each added token of `file` to the token, with its effective id."""
    ids = get_added_token_ids(file)
    return {t.content: replace(t, id=ids[t.content]) for t in file.added_tokens if t.content}


@run_per_outcome
def check_added_tokens(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report where the added tokens that transformers loads differ from tokenizer.json's."""
    if (pair := pipeline_diff.pair_with_file(outcome)) is None:
        return
    extra, missing, renumbered, flagged = find_token_mismatches(pair)
    by_class = [content for content in extra if outcome.added[content].is_class_default]
    by_config = [content for content in extra if not outcome.added[content].is_class_default]
    for describe, contents in (
        (_report_only_in_config, by_config),
        (_report_added_by_class, by_class),
        (_report_only_in_file, missing),
        (_report_id_mismatch, [] if missing else renumbered),
        (_report_flag_mismatch, flagged),
    ):
        if contents:
            content, counterexample = find_token_counterexample(pair, contents)
            diagnostic = describe(outcome, pair, content)
            suffix = f": {format_id_change(counterexample)}" if counterexample else ""
            yield replace(
                diagnostic,
                message=diagnostic.message + format_total(len(contents), "token") + suffix,
                effect=Verdict.DIFFERS if counterexample else None,
                counterexample=Encode(counterexample.text) if counterexample else None,
                count=len(contents),
            )


def _report_only_in_config(outcome: LoadOutcome, pair: TokenizerPair, content: str) -> Diagnostic:
    """Return the diagnostic for token `content`, which a config adds and tokenizer.json lacks."""
    known = _index_by_content(pair.expected)
    missing = [token for token in pair.actual.added_tokens if token.content not in known]
    edits = tuple(SetValue(TOKENIZER, "/added_tokens/-", asdict(token)) for token in missing)
    # An unknown role token is reported separately, at the role's key.
    roles = {
        token.content for token in find_appended_tokens(outcome) if token in outcome.roles.values()
    }
    return create_diagnostic(
        Location(TOKENIZER, "/added_tokens"),
        ADDED_TOKEN_ONLY_IN_CONFIG,
        f"{outcome.added[content].location.file} adds {quote_text(content)}, "
        f"which {TOKENIZER} does not list",
        f"if the model knows the token, add it to {TOKENIZER}; if not, remove it from the config",
        fix=verify_fix(outcome.model_files, Fix(f"add the tokens to {TOKENIZER}", edits))
        if known
        else None,
        at_key=True,
        max_severity=Severity.NOTE
        if roles.issuperset(token.content for token in missing)
        else None,
    )


def _report_added_by_class(outcome: LoadOutcome, pair: TokenizerPair, content: str) -> Diagnostic:
    """Return the diagnostic for token `content`, which the tokenizer class adds by default."""
    roles = [role for role, token in outcome.roles.items() if token.content == content]
    return create_diagnostic(
        locate_token(outcome, outcome.added[content]),
        CLASS_ADDS_TOKEN,
        f"{format_class_name(outcome)} adds its default token {quote_text(content)}, "
        f"which {TOKENIZER} does not add",
        f"set {quote_text(roles[0])} to a token of {TOKENIZER}, or to null"
        if roles
        else 'list the special tokens in "additional_special_tokens"',
    )


def _report_only_in_file(outcome: LoadOutcome, pair: TokenizerPair, content: str) -> Diagnostic:
    """Return the diagnostic for token `content` of tokenizer.json, which transformers loses."""
    token = next(t for t in outcome.model_files.file_tokens if t.content == content)
    return create_diagnostic(
        token.location.join_path("content"),
        ADDED_TOKEN_ONLY_IN_TOKENIZER_JSON,
        f"{format_class_name(outcome)} loses {quote_text(content)}, which the config does not list",
        f'if the model knows the token, add it to "added_tokens_decoder"; '
        f"if not, remove it from {TOKENIZER}",
    )


def _report_id_mismatch(outcome: LoadOutcome, pair: TokenizerPair, content: str) -> Diagnostic:
    """Return the diagnostic for the added token `content`, which transformers renumbers."""
    return create_diagnostic(
        locate_token(outcome, outcome.added[content]),
        ADDED_TOKEN_IDS_DISAGREE,
        f"{quote_text(content)} gets id {outcome.added_ids[content]}, "
        f"but id {_index_by_content(pair.expected)[content].id} from {TOKENIZER}",
        f"give the token the id that the model was trained with in both files, or {UPGRADE_HELP}",
    )


def _report_flag_mismatch(outcome: LoadOutcome, pair: TokenizerPair, content: str) -> Diagnostic:
    """Return the diagnostic for the first flag of token `content` that transformers changes."""
    expected, actual = (_index_by_content(file)[content] for file in (pair.expected, pair.actual))
    flag = next(flag for flag in FLAGS if getattr(expected, flag) != getattr(actual, flag))
    return create_diagnostic(
        locate_token(outcome, outcome.added[content]),
        ADDED_TOKEN_FLAGS_DISAGREE,
        f"{quote_text(flag)} of {quote_text(content)} is {json.dumps(getattr(actual, flag))} in "
        f"transformers, and {json.dumps(getattr(expected, flag))} in {TOKENIZER}",
        f"if {TOKENIZER} is right, copy its flags to the config; if the config is right, "
        f"copy its flags to {TOKENIZER}",
    )
