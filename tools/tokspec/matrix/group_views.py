"""Summarize a vector group for the page: its description, and its files abbreviated to valid
JSON.
"""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tokspec.certification.excerpts import (
    LOW_PRIORITY_KEYS,
    abbreviate_value,
    format_difference_context,
)
from tokspec.certification.vectors import (
    LoadCase,
    VectorFiles,
    VectorGroup,
    to_file_bytes,
)
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER
from tokspec.files.families import TEMPLATE_FILE
from tokspec.formatting import escape_text
from tokspec.matrix.cells import DisplayStruct, LabeledValue

_MAX_CHANGES = 8
_MAX_VERBATIM_LENGTH = 400
_ABSENT = object()


class GroupView(DisplayStruct, frozen=True):
    """`changes` lists the differences from the control files, which are what the group tests."""

    description: str
    changes: list[LabeledValue]
    config: list[LabeledValue]
    requirements: list[str]
    template: str


def build_group_view(group: VectorGroup) -> GroupView:
    """Return the description, settings and tested changes of a test vector `group`, for
    the page.
    """
    texts = _decode_files(group.files)
    control_label = "the fixed copy" if isinstance(group.cases[0], LoadCase) else "the control"
    changes = _iter_changes(texts, _decode_files(group.control_files or group.files), control_label)
    main = "tokenizer_config.json" if group.layer == "folder" else "tokenizer.json"
    config = list(_iter_settings(texts.get(main, "")))
    if group.layer == "folder":
        config.append(("files", ", ".join(texts)))
    template = texts[TEMPLATE_FILE] if group.layer == CHAT_TEMPLATE_LAYER else ""
    return GroupView(
        escape_text(group.description),
        [
            (escape_text(location), escape_text(text))
            for location, text in islice(changes, _MAX_CHANGES)
        ],
        [(escape_text(key), escape_text(text)) for key, text in config],
        group.requirements,
        "\n".join(map(escape_text, template.split("\n"))),
    )


def _decode_files(files: VectorFiles) -> dict[str, str]:
    return {name: to_file_bytes(file).decode("utf-8", "replace") for name, file in files.items()}


def _parse_json(text: str) -> Any:
    """Return `text` parsed as JSON, or `_ABSENT` if it cannot be parsed."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _ABSENT


def _iter_settings(text: str) -> Iterator[LabeledValue]:
    """Yield each top-level key and formatted value of the JSON `text`, except null and []."""
    if isinstance(document := _parse_json(text), dict):
        for key in sorted(document, key=LOW_PRIORITY_KEYS.__contains__):
            if document[key] not in (None, []):
                yield key, _format_value(document[key])


def _iter_changes(
    texts: dict[str, str], control_texts: dict[str, str], control_label: str
) -> Iterator[LabeledValue]:
    """Yield the location and description of each difference of `texts` from `control_texts`.

    Both map file names to contents. `control_label` names the latter in the descriptions.
    """
    for name in dict.fromkeys([*texts, *control_texts]):
        text, control_text = texts.get(name), control_texts.get(name)
        if text == control_text:
            continue
        if text is None or control_text is None:
            yield (
                name,
                f"only {control_label} has this file"
                if text is None
                else f"{control_label} has no such file",
            )
            continue
        value, control_value = _parse_json(text), _parse_json(control_text)
        differences = (
            []
            if _ABSENT in (value, control_value)
            else list(_iter_differences(value, control_value, ""))
        )
        for path, part, control_part in differences:
            location = f"{name}: {path.lstrip('.')}" if path else name
            yield (
                location,
                f"{_format_value(part)} (in {control_label}: {_format_value(control_part)})",
            )
        if not differences:  # the raw text differs, as with a duplicate key
            yield (
                name,
                text
                if len(text) < _MAX_VERBATIM_LENGTH
                else format_difference_context(text, control_text),
            )


def _iter_differences(value: Any, control_value: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Yield the path and both values wherever the JSON `value` and `control_value` differ."""
    if isinstance(value, dict) and isinstance(control_value, dict):
        if value.get("type") != control_value.get("type") and path:
            yield path, value, control_value
            return
        for key in dict.fromkeys([*value, *control_value]):
            step = f".{key}" if key.isidentifier() else f"[{json.dumps(key, ensure_ascii=False)}]"
            yield from _iter_differences(
                value.get(key, _ABSENT), control_value.get(key, _ABSENT), path + step
            )
    elif (
        isinstance(value, list)
        and isinstance(control_value, list)
        and len(value) == len(control_value)
    ):
        for index, pair in enumerate(zip(value, control_value, strict=True)):
            yield from _iter_differences(*pair, f"{path}[{index}]")
    elif value != control_value or type(value) is not type(control_value):
        yield path, value, control_value


def _format_value(value: Any) -> str:
    """Return `value` as JSON, abbreviated if long, or "absent" for `_ABSENT`."""
    if value is _ABSENT:
        return "absent"
    serialized = json.dumps(value, ensure_ascii=False)
    is_short = len(serialized) < _MAX_VERBATIM_LENGTH
    return serialized if is_short else json.dumps(abbreviate_value(value), ensure_ascii=False)
