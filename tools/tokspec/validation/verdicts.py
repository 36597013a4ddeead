"""From diagnostics to verdicts, which a run may override, and then to severities."""

from collections.abc import Iterable, Mapping, Sequence, Set

import msgspec
from msgspec.structs import replace

from tokspec.formatting import escape_text
from tokspec.readers.families import FAMILIES, MODELED_READERS, get_defining_oracle
from tokspec.readers.registry import CURRENT, RECORDED, TOKENIZERS, TRANSFORMERS
from tokspec.validation.rule import Context, Diagnostic, Severity, Unchecked, Use, Verdict


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """What the readers do with one target: a prediction, or its revision by a run."""

    diagnostics: list[Diagnostic]  # with effects for the readers in `verdicts` only
    unchecked: list[Unchecked]
    verdicts: dict[str, Verdict]  # of the readers to report
    are_readers_named: bool  # False if they are the default readers
    idle_readers: Sequence[str]  # named, but the target has no file for them
    oracle: str
    oldest_tokenizers: str | None
    run_readers: Sequence[str] = ()  # whose verdicts come from a run
    contradicted: dict[str, Verdict] = {}
    library_errors: dict[str, str] = {}


def predict_verdicts(
    context: Context, diagnostics: Sequence[Diagnostic], unchecked: Sequence[Unchecked]
) -> Evaluation:
    """Combine `diagnostics` and `unchecked` into one predicted verdict per library release.

    The releases are those named by `--reader`, or else the default ones.
    """
    target, oracle = context.target, get_defining_oracle(context.target)
    unknown_readers = {reader for item in unchecked for reader in item.readers}
    verdicts = {
        reader: get_worst_verdict(
            [Verdict.UNKNOWN if reader in unknown_readers else Verdict.OK]
            + [item.effects[reader] for item in diagnostics if reader in item.effects]
        )
        for family in FAMILIES
        if family.supports(target)
        for reader in family.select_readers(context.readers)
    }
    named_readers = [reader for reader in verdicts if reader in context.readers]
    readers = named_readers or list(verdicts)
    relevant_unchecked = []
    for item in unchecked:
        affected_readers = tuple(reader for reader in readers if reader in item.readers)
        if affected_readers or not item.readers:
            document = target.find(item.file or "")
            file = document.name if document else item.file
            relevant_unchecked.append(Unchecked(file, escape_text(item.reason), affected_readers))
    return Evaluation(
        diagnostics=[
            restrict_effects(item, readers) for item in diagnostics if _is_relevant(item, readers)
        ],
        unchecked=relevant_unchecked,
        verdicts={reader: verdicts[reader] for reader in readers},
        are_readers_named=bool(named_readers),
        idle_readers=[r for r in MODELED_READERS if r in context.readers and r not in verdicts],
        oracle=oracle,
        oldest_tokenizers=find_oldest_tokenizers(verdicts, oracle),
    )


def get_worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index)


def get_lowest_severity(*severities: Severity) -> Severity:
    return min(severities, key=list(Severity).index)


def restrict_effects(diagnostic: Diagnostic, readers: Iterable[str]) -> Diagnostic:
    """Return a copy of `diagnostic` that has verdicts only for the releases in `readers`."""
    effects = diagnostic.effects
    return replace(diagnostic, effects={name: effects[name] for name in readers if name in effects})


def get_adverse_effects(diagnostic: Diagnostic) -> dict[str, Verdict]:
    """Return the verdicts other than `ok` that `diagnostic` gives, by library release."""
    return {name: effect for name, effect in diagnostic.effects.items() if effect is not Verdict.OK}


def resolve_severities(evaluation: Evaluation, uses: Set[Use] = frozenset()) -> list[Severity]:
    """Return the severity of each diagnostic for `uses`. Call it after a run revises effects."""

    def is_fatal(broken_readers: set[str]) -> bool:
        """Return whether it is an error that `broken_readers` reject the files or raise.

        Any release named by `--reader` counts. Without that option, the oracle must be among them,
        or both oracle releases of transformers.
        """
        if evaluation.are_readers_named:
            return bool(broken_readers)
        return evaluation.oracle in broken_readers or broken_readers >= set(TRANSFORMERS)

    broken_sets = [_get_broken_readers(d) for d in evaluation.diagnostics if d.max_severity is None]
    # If no single diagnostic is fatal, two that each break one transformers oracle are both errors.
    is_jointly_fatal = set().union(*broken_sets) >= set(TRANSFORMERS) and not any(
        map(is_fatal, broken_sets)
    )
    primary_readers = evaluation.verdicts if evaluation.are_readers_named else CURRENT

    def resolve_severity(diagnostic: Diagnostic) -> Severity:
        """Return the minimum severity of `diagnostic`, raised by its verdicts, then capped."""
        broken_readers = _get_broken_readers(diagnostic)
        severity = diagnostic.severity or diagnostic.rule.severity
        if severity is Severity.NOTE and not uses.isdisjoint(diagnostic.effective_uses):
            severity = Severity.WARNING
        if is_fatal(broken_readers) or (is_jointly_fatal and broken_readers & set(TRANSFORMERS)):
            severity = Severity.ERROR
        elif severity is Severity.NOTE and any(
            effect is not Verdict.UNKNOWN and reader in primary_readers
            for reader, effect in get_adverse_effects(diagnostic).items()
        ):
            severity = Severity.WARNING
        return get_lowest_severity(severity, diagnostic.max_severity or Severity.ERROR)

    return list(map(resolve_severity, evaluation.diagnostics))


def find_oldest_tokenizers(verdicts: Mapping[str, Verdict], oracle: str) -> str | None:
    """Return the oldest tokenizers version from which all `verdicts` up to `oracle` are `ok`."""
    if oracle not in TOKENIZERS:
        return None
    oldest = None
    for reader in reversed(TOKENIZERS[: TOKENIZERS.index(oracle) + 1]):
        if verdicts.get(reader) is not Verdict.OK:
            break
        oldest = RECORDED[reader].id.version
    return oldest


def _is_relevant(diagnostic: Diagnostic, readers: Sequence[str]) -> bool:
    """Return False if `diagnostic` changes no verdict and names only releases not in `readers`."""
    is_reader_specific = set(diagnostic.effects.values()) == {Verdict.OK}
    return not is_reader_specific or any(reader in diagnostic.effects for reader in readers)


def _get_broken_readers(diagnostic: Diagnostic) -> set[str]:
    """Return the library releases that, by `diagnostic`, reject the files or raise on a text."""
    breaking_effects = (Verdict.REFUSES, Verdict.FAILS)
    return {name for name, effect in diagnostic.effects.items() if effect in breaking_effects}
