"""Predict the aspects of behaviour, other than ids, in which two loaded tokenizers differ."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from tokspec.errors import IncompleteCheckError
from tokspec.files.cache import cached_across_targets
from tokspec.formatting import quote_text
from tokspec.readers.templates.sandbox import normalize_newlines
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.batches import (
    INPUT_NAMES,
    get_batch_settings,
    list_optional_inputs,
)
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import ROLES

# A description, and the old and new values.
AspectDifference = tuple[str, list[Any]]

_SPACED_TEXT = "a , b ."
# Token sequences that cover each marker that a decoder handles.
_DECODER_SAMPLES = (
    ["▁a", "▁b"],
    ["▁", "▁a"],
    ["Ġa", "Ġb"],
    ["a", "##b"],
    ["a</w>", "b</w>"],
    ["<0xC3>", "<0xA9>"],
    ["a", "b"],
    ["a", "."],
)


def find_aspect_differences(old: LoadOutcome, new: LoadOutcome) -> dict[str, AspectDifference]:
    """Map each aspect, such as decoding or chat, to its first difference from `old` to `new`.

    Both outcomes must have loaded a vocabulary (`has_ids`).
    """
    differences = {
        aspect: next(
            (candidate for candidate in compare(old, new) if candidate[1][0] != candidate[1][1]),
            None,
        )
        for aspect, compare in _COMPARATORS.items()
    }
    return {aspect: difference for aspect, difference in differences.items() if difference}


def _compare_pairs(old: LoadOutcome, new: LoadOutcome) -> Iterator[AspectDifference]:
    """Yield how `old` and `new` arrange special tokens around a pair of texts.

    Yield nothing if they differ for a single text too, which is a difference in ids.
    """
    if (
        (singles := _compute_layouts(old, new, 1))
        and singles[0][0] == singles[1][0]
        and (layouts := _compute_layouts(old, new, 2))
    ):
        yield "the layout of a pair", [ids for ids, _ in layouts]


def _compare_inputs(old: LoadOutcome, new: LoadOutcome) -> Iterator[AspectDifference]:
    """Yield which optional model inputs `old` and `new` return, and their `token_type_ids`."""
    before, after = list_optional_inputs(old), list_optional_inputs(new)
    for name in dict.fromkeys(before + after):
        yield name, ["returned" if name in names else "not returned" for names in (before, after)]
    if "token_type_ids" in before and (layouts := _compute_layouts(old, new, 2)):
        (old_ids, old_types), (new_ids, new_types) = layouts
        if old_ids == new_ids:
            yield "token_type_ids of a pair", [old_types, new_types]


def _compare_lengths(old: LoadOutcome, new: LoadOutcome) -> Iterator[AspectDifference]:
    """Yield each padding, truncation and length setting with its value in `old` and `new`."""
    before, after = get_batch_settings(old), get_batch_settings(new)
    yield from ((key, [before[key], after.get(key)]) for key in before if key != INPUT_NAMES)


def _compare_roles(old: LoadOutcome, new: LoadOutcome) -> Iterator[AspectDifference]:
    """Yield the special tokens, their ids and the vocabulary size of `old` and `new`."""
    for role in ROLES:
        yield role, [_quote_role_token(old, role), _quote_role_token(new, role)]
        yield f"{role}_id", [old.get_role_id(role), new.get_role_id(role)]
    yield "the number of ids", [old.size, new.size]
    before, after = _get_special_tokens(old), _get_special_tokens(new)
    if differing_token := min(before ^ after, default=None):
        yield (
            quote_text(differing_token),
            [
                "in all_special_tokens" if differing_token in tokens else "not listed"
                for tokens in (before, after)
            ],
        )


def _compare_decoding(old: LoadOutcome, new: LoadOutcome) -> Iterator[AspectDifference]:
    """Yield how `old` and `new` clean up spaces, skip special tokens and decode samples."""
    yield (
        f"the decoding of {quote_text(_SPACED_TEXT)}",
        [quote_text("a, b." if o.cleans_up_spaces else _SPACED_TEXT) for o in (old, new)],
    )
    if old.tokenizer is None or new.tokenizer is None:
        return
    before, after = (
        {t.content: t.special for t in file.added_tokens} for file in (old.tokenizer, new.tokenizer)
    )
    if differing_token := next(
        (token for token in before if before[token] != after.get(token, before[token])), None
    ):
        yield (
            quote_text(differing_token),
            [
                "skipped as special" if is_special[differing_token] else "kept"
                for is_special in (before, after)
            ],
        )
    if old.tokenizer.decoder != new.tokenizer.decoder:
        yield from _compare_decoders(old.tokenizer, new.tokenizer)


def _compare_decoders(old: c.TokenizerFile, new: c.TokenizerFile) -> Iterator[AspectDifference]:
    """Yield the texts that the decoders of `old` and `new` give for sample token sequences."""
    from tokspec.reference import (
        ReferenceLimitError,
        SpecifiedError,
        Tokenizer,
        UndefinedBehaviorError,
    )

    tokens = _join_tokens(c.get_model_tokens(old.model))
    tokenizers = [
        Tokenizer(replace(file, model=c.WordLevel({}, ""), added_tokens=())) for file in (old, new)
    ]
    for sample in _DECODER_SAMPLES:
        if all(token.strip("ab") in tokens for token in sample):
            try:
                before, after = (
                    quote_text(tokenizer.decode_tokens(sample)) for tokenizer in tokenizers
                )
            except IncompleteCheckError:
                raise
            except (SpecifiedError, ReferenceLimitError, UndefinedBehaviorError):
                continue  # other rules report a failing decoder
            yield f"the decoding of {', '.join(map(quote_text, sample))}", [before, after]


@cached_across_targets
def _join_tokens(tokens: Iterable[str]) -> str:
    return "\0".join(tokens)


def _compare_chat(old: LoadOutcome, new: LoadOutcome) -> Iterator[AspectDifference]:
    """Yield the chat templates and template variables that differ between `old` and `new`."""
    before, after = ({t.name: t for t in side.chat_templates} for side in (old, new))
    for name in sorted({*before, *after}):
        templates = before.get(name), after.get(name)
        if not (
            templates[0]
            and templates[1]
            and normalize_newlines(templates[0].source) == normalize_newlines(templates[1].source)
        ):
            yield (
                f"the template {quote_text(name)}",
                [f"from {t.location.file}" if t else "not found" for t in templates],
            )
    old_variables, new_variables = old.template_variables, new.template_variables
    for name in sorted({*old_variables, *new_variables}):
        if old_variables.get(name) != new_variables.get(name) and any(
            name in t.source for t in before.values()
        ):
            yield (
                f"the template's {name}",
                [
                    quote_text(str(side[name])) if name in side else None
                    for side in (old_variables, new_variables)
                ],
            )


_COMPARATORS: dict[str, Callable[[LoadOutcome, LoadOutcome], Iterator[AspectDifference]]] = {
    "pairs": _compare_pairs,
    "inputs": _compare_inputs,
    "lengths": _compare_lengths,
    "roles": _compare_roles,
    "decoding": _compare_decoding,
    "chat": _compare_chat,
}


def _quote_role_token(outcome: LoadOutcome, role: str) -> str | None:
    return quote_text(outcome.roles[role].content) if role in outcome.roles else None


def _get_special_tokens(outcome: LoadOutcome) -> set[str]:
    return {token.content for token in (*outcome.roles.values(), *outcome.extras)}


def _compute_layouts(
    old: LoadOutcome, new: LoadOutcome, text_count: int
) -> list[tuple[str, list[int]]]:
    """Return the post-processed ids and type ids of `text_count` texts, for `old` and `new`.

    The ids are one string in which A and B replace the texts, as in "101 A 102 B 102". The list is
    empty if the post-processors are equal or cannot be compared.
    """
    if not (old.tokenizer and new.tokenizer):
        return []
    processors = old.tokenizer.post_processor, new.tokenizer.post_processor
    if processors[0] == processors[1]:
        return []
    from tokspec.reference import UndefinedBehaviorError
    from tokspec.reference.encoding import Encoding
    from tokspec.reference.post_processors import post_process

    layouts = []
    for processor in processors:
        parts = [
            Encoding.from_special_tokens([-1 - n], ["a"], type_id=n) for n in range(text_count)
        ]
        try:
            encoding = post_process(processor, parts, True)
        except UndefinedBehaviorError:
            return []  # other rules report a post-processor that panics
        layout = " ".join("AB"[-1 - id_] if id_ < 0 else str(id_) for id_ in encoding.ids)
        layouts.append((layout, encoding.type_ids))
    return layouts
