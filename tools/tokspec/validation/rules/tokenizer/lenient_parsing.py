"""Rules for invalid or unknown fields that load only because the library parses leniently."""

from collections.abc import Iterator

from tokspec.files.edits import RenameKey
from tokspec.files.pointers import build_pointer
from tokspec.files.schemas import list_schema_errors
from tokspec.formatting import quote_text
from tokspec.tokenizer.nodes import ParseNotice, find_closest_name
from tokspec.validation.rule import Context, Diagnostic, Fix, Rule, Severity, format_total
from tokspec.validation.rules.tokenizer.parsed_file import ParsedFile, get_parsed_file

LOADS_BY_ACCIDENT = Rule(
    "loads-by-accident",
    """A part of `tokenizer.json` loads only because the library tries each component type until one
    parses.

    It matches most components by their fields when `type` is wrong, and post-processors always. So
    a `RobertaProcessing` that lacks a flag runs as `BertProcessing`, and an untyped BPE model with
    one bad merge runs as `WordLevel`. tokenizers 1.0.0 and other libraries select the component by
    `type`, and reject the file or give different token ids.

    Give the component its correct `type` and all the fields of that type.""",
    Severity.WARNING,
)
MISSPELLED_FIELD = Rule(
    "misspelled-field",
    """A key inside `tokenizer.json` is close to the name of an option that is not set.

    The library ignores keys that it does not know, so the option keeps its default.

    Rename the key. That turns the option on, and can change ids.""",
    Severity.WARNING,
)
IGNORED_FIELD = Rule(
    "ignored-field",
    """A component of `tokenizer.json` has a key that the library does not know.

    It has no effect, and is lost when the library saves the file.

    Remove the key, unless another program needs it.""",
)


def check_lenient_parsing(context: Context) -> Iterator[Diagnostic]:
    """Report keys that tokenizers ignores, and invalid components that it loads anyway."""
    parsed = get_parsed_file(context)
    groups: dict[tuple[str, str], list[ParseNotice]] = {}
    for notice in parsed.parse_result.notices:
        if notice.kind in ("accident", "unknown-key"):
            subject = notice.detail if notice.kind == "accident" else notice.detail[0]
            groups.setdefault((notice.kind, subject), []).append(notice)
    ignored = []
    for (kind, _), notices in groups.items():
        first = notices[0]
        if kind == "accident":
            yield _diagnose_loads_by_accident(parsed, first, len(notices))
        elif intended_key := find_closest_name(*first.detail):
            yield _diagnose_misspelled_field(parsed, first, intended_key, len(notices))
        else:
            ignored += notices
    if (
        parsed.parse_result.is_v2
        and parsed.parse_result.file
        and not any(k == "accident" for k, _ in groups)
    ):
        yield from _check_version_2_schema(context, parsed)
    if ignored:
        yield parsed.build_diagnostic(
            IGNORED_FIELD,
            ignored[0].pointer,
            f"tokenizers ignores the key {quote_text(ignored[0].detail[0])}"
            + format_total(len(ignored), "key"),
            "remove the key, unless another program needs it",
            count=len(ignored),
            at_key=True,
        )


def _diagnose_loads_by_accident(parsed: ParsedFile, notice: ParseNotice, count: int) -> Diagnostic:
    """Return the diagnostic for an invalid component that loads only through lenient parsing."""
    return parsed.build_diagnostic(
        LOADS_BY_ACCIDENT,
        notice.pointer,
        notice.detail + format_total(count, "occurrence"),
        "follow the schema: give the component its correct type and all the fields of that type",
        effects=parsed.get_conversion_effects(notice.pointer),
        count=count,
    )


def _check_version_2_schema(context: Context, parsed: ParsedFile) -> Iterator[Diagnostic]:
    """Yield a diagnostic if a version 2.0 file violates the 2.0 schema.

    The Python package converts even a file that declares "2.0", so it accepts mixed versions.
    """
    value = context.target.documents["tokenizer.json"].value
    errors = [] if value is None else list_schema_errors("tokenizer/2.0", value)
    if errors:
        detail = f"the file does not match the version 2.0 schema: {errors[0].message[-100:]}"
        notice = ParseNotice("accident", build_pointer(*errors[0].instance_path), detail)
        yield _diagnose_loads_by_accident(parsed, notice, len(errors))


def _diagnose_misspelled_field(
    parsed: ParsedFile, notice: ParseNotice, intended_key: str, count: int
) -> Diagnostic:
    """Return the diagnostic for an ignored key, with a fix that renames it to `intended_key`."""
    rename = f"rename the key to {quote_text(intended_key)}"
    return parsed.build_diagnostic(
        MISSPELLED_FIELD,
        notice.pointer,
        f"{quote_text(notice.detail[0])} is ignored, "
        f"so {quote_text(intended_key)} keeps its default" + format_total(count, "occurrence"),
        rename,
        count=count,
        fix=Fix(rename, (RenameKey(parsed.name, notice.pointer, intended_key),)),
        at_key=True,
    )
