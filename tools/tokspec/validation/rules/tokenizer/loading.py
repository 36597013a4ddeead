"""Which releases do not load the file, and why."""

from collections.abc import Collection, Iterator

from tokspec.files.cache import cached
from tokspec.files.pointers import split_pointer
from tokspec.formatting import quote_text
from tokspec.readers.registry import BACKEND, TOKENIZERS
from tokspec.readers.tokenizers import find_next_release, get_form_verdicts
from tokspec.tokenizer import ParseError
from tokspec.tokenizer import components as c
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Unchecked,
    Verdict,
    build_reject_effects,
    format_total,
)
from tokspec.validation.rules.tokenizer.parse_fixes import build_parse_fix, get_specific_help
from tokspec.validation.rules.tokenizer.parse_rules import RULE_AND_HELP
from tokspec.validation.rules.tokenizer.parsed_file import ParsedFile, get_parsed_file

VERSION_2_FILE = Rule(
    "version-2-file",
    """The file is in version 2.0 of the format, which only tokenizers 1.0.0 reads.

    1.0.0 saves only this version. Earlier releases, and transformers 4.57 and 5.27 with them,
    reject the file, usually with what looks like a JSON syntax error.

    Publish the 1.0 file that it was converted from: 1.0.0 reads that too.""",
)
MERGES_AS_PAIRS = Rule(
    "merges-as-pairs",
    """The merges are arrays of two strings, which tokenizers before 0.20 rejects.

    Every release from 0.20 writes this form. Older ones report "data did not match any variant of
    untagged enum ModelWrapper", and transformers before 4.45 requires an older one. If the model
    has no `type`, they may load it as another model instead: see `release-differs`.

    Upgrade the reader. If no merged token contains a space, `"a b"` instead of `["a", "b"]` means
    the same to every release.""",
)
NEEDS_NEWER_RELEASE = Rule(
    "needs-newer-release",
    """The file uses a form that older releases of tokenizers reject.

    `version` stayed `"1.0"` while the format grew. The later forms are `Metaspace` without
    `add_prefix_space` (0.19), the `ByteLevel` normalizer and a `dropout` of 0 (0.20), and
    `FixedLength` (0.21.2). Releases before 0.20 also reject a repeated key in a component.

    Require a newer release, or write the older form where the finding gives one.""",
)
_NEWER_KEYS = ("prepend_scheme", "split", "ignore_merges", "byte_fallback")


@cached()
def check_loading(context: Context) -> tuple[Diagnostic, ...]:
    """Return a diagnostic for each reason why a release of tokenizers rejects tokenizer.json."""
    parsed = get_parsed_file(context)
    issues = parsed.parse_result.errors
    # With an unknown version, the other errors are meaningless.
    issues = [r for r in issues if r.rule == "unsupported-version"] or issues
    diagnostics = [
        diagnose_parse_issue(parsed, issue, _get_issue_effects(parsed, issue)) for issue in issues
    ]
    if parsed.parse_result.is_v2:
        message = "only tokenizers 1.0.0 reads version 2.0 of this format"
        help_text = "publish the original version 1.0 file, which tokenizers 1.0.0 also reads"
        effects = build_reject_effects(*_get_version_1_readers())
        diagnostics.append(
            parsed.build_diagnostic(VERSION_2_FILE, "/version", message, help_text, effects=effects)
        )
    elif not parsed.parse_result.errors or any(
        len(diagnostic.effects) < len(_get_version_1_readers()) for diagnostic in diagnostics
    ):
        diagnostics += _check_newer_forms(parsed)
    return tuple(diagnostics)


def get_loading_readers(context: Context) -> tuple[str, ...]:
    """Return the releases of tokenizers that load the file."""
    diagnostics = check_loading(context)
    rejecting = {
        r
        for diagnostic in diagnostics
        for r, e in diagnostic.effects.items()
        if e is Verdict.REFUSES
    }
    rejecting |= get_parsed_file(context).get_conversion_effects("").keys()
    return tuple(reader for reader in TOKENIZERS if reader not in rejecting)


def _get_version_1_readers() -> Collection[str]:
    """Return the releases that read a file without converting it to version 2.0."""
    return get_form_verdicts(VERSION_2_FILE.name).keys()


def diagnose_parse_issue(
    parsed: ParsedFile, issue: ParseError, effects: dict[str, Verdict]
) -> Diagnostic:
    """Return the diagnostic for the parse error `issue`, with help and any automatic fix."""
    rule, help_text = RULE_AND_HELP[issue.rule]
    return parsed.build_diagnostic(
        rule,
        issue.pointer,
        issue.reason + format_total(issue.count, "merge" if "merge" in rule.name else "occurrence"),
        get_specific_help(parsed, issue) or help_text,
        effects=effects,
        count=issue.count,
        fix=build_parse_fix(parsed, issue),
        at_key=issue.rule in ("unknown-top-level-key", "repeated-key"),
    )


