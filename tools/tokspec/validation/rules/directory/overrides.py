"""A class, a class default or a config key that overrides the pipeline of tokenizer.json."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from tokspec.engines.requests import Encode
from tokspec.files.edits import Remove, SetValue
from tokspec.formatting import quote_text
from tokspec.readers.registry import TRANSFORMERS
from tokspec.readers.transformers import LoadOutcome, predict_outcome
from tokspec.readers.transformers.class_choice import CLASS_KEY, MODEL_TYPE_KEY
from tokspec.readers.transformers.pipeline_templates import list_options
from tokspec.readers.transformers.releases import GENERIC_NAME
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG
from tokspec.validation.outcomes import (
    run_per_outcome,
)
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.counterexamples import IdCounterexample, TokenizerPair
from tokspec.validation.rules.directory.load_errors import TOKENIZER_JSON_DISCARDED
from tokspec.validation.rules.directory.messages import (
    UPGRADE_HELP,
    create_diagnostic,
    format_class_name,
    format_major_version,
    locate_class,
    locate_key,
)
from tokspec.validation.rules.directory.mistral_regex import MISTRAL_REGEX_FORCED
from tokspec.validation.rules.directory.pipeline_diff import (
    find_changed_components,
    format_components,
    format_id_change,
)
from tokspec.validation.rules.directory.trial_fixes import create_class_fix, try_edits, verify_fix
from tokspec.validation.rules.directory.unigram_tie_differs import check_unigram_tie_differs

CLASS_OVERRIDES_TOKENIZER_JSON = Rule(
    "class-overrides-tokenizer-json",
    """The class builds its own pipeline in place of the one in `tokenizer.json`.

    In transformers 5 a named class, such as `GPT2Tokenizer`, takes only the vocabulary and merges
    from the file. Its normalizer, pre-tokenizer, split pattern and model options are its own.
    Saving that tokenizer writes the class's pipeline into `tokenizer.json`. For some model types
    the class is chosen by `config.json`, whatever `tokenizer_class` says.

    This is a warning if tokspec finds a text whose ids change, and a note if it finds none.

    Either can be what the model was trained with. `tokspec upgrade` keeps the behaviour of the
    release that the model works with. `PreTrainedTokenizerFast` runs the file as written, but it
    has different defaults for roles, padding and the inputs returned. The fix writes the old
    defaults into the config, and is offered only where a release follows the file already and
    nothing but ids would change.""",
    is_superseded_by=lambda diagnostic, other: (
        other.rule is MISTRAL_REGEX_FORCED
        and other.has_effect_in_all(Verdict.DIFFERS, diagnostic.effects)
    ),
)
CONFIG_OVERRIDES_TOKENIZER_JSON = Rule(
    "config-overrides-tokenizer-json",
    """An option in the config, or the class's default for it, overrides `tokenizer.json`.

    `do_lower_case`, `add_prefix_space`, `legacy`, `add_bos_token` and similar options change the
    pipeline after it is read. An option that is absent counts too: BERT lower-cases by default, and
    transformers 4 turns a byte-level prefix space off. Programs that read only `tokenizer.json`
    then get different token ids than transformers does.

    Either can be what the model was trained with, so there is no fix. If the file is right, set the
    option to match it. If transformers is right, change the file to match. `tokspec upgrade` writes
    one release's behaviour into the file, and checks it in another.""",
    Severity.WARNING,
)

_LOAD_AS_WRITTEN = "load it with the tokenizers library, which runs it as written"


class _OptionValue(NamedTuple):
    option: str
    value: bool


