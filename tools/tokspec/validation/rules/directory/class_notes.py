"""Notes that follow from the tokenizer class, independent of the pipeline that it builds."""

from collections.abc import Iterator

from tokspec.files.targets import SingleFile
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.class_choice import CLASS_KEY, MODEL_CLASS_KEY
from tokspec.readers.transformers.pipeline_templates import list_options
from tokspec.readers.transformers.releases import TokenizerClass
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.validation.outcomes import (
    run_per_outcome,
)
from tokspec.validation.rule import Diagnostic, Rule
from tokspec.validation.rules.directory.load_errors import TOKENIZER_JSON_DISCARDED
from tokspec.validation.rules.directory.loading import format_required_files
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    format_major_version,
    locate_class,
)

VOCABULARY_NEEDED = Rule(
    "vocabulary-needed",
    """The config was validated as a single file, and its class also needs a vocabulary file.

    Without one, transformers 4 fails to load the directory, and 5 loads a tokenizer that has only
    the special tokens.

    Validate the whole directory.""",
)
LEGACY_UNSET = Rule(
    "legacy-unset",
    """`legacy` is left to its default, for a class that has this option.

    It decides whether text after a special token gets a space marker. transformers 4 defaults to
    true and warns about that on loading. transformers 5 defaults to false in Llama, and ignores it
    in T5.

    Set `legacy` to what the model was trained with.""",
)
CLASS_FILES_DISAGREE = Rule(
    "class-files-disagree",
    """`config.json` names a different tokenizer class than `tokenizer_config.json` does.

    transformers uses `tokenizer_config.json`. The name in `config.json` applies if that file is
    missing, and other programs may read it.

    Remove `tokenizer_class` from `config.json`, or name the same class.""",
)


@run_per_outcome
def check_class(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report conflicting class names, an unset `legacy`, and vocabulary files the class needs."""
    model_files, settings, location = outcome.model_files, outcome.settings, locate_class(outcome)
    yield from _check_class_files_disagree(model_files)
    if (cls := settings.cls) is None:
        return
    if "legacy" not in settings.entries and _has_legacy_option(cls):
        message = (
            f'"legacy" is left to the default of {format_class_name(outcome)}, '
            "which varies by release"
        )
        yield create_diagnostic(
            location,
            LEGACY_UNSET,
            message,
            'set "legacy" to the value that the model was trained with',
        )
    if not isinstance(model_files.target, SingleFile):
        return
    if cls.files:
        message = (
            f"{format_class_name(outcome)} needs a vocabulary: {format_required_files(outcome)}"
        )
        yield create_diagnostic(
            location, VOCABULARY_NEEDED, message, "validate the whole directory"
        )
    for key in cls.converted_by:
        if settings.get(key) is not None:
            yield create_diagnostic(
                settings.get_location(key),
                TOKENIZER_JSON_DISCARDED,
                f"{quote_text(key)} makes {format_major_version(outcome)} discard {TOKENIZER} and "
                f"use {cls.files[0]}",
                "validate the whole directory to see whether that changes ids",
            )


def _has_legacy_option(cls: TokenizerClass) -> bool:
    """Return whether the `legacy` config key can affect the pipeline that `cls` builds."""
    has_option = any("legacy" in list_options(recipe.pipeline) for recipe in cls.recipes.values())
    return has_option and not cls.converts_generically


def _check_class_files_disagree(model_files: ModelFiles) -> Iterator[Diagnostic]:
    """Report a `tokenizer_class` that differs in config.json and tokenizer_config.json."""
    effective_name, ignored_name = (
        (model_files.get_json_object(location.file) or {}).get("tokenizer_class")
        for location in (CLASS_KEY, MODEL_CLASS_KEY)
    )
    if not (isinstance(effective_name, str) and isinstance(ignored_name, str)):
        return
    if effective_name.removesuffix("Fast") != ignored_name.removesuffix("Fast"):
        message = (
            f"the class is {quote_text(ignored_name)} in {MODEL_CLASS_KEY.file}, "
            f"but {quote_text(effective_name)} in {CLASS_KEY.file}"
        )
        yield create_diagnostic(
            MODEL_CLASS_KEY, CLASS_FILES_DISAGREE, message, "name the same class in both files"
        )
