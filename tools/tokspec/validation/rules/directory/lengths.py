"""Rules about the length limit, and the padding and truncation sides."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer.configs import UNLIMITED_THRESHOLD
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import (
    GENERATION_CONFIG,
    SENTENCE_CONFIG,
    TOKENIZER,
    TOKENIZER_CONFIG,
)
from tokspec.validation.outcomes import (
    run_on_primary_outcome,
    run_per_outcome,
)
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict
from tokspec.validation.rules.directory.messages import create_diagnostic, locate_key
from tokspec.validation.rules.directory.positions import get_position_limit

MODEL_MAX_LENGTH_UNSET = Rule(
    "model-max-length-unset",
    """`model_max_length` is absent, or is the 31-digit number that stands for no limit.

    `truncation=True` then truncates nothing, and `padding="max_length"` pads nothing. Code that
    passes the number on as `max_length` gets an `OverflowError`, and a JSON reader with 64-bit
    integers rejects the file or rounds the number. This is a warning if `config.json` names a model
    with learned positions, such as BERT or BART, which raises on a longer text.

    Set the key to the length that the model takes.""",
)
MODEL_MAX_LENGTH_INVALID = Rule(
    "model-max-length-invalid",
    """`model_max_length` is not a positive integer.

    The directory loads. A string makes every call raise. A fraction such as `512.0`, a negative
    number or one past 64 bits raises with `truncation=True`, and 0 leaves no ids.

    Write the limit as an integer, without quotes or a decimal point.""",
    Severity.WARNING,
)
MODEL_MAX_LENGTH_BEYOND_POSITIONS = Rule(
    "model-max-length-beyond-positions",
    """A length limit such as `model_max_length` is above the number of positions of the model.

    Truncation leaves texts that are too long, or generation runs too far. A model with learned
    positions raises on them, which is a warning. One with rotary positions silently gets worse,
    which is a note. The limits of sentence-transformers and of `generate` are checked too.
    RoBERTa and its relatives take two tokens fewer than `max_position_embeddings`.

    Lower the limit, unless the model is run with scaled positions.""",
)
PADDING_FILES_DISAGREE = Rule(
    "padding-files-disagree",
    """`tokenizer.json` and the config differ in the padding side, truncation side or pad token.

    transformers follows the config. Programs that read only `tokenizer.json` follow that file, and
    so build different batches.

    If the config is right, change `tokenizer.json` to match. If `tokenizer.json` is right, change
    the config.""",
    Severity.WARNING,
)


class _LengthKey(NamedTuple):
    file: str
    steps: tuple[str, ...]
    is_output: bool = False  # a limit of `generate`, whose last token needs no position
    overriding_key: str | None = None


# The limits in addition to the tokenizer's own.
_LENGTH_KEYS = (
    _LengthKey(SENTENCE_CONFIG, ("max_seq_length",)),
    _LengthKey(SENTENCE_CONFIG, ("query_length",)),
    _LengthKey(SENTENCE_CONFIG, ("document_length",)),
    _LengthKey(SENTENCE_CONFIG, ("tokenizer_args", "model_max_length")),
    _LengthKey(SENTENCE_CONFIG, ("processor_kwargs", "model_max_length")),
    _LengthKey(GENERATION_CONFIG, ("max_length",), is_output=True, overriding_key="max_new_tokens"),
    _LengthKey(GENERATION_CONFIG, ("max_new_tokens",), is_output=True),
)


@run_on_primary_outcome
def check_lengths(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a wrong length limit, and padding or truncation settings that conflict."""
    yield from _check_length_keys(outcome)
    if outcome.model_files.tokenizer_config or (
        outcome.has_ids and outcome.model_files.model_config
    ):
        yield from _check_model_max_length(outcome)
        yield from _check_padding_files_disagree(outcome)


