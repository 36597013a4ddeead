"""The `<extra_id_N>` sentinels of T5 and ByT5."""

import itertools
from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.arguments import SENTINEL_PREFIX, build_sentinels
from tokspec.tokenizer.declared_tokens import DeclaredToken
from tokspec.validation.outcomes import (
    run_on_primary_outcome,
)
from tokspec.validation.rule import Diagnostic, Rule, Severity, format_total
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    locate_token,
)

TOKEN_AFTER_SENTINELS = Rule(
    "token-after-sentinels",
    """A token was added after T5's sentinels, which are meant to have the last ids.

    Span-corruption code finds `<extra_id_N>` at `len(tokenizer) - 1 - N`. With a token after them,
    it masks with that token and with the wrong sentinels, and nothing raises.

    Look sentinels up by name, or give the new token the id of an unused sentinel.""",
    Severity.WARNING,
)
SENTINELS_OUT_OF_ORDER = Rule(
    "sentinels-out-of-order",
    """The sentinels' ids are not in the order that the class's models were trained with.

    T5 numbers them downwards, so that `<extra_id_0>` has the last id. ByT5 numbers them upwards.
    Ids follow the order of the list and of the declared ids, so sorting either as text, or
    saving with a release that appends them, gives each sentinel another's embedding.

    Restore the order from the base model, unless this model was trained with these ids.""",
    Severity.WARNING,
)


@run_on_primary_outcome
def check_sentinels(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report `<extra_id_N>` tokens whose ids are out of order or, in T5, are not the last."""
    cls = outcome.settings.cls
    if cls is None or cls.sentinels is None:
        return
    tokens, ids = _get_added_tokens_and_ids(outcome)
    sentinel_names = [name for name in build_sentinels(len(ids)) if name in ids]
    if not sentinel_names:
        return
    step, direction = (-1, "downwards") if cls.recipes else (1, "upwards")
    if pairs := [(a, b) for a, b in itertools.pairwise(sentinel_names) if ids[b] - ids[a] != step]:
        first, second = pairs[0]
        yield create_diagnostic(
            locate_token(outcome, tokens[second]),
            SENTINELS_OUT_OF_ORDER,
            f"{quote_text(first)} has id {ids[first]} and {quote_text(second)} has {ids[second]}, "
            f"but {format_class_name(outcome)} numbers its sentinels {direction}, one by one",
            "restore the base model's order, unless this model was trained with these ids",
        )
    max_sentinel_id = max(ids[name] for name in sentinel_names)
    later_tokens = [
        name for name in ids if ids[name] > max_sentinel_id and not name.startswith(SENTINEL_PREFIX)
    ]
    if later_tokens and cls.recipes:
        name = min(later_tokens, key=ids.__getitem__)
        yield create_diagnostic(
            locate_token(outcome, tokens[name]),
            TOKEN_AFTER_SENTINELS,
            f"{quote_text(name)} has id {ids[name]}, "
            f"after the sentinels{format_total(len(later_tokens), 'token')}"
            ": code that counts sentinels back from the last id masks with the wrong tokens",
            "look sentinels up by name, not from len(tokenizer)",
            counterexample=Encode(name),
            count=len(later_tokens),
        )


def _get_added_tokens_and_ids(
    outcome: LoadOutcome,
) -> tuple[dict[str, DeclaredToken], dict[str, int]]:
    """Return the added tokens and their actual ids or, without a vocabulary, their declared ids."""
    if outcome.has_ids:
        return dict(outcome.added), dict(outcome.added_ids)
    tokens = {token.content: token for token in outcome.settings.declared}
    return tokens, {content: token.id or 0 for content, token in tokens.items()}
