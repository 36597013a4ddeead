"""Compare two targets: first their files, then their behaviour in real readers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from tokspec.comparison.aspect_search import Baseline
from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.corpus_statistics import (
    CorpusIdComparison,
    CorpusMeasurement,
    compare_corpus_ids,
)
from tokspec.comparison.edge_cases import EDGE_CASE_CHATS
from tokspec.concurrency import count_usable_cores, map_in_threads
from tokspec.engines.engine import (
    Engine,
    IncompleteRequestError,
    NoSpecialTokensEngine,
    can_add_special_tokens,
)
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import AnyRequest, Chat, Encode, Reply, RoundTrip
from tokspec.engines.session import AdapterEngine, EngineSession
from tokspec.engines.session_pool import SessionPool
from tokspec.files.cache import cache_scope
from tokspec.files.corpus import Corpus
from tokspec.files.targets import GgufFile, Target
from tokspec.formatting import quote_text
from tokspec.version import __version__
from tokspec.workflows.diff.counterexamples import (
    MAX_COUNTEREXAMPLES,
    build_aspect_differences,
    build_counterexamples,
)
from tokspec.workflows.diff.gguf.plan import plan_gguf_diff
from tokspec.workflows.diff.plan import DiffPlan, plan_source_diff
from tokspec.workflows.diff.report import CorpusComparison, ReaderComparison
from tokspec.workflows.diff.results import Comparison

_SIDES = (0, 1)  # the indexes of the old and the new side
_MAX_CRASHES_PER_ASPECT = 20  # each panic restarts the library


@cache_scope()
def compare_targets(
    old: Target,
    new: Target,
    readers: Sequence[str],
    corpus: Corpus,
    announce_reader: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """Compare `old` with `new` in `readers`, or in the default readers if it is empty."""
    has_gguf = isinstance(old, GgufFile) or isinstance(new, GgufFile)
    plan = (plan_gguf_diff if has_gguf else plan_source_diff)(old, new, readers)
    for reader_pair in plan.reader_pairs:
        announce_reader(reader_pair[plan.main_side])
    # A corpus has one progress bar, and a library encodes it on every core.
    max_threads = 1 if corpus else count_usable_cores() + 1
    # A second process repeats the library's import, which only a spare core makes up for.
    process_count = len(_SIDES) * min(max_threads, len(plan.reader_pairs))
    may_share_process = process_count > count_usable_cores()
    compare_pair = partial(_compare_in_readers, plan, corpus, may_share_process)
    results = dict(map_in_threads(compare_pair, plan.reader_pairs, max_threads))
    return Comparison(
        tokspec=__version__,
        old=old.label,
        new=new.label,
        changes=tuple(plan.changes),
        vocabulary=plan.vocabulary,
        readers=results,
        not_run=None if results else plan.not_run_reason,
        files_differ=plan.files_differ,
        error="; ".join(_iter_errors(results, corpus)) or None,
    )


def _iter_errors(results: Mapping[str, ReaderComparison], corpus: Corpus) -> Iterator[str]:
    """Yield each reason why the comparison is incomplete, such as a timeout or no side loading."""
    yield from (result.error for result in results.values() if result.error)
    if corpus and not results:
        yield f"the texts of {corpus.name} were not compared, because no reader was run"
    if names := [name for name, r in results.items() if r.old_load_error and r.new_load_error]:
        yield (
            f"neither side loads in {', '.join(names)}, so the sides were not compared. "
            "Fix the errors that `tokspec validate` reports, or select your readers with --reader"
        )


def _compare_in_readers(
    plan: DiffPlan, corpus: Corpus, may_share_process: bool, reader_pair: tuple[str, str]
) -> tuple[str, ReaderComparison]:
    """Start the readers, and return the main side's reader with the comparison."""
    with SessionPool() as pool:
        sessions = _start_sessions(pool, reader_pair, may_share_process)
        try:
            result = _compare_in_sessions(sessions, plan, corpus)
        except IncompleteRequestError as error:
            result = ReaderComparison("not-compared", error=str(error))
    against = None if reader_pair[0] == reader_pair[1] else sessions[1 - plan.main_side].label
    return sessions[plan.main_side].label, replace(result, against=against)


def _start_sessions(
    pool: SessionPool, reader_pair: tuple[str, str], may_share_process: bool
) -> list[EngineSession]:
    """Return the session of each side. Both are the same one if it is to hold both targets."""
    if may_share_process and reader_pair[0] == reader_pair[1]:
        session = pool.get_session(reader_pair[0])
        if session.hello.has_capability("slots"):
            return [session, session]
    return map_in_threads(lambda side: pool.get_session(reader_pair[side], index=side), _SIDES)


