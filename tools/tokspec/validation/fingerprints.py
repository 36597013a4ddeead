"""Identify a finding independently of its wording, its line and the formatting of its file."""

import hashlib
import json
import re

from tokspec.engines.requests import Chat
from tokspec.files.documents import Document
from tokspec.files.pointers import split_pointer
from tokspec.validation.rule import Diagnostic

_FINGERPRINT_LENGTH = 16
_QUOTED_VALUE = re.compile(r'"((?:[^"\\]|\\.)*)"')
_INTEGER = re.compile(r"(?<![\w.,])(?<!line )-?\d[\d,]*(?<!,)(?!\.?\w)")  # not in a version


def compute_fingerprint(diagnostic: Diagnostic, document: Document | None) -> str:
    """Return a digest of the rule, the location and the subject of `diagnostic`.

    `document` is the file that it is in. Array indexes and token ids in the pointer are omitted,
    because they change when another member is inserted.
    """
    steps = split_pointer(diagnostic.pointer or "")
    is_chat = isinstance(diagnostic.counterexample, Chat)
    parts = [
        diagnostic.rule.name,
        diagnostic.file,
        [step for step in steps if not step.isdecimal()],
        diagnostic.subject,
        _list_message_values(diagnostic.message, steps),
        diagnostic.counterexample_text if is_chat else None,
        # The message names only the first occurrence, so any other could have been replaced.
        _get_section(document, steps) if document and diagnostic.count > 1 else None,
    ]
    digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode())
    return digest.hexdigest()[:_FINGERPRINT_LENGTH]


def _list_message_values(message: str, pointer_steps: list[str]) -> list[str]:
    """Return the values that `message` quotes or, without any, its integers."""
    quoted_values = set(_QUOTED_VALUE.findall(message)).difference(pointer_steps)
    return sorted(quoted_values or set(_INTEGER.findall(message)))


def _get_section(document: Document, pointer_steps: list[str]) -> object:
    """Return the top-level JSON member at `pointer_steps`, or else the words of `document`."""
    if not document.is_json or document.problem:
        return b" ".join(document.data.split()).hex()
    value = document.value
    return value.get(pointer_steps[0]) if pointer_steps and isinstance(value, dict) else value
