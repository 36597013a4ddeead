"""Check that the position which a model pools holds the token that it was trained on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tokspec.engines.requests import Encode
from tokspec.files.documents import Document
from tokspec.files.edits import SetValue
from tokspec.files.related_files import find_pooling_config
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.batches import get_batch_settings
from tokspec.readers.transformers.model_requirements import get_model_requirements
from tokspec.tokenizer.affixes import compute_affixes
from tokspec.tokenizer.configs import ModelConfig
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import SENTENCE_CONFIG, TOKENIZER, TOKENIZER_CONFIG
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict
from tokspec.validation.rules.directory.messages import create_diagnostic, locate_class, locate_key
from tokspec.validation.rules.directory.positions import get_model_config, get_text_model_type

_AFFIX_RULES = ("bos-never-added", "eos-never-added", "post-processor-missing")
POOLED_TOKEN_MISSING = Rule(
    "pooled-token-missing",
    """The model reads its result from the position of CLS or EOS, and another token is there.

    A classifier such as BERT's takes the first position, BART, T5 and CLIP look for `eos_token_id`,
    and sentence-transformers takes the first or last token if its pooling module says so. Without
    that token the scores or embeddings are silently worse. BART and T5 raise.

    sentence-transformers trains on whichever token is at that position, and many embedding models
    pool the last word. So for them it is only a note, unless the tokenizer has a `cls_token` that
    it does not add. An `add_eos_token` that has no effect is `eos-never-added`.

    Add the token in the post-processor, unless the model was trained without it.""",
    Severity.WARNING,
    is_superseded_by=lambda _, other: other.rule.name in _AFFIX_RULES,
)
POOLED_POSITION_IS_PADDING = Rule(
    "pooled-position-is-padding",
    """The tokenizer pads on the side from which the classifier reads its result.

    BERT and its relatives classify on the first position, and XLNet on the last. A text then gets
    other scores in a batch with a longer one than alone.

    Set `padding_side` to the other side.""",
    Severity.WARNING,
)
CLASSIFIER_WITHOUT_PAD_ID = Rule(
    "classifier-without-pad-id",
    """A decoder's sequence classifier does not know the id that the tokenizer pads with.

    It finds the last real token by looking for `pad_token_id` of `config.json`. Without one, every
    batch of two or more raises. With another id than the tokenizer's, it classifies on padding.

    Set `pad_token_id` in `config.json` to the id of `pad_token`.""",
    Severity.WARNING,
)

# CLIP takes the largest id of a text for its EOS if the config has this id, as early ones do.
_LEGACY_CLIP_EOS_ID = 2
_POOLING_FLAGS = {"pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "lasttoken"}


class _Pooling(NamedTuple):
    position: Literal["first", "last", "eos", "before padding"]
    source: str  # what pools it, for a message
    skips_padding: bool = True
    # False if nothing in the files shows that the model was trained with a special token there.
    expects_token: bool = True


def check_pooling(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report a pooled position that holds padding, or a word instead of CLS or EOS."""
    config = get_model_config(outcome)
    if outcome.tokenizer is None or config is None or not config.sections:
        return
    before, after = compute_affixes(outcome.tokenizer)
    for pooling in _iter_poolings(outcome, config):
        if pooling.position == "before padding":
            yield from _check_pad_id(outcome, config, pooling)
        elif pooling.position == "eos":
            yield from _check_eos_id(outcome, config, pooling, after)
        elif not (before if pooling.position == "first" else after):
            yield _report_missing_token(outcome, pooling)
        if not pooling.skips_padding:
            yield from _check_padding_side(outcome, pooling)


def _iter_poolings(outcome: LoadOutcome, config: ModelConfig) -> Iterator[_Pooling]:
    """Yield the positions that sentence-transformers, or else the model's own class, pools."""
    if document := find_pooling_config(outcome.model_files.target):
        yield from _iter_sentence_poolings(outcome, document)
        return
    requirements, model_type = get_model_requirements(outcome.reader), config.model_type or ""
    for name in config.architectures[:1]:
        source = quote_text(name)
        if model_type in requirements.contrastive and model_type in requirements.pooled_at_eos:
            # Pipelines use a bare text model for its hidden states.
            if name.endswith(("Model", "WithProjection")) and not name.endswith("TextModel"):
                yield _Pooling("eos", source)
        elif not name.endswith("ForSequenceClassification"):
            return
        elif model_type in requirements.pooled_before_padding:
            yield _Pooling("before padding", source)
        elif model_type in requirements.pooled_at_eos:
            yield _Pooling("eos", source)
        elif config.values.get("summary_type") == "last":
            yield _Pooling("last", source, skips_padding=False)
        elif model_type in requirements.pooled_at_start and config.values.get(
            "classifier_pooling"
        ) in (None, "cls", "bos"):
            yield _Pooling("first", source, skips_padding=False)


