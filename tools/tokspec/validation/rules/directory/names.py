"""Rules about loading that depends on the directory's name or on a stray file's name."""

from collections.abc import Iterator

from tokspec.files.edits import SetValue
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadFailure, LoadOutcome, LoadSuccess, LoadUnknown
from tokspec.readers.transformers.arguments import find_overriding_files
from tokspec.readers.transformers.class_choice import CLASS_KEY
from tokspec.readers.transformers.load_errors import LoadErrorCause
from tokspec.readers.transformers.releases import GENERIC_NAME
from tokspec.tokenizer.declared_tokens import Location
from tokspec.validation.outcomes import run_per_outcome
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    locate_class,
)

CLASS_FROM_NAME = Rule(
    "class-from-name",
    """The directory loads, or gets its class, only because of its name.

    Where no file gives a class or a model type, transformers 4 looks for a model type in the path
    as it was typed: `my-bert-model` is BERT. Later releases of transformers 5 give the generic
    class to a list of repositories, whatever their files say. A copy under another name, or the
    same directory reached by another path, fails to load or gives different token ids.

    Name the class in `tokenizer_config.json`.""",
    Severity.WARNING,
)
VOCABULARY_DISPLACED = Rule(
    "vocabulary-displaced",
    """A stray file, such as `tokenizer.model.v3`, hides the class's own vocabulary file.

    Without `tokenizer.json`, transformers searches the directory's listing for `tokenizer.model`,
    and uses the part that matched as the name of the vocabulary. It then misses the real file.
    transformers 4.57 fails to load the directory, and 5 loads it with only the special tokens.

    Move the stray file out of the directory, or save a `tokenizer.json` in it.""",
    Severity.WARNING,
)


@run_per_outcome
def check_names(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report loading that depends on the directory's name or on a stray file's name."""
    yield from _check_class_from_name(outcome)
    yield from _check_vocabulary_displaced(outcome)


def _check_class_from_name(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a tokenizer class that transformers selects from the model's path or name."""
    if isinstance(outcome, LoadFailure) or not (
        outcome.choice and (word := outcome.choice.by_name)
    ):
        return
    name = GENERIC_NAME if outcome.is_generic else format_class_name(outcome)
    description = f'set "tokenizer_class" to "{name}"'
    fix = Fix(description, (SetValue(CLASS_KEY.file, CLASS_KEY.pointer, name),))
    if word in outcome.settings.traits.generic_repositories:
        message = (
            f"the generic class is chosen only because the model's name matches {quote_text(word)}"
        )
    else:
        message = (
            f"the directory loads as {format_class_name(outcome)} only because its path contains "
            f"{quote_text(word)}"
        )
    yield create_diagnostic(
        locate_class(outcome),
        CLASS_FROM_NAME,
        message,
        f"{description} in {CLASS_KEY.file}",
        effect=Verdict.OK,
        fix=fix if outcome.model_files.tokenizer_config else None,
    )


def _check_vocabulary_displaced(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a stray file, such as tokenizer.model.v3, that hides the real vocabulary file."""
    model_files, cls = outcome.model_files, outcome.settings.cls
    if (
        isinstance(outcome, LoadUnknown)
        or outcome.has_ids
        or not (cls and cls.recipes and cls.files)
    ):
        return
    stray_files = [
        s
        for n, s in find_overriding_files(model_files, outcome.settings.traits).items()
        if not model_files.has_file(n)
    ]
    is_empty = isinstance(outcome, LoadSuccess)
    is_missed = (
        isinstance(outcome, LoadFailure)
        and outcome.issues[0].rule is LoadErrorCause.MISSING_VOCABULARY
    )
    if stray_files and all(map(model_files.has_file, cls.files)) and (is_empty or is_missed):
        yield create_diagnostic(
            Location(cls.files[0]),
            VOCABULARY_DISPLACED,
            f"{format_class_name(outcome)} does not find {cls.files[0]}, "
            f"because it is hidden by {quote_text(stray_files[0])}",
            f"move {quote_text(stray_files[0])} out of the directory",
            effect=Verdict.DIFFERS if is_empty else Verdict.REFUSES,
        )
