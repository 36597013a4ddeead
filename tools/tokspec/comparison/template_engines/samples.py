"""The sample chats as Jinja renders them, each with the features that it reaches."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.chats import QUESTION, TOOL_RESULT, TemplateFeatures, generate_chat_requests
from tokspec.engines.requests import Chat
from tokspec.engines.session import InMemoryDirectory
from tokspec.files.families import TEMPLATE_FILE
from tokspec.readers.templates.host import TemplateHost
from tokspec.readers.templates.sandbox import Limit, render_chats

_CLOCK_FEATURE = "jinja.function.strftime_now"
_DIGIT = re.compile(r"\d")


class SampleRender(Struct, frozen=True):
    chat: Chat
    request: Chat  # for a template engine: `chat` after preprocessing, with every variable
    text: str
    features: tuple[str, ...]

    def matches_text(self, text: str) -> bool:
        """Return whether `text` is Jinja's, ignoring digits if the template prints the time."""
        if _CLOCK_FEATURE in self.features:
            return _DIGIT.sub("0", text) == _DIGIT.sub("0", self.text)
        return text == self.text


def build_sample_chats(*sources: str) -> list[Chat]:
    """Return the default sample chats, and two with values that engines print differently."""
    chats = generate_chat_requests(*sources)
    whitespace_messages = [{"role": "user", "content": f"\u3000{QUESTION}\u3000"}]
    chats.append(Chat(whitespace_messages, add_generation_prompt=True))
    if TOOL_RESULT.is_applicable(TemplateFeatures.estimate_from_source("\n".join(sources))):
        question, turn, *later_turns = TOOL_RESULT.prompt_request.messages
        arguments = {"metric": True, "days": 1.0, "cities": ["Zürich"]}
        function = {"name": "weather", "arguments": arguments}
        turn = {**turn, "tool_calls": [{**turn["tool_calls"][0], "function": function}]}
        chats.append(replace(TOOL_RESULT.prompt_request, messages=[question, turn, *later_turns]))
    return chats


def trace_chats(
    source: str,
    chats: Sequence[Chat],
    host: TemplateHost,
    special_tokens: Mapping[str, object],
    *,
    traced: bool = True,
) -> tuple[list[SampleRender], Limit | None]:
    """Return the renders of the `chats` that Jinja accepts, and the limit that it exceeded."""
    variable_sets = [
        host.build_variables(
            chat.messages,
            chat.tools,
            chat.add_generation_prompt,
            {**special_tokens, **chat.variables},
        )
        for chat in chats
    ]
    replaced_globals = host.get_replaced_globals(source)
    run = render_chats(source, variable_sets, replaced_globals=replaced_globals, traced=traced)
    renders = [
        SampleRender(chat, _to_request(variables), render.text, render.constructs)
        for chat, variables, render in zip(chats, variable_sets, run.renders, strict=False)
        if render.text is not None
    ]
    return renders, run.exceeded


def _to_request(variables: Mapping[str, Any]) -> Chat:
    """Return the request that gives a template engine exactly `variables`."""
    others = dict(variables)
    messages, tools = others.pop("messages"), others.pop("tools")
    return Chat(messages, tools, others.pop("add_generation_prompt"), others)


def create_template_directory(source: str) -> InMemoryDirectory:
    """Return what a template engine loads to compile `source`."""
    return InMemoryDirectory({TEMPLATE_FILE: source.encode(errors="replace")})
