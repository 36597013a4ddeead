"""Generated conversations, which are rendered turn by turn and in each thinking mode."""

from collections.abc import Iterator

from msgspec.structs import replace

from tokspec.comparison.chats import ChatSample, TemplateFeatures, supports_tool_calls
from tokspec.validation.rules.chat import messages as m

SIMPLE_CHAT = ChatSample("a plain chat", [m.QUESTION, m.ANSWER])
_TWO_TURNS = [m.QUESTION, m.ANSWER, m.FOLLOW_UP, m.SECOND_ANSWER]
MULTI_TURN_CHAT = replace(SIMPLE_CHAT, messages=_TWO_TURNS)
SYSTEM_CHAT = ChatSample("a chat with a system message", [m.SYSTEM, *_TWO_TURNS])
_TOOL_CHAT = ChatSample(
    "a chat with a tool call",
    [m.QUESTION, m.CALL, m.RESULT, *_TWO_TURNS[1:]],
    m.TOOLS,
    is_applicable=supports_tool_calls,
)
# Each template variable that selects a thinking mode, with the values to try.
THINKING_MODES: dict[str, tuple[object, ...]] = {
    "enable_thinking": (True, False),
    "thinking": (True, False),
    "reasoning_effort": ("low", "high"),
}


def _reads_reasoning_fields(features: TemplateFeatures) -> bool:
    return not features.keys.isdisjoint(m.REASONING_KEYS)


def _iter_reasoning_chats() -> Iterator[ChatSample]:
    """Yield chats whose assistant messages have reasoning, as a field and inside the content."""
    first, second = "the answer's reasoning", "the second answer's reasoning"
    for name, add_reasoning, is_applicable in (
        ("reasoning_content", m.add_reasoning_fields, _reads_reasoning_fields),
        ("a thinking block", m.add_thinking_block, lambda f: m.THINK_END in f.keys),
    ):
        answers = add_reasoning(m.ANSWER, first), add_reasoning(m.SECOND_ANSWER, second)
        messages = [m.QUESTION, answers[0], m.FOLLOW_UP, answers[1]]
        yield ChatSample(f"a chat with {name}", messages, is_applicable=is_applicable)
    call = m.add_reasoning_fields(m.CALL, "the reasoning before a tool call")
    yield ChatSample(
        "a chat with reasoning before a tool call",
        [m.QUESTION, call, m.RESULT, m.add_reasoning_fields(m.ANSWER, first)],
        m.TOOLS,
        is_applicable=lambda f: supports_tool_calls(f) and _reads_reasoning_fields(f),
    )


def _set_thinking_mode(sample: ChatSample, variable: str, value: object) -> ChatSample:
    """Return `sample` with `variable` set to `value`, for templates that read `variable`."""
    return replace(
        sample,
        name=f"{sample.name} and {variable}={value!r}",
        variables={variable: value},
        is_applicable=lambda f: variable in f.variables and sample.is_applicable(f),
    )


def _iter_chats() -> Iterator[ChatSample]:
    """Yield the whole conversations, simplest first."""
    with_field, with_block, with_call = _iter_reasoning_chats()
    yield from (MULTI_TURN_CHAT, SYSTEM_CHAT, _TOOL_CHAT, with_field, with_block, with_call)
    for variable, values in THINKING_MODES.items():
        for value in values:
            samples = (with_field, with_block) if value is True else ()
            for sample in (MULTI_TURN_CHAT, *samples):
                yield _set_thinking_mode(sample, variable, value)


def _split_turns(sample: ChatSample) -> tuple[ChatSample, ...]:
    """Return each prefix of `sample` that ends with an assistant message."""
    return tuple(
        replace(sample, messages=sample.messages[: index + 1])
        for index, message in enumerate(sample.messages)
        if message["role"] == "assistant"
    )


CONVERSATIONS = tuple(map(_split_turns, _iter_chats()))
