"""Schema violations and repeated keys that no more specific rule reports."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tokspec.errors import TokspecError
from tokspec.files.documents import Document
from tokspec.files.families import FILE_NAMES, FileFamily
from tokspec.files.pointers import build_pointer, is_within, split_pointer
from tokspec.files.schemas import (
    describe_schema_error,
    list_path_values,
    list_schema_errors,
    load_dispatch_schema,
    load_schema,
)
from tokspec.files.targets import ModelDirectory
from tokspec.formatting import quote_text
from tokspec.validation.rule import Context, Diagnostic, Rule, Severity, format_total
from tokspec.validation.rules.files.families import has_wrong_family

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError


def _is_explained_by(diagnostic: Diagnostic, other: Diagnostic) -> bool:
    """Return whether `other` reports the JSON value of `diagnostic`, a parent or a child of it.

    `other` must come from a different rule, and be more than a note.
    """
    is_note = not other.effects and (other.severity or other.rule.severity) is Severity.NOTE
    if (
        is_note
        or other.file != diagnostic.file
        or diagnostic.pointer is None
        or other.pointer is None
    ):
        return False
    is_ancestor = other.pointer != "" and is_within(diagnostic.pointer, other.pointer)
    return other.rule is not diagnostic.rule and (
        is_ancestor or is_within(other.pointer, diagnostic.pointer)
    )


SCHEMA_VIOLATION = Rule(
    "schema-violation",
    """A value does not match the file's JSON Schema.

    transformers checks few types: the string `"false"` counts as true. Other readers may reject the
    value or ignore it. This is a warning, unless `--schema` names the schema. This rule is not
    reported where a more specific rule reports the same location.

    Give the value the type that the message names. `tokspec export schemas` writes the schemas out
    for an editor.""",
    Severity.WARNING,
    is_superseded_by=lambda diagnostic, other: (
        diagnostic.severity is not Severity.ERROR and _is_explained_by(diagnostic, other)
    ),
)
SHADOWED_KEY = Rule(
    "shadowed-key",
    """An object has the same key twice, and only the last value counts.

    The usual cause is a merge or a manual edit. Changing the first value has no effect, and a
    parser that keeps the first value reads a different tokenizer.

    Remove the earlier member.""",
    Severity.WARNING,
    is_superseded_by=lambda diagnostic, other: (
        other.rule.name == "repeated-key" and _is_explained_by(diagnostic, other)
    ),
)

# tokenizer.json is omitted: its own rules report exactly what each release rejects.
_DEFAULT_SCHEMAS = {
    FileFamily.TOKENIZER_CONFIG: "tokenizer-config/any",
    FileFamily.SPECIAL_TOKENS_MAP: "special-tokens-map/v1",
    FileFamily.ADDED_TOKENS: "added-tokens/v1",
    FileFamily.VOCAB: "vocab/v1",
    FileFamily.PROCESSOR_TEMPLATE: "chat-template-json/v1",
    FileFamily.GENERATION_CONFIG: "generation-config/v1",
}
_MESSAGE_END_LENGTH = 100  # characters at each end of a long message


def check_schema_violation(context: Context) -> Iterator[Diagnostic]:
    """Validate JSON files against their schemas. Only violations of `--schema` are errors."""
    selected_document = _find_schema_document(context)
    for document in context.documents.values():
        if not document.is_json or document.problem:
            continue
        if document is selected_document and context.schema:
            yield from _iter_violations(document, context.schema, Severity.ERROR)
        elif document.family in _DEFAULT_SCHEMAS and not has_wrong_family(document):
            yield from _iter_violations(
                document, _DEFAULT_SCHEMAS[document.family], Severity.WARNING
            )


def check_shadowed_key(context: Context) -> Iterator[Diagnostic]:
    """Report each JSON file in which an object has the same key twice."""
    for document in context.documents.values():
        pointers = document.duplicate_keys if document.is_json else []
        if not pointers:
            continue
        key = split_pointer(pointers[0])[-1]
        message = f"{quote_text(key)} appears twice, and the last value is used"
        message += format_total(len(pointers), "repeated key")
        yield Diagnostic(
            SHADOWED_KEY,
            document.name,
            pointers[0],
            message,
            "remove the earlier occurrence",
            count=len(pointers),
            at_key=True,
        )


def _find_schema_document(context: Context) -> Document | None:
    """Return the document that `--schema` applies to, or None without that option."""
    if context.schema is None:
        return None
    family, target = context.schema.partition("/")[0], context.target
    title = load_schema(context.schema)["title"]  # a file name, for the schemas of users' files
    for document in target.documents.values():
        is_match = document.family == family or document.name == title
        if is_match or not isinstance(target, ModelDirectory):
            return document
    expected_name = title if title.endswith(".json") else "file"
    if family in FILE_NAMES:
        expected_name = FILE_NAMES[FileFamily(family)][0]
    raise TokspecError(
        f"{target.label} has no {expected_name} to validate against the schema {context.schema}"
    )


def _iter_violations(document: Document, schema: str, severity: Severity) -> Iterator[Diagnostic]:
    """Yield one diagnostic for each keyword of `schema` that `document` violates."""
    value = _replace_nonstandard_values(document) if document.strict_problem else document.value
    groups: dict[tuple[str | int, ...], tuple[ValidationError, int]] = {}
    for error in list_schema_errors(schema, value):
        first, count = groups.get(keyword := tuple(error.schema_path), (error, 0))
        groups[keyword] = (first, count + 1)
    errors_by_path = {
        tuple(error.instance_path): (error, n) for error, n in reversed(groups.values())
    }
    for path, (error, count) in reversed(errors_by_path.items()):
        message = _format_error(schema, error) + format_total(count, "occurrence")
        help_text = _find_description(load_dispatch_schema(schema), error.schema_path)
        yield Diagnostic(
            SCHEMA_VIOLATION,
            document.name,
            build_pointer(*path),
            message,
            f"{schema} says: {help_text}" if help_text else f"see the schema {schema}",
            count=count,
            severity=severity,
        )


def _replace_nonstandard_values(document: Document) -> Any:
    """Return the value of `document` without NaN and unpaired surrogates.

    The validator accepts neither, and `nonstandard-json` reports them.
    """
    text = json.dumps(document.value, ensure_ascii=False).encode("utf-8", "replace")
    return json.loads(text, parse_constant=lambda _: 0.5)


def _format_error(schema: str, error: "ValidationError") -> str:
    """Return the message of `error` with the key name instead of the value, which may be huge."""
    path, value = error.instance_path, error.instance
    key_indexes = [index for index, step in enumerate(path) if isinstance(step, str)]
    subject = "the document"
    if key_indexes:
        items = "".join(f"[{step}]" for step in path[key_indexes[-1] + 1 :])
        subject = quote_text(str(path[key_indexes[-1]])) + items
    if predicate := describe_schema_error(schema, error):
        return f"{subject} {predicate}"
    value_json = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if error.schema_path and error.schema_path[-1] in ("anyOf", "oneOf", "not"):
        return f"{subject} matches none of the forms that the schema allows"
    if error.message.startswith(f"{value_json} "):
        return f"{subject} {_truncate_middle(error.message[len(value_json) + 1 :])}"
    return f"in {subject}: {_truncate_middle(error.message)}"


def _truncate_middle(text: str) -> str:
    return (
        text
        if len(text) <= 2 * _MESSAGE_END_LENGTH
        else f"{text[:_MESSAGE_END_LENGTH]}...{text[-_MESSAGE_END_LENGTH:]}"
    )


def _find_description(schema: Any, path: list[str | int]) -> str | None:
    """Return the innermost `description` along `path` in `schema`, or None."""
    descriptions = [
        value["description"]
        for value in list_path_values(schema, path)[1:]
        if isinstance(value, dict) and isinstance(value.get("description"), str)
    ]
    return descriptions[-1] if descriptions else None
