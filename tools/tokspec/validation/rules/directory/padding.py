"""Rules about the padding token."""

from collections.abc import Iterator

from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer.model_files import TOKENIZER_CONFIG
from tokspec.validation.rule import Diagnostic, Rule, Severity, Use
from tokspec.validation.rules.directory.messages import create_diagnostic

NO_PAD_TOKEN = Rule(
    "no-pad-token",
    """No file names a `pad_token`, so a call with `padding=True` raises.

    Many models that only generate text are published without one, and then this is a note. It is a
    warning where the model is made for batches, as a classifier or an encoder is, or where
    `pad_token_id` of a model config shows that a special token was reserved for padding.

    Set `pad_token` in `tokenizer_config.json` to a special token that the vocabulary has.""",
    uses=(Use.TRAINING,),
)


def check_pad_token(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a tokenizer that has no token to pad with."""
    file_tokenizer = outcome.model_files.tokenizer
    is_named = "pad_token" in outcome.roles or (file_tokenizer and file_tokenizer.padding)
    if outcome.tokenizer and outcome.roles and not is_named:
        yield _report_no_pad_token(outcome)


def _report_no_pad_token(outcome: LoadOutcome) -> Diagnostic:
    model_files = outcome.model_files
    configs = filter(None, (model_files.generation_config, model_files.model_config))
    declared_ids = {n.value for config in configs for n in config.token_ids.get("pad_token_id", ())}
    declared_ids -= {outcome.get_role_id(role) for role in outcome.roles}
    candidates = [
        t for t, n in outcome.added_ids.items() if n in declared_ids and outcome.added[t].special
    ]
    classes = model_files.model_config.architectures if model_files.model_config else ()
    is_batched = any(name.endswith(("Classification", "MaskedLM", "Answering")) for name in classes)
    return create_diagnostic(
        outcome.settings.get_location("pad_token"),
        NO_PAD_TOKEN,
        "there is no pad_token, so a call with padding=True raises"
        + (
            f", although pad_token_id is the id of {quote_text(candidates[0])}"
            if candidates
            else ""
        ),
        f'set "pad_token" in {TOKENIZER_CONFIG} to '
        + (quote_text(candidates[0]) if candidates else "a special token that the vocabulary has"),
        severity=Severity.WARNING
        if candidates or is_batched or "cls_token" in outcome.roles
        else None,
    )