def _get_issue_effects(parsed: ParsedFile, issue: ParseError) -> dict[str, Verdict]:
    """Return the verdict of each tokenizers release for the parse error `issue`.

    A release that ignores the invalid key may load the file.
    """
    steps = split_pointer(issue.pointer) or [""]
    converted = parsed.get_conversion_effects(issue.pointer if len(steps) == 1 else f"/{steps[0]}")
    if parsed.parse_result.is_v2:
        return converted
    if issue.rule == "metaspace-prefix-conflict":
        return (
            build_reject_effects(
                *(r for r in _get_version_1_readers() if r in get_form_verdicts(issue.rule))
            )
            | converted
        )
    form = None
    if issue.rule == "wrong-value" and steps[-1] in _NEWER_KEYS:
        form = f"bad-{steps[-1]}"
    elif steps[0] in parsed.by_fields.parts:
        form = "fields-of-another-type"
    # The parser stopped here, so the result for a release that ignores this key is unknown.
    return {
        reader: Verdict.UNKNOWN
        if form and reader not in get_form_verdicts(form)
        else Verdict.REFUSES
        for reader in _get_version_1_readers()
    } | converted


def _check_newer_forms(parsed: ParsedFile) -> Iterator[Diagnostic]:
    """Report constructs that older tokenizers releases reject, such as merges written as arrays."""
    occurrences_by_form: dict[str, list[tuple[str, str, str]]] = {}
    for form, *details in _find_newer_forms(parsed):
        occurrences_by_form.setdefault(form, []).append((details[0], details[1], details[2]))
    for form, occurrences in occurrences_by_form.items():
        pointer, description, older_form = occurrences[0]
        rejecting = get_form_verdicts(form)
        yield parsed.build_diagnostic(
            MERGES_AS_PAIRS if form == MERGES_AS_PAIRS.name else NEEDS_NEWER_RELEASE,
            pointer,
            f"older releases of tokenizers reject {description}",
            f"use tokenizers {find_next_release(rejecting)} or later{older_form}",
            effects=build_reject_effects(*rejecting),
            count=len(occurrences),
        )


def _find_newer_forms(parsed: ParsedFile) -> Iterator[tuple[str, str, str, str]]:
    """Yield (name, pointer, description, workaround) for each form that older releases reject."""
    parts = parsed.parse_result.parts | parsed.by_fields.parts
    for error in parsed.by_fields.errors:
        steps = split_pointer(error.pointer)
        if steps[0] in parts:  # otherwise every release rejects it
            description = f"this {steps[0]}, since {error.reason}"
            is_newer_key = steps[-1] in _NEWER_KEYS
            form = f"repeated-{steps[-1]}" if is_newer_key else "repeated-component-key"
            yield form, error.pointer, description, ", or write it as an object with each key once"
    if isinstance(model := parts.get("model"), c.BPE) and parsed.fallback_model is None:
        if parsed.has_merge_pairs:
            as_strings = ', or write each merge as "a b" if no merged token contains a space'
            yield "merges-as-pairs", "/model/merges", "merges that are arrays", as_strings
        if model.dropout == 0:
            yield "dropout-zero", "/model/dropout", "a dropout of 0", ", or write null"
    for slot in ("normalizer", "pre_tokenizer", "decoder"):
        for pointer, step in c.iter_steps_with_pointers(parts.get(slot), f"/{slot}"):
            if isinstance(step, c.ByteLevelNormalizer):
                yield "byte-level-normalizer", pointer, "the ByteLevel normalizer", ""
            elif isinstance(step, c.FixedLength):
                yield "fixed-length", pointer, "FixedLength", ""
            elif (
                isinstance(step, c.Metaspace)
                and parsed.get_raw_value(f"{pointer}/add_prefix_space") is None
            ):
                description = 'a Metaspace without "add_prefix_space"'
                yield "metaspace-without-add-prefix-space", pointer, description, ""


def check_regex_forms(context: Context) -> Iterator[Unchecked]:
    """Yield an `Unchecked` item for each regex whose syntax tokspec does not support."""
    parsed = get_parsed_file(context)
    notices = (*parsed.parse_result.notices, *parsed.converted.notices)
    forms = {notice.pointer: notice.detail for notice in notices if notice.kind == "unknown-regex"}
    loaders = get_loading_readers(context)
    readers = (*loaders, *(reader for reader, backend in BACKEND.items() if backend in loaders))
    for pointer, form in forms.items():
        reason = (
            f"the regex at {pointer} uses syntax that tokspec does not support: {quote_text(form)}"
            " (see `tokspec explain regex-syntax`)"
        )
        yield Unchecked(parsed.name, reason, readers)
