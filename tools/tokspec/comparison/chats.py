"""Realistic sample chats. `diff`, `upgrade` and `compat` compare their prompts."""

import json
import re
from collections.abc import Callable, Mapping, Set
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tokspec.engines.requests import Chat, Messages

SYSTEM = "Be brief and kind"
QUESTION = "What is seven times six"
ANSWER = "It is forty-two"
FOLLOW_UP = "And half of that"
SECOND_ANSWER = "That makes twenty-one"
REASONING = "Six sevens are wanted"
TOOL_DESCRIPTION = "Tells the weather anywhere"
ARGUMENT = "Ouagadougou"
SECOND_ARGUMENT = "Antananarivo"
RESULT = "Dry and very hot"
SECOND_RESULT = "Mild with some rain"

_PARAMETERS = {
    "city": {"type": "string", "description": "A city's <name>, such as Zürich"},
    "days": {"type": "integer", "description": "How far ahead"},
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "weather",
            "description": TOOL_DESCRIPTION,
            "parameters": {"type": "object", "properties": _PARAMETERS, "required": ["city"]},
        },
    }
]
_THINKING_OPTIONS = ("enable_thinking", "thinking")


class TemplateFeatures(Struct, frozen=True):
    """The inputs that a template reads, and can therefore be expected to handle."""

    variables: Set[str]
    keys: Set[str]  # its attribute names and strings
    parts: bool  # whether it loops over a message's content
    images: bool  # whether the model takes them

    @staticmethod
    def estimate_from_source(source: str) -> "TemplateFeatures":
        """Return an upper bound without parsing the template: every word of `source` counts."""
        words = set(re.findall(r"\w+", source))
        return TemplateFeatures(words, words, "text" in words, "image" in words)


class ChatSample(Struct, frozen=True):
    """A chat that ends with the assistant's turn."""

    name: str  # reads well after "on" or "in"
    messages: Messages
    tools: list[dict[str, Any]] | None = None
    variables: Mapping[str, Any] = {}
    is_applicable: Callable[[TemplateFeatures], bool] = lambda _: True

    @property
    def full_request(self) -> Chat:
        """The request that renders every message, including the final assistant turn."""
        return Chat(self.messages, self.tools, variables=self.variables)

    @property
    def request_without_answer(self) -> Chat:
        return replace(self.full_request, messages=self.messages[:-1])

    @property
    def prompt_request(self) -> Chat:
        """The request without the final assistant turn, and with a generation prompt."""
        return replace(self.request_without_answer, add_generation_prompt=True)

    def to_content_parts(self) -> "ChatSample":
        """Return a copy in which each text content is a list of one part."""
        return replace(self, messages=list(map(to_content_parts, self.messages)))


def to_content_parts(message: dict[str, Any]) -> dict[str, Any]:
    """Return `message` with a non-empty string content wrapped in a list of one text part."""
    text = message.get("content")
    parts = [{"type": "text", "text": text}]
    return {**message, "content": parts} if text and isinstance(text, str) else message


def build_message(role: str, content: object, **fields: object) -> dict[str, Any]:
    return {"role": role, "content": content, **fields}


def format_call_id(number: int) -> str:
    return f"call{number:05}"  # Mistral's templates insist on nine letters and digits


def _build_tool_calls(*arguments: object, content: str | None = "") -> dict[str, Any]:
    """Return an assistant message that calls the weather tool once for each of `arguments`."""
    calls = [
        {
            "id": format_call_id(n),
            "type": "function",
            "function": {"name": "weather", "arguments": value},
        }
        for n, value in enumerate(arguments)
    ]
    return build_message("assistant", content, tool_calls=calls)


def _build_tool_result(text: str, number: int = 0) -> dict[str, Any]:
    """Return the tool message that responds with `text` to the tool call at index `number`."""
    return build_message("tool", text, name="weather", tool_call_id=format_call_id(number))


def supports_tool_calls(features: TemplateFeatures) -> bool:
    return "tool_calls" in features.keys


def _supports_thinking(features: TemplateFeatures) -> bool:
    """Return whether the chat template reads `enable_thinking` or `thinking`."""
    return not features.variables.isdisjoint(_THINKING_OPTIONS)


def _build_tool_sample(name: str, *after_question: dict[str, Any]) -> ChatSample:
    """Return a sample chat with tools: the user's question, then `after_question`."""
    return ChatSample(name, [_QUESTION, *after_question], TOOLS, is_applicable=supports_tool_calls)


