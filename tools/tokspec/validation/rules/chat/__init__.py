"""Rules about chat templates."""

import functools
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from tokspec.engines.requests import Chat
from tokspec.errors import IncompleteCheckError
from tokspec.files.targets import SingleFile
from tokspec.readers.transformers import LoadFailure, LoadOutcome
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.validation.outcomes import attribute_to_readers, group_readers_by_outcome
from tokspec.validation.rule import Check, Context, Diagnostic, Unchecked, Verdict
from tokspec.validation.rules.chat import selection
from tokspec.validation.rules.chat.chat_model import build_chat_model

# Each template needs a subprocess. Real models have at most three.
MAX_TEMPLATES = 8


def check_templates(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Run all chat rules on the target's templates. Raise if there are over `MAX_TEMPLATES`."""
    model_files, outcomes = ModelFiles(context.target), _get_rendering_outcomes(context)
    yield from selection.check_selection(model_files)
    for outcome, readers in outcomes.items():
        for check in (selection.check_template_missing, selection.check_processor_template):
            selected = (replace(diagnostic, effect=Verdict.OK) for diagnostic in check(outcome))
            yield from attribute_to_readers(readers, selected)
    outcomes_by_template = _group_outcomes_by_template(model_files, outcomes)
    templates = sorted(outcomes_by_template, key=lambda template: template.name != "default")
    models = {outcome: build_chat_model(outcome) for outcome in outcomes} if templates else {}
    for template in templates[:MAX_TEMPLATES]:
        # Imported here, so that a directory without a template does not import the reference.
        from tokspec.validation.rules.chat.checks import check_template, is_runaway

        readers_by_model = {
            models[outcome]: outcomes[outcome] for outcome in outcomes_by_template[template]
        }
        is_selected = functools.partial(_is_selected, template, outcomes_by_template[template][0])
        diagnostics = list(check_template(context, template, readers_by_model, is_selected))
        yield from diagnostics
        if any(map(is_runaway, diagnostics)):
            return
    if len(templates) > MAX_TEMPLATES:
        raise IncompleteCheckError(
            f"only {MAX_TEMPLATES} of the {len(templates):,} chat templates were checked"
        )


def _get_rendering_outcomes(context: Context) -> dict[LoadOutcome, list[str]]:
    """Return the readers by outcome, without load failures unless every load fails."""
    outcomes = group_readers_by_outcome(context)
    return {
        outcome: outcomes[outcome] for outcome in outcomes if not isinstance(outcome, LoadFailure)
    } or outcomes


def _group_outcomes_by_template(
    model_files: ModelFiles, outcomes: Mapping[LoadOutcome, object]
) -> dict[ChatTemplate, list[LoadOutcome]]:
    """Map each chat template, including the processor's, to the load outcomes that use it."""
    outcomes_by_template: dict[ChatTemplate, list[LoadOutcome]] = {}
    for outcome in outcomes:
        is_single_file = isinstance(model_files.target, SingleFile)
        templates = model_files.chat_templates if is_single_file else outcome.chat_templates
        processor_template = outcome.processor_template
        if processor_template and all(processor_template.source != t.source for t in templates):
            templates = (*templates, processor_template)
        for template in templates:
            outcomes_by_template.setdefault(template, []).append(outcome)
    return outcomes_by_template


def _is_selected(template: ChatTemplate, outcome: LoadOutcome, chat: Chat) -> bool:
    """Return whether transformers renders `chat` with `template` by default."""
    has_tool_use = any(other.name == "tool_use" for other in outcome.model_files.chat_templates)
    if template.name != ("tool_use" if chat.tools is not None and has_tool_use else "default"):
        return False
    content = chat.messages[0]["content"]
    if isinstance(content, list) and any(part["type"] == "image" for part in content):
        return (outcome.processor_template or template).source == template.source
    return True


CHECKS: tuple[Check, ...] = (check_templates,)
