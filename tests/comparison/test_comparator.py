import subprocess
import sys

import pytest

from tokspec.comparison.aspect_search import Baseline, MismatchDetector, find_id_mismatches
from tokspec.comparison.aspect_table import ASPECTS, Aspect
from tokspec.comparison.comparator import Search, compare_engines
from tokspec.engines.engine import Engine, IncompleteRequestError
from tokspec.engines.protocol import Ok
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import Decode, Encode, RoundTrip
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer

VOCAB = {"?": 0, "a": 1, "b": 2, "c": 3}
SWAPPED = VOCAB | {"b": 3, "c": 2}
IDS = MismatchDetector(Aspect.IDS)


def create_engine(vocab=VOCAB):
    """Return the reference implementation of a WordLevel tokenizer with `vocab`."""
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}
    document = {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    return ReferenceEngine(Tokenizer(parse_tokenizer(document)))


class HangingEngine(Engine):
    """Wraps `engine`, and simulates a timeout on each request that `should_hang` selects."""

    def __init__(self, engine, should_hang):
        self.engine, self.should_hang, self.timeout_count = engine, should_hang, 0

    def _execute_request(self, request):
        if self.should_hang(request):
            self.timeout_count += 1
            raise IncompleteRequestError(f"timed out on {request}")
        return self.engine.send_request(request)


def compare_requests(requests, detector=IDS, vocab=SWAPPED, **options):
    """Compare a tokenizer with VOCAB against one with `vocab` on `requests`."""
    search = Search(requests, detector, **options)
    return compare_engines(create_engine(), create_engine(vocab), search)


def test_every_aspect_has_a_definition():
    assert list(ASPECTS) == list(Aspect)


def test_reports_distinct_counterexamples_and_counts_all():
    requests = [Encode(text) for text in ("a", "a b", "b a", "c a")]
    comparison = compare_requests(requests, max_per_mismatch=3, max_shrink_attempts=50)
    assert [item.request.text for item in comparison.require_complete()] == ["b", "c"]
    assert (comparison.request_count, comparison.mismatch_counts.total()) == (4, 3)


def test_round_trip_uses_each_engines_own_ids():
    detector = MismatchDetector(Aspect.DECODING)
    comparison = compare_requests([RoundTrip("a b"), Decode([3])], detector)
    assert [item.request for item in comparison.differences] == [Decode([3])]


@pytest.mark.parametrize(
    ("aspect", "long", "short"),
    [
        (Aspect.IDS, Encode("a a b a a"), Encode("b")),
        (Aspect.PAIRS, Encode("a a", "a c a"), Encode("a", "c")),
        (Aspect.DECODING, Decode([1, 1, 2, 1]), Decode([2])),
    ],
)
def test_shrinks_every_sequence_of_a_request(aspect, long, short):
    comparison = compare_requests([long], MismatchDetector(aspect), max_shrink_attempts=50)
    assert [item.request for item in comparison.differences] == [short]


def test_shrinking_keeps_the_mismatch():
    """An input that raises shrinks to one that still raises, not to one with different ids."""
    comparison = compare_requests([Encode("z a b")], vocab={"a": 2, "b": 1}, max_shrink_attempts=50)
    (difference,) = comparison.differences
    assert (difference.request.text, difference.mismatch.subject) == ("z", "raises")


def test_find_id_mismatches_ignores_errors():
    assert not compare_requests([Encode("z")], find_id_mismatches, {"a": 1}).differences


def test_reply_that_is_not_binding_is_not_compared():
    """If `is_binding` rejects the expected reply, the other engine gets no request."""
    search = Search([Encode("z")], IDS, is_binding=lambda reply: isinstance(reply, Ok))
    assert compare_engines(create_engine({"a": 1}), None, search).request_count == 0


def test_incomplete_request_is_returned_and_later_requests_are_sent():
    actual = HangingEngine(create_engine(SWAPPED), lambda request: request.text == "slow")
    search = Search([Encode("slow"), Encode("b")], IDS)
    comparison = compare_engines(create_engine(), actual, search)
    assert [item.request.text for item in comparison.differences] == ["b"]
    with pytest.raises(IncompleteRequestError, match=r"timed out on .*slow"):
        comparison.require_complete()


def test_engine_that_always_hangs_costs_a_bounded_number_of_timeouts():
    actual = HangingEngine(create_engine(), lambda _: True)
    comparison = Baseline(create_engine()).compare_engine(actual)
    assert comparison.error
    assert not comparison.differences
    assert actual.timeout_count <= 2 * len(Aspect)


def test_timeout_while_generating_requests_is_incomplete():
    expected = HangingEngine(create_engine(), lambda request: request.op == "describe")
    assert "Describe" in Baseline(expected).compare_engine(create_engine()).error


def test_comparator_imports_neither_the_reference_nor_the_session():
    modules = "tokspec.comparison.aspect_search, tokspec.engines.reference_engine"
    code = f"import sys, {modules}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tokspec.reference", "tokspec.engines.session"} & set(imported)
