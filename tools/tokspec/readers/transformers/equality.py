"""Compare two load outcomes."""

from tokspec.readers.transformers.arguments import find_overriding_files
from tokspec.readers.transformers.mistral_regex import has_regex_warning
from tokspec.readers.transformers.outcome import LoadFailure, LoadOutcome, LoadSuccess, LoadUnknown
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.model_equality import are_models_equal

_SLOTS = ("normalizer", "pre_tokenizer", "post_processor", "decoder")


def is_same_tokenizer(left: LoadOutcome, right: LoadOutcome) -> bool:
    """Return whether `left` and `right` both load, with equal ids, decoded texts and roles."""
    if not (
        isinstance(left, LoadSuccess)
        and isinstance(right, LoadSuccess)
        and left.has_ids
        and right.has_ids
    ):
        return False
    if _get_wrapper_state(left) != _get_wrapper_state(right):
        return False
    if left.built is None or right.built is None:
        return left.python_vocab == right.python_vocab
    return (
        has_same_added_tokens(left.built, right.built)
        and all(getattr(left.built, slot) == getattr(right.built, slot) for slot in _SLOTS)
        and are_models_equal(left.built.model, right.built.model)
    )


def has_same_added_tokens(left: TokenizerFile, right: TokenizerFile) -> bool:
    """Return whether `left` and `right` have equal added tokens, in any order."""
    first, second = left.added_tokens, right.added_tokens
    return first == second or set(first) == set(second)


def is_same_outcome(left: LoadOutcome, right: LoadOutcome) -> bool:
    """Return whether `left` and `right` have equal results and causes, as seen by every rule."""
    if type(left) is not type(right) or _get_load_state(left) != _get_load_state(right):
        return False
    return is_same_tokenizer(left, right) or not (left.has_ids or right.has_ids)


def _get_wrapper_state(outcome: LoadOutcome) -> tuple[object, ...]:
    """Return the added token ids, special tokens and options of `outcome`, for comparison."""
    return (
        outcome.added_ids,
        {role: token.content for role, token in outcome.roles.items()},
        {token.content for token in outcome.extras},
        outcome.cleans_up_spaces,
        outcome.splits_special_tokens,
    )


def _get_load_state(outcome: LoadOutcome) -> tuple[object, ...]:
    """Return the errors, class, sources, tokens and templates of `outcome`, for comparison."""
    return (
        outcome.issues if isinstance(outcome, LoadFailure) else None,
        (outcome.reason, outcome.possible_issues) if isinstance(outcome, LoadUnknown) else None,
        (outcome.choice, outcome.settings.cls, outcome.source, outcome.discarded_by),
        (outcome.roles, outcome.extras, outcome.added),
        outcome.tokenizer is not None and has_regex_warning(outcome.settings, outcome.tokenizer),
        find_overriding_files(outcome.model_files, outcome.settings.traits),
        (outcome.template_variables, outcome.template_host, outcome.chat_templates),
        (outcome.processor_template, outcome.has_conflicting_processor_templates),
    )
