"""Generated requests. Each varies one construct: a role, a position, a value or its encoding."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.chats import (
    TemplateFeatures,
    build_message,
    supports_tool_calls,
    to_content_parts,
)
from tokspec.engines.requests import Chat
from tokspec.validation.rule import Use
from tokspec.validation.rules.chat import messages as m
from tokspec.validation.rules.chat.conversations import (
    CONVERSATIONS,
    MULTI_TURN_CHAT,
    SYSTEM_CHAT,
)
from tokspec.validation.rules.chat.markers import Leaf, LeafKind, create_number_marker

CONTENT_PARTS = "content parts"


class Probe(Struct, frozen=True):
    """One request, and what the invariants expect of its prompt."""

    name: str  # reads well after "on" or "in"
    chat: Chat
    is_applicable: Callable[[TemplateFeatures], bool] = lambda _: True
    is_documented: bool = True  # False for a form that only OpenAI-style clients send
    is_basic: bool = False  # the model cannot be used without it
    # For a leaf that cannot hold a marker, such as `false`: a request that differs only in it.
    contrast: tuple[Leaf, Chat] | None = None
    # The construct whose encoding this request varies, and the request with its canonical form.
    equivalent: tuple[str, Chat] | None = None
    # A request with the markers of several probes. This one is rendered only if that one loses any.
    combined: Chat | None = None

    @property
    def uses(self) -> tuple[Use, ...]:
        """The uses that send such a request."""
        return tuple(Use) if self.is_documented else (Use.SERVING,)


def _build_prompt(*messages: m.Message, tools: list[Any] | None = None) -> Chat:
    """Return the request for `messages`, with a generation prompt unless the last is a reply."""
    return Chat(list(messages), tools, add_generation_prompt=messages[-1]["role"] != "assistant")


def _reads_tools(features: TemplateFeatures) -> bool:
    return "tools" in features.variables


def _uses_tools(features: TemplateFeatures) -> bool:
    return _reads_tools(features) or supports_tool_calls(features)


def _iter_conversation_probes() -> Iterator[Probe]:
    """Yield the prompt and the finished chat of every turn of every conversation."""
    for turns in CONVERSATIONS:
        for turn in turns:
            is_basic = turn.name in (MULTI_TURN_CHAT.name, SYSTEM_CHAT.name)
            for chat in (turn.prompt_request, turn.full_request):
                yield Probe(turn.name, chat, turn.is_applicable, is_basic=is_basic)
    thinking, direct = (
        replace(_build_prompt(m.QUESTION), variables={"enable_thinking": is_on})
        for is_on in (True, False)
    )
    yield Probe(
        "a prompt that turns thinking off",
        direct,
        lambda features: "enable_thinking" in features.variables,
        is_documented=False,
        contrast=(Leaf("enable_thinking", LeafKind.INPUT, ("enable_thinking",)), thinking),
    )


def _iter_position_probes() -> Iterator[Probe]:
    """Yield a chat with one more message, for each role and each index."""
    history = [m.QUESTION, m.ANSWER, m.FOLLOW_UP]
    markers = {
        "developer": m.mark_input("the developer message", "developer"),
        "system": m.mark_input("a later system message", "system", group="system"),
        "user": m.mark_input("a user message next to another", "user"),
        "assistant": m.mark_output("an assistant message that follows no question", "assistant"),
    }
    for role, marker in markers.items():
        for messages in (history, [m.SYSTEM, *history]):
            first_index = int(role == "system" or messages is not history)
            last_index = len(messages) if messages is history else first_index
            for index in range(first_index, last_index + 1):
                chat = _build_prompt(
                    *messages[:index], build_message(role, marker), *messages[index:]
                )
                name = f"a chat with the role {role} at index {index}"
                yield Probe(name, chat, is_documented=False)
    later_system = build_message("system", markers["system"])
    chat = _build_prompt(m.SYSTEM, *history[:2], later_system, m.FOLLOW_UP)
    yield Probe("a chat with two system messages", chat, is_documented=False)
    turns = [
        message
        for number in range(3, 7)
        for message in (
            build_message("assistant", m.mark_output(f"answer {number - 1}", group="history")),
            build_message("user", m.mark_input(f"question {number}", group="history")),
        )
    ]
    yield Probe("a chat of six turns", _build_prompt(*history, *turns))


def _iter_content_probes() -> Iterator[Probe]:
    """Yield requests whose content has several lines, several parts, or a part that is not text."""
    tail = m.mark_input("the end of a long message")
    text = f"{m.QUESTION_TEXT}\n\n{'Some words. ' * 400}\n{tail}"
    yield Probe("a long message", _build_prompt(build_message("user", text)))
    quoted = m.mark_input(f"the user's text before {m.THINK_END}", m.THINK_END)
    yield Probe(
        f"a message that quotes {m.THINK_END}",
        _build_prompt(build_message("user", f"{quoted} {m.THINK_END} {m.QUESTION_TEXT}")),
        lambda features: m.THINK_END in features.keys,
    )
    second_part = {"type": "text", "text": m.mark_input("the second text part", "text")}
    for messages, index in (
        ([m.QUESTION], 0),
        ([m.SYSTEM, m.QUESTION], 0),
        ([m.QUESTION, m.ANSWER, m.FOLLOW_UP], 1),
    ):
        varied = list(map(to_content_parts, messages))
        varied[index]["content"].append(second_part)
        name = f"a message of the role {varied[index]['role']} with two text parts"
        yield Probe(name, _build_prompt(*varied), lambda features: features.parts)

    def build_media_prompt(*part_types: str) -> Chat:
        parts = [{"type": part_type} for part_type in part_types]
        return _build_prompt(
            build_message("user", [*parts, {"type": "text", "text": m.QUESTION_TEXT}])
        )

    for name, description, count in (("an image", "the", 1), ("two images", "the second", 2)):
        leaf = Leaf(f"{description} image", LeafKind.INPUT, group="image")
        yield Probe(
            f"a message with {name}",
            build_media_prompt(*["image"] * count),
            lambda features: features.images,
            is_basic=count == 1,
            contrast=(leaf, build_media_prompt(*["image"] * (count - 1))),
        )


def _iter_schema_forms() -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a name and a parameter's JSON Schema, for each keyword that can hold a marker."""

    def build_object(description: str) -> dict[str, Any]:
        name = m.mark_schema(f"the name of {description}", "properties")
        text = m.mark_schema(f"the description of {description}", "properties")
        return {"type": "object", "properties": {name: {"type": "string", "description": text}}}

    def build_enum(description: str, *names: str) -> dict[str, Any]:
        return {"type": "string", "enum": [m.mark_schema(description, *names)]}

    def mark_number(description: str, name: str) -> int:
        return create_number_marker(m.describe_schema_leaf(description, name))

    yield "an enum", build_enum("an enum's values", "enum")
    yield "an integer enum", {"type": "integer", "enum": [mark_number("an integer enum", "enum")]}
    yield "a default", {"type": "string", "default": m.mark_schema("a default", "default")}
    yield "a minimum", {"type": "integer", "minimum": mark_number("a minimum", "minimum")}
    yield "a pattern", {"type": "string", "pattern": m.mark_schema("a pattern", "pattern")}
    yield "a const", {"type": "string", "const": m.mark_schema("a const", "const")}
    yield "a nested object", build_object("a nested property")
    yield "an array of objects", {"type": "array", "items": build_object("an item's property")}
    yield "an array of enums", {"type": "array", "items": build_enum("an item's enum", "enum")}
    for keyword in ("anyOf", "oneOf", "allOf"):
        yield keyword, {keyword: [build_enum(keyword, keyword), {"type": "null"}]}
    items = [build_enum("prefixItems", "prefixItems")]
    yield "prefixItems", {"type": "array", "prefixItems": items}
    values = build_enum("additionalProperties", "additionalProperties")
    yield "additionalProperties", {"type": "object", "additionalProperties": values}
    yield "$ref", {"$ref": f"#/$defs/{m.mark_schema('$ref', '$ref')}"}


