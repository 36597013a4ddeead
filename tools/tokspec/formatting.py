"""Escape, quote and truncate untrusted text for display."""

import json

_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def escape_text(text: str) -> str:
    """Escape characters that could move a cursor, hide or reorder `text`, or fail to encode."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape_character(char) for char in text)


def quote_text(text: str, limit: int | None = 60) -> str:
    """Return `text` as an escaped JSON string, truncated to `limit` characters."""
    escaped = escape_text(json.dumps(text[:limit], ensure_ascii=False))
    return escaped if limit is None or len(text) <= limit else f"{escaped}..."


def truncate_message(message: str, limit: int = 300) -> str:
    """Return `message` escaped, on one line and truncated to `limit` characters."""
    line = " ".join(message.split())
    return escape_text(line if len(line) <= limit else f"{line[:limit]}...")


def format_count(number: int, noun: str, plural: str | None = None) -> str:
    """Return `number` with `noun` or its plural, such as `1 token` or `50,000 tokens`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _escape_character(char: str) -> str:
    if char in _NAMED_ESCAPES:
        return _NAMED_ESCAPES[char]
    return f"\\u{ord(char):04x}" if char <= "\uffff" else json.dumps(char)[1:-1]