@run_per_outcome
def check_overrides(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a tokenizer class or config option that overrides the pipeline of tokenizer.json."""
    if (pair := pipeline_diff.pair_with_file(outcome)) is None:
        return
    counterexample = pipeline_diff.find_pipeline_counterexample(pair)
    parts = find_changed_components(pair)
    if outcome.discarded_by:
        yield _report_tokenizer_json_discarded(
            outcome, counterexample or pipeline_diff.find_affix_counterexample(pair)
        )
    elif counterexample:
        yield report_override(outcome, pair, parts, counterexample)
    elif parts and outcome.settings.cls and outcome.settings.cls.rebuilds:
        message = f"{_describe_replacement(outcome, parts)}; no text was found whose ids change"
        help_text = "to be sure on your own texts, run tokspec upgrade with --texts"
        yield create_diagnostic(
            locate_class(outcome), CLASS_OVERRIDES_TOKENIZER_JSON, message, help_text
        )
    if not (counterexample or outcome.discarded_by):
        yield from check_unigram_tie_differs(outcome, pair)
    yield from _check_split_special_tokens(outcome, pair)


def report_override(
    outcome: LoadOutcome, pair: TokenizerPair, parts: list[str], counterexample: IdCounterexample
) -> Diagnostic:
    """Return the diagnostic for transformers overriding components `parts` of tokenizer.json.

    It names a config option that can restore them, or else the tokenizer class.
    """
    settings = outcome.settings
    root_causes = pair.find_root_causes(parts, counterexample)
    if setting := _find_restoring_option(outcome, pair, parts, counterexample):
        option, expected_value = quote_text(setting.option), json.dumps(setting.value)
        is_set = setting.option in settings.entries
        subject = option if is_set else f"the default of {format_class_name(outcome)} for {option}"
        return create_diagnostic(
            locate_key(outcome, setting.option),
            CONFIG_OVERRIDES_TOKENIZER_JSON,
            f"{subject} overrides the {format_components(root_causes)} of {TOKENIZER}: "
            f"{format_id_change(counterexample)}",
            f"if {TOKENIZER} is right, set {option} to {expected_value}; if transformers is right, "
            f"change the {format_components(root_causes)} of {TOKENIZER} to match",
            effect=Verdict.DIFFERS,
            counterexample=Encode(counterexample.text),
        )
    advice, fix = _advise_following_file(outcome)
    message = f"{_describe_replacement(outcome, root_causes)}: {format_id_change(counterexample)}"
    if "model" in root_causes and pipeline_diff.has_different_algorithm(pair):
        message = (
            f"{_describe_class(outcome)} reads the {pair.expected.model.type} model of {TOKENIZER} "
            f"as {pair.actual.model.type}: {pipeline_diff.format_token_counts(counterexample)}"
        )
    return create_diagnostic(
        locate_class(outcome),
        CLASS_OVERRIDES_TOKENIZER_JSON,
        message,
        f"if {TOKENIZER} is right, {advice}; "
        f"if the class is right, change {TOKENIZER} to match. Or {UPGRADE_HELP}",
        effect=Verdict.DIFFERS,
        counterexample=Encode(counterexample.text),
        fix=fix,
    )


def _describe_replacement(outcome: LoadOutcome, parts: list[str]) -> str:
    """Return a message that the tokenizer class replaces components `parts` of tokenizer.json."""
    subject = _describe_class(outcome)
    return f"{subject} replaces the {format_components(parts)} of {TOKENIZER} with its own"


def _describe_class(outcome: LoadOutcome) -> str:
    """Return the tokenizer class as the subject of a sentence, with what selects it."""
    name = format_class_name(outcome)
    is_by_model_type = locate_class(outcome) == MODEL_TYPE_KEY
    return f"this model type selects {name}, which" if is_by_model_type else name


def _find_restoring_option(
    outcome: LoadOutcome, pair: TokenizerPair, parts: list[str], counterexample: IdCounterexample
) -> _OptionValue | None:
    """Return a boolean config option and value that make `parts` act as in tokenizer.json."""
    model_files, recipe = outcome.model_files, outcome.recipe
    if recipe is None or model_files.tokenizer_config is None:
        return None
    options = list_options([recipe.pipeline[part] for part in parts])
    for setting in (_OptionValue(option, value) for option in options for value in (True, False)):
        with try_edits(
            model_files, SetValue(TOKENIZER_CONFIG, f"/{setting.option}", setting.value)
        ) as fixed:
            trial_outcome = predict_outcome(fixed, outcome.reader)
            if trial_outcome.tokenizer and _is_restored(
                pipeline_diff.create_pair(pair.expected, trial_outcome).share_cache(pair),
                parts,
                counterexample,
            ):
                return setting
    return None


def _is_restored(pair: TokenizerPair, parts: list[str], counterexample: IdCounterexample) -> bool:
    """Return whether the tokenizers of `pair` no longer differ in ids because of `parts`."""
    if "post_processor" in parts:
        return compute_affixes(pair.expected) == compute_affixes(pair.actual)
    return pipeline_diff.find_pipeline_counterexample(pair, known=counterexample) is None


def _advise_following_file(outcome: LoadOutcome) -> tuple[str, Fix | None]:
    """Return how to get the ids of tokenizer.json, and a fix for that if one is verified.

    The generic class is advised only if another release already follows the file. That release
    keeps its ids, so the advice does not guess which are right.
    """
    model_files, cls = outcome.model_files, outcome.settings.cls
    others = [name for name in TRANSFORMERS if name != outcome.reader]
    differing = [name for name in others if not _matches_file(predict_outcome(model_files, name))]
    if model_files.tokenizer_config is None or differing == others:
        return _LOAD_AS_WRITTEN, None
    if cls and any(method.startswith("set_") for method in cls.own_methods):
        return _LOAD_AS_WRITTEN, None  # callers set languages or prefix tokens through this class
    edit = SetValue(TOKENIZER_CONFIG, CLASS_KEY.pointer, GENERIC_NAME)
    with try_edits(model_files, edit) as fixed:
        if not predict_outcome(fixed, outcome.reader).is_generic:
            return _LOAD_AS_WRITTEN, None
    if fix := create_class_fix(model_files, edit, [outcome.reader, *differing]):
        return "apply the fix", fix
    return (
        f'set "tokenizer_class" to "{GENERIC_NAME}" and review the result with tokspec diff',
        None,
    )


def _matches_file(outcome: LoadOutcome) -> bool:
    """Return whether no text is found that `outcome` and tokenizer.json encode differently.

    Only the pipelines are compared, not the added tokens. False if either tokenizer is unknown.
    """
    pair = pipeline_diff.pair_with_file(outcome)
    return pair is not None and not (
        pipeline_diff.find_affix_counterexample(pair)
        or pipeline_diff.find_pipeline_counterexample(pair)
    )


def _report_tokenizer_json_discarded(
    outcome: LoadOutcome, counterexample: IdCounterexample | None
) -> Diagnostic:
    """Return the diagnostic for a config key that makes transformers ignore tokenizer.json."""
    key = outcome.discarded_by or ""
    location = outcome.settings.get_location(key)
    removal = Fix("remove the key", (Remove(location.file, location.pointer),))
    message = (
        f"{quote_text(key)} makes {format_major_version(outcome)} discard {TOKENIZER} and use "
        f"{outcome.source}"
    )
    return create_diagnostic(
        location,
        TOKENIZER_JSON_DISCARDED,
        f"{message}: {format_id_change(counterexample)}" if counterexample else message,
        f"if {TOKENIZER} is right, remove the key; if {outcome.source} is right, {UPGRADE_HELP}",
        effect=Verdict.DIFFERS if counterexample else None,
        counterexample=Encode(counterexample.text) if counterexample else None,
        fix=None if counterexample else verify_fix(outcome.model_files, removal),
    )


def _check_split_special_tokens(outcome: LoadOutcome, pair: TokenizerPair) -> Iterator[Diagnostic]:
    """Report if the `split_special_tokens` setting changes the ids of a special token's text."""
    if not pair.excluded_tokens:
        return
    as_text = TokenizerPair(pair.expected, replace(pair.actual, added_tokens=()))
    ordinary = [token.content for token in pair.actual.added_tokens if not token.special]
    special_tokens = [
        text for text in pair.excluded_tokens if not any(content in text for content in ordinary)
    ]
    if counterexample := next(filter(None, map(as_text.compare_ids, special_tokens[:5])), None):
        yield create_diagnostic(
            outcome.settings.get_location("split_special_tokens"),
            CONFIG_OVERRIDES_TOKENIZER_JSON,
            '"split_special_tokens" makes special tokens encode as ordinary text: '
            f"{format_id_change(counterexample)}",
            "pass split_special_tokens=True only for the texts that need it",
            effect=Verdict.DIFFERS,
            counterexample=Encode(counterexample.text),
        )
