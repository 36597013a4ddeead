"""Excerpts of a group's files, for display next to a failure."""

import json
from typing import Any

from tokspec.certification.vectors import LoadCase, VectorGroup, to_file_bytes
from tokspec.comparison.structure.messages import find_first_difference
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER
from tokspec.files.families import TEMPLATE_FILE
from tokspec.tokenizer.added_token_ids import assign_added_token_ids

_MAX_EXCERPT_LENGTH = 600
_MAX_ITEMS = 8
_MAX_TEXT_LENGTH = 200
_CONTEXT_LENGTH = 60
LOW_PRIORITY_KEYS = ("added_tokens", "added_tokens_decoder", "decoder")


def format_config_excerpt(group: VectorGroup) -> str:
    """Return an abbreviated tokenizer.json, tokenizer_config.json or chat template of `group`.

    For a load case, return the text around the first difference from the valid control files.
    """
    texts = {name: to_file_bytes(f).decode("utf-8", "replace") for name, f in group.files.items()}
    if group.control_files and isinstance(group.cases[0], LoadCase):
        for name, text in texts.items():
            control_text = to_file_bytes(group.control_files.get(name, "")).decode(
                "utf-8", "replace"
            )
            if text != control_text:
                return f"{name}: {format_difference_context(text, control_text)}"
    main_file = "tokenizer_config.json" if group.layer == "folder" else "tokenizer.json"
    if group.layer == CHAT_TEMPLATE_LAYER:
        summary = texts.get(TEMPLATE_FILE, "")
    else:
        summary = _summarize_config(texts.get(main_file, ""), group.feature.partition(".")[0])
    if len(summary) > _MAX_EXCERPT_LENGTH:
        summary = f"{summary[:_MAX_EXCERPT_LENGTH]}..."
    return f"{summary} in a folder of {', '.join(texts)}" if group.layer == "folder" else summary


def get_tokens_by_id(group: VectorGroup) -> dict[int, str]:
    """Return the token of each id in the tokenizer.json of `group`, or {} if that is not known."""
    if group.layer == "folder":  # the tokenizer class may renumber the tokens
        return {}
    try:
        document = json.loads(to_file_bytes(group.files["tokenizer.json"]))
        vocab = document["model"]["vocab"]
        is_mapping = isinstance(vocab, dict)
        tokens = vocab if is_mapping else [piece for piece, _ in vocab]
        by_id = {id_: token for token, id_ in vocab.items()} if is_mapping else enumerate(tokens)
        contents = [token["content"] for token in document.get("added_tokens", ())]
        added_ids = assign_added_token_ids(contents, tokens)  # the stated ids are ignored
        return dict(by_id) | {id_: content for content, id_ in added_ids.items()}
    except (ValueError, TypeError, LookupError, RecursionError):
        return {}


def format_difference_context(text: str, control_text: str) -> str:
    """Return the part of `text` around its first difference from `control_text`."""
    index = find_first_difference(text, control_text)
    return f"...{text[max(0, index - _CONTEXT_LENGTH) : index + _CONTEXT_LENGTH]}..."


def _summarize_config(text: str, slot: str) -> str:
    """Return the JSON in `text` abbreviated: `slot` first, then the other keys that are set."""
    try:
        document = json.loads(text)
        keys = sorted(document, key=lambda key: (key != slot, key in LOW_PRIORITY_KEYS))
        summary = {
            key: abbreviate_value(document[key]) for key in keys if document[key] not in (None, [])
        }
    except (ValueError, TypeError, IndexError, RecursionError):
        return text[:_MAX_EXCERPT_LENGTH] or "{}"
    summary.pop("version", None)
    return json.dumps(summary, ensure_ascii=False)


def abbreviate_value(value: Any) -> Any:
    """Return the JSON `value` with long strings truncated and large collections as counts."""
    if isinstance(value, str):
        return value if len(value) <= _MAX_TEXT_LENGTH else f"{value[:_MAX_TEXT_LENGTH]}..."
    is_component = isinstance(value, dict) and isinstance(value.get("type"), str)
    if isinstance(value, dict | list) and len(value) > _MAX_ITEMS and not is_component:
        return f"<{len(value)} entries>"
    if isinstance(value, dict):
        is_added_token = "lstrip" in value  # only its enabled flags are listed
        return {
            key: abbreviate_value(item)
            for key, item in value.items()
            if item is not None and not (is_added_token and item is False)
        }
    return [abbreviate_value(item) for item in value] if isinstance(value, list) else value
