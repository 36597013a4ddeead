"""Compute how a diagnostic about one file affects transformers, which may not read that file."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from tokspec.files.edits import SetValue
from tokspec.files.pointers import build_pointer
from tokspec.readers.registry import BACKEND, TOKENIZERS_ORACLE
from tokspec.readers.transformers import LoadFailure, LoadOutcome, predict_outcome
from tokspec.readers.transformers.load_errors import LoadErrorCause
from tokspec.tokenizer.model_files import TOKENIZER, TOKENIZER_CONFIG, ModelFiles
from tokspec.validation.rule import Check, Context, Diagnostic, Fix, Severity, Unchecked, Verdict
from tokspec.validation.rules.directory.counterexamples import raises_on_encode
from tokspec.validation.rules.directory.trial_fixes import preserve_batch_settings

_SAVED_BY_EMBEDDERS = ("saved-truncation", "saved-padding")
_TOKEN_FLAG_POINTER = re.compile(r"/added_tokens/(\d+)/(normalized|single_word|[lr]strip|special)")
_TOKEN_CONFIGS = (TOKENIZER_CONFIG, "special_tokens_map.json")


def add_transformers_effects(check: Check) -> Check:
    """Wrap the single-file `check` to add the effects on transformers to its diagnostics."""

    @functools.wraps(check)
    def run(context: Context) -> Iterator[Diagnostic | Unchecked]:
        for result in check(context):
            yield _add_effects(result, context) if isinstance(result, Diagnostic) else result

    return run


def _add_effects(diagnostic: Diagnostic, context: Context) -> Diagnostic:
    """Return `diagnostic` with a verdict for each transformers release that it affects.

    Its fix is extended to preserve the padding and truncation settings, and saved padding or
    truncation becomes a note in a sentence-transformers model.
    """
    model_files = ModelFiles(context.target)
    effects = {name: effect for name, effect in diagnostic.effects.items() if name not in BACKEND}
    for reader in context.transformers:
        if (
            effect := _compute_effect(predict_outcome(model_files, reader), diagnostic)
        ) is not Verdict.OK:
            effects[reader] = effect
    fix = diagnostic.fix and preserve_batch_settings(model_files, diagnostic.fix)
    if fix and not fix.safe:
        fix = replace(fix, edits=(*fix.edits, *_iter_token_copy_edits(model_files, fix)))
    if fix and diagnostic.fix and diagnostic.help == diagnostic.fix.description:
        diagnostic = replace(diagnostic, help=fix.description)
    if diagnostic.rule.name in _SAVED_BY_EMBEDDERS and _is_sentence_embedder(model_files):
        diagnostic = replace(diagnostic, severity=Severity.NOTE)
    return replace(diagnostic, effects=effects, fix=fix)


def _iter_token_copy_edits(model_files: ModelFiles, fix: Fix) -> Iterator[SetValue]:
    """Yield an edit for each config's copy of an added token's flag that `fix` sets.

    transformers prefers those copies to tokenizer.json.
    """
    for edit in fix.edits:
        if not isinstance(edit, SetValue) or edit.file != TOKENIZER:
            continue
        if match := _TOKEN_FLAG_POINTER.fullmatch(edit.pointer):
            token = model_files.target.documents[TOKENIZER].outline["added_tokens"][int(match[1])]
            for name in _TOKEN_CONFIGS:
                for pointer in _iter_token_pointers(model_files.get_json_object(name), token):
                    yield SetValue(name, f"{pointer}/{match[2]}", edit.value)


def _iter_token_pointers(config: Mapping[str, Any] | None, token: dict[str, Any]) -> Iterator[str]:
    """Yield the pointer of each role, list item or table entry in `config` that copies `token`."""
    for key, value in (config or {}).items():
        members = enumerate(value) if isinstance(value, list) else ()
        children = value.items() if isinstance(value, dict) else members
        for steps, member in [((key,), value), *(((key, k), v) for k, v in children)]:
            if isinstance(member, dict) and member.get("content") == token.get("content", ""):
                yield build_pointer(*steps)


def _is_sentence_embedder(model_files: ModelFiles) -> bool:
    """Return whether this is a sentence-transformers model, whose length limit is intended."""
    return not {"modules.json", "sentence_bert_config.json"}.isdisjoint(model_files.target.names)


def _compute_effect(outcome: LoadOutcome, diagnostic: Diagnostic) -> Verdict:
    """Return the verdict that a single-file `diagnostic` implies for the release of `outcome`."""
    reader, cls = outcome.reader, outcome.settings.cls
    declared_effect = diagnostic.effects.get(reader) or diagnostic.effects.get(
        BACKEND[reader], Verdict.OK
    )
    issues = outcome.issues if isinstance(outcome, LoadFailure) else ()
    if any(
        issue.rule is LoadErrorCause.BROKEN_FILE and issue.location.file == diagnostic.file
        for issue in issues
    ):
        if declared_effect in (Verdict.REFUSES, Verdict.UNKNOWN):
            return Verdict.REFUSES
        # The outcome follows the oracle, which rejects a file that an older backend may accept.
        is_cause = diagnostic.effects.get(TOKENIZERS_ORACLE) is Verdict.REFUSES
        return Verdict.UNKNOWN if is_cause else Verdict.OK
    if (
        outcome.source != diagnostic.file
        or cls is None
        or not cls.recipes
        or diagnostic.max_severity
    ):
        return Verdict.OK
    if outcome.tokenizer is None:  # a vocabulary file with values that are not modelled
        return (
            declared_effect
            if declared_effect is Verdict.REFUSES and diagnostic.file != TOKENIZER
            else Verdict.OK
        )
    if declared_effect is Verdict.FAILS:
        fails = diagnostic.counterexample_text is not None and raises_on_encode(
            outcome.tokenizer, diagnostic.counterexample_text
        )
        return declared_effect if fails else Verdict.OK
    if diagnostic.file == TOKENIZER:
        is_parsed = (
            declared_effect is Verdict.REFUSES
            and outcome.settings.traits.parses_whole_tokenizer_file
        )
        return declared_effect if is_parsed or not cls.rebuilds else Verdict.OK
    return Verdict.OK if declared_effect is Verdict.UNKNOWN else declared_effect
