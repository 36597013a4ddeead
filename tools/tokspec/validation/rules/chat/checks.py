"""Run every check on one chat template, from a directory or any other target."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from tokspec.files.cache import cached_across_targets
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.validation.rule import Context, Diagnostic, Verdict
from tokspec.validation.rules.chat import (
    content,
    equivalence,
    losses,
    masks,
    prompts,
    rendering,
    special_tokens,
    stops,
    tokens,
)
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.renders import ChatFilter, RenderedTemplate, render_template
from tokspec.validation.rules.resource_limits import require_completion

_RENDER_CHECKS = (
    losses.check_losses,
    losses.check_repeats,
    equivalence.check_equivalence,
    content.check_template_literal_placeholder,
    content.check_template_prints_python_value,
)
_MODEL_CHECKS = (
    rendering.check_template_raises,
    prompts.check_growth,
    special_tokens.check_bos,
    special_tokens.check_eos,
    stops.check_stop_tokens,
    masks.check_assistant_mask,
    content.check_template_role_unset,
    tokens.check_markers,
    tokens.check_template_text_lost,
)


def check_template(
    context: Context,
    template: ChatTemplate,
    readers_by_model: Mapping[ChatModel, Sequence[str]],
    is_selected: ChatFilter,
) -> Iterator[Diagnostic]:
    """Yield the diagnostics for `template`. They name their readers, but change no verdict.

    `is_selected` returns whether a request is rendered with this template, of several.
    """
    for model, rendered in render_template(template, list(readers_by_model), is_selected).items():
        fatal = rendering.find_fatal_error(rendered, model)
        for diagnostic in [fatal] if fatal else _run_checks(context, rendered, model):
            yield replace(diagnostic, effects=dict.fromkeys(readers_by_model[model], Verdict.OK))


def _run_checks(
    context: Context, rendered: RenderedTemplate, model: ChatModel
) -> Iterator[Diagnostic]:
    yield from _run_render_checks(rendered)
    for check in _MODEL_CHECKS:
        with require_completion(context):
            yield from check(rendered, model)


@cached_across_targets
def _run_render_checks(rendered: RenderedTemplate) -> list[Diagnostic]:
    """Return the diagnostics that depend on the rendered texts alone, and on no tokenizer."""
    return [diagnostic for check in _RENDER_CHECKS for diagnostic in check(rendered)]


def is_runaway(diagnostic: Diagnostic) -> bool:
    """Return whether `diagnostic` reports a template that exceeded a resource limit."""
    return diagnostic.rule is rendering.TEMPLATE_RUNS_AWAY