def _iter_sentence_poolings(outcome: LoadOutcome, document: Document) -> Iterator[_Pooling]:
    """Yield the positions that `document`, the config of a pooling module, selects."""
    modalities = (outcome.model_files.get_json_object(SENTENCE_CONFIG) or {}).get("modality_config")
    if isinstance(modalities, dict) and "message" in modalities:
        return  # the chat template writes the special tokens
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if document.value.get(flag)]
    declared = document.value.get("pooling_mode", flagged)
    modes = declared if isinstance(declared, list) else [declared]
    if "cls" in modes:
        yield _Pooling("first", document.name, expects_token="cls_token" in outcome.roles)
    if "lasttoken" in modes:
        yield _Pooling("last", document.name, expects_token=False)


def _report_missing_token(outcome: LoadOutcome, pooling: _Pooling) -> Diagnostic:
    is_first = pooling.position == "first"
    token, side = ("CLS", "before") if is_first else ("EOS", "after")
    is_from_file = outcome.source == TOKENIZER
    return create_diagnostic(
        Location(TOKENIZER, "/post_processor") if is_from_file else locate_class(outcome),
        POOLED_TOKEN_MISSING,
        f"{pooling.source} pools the {'first' if is_first else 'last'} token, "
        f"and the tokenizer adds no {token} token {side} a text",
        f"if the model was trained with that token, add it in the post-processor of {TOKENIZER}",
        effect=Verdict.OK,
        severity=None if pooling.expects_token else Severity.NOTE,
        counterexample=Encode("Hello"),
    )


def _check_eos_id(
    outcome: LoadOutcome, config: ModelConfig, pooling: _Pooling, suffix_ids: list[int]
) -> Iterator[Diagnostic]:
    """Report if the id that the model looks for is not among `suffix_ids`."""
    if not suffix_ids:
        yield _report_missing_token(outcome, pooling)
        return
    is_contrastive = config.model_type in get_model_requirements(outcome.reader).contrastive
    for declared in config.token_ids.get("eos_token_id", ())[:1]:
        pooled_id, description = declared.value, f"id {declared.value}"
        if is_contrastive and pooled_id == _LEGACY_CLIP_EOS_ID:
            pooled_id = (outcome.size or 0) - 1
            description = f"the largest id of a text, up to {pooled_id}"
        if pooled_id not in suffix_ids and declared.value not in suffix_ids:
            yield create_diagnostic(
                declared.location,
                POOLED_TOKEN_MISSING,
                f"with eos_token_id {declared.value}, {pooling.source} pools {description}, "
                f"but every text ends with id {suffix_ids[-1]}",
                f"set eos_token_id to {suffix_ids[-1]}",
                effect=Verdict.OK,
            )


def _check_padding_side(outcome: LoadOutcome, pooling: _Pooling) -> Iterator[Diagnostic]:
    pooled_side, other_side = (
        ("left", "right") if pooling.position == "first" else ("right", "left")
    )
    if get_batch_settings(outcome).get("padding_side") == pooled_side:
        yield create_diagnostic(
            locate_key(outcome, "padding_side"),
            POOLED_POSITION_IS_PADDING,
            f"the tokenizer pads on the {pooled_side}, so {pooling.source} classifies the shorter "
            "texts of a batch on a padding token",
            f'set "padding_side" to "{other_side}" in {TOKENIZER_CONFIG}',
            effect=Verdict.OK,
        )


def _check_pad_id(
    outcome: LoadOutcome, config: ModelConfig, pooling: _Pooling
) -> Iterator[Diagnostic]:
    """Report if the `pad_token_id` of `config`, or its default, is not the tokenizer's."""
    key, expected = "pad_token_id", outcome.get_role_id("pad_token")
    section = config.sections[0]
    defaults = get_model_requirements(outcome.reader).pooled_before_padding
    actual, location = None, section.location.join_path(key)
    if declared := config.token_ids.get(key):
        actual, location = declared[0].value, declared[0].location
    elif key not in section.values:
        actual = defaults.get(get_text_model_type(config))
    if actual is None:
        message = f"there is no {key}, so {pooling.source} raises on a batch of two or more texts"
    elif expected in (None, actual):
        return
    else:
        message = (
            f"{key} is {actual}, but the tokenizer pads with id {expected}, "
            f"so {pooling.source} classifies on a padding token"
        )
    help_text = f"set {key} to {'the id of a pad_token' if expected is None else expected}"
    edit = SetValue(location.file, location.pointer, expected)
    yield create_diagnostic(
        location,
        CLASSIFIER_WITHOUT_PAD_ID,
        message,
        f"{help_text} in {config.file}",
        fix=None if expected is None else Fix(help_text, (edit,)),
        subject="pad_token",
    )
