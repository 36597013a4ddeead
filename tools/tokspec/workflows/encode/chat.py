"""Render a chat with a directory's template, and list its tokens."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tokspec.engines.requests import Chat, Messages
from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.cache import cache_scope
from tokspec.files.corpus.streams import translate_read_errors
from tokspec.files.opening import open_target
from tokspec.formatting import escape_text, format_count, quote_text
from tokspec.readers import registry
from tokspec.readers.families import resolve_modeled_reader
from tokspec.readers.templates.sandbox import Render, render_chats
from tokspec.readers.transformers import LoadFailure, LoadOutcome, select_best_outcome
from tokspec.reference import Tokenizer
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.tokenizer.model_files import ModelFiles

_CHAT_KEYS = ("messages", "tools", "add_generation_prompt")


class ChatRenderError(Exception):
    """The template fails on the chat."""


def iter_chat_lines(target: str, path: Path, reader: str | None) -> Iterator[str]:
    """Render the chat in `path` with the template of `target`, and yield its text and tokens."""
    chat, outcome = read_chat(path), _load_outcome(target, reader)
    template = _select_template(outcome, chat)
    render = _render_chat(template, outcome, chat)
    assert outcome.tokenizer is not None
    assert render.text is not None
    tokenizer = Tokenizer(outcome.tokenizer)
    encoding = tokenizer.tokenize(render.text)
    token_kinds = {
        outcome.added_ids[token.content]: "special" if token.special else "added"
        for token in outcome.tokenizer.added_tokens
    }
    yield f"as {outcome.reader} renders {escape_text(template.location.file)}"
    yield f"text  {quote_text(render.text, None)}"
    yield ""
    yield f"{'#':>5} {'id':>7}  {'':<7} {'':<7} token"
    trained_count = 0
    for index, token_id in enumerate(encoding.ids):
        start, end = encoding.offsets[index]
        is_trained = any(start < last and end > first for first, last in render.generation_spans)
        trained_count += is_trained
        marks = f"{token_kinds.get(token_id, ''):<7} {'trained' if is_trained else '':<7}"
        yield f"{index:>5} {token_id:>7}  {marks} {quote_text(encoding.tokens[index], None)}"
    yield ""
    yield f"{format_count(len(encoding.ids), 'token')}, " + (
        f"{trained_count:,} trained" if render.generation_spans else "none in a generation block"
    )


def read_chat(path: Path) -> Chat:
    """Read a JSON list of messages, or an object with `messages` and other template arguments."""
    try:
        with translate_read_errors(str(path)):
            text = path.read_text(encoding="utf-8-sig")
        document = msgspec.json.decode(text, type=Messages | dict[str, Any])
        fields = document if isinstance(document, dict) else {"messages": document}
        chat_fields = {key: fields.pop(key) for key in _CHAT_KEYS if key in fields}
        # Server requests nest the template's variables under this key.
        variables = msgspec.convert(fields.pop("chat_template_kwargs", {}), dict[str, Any])
        chat = msgspec.convert({**chat_fields, "variables": fields | variables}, Chat)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise TokspecError(
            f'{path} must contain a JSON list of messages, or an object with "messages" ({error})'
        ) from None
    if not chat.messages:
        raise TokspecError(f"{path} contains no messages")
    return chat


@cache_scope()
def _load_outcome(target: str, reader: str | None) -> LoadOutcome:
    """Return the predicted load of `target` in the transformers release `reader`.

    Without `reader`, a default release is selected. Raises TokspecError if no tokenizer results.
    """
    readers = [resolve_modeled_reader(reader)] if reader else registry.TRANSFORMERS[::-1]
    if readers[0] not in registry.RECORDED_TRANSFORMERS:
        raise TokspecError(f"{reader} cannot render chats: pass a transformers release to --reader")
    outcome = select_best_outcome(ModelFiles(open_target(target)), readers)
    if outcome.tokenizer is None:
        state = (
            "fails to load in" if isinstance(outcome, LoadFailure) else "has unknown token ids in"
        )
        raise TokspecError(f"{target} {state} {outcome.reader}\nRun `tokspec validate` for details")
    return outcome


def _select_template(outcome: LoadOutcome, chat: Chat) -> ChatTemplate:
    """Return the template that `chat` names, else `tool_use` if it applies, else `default`."""
    by_name = {template.name: template for template in outcome.chat_templates}
    default_name = "tool_use" if chat.tools is not None and "tool_use" in by_name else "default"
    name = str(chat.variables.get("chat_template", default_name))
    if name not in by_name:
        available = (
            f"Available: {', '.join(map(quote_text, by_name))}"
            if by_name
            else "The model has no chat template"
        )
        raise TokspecError(
            f"{outcome.reader} finds no chat template named {quote_text(name)}. {available}"
        )
    return by_name[name]


def _render_chat(template: ChatTemplate, outcome: LoadOutcome, chat: Chat) -> Render:
    """Render `chat` with `template` in the sandbox. Raises ChatRenderError if it fails."""
    host, extra_variables = outcome.template_host, {**outcome.template_variables, **chat.variables}
    variables = host.build_variables(
        chat.messages, chat.tools, chat.add_generation_prompt, extra_variables
    )
    replaced_globals = host.get_replaced_globals(template.source)
    run = render_chats(template.source, [variables], replaced_globals=replaced_globals)
    if run.exceeded:
        raise IncompleteCheckError(
            f"the chat template exceeded the {run.exceeded} limit on this chat"
        )
    if unsupported := host.find_unsupported_feature(run.outline):
        raise ChatRenderError(f"{outcome.reader} does not support the template's {unsupported}")
    if error := run.compile_error or run.renders[0].error:
        raise ChatRenderError(
            escape_text(error.message) + (f" (line {error.line})" if error.line else "")
        )
    if any("\ud800" <= char <= "\udfff" for char in run.renders[0].text or ""):
        raise ChatRenderError("the rendered text is not valid Unicode")
    return run.renders[0]
