"""Revise the predicted diagnostics by what the libraries did, and add the missing ones."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from tokspec.engines.protocol import Ok
from tokspec.engines.requests import Encode, RoundTrip
from tokspec.formatting import quote_text, truncate_message
from tokspec.readers.families import TRANSFORMERS_FAMILY
from tokspec.readers.reader_id import ReaderId
from tokspec.tokenizer.declared_tokens import Location
from tokspec.validation.rule import Diagnostic, Rule, Severity, Verdict
from tokspec.validation.rules.directory.load_errors import MISSING_VOCABULARY, RULES_BY_CAUSE
from tokspec.validation.rules.directory.messages import format_ids
from tokspec.validation.rules.observed import LIBRARY_DIFFERS, LIBRARY_FAILS, LIBRARY_REFUSES
from tokspec.validation.run.observation import Observation
from tokspec.validation.verdicts import get_adverse_effects, get_lowest_severity, restrict_effects

_HELP = {
    LIBRARY_REFUSES: "fix the cause that the error names, or use a release that loads the files",
    LIBRARY_FAILS: "fix the cause that the error names, or use a release that accepts this text",
    LIBRARY_DIFFERS: "use a release that gives the token ids that the model was trained on",
}
_NEEDS_PACKAGE = "the files may be valid: install the missing package for this Python"


def revise_diagnostics(
    predicted: Sequence[Diagnostic],
    observations: Mapping[str, Observation],
    main_files: Mapping[str, str],
) -> list[Diagnostic]:
    """Return `predicted` revised by `observations`, plus diagnostics for unpredicted verdicts.

    `main_files` has, for each reader to report, the file to name if no location is known.
    """
    directory_readers = [
        name
        for name in main_files
        if ReaderId.parse(name).library.startswith(TRANSFORMERS_FAMILY.name)
    ]
    is_loaded = bool(directory_readers) and all(
        name in observations and observations[name].is_loaded for name in directory_readers
    )
    revised = (
        _revise_diagnostic(item, observations, list(main_files))
        for item in predicted
        if not (is_loaded and _is_unconfirmed_load_error(item, observations))
    )
    merged: dict[tuple[str, str | None, str], Diagnostic] = {}
    for diagnostic in _iter_unpredicted(observations, main_files):
        key = (diagnostic.file, diagnostic.pointer, diagnostic.message)
        first = merged.get(key, diagnostic)
        merged[key] = replace(first, effects={**first.effects, **diagnostic.effects})
    return [*filter(None, revised), *(_add_likely_causes(d, predicted) for d in merged.values())]


def _is_unconfirmed_load_error(
    diagnostic: Diagnostic, observations: Mapping[str, Observation]
) -> bool:
    """Return whether `diagnostic` predicts that transformers does not load, and no run agrees."""
    return (
        diagnostic.rule in RULES_BY_CAUSE.values()
        and (diagnostic.effect is not None or diagnostic.rule is MISSING_VOCABULARY)
        and diagnostic.effect is not Verdict.FAILS
        and not any(diagnostic in item.confirmed for item in observations.values())
    )


def _revise_diagnostic(
    diagnostic: Diagnostic, observations: Mapping[str, Observation], readers: Sequence[str]
) -> Diagnostic | None:
    """Return `diagnostic` without the verdicts that the real libraries did not reproduce.

    Returns None if `observations` disprove all of them.
    """
    predicted_effects = get_adverse_effects(diagnostic)
    unconfirmed = [
        reader
        for reader, observation in observations.items()
        if reader in predicted_effects and diagnostic not in observation.confirmed
    ]
    revised = restrict_effects(diagnostic, (name for name in readers if name not in unconfirmed))
    if (effects := get_adverse_effects(revised)) == predicted_effects:
        return revised
    # `unknown` is no claim, and a library that rejects the files shows nothing about a text.
    is_disproved = all(
        predicted_effects[reader] is not Verdict.UNKNOWN
        and observations[reader].verdict is not Verdict.REFUSES
        for reader in unconfirmed
    )
    if unconfirmed and not effects and is_disproved:
        return None
    # The rule chose its minimum severity for effects that no longer all apply.
    limit = Severity.WARNING if effects else diagnostic.rule.severity
    minimum = diagnostic.severity or diagnostic.rule.severity
    return replace(revised, severity=get_lowest_severity(minimum, limit))


def _iter_unpredicted(
    observations: Mapping[str, Observation], main_files: Mapping[str, str]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each real failure or id difference that no rule predicted."""
    for reader, observation in observations.items():
        if observation.verdict in (Verdict.OK, *(d.effects[reader] for d in observation.confirmed)):
            continue
        request = observation.difference.request if observation.difference else None
        assert request is None or isinstance(request, Encode | RoundTrip)
        rule, message = _describe_observation(observation, request)
        location = observation.rejected_key or Location(main_files[reader])
        # A failure only on a pair, without special tokens or in decoding is not an error.
        is_partial = request is not None and request != Encode(request.text)
        yield Diagnostic(
            rule,
            location.file,
            location.pointer or None,
            message,
            _get_help(rule, observation),
            {reader: observation.verdict},
            counterexample=request,
            max_severity=Severity.WARNING if is_partial else None,
        )


def _describe_observation(
    observation: Observation, request: Encode | RoundTrip | None
) -> tuple[Rule, str]:
    """Return the rule and message for a real library's load error, exception or id difference."""
    difference, error = observation.difference, truncate_message(observation.error or "")
    if observation.verdict is Verdict.REFUSES:
        return LIBRARY_REFUSES, f"loading raises: {error}"
    if difference is None or request is None:
        return (
            LIBRARY_DIFFERS,
            "the tokenizer loads with no vocabulary, so all words get the same ids",
        )
    subject = quote_text(request.text)
    if isinstance(request, Encode) and request.pair is not None:
        subject = f"the pair of {subject} and {quote_text(request.pair)}"
    if isinstance(difference.expected, Ok) and isinstance(difference.actual, Ok):
        actual, expected = (
            format_ids(r.value.ids) for r in (difference.actual, difference.expected)
        )
        message = f"{subject} gives {actual}, where {observation.baseline} gives {expected}"
        return LIBRARY_DIFFERS, message
    action = "decoding the ids of" if isinstance(request, RoundTrip) else "encoding"
    return LIBRARY_FAILS, f"{action} {subject} raises: {error}"


def _get_help(rule: Rule, observation: Observation) -> str:
    """Return the help text for an unpredicted problem that a real library had in `observation`."""
    if observation.is_package_missing:
        return _NEEDS_PACKAGE
    if observation.rejected_key:
        return "the directory loads without this key: fix or remove the key, or change release"
    return _HELP[rule]


def _add_likely_causes(diagnostic: Diagnostic, predicted: Sequence[Diagnostic]) -> Diagnostic:
    """Return `diagnostic`, its help naming the rules that predict its verdict in other releases."""
    effects = diagnostic.effects
    library_effects = {(ReaderId.parse(name).library, effect) for name, effect in effects.items()}
    rules = dict.fromkeys(
        item.rule.name
        for item in predicted
        for reader, effect in item.effects.items()
        if (ReaderId.parse(reader).library, effect) in library_effects and reader not in effects
    )
    if not rules or diagnostic.help is _NEEDS_PACKAGE:
        return diagnostic
    causes = " or ".join(rules)
    return replace(diagnostic, help=f"{diagnostic.help}. In other releases, the cause is {causes}")
