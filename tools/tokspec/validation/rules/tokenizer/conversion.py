"""Report load errors of version 2.0 readers that no other diagnostic explains."""

from collections.abc import Iterator

from tokspec.files.pointers import split_pointer
from tokspec.readers.tokenizers import list_version_2_readers
from tokspec.validation.rule import Context, Diagnostic, Unchecked, Verdict, build_reject_effects
from tokspec.validation.rules.tokenizer.lenient_parsing import check_lenient_parsing
from tokspec.validation.rules.tokenizer.loading import check_loading, diagnose_parse_issue
from tokspec.validation.rules.tokenizer.parsed_file import get_parsed_file
from tokspec.validation.rules.tokenizer.post_processors import check_templates
from tokspec.validation.rules.tokenizer.saved_settings import check_saved_settings
from tokspec.validation.rules.tokenizer.unknown_text import check_unknown_text

# The checks whose diagnostics include the effects of `ParsedFile.get_conversion_effects`.
# `is_superseded_by` cannot express this, since the same rules report every release's load errors.
_EXPLAINING_CHECKS = (
    check_loading,
    check_lenient_parsing,
    check_templates,
    check_unknown_text,
    check_saved_settings,
)


def check_conversion(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Report why tokenizers 1.0.0 cannot convert tokenizer.json, unless another check does."""
    parsed, readers = get_parsed_file(context), list_version_2_readers()
    if issues := parsed.converted.errors:
        diagnostics = (
            f for check in _EXPLAINING_CHECKS for f in check(context) if isinstance(f, Diagnostic)
        )
        # The parser stops at the first error under each top-level key.
        reported_keys = [
            split_pointer(diagnostic.pointer or "")[:1]
            for diagnostic in diagnostics
            if any(diagnostic.effects.get(reader) is Verdict.REFUSES for reader in readers)
        ]
        if not (reported_keys and parsed.parse_result.errors):
            for issue in issues:
                if split_pointer(issue.pointer)[:1] not in reported_keys:
                    yield diagnose_parse_issue(parsed, issue, build_reject_effects(*readers))
    if any(notice.kind == "foreign-regex" for notice in parsed.converted.notices):
        reason = (
            "a regex is not valid in version 1.0, and tokenizers 1.0.0 has a different regex engine"
        )
        yield Unchecked(parsed.name, reason, readers)
