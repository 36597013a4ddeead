"""The parse results of tokenizer.json, whether or not any release loads it."""

import re
from typing import Any

from msgspec import Struct

from tokspec.files.cache import cached
from tokspec.files.pointers import is_within, split_pointer
from tokspec.readers.tokenizers import list_version_2_readers
from tokspec.tokenizer import ParseResult, get_parse_result
from tokspec.tokenizer import components as c
from tokspec.tokenizer.by_fields import read_model_without_merges, read_slots_by_fields
from tokspec.tokenizer.parser import read_as_tokenizers_1
from tokspec.validation.rule import Context, Diagnostic, Rule, Verdict, build_reject_effects

_NESTED_ARRAY_START = re.compile(rb"\[\s*\[")


class ParsedFile(Struct, frozen=True):
    name: str
    parse_result: ParseResult  # by the oracle of its version
    converted: ParseResult  # by the readers of version 2.0, which convert any file as they load it
    by_fields: ParseResult  # by the releases that select a component by its fields

    @property
    def has_merge_pairs(self) -> bool:
        """Whether the model is BPE, and its merges are arrays."""
        return isinstance(self.parse_result.parts.get("model"), c.BPE) and bool(
            _NESTED_ARRAY_START.match(self.get_raw_value("/model/merges"))
        )

    @property
    def fallback_model(self) -> c.Model | None:
        """What releases before 0.20 load in place of a BPE model in a form that they reject."""
        model = self.parse_result.parts.get("model")
        is_rejected = isinstance(model, c.BPE) and (model.dropout == 0 or self.has_merge_pairs)
        return read_model_without_merges(self.parse_result) if is_rejected else None

    def build_diagnostic(
        self, rule: Rule, pointer: str, message: str, help: str, **details: Any
    ) -> Diagnostic:
        """Return a diagnostic of `rule` at the JSON pointer `pointer` in this tokenizer.json."""
        return Diagnostic(rule, self.name, pointer, message, help, **details)

    def get_conversion_effects(self, pointer: str) -> dict[str, Verdict]:
        """Return `refuses` for tokenizers 1.0.0 if it rejects the value at `pointer`, else `{}`.

        It converts each file to format 2.0 on loading; an error above or below `pointer` counts
        too.

        A diagnostic with these effects counts as the explanation of that load error.
        """
        paths = (issue.pointer for issue in self.converted.errors)
        is_related = any(is_within(path, pointer) or is_within(pointer, path) for path in paths)
        return build_reject_effects(*list_version_2_readers()) if is_related else {}

    def get_raw_value(self, pointer: str) -> Any:
        """Return the JSON value at `pointer`, or None. The vocabulary and merges are still
        bytes.
        """
        value: Any = self.parse_result.raw_json
        for step in split_pointer(pointer):
            if isinstance(value, list) and step.isdecimal():
                value = value[int(step)] if int(step) < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return value


@cached()
def get_parsed_file(context: Context) -> ParsedFile:
    """Return tokenizer.json as parsed by the oracle of its version, and by other releases."""
    document = context.target.documents["tokenizer.json"]
    parse_result = get_parse_result(document)
    converted, by_fields = read_as_tokenizers_1(parse_result), read_slots_by_fields(parse_result)
    return ParsedFile(document.name, parse_result, converted, by_fields)
