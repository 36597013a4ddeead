"""Render the generated requests with a template, as input for the chat rules."""

import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from tokspec.comparison.chats import ChatSample, TemplateFeatures, to_content_parts
from tokspec.engines.requests import Chat
from tokspec.files.cache import cached_across_targets
from tokspec.readers.templates.host import TemplateHost
from tokspec.readers.templates.sandbox import Condition, Render, TemplateRun, render_chats
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.validation.rule import Diagnostic, Rule
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.conversations import CONVERSATIONS, SIMPLE_CHAT
from tokspec.validation.rules.chat.markers import find_markers
from tokspec.validation.rules.chat.messages import QUESTION_TEXT, THINK_END
from tokspec.validation.rules.chat.probes import PROBES, Probe

# Placeholder for an unset role token, to detect whether the template prints it.
UNSET_PLACEHOLDER = "\0unset:{}\0"
OPTIONAL_ROLES = ("bos_token", "eos_token")
_DEFAULT_ROLE_TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}
_UNSET_ROLES = {role: UNSET_PLACEHOLDER.format(role) for role in OPTIONAL_ROLES}
# A template reads these as variables. A message's key of the same name is another construct.
_VARIABLE_NAMES = {"tools", "enable_thinking"}

Conversation = Sequence[ChatSample]  # each turn extends the one before it
ChatFilter = Callable[[Chat], bool]


class _RenderSettings(NamedTuple):
    """All that a render takes from a `ChatModel`. Fine-tunes of one model have equal settings."""

    host: TemplateHost
    tokens: dict[str, Any]  # the special tokens that the template names
    takes_images: bool


class _RenderPlan(NamedTuple):
    """A template with its requests. It compares by value, so it is a cache key."""

    template: ChatTemplate
    settings: Sequence[_RenderSettings]
    probes: Sequence[Probe]
    conversations: Sequence[Conversation]


@dataclass(frozen=True, eq=False)
class RenderedTemplate:
    """The renders of a template, with the requests that it may get. Targets share instances."""

    template: ChatTemplate
    run: TemplateRun
    renders: Mapping[bytes, Render] = field(default_factory=dict)  # by serialized request
    probes: Sequence[Probe] = ()
    conversations: Sequence[Conversation] = ()
    with_unset_roles: str = ""

    def get_render(self, chat: Chat) -> Render:
        """Return the render of `chat`. It has no text and no error if `chat` was not rendered."""
        return self.renders.get(msgspec.json.encode(chat), Render())

    def get_text(self, chat: Chat) -> str:
        """Return the text of `chat`, or an empty string if it has none."""
        return self.get_render(chat).text or ""

    def get_plain_text(self, turn_count: int) -> str:
        """Return the text of the finished plain chat of `turn_count` turns, or an empty string."""
        turns = next((c for c in self.conversations if c[0].name == SIMPLE_CHAT.name), None)
        return self.get_text(turns[turn_count - 1].full_request) if turns else ""

    @functools.cached_property
    def probe_renders(self) -> list[tuple[Probe, Render]]:
        """Each probe with its render, without those that only vary an encoding."""
        return [(p, self.get_render(p.chat)) for p in self.probes if p.equivalent is None]

    def iter_texts(self) -> Iterator[tuple[Probe, str]]:
        """Yield each of `probe_renders` that did not raise, with its text."""
        return ((p, render.text) for p, render in self.probe_renders if render.text is not None)

    def iter_turns(self) -> Iterator[ChatSample]:
        """Yield every turn of every conversation."""
        return (turn for turns in self.conversations for turn in turns)

    def find_reading_line(self, *names: str) -> int | None:
        """Return the first line that reads the first of `names` that the template reads."""
        outline = self.run.outline
        lines = (
            (outline.variables if name in _VARIABLE_NAMES else outline.keys).get(name)
            for name in names
        )
        return next(filter(None, lines), None)

    def find_text_line(self, text: str) -> int | None:
        """Return the first line of the template's source that contains `text`."""
        before, match, _ = self.template.source.partition(text)
        return before.count("\n") + 1 if match else None

    def create_diagnostic(
        self,
        rule: Rule,
        message: str,
        help: str,
        chat: Chat | None = None,
        *,
        line: int | None = None,
        **details: Any,
    ) -> Diagnostic:
        """Return a diagnostic at `line` of the template. `chat` is the default counterexample."""
        location = self.template.location
        details.setdefault("counterexample", chat)
        if not location.pointer:
            return Diagnostic(rule, location.file, None, message, help, line=line, **details)
        if line and "\n" in self.template.source:
            message += f" (line {line} of the template)"
        return Diagnostic(rule, location.file, location.pointer, message, help, **details)


def render_template(
    template: ChatTemplate, models: Sequence[ChatModel], is_selected: ChatFilter
) -> dict[ChatModel, RenderedTemplate]:
    """Render the requests that pass `is_selected` for each of `models`."""
    estimate = TemplateFeatures.estimate_from_source(template.source)
    features = replace(
        estimate,
        keys={*estimate.keys, *([THINK_END] if THINK_END in template.source else [])},
        images=any(model.takes_images for model in models),
    )
    probes = [p for p in PROBES if p.is_applicable(features) and is_selected(p.chat)]
    conversations = [
        turns
        for turns in CONVERSATIONS
        if turns[0].is_applicable(features) and is_selected(turns[0].full_request)
    ]
    # Hosts with the same globals share a subprocess.
    models_by_globals: dict[tuple[str, ...], list[ChatModel]] = {}
    for model in models:
        replaced_globals = model.host.get_replaced_globals(template.source)
        models_by_globals.setdefault(replaced_globals, []).append(model)
    results: dict[ChatModel, RenderedTemplate] = {}
    for replaced_globals, group in models_by_globals.items():
        settings = [
            _RenderSettings(model.host, _select_tokens(template, model), model.takes_images)
            for model in group
        ]
        plan = _RenderPlan(template, settings, probes, conversations)
        results |= zip(group, _render_plan(plan, replaced_globals), strict=True)
    return {model: results[model] for model in models}


