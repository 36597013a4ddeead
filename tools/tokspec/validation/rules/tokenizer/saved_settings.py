"""Settings of one training run that were saved into the file."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from tokspec.files.edits import SetValue
from tokspec.formatting import format_count
from tokspec.reference import EncodingError, errors
from tokspec.reference.encoding import Encoding
from tokspec.reference.post_processors import count_special_tokens
from tokspec.tokenizer import components as c
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict, to_encode_request
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import run_with_text_search

SAVED_TRUNCATION = Rule(
    "saved-truncation",
    """`tokenizer.json` has truncation enabled.

    It affects a program that loads the file with `tokenizers` itself, as many servers do: each
    longer input is silently truncated. It does not affect transformers, which sets truncation again
    on every call. That is how the setting gets saved without the author noticing. In a
    sentence-transformers directory, which always saves it, this is a note.

    Set `truncation` to `null`, and state the limit as `model_max_length` in
    `tokenizer_config.json`. If the file truncates on the left, also set `truncation_side` in that
    config.""",
    Severity.WARNING,
)
SAVED_PADDING = Rule(
    "saved-padding",
    """`tokenizer.json` has padding enabled.

    It affects a program that loads the file with `tokenizers` itself. With a fixed length even a
    single text is padded, and a program that ignores the attention mask feeds the padding to the
    model. It does not affect transformers, which pads only when a call asks for it, and leaves the
    last call's setting in the file that it saves. In a sentence-transformers directory this is a
    note.

    Set `padding` to `null`. If the config lacks `pad_token` or `padding_side`, transformers takes
    them from `padding`, so write them to `tokenizer_config.json` first.""",
    Severity.WARNING,
)
TRUNCATION_NEEDS_PAIR = Rule(
    errors.NoSecondTextError.cause,
    """The saved truncation may truncate only the second text of a pair.

    Question-answering scripts leave `"strategy": "OnlySecond"` in the file. tokenizers then raises
    on any single text that is too long.

    Set `truncation` to `null`.""",
    Severity.WARNING,
)
STRIDE_TOO_LONG = Rule(
    errors.StrideTooLongError.cause,
    """The saved truncation's `stride` is not smaller than the number of tokens available for a
    text.

    That number is `max_length` minus the special tokens, and about half of that for each text of a
    pair. tokenizers 0.x panics when it has to truncate such a text.

    Set `truncation` to `null`, or lower `stride`.""",
    Severity.WARNING,
)
BPE_DROPOUT = Rule(
    "bpe-dropout",
    """The BPE model has `dropout` enabled, so it skips merges.

    That is meant for training. Below 1 the same text gets different token ids on each call.
    tokenizers 1.0.0 rejects the file.

    Set `dropout` to `null` before publishing.""",
    Severity.WARNING,
)
_MAX_COUNTEREXAMPLE_LENGTH = 5000  # tokens


@run_with_text_search
def check_saved_settings(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report BPE dropout, padding and truncation that are enabled in tokenizer.json."""
    file = loaded.file
    if isinstance(file.model, c.BPE) and file.model.dropout:
        message = f"a dropout of {file.model.dropout} skips merges, which changes the token ids"
        diagnostic = _diagnose_enabled_setting(loaded, BPE_DROPOUT, "/model/dropout", message)
        yield replace(diagnostic, effects=loaded.parsed.get_conversion_effects("/model/dropout"))
    if file.padding and file.padding.strategy != 0:
        yield _diagnose_saved_padding(loaded, file.padding)
    if file.truncation:
        limit = format_count(file.truncation.max_length, "token")
        message = (
            f"programs that use tokenizers directly truncate every input to {limit}; "
            "transformers does not"
        )
        diagnostic = _diagnose_enabled_setting(loaded, SAVED_TRUNCATION, "/truncation", message)
        texts = _iter_overlong_texts(loaded, file.truncation)
        yield replace(
            diagnostic,
            counterexample=to_encode_request(
                _find_matching_text(loaded, texts, lambda result: result.overflow)
            ),
        )
        yield from _check_truncation_failures(loaded, file.truncation)


def _diagnose_enabled_setting(
    loaded: LoadedFile, rule: Rule, pointer: str, message: str
) -> Diagnostic:
    """Return a diagnostic for the setting at `pointer`, with a fix that sets it to null."""
    help_text = f'set "{pointer.rpartition("/")[2]}" to null'
    fix = Fix(help_text, (SetValue(loaded.parsed.name, pointer, None),))
    return loaded.build_diagnostic(rule, pointer, message, help_text, fix=fix)


