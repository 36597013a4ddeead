"""Detect files that transformers 4 and 5 load differently, if no tokenizer.json defines the ids."""

from collections.abc import Iterator, Sequence

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.registry import RECORDED, TRANSFORMERS, get_release_sort_key
from tokspec.readers.transformers import LoadOutcome, predict_outcome
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.validation.outcomes import (
    group_readers_by_outcome,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    build_differ_effects,
)
from tokspec.validation.rules.directory import pipeline_diff
from tokspec.validation.rules.directory.added_tokens import (
    find_token_counterexample,
    find_token_mismatches,
)
from tokspec.validation.rules.directory.counterexamples import IdCounterexample, TokenizerPair
from tokspec.validation.rules.directory.messages import (
    UPGRADE_HELP,
    create_diagnostic,
    format_class_name,
    format_ids,
    locate_class,
)

MAJOR_VERSIONS_DIFFER = Rule(
    "major-versions-differ",
    """transformers 4 and 5 build different tokenizers from the directory's vocabulary files.

    Without a `tokenizer.json`, each version converts the files in its own way. Llama adds a BOS
    token by default only in 4, for example, and the two treat spaces differently.

    Run `tokspec upgrade` from the release that the model works with: it writes a `tokenizer.json`
    and checks it in both. Do not just save the directory again. A named class can override the
    saved file, or reject it.""",
    Severity.WARNING,
)


def check_major_versions_differ(context: Context) -> Iterator[Diagnostic]:
    """Report token ids that differ between transformers releases loading the same directory.

    The oracle releases of versions 4 and 5 are compared with each other, and every other selected
    release with both.
    """
    model_files = ModelFiles(context.target)
    oracles = [predict_outcome(model_files, reader) for reader in TRANSFORMERS]
    yield from _report_differences(oracles[0], oracles[1], TRANSFORMERS)
    for outcome, readers in group_readers_by_outcome(context).items():
        other_readers = [reader for reader in readers if reader not in TRANSFORMERS]
        for oracle in oracles if other_readers else ():
            old, new = sorted((oracle, outcome), key=lambda side: get_release_sort_key(side.reader))
            yield from _report_differences(old, new, other_readers)


def _report_differences(
    old: LoadOutcome, new: LoadOutcome, readers: Sequence[str]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for `readers` per difference in token ids between `old` and `new`."""
    for message, counterexample in _iter_differences(old, new):
        yield create_diagnostic(
            locate_class(new),
            MAJOR_VERSIONS_DIFFER,
            message,
            UPGRADE_HELP,
            effects=build_differ_effects(*readers),
            counterexample=Encode(counterexample),
        )


def _iter_differences(old: LoadOutcome, new: LoadOutcome) -> Iterator[tuple[str, str]]:
    """Yield a message and a counterexample for each component in which `old` and `new` differ."""
    first, second = (RECORDED[side.reader] for side in (old, new))
    a, b = (
        (first.major, second.major)
        if first.major != second.major
        else (first.id.version, second.id.version)
    )
    if all(side.has_ids and side.tokenizer is None for side in (old, new)):
        if content := _find_renumbered_token(old, new):
            in_a, in_b = (
                f"id {side.added_ids[content]}"
                if content in side.added_ids
                else "not an added token"
                for side in (old, new)
            )
            yield f"{quote_text(content)} is {in_a} in transformers {a}, and {in_b} in {b}", content
    elif old.tokenizer and new.tokenizer and not old.model_files.tokenizer:
        pair = pipeline_diff.create_pair(old.tokenizer, new)
        if pipeline_diff.has_different_algorithm(pair) and (
            worst := pipeline_diff.find_pipeline_counterexample(pair)
        ):
            message = (
                f"{format_class_name(new)} reads the vocabulary as {pair.expected.model.type} in "
                f"transformers {a}, and as {pair.actual.model.type} in {b}: "
                f"{pipeline_diff.format_token_counts(worst)}"
            )
            yield message, worst.text
            return  # the other differences are minor beside it, and have the same remedy
        for part, counterexample in _iter_counterexamples(pair):
            if counterexample:
                message = (
                    f"{format_class_name(new)} has {part} in transformers {a} than in {b}: "
                    f"{quote_text(counterexample.text)} gives "
                    f"{format_ids(counterexample.expected)} in {a}, "
                    f"and {format_ids(counterexample.actual)} in {b}"
                )
                yield message, counterexample.text


def _iter_counterexamples(pair: TokenizerPair) -> Iterator[tuple[str, IdCounterexample | None]]:
    """Yield a description of each kind of difference in `pair`, and a text showing it or None."""
    yield "a different post-processor", pipeline_diff.find_affix_counterexample(pair)
    if counterexample := pipeline_diff.find_pipeline_counterexample(pair):
        parts = pair.find_root_causes(pipeline_diff.find_changed_components(pair), counterexample)
        yield f"a different {pipeline_diff.format_components(parts)}", counterexample
    candidates = (
        find_token_counterexample(pair, contents)[1]
        for contents in find_token_mismatches(pair)
        if contents
    )
    yield "different added tokens", next(filter(None, candidates), None)


def _find_renumbered_token(old: LoadOutcome, new: LoadOutcome) -> str | None:
    """Return a multi-character added token whose id differs in `old` and `new`, or None."""
    contents = (content for content in {**old.added_ids, **new.added_ids} if len(content) > 1)
    return next((c for c in contents if old.added_ids.get(c) != new.added_ids.get(c)), None)
