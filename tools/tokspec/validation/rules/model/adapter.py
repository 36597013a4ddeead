"""Rules about a LoRA adapter's tensor names, and the tokens that it adds to its base model."""

import re
import shlex
from collections.abc import Iterator

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.opening import has_tokenizer_files
from tokspec.files.safetensors import read_tensors
from tokspec.files.targets import Target
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import ADAPTER_CONFIG, ModelFiles
from tokspec.validation.base_changes import compare_with_base_ids
from tokspec.validation.base_model import get_adapter_key_pointer, get_base_address
from tokspec.validation.outcomes import get_primary_outcome
from tokspec.validation.rule import Context, Diagnostic, Rule, Severity, Unchecked, format_total
from tokspec.validation.rules.model import rows
from tokspec.validation.rules.model.adapter_layers import (
    TENSOR_PREFIX,
    AdapterLayers,
    read_adapter_layers,
)
from tokspec.validation.rules.model.base import check_rows_without_tokens

BASE_NOT_READ = Rule(
    "base-not-read",
    """The base model of a LoRA directory was not read, so the adapter was checked alone.

    The stop ids, the embedding and the original token ids are the base model's. tokspec fetches
    nothing that a config names unless you ask, and never follows a path in one.

    Pass `--base auto`, or set `base = "auto"`, to fetch the base model that each adapter names. For
    a local base model, pass `--base DIRECTORY`.""",
    Severity.WARNING,
)
ADAPTER_ROW_NOT_SAVED = Rule(
    "adapter-row-not-saved",
    """A LoRA directory adds a token for which neither the base model nor the adapter has a row.

    Whoever loads the adapter has to resize the embedding, and gets new random rows each time. It
    is an error if ordinary text, a role or the chat template gives the token.

    Save the adapter with `save_embedding_layers=True`, or list the embedding and the output layer
    in `modules_to_save` and train again.""",
    Severity.WARNING,
)
ADAPTER_ROW_NOT_TRAINED = Rule(
    "adapter-row-not-trained",
    """A LoRA directory adds a token whose embedding or output row its adapter does not train.

    The row keeps the value that it started with, so the model cannot tell the token from other new
    ones, and does not learn to generate it. A pad token needs no training. If the base model ties
    the two layers, a trained copy of one of them is no longer tied to the other.

    List the embedding and the output layer in `modules_to_save`, or the tokens' ids in
    `trainable_token_indices`, and train again.""",
    Severity.WARNING,
)
ADAPTER_TENSOR_NOT_LOADED = Rule(
    "adapter-tensor-not-loaded",
    """A LoRA tensor has a name that `PeftModel.from_pretrained` does not look for.

    PEFT expects each name to start with `base_model.model.`. It only warns of the others, and
    leaves those layers as in the base model. The file was written from the state dict of a wrapped
    or compiled model, or by a training framework with its own names.

    Save the adapter with `PeftModel.save_pretrained`, or rename the tensors.""",
    Severity.WARNING,
)
_MISNAMED_TENSOR = re.compile(rf"(?!{re.escape(TENSOR_PREFIX)}).*\.lora_(?:embedding_)?[AB]\b")


def check_adapter_tensor_not_loaded(target: Target) -> Iterator[Diagnostic]:
    """Report the LoRA tensors of the adapter `target` whose names lack PEFT's prefix."""
    if (ModelFiles(target).get_json_object(ADAPTER_CONFIG) or {}).get("peft_type") != "LORA":
        return
    try:
        tensors = read_tensors(target, "adapter_model", _MISNAMED_TENSOR.match) or []
    except IncompleteCheckError:
        raise
    except TokspecError:  # the weights were not downloaded
        return
    for tensor in tensors[:1]:
        yield Diagnostic(
            ADAPTER_TENSOR_NOT_LOADED,
            tensor.file,
            None,
            f"PeftModel does not load {quote_text(tensor.name, 120)}, so that layer stays as in "
            f"the base model{format_total(len(tensors), 'tensor')}",
            "save the adapter with PeftModel.save_pretrained, or rename the tensors, as in "
            + quote_text(TENSOR_PREFIX + tensor.name.split(TENSOR_PREFIX, 1)[-1], 120),
            count=len(tensors),
        )


