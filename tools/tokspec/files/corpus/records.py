"""Extract texts and chats from one decoded record, whichever format it came from."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from tokspec.formatting import quote_text

Messages = list[dict[str, Any]]

_CHAT_FIELDS = ("messages", "conversations")
DEFAULT_FIELDS = (*_CHAT_FIELDS, "text")  # in order of precedence
SYSTEM_FIELD = "system"  # ShareGPT stores the system prompt next to `conversations`
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}
_EXTRA_TEXT_KEYS = ("reasoning_content", "reasoning", "thinking", "refusal")
_PART_TEXT_KEYS = ("text", "thinking", "refusal")
_MEDIA_TYPES = frozenset(
    variant
    for medium in ("image", "audio", "video", "file")
    for variant in (medium, f"{medium}_url", f"input_{medium}")
)
_MAX_LISTED_FIELDS = 20


class Record(msgspec.Struct, frozen=True):
    """A text or a chat. A row with several selected fields gives one record for each."""

    number: int  # from 1: the line, or the position in a JSON array, Parquet file or list
    texts: tuple[str, ...]  # the text itself, or every text inside `messages`
    messages: Messages | None
    byte_count: int  # of the text in UTF-8, or of `messages` as JSON


class RecordError(Exception):
    """A record is invalid. The caller adds its location to the message."""


def parse_records(number: int, value: Any, text_fields: tuple[str, ...]) -> list[Record]:
    """Return the texts and chats of `value`. Empty `text_fields` means `DEFAULT_FIELDS`."""
    try:
        if isinstance(value, dict):
            return [_create_record(number, item) for item in _select_values(value, text_fields)]
        if text_fields:
            raise RecordError(f"--text-field needs an object, not {_describe_type(value)}")
        return [_create_record(number, value)]
    except UnicodeEncodeError:
        raise RecordError("a string has an unpaired surrogate, which UTF-8 cannot encode") from None
    except RecursionError:
        raise RecordError("the record is nested too deeply") from None


def is_message(value: Any) -> bool:
    """Return whether `value` is a chat message: `role` and `content`, or `from` and `value`."""
    return isinstance(value, dict) and (
        ("role" in value and "content" in value) or ("from" in value and "value" in value)
    )


def select_fields(available: Iterable[str], text_fields: tuple[str, ...]) -> list[str]:
    """Return the names in `available` that hold texts, or raise an error that lists them all."""
    names = list(available)
    if missing := [name for name in text_fields if name not in names]:
        raise RecordError(
            f"no field {quote_text(missing[0])} (fields found: {_format_names(names)})"
        )
    if selected := list(text_fields) or [name for name in DEFAULT_FIELDS if name in names]:
        return selected
    raise RecordError(
        f'no field "text", "messages" or "conversations" (fields found: {_format_names(names)}): '
        "name each field to read with --text-field"
    )


def _select_values(record: dict[str, Any], text_fields: tuple[str, ...]) -> Iterator[Any]:
    """Yield the texts and message lists in `text_fields` of `record`, or in a default field."""
    names = select_fields(record, text_fields)
    if not text_fields:
        names = [name for name in names if record[name] not in (None, "", [])][:1] or names[-1:]
        if record[names[0]] is None and any(isinstance(item, str) for item in record.values()):
            raise RecordError(
                f"field {quote_text(names[0])} is null (fields found: {_format_names(record)}): "
                "name each field to read with --text-field, which skips null values"
            )
    for name in names:
        value = record[name]
        if value is None or (value == "" and (text_fields or name in _CHAT_FIELDS)):
            continue
        if name in _CHAT_FIELDS:
            value = _decode_chat_field(record, name, allow_text=bool(text_fields))
        if not isinstance(value, str | list):
            raise RecordError(
                f"field {quote_text(name)} must be a string or a list, not {_describe_type(value)}"
            )
        is_text_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        yield from value if is_text_list else [value]


def _decode_chat_field(record: dict[str, Any], name: str, allow_text: bool) -> Any:
    """Return `record[name]`, decoded if it is JSON text, with any system prompt prepended."""
    value = record[name]
    if isinstance(value, str) and (value.startswith("[") or not allow_text):
        try:  # a table stores a list as JSON in a cell
            value = json.loads(value)
        except ValueError as error:
            raise RecordError(f"field {quote_text(name)} is not a JSON list ({error})") from None
    system = record.get(SYSTEM_FIELD)
    if system and isinstance(value, list) and value and is_message(value[0]):
        return [{"role": "system", "content": system}, *value]
    return value


def _create_record(number: int, value: Any) -> Record:
    """Return the `Record` for `value`, which must be a string or a list of chat messages."""
    if isinstance(value, str):
        return Record(number, (value,), None, len(value.encode()))
    if not isinstance(value, list):
        raise RecordError(
            "a record must be a string, a list of chat messages or an object, "
            f"not {_describe_type(value)}"
        )
    messages = [_normalize_message(message) for message in value]
    texts = tuple(text for message in messages for text in _iter_message_texts(message))
    return Record(number, texts, messages, len(msgspec.json.encode(messages)))


def _normalize_message(message: Any) -> dict[str, Any]:
    """Convert a ShareGPT turn to `role` and `content`, which chat templates read."""
    if not isinstance(message, dict):
        raise RecordError(f"a chat message must be an object, not {_describe_type(message)}")
    if (
        message.get("content") is None
        and isinstance(message.get("from"), str)
        and "value" in message
    ):
        other = {key: item for key, item in message.items() if key not in ("from", "value")}
        role = _SHAREGPT_ROLES.get(message["from"], message["from"])
        return other | {"role": role, "content": message["value"]}
    if message.keys().isdisjoint(("content", "tool_calls", "function_call", *_EXTRA_TEXT_KEYS)):
        raise RecordError(
            'a chat message needs "content", or "from" and "value" '
            f"(fields found: {_format_names(message)})"
        )
    return message


def _iter_message_texts(message: dict[str, Any]) -> Iterator[str]:
    """Yield the reasoning, content and tool call arguments of a chat `message`."""
    yield from _iter_nonempty_strings(message, _EXTRA_TEXT_KEYS)
    yield from _iter_content_texts(message.get("content"))
    calls = message.get("tool_calls") or message.get("function_call") or []
    for call in calls if isinstance(calls, list) else [calls]:
        function = call.get("function") or call if isinstance(call, dict) else None
        yield _serialize_arguments(
            function.get("arguments", call) if isinstance(function, dict) else call
        )


def _iter_content_texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from [part] if isinstance(part, str) else _get_part_texts(part)
    elif content is not None:
        raise RecordError(
            f'"content" must be a string, null or a list of parts, not {_describe_type(content)}'
        )


def _get_part_texts(part: Any) -> list[str]:
    """Return the texts in one `part` of a message's content list. Media parts have none."""
    if not isinstance(part, dict):
        raise RecordError(f"a content part must be an object, not {_describe_type(part)}")
    part_type = str(part.get("type"))
    if texts := list(_iter_nonempty_strings(part, _PART_TEXT_KEYS)):
        return texts
    if part_type == "tool_use" and "input" in part:
        return [_serialize_arguments(part["input"])]
    if part_type == "tool_result":
        return list(_iter_content_texts(part.get("content")))
    is_media = part_type in _MEDIA_TYPES or any(part.get(key) for key in _MEDIA_TYPES)
    if is_media or (part_type in _PART_TEXT_KEYS and part.get(part_type) == ""):
        return []
    raise RecordError(
        f'a content part of type {quote_text(part_type)} has no "text" string '
        f"(fields found: {_format_names(part)})"
    )


def _iter_nonempty_strings(mapping: dict[str, Any], keys: tuple[str, ...]) -> Iterator[str]:
    return (value for key in keys if isinstance(value := mapping.get(key), str) and value)


def _serialize_arguments(arguments: Any) -> str:
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments, ensure_ascii=False, default=str)


def _format_names(names: Iterable[str]) -> str:
    formatted = [quote_text(name) for name in names]
    suffix = ", ..." if len(formatted) > _MAX_LISTED_FIELDS else ""
    return ", ".join(formatted[:_MAX_LISTED_FIELDS]) + suffix or "none"


def _describe_type(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "a boolean"}
    names |= {int: "a number", float: "a number", type(None): "null"}
    return names.get(type(value), type(value).__name__)