def _diagnose_saved_padding(loaded: LoadedFile, padding: c.Padding) -> Diagnostic:
    """Return the diagnostic for `padding` in tokenizer.json, with a padded text if one is found."""
    severity, multiple = None, padding.pad_to_multiple_of
    min_length = padding.strategy if isinstance(padding.strategy, int) else 1
    min_length += -min_length % (multiple or 1)
    if isinstance(padding.strategy, int):
        extent = f"every input to {format_count(min_length, 'token')}"
    elif multiple:
        extent = f"every input to a multiple of {format_count(multiple, 'token')}"
    else:
        extent, severity = "each batch to its longest text", Severity.NOTE
    message = f"programs that use tokenizers directly pad {extent}; transformers does not"
    diagnostic = _diagnose_enabled_setting(loaded, SAVED_PADDING, "/padding", message)
    if min_length > errors.MAX_SIZE:  # whether that much can be allocated depends on the machine
        return replace(diagnostic, effects=dict.fromkeys(loaded.loaders, Verdict.UNKNOWN))
    texts = [] if severity else [*loaded.sample_words, ""]
    counterexample = _find_matching_text(loaded, texts, lambda result: 0 in result.attention_mask)
    return replace(diagnostic, severity=severity, counterexample=to_encode_request(counterexample))


def _find_matching_text(
    loaded: LoadedFile, texts: Iterable[str], predicate: Callable[[Encoding], object]
) -> str | None:
    """Return the first of `texts` whose encoding satisfies `predicate`, or None."""
    for text in loaded.iter_until_deadline(texts):
        with contextlib.suppress(EncodingError):
            if predicate(loaded.tokenizer.encode(text)):
                return text
    return None


def _iter_overlong_texts(loaded: LoadedFile, options: c.Truncation) -> Iterator[str]:
    """Yield texts of `options.max_length` + 1 words, or none if that limit is very large."""
    repeats = options.max_length + 1
    words = loaded.sample_words if repeats <= _MAX_COUNTEREXAMPLE_LENGTH else []
    return (" ".join([word] * repeats) for word in words)


def _check_truncation_failures(loaded: LoadedFile, options: c.Truncation) -> Iterator[Diagnostic]:
    """Report a truncation `strategy` or `stride` that makes tokenizers raise on a long text."""
    capacity, pair_capacity = (
        options.max_length - count_special_tokens(loaded.file.post_processor, is_pair)
        for is_pair in (False, True)
    )
    if options.strategy == "OnlySecond" and capacity > 0:
        message = (
            f"only the second text of a pair may be truncated, "
            f"so encoding a single text of over {capacity:,} tokens raises"
        )
        yield _diagnose_truncation_failure(
            loaded, TRUNCATION_NEEDS_PAIR, "strategy", message, errors.NoSecondTextError
        )
    elif not loaded.get_effects(errors.StrideTooLongError.cause):
        return
    elif 0 < capacity <= options.stride:
        message = f"the stride must be under {capacity:,}, so truncating any text panics"
        yield _diagnose_truncation_failure(
            loaded, STRIDE_TOO_LONG, "stride", message, errors.StrideTooLongError
        )
    elif 0 < pair_capacity // 2 <= options.stride and options.strategy == "LongestFirst":
        message = (
            f"the stride must be under {pair_capacity // 2:,}, "
            "or encoding a pair of long texts panics"
        )
        yield loaded.build_diagnostic(
            STRIDE_TOO_LONG, "/truncation/stride", message, "lower the stride"
        )


def _diagnose_truncation_failure(
    loaded: LoadedFile, rule: Rule, key: str, message: str, cause: type[EncodingError]
) -> Diagnostic:
    """Return a diagnostic at `/truncation/{key}`, with any long text found that raises `cause`."""
    assert loaded.file.truncation
    texts = _iter_overlong_texts(loaded, loaded.file.truncation)
    counterexample = loaded.find_counterexample(cause, loaded.tokenizer.encode, texts)
    return loaded.build_diagnostic(
        rule,
        f"/truncation/{key}",
        message,
        'set "truncation" to null',
        effects=loaded.get_effects(cause.cause) if counterexample else {},
        counterexample=to_encode_request(counterexample),
        max_severity=Severity.WARNING,
    )
