"""Read which embedding and output rows a PEFT adapter saves and trains, from its tensor names."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from tokspec.errors import TokspecError
from tokspec.files.safetensors import TensorHeader, read_tensors
from tokspec.files.targets import Target
from tokspec.readers.transformers.architectures import TokenTensors
from tokspec.tokenizer.model_files import ADAPTER_CONFIG, ModelFiles
from tokspec.validation.rules.model.rows import count_rows, is_matrix

TENSOR_PREFIX = "base_model.model."
# The patterns match the part of a tensor's name after its module's.
_FROZEN_COPY = re.compile(r"(?:token_adapter\.)?(?:base_layer\.|original_module\.)?(?:weight|bias)")
_WHOLE_MATRIX = re.compile(
    r"(?:(?:token_adapter|base_layer|original_module|modules_to_save)\.)*weight"
)
_TRAINED_ROWS = re.compile(r"(?:token_adapter\.)?trainable_tokens_delta")
_GENERATING_TASKS = (None, "CAUSAL_LM", "SEQ_2_SEQ_LM")


class AdapterLayer(Struct, frozen=True):
    saved_row_count: int  # 0 unless the adapter has the whole matrix
    trains_all_rows: bool
    trained_ids: frozenset[int]  # rows that are trained and saved individually


class AdapterLayers(Struct, frozen=True):
    embedding: AdapterLayer
    output: AdapterLayer | None  # None if the model generates no tokens


def read_adapter_layers(target: Target, names: TokenTensors) -> AdapterLayers:
    """Return what the adapter `target` does with the layers `names` of its base model.

    Raise `TokspecError` if it has no safetensors weights.
    """
    config = ModelFiles(target).get_json_object(ADAPTER_CONFIG) or {}
    prefixes = tuple(name.removesuffix("weight") for name in names.embedding | names.output)
    tensors = read_tensors(
        target, "adapter_model", lambda name: name.removeprefix(TENSOR_PREFIX).startswith(prefixes)
    )
    if tensors is None:
        raise TokspecError("there is no adapter_model.safetensors")
    embedding = _read_layer(tensors, names.embedding, config)
    if not names.output or config.get("task_type") not in _GENERATING_TASKS:
        return AdapterLayers(embedding, None)
    output = _read_layer(tensors, names.output, config)
    if not names.is_tied:
        return AdapterLayers(embedding, output)
    # PEFT keeps single rows tied, but a trained copy or a LoRA only with `ensure_weight_tying`.
    trains_both = config.get("ensure_weight_tying") is True and (
        embedding.trains_all_rows or output.trains_all_rows
    )
    trained_ids = embedding.trained_ids | output.trained_ids
    return AdapterLayers(
        *(
            AdapterLayer(layer.saved_row_count, layer.trains_all_rows or trains_both, trained_ids)
            for layer in (embedding, output)
        )
    )


def _read_layer(
    tensors: list[TensorHeader], weight_names: frozenset[str], config: Mapping[str, Any]
) -> AdapterLayer:
    """Return what `tensors` show of the layer whose weight has one of `weight_names`."""
    row_count, trains_all_rows, trained_ids = 0, False, set[int]()
    for module in (name.removesuffix(".weight") for name in weight_names):
        for tensor in tensors:
            name = tensor.name.removeprefix(TENSOR_PREFIX)
            if (suffix := name.removeprefix(f"{module}.")) == name:
                continue
            if _WHOLE_MATRIX.fullmatch(suffix) and is_matrix(tensor):
                row_count = max(row_count, count_rows(tensor))
            if _TRAINED_ROWS.fullmatch(suffix):
                trained_ids |= _get_listed_ids(config, module)
            # A trained copy is saved under the same name as a frozen one.
            elif not _FROZEN_COPY.fullmatch(suffix) or _is_module_to_save(config, module):
                trains_all_rows = True
    return AdapterLayer(row_count, trains_all_rows, frozenset(trained_ids))


def _is_module_to_save(config: Mapping[str, Any], module: str) -> bool:
    names = config.get("modules_to_save")
    return isinstance(names, list) and module.endswith(tuple(map(str, names)))


def _get_listed_ids(config: Mapping[str, Any], module: str) -> set[int]:
    """Return the ids that `config` lists for `module`, which has individually trained rows."""
    indices = config.get("trainable_token_indices") or config.get("token_indices")
    by_suffix = indices if isinstance(indices, dict) else {"": indices}
    lists = (ids for suffix, ids in by_suffix.items() if module.endswith(suffix))
    return {n for ids in lists if isinstance(ids, list) for n in ids if isinstance(n, int)}
