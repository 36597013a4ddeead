"""The messages and tools that the generated requests are built from. Every leaf is a marker."""

from typing import Any

from tokspec.comparison.chats import build_message, format_call_id
from tokspec.validation.rules.chat.markers import Leaf, LeafKind, create_marker

Message = dict[str, Any]
REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
THINK_END = "</think>"


def mark_input(description: str, *names: str, group: str | None = None) -> str:
    """Return a marker for a leaf that the model is given, and that `names` read."""
    return create_marker(Leaf(description, LeafKind.INPUT, names, group))


def mark_output(description: str, *names: str, group: str | None = None) -> str:
    """Return a marker for a leaf that the model writes, and that `names` read."""
    return create_marker(Leaf(description, LeafKind.OUTPUT, names, group))


def describe_schema_leaf(description: str, *names: str) -> Leaf:
    """Return the leaf for a field of a tool's definition, which `names` read."""
    return Leaf(description, LeafKind.SCHEMA, names, "schema")


def mark_schema(description: str, *names: str) -> str:
    """Return a marker for a field of a tool's definition, which `names` read."""
    return create_marker(describe_schema_leaf(description, *names))


QUESTION_TEXT = mark_input("the user's message")
ANSWER_TEXT = mark_output("the assistant's answer")
FOLLOW_UP_TEXT = mark_input("the user's second message")
SYSTEM = build_message("system", mark_input("the system message", "system", group="system"))
QUESTION = build_message("user", QUESTION_TEXT)
ANSWER = build_message("assistant", ANSWER_TEXT)
FOLLOW_UP = build_message("user", FOLLOW_UP_TEXT)
SECOND_ANSWER = build_message("assistant", mark_output("the assistant's second answer"))

TOOL_NAME = mark_schema("the tool's name", "tools")
PARAMETER_NAME = mark_schema("a parameter's name", "tools")
_TOOL_DESCRIPTION = mark_schema("the tool's description", "tools")
PARAMETER = {"type": "string", "description": mark_schema("a parameter's description", "tools")}
CALLED_NAME = mark_output("the name in a tool call", "tool_calls", group="call")
ARGUMENTS = {
    mark_output("an argument's name", "tool_calls", group="call"): mark_output(
        "an argument's value", "tool_calls", group="call"
    )
}


def build_tool(properties: dict[str, Any] | None = None, **fields: object) -> dict[str, Any]:
    """Return a tool with the parameters `properties`. `fields` replace keys of its function."""
    properties = {PARAMETER_NAME: PARAMETER} if properties is None else properties
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    function = {"name": TOOL_NAME, "description": _TOOL_DESCRIPTION, "parameters": parameters}
    return {"type": "function", "function": function | fields}


def build_calls(*arguments: object, content: str | None = "") -> Message:
    """Return an assistant message with one tool call for each of `arguments`."""
    calls = [
        {
            "id": format_call_id(index),
            "type": "function",
            "function": {"name": CALLED_NAME, "arguments": value},
        }
        for index, value in enumerate(arguments)
    ]
    return build_message("assistant", content, tool_calls=calls)


def build_result(content: object, index: int = 0) -> Message:
    """Return the tool message that responds with `content` to the call at `index`."""
    return build_message("tool", content, name=TOOL_NAME, tool_call_id=format_call_id(index))


def add_reasoning_fields(message: Message, description: str) -> Message:
    """Return `message` with one marker under every key that templates read reasoning from."""
    marker = create_marker(Leaf(description, LeafKind.REASONING, REASONING_KEYS, "fields"))
    return message | dict.fromkeys(REASONING_KEYS, marker)


def add_thinking_block(message: Message, description: str) -> Message:
    """Return `message` with a marker in a thinking block at the start of its content."""
    marker = create_marker(Leaf(description, LeafKind.REASONING, (THINK_END,), "block"))
    return message | {"content": f"<think>\n{marker}\n{THINK_END}\n\n{message['content']}"}


TOOLS = [build_tool()]
CALL = build_calls(ARGUMENTS)
RESULT = build_result(mark_input("the tool's result", "tool"))
