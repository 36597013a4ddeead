"""Check that a call returns `token_type_ids` if, and only if, the model takes them."""

import json
from collections.abc import Iterator

from tokspec.files.edits import SetValue
from tokspec.files.related_files import find_pooling_config
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.batches import INPUT_NAMES, list_optional_inputs
from tokspec.tokenizer import components as c
from tokspec.tokenizer.model_files import MODEL_CONFIG
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict
from tokspec.validation.rules.directory.messages import create_diagnostic, format_class_name

TOKEN_TYPE_IDS_FOR_DECODER = Rule(
    "token-type-ids-for-decoder",
    """The tokenizer returns `token_type_ids`, and the model generates text without token types.

    `model.generate(**tokenizer(text))` then raises, because the model does not use that argument.
    The generic class returns them by default in transformers 4, and not in 5.

    Set `model_input_names` to `["input_ids", "attention_mask"]`.""",
    Severity.WARNING,
)
TOKEN_TYPE_IDS_MISSING = Rule(
    "token-type-ids-missing",
    """The model has segment embeddings, and the tokenizer does not return `token_type_ids`.

    The model then reads both texts of a pair as the first, and a reranker or a question answering
    model silently gets worse. Several classes, such as ALBERT's and the generic one, return them by
    default in transformers 4 and not in 5. This is a note for a model that takes single texts.

    Add `token_type_ids` to `model_input_names`, unless the model was trained without them.""",
    Severity.WARNING,
)
TOKEN_TYPE_ID_BEYOND_EMBEDDING = Rule(
    "token-type-id-beyond-embedding",
    """A pair of texts gets a token type id that is not below `type_vocab_size`.

    The model raises an index error on every pair. A RoBERTa model with BERT's tokenizer is the
    usual case.

    Remove `token_type_ids` from `model_input_names`.""",
    Severity.WARNING,
)

_TYPE_IDS = "token_type_ids"
_GENERATIVE_SUFFIXES = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
# Their `forward` takes token types in transformers 4.57, though they have no `type_vocab_size`.
_MODELS_WITH_TOKEN_TYPES = (
    *("clvp", "codegen", "ctrl", "flaubert", "gemma3", "gemma3n", "gpt2", "gpt_bigcode"),
    *("gpt_neo", "gptj", "openai-gpt", "paligemma", "xlm", "xlnet"),
)


def check_token_type_ids(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report `token_type_ids` that the model rejects, has no row for, or needs and lacks."""
    if not outcome.has_ids:
        return
    is_returned = _TYPE_IDS in list_optional_inputs(outcome)
    config = outcome.model_files.model_config
    type_count = config.values.get("type_vocab_size") if config else None
    if is_returned and _is_decoder_without_token_types(outcome):
        consequence = "which generate() rejects for a model without token types"
        yield _report_input_names(outcome, TOKEN_TYPE_IDS_FOR_DECODER, consequence)
    if config is None or outcome.tokenizer is None or type(type_count) is not int:
        return
    type_id = _compute_max_type_id(outcome.tokenizer)
    takes_single_texts = find_pooling_config(outcome.model_files.target) or any(
        name.endswith(("TokenClassification", *_GENERATIVE_SUFFIXES))
        for name in config.architectures
    )
    severity = Severity.NOTE if takes_single_texts else None
    if is_returned and 0 < type_count <= type_id:
        consequence = f"and a pair gets type {type_id}, but type_vocab_size is {type_count}"
        yield _report_input_names(outcome, TOKEN_TYPE_ID_BEYOND_EMBEDDING, consequence, severity)
    elif not is_returned and 0 < type_id < type_count:
        consequence = "so the model reads both texts of a pair as the first"
        yield _report_input_names(outcome, TOKEN_TYPE_IDS_MISSING, consequence, severity)


def _compute_max_type_id(file: c.TokenizerFile) -> int:
    """Return the largest token type id that `file` gives a pair of texts."""
    type_id = 1
    for step in c.flatten_steps(file.post_processor):
        if isinstance(step, c.TemplateProcessing):
            type_id = max((item.type_id for item in step.pair), default=0)
        elif isinstance(step, c.RobertaProcessing):
            type_id = 0
    return type_id


def _report_input_names(
    outcome: LoadOutcome, rule: Rule, consequence: str, severity: Severity | None = None
) -> Diagnostic:
    """Return a diagnostic whose fix removes `token_type_ids` if returned, and else adds them."""
    returned, location = list_optional_inputs(outcome), outcome.settings.get_location(INPUT_NAMES)
    is_returned = _TYPE_IDS in returned
    if INPUT_NAMES in outcome.settings.entries:
        subject = f'"{INPUT_NAMES}" {"asks for" if is_returned else "omits"}'
    else:
        subject = f"by default {format_class_name(outcome)} returns{'' if is_returned else ' no'}"
    other_names = [name for name in returned if name != _TYPE_IDS]
    names = ["input_ids", *([] if is_returned else [_TYPE_IDS]), *other_names]
    help_text = f'set "{INPUT_NAMES}" to {json.dumps(names)}'
    fix = Fix(help_text, (SetValue(location.file, location.pointer, names),))
    return create_diagnostic(
        location,
        rule,
        f"{subject} {_TYPE_IDS}, {consequence}",
        help_text,
        effect=Verdict.OK,
        severity=severity,
        fix=fix if outcome.model_files.has_file(location.file) else None,
    )


def _is_decoder_without_token_types(outcome: LoadOutcome) -> bool:
    """Return whether the files indicate a generative model that takes no `token_type_ids`."""
    model_files = outcome.model_files
    config = model_files.get_json_object(MODEL_CONFIG) or {}
    if (
        not model_files.tokenizer_config
        or "type_vocab_size" in config
        or config.get("model_type") in _MODELS_WITH_TOKEN_TYPES
    ):
        return False
    if model_files.model_config and (classes := model_files.model_config.architectures):
        return any(name.endswith(_GENERATIVE_SUFFIXES) for name in classes)
    if "model_type" in config and (
        model_files.generation_config or "cls_token" not in outcome.roles
    ):
        return True
    return not config and bool(model_files.chat_templates)
