"""Build each text architecture of transformers on the meta device, and describe its tensors.

Runs in an environment with torch. The argument is a directory that receives one JSON file for each
modeling module. A module that already has a file is skipped.
"""

import contextlib
import importlib
import inspect
import json
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import revert_weight_conversion

TOKEN_IDS = [5, 7, 3]
ID_PARAMETERS = ("input_ids", "decoder_input_ids")
LAYER_COUNT_KEY = re.compile(r"(?:\w+_)?(?:num_hidden_layers|n_layers?|layers|depth)")
# Vocabulary sizes are moved this far apart, so that equal defaults do not look like one setting.
SIZE_STEP = 64
MAX_EXTRA_ROWS = 16  # some embeddings have a few rows more than the vocabulary size
# Values for keys that some default configs leave None, although the model needs them.
REQUIRED_VALUES = {
    "head_dim": 64,
    "layer_types": ["full_attention"],
    "n_routed_experts": 2,
    "n_shared_experts": 1,
    "num_key_value_heads": 1,
    "vocab_size": 1000,
    "vocabulary_map": {},
}


class EmbeddingFound(BaseException):
    """Ends a forward pass. Its argument is the module that received the token ids."""


def iter_configs(config: Any) -> Iterator[Any]:
    yield config
    for value in vars(config).values():
        if isinstance(value, transformers.PreTrainedConfig):
            yield from iter_configs(value)


def build_model(model_class: Any, max_layers: int, completes_config: bool) -> Any:
    """Return `model_class` with its default config, but distinct vocabulary sizes."""
    config = model_class.config_class()
    sizes: dict[tuple[str, int], int] = {}
    for part in iter_configs(config):
        for key, value in list(vars(part).items()):
            if value is None and key in REQUIRED_VALUES and completes_config:
                setattr(part, key, REQUIRED_VALUES[key])
            elif type(value) is int and key.endswith("vocab_size"):
                size = (value or 1) + SIZE_STEP * len(sizes)
                setattr(part, key, sizes.setdefault((key, value), size))
            elif type(value) is int and LAYER_COUNT_KEY.fullmatch(key):
                setattr(part, key, min(value, max_layers))
    with torch.device("meta"):
        return model_class(config).eval()


def find_embedding(model: Any) -> Any:
    """Return the module in which `model` looks up token ids, or None."""

    def stop_at_token_ids(module: Any, arguments: tuple[Any, ...]) -> None:
        if arguments and not arguments[0].is_meta and arguments[0].flatten().tolist() == TOKEN_IDS:
            raise EmbeddingFound(module)

    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.register_forward_pre_hook(stop_at_token_ids)
    for method in filter(None, (getattr(model, "get_text_features", None), model.forward)):
        parameters = inspect.signature(method).parameters
        try:
            method(
                **{name: torch.tensor([TOKEN_IDS]) for name in ID_PARAMETERS if name in parameters}
            )
        except EmbeddingFound as found:
            return found.args[0]
        except Exception:  # it needs an image or a sound first
            continue
    with contextlib.suppress(NotImplementedError, AttributeError):
        module = model.get_input_embeddings()
        size = model.config.get_text_config().vocab_size
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings == size:
            return module
    return None


def list_saved_names(model: Any, tensors: dict[str, Any]) -> list[str]:
    """Return the names of `tensors` in memory, in a new checkpoint and in a converted one."""
    names = list(tensors)
    for conversions in (None, get_model_conversion_mapping(model, add_legacy=False)):
        model._weight_conversions = conversions
        names += revert_weight_conversion(model, dict(tensors))
    model._weight_conversions = None
    return list(dict.fromkeys(names))


def describe_model(model: Any) -> dict[str, Any]:
    """Return the embedding and output layer of `model`, and the matrices that it would save."""
    embedding = find_embedding(model)
    if embedding is None:
        return {"skipped": "no table is indexed by the token ids"}
    if sum(parameter.dim() == 2 for parameter in embedding.parameters()) > 1:
        return {"skipped": "its embedding consists of several tables"}
    state, ties = model.state_dict(keep_vars=True), dict(model.all_tied_weights_keys)

    def get_tensors(module: Any) -> dict[str, Any]:
        return {name: tensor for name, tensor in state.items() if tensor is module.weight}

    output, row_count = None, embedding.num_embeddings
    with contextlib.suppress(NotImplementedError, AttributeError):
        output = model.get_output_embeddings()
    if not isinstance(output, torch.nn.Linear) or not (
        0 <= row_count - output.out_features <= MAX_EXTRA_ROWS
    ):
        output = None
    modules = dict(model.named_modules(remove_duplicate=False))
    outputs = {
        f"{name}.weight": output.weight for name in modules if output and modules[name] is output
    }
    inputs = get_tensors(embedding)
    sources = {ties.get(name, name) for name in inputs}
    inputs |= {name: state[name] for name in state if ties.get(name, name) in sources}
    if revert_weight_conversion(model, inputs).popitem()[1].shape != embedding.weight.shape:
        return {"skipped": "checkpoints store its embedding in several tensors"}
    saved = {name: tensor for name, tensor in state.items() if name not in ties}
    return {
        "model_type": model.config.model_type,
        "prefix": model.base_model_prefix,
        "embedding": list_saved_names(model, {n: inputs[n] for n in inputs if n not in outputs}),
        "output": list_saved_names(model, outputs),
        "is_tied": not inputs.keys().isdisjoint(outputs),
        "embedding_rows": row_count,
        "vocabulary_size": output.out_features if output else row_count,
        "shapes": {
            name: list(tensor.shape)
            for name, tensor in revert_weight_conversion(
                model, {name: tensor for name, tensor in saved.items() if tensor.dim() == 2}
            ).items()
        },
    }


def describe_class(model_class: Any) -> dict[str, Any]:
    """Describe `model_class` with one layer or, if it cannot be built so, with all of them."""
    for max_layers, completes_config in ((1, False), (1, True), (sys.maxsize, False)):
        try:
            return describe_model(build_model(model_class, max_layers, completes_config))
        except Exception as error:
            reason = f"{error!r:.200}"
    return {"skipped": reason}


def describe_module(name: str) -> dict[str, Any]:
    """Describe each public model class of the module `name` that takes token ids."""
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        return {name: {"skipped": f"{error!r:.200}"}}
    return {
        class_name: describe_class(model_class)
        for class_name in getattr(module, "__all__", ())
        if isinstance(model_class := getattr(module, class_name, None), type)
        and issubclass(model_class, transformers.PreTrainedModel)
        and takes_token_ids(model_class)
    }


def takes_token_ids(model_class: Any) -> bool:
    return not inspect.signature(model_class.forward).parameters.keys().isdisjoint(ID_PARAMETERS)


def main() -> None:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    output_directory = Path(sys.argv[1]) / transformers.__version__
    output_directory.mkdir(parents=True, exist_ok=True)
    for path in sorted(Path(transformers.__file__).parent.glob("models/*/modeling_*.py")):
        output_path = output_directory / f"{path.stem}.json"
        if not output_path.exists() and b"input_ids" in path.read_bytes():
            name = f"transformers.models.{path.parent.name}.{path.stem}"
            output_path.write_text(json.dumps(describe_module(name)))


if __name__ == "__main__":
    main()