def _build_thinking_sample(name: str, is_on: bool, answer: dict[str, Any]) -> ChatSample:
    """Return a question and `answer`, with the template's thinking variables set to `is_on`."""
    variables = dict.fromkeys(_THINKING_OPTIONS, is_on)
    return ChatSample(name, [_QUESTION, answer], None, variables, _supports_thinking)


_QUESTION, _ANSWER = build_message("user", QUESTION), build_message("assistant", ANSWER)
_ARGUMENTS = {"days": 2, "city": ARGUMENT}
_RESULT_AND_ANSWER = (_build_tool_result(RESULT), _ANSWER)

SIMPLE_CHAT = ChatSample("one question and its answer", [_QUESTION, _ANSWER])
MULTI_TURN_CHAT = ChatSample(
    "a chat of several turns",
    [
        _QUESTION,
        _ANSWER,
        build_message("user", FOLLOW_UP),
        build_message("assistant", SECOND_ANSWER),
    ],
)
TOOL_CALL = _build_tool_sample("a tool call", _build_tool_calls(_ARGUMENTS))
TOOL_RESULT = _build_tool_sample(
    "a tool call and its result", _build_tool_calls(_ARGUMENTS), *_RESULT_AND_ANSWER
)
_NULL_CONTENT = _build_tool_sample(
    "a tool call whose content is null",
    _build_tool_calls(_ARGUMENTS, content=None),
    *_RESULT_AND_ANSWER,
)
_CLIENT_STYLE_CALL = _build_tool_sample(
    "a tool call with null content and a JSON string of arguments",
    _build_tool_calls(json.dumps(_ARGUMENTS), content=None),
    *_RESULT_AND_ANSWER,
)
_TWO_CALLS = _build_tool_sample(
    "two tool calls in one turn",
    _build_tool_calls(_ARGUMENTS, {"city": SECOND_ARGUMENT}),
    _build_tool_result(RESULT),
    _build_tool_result(SECOND_RESULT, 1),
    _ANSWER,
)
CHAT_SAMPLES = (
    SIMPLE_CHAT,
    ChatSample("a chat with a system turn", [build_message("system", SYSTEM), _QUESTION, _ANSWER]),
    MULTI_TURN_CHAT,
    ChatSample(
        "a chat with tools",
        SIMPLE_CHAT.messages,
        TOOLS,
        is_applicable=lambda c: "tools" in c.variables,
    ),
    TOOL_CALL,
    TOOL_RESULT,
    ChatSample(
        "a tool's result",
        [_QUESTION, build_message("assistant", SECOND_ANSWER), *_RESULT_AND_ANSWER],
        TOOLS,
        is_applicable=lambda c: "tool" in c.keys and not supports_tool_calls(c),
    ),
    _build_tool_sample(
        "a tool call whose arguments are a JSON string",
        _build_tool_calls(json.dumps(_ARGUMENTS)),
        *_RESULT_AND_ANSWER,
    ),
    _NULL_CONTENT,
    _CLIENT_STYLE_CALL,
    _TWO_CALLS,
    replace(
        SIMPLE_CHAT.to_content_parts(),
        name="content given as a list of parts",
        is_applicable=lambda c: c.parts,
    ),
    ChatSample(
        "a message with an image",
        [build_message("user", [{"type": "image"}, {"type": "text", "text": QUESTION}]), _ANSWER],
        is_applicable=lambda c: c.images,
    ),
    _build_thinking_sample(
        "a chat with thinking on",
        True,
        build_message("assistant", ANSWER, reasoning_content=REASONING, thinking=REASONING),
    ),
    _build_thinking_sample("a chat with thinking off", False, _ANSWER),
)


def generate_chat_requests(*sources: str) -> list[Chat]:
    """Return the prompt and full chat of each sample that the template `sources` may support."""
    features = TemplateFeatures.estimate_from_source("\n".join(sources))
    applicable = (sample for sample in CHAT_SAMPLES if sample.is_applicable(features))
    return [chat for sample in applicable for chat in (sample.prompt_request, sample.full_request)]


def format_chat_json(chat: Chat) -> str:
    """Return `chat` as the `apply_chat_template` arguments that `tokspec encode --chat` reads."""
    fields = {"messages": chat.messages, "tools": chat.tools} | dict(chat.variables)
    if chat.add_generation_prompt:
        fields["add_generation_prompt"] = True
    return json.dumps({k: v for k, v in fields.items() if v is not None}, ensure_ascii=False)
