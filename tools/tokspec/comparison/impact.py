"""Measure how many ordinary texts a difference affects, and how their token count changes."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from tokspec.comparison.aspect_search import Mismatch, MismatchDetector
from tokspec.comparison.aspect_table import ASPECTS
from tokspec.comparison.ordinary_texts import ORDINARY_TEXTS
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Ok
from tokspec.engines.requests import Chat, Decode, Encode, EncodeWords, RoundTrip


class Impact(msgspec.Struct, frozen=True):
    """The fields are JSON keys. Tokens are counted in the texts that both engines encode."""

    source: Literal["built-in", "corpus"]
    texts: int
    affected_texts: int
    old_tokens: int | None
    new_tokens: int | None


def measure_impact(
    expected: Engine, actual: Engine, mismatch: Mismatch, corpus_texts: Sequence[str] = ()
) -> Impact | None:
    """Return the impact of `mismatch` on `corpus_texts`, or else on the built-in texts.

    Returns None if no single text can show its aspect. Raises IncompleteRequestError.
    """
    build_request = ASPECTS[mismatch.aspect].build_text_request
    if build_request is None or mismatch.follows:
        return None
    find_mismatches = MismatchDetector(mismatch.aspect, (expected, actual))
    text_count = affected_count = old_tokens = new_tokens = 0
    for text in corpus_texts or ORDINARY_TEXTS:
        request = build_request(text)
        # Both engines decode the same ids, even if they encode the text differently.
        if isinstance(request, RoundTrip):
            if not isinstance(encoded := expected.send_request(Encode(text)), Ok):
                continue
            request = Decode(encoded.value.ids)
        old, new = expected.send_request(request), actual.send_request(request)
        text_count += 1
        affected_count += mismatch in find_mismatches(request, old, new)
        has_ids = isinstance(request, Encode | EncodeWords | Chat)
        if has_ids and isinstance(old, Ok) and isinstance(new, Ok):
            old_tokens += len(old.value.ids or ())
            new_tokens += len(new.value.ids or ())
    if not text_count:
        return None
    token_counts = (old_tokens, new_tokens) if old_tokens else (None, None)
    source: Literal["built-in", "corpus"] = "corpus" if corpus_texts else "built-in"
    return Impact(source, text_count, affected_count, *token_counts)


def describe_impact(impact: Impact) -> str:
    """Return a phrase such as `10 of 40 ordinary texts (25%); 500 tokens become 550 (+10.0%)`."""
    kind = "texts from --texts" if impact.source == "corpus" else "ordinary texts"
    phrase = f"{impact.affected_texts:,} of {impact.texts:,} {kind}"
    if not impact.affected_texts:
        return phrase
    phrase += f" ({100 * impact.affected_texts / impact.texts:.3g}%)"
    old, new = impact.old_tokens, impact.new_tokens
    if old is None or new is None:
        return phrase
    if old == new:
        return f"{phrase}; the token count is the same"
    return f"{phrase}; {old:,} tokens become {new:,} ({new / old - 1:+.1%})"
