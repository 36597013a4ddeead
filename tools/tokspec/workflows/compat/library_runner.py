"""`compat --run`: load the target in a real library, and compare it with the oracles."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from msgspec.structs import replace

from tokspec.certification.oracles import ConsensusOracle
from tokspec.certification.vectors import ORACLES
from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.comparator import Difference, Search, compare_engines
from tokspec.comparison.descriptions import describe_difference, describe_failure
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.template_engines.samples import build_sample_chats
from tokspec.comparison.texts import (
    generate_token_contexts,
    generate_vocabulary_texts,
    sample_evenly,
)
from tokspec.engines.catalog import REFERENCE
from tokspec.engines.engine import CachingEngine, Engine, IncompleteRequestError
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.requests import AnyRequest, Decode, Encode, Reply
from tokspec.engines.session import EngineSession
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.formatting import truncate_message
from tokspec.readers.reader_id import ReaderId
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.validation.results import Evidence
from tokspec.workflows.compat.assessments import (
    ASPECTS,
    CHAT,
    DECODE,
    IDS,
    PAIRS,
    Assessment,
    Concern,
    InputKind,
    create_assessment,
    create_incomplete_concern,
    parse_request,
    serialize_request,
)
from tokspec.workflows.compat.graded_engine import GradedEngine, get_output, load_graded_engine
from tokspec.workflows.compat.target import CompatTarget

_MAX_CONCERNS = {IDS: 6, PAIRS: 1, DECODE: 3, CHAT: 2}
_MAX_SHRINK_ATTEMPTS = 60
_MAX_DECODES_SKIPPING_SPECIAL_TOKENS = 12
_COMMON_TEXTS = ("Hello", "Hello world", "")
_TEXT_PAIRS = (("Hello", "world"), (" a ", " b "))
_VOCABULARY_TEXT_COUNT = 80
_MAX_TOKENS_IN_CONTEXT = 3
_MAX_TOKENS_PER_TEXT = 120


class LibraryRunner:
    """Runs libraries on one target. The oracles stay loaded, and the others are loaded in turn."""

    def __init__(self, target: CompatTarget, pool: SessionPool) -> None:
        self._target = target
        self._pool = pool
        self._oracle_names = {target.file_oracle, *ORACLES["folder"]}
        self._oracle_engines: dict[str, Engine | Failure | TokspecError] = {}
        self._oracles: dict[InputKind, Engine | None] = {}

    def run_library(
        self, library: str, predicted: Assessment | None = None
    ) -> tuple[Assessment, str | None]:
        """Return the assessment, and the cause if the library or an oracle timed out or crashed.

        The inputs of `predicted` are tried first. Raises TokspecError if `library` or an oracle
        cannot be started, or if the target cannot be fetched.
        """
        hello = self._get_session(library).hello
        input_kind = self._target.select_input_kind(
            hello.reads_layer("folder"), hello.reads_layer(self._target.file_layer)
        )
        if input_concern := self._target.check_input_kind(input_kind):
            return create_assessment([input_concern], input_kind, Evidence.RUN), None
        concerns: list[Concern] = []
        errors: list[str] = []
        try:
            engine = self.load_engine(library)
            if isinstance(engine, Failure):
                concerns.append(_create_load_concern(engine))
            else:
                try:
                    # Appended one by one, so that those found before a timeout are kept.
                    for concern in self._iter_concerns(engine, input_kind, predicted, errors):
                        concerns.append(concern)
                finally:
                    if isinstance(engine, GradedEngine) and engine.error:
                        errors.insert(0, engine.error)
        except IncompleteRequestError as error:
            errors.append(str(error))
        finally:
            self.unload_engine(library)
        concerns += map(create_incomplete_concern, errors[:1])
        return create_assessment(concerns, input_kind, Evidence.RUN), next(iter(errors), None)

    def load_engine(self, library: str) -> Engine | Failure:
        """Load the target in `library`. An oracle loads once; its timeouts and crashes raise."""
        session, target = self._get_session(library), self._target.model_files.target
        if library not in self._oracle_names:
            return load_graded_engine(session, target)
        if library not in self._oracle_engines:
            try:
                loaded = session.load_target(target)
                self._oracle_engines[library] = (
                    loaded if isinstance(loaded, Failure) else CachingEngine(loaded)
                )
            except TokspecError as error:  # each library would otherwise wait for it again
                self._oracle_engines[library] = error
        if isinstance(engine := self._oracle_engines[library], TokspecError):
            raise engine.with_traceback(None)
        return engine

    def unload_engine(self, library: str) -> None:
        """Unload `library` unless it is an oracle: twenty large vocabularies take gigabytes."""
        if library not in self._oracle_names:
            self._get_session(library).unload_target()

    def get_oracle(self, input_kind: InputKind) -> Engine | None:
        """Return the engine whose replies are expected, or None if no oracle loads the target."""
        if input_kind not in self._oracles:
            has_file = self._target.model_files.has_file(TOKENIZER)
            file_engines = self._load_oracles([self._target.file_oracle] * has_file)
            oracle = next(iter(file_engines.values()), None)
            if input_kind == "folder" and (engines := self._load_oracles(ORACLES["folder"])):
                oracle = ConsensusOracle("folder", engines, oracle)
            self._oracles[input_kind] = oracle
        return self._oracles[input_kind]

    def _get_session(self, library: str) -> EngineSession:
        is_reference = ReaderId.parse(library).library == REFERENCE
        return self._pool.get_session(REFERENCE if is_reference else library)

    def _load_oracles(self, libraries: Iterable[str]) -> dict[str, Engine]:
        """Load the target in `libraries`, and return by name the engines that accept it."""
        engines = {library: self.load_engine(library) for library in libraries}
        return {name: engine for name, engine in engines.items() if not isinstance(engine, Failure)}

    @cached_property
    def _texts(self) -> list[str]:
        """The texts to encode: common and edge-case texts, added tokens and vocabulary."""
        file, outcome = self._target.file, self._target.outcome
        role_tokens = [token.content for token in outcome.roles.values()]
        file_tokens = [token.content for token in file.added_tokens] if file else []
        tokens = sample_evenly([*role_tokens, *file_tokens, *outcome.added], _MAX_TOKENS_PER_TEXT)
        texts = [
            *_COMMON_TEXTS,
            *EDGE_CASE_TEXTS,
            *generate_token_contexts(sample_evenly(tokens, _MAX_TOKENS_IN_CONTEXT)),
            "".join(f"a {token} b{token}c\n" for token in tokens),
            *(generate_vocabulary_texts(file, _VOCABULARY_TEXT_COUNT) if file else ()),
        ]
        return list(dict.fromkeys(texts))

    def _iter_concerns(
        self, engine: Engine, input_kind: InputKind, predicted: Assessment | None, errors: list[str]
    ) -> Iterator[Concern]:
        """Yield the concerns of each aspect, and append incomplete requests to `errors`."""
        if (oracle := self.get_oracle(input_kind)) is None:
            reason = "loads the tokenizer, but no oracle does, so its output cannot be compared"
            yield Concern(kind="untested", subject="oracle", reason=reason)
            return
        engine = CachingEngine(engine)
        # Omit special tokens where supported, so that a bug in adding them masks no other bug.
        probe = engine.send_request(Encode(_COMMON_TEXTS[0], add_special_tokens=False))
        needs_special_tokens = isinstance(probe, Failure) and not probe.is_incomplete
        encodes = [
            *map(Encode, _COMMON_TEXTS),
            *(Encode(text, add_special_tokens=needs_special_tokens) for text in self._texts),
        ]
        sources = self._target.template_sources
        generated: dict[str, Iterable[AnyRequest]] = {
            IDS: encodes,
            PAIRS: [Encode(text, pair) for text, pair in _TEXT_PAIRS],
            DECODE: _iter_decode_requests(oracle, encodes),
            CHAT: build_sample_chats(*sources) if input_kind == "folder" and sources else (),
        }
        predicted_concerns = predicted.concerns if predicted else []
        for name, aspect in ASPECTS.items():
            inputs = [c.input for c in predicted_concerns if c.input and c.aspect == name]
            requests = [*map(parse_request, inputs), *generated[name]]
            limit = _MAX_CONCERNS[name]
            search = partial(
                Search,
                requests,
                max_differences=limit,
                max_shrink_attempts=_MAX_SHRINK_ATTEMPTS,
                is_binding=lambda reply: isinstance(reply, Ok),
            )
            # One counterexample for each kind of failure, and several for wrong outputs.
            failures = compare_engines(oracle, engine, search(_find_failures))
            outputs = compare_engines(
                oracle, engine, search(partial(_find_wrong_outputs, aspect), max_per_mismatch=limit)
            )
            errors.extend(filter(None, [failures.error, outputs.error]))
            wrong_outputs = [d for d in outputs.differences if isinstance(d.actual, Ok)]
            differences = [*failures.differences, *wrong_outputs][:limit]
            concerns = [self._create_concern(name, difference) for difference in differences]
            if name == IDS and (
                concern := _check_any_text_encodes(oracle, engine, encodes, concerns)
            ):
                yield concern
                return
            yield from concerns

    def _create_concern(self, aspect: str, difference: Difference[str]) -> Concern:
        """Convert `difference`, a wrong output or an error of the library, to a concern."""
        request, reply, to_tokens = (
            difference.request,
            difference.actual,
            self._target.convert_to_tokens,
        )
        assert isinstance(difference.expected, Ok)
        expected = get_output(ASPECTS[aspect], request, difference.expected.value)
        concern = Concern(
            kind="wrong",
            aspect=aspect,
            subject="run",
            reason="",
            input=serialize_request(request),
            expected=expected,
        )
        if isinstance(reply, Ok):
            actual = get_output(ASPECTS[aspect], request, reply.value)
            reason = describe_difference(to_tokens(expected), to_tokens(actual))
            return replace(concern, reason=reason, actual=actual)
        if reply.kind == "unsupported":
            concern = replace(concern, kind="partly-refused", subject=reply.unsupported_option)
        return replace(concern, reason=describe_failure(reply))


def _find_failures(request: AnyRequest, _expected: Reply, actual: Reply) -> Iterator[str]:
    """Yield the kind of the failure, or the unsupported option if it makes ids wrong."""
    if isinstance(actual, Ok):
        return
    if actual.kind != "unsupported":
        yield actual.kind
    elif actual.unsupported_option and _is_required_option(request, actual.unsupported_option):
        yield actual.unsupported_option


def _find_wrong_outputs(
    aspect: Aspect, request: AnyRequest, expected: Reply, actual: Reply
) -> Iterator[str]:
    """Yield "output" if the outputs differ in `aspect`, or "crash" or "timeout" for `actual`."""
    assert isinstance(expected, Ok)
    if isinstance(actual, Failure):
        if actual.kind in ("crash", "timeout"):
            yield actual.kind  # ends the search at the request that ended `_find_failures`
    elif get_output(aspect, request, expected.value) != get_output(aspect, request, actual.value):
        yield "output"


def _is_required_option(request: AnyRequest, option: str) -> bool:
    """Return whether the lack of support for `option` makes the ids of `request` wrong.

    It does not for pairs, or for a call without special tokens.
    """
    if not isinstance(request, Encode) or request.pair is not None:
        return False
    return option != "add_special_tokens" or request.add_special_tokens


def _iter_decode_requests(oracle: Engine, encodes: Sequence[Encode]) -> Iterator[Decode]:
    """Yield requests to decode the token ids that `oracle` returns for `encodes`."""
    for index, request in enumerate(encodes):
        if isinstance(reply := oracle.send_request(request), Ok) and reply.value.ids:
            yield Decode(reply.value.ids)
            if index < _MAX_DECODES_SKIPPING_SPECIAL_TOKENS:
                yield Decode(reply.value.ids, skip_special_tokens=True)


def _create_load_concern(failure: Failure) -> Concern:
    """Return the concern for the load error `failure`.

    `unsupported` without an option name means that tokspec's own limits stopped the adapter.
    """
    is_untested = failure.kind == "unsupported" and not failure.unsupported_option
    reason = f"on loading: {truncate_message(failure.message, 200)}"
    return Concern(kind="untested" if is_untested else "refused", subject="run", reason=reason)


def _check_any_text_encodes(
    oracle: Engine, engine: Engine, encodes: Sequence[Encode], concerns: Sequence[Concern]
) -> Concern | None:
    """Return a concern if no text encodes. Some libraries read the file only on the first text."""
    if not any(isinstance(oracle.send_request(request), Ok) for request in encodes):
        reason = "loads the tokenizer, but the oracles disagree or fail on every text"
        return Concern(kind="untested", subject="oracle", reason=reason)
    if not concerns or concerns[0].actual is not None:
        return None
    valid_requests = (r for r in encodes if r.text and isinstance(oracle.send_request(r), Ok))
    replies = map(engine.send_request, valid_requests)
    if all(isinstance(reply, Failure) and reply.kind == "error" for reply in replies):
        return Concern(kind="refused", subject="run", reason=f"on every text {concerns[0].reason}")
    return None
