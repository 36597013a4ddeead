"""Compare a reader's tokenizer with an expected one, and find the components that differ."""

from itertools import chain

from msgspec.structs import replace

from tokspec.comparison.ordinary_texts import ORDINARY_TEXTS
from tokspec.files.cache import cached
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_equality import are_models_equal
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.validation.rules.directory.counterexamples import (
    IdCounterexample,
    TokenizerPair,
    iter_probe_texts,
    iter_words_by_shape,
    join_common_words,
)
from tokspec.validation.rules.directory.messages import format_ids

_ORDINARY_TEXT_COUNT = 6


def pair_with_file(outcome: LoadOutcome) -> TokenizerPair | None:
    """Pair tokenizer.json with the tokenizer of `outcome`. Return None if either is unknown."""
    return _pair_with_file(outcome.model_files, outcome)


@cached(max_entries=64)
def _pair_with_file(model_files: ModelFiles, outcome: LoadOutcome) -> TokenizerPair | None:
    if outcome.tokenizer is None or (file := get_file_tokenizer(model_files)) is None:
        return None
    return create_pair(file, outcome)


@cached()
def get_file_tokenizer(model_files: ModelFiles) -> c.TokenizerFile | None:
    """Return tokenizer.json without its truncation and padding, which other rules check."""
    return model_files.tokenizer and replace(model_files.tokenizer, truncation=None, padding=None)


def create_pair(expected: c.TokenizerFile, outcome: LoadOutcome) -> TokenizerPair:
    """Pair `expected` with the tokenizer that transformers loads in `outcome`, for comparison."""
    actual = outcome.tokenizer
    assert actual is not None
    if are_models_equal(actual.model, expected.model):
        actual = replace(actual, model=expected.model)
    pair = TokenizerPair(expected, actual)
    if outcome.splits_special_tokens:
        pair.excluded_tokens = tuple(
            token.content for token in actual.added_tokens if token.special
        )
    return pair


def find_changed_components(pair: TokenizerPair) -> list[str]:
    """Return which of the normalizer, pre-tokenizer and model differ in `pair`."""
    expected, actual = pair.expected, pair.actual
    slots = [
        slot
        for slot in ("normalizer", "pre_tokenizer")
        if _get_effective_steps(getattr(expected, slot))
        != _get_effective_steps(getattr(actual, slot))
    ]
    return slots if expected.model is actual.model else [*slots, "model"]


def _get_effective_steps(component: c.Component | None) -> list[c.Component]:
    """Return the steps of `component`, without the options that only affect offsets."""
    steps = c.flatten_steps(component)
    return [replace(s, trim_offsets=False) if isinstance(s, c.ByteLevel) else s for s in steps]


def find_pipeline_counterexample(
    pair: TokenizerPair, known: IdCounterexample | None = None
) -> IdCounterexample | None:
    """Return a text whose ids differ because of the normalizer, pre-tokenizer or model, if found.

    `known` is tried first. It is already short, so passing it disables shrinking.
    """
    if not (parts := find_changed_components(pair)):
        return None
    if known is None and "model" in parts and (worst := _find_model_counterexample(pair)):
        return worst
    partially_changed = replace(
        pair.expected, **{part: getattr(pair.actual, part) for part in parts}
    )
    texts = chain([known.text] if known else [], iter_probe_texts(pair.expected))
    if "pre_tokenizer" in parts:
        texts = chain(texts, iter_words_by_shape(pair.expected))
    return pair.find_counterexample(texts, partially_changed, shrink=known is None)


def _find_model_counterexample(pair: TokenizerPair) -> IdCounterexample | None:
    """Return the ordinary text that the model alone changes most, if its algorithm differs.

    It is not shrunk, which could leave a text that only a less harmful component changes.
    """
    if not has_different_algorithm(pair):
        return None
    model_pair = TokenizerPair(pair.expected, replace(pair.expected, model=pair.actual.model))
    model_pair.excluded_tokens = pair.excluded_tokens
    texts = (*ORDINARY_TEXTS[:_ORDINARY_TEXT_COUNT], join_common_words(pair.expected))
    worst = model_pair.share_cache(pair).find_worst_counterexample(texts)
    return worst and pair.compare_ids(worst.text)


def has_different_algorithm(pair: TokenizerPair) -> bool:
    """Return whether the models of `pair` have different types, such as Unigram and BPE."""
    return pair.expected.model.type != pair.actual.model.type


def find_affix_counterexample(pair: TokenizerPair) -> IdCounterexample | None:
    """Return a text to which the two post-processors of `pair` add different special tokens."""
    expected, actual = pair.expected, pair.actual
    if compute_affixes(expected) == compute_affixes(actual):
        return None
    partially_changed = replace(expected, post_processor=actual.post_processor)
    return pair.compare_ids("Hello") or pair.find_counterexample(
        iter_probe_texts(expected), partially_changed
    )


def format_components(parts: list[str]) -> str:
    """Return the component names `parts` as prose, as in "normalizer and pre-tokenizer"."""
    *others, last = (part.replace("_", "-") for part in parts)
    return f"{', '.join(others)} and {last}" if others else last


def format_token_counts(counterexample: IdCounterexample) -> str:
    text, expected, actual = counterexample
    return f"the {len(expected)} tokens of {quote_text(text)} become {len(actual)}"


def format_id_change(counterexample: IdCounterexample) -> str:
    text, expected, actual = counterexample
    return f"{quote_text(text)} gives {format_ids(actual)}, not {format_ids(expected)}"