# A description, the key that reads it, and two schemas that differ only in it.
_SCHEMA_CONTRASTS: tuple[tuple[str, str, dict[str, Any], dict[str, Any]], ...] = (
    ("a parameter's type", "parameters", {"type": "boolean"}, {"type": "string"}),
    ("a list of types", "parameters", {"type": ["string", "number"]}, {"type": ["string", "null"]}),
    (
        "the type of an array's items",
        "items",
        {"type": "array", "items": {"type": "boolean"}},
        {"type": "array", "items": {"type": "string"}},
    ),
    ("nullable", "nullable", {"type": "string", "nullable": True}, {"type": "string"}),
    ("a default of 0", "default", {"type": "integer", "default": 0}, {"type": "integer"}),
)


def _iter_schema_probes() -> Iterator[Probe]:
    """Yield requests for every field and type form of a tool's definition."""

    def build_chat(*tools: dict[str, Any]) -> Chat:
        return _build_prompt(m.QUESTION, tools=list(tools))

    def build_parameter_chat(*schemas: dict[str, Any]) -> Chat:
        properties = {
            m.PARAMETER_NAME + "x" * index: schema | {"description": m.PARAMETER["description"]}
            for index, schema in enumerate(schemas)
        }
        return build_chat(m.build_tool(properties))

    def build_probe(name: str, chat: Chat, **fields: Any) -> Probe:
        return Probe(f"a tool with {name}", chat, _reads_tools, **fields)

    yield Probe("a chat with a tool", build_chat(*m.TOOLS), _uses_tools)
    chat = _build_prompt(m.SYSTEM, m.QUESTION, m.ANSWER, m.FOLLOW_UP, tools=m.TOOLS)
    yield Probe("a chat with a tool and a system message", chat, _reads_tools)
    second_tool = m.build_tool(name=m.mark_schema("the second tool", "tools"))
    yield Probe("a chat with two tools", build_chat(*m.TOOLS, second_tool), _reads_tools)
    names = [m.PARAMETER_NAME, m.mark_schema("an optional parameter", "tools")]
    yield build_probe("two parameters", build_chat(m.build_tool(dict.fromkeys(names, m.PARAMETER))))
    forms = dict(_iter_schema_forms())
    combined = build_parameter_chat(*forms.values())
    for name, schema in forms.items():
        yield build_probe(name, build_parameter_chat(schema), combined=combined)
    for name, key, schema, other in _SCHEMA_CONTRASTS:
        contrast = m.describe_schema_leaf(name, key), build_parameter_chat(other)
        yield build_probe(name, build_parameter_chat(schema), contrast=contrast)
    optional = {"type": "object", "properties": {m.PARAMETER_NAME: m.PARAMETER}}
    contrast = m.describe_schema_leaf("required", "required"), build_chat(*m.TOOLS)
    chat = build_chat(m.build_tool(parameters=optional))
    yield build_probe("no required parameter", chat, contrast=contrast)
    yield build_probe("no parameter", build_chat(m.build_tool({})))
    for name, key in (("parameters", "parameters"), ("a description", "description")):
        function = {k: v for k, v in m.build_tool()["function"].items() if k != key}
        chat = build_chat({"type": "function", "function": function})
        yield Probe(f"a tool without {name}", chat, _reads_tools, is_documented=False)
    chat = build_chat(m.build_tool({m.PARAMETER_NAME: {"type": "string"}}))
    yield build_probe("a parameter that has no description", chat, is_documented=False)
    # A template that filters out schema keywords also drops the parameters with those names.
    keyword_names = {
        name: m.PARAMETER | {"description": m.mark_schema(f'a parameter named "{name}"', "tools")}
        for name in ("type", "description", "required", "properties", "items")
    }
    yield build_probe("parameters named like keywords", build_chat(m.build_tool(keyword_names)))


