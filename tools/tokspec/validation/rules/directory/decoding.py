"""Settings under which decoded text is not the text that was encoded."""

from collections.abc import Iterator

from tokspec.engines.requests import RoundTrip
from tokspec.files.edits import SetValue
from tokspec.files.targets import SingleFile
from tokspec.formatting import quote_text
from tokspec.readers.by_trait import (
    format_releases,
    list_bpe_cleanup_readers,
    list_python_vocab_readers,
)
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.load import get_class_pipeline
from tokspec.readers.transformers.outcome import CLEAN_UP
from tokspec.tokenizer.model_files import TOKENIZER_CONFIG
from tokspec.validation.outcomes import (
    group_readers_by_outcome,
    run_on_primary_outcome,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Verdict,
)
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    locate_class,
    locate_token,
)

CLEANUP_SPACES_ON_BPE = Rule(
    "cleanup-spaces-on-bpe",
    """`clean_up_tokenization_spaces` is true for a BPE tokenizer that keeps every space.

    The clean-up was made for WordPiece. With BPE it deletes real spaces: `a , b .` decodes to
    `a, b.` and `x != y` to `x!= y`. transformers 4 obeys the key, and 5.27 ignores it for BPE.

    Set the key to false.""",
    Severity.WARNING,
)
CLEANUP_SPACES_UNSET = Rule(
    "cleanup-spaces-unset",
    """`clean_up_tokenization_spaces` is left to its default, which changed in transformers 4.46.

    Earlier releases decode `a , b .` to `a, b.`, and later ones leave it. Ids are the same.
    This is reported only where the selected releases disagree.

    Set the key: true for WordPiece, false for a tokenizer that keeps spaces.""",
)
DECODING_SPACES_ADDED_TOKENS = Rule(
    "decoding-spaces-added-tokens",
    """The Python classes of transformers 4 put spaces around added tokens when they decode.

    An added `ƙ` turns `ƙasa` into `ƙ asa`, and the spaces around a sentinel are doubled. This
    applies to `use_fast=False`, and to a class such as ByT5 that has no fast counterpart.

    Decode with `spaces_between_special_tokens=False`, or use the fast class or transformers 5.""",
)
LOSSY_CLASS = Rule(
    "lossy-class",
    """The class cannot encode every character, so decoding does not always give the text back.

    T5, BERT and their relatives have no byte fallback. A character that the vocabulary lacks
    becomes the unknown token, and line breaks and runs of spaces are lost.

    Measure the loss on your own texts with `tokspec diff --texts`.""",
)


@run_on_primary_outcome
def check_decoding(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report settings and tokenizer classes with which decoding does not restore the text."""
    model_files = outcome.model_files
    if model_files.tokenizer_config is None:
        return
    model_type = _get_model_type(outcome)
    yield from _check_cleanup_spaces_on_bpe(outcome, model_type)
    yield from _check_decoding_spaces_added_tokens(outcome)
    if model_type in ("Unigram", "WordPiece") and isinstance(model_files.target, SingleFile):
        yield create_diagnostic(
            locate_class(outcome),
            LOSSY_CLASS,
            f"decoding is lossy: {format_class_name(outcome)} turns a character that its "
            "vocabulary lacks into the unknown token, and does not keep line breaks",
            "measure the loss on your own texts with tokspec diff --texts",
        )


def _get_model_type(outcome: LoadOutcome) -> str | None:
    """Return the model type or, without a vocabulary, the type that the class builds."""
    if file := outcome.tokenizer or outcome.model_files.tokenizer:
        return file.model.type
    pipeline = get_class_pipeline(outcome.model_files)
    return pipeline["model"].get("type") if pipeline else None


def check_cleanup_spaces_unset(context: Context) -> Iterator[Diagnostic]:
    """Report an unset `clean_up_tokenization_spaces` if the releases' defaults differ."""
    loaded = {o: readers for o, readers in group_readers_by_outcome(context).items() if o.has_ids}
    if len({outcome.cleans_up_spaces for outcome in loaded}) < 2:
        return
    for outcome, readers in loaded.items():
        if outcome.cleans_up_spaces and CLEAN_UP not in outcome.settings.entries:
            yield create_diagnostic(
                locate_class(outcome),
                CLEANUP_SPACES_UNSET,
                f'{CLEAN_UP} is not set, and only some releases decode "a , b ." to "a, b."',
                f"set {CLEAN_UP} to true or false",
                effects=dict.fromkeys(readers, Verdict.OK),
            )


def _check_cleanup_spaces_on_bpe(
    outcome: LoadOutcome, model_type: str | None
) -> Iterator[Diagnostic]:
    """Report `clean_up_tokenization_spaces` set to true for a BPE that preserves spaces."""
    settings = outcome.settings
    if settings.get(CLEAN_UP) is True and model_type == "BPE" and _preserves_spaces(outcome):
        yield create_diagnostic(
            settings.get_location(CLEAN_UP),
            CLEANUP_SPACES_ON_BPE,
            f'{CLEAN_UP} deletes real spaces: "a , b ." decodes to "a, b." in '
            + format_releases(list_bpe_cleanup_readers()),
            "set it to false",
            counterexample=RoundTrip("a , b ."),
            scope=frozenset(list_bpe_cleanup_readers()),
            fix=Fix("set it to false", (SetValue(TOKENIZER_CONFIG, f"/{CLEAN_UP}", False),)),
        )


def _preserves_spaces(outcome: LoadOutcome) -> bool:
    """Return whether decoding preserves spaces. A word suffix, as in CLIP, adds spaces."""
    file = outcome.tokenizer or outcome.model_files.tokenizer
    if file is None:
        pipeline = get_class_pipeline(outcome.model_files)
        return not (pipeline and pipeline["model"].get("end_of_word_suffix"))
    affixes = (
        getattr(file.model, key) for key in ("end_of_word_suffix", "continuing_subword_prefix")
    )
    return file.decoder is not None and not any(affixes)


def _check_decoding_spaces_added_tokens(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report added tokens that a slow (Python) tokenizer class decodes with extra spaces."""
    settings = outcome.settings
    if settings.cls is None or outcome.is_generic:
        return
    if settings.cls.recipes:
        subject = "use_fast=False"
        has_slow_files = isinstance(settings.model_files.target, SingleFile) or any(
            map(settings.model_files.has_file, settings.cls.files)
        )
        tokens = [token for token in settings.declared if not token.special and has_slow_files]
    else:
        subject = format_class_name(outcome)
        tokens = [*outcome.extras] if settings.sentinel_count else []
    if tokens:
        yield create_diagnostic(
            locate_token(outcome, tokens[0]),
            DECODING_SPACES_ADDED_TOKENS,
            f"{subject} in {format_releases(list_python_vocab_readers())} decodes added tokens "
            f"such as {quote_text(tokens[0].content)} with spaces around them, "
            "which breaks round trips",
            "decode with spaces_between_special_tokens=False",
            count=len(tokens),
        )
