"""What one real library does with a target, on the counterexamples and the edge-case texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tokspec.comparison.aspect_search import find_id_mismatches
from tokspec.comparison.comparator import Difference, Search, compare_engines
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.texts import generate_token_contexts, sample_evenly
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import AnyRequest, Describe, Encode, Reply, RoundTrip
from tokspec.tokenizer.declared_tokens import Location
from tokspec.validation.report import Finding
from tokspec.validation.rule import Diagnostic, Verdict

_RANDOM_ID_RULES = ("added-tokens-alike", "bpe-dropout")  # the ids change between calls
_NO_VOCABULARY_RULES = ("missing-vocabulary", "vocabulary-displaced")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
_MAX_ADDED_TOKENS = 8
_MAX_SHRINK_ATTEMPTS = 400
# For a diagnostic that has no counterexample, because it applies to any text.
_DEFAULT_REQUESTS = tuple(
    request
    for text in ("a", *EDGE_CASE_TEXTS[:2])
    for request in (
        Encode(text),
        Encode(text, text),
        Encode(text, add_special_tokens=False),
        RoundTrip(text),
    )
)


@dataclass(frozen=True)
class Observation:
    verdict: Verdict
    error: str | None = None  # the library's own message
    difference: Difference[Any] | None = None
    baseline: str | None = None  # the source of the expected ids
    confirmed: Sequence[Diagnostic] = ()  # the predictions that the run reproduced
    rejected_key: Location | None = None  # without which the target loads
    is_loaded: bool = False  # with a vocabulary

    @property
    def is_package_missing(self) -> bool:
        """Whether the load failed on an import. An adapter reports it as "TYPE: MESSAGE"."""
        exception_type = (self.error or "").partition(":")[0]
        return self.verdict is Verdict.REFUSES and exception_type in _IMPORT_ERRORS


def observe_load_error(
    failure: Failure, reader: str, diagnostics: Iterable[Diagnostic]
) -> Observation:
    """Return the `refuses` observation for `failure`, with the `diagnostics` that predicted it."""
    confirmed = [item for item in diagnostics if item.effects.get(reader) is Verdict.REFUSES]
    return Observation(Verdict.REFUSES, failure.message, confirmed=confirmed)


def has_random_ids(items: Iterable[Finding | Diagnostic]) -> bool:
    """Return whether one of `items` reports nondeterministic token ids, such as BPE dropout."""
    rules = (item.rule if isinstance(item, Finding) else item.rule.name for item in items)
    return any(rule in _RANDOM_ID_RULES for rule in rules)


class Observer:
    """Tests a library that has loaded the target. A timeout raises IncompleteRequestError."""

    def __init__(
        self, engine: Engine, baselines: Mapping[str, Engine], diagnostics: Sequence[Diagnostic]
    ) -> None:
        """Query the settings of `engine`. `baselines` give the expected ids, by name.

        `diagnostics` are the predictions to confirm.
        """
        self._engine = engine
        self._baselines = baselines
        self._diagnostics = diagnostics
        reply = engine.send_request(Describe())
        self._settings = None if isinstance(reply, Failure) else reply.value

    def observe(self, reader: str) -> Observation:
        """Encode test texts, and return the verdict of `reader` and the confirmed predictions."""
        return replace(self._observe_verdict(reader), is_loaded=not self._has_no_vocabulary())

    def _observe_verdict(self, reader: str) -> Observation:
        confirmed = [item for item in self._diagnostics if self._is_confirmed(item, reader)]
        effects = {item.effects[reader] for item in confirmed}
        requests = self._iter_requests(Verdict.FAILS)
        if failure := self._find_failure(requests, shrink=Verdict.FAILS not in effects):
            assert isinstance(failure.actual, Failure)
            return Observation(Verdict.FAILS, failure.actual.message, failure, confirmed=confirmed)
        if Verdict.DIFFERS in effects or self._has_no_vocabulary():
            return Observation(Verdict.DIFFERS, confirmed=confirmed)
        for name, baseline in self._baselines.items():
            requests = self._iter_requests(Verdict.DIFFERS)
            if difference := self._find_id_difference(baseline, requests, shrink=True):
                return Observation(Verdict.DIFFERS, None, difference, name, confirmed)
        return Observation(Verdict.OK)

    def _find_failure(
        self, requests: Iterable[AnyRequest], *, shrink: bool = False
    ) -> Difference[Any] | None:
        """Return the first of `requests` on which the library raises, or None."""
        max_attempts = _MAX_SHRINK_ATTEMPTS if shrink else 0
        search = Search(requests, _iter_failure_kinds, 1, max_shrink_attempts=max_attempts)
        differences = compare_engines(self._engine, self._engine, search).require_complete()
        return next(iter(differences), None)

    def _find_id_difference(
        self, baseline: Engine, requests: Iterable[AnyRequest], *, shrink: bool = False
    ) -> Difference[Any] | None:
        """Return the first of `requests` whose ids differ from those of `baseline`, or None."""
        max_attempts = _MAX_SHRINK_ATTEMPTS if shrink else 0
        encodings = (Encode(r.text) if isinstance(r, RoundTrip) else r for r in requests)
        search = Search(encodings, find_id_mismatches, 1, max_shrink_attempts=max_attempts)
        return next(iter(compare_engines(baseline, self._engine, search).require_complete()), None)

    def _iter_requests(self, effect: Verdict) -> Iterator[AnyRequest]:
        """Yield requests for test texts, then those of diagnostics that predict `effect`."""
        texts = [
            item.counterexample.text
            for item in self._diagnostics
            if isinstance(item.counterexample, Encode | RoundTrip)
        ]
        added_tokens = self._settings.added_tokens if self._settings else ()
        contents = sample_evenly((token.content for token in added_tokens), _MAX_ADDED_TOKENS)
        yield from map(
            Encode, dict.fromkeys([*texts, *EDGE_CASE_TEXTS, *generate_token_contexts(contents)])
        )
        for diagnostic in self._diagnostics:
            if effect in diagnostic.effects.values():
                yield from _get_replay_requests(diagnostic)

    def _is_confirmed(self, diagnostic: Diagnostic, reader: str) -> bool:
        """Return whether the library raises or differs as `diagnostic` predicts for `reader`."""
        effect, requests = diagnostic.effects.get(reader), _get_replay_requests(diagnostic)
        if effect is Verdict.FAILS:
            return self._find_failure(requests) is not None
        if effect is not Verdict.DIFFERS:
            return False
        if diagnostic.rule.name in _NO_VOCABULARY_RULES:
            return self._has_no_vocabulary()
        if not self._baselines:
            return has_random_ids(self._diagnostics)  # so nothing could disprove it
        return any(self._find_id_difference(b, requests) for b in self._baselines.values())

    def _has_no_vocabulary(self) -> bool:
        """Return whether all words get the same ids, as in transformers 5 without a vocabulary."""
        settings = self._settings
        is_suspect = any(item.rule.name in _NO_VOCABULARY_RULES for item in self._diagnostics) or (
            settings and settings.roles and settings.size <= len(settings.added_tokens) + 1
        )
        encode = self._encode_text
        return bool(is_suspect) and encode("hello") == encode("world") == encode("there")

    def _encode_text(self, text: str) -> list[int] | None:
        """Return the token ids of `text`, or None if the library raises."""
        reply = self._engine.send_request(Encode(text))
        return None if isinstance(reply, Failure) else reply.value.ids


def _iter_failure_kinds(_request: AnyRequest, _expected: Reply, actual: Reply) -> Iterator[str]:
    """Yield the kind of failure if `actual` is one, other than an unsupported request."""
    if isinstance(actual, Failure) and actual.kind != "unsupported":
        yield actual.kind


def _get_replay_requests(diagnostic: Diagnostic) -> Sequence[AnyRequest]:
    """Return the requests that reproduce `diagnostic`. Chats are not replayed."""
    if isinstance(diagnostic.counterexample, Encode | RoundTrip):
        return (diagnostic.counterexample,)
    return _DEFAULT_REQUESTS