def _build_call_chat(call: m.Message, *results: m.Message) -> Chat:
    """Return the prompt after the assistant's `call` and its `results`, or the default result."""
    return _build_prompt(m.QUESTION, call, *(results or [m.RESULT]), tools=m.TOOLS)


def _iter_call_probes() -> Iterator[Probe]:
    """Yield requests for each type of argument, and for parallel and successive calls."""

    def describe_argument(description: str) -> Leaf:
        return Leaf(description, LeafKind.OUTPUT, ("arguments",), "arguments")

    def mark_argument(description: str) -> str:
        return m.mark_output(description, "arguments", group="arguments")

    def build_chat(**arguments: object) -> Chat:
        return _build_call_chat(m.build_calls(m.ARGUMENTS | arguments))

    def build_probe(name: str, chat: Chat, **fields: Any) -> Probe:
        return Probe(name, chat, supports_tool_calls, **fields)

    yield Probe("a chat with a tool call", build_chat(), _uses_tools)
    yield Probe(
        "a chat with a tool's result",
        _build_call_chat(m.ANSWER),
        lambda features: "tool" in features.keys and not supports_tool_calls(features),
    )
    values = {
        "a second string": mark_argument("the second argument"),
        "an integer": create_number_marker(describe_argument("an integer argument")),
        "a float": create_number_marker(describe_argument("a float argument")) + 0.5,
        "a list": [mark_argument("a list's first item"), mark_argument("a list's second item")],
        "an object": {mark_argument("a nested key"): [{"key": mark_argument("a nested value")}]},
    }
    for name, value in values.items():
        yield build_probe(f"a tool call with {name} as an argument", build_chat(value=value))
    for literal in (False, 0, None):
        name = f"an argument that is {json.dumps(literal)}"
        contrast = describe_argument(name), build_chat(value="")
        yield build_probe(f"a tool call with {name}", build_chat(value=literal), contrast=contrast)
    yield build_probe("a tool call with an argument named items", build_chat(items="all"))
    yield build_probe("a tool call without arguments", _build_call_chat(m.build_calls({})))
    text = m.mark_output("the assistant's text beside a tool call", "tool_calls")
    chat = _build_call_chat(m.build_calls(m.ARGUMENTS, content=text))
    yield build_probe("a tool call with content", chat, is_documented=False)
    second_arguments = {"value": m.mark_output("the second call", "tool_calls", group="parallel")}
    second_text = m.mark_input("the second result", "tool", group="parallel")
    calls = m.build_calls(m.ARGUMENTS, second_arguments)
    chat = _build_call_chat(calls, m.RESULT, m.build_result(second_text, 1))
    yield build_probe("two tool calls in one turn", chat)
    next_call = m.build_calls({"value": m.mark_output("a later call", "tool_calls", group="later")})
    next_result = m.build_result(m.mark_input("a later result", "tool", group="later"))
    chat = _build_call_chat(m.CALL, m.RESULT, next_call, next_result)
    yield build_probe("two successive tool calls", chat)
    chat = _build_call_chat(m.CALL, m.RESULT, m.FOLLOW_UP)
    yield build_probe("a user message after a tool's result", chat, is_documented=False)


