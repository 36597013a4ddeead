"""The chats on which published templates are measured. No vector and no sample chat uses them."""

import json
from typing import Any

from tokspec.engines.requests import Chat

_VARIABLES = {"bos_token": "<BOS>", "eos_token": "<EOS>", "documents": None}
_TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "find_trains",
            "description": "Lists today's trains between two stations.",
            "parameters": {
                "type": "object",
                "properties": {
                    "to": {"type": "string", "description": "A station, such as Malmö C"},
                    "seats": {"type": "integer", "description": "The number of travellers"},
                },
                "required": ["to"],
            },
        },
    }
]


def _build_message(role: str, content: object, **fields: object) -> dict[str, Any]:
    return {"role": role, "content": content, **fields}


def _build_chat(*messages: dict[str, Any], has_tools: bool = False, **variables: object) -> Chat:
    """Return a chat with a generation prompt, unless its last message is the assistant's."""
    is_prompt = messages[-1]["role"] != "assistant"
    return Chat(list(messages), _TOOLS if has_tools else None, is_prompt, _VARIABLES | variables)


def _build_tool_chat(arguments: object, content: str | None = "") -> Chat:
    """Return a request, a tool call with `arguments` and `content`, and the tool's result."""
    function = {"name": "find_trains", "arguments": arguments}
    call = {"id": "k3Zp81Qx7", "type": "function", "function": function}
    result = _build_message("tool", "08:15, 09:45", name="find_trains", tool_call_id=call["id"])
    turn = _build_message("assistant", content, tool_calls=[call])
    return _build_chat(_REQUEST, turn, result, has_tools=True)


_REQUEST = _build_message("user", "When can I leave for Lund?")
_REPLY = _build_message("assistant", "At a quarter past eight.")
_FOLLOW_UP = _build_message("user", "Is there a later one?")
_SYSTEM = _build_message("system", "You sell railway tickets.")
_THOUGHT = "The timetable starts at eight."

ORDINARY_CHATS = {
    "one turn": _build_chat(_REQUEST),
    "finished turn": _build_chat(_REQUEST, _REPLY),
    "system turn": _build_chat(_SYSTEM, _REQUEST, _REPLY, _FOLLOW_UP),
    "tools": _build_chat(_REQUEST, has_tools=True),
    "tool call": _build_tool_chat({"to": "Lund", "seats": 2}),
    "thinking": _build_chat(
        _REQUEST, _REPLY | {"reasoning_content": _THOUGHT}, _FOLLOW_UP, enable_thinking=True
    ),
}
EDGE_CASE_CHATS = {
    "unicode space": _build_chat(_build_message("user", "\u00a0Två biljetter, tack.\u2003")),
    "content parts": _build_chat(_build_message("user", [{"type": "text", "text": "To Lund."}])),
    "typed arguments": _build_tool_chat({"budget": 40.0, "direct": False, "via": ["Eslöv"]}),
    "string arguments": _build_tool_chat(json.dumps({"to": "Lund"})),
    "null content": _build_tool_chat({"to": "Lund"}, content=None),
}
ALL_CHATS = ORDINARY_CHATS | EDGE_CASE_CHATS
# A template without this word does not support the chat, and prints its content as a Python value.
REQUIRED_WORDS = {"content parts": "text", "null content": "tool_calls"}
