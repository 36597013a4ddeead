"""Rules about a tokenizer's model: the weights, a LoRA adapter, the base model and modules."""

from collections.abc import Iterator

from tokspec.validation.base_model import is_adapter
from tokspec.validation.rule import Check, Context, Diagnostic, Unchecked
from tokspec.validation.rules.model.sentence_modules import check_module_config_missing
from tokspec.validation.rules.model.weights import check_weights
from tokspec.validation.rules.resource_limits import require_completion


def check_against_base(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Compare the target with its base model, if one was read."""
    if context.target.base:
        from tokspec.validation.rules.model import base

        with require_completion(context):
            yield from base.check_base(context, context.target.base)


def check_adapter(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Check the tensor names and the rows of new tokens, if the target is a LoRA adapter."""
    if is_adapter(context.target):
        from tokspec.validation.rules.model import adapter

        yield from adapter.check_adapter_tensor_not_loaded(context.target)
        yield from adapter.check_adapter(context)


CHECKS: tuple[Check, ...] = (
    check_weights,
    check_against_base,
    check_adapter,
    check_module_config_missing,
)