@cached_across_targets
def _render_plan(plan: _RenderPlan, replaced_globals: Sequence[str]) -> list[RenderedTemplate]:
    """Render `plan` in the form of content that its template takes: a string, or parts."""
    results = _render_requests(plan, replaced_globals)
    question = SIMPLE_CHAT.prompt_request
    first = results[0]
    if (
        first.renders
        and not _contains_question(first.get_text(question))
        and _contains_question(first.get_text(_to_parts_chat(question)))
    ):
        # A template for images and text may take content only as a list of parts.
        in_parts = plan._replace(
            probes=list(map(_to_parts_probe, plan.probes)),
            conversations=[[t.to_content_parts() for t in turns] for turns in plan.conversations],
        )
        return _render_requests(in_parts, replaced_globals)
    return results


def _contains_question(text: str) -> bool:
    """Return whether `text` has the user's message as text, not as a repr of its parts."""
    return QUESTION_TEXT.lower() in text.lower() and "'text'" not in text


def _to_parts_chat(chat: Chat) -> Chat:
    return replace(chat, messages=list(map(to_content_parts, chat.messages)))


def _to_parts_probe(probe: Probe) -> Probe:
    """Return `probe` for a template whose canonical content is a list of parts."""
    chat, equivalent = _to_parts_chat(probe.chat), probe.equivalent
    if equivalent and chat == _to_parts_chat(equivalent[1]):
        name = "content as a string"
        return replace(probe, name=name, chat=equivalent[1], equivalent=(equivalent[0], chat))
    return replace(
        probe,
        chat=chat,
        contrast=probe.contrast and (probe.contrast[0], _to_parts_chat(probe.contrast[1])),
        equivalent=equivalent and (equivalent[0], _to_parts_chat(equivalent[1])),
        combined=probe.combined and _to_parts_chat(probe.combined),
    )


def _iter_requests(
    probes: Sequence[Probe], conversations: Sequence[Conversation]
) -> Iterator[tuple[Chat, Chat | None]]:
    """Yield each request, with the earlier request that must lose a marker for it to be needed."""
    yield SIMPLE_CHAT.prompt_request, None
    yield _to_parts_chat(SIMPLE_CHAT.prompt_request), None
    for turns in conversations:
        yield from ((turn.request_without_answer, None) for turn in turns)
    for probe in probes:
        yield from ((pair[1], None) for pair in (probe.contrast, probe.equivalent) if pair)
        if probe.combined:
            yield probe.combined, None
        yield probe.chat, probe.combined


def _render_requests(plan: _RenderPlan, replaced_globals: Sequence[str]) -> list[RenderedTemplate]:
    """Render `plan` for each of its settings. Keep the requests that its template has code for."""
    template, all_settings, probes, conversations = plan
    requests = {
        msgspec.json.encode(chat): (chat, combined)
        for chat, combined in _iter_requests(probes, conversations)
    }
    # Releases that give the template equal variables share a render.
    indexes_by_job: dict[bytes, int] = {}
    conditions: dict[int, Condition] = {}

    def add_job(host: TemplateHost, chat: Chat, tokens: Mapping[str, object]) -> int:
        """Return the index of the job that renders `chat` with the special `tokens`."""
        variables = host.build_variables(
            chat.messages, chat.tools, chat.add_generation_prompt, {**tokens, **chat.variables}
        )
        return indexes_by_job.setdefault(json.dumps(variables).encode(), len(indexes_by_job))

    job_indexes = []
    for host, tokens, _ in all_settings:
        indexes: dict[bytes, int] = {}
        for key, (chat, combined) in requests.items():
            indexes[key] = add_job(host, chat, tokens)
            if combined:
                markers = tuple(find_markers(chat.tools))
                conditions[indexes[key]] = indexes[msgspec.json.encode(combined)], markers
        finished = conversations[0][0] if conversations else SIMPLE_CHAT
        job_indexes.append((indexes, add_job(host, finished.full_request, _UNSET_ROLES | tokens)))
    chats = list(map(json.loads, indexes_by_job))
    run = render_chats(template.source, chats, conditions, replaced_globals=replaced_globals)
    if not run.renders:
        return [RenderedTemplate(template, run)] * len(all_settings)
    outline, results = run.outline, []
    takes_parts = outline.loops_over_content and "text" in outline.keys
    for settings, (indexes, unset_index) in zip(all_settings, job_indexes, strict=True):
        features = TemplateFeatures(
            outline.variables.keys(), outline.keys.keys(), takes_parts, settings.takes_images
        )
        results.append(
            RenderedTemplate(
                template,
                run,
                {key: run.renders[index] for key, index in indexes.items()},
                [probe for probe in probes if probe.is_applicable(features)],
                [turns for turns in conversations if turns[0].is_applicable(features)],
                run.renders[unset_index].text or "",
            )
        )
    return results


def _select_tokens(template: ChatTemplate, model: ChatModel) -> dict[str, Any]:
    """Return the special tokens of `model` that `template` names."""
    variables = (
        model.variables if model.knows_roles else {**_DEFAULT_ROLE_TOKENS, **model.variables}
    )
    return {name: variables[name] for name in sorted(variables) if name in template.source}