def check_adapter(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report an unread base, and tokens that an adapter adds without saving or training rows."""
    target, base = context.target, context.target.base
    if base is None:
        yield _report_base_not_read(target)
        return
    added = {}
    if has_tokenizer_files(target.names):
        if (ids := compare_with_base_ids(target, base)) is None:
            return
        new_tokens = ids.tuned_ids.keys() - ids.base_ids.keys() if ids.summary.added else ()
        added = {t: ids.tuned_ids[t] for t in sorted(new_tokens, key=ids.tuned_ids.__getitem__)}
    try:
        layers = read_adapter_layers(target, rows.get_token_tensors(base))
        base_row_count = _count_base_rows(base)
    except IncompleteCheckError:
        raise
    except TokspecError as error:
        yield Unchecked(ADAPTER_CONFIG, f"the adapter's embedding rows were not checked: {error}")
        return
    row_count = max(base_row_count, layers.embedding.saved_row_count)
    if not added:
        location = Location(ADAPTER_CONFIG, get_adapter_key_pointer(target) or "")
        yield from check_rows_without_tokens(location, row_count, base_row_count, base)
        return
    outcome = get_primary_outcome(context)
    if unsaved := {
        token: token_id
        for token, token_id in added.items()
        if token_id >= row_count and token_id not in layers.embedding.trained_ids
    }:
        yield _report_adapter_row_not_saved(outcome, unsaved, row_count)
    else:
        yield from _check_adapter_row_not_trained(outcome, added, layers)


def _report_base_not_read(target: Target) -> Diagnostic:
    address = get_base_address(target)
    if target.base_error:
        reason, help = f": {target.base_error}", "pass --base with a copy of the base model"
    elif address:
        reason, help = "", f"pass --base auto, which fetches {shlex.quote(address)}"
    else:
        reason, help = ": the adapter names no hub repository", "pass --base DIRECTORY"
    return Diagnostic(
        BASE_NOT_READ,
        ADAPTER_CONFIG,
        get_adapter_key_pointer(target),
        f"token ids, stop ids and rows were not checked against the base model{reason}",
        help,
    )


def _count_base_rows(base: Target) -> int:
    """Return the base model's embedding row count, from `vocab_size` or else from its weights."""
    config = ModelFiles(base).model_config
    if config and config.vocab_size:
        return config.vocab_size.value
    return rows.count_rows(rows.read_layers(base).embedding)


def _report_adapter_row_not_saved(
    outcome: LoadOutcome, out_of_range: dict[str, int], row_count: int
) -> Diagnostic:
    uses = rows.describe_token_uses(outcome, out_of_range)
    token = next(iter(uses or out_of_range))
    return Diagnostic(
        ADAPTER_ROW_NOT_SAVED,
        ADAPTER_CONFIG,
        get_adapter_key_pointer(outcome.model_files.target, "modules_to_save"),
        f"the added token {quote_text(token)} has id {out_of_range[token]}, "
        "but the embedding rows of the base model "
        f"and the adapter end at id {row_count - 1}{format_total(len(out_of_range), 'token')}",
        "list the embedding and the output layer in modules_to_save, and train again",
        count=len(out_of_range),
        severity=Severity.ERROR if uses else None,
    )


def _check_adapter_row_not_trained(
    outcome: LoadOutcome, added: dict[str, int], layers: AdapterLayers
) -> Iterator[Diagnostic]:
    """Report the first of the embedding and the output layer with an untrained row in `added`."""
    pad = outcome.get_role_id("pad_token")
    if all(role == "pad_token" or outcome.get_role_id(role) != pad for role in outcome.roles):
        added = {token: token_id for token, token_id in added.items() if token_id != pad}
    for name, layer in (("embedding", layers.embedding), ("output layer", layers.output)):
        if layer is None or layer.trains_all_rows:
            continue
        if untrained := [token for token in added if added[token] not in layer.trained_ids]:
            yield Diagnostic(
                ADAPTER_ROW_NOT_TRAINED,
                ADAPTER_CONFIG,
                get_adapter_key_pointer(outcome.model_files.target, "modules_to_save"),
                f"the adapter does not train the {name}'s row for the added token "
                f"{quote_text(untrained[0])}{format_total(len(untrained), 'token')}",
                "list both the embedding and the output layer in modules_to_save, and train again",
                count=len(untrained),
            )
            return