@run_per_outcome
def check_model_max_length_type(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    key = _get_limit_key(outcome)
    if not isinstance(outcome.settings.get(key), int | float | None):
        yield create_diagnostic(
            locate_key(outcome, key),
            MODEL_MAX_LENGTH_INVALID,
            f"{key} is not a number, so encoding any text raises a TypeError",
            "write it as an integer, without quotes",
            effect=Verdict.FAILS if outcome.has_ids else None,
            counterexample=Encode("Hello"),
        )


def _check_length_keys(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report each limit of `_LENGTH_KEYS` that exceeds the model's position count."""
    for file, steps, is_output, overriding_key in _LENGTH_KEYS:
        value: Any = outcome.model_files.get_json_object(file)
        if value is None or value.get(overriding_key) is not None:
            continue
        for step in steps:
            value = value.get(step) if isinstance(value, dict) else None
        if type(value) is int:
            location = Location(file).join_path(*steps)
            yield from _check_positions(outcome, location, steps[-1], value, is_output)


def _get_limit_key(outcome: LoadOutcome) -> str:
    """Return `model_max_length`, or the older key `max_len` if the config sets only that."""
    entries = outcome.settings.entries
    is_old = "model_max_length" not in entries and "max_len" in entries
    return "max_len" if is_old else "model_max_length"


def _check_model_max_length(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a `model_max_length` that is unset, invalid or above the model's position count."""
    settings = outcome.settings
    key = _get_limit_key(outcome)
    limit, location, model_positions = (
        settings.get(key),
        locate_key(outcome, key),
        get_position_limit(outcome),
    )
    positions = model_positions.limit if model_positions else None
    severity = Severity.WARNING if model_positions and model_positions.are_learned else None
    overflow_reason = f"the model raises on more than {positions} tokens"
    is_number = isinstance(limit, int | float)
    if limit is None or (is_number and limit > UNLIMITED_THRESHOLD):
        if key not in settings.entries and (settings.cls is None or settings.cls.max_length):
            return
        state = "is not set" if limit is None else "is the sentinel that stands for no limit"
        fix = Fix(f"set it to {positions}", (SetValue(TOKENIZER_CONFIG, f"/{key}", positions),))
        yield create_diagnostic(
            location,
            MODEL_MAX_LENGTH_UNSET,
            f"{key} {state}, so truncation=True has no effect"
            + (f", and {overflow_reason}" if severity else "")
            + (", and passing it as max_length overflows" if limit and not severity else ""),
            f'in {TOKENIZER_CONFIG}, set "{key}" to {positions or "the length the model takes"}',
            fix=fix if positions and outcome.model_files.tokenizer_config else None,
            severity=severity,
        )
    elif not is_number:
        return
    elif isinstance(limit, float) or not 0 < limit < 2**64:
        effect = "leaves no ids" if limit == 0 and isinstance(limit, int) else "raises"
        message = f"{key} is {limit}, so truncation=True {effect}"
        yield create_diagnostic(
            location, MODEL_MAX_LENGTH_INVALID, message, "write a positive integer"
        )
    else:
        yield from _check_positions(outcome, location, key, limit, is_output=False)


def _check_positions(
    outcome: LoadOutcome, location: Location, key: str, limit: int, is_output: bool
) -> Iterator[Diagnostic]:
    """Report if `limit`, the value of `key` at `location`, exceeds the model's position count."""
    positions = get_position_limit(outcome)
    if positions is None or limit - is_output <= positions.limit:
        return
    if positions.are_learned:
        reason = f"the model raises on more than {positions.limit} tokens"
    elif is_output:
        return
    else:
        reason = f"config.json gives the model {positions.limit} positions"
    yield create_diagnostic(
        location,
        MODEL_MAX_LENGTH_BEYOND_POSITIONS,
        f"{key} is {limit}, but {reason}",
        f"lower it to {positions.limit}",
        severity=Severity.WARNING if positions.are_learned else None,
    )


def _check_padding_files_disagree(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a padding side, truncation side or pad id that differs from tokenizer.json's."""
    settings, file = outcome.settings, outcome.model_files.tokenizer
    if file is None:
        return
    help_text = (
        f"if the config is right, change {TOKENIZER} to match; if {TOKENIZER} is right, "
        "change the config"
    )
    for key, saved in (("padding_side", file.padding), ("truncation_side", file.truncation)):
        side = settings.get(key)
        if saved and side in ("left", "right") and side != saved.direction.lower():
            message = (
                f'{key} is "{side}" in {settings.get_location(key).file}, '
                f'but "{saved.direction}" in {TOKENIZER}'
            )
            yield create_diagnostic(
                settings.get_location(key), PADDING_FILES_DISAGREE, message, help_text
            )
    pad, pad_id = outcome.roles.get("pad_token"), outcome.get_role_id("pad_token")
    if pad and file.padding and pad_id not in (None, file.padding.pad_id):
        message = (
            f"pad_token is {quote_text(pad.content)}, id {pad_id}, "
            f"but {TOKENIZER} pads with id {file.padding.pad_id}"
        )
        yield create_diagnostic(
            locate_key(outcome, "pad_token"), PADDING_FILES_DISAGREE, message, help_text
        )
