"""Add one fault to a valid sample. Its label comes from the edit, never from `validate`."""

from collections.abc import Container, Iterator
from typing import Any

from hypothesis import strategies as st

from tokspec.files.pointers import build_pointer
from tokspec.fuzzing.edits import ABSENT, FaultEdit, JsonPath, copy_with_edit, iter_document_parts
from tokspec.fuzzing.pipelines import SEQUENCE_MEMBER_KEYS
from tokspec.fuzzing.samples import PlantedFault, Sample
from tokspec.fuzzing.schema_strategies import Json, SchemaStrategies, get_tokenizer_strategies

_MISSING_TOKEN = "<no such token>"
# The library reads these by their fields, so an invalid field selects another processor type.
_READ_BY_FIELDS = ("post_processor.RobertaProcessing",)
# The 2.0 reader tolerates the absence of these, and an invalid value in any optional field.
_UNCHECKED_IN_2 = (
    *SEQUENCE_MEMBER_KEYS.values(), "byte_level", "control", "delimiter", "prepend_scheme",
    "strip_accents",
)  # fmt: skip


def iter_tokenizer_faults(document: Json) -> Iterator[FaultEdit]:
    """Yield edits that each make the valid tokenizer.json `document` violate one rule."""
    schema = get_tokenizer_strategies(document["version"])
    yield FaultEdit("unknown-top-level-key", ("$schema",), "tokenizer.schema.json")
    yield FaultEdit("unknown-top-level-key", ("pretokenizer",), None)
    is_version_1 = document["version"] == "1.0"
    if is_version_1:
        yield FaultEdit("unsupported-version", ("version",), "1.1")
    yield from _iter_model_faults(document["model"], is_version_1=is_version_1)
    for path, name, part in iter_document_parts(document):
        required = schema.get_definition(name).get("required", ())
        for edit in _iter_schema_faults(schema, path, name, part):
            key = edit.path[-1]
            if name not in _READ_BY_FIELDS and (is_version_1 or _is_checked_in_2(key, required)):
                yield edit
        if is_version_1 and name == "pre_tokenizer.FixedLength":
            yield FaultEdit("fixed-length-zero", (*path, "length"), 0)
        yield from _iter_semantic_faults(path, name, part)


def _is_checked_in_2(key: str | int, required: Container[str | int]) -> bool:
    """Return whether the tokenizer.json 2.0 reader rejects a missing or invalid field `key`."""
    return key in required and key not in _UNCHECKED_IN_2


def _iter_schema_faults(
    schema: SchemaStrategies, path: JsonPath, name: str, part: Json
) -> Iterator[FaultEdit]:
    """Yield edits of `part` that drop a required field, or set an invalid value or `type`."""
    for key in schema.get_definition(name).get("required", ()):
        if key != "type":
            yield FaultEdit("missing-field", (*path, key), ABSENT, path)
    for key, field in schema.get_fields(name).items():
        if key in part and "contentEncoding" not in field:
            yield from (
                FaultEdit("wrong-value", (*path, key), invalid)
                for invalid in _iter_invalid_values(field)
            )
    if path[0] in ("model", "pre_tokenizer"):  # the other slots fall back on the fields
        yield FaultEdit("unknown-type", (*path, "type"), part["type"].lower())


def _iter_invalid_values(field: Json) -> Iterator[Any]:
    """Yield values that violate the JSON Schema `field`."""
    json_types = field.get("type", ())
    if "enum" in field:
        yield field["enum"][0].swapcase()
    elif "boolean" in json_types:
        yield from ("true", 1)
    elif "integer" in json_types:
        yield from (-1, 1.5, "1")
    elif "number" in json_types:
        yield field["maximum"] + 1.5
    elif json_types == "string":
        yield from (7, "ab") if field.get("maxLength") == 1 else (7, None)


def _iter_model_faults(model: Json, *, is_version_1: bool) -> Iterator[FaultEdit]:
    """Yield edits that break the unknown token or a merge of `model`."""
    if model["type"] == "Unigram":
        yield FaultEdit("unk-id-out-of-range", ("model", "unk_id"), len(model["vocab"]))
    elif model["type"] != "BPE":
        yield FaultEdit("unk-not-in-vocab", ("model", "unk_token"), _MISSING_TOKEN)
    for index, (_, right) in enumerate(model.get("merges", ())):
        yield FaultEdit("merge-not-in-vocab", ("model", "merges", index), [_MISSING_TOKEN, right])
        if is_version_1:
            yield FaultEdit("malformed-merge", ("model", "merges", index), [right])


def _iter_semantic_faults(path: JsonPath, name: str, part: Json) -> Iterator[FaultEdit]:
    """Yield edits of `part` that break its regex, character map, Metaspace prefix or template."""
    if isinstance(part.get("pattern", {}).get("Regex"), str):
        for regex in ("(a", "[a", r"\p{Nothing}", "(?P<name>a)"):
            yield FaultEdit("invalid-regex", (*path, "pattern", "Regex"), regex)
    if name == "normalizer.Precompiled":
        yield FaultEdit("invalid-charsmap", (*path, "precompiled_charsmap"), "not base64!")
    if name.endswith(".Metaspace") and "split" in part and part.get("prepend_scheme") != "never":
        yield FaultEdit("metaspace-prefix-conflict", (*path, "add_prefix_space"), False)
    for index, piece in enumerate(part["single"] if "special_tokens" in part else ()):
        piece_path = (*path, "single", index)
        if "Sequence" in piece:
            yield FaultEdit(
                "template-single-uses-b", (*piece_path, "Sequence", "id"), "B", piece_path
            )
        else:
            yield FaultEdit(
                "template-token-undeclared",
                (*piece_path, "SpecialToken", "id"),
                _MISSING_TOKEN,
                piece_path,
            )