def _compare_in_sessions(
    sessions: Sequence[EngineSession], plan: DiffPlan, corpus: Corpus
) -> ReaderComparison:
    """Load each target of `plan` in its session, and compare them or report the load errors."""
    is_shared = sessions[0] is sessions[1]
    old, new = map_in_threads(
        lambda side: sessions[side].load_target(plan.targets[side], slot=side if is_shared else 0),
        _SIDES,
        max_threads=1 if is_shared else None,
    )
    if not isinstance(old, Failure) and not isinstance(new, Failure):
        return _compare_loaded(old, new, plan, corpus)
    old_error, new_error = (
        (reply.message or reply.kind) if isinstance(reply, Failure) else None
        for reply in (old, new)
    )
    return ReaderComparison(
        "not-compared" if old_error and new_error else "load-changed",
        old_load_error=old_error,
        new_load_error=new_error,
    )


def _compare_loaded(
    old: AdapterEngine, new: AdapterEngine, plan: DiffPlan, corpus: Corpus
) -> ReaderComparison:
    """Compare the whole of `corpus` in ids, and its sample and the plan's texts in every aspect."""
    sample = corpus.read_sample()
    corpus_ids, statistics, corpus_error = CorpusIdComparison(), None, None
    if corpus:
        try:
            corpus_ids, statistics = _measure_corpus((old, new), plan, corpus, set(sample.texts))
        except IncompleteRequestError as error:
            corpus_error = str(error)
    texts = [*sample.texts, *corpus_ids.differing_texts]
    chats = [*EDGE_CASE_CHATS, *sample.chats] if plan.has_chat_template else []

    engines: list[Engine] = [old, new]
    if not all(map(can_add_special_tokens, engines)):
        engines = [*map(NoSpecialTokensEngine, engines)]
    baseline = Baseline(engines[0], texts, chats, probe_texts=plan.probe_texts)
    targeted_requests: list[tuple[Aspect, AnyRequest]] = [
        *((Aspect.IDS, Encode(text)) for text in plan.targeted_texts),
        *((Aspect.DECODING, RoundTrip(text)) for text in plan.targeted_texts),
    ]
    coverage = _RequestCoverage()
    comparison = baseline.compare_engine(
        engines[1],
        plan.aspects,
        max_per_mismatch=MAX_COUNTEREXAMPLES,
        max_crashes=_MAX_CRASHES_PER_ASPECT,
        targeted_requests=targeted_requests,
        should_send=plan.should_send,
        observer=coverage.record_request,
    )

    differences = [d for d in comparison.differences if d.mismatch.follows is None]
    counted_texts = {*plan.probe_texts, *texts} & coverage.differs_by_text.keys()
    recounted = len(corpus_ids.differing_texts)  # these are in `texts` too
    differing_count = sum(coverage.differs_by_text[text] for text in counted_texts)
    differing_count += corpus_ids.differing_count - recounted
    error_message = comparison.error or corpus_error or coverage.error
    if not counted_texts and not error_message:
        error_message = f"{old.session.label} supports none of the texts, so no ids were compared"
    has_differences = differences or differing_count
    return ReaderComparison(
        "differs" if has_differences else "not-compared" if error_message else "none-found",
        build_counterexamples(differences, plan.targeted_texts),
        texts_tried=len(counted_texts) + corpus_ids.text_count - recounted,
        chats_tried=sum(repr(chat) in coverage.chat_keys for chat in chats),
        texts_with_other_ids=differing_count,
        corpus=statistics,
        aspects=build_aspect_differences(differences, baseline.engine),
        error=error_message,
    )


def _measure_corpus(
    engines: Sequence[AdapterEngine], plan: DiffPlan, corpus: Corpus, sample_texts: set[str]
) -> tuple[CorpusIdComparison, CorpusComparison]:
    """Return how both `engines` differ in ids on `corpus`, and the statistics of each.

    `sample_texts` are excluded from the id comparison, since the caller compares them.
    """
    old, new = (
        CorpusMeasurement(engine, plan.get_unknown_ids(index, engine.session.label))
        for index, engine in enumerate(engines)
    )
    corpus_ids = compare_corpus_ids(old, new, corpus, excluded_texts=sample_texts)
    return corpus_ids, CorpusComparison(old.compute_statistics(), new.compute_statistics())


class _RequestCoverage:
    """The texts and chats that both sides support."""

    def __init__(self) -> None:
        self.differs_by_text: dict[str, bool] = {}
        self.chat_keys: set[str] = set()  # the `repr` of each list of messages
        self.error: str | None = None

    def record_request(self, request: AnyRequest, old: Reply, new: Reply, differs: bool) -> None:
        """Record a text or chat that both sides support. A text that only one does is an error."""
        unsupported = [r for r in (old, new) if isinstance(r, Failure) and r.kind == "unsupported"]
        if isinstance(request, Chat) and not unsupported:
            self.chat_keys.add(repr(request.messages))
        elif isinstance(request, Encode) and request == Encode(request.text):
            if not unsupported:
                self.differs_by_text[request.text] = differs
            elif len(unsupported) == 1 and self.error is None:
                # The edit changed how this text is handled, and the result is not known.
                text, reason = quote_text(request.text, 50), unsupported[0].message
                self.error = f"the reader returns ids for {text} on one side only: {reason}"
