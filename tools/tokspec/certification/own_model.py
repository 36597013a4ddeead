"""Record vectors from the oracle for the user's tokenizer (`certify --tokenizer`)."""

import contextlib
import hashlib
import json
import queue
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from tokspec.certification.grading import FailedAspect, create_grading_search
from tokspec.certification.job import CertificationJob
from tokspec.certification.large_inputs import (
    LargeInput,
    generate_extreme_token_texts,
    iter_large_inputs,
)
from tokspec.certification.oracles import ConsensusOracle, start_consensus_oracle
from tokspec.certification.recording import (
    CaseRequest,
    is_crash,
    select_outputs,
    to_directory,
    to_request,
)
from tokspec.certification.report import FAILING_OUTCOMES, OWN_MODEL
from tokspec.certification.vectors import (
    Case,
    Layer,
    VectorFiles,
    VectorGroup,
    to_vector_file,
)
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.comparison.edge_cases import EDGE_CASE_CHATS, EDGE_CASE_TEXTS
from tokspec.comparison.texts import generate_token_contexts, generate_vocabulary_texts
from tokspec.concurrency import map_in_threads
from tokspec.engines.engine import Engine, can_add_special_tokens
from tokspec.engines.protocol import Failure, HelloResponse
from tokspec.engines.requests import AnyRequest, Chat, Decode, Describe, Encode, Messages, Reply
from tokspec.engines.session import (
    DEFAULT_LOAD_TIMEOUT,
    DEFAULT_TIMEOUT,
    AdapterEngine,
    EngineSession,
)
from tokspec.errors import TokspecError
from tokspec.files.cache import cache_scope
from tokspec.files.corpus import Corpus, CorpusChunk
from tokspec.files.corpus.records import parse_records
from tokspec.files.families import should_read_file
from tokspec.files.targets import ModelDirectory, Target
from tokspec.readers.transformers import select_best_outcome
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.model_files import ModelFiles

_VOCABULARY_TEXT_COUNT = 400
_PAIR_COUNT = 12
_MAX_SHRINK_ATTEMPTS = 80
_LARGE_REQUEST_LENGTH = 10_000  # characters
_MAX_SHRINK_ATTEMPTS_IF_LARGE = 20
_MAX_COUNTEREXAMPLES_PER_MISMATCH = 10
_MAX_CORPUS_FAILURES = 200  # after the first chunk
_MAX_CRASH_CASES = 6


class OwnModelRecording(NamedTuple):
    group: VectorGroup
    crash: Failure | None  # the implementation's first crash or timeout during the recording
    is_corpus_complete: bool  # False if failures ended the comparison before the last chunk
    skipped_count: int  # requests that an oracle panicked on or declined
    # Has the implementation's replies, if they came from one load and in the order of `group`.
    replay_engine: Engine | None


