"""Preview a target after edits, without serializing it where possible."""

import json
from collections.abc import Hashable, Sequence
from functools import cached_property

from tokspec.files.documents import Document
from tokspec.files.edits import Edit, SetValue, apply_edits, apply_target_edits
from tokspec.files.families import FILE_NAMES, FileFamily
from tokspec.files.json_parsing import JsonParseResult
from tokspec.files.pointers import split_pointer
from tokspec.files.targets import Target

(_CONFIG,) = FILE_NAMES[FileFamily.TOKENIZER_CONFIG]


def preview_edits(target: Target, edits: Sequence[Edit]) -> Target:
    """Like `apply_target_edits`, with a fast path if `edits` only set top-level config keys."""
    config = target.get(_CONFIG)
    is_valid_object = config and isinstance(config.value, dict) and not config.strict_problem
    key_edits = [
        edit
        for edit in edits
        if isinstance(edit, SetValue)
        and edit.file == _CONFIG
        and len(split_pointer(edit.pointer)) == 1
    ]
    if not (config and is_valid_object and len(key_edits) == len(edits)):
        return apply_target_edits(target, edits)
    return target.replace_documents(
        {**target.documents, _CONFIG: _PatchedDocument(config, key_edits)}
    )


class _PatchedDocument(Document):
    """A config with top-level keys overridden. `data` is serialized lazily."""

    def __init__(self, original: Document, edits: Sequence[SetValue]) -> None:
        self.name, self.family = original.name, original.family
        self._original, self._edits = original, edits
        self._edits_text = repr(edits)
        keys = {split_pointer(edit.pointer)[0]: edit.value for edit in edits}
        self.parsed_json = JsonParseResult(original.value | json.loads(json.dumps(keys)))

    @property
    def cache_key(self) -> Hashable:
        return self._original.cache_key, self._edits_text

    @cached_property
    def data(self) -> bytes:  # type: ignore[override]
        return apply_edits(self._original, self._edits)