_REJECTED_VALUE_RULE = "config-value-refused"
_EXTRA_TOKENS_KEY = "extra_special_tokens"
_ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token")


def remove_nonportable_keys(file: str, document: Json) -> Json:
    """Return `document` without the forms that one major version rejects, which would be a second
    fault.
    """
    if file == "special_tokens_map.json":
        return {key: value for key, value in document.items() if key != "additional_special_tokens"}
    if file == "tokenizer_config.json" and not isinstance(
        document.get(_EXTRA_TOKENS_KEY, {}), dict
    ):
        return {key: value for key, value in document.items() if key != _EXTRA_TOKENS_KEY}
    return document


def iter_config_faults(config: Json) -> Iterator[FaultEdit]:
    """Yield edits of `config` that make both transformers 4 and 5 fail to load."""
    yield FaultEdit("key-shadows-method", ("add_special_tokens",), True)
    for side in ("padding_side", "truncation_side"):
        yield from (
            FaultEdit(_REJECTED_VALUE_RULE, (side,), invalid) for invalid in ("Left", "both", 0)
        )
    for role in _ROLES:
        # A side file would override the bad value.
        if role not in config or "added_tokens_decoder" in config:
            yield from (
                FaultEdit(_REJECTED_VALUE_RULE, (role,), invalid)
                for invalid in (["<s>"], {"content": "<s>"}, 5)
            )
    for token_id in config.get("added_tokens_decoder", ()):
        location = ("added_tokens_decoder", token_id)
        yield FaultEdit(_REJECTED_VALUE_RULE, location, "<s>")
        yield FaultEdit(_REJECTED_VALUE_RULE, (*location, "lstrip"), "false")
    if "added_tokens_decoder" in config:
        yield FaultEdit(_REJECTED_VALUE_RULE, ("added_tokens_decoder",), None)


def iter_special_tokens_map_faults(roles: Json) -> Iterator[FaultEdit]:
    """Yield edits that put a value of the wrong type in the special_tokens_map.json `roles`."""
    for role in _ROLES:
        yield from (FaultEdit(_REJECTED_VALUE_RULE, (role,), invalid) for invalid in (5, True))
        if isinstance(roles.get(role), dict):
            yield FaultEdit(_REJECTED_VALUE_RULE, (role, "lstrip"), "false")


def iter_added_tokens_faults(table: Json) -> Iterator[FaultEdit]:
    """Yield edits that replace an id in the added_tokens.json `table` with a non-integer."""
    for token, token_id in table.items():
        yield from (
            FaultEdit(_REJECTED_VALUE_RULE, (token,), invalid)
            for invalid in (str(token_id), None, [token_id])
        )


def iter_vocab_faults(vocab: Json) -> Iterator[FaultEdit]:
    """Yield edits that make a token id in the vocab.json `vocab` negative or fractional."""
    for token, token_id in vocab.items():
        if isinstance(token_id, dict):
            yield FaultEdit("schema-violation", (token, "<unk>"), -1)
        else:
            yield from (
                FaultEdit("invalid-vocab-json", (token,), invalid)
                for invalid in (-1, token_id + 0.5)
            )


_FAULT_GENERATORS = {
    "tokenizer.json": iter_tokenizer_faults,
    "tokenizer_config.json": iter_config_faults,
    "special_tokens_map.json": iter_special_tokens_map_faults,
    "added_tokens.json": iter_added_tokens_faults,
    "vocab.json": iter_vocab_faults,
}
# In a model directory, the other files may not be read, so a fault in them may have no effect.
_ALWAYS_READ = ("tokenizer.json", "tokenizer_config.json")


@st.composite
def draw_invalid_sample(draw: st.DrawFn, valid: st.SearchStrategy[Sample]) -> Sample:
    """Draw a sample from `valid`, and apply one edit that `validate` must report."""
    drawn = draw(valid)
    files = {name: remove_nonportable_keys(name, content) for name, content in drawn.files.items()}
    sample = Sample(files, drawn.texts)
    options: dict[tuple[str, str], list[FaultEdit]] = {}
    for file, edit in iter_fault_edits(sample):
        options.setdefault((file, edit.rule), []).append(edit)
    # Draw the rule first, or missing and mistyped fields would dominate.
    file, rule = draw(st.sampled_from(list(options)))
    return apply_fault_edit(sample, file, draw(st.sampled_from(options[file, rule])))


def iter_fault_edits(sample: Sample) -> Iterator[tuple[str, FaultEdit]]:
    """Yield the file name and edit of each fault that can be added to `sample`."""
    for file, document in sample.files.items():
        if len(sample.files) == 1 or file in _ALWAYS_READ:
            yield from ((file, edit) for edit in _FAULT_GENERATORS[file](document))


def apply_fault_edit(sample: Sample, file: str, edit: FaultEdit) -> Sample:
    """Return `sample` with `edit` applied to `file`, labeled with the expected rule and pointer."""
    files = sample.files | {file: copy_with_edit(sample.files[file], edit.path, edit.new_value)}
    location = edit.path if edit.reported_path is None else edit.reported_path
    return Sample(files, sample.texts, PlantedFault(edit.rule, file, build_pointer(*location)))