class _CrashRecordingEngine(Engine):
    """Keeps each request on which `engine` crashes or times out, so that it becomes a case."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.crashes: list[tuple[AnyRequest, Failure]] = []

    def _execute_request(self, request: AnyRequest) -> Reply:
        reply = self._engine.send_request(request)
        if is_crash(reply):
            self.crashes.append((request, reply))
        return reply


class _ReplayEngine(Engine):
    """Returns each of `exchanges` once, in order, and sends any other request to `engine`."""

    def __init__(self, engine: Engine, exchanges: Iterable[tuple[AnyRequest, Reply]]) -> None:
        self._engine = engine
        self._replies = defaultdict[str, deque[Reply]](deque)
        for request, reply in exchanges:
            self._replies[request.serialized].append(reply)

    def _execute_request(self, request: AnyRequest) -> Reply:
        replies = self._replies.get(request.serialized)
        return replies.popleft() if replies else self._engine.send_request(request)


@cache_scope()
def record_own_model(
    session: EngineSession, job: CertificationJob, target: Target, corpus: Corpus, *, is_saved: bool
) -> OwnModelRecording:
    """Record the oracles' outputs on `target`. Shrunk requests that `session` fails come first.

    Raises IncompleteRequestError if an oracle times out or dies. With `is_saved`, the group is
    checked to replay without `target`.
    """
    model_files, hello = ModelFiles(target), session.hello
    layer = _select_layer(model_files, hello)
    files: VectorFiles = {
        name: to_vector_file(document.data)
        for name, document in target.documents.items()
        if (should_read_file(name) if layer == "folder" else name == "tokenizer.json")
    }
    # A short --timeout is for the implementation only.
    timeout = max(job.timeout, DEFAULT_LOAD_TIMEOUT) if job.timeout > DEFAULT_TIMEOUT else None
    chunks = corpus.iter_chunks()
    sample = next(chunks, None)
    has_chats = layer == "folder" and bool(model_files.chat_templates)
    outcome = select_best_outcome(model_files)  # here, since other threads have no cache
    file = model_files.tokenizer or outcome.tokenizer
    role_tokens = [token.content for token in outcome.roles.values()]
    with contextlib.ExitStack() as stack:
        consensus, loaded, small_requests, large_inputs = _run_concurrently(
            lambda: stack.enter_context(start_consensus_oracle(layer, target, timeout)),
            lambda: session.load_target(job.gguf_target or target, is_graded=True),
            lambda: list(_iter_requests(file, role_tokens, sample, has_chats)),
            lambda: list(iter_large_inputs(file)) if file else [],
        )
        recording = _record_cases(consensus, small_requests)
        engine = None if isinstance(loaded, Failure) else _CrashRecordingEngine(loaded)
        if large_inputs:
            add_special_tokens = engine is None or can_add_special_tokens(engine)
            large_cases = _record_large_cases(consensus, large_inputs, add_special_tokens)
            recording = chain(recording, large_cases)
        cases, exchanges = _send_while_recording(recording, engine)
        replay_engine = None
        crash, is_corpus_complete = loaded if is_crash(loaded) else None, True
        if engine:
            failing, is_corpus_complete = _compare_chunks(
                consensus, engine, hello, chunks, has_chats
            )
            cases += failing
            search_engine = _ReplayEngine(engine, exchanges)
            shrunk = _find_counterexamples(consensus, search_engine, hello, cases)
            shrunk += [request for request, _ in engine.crashes[:_MAX_CRASH_CASES]]
            requests = (("shrunk", r) for r in shrunk if isinstance(r, Encode | Decode | Chat))
            cases = [*_record_cases(consensus, requests), *cases]
            crash = engine.crashes[0][1] if engine.crashes else None
            replay_engine = None if shrunk or failing else _ReplayEngine(engine, exchanges)
        deque(chunks, maxlen=0)  # an invalid record raises only when it is read
        is_named = is_saved and layer == "folder" and _needs_name(consensus, target, files)
    group = VectorGroup(
        feature=OWN_MODEL,
        name=_compute_digest(files),
        layer=layer,
        description=f"{target.label}, as recorded from {', '.join(consensus.names)}.",
        requirements=["folder-class-choice" if layer == "folder" else "pipeline-order"],
        files=files,
        cases=list({case.name: case for case in cases}.values()),
        target_name=target.name if is_named else None,
    )
    return OwnModelRecording(
        group, crash, is_corpus_complete, consensus.skipped_count, replay_engine
    )


def _run_concurrently(*tasks: Callable[[], Any]) -> list[Any]:
    return map_in_threads(lambda task: task(), tasks)


def _send_while_recording(
    recording: Iterable[Case], engine: Engine | None
) -> tuple[list[Case], Sequence[tuple[AnyRequest, Reply]]]:
    """Return the cases of `recording`, and the reply of `engine` to each until it first crashes.

    `engine` gets each case while the oracles record the next one.
    """
    cases: list[Case] = []
    exchanges: list[tuple[AnyRequest, Reply]] = []
    pending = queue.SimpleQueue[Case | None]()

    def record_cases() -> None:
        try:
            for case in recording:
                cases.append(case)
                pending.put(case)
        finally:
            pending.put(None)

    def send_cases() -> None:
        while engine and (case := pending.get()) is not None:
            reply = engine.send_request(request := to_request(case))
            exchanges.append((request, reply))
            if is_crash(reply):
                return

    _run_concurrently(record_cases, send_cases)
    return cases, exchanges


def _needs_name(consensus: ConsensusOracle, target: Target, files: VectorFiles) -> bool:
    """Return whether an oracle needs the name of `target` to build its tokenizer from `files`.

    Raises TokspecError if the name is not enough. The engines of `consensus` are stale afterwards.
    """
    request, needs_name = Describe(tokenizer_json=True), False
    for oracle in consensus.oracles.values():
        assert isinstance(oracle, AdapterEngine)
        expected = oracle.send_request(request)
        for name in (None, target.name):
            engine = oracle.session.load_target(to_directory(files, name))
            if not isinstance(engine, Failure) and engine.send_request(request) == expected:
                needs_name |= name is not None
                break
        else:
            raise TokspecError(
                f"cannot save vectors for {target.label}: {oracle.session.label} needs a file "
                f"other than those that a vector can store ({', '.join(files)}). "
                "Run without --save-vectors"
            )
    return needs_name


def _select_layer(model_files: ModelFiles, hello: HelloResponse) -> Layer:
    """Return the layer to test: the whole model directory (`folder`) or its tokenizer.json.

    The choice depends on the target's type and on the layers that the adapter's `hello` declares.
    """
    has_file = model_files.target.get("tokenizer.json") is not None
    is_v2 = model_files.tokenizer is not None and model_files.tokenizer.version == "2.0"
    file_layer: Layer = "tokenizer-2.0" if is_v2 else "tokenizer-1.0"
    if hello.reads_layer("folder") and not (
        not isinstance(model_files.target, ModelDirectory) and hello.reads_layer(file_layer)
    ):
        return "folder"
    if not has_file:
        raise TokspecError(
            f"{hello.name} requires a tokenizer.json, but {model_files.target.label} has none"
        )
    return file_layer


def _iter_requests(
    file: TokenizerFile | None,
    role_tokens: Iterable[str],
    sample: CorpusChunk | None,
    has_chats: bool,
) -> Iterator[tuple[str, CaseRequest]]:
    """Yield (category, request) for edge-case, vocabulary and `sample` texts, pairs and chats."""
    texts = generate_vocabulary_texts(file, _VOCABULARY_TEXT_COUNT) if file else []
    texts += generate_token_contexts(role_tokens)
    texts += generate_extreme_token_texts(file) if file else []
    yield from _iter_text_requests("awkward", EDGE_CASE_TEXTS)
    yield from _iter_text_requests("vocabulary", texts)
    yield from _iter_text_requests("user", sample.texts if sample else ())
    for text, pair in pairwise(EDGE_CASE_TEXTS[:_PAIR_COUNT]):
        yield "pair", Encode(text, pair)
    if has_chats:
        yield from _iter_chat_requests(EDGE_CASE_CHATS)
    if sample:
        yield from _iter_corpus_chat_requests(sample, has_chats)


def _iter_text_requests(source: str, texts: Iterable[str]) -> Iterator[tuple[str, CaseRequest]]:
    """Yield (`source`, request) for each distinct text, with and without special tokens."""
    for text in dict.fromkeys(texts):
        # Some libraries cannot add special tokens, and some cannot leave them out.
        yield source, Encode(text)
        yield source, Encode(text, add_special_tokens=False)


def _iter_chat_requests(chats: Iterable[Messages]) -> Iterator[tuple[str, CaseRequest]]:
    """Yield ("chat", request) per chat, with a generation prompt unless the assistant is last."""
    for chat in chats:
        prompt = not chat or chat[-1].get("role") != "assistant"
        yield "chat", Chat(chat, add_generation_prompt=prompt)


def _iter_corpus_chat_requests(
    chunk: CorpusChunk, has_chats: bool
) -> Iterator[tuple[str, CaseRequest]]:
    """Return requests that render the chats of `chunk`, or without `has_chats` encode
    their texts.
    """
    if has_chats:
        return _iter_chat_requests(chunk.chats)
    records = (record for chat in chunk.chats for record in parse_records(0, chat, ()))
    return _iter_text_requests("user", (text for record in records for text in record.texts))


def _record_large_cases(
    consensus: ConsensusOracle, large_inputs: Iterable[LargeInput], add_special_tokens: bool
) -> Iterator[Case]:
    """Yield the cases of `large_inputs`, each encoded once.

    After the oracle raises on an input, the other inputs of that source are skipped.
    """
    failed_sources: set[str] = set()
    for large in (item for item in large_inputs if item.source not in failed_sources):
        request = Encode(large.text, add_special_tokens=add_special_tokens)
        for case in _record_cases(consensus, [(large.source, request)], large.is_decoded):
            failed_sources.update([large.source] if case.expected.error else [])
            yield replace(case, expected=select_outputs(case.expected, (*large.outputs, "text")))


def _build_case_name(source: str, request: CaseRequest) -> str:
    """Return a stable case name: `source`, then a hash of the input of `request`."""
    if isinstance(request, Encode):
        return (
            f"{source}-{_compute_digest([request.text, request.pair, request.add_special_tokens])}"
        )
    return f"{source}-{_compute_digest(request.messages if isinstance(request, Chat) else request)}"


def _compute_digest(value: object) -> str:
    """Return the first 12 hex digits of the SHA-256 of `value` as JSON."""
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()[:12]


def _record_cases(
    consensus: ConsensusOracle, requests: Iterable[tuple[str, CaseRequest]], add_decode: bool = True
) -> Iterator[Case]:
    """Yield a case for each of `requests`. `add_decode` adds a decode case for a single text."""
    for source, request in requests:
        if (case := consensus.record_case(request, _build_case_name(source, request))) is None:
            continue
        yield case
        if (
            add_decode
            and isinstance(request, Encode)
            and request.pair is None
            and case.expected.ids
        ):
            decoding = Decode(case.expected.ids, request.add_special_tokens)
            yield from filter(None, [consensus.record_case(decoding, f"{case.name}-decoded")])


def _create_search(
    cases: Iterable[Case], hello: HelloResponse, max_per_mismatch: int, max_shrink_attempts: int
) -> Search[FailedAspect]:
    """Return a `compare_engines` search for wrong outputs, crashes and timeouts on `cases`."""
    return create_grading_search(
        map(to_request, cases),
        hello,
        keep=lambda failed: failed.outcome in FAILING_OUTCOMES,
        max_per_mismatch=max_per_mismatch,
        max_shrink_attempts=max_shrink_attempts,
    )


def _compare_chunks(
    consensus: ConsensusOracle,
    engine: Engine,
    hello: HelloResponse,
    chunks: Iterable[CorpusChunk],
    has_chats: bool,
) -> tuple[list[Case], bool]:
    """Return the cases of `chunks` that `engine` fails, and whether all of them were compared.

    Passing cases are not kept, so memory does not grow with the corpus.
    """
    failing: list[Case] = []
    for chunk in chunks:
        requests = chain(
            _iter_text_requests("user", chunk.texts), _iter_corpus_chat_requests(chunk, has_chats)
        )
        for case in _record_cases(consensus, requests):
            search = _create_search([case], hello, 1, 0)
            differences = compare_engines(consensus, engine, search).require_complete()
            failing += [case] if differences else []
            consensus.clear_cache()
            has_crashed = any(is_crash(difference.actual) for difference in differences)
            if has_crashed or len(failing) == _MAX_CORPUS_FAILURES:
                return failing, False
    return failing, True


def _find_counterexamples(
    consensus: ConsensusOracle, engine: Engine, hello: HelloResponse, cases: Iterable[Case]
) -> list[AnyRequest]:
    """Return shrunk requests for each way in which `engine` fails `cases`."""
    small: list[Case] = []
    large: list[Case] = []
    for case in cases:
        (large if len(repr(to_request(case))) > _LARGE_REQUEST_LENGTH else small).append(case)
    comparison = compare_engines(
        consensus,
        engine,
        _create_search(small, hello, _MAX_COUNTEREXAMPLES_PER_MISMATCH, _MAX_SHRINK_ATTEMPTS),
        _create_search(large, hello, 1, _MAX_SHRINK_ATTEMPTS_IF_LARGE),
        stop_at=lambda difference: difference.mismatch.outcome == "timeout",
    )
    return [difference.request for difference in comparison.require_complete()]