def _iter_equivalent_probes() -> Iterator[Probe]:
    """Yield requests that differ from a canonical one only in how they encode a value."""
    plain = _build_prompt(m.SYSTEM, m.QUESTION, m.ANSWER, m.FOLLOW_UP)
    without_system, call = replace(plain, messages=plain.messages[1:]), _build_call_chat(m.CALL)
    no_content = {key: value for key, value in m.CALL.items() if key != "content"}
    null_reasoning = m.ANSWER | dict.fromkeys(m.REASONING_KEYS)
    variants: list[tuple[str, str, Chat, int, m.Message]] = [
        (
            "arguments",
            "arguments as a JSON string",
            call,
            1,
            m.build_calls(json.dumps(m.ARGUMENTS)),
        ),
        ("content", "null content in a tool call", call, 1, m.CALL | {"content": None}),
        ("content", "a tool call without content", call, 1, no_content),
        ("tool_calls", "tool_calls as []", without_system, 1, m.ANSWER | {"tool_calls": []}),
        ("tool_calls", "tool_calls as null", without_system, 1, m.ANSWER | {"tool_calls": None}),
        ("reasoning", "reasoning_content as null", without_system, 1, null_reasoning),
    ]
    for chat, index in ((without_system, 0), (without_system, 1), (plain, 0), (call, 2)):
        message = chat.messages[index]
        name = f"{message['role']} content as one text part"
        variants.append((CONTENT_PARTS, name, chat, index, to_content_parts(message)))
    for construct, name, chat, index, message in variants:
        messages = [*chat.messages[:index], message, *chat.messages[index + 1 :]]
        yield Probe(
            name,
            replace(chat, messages=messages),
            supports_tool_calls if chat.tools else lambda _: True,
            is_documented=message is no_content,
            equivalent=(construct, chat),
        )
    yield Probe(
        "tools as []",
        replace(without_system, tools=[]),
        _reads_tools,
        is_documented=False,
        equivalent=("tools", without_system),
    )


# Simplest first, so that a loss is reported for the smallest request that shows it.
PROBES = (
    *_iter_conversation_probes(),
    *_iter_content_probes(),
    *_iter_schema_probes(),
    *_iter_call_probes(),
    *_iter_position_probes(),
    *_iter_equivalent_probes(),
)
