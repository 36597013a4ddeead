"""Locations and message formatting shared by the directory rules."""

from collections.abc import Iterable, Sequence
from typing import Any

from tokspec.formatting import quote_text
from tokspec.readers.registry import RECORDED
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer.declared_tokens import DeclaredToken, Location
from tokspec.tokenizer.model_files import TOKENIZER_CONFIG
from tokspec.validation.rule import Diagnostic, Rule

UPGRADE_HELP = "run tokspec upgrade from the release that the model works with"
_MAX_IDS = 10
_MAX_SAMPLES = 3


def create_diagnostic(
    location: Location, rule: Rule, message: str, help: str, **details: Any
) -> Diagnostic:
    return Diagnostic(rule, location.file, location.pointer, message, help, **details)


def locate_class(outcome: LoadOutcome) -> Location:
    """Return the location of the value that selected the class, or else of an existing file."""
    if outcome.choice and outcome.choice.location:
        return outcome.choice.location
    model_files = outcome.model_files
    names = model_files.target.documents
    return Location(TOKENIZER_CONFIG if TOKENIZER_CONFIG in names else next(iter(names)))


def locate_key(outcome: LoadOutcome, key: str) -> Location:
    """Return the location of the config `key`, or of the class if `key` is not set."""
    settings = outcome.settings
    return settings.get_location(key) if key in settings.entries else locate_class(outcome)


def locate_token(outcome: LoadOutcome, token: DeclaredToken) -> Location:
    """Return where `token` is declared or, for a class default, where the class is selected."""
    return locate_class(outcome) if token.is_class_default else token.location


def format_class_name(outcome: LoadOutcome) -> str:
    """Return the class name without `Fast`, so that the findings of both major versions merge."""
    return (
        "the generic class"
        if outcome.is_generic
        else (outcome.class_name or "").removesuffix("Fast")
    )


def format_major_version(outcome: LoadOutcome) -> str:
    """Return the library and major version that `outcome` is for, as in "transformers 5"."""
    reader = RECORDED[outcome.reader]
    return f"{reader.id.library} {reader.major}"


def format_ids(ids: Sequence[int]) -> str:
    joined = ", ".join(map(str, ids[:_MAX_IDS]))
    return f"[{joined}, ...]" if len(ids) > _MAX_IDS else f"[{joined}]"


def format_samples(texts: Iterable[str]) -> str:
    """Return the first `_MAX_SAMPLES` of `texts`, quoted, with an ellipsis if there are more."""
    items = list(texts)
    joined = ", ".join(map(quote_text, items[:_MAX_SAMPLES]))
    return f"{joined}, ..." if len(items) > _MAX_SAMPLES else joined
