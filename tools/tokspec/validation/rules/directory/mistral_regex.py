"""Rules about transformers' "incorrect regex pattern" warning and its `fix_mistral_regex` flag."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.files.edits import Remove
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.mistral_regex import FLAG, has_regex_warning, is_flag_effective
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import MODEL_CONFIG, TOKENIZER
from tokspec.validation.outcomes import run_per_outcome
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.messages import UPGRADE_HELP, create_diagnostic

MISTRAL_REGEX_WARNING = Rule(
    "mistral-regex-warning",
    """transformers warns of an "incorrect regex pattern" when it loads this model.

    Some Mistral tokenizers were published with a different split pattern than they were trained
    with. The library never looks at the pattern. It checks the size of the vocabulary, and
    `model_type` and `transformers_version` in `config.json`, so it also warns of other models. On
    those, the `fix_mistral_regex=True` that it advises installs a wrong pattern. A model that is
    loaded from the hub is checked only if its tags name a base model of Mistral's.

    This is a warning if the model is one of Mistral's and has a different pattern, and a note if
    the library's warning does not apply.

    Follow the library's advice only where this is a warning.""",
)
MISTRAL_REGEX_FORCED = Rule(
    "mistral-regex-forced",
    """`fix_mistral_regex` is saved in the config, and replaces the split pattern with Mistral's.

    The flag was passed to `from_pretrained`, usually to silence a warning, and was then saved.
    Some releases obey it for any model with over 100,000 tokens, others only for Mistral's, and
    programs that read only `tokenizer.json` never do.

    Remove the key, unless the model is one of Mistral's.""",
    Severity.WARNING,
)


@run_per_outcome
def check_mistral_regex(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report transformers' "incorrect regex pattern" warning, and a saved `fix_mistral_regex`."""
    settings, tokenizer = outcome.settings, outcome.tokenizer
    if tokenizer is None or (regex := settings.traits.mistral_regex) is None:
        return
    model_type = (outcome.model_files.get_json_object(MODEL_CONFIG) or {}).get("model_type")
    is_mistral = str(model_type) in regex.model_types
    if is_flag_effective(settings, tokenizer):
        yield from _check_mistral_regex_forced(outcome, is_mistral)
    if not has_regex_warning(settings, tokenizer):
        return
    splits = [
        step.pattern.text
        for step in c.flatten_steps(tokenizer.pre_tokenizer)
        if isinstance(step, c.Split)
    ]
    reason: str | None
    if regex.pattern in splits:
        reason = "the tokenizer already has the recommended pattern"
    elif not is_mistral:
        reason = (
            f"{quote_text(str(model_type))} is not a Mistral model type" if model_type else None
        )
    else:
        reason = None if splits else "the tokenizer has no split pattern"
    message = 'transformers warns of an "incorrect regex pattern" when it loads this model'
    if reason:
        message, help_text = (
            f"{message}, but {reason}",
            f"ignore the warning, and do not pass {FLAG}=True",
        )
    else:
        message += ", and the pattern is indeed not Mistral's"
        help_text = f"if this is a Mistral model, pass {FLAG}=True"
    yield create_diagnostic(
        Location(MODEL_CONFIG, "/model_type" if model_type else ""),
        MISTRAL_REGEX_WARNING,
        message,
        help_text,
        effect=Verdict.OK,
        severity=Severity.WARNING if is_mistral and not reason else None,
    )


def _check_mistral_regex_forced(outcome: LoadOutcome, is_mistral: bool) -> Iterator[Diagnostic]:
    """Report a saved `fix_mistral_regex` that gives other token ids than tokenizer.json does."""
    pair = pipeline_diff.pair_with_file(outcome)
    if not (pair and (counterexample := pipeline_diff.find_pipeline_counterexample(pair))):
        return
    location = outcome.settings.get_location(FLAG)
    yield create_diagnostic(
        location,
        MISTRAL_REGEX_FORCED,
        f'"{FLAG}" replaces the split pattern of {TOKENIZER} with Mistral\'s: '
        f"{pipeline_diff.format_id_change(counterexample)}",
        f"if the model was trained with {TOKENIZER}, remove the key; if with the flag, "
        f"{UPGRADE_HELP}",
        effect=Verdict.DIFFERS,
        counterexample=Encode(counterexample.text),
        fix=None
        if is_mistral
        else Fix("remove the key", (Remove(location.file, location.pointer),)),
    )
