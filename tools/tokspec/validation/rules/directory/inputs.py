"""Rules about the arguments and return values of a tokenizer call."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.readers.transformers import LoadOutcome, LoadSuccess
from tokspec.readers.transformers.batches import INPUT_NAMES
from tokspec.readers.transformers.config_values import describe_json_type
from tokspec.validation.outcomes import run_per_outcome
from tokspec.validation.rule import Diagnostic, Rule, Severity, Verdict
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    locate_class,
)

MODEL_INPUT_NAMES_INVALID = Rule(
    "model-input-names-invalid",
    """`model_input_names` is null, a boolean or a number.

    A release that loads the directory raises a TypeError on every call.

    List the inputs, as in `["input_ids", "attention_mask"]`, or remove the key.""",
    Severity.WARNING,
)
CLASS_NEEDS_LAYOUT = Rule(
    "class-needs-layout",
    """The class takes words with their positions on a page, and raises on plain text.

    LayoutLMv2, LayoutLMv3, LayoutXLM and UDOP require a bounding box for each word, and MarkupLM an
    XPath. The files are valid, but a program that passes a string cannot use this tokenizer.

    Call it as `tokenizer(words, boxes=boxes)`, or through the model's processor.""",
)


@run_per_outcome
def check_text_call(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a `model_input_names` value or a class that makes `tokenizer(text)` raise."""
    settings = outcome.settings
    if not isinstance(outcome, LoadSuccess):
        return
    if not isinstance(names := settings.get(INPUT_NAMES, []), list | dict | str):
        yield create_diagnostic(
            settings.get_location(INPUT_NAMES),
            MODEL_INPUT_NAMES_INVALID,
            f'"{INPUT_NAMES}" is {describe_json_type(names)}, '
            "so encoding any text raises a TypeError",
            "list the inputs, or remove the key",
            effect=Verdict.FAILS,
            counterexample=Encode("Hello"),
        )
    if settings.cls and settings.cls.needs_layout:
        yield create_diagnostic(
            locate_class(outcome),
            CLASS_NEEDS_LAYOUT,
            f"{format_class_name(outcome)} takes words with their positions on a page, "
            "and raises on plain text",
            "call the tokenizer through the model's processor: the files need no change",
            effect=Verdict.FAILS,
            max_severity=Severity.NOTE,
            counterexample=Encode("Hello"),
        )
