import pytest

from tokspec.comparison.corpus_statistics import CorpusMeasurement, compare_corpus_ids
from tokspec.engines.engine import Engine, IncompleteRequestError
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.files.corpus import Corpus, TextBatch
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer


def create_engine(vocab):
    """Return the reference implementation of a WordLevel tokenizer with `vocab`."""
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}
    document = {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    return ReferenceEngine(Tokenizer(parse_tokenizer(document)))


def test_corpus_comparison_counts_all_and_keeps_first_distinct_texts():
    differing = [f"b {number}" for number in range(30)]
    corpus = Corpus(inline_texts=("a", "b", differing[0], *differing))
    old, new = create_engine({"?": 0, "a": 1, "b": 2}), create_engine({"?": 0, "a": 1})
    comparison = compare_corpus_ids(old, new, corpus, excluded_texts={"b"})
    assert (comparison.text_count, comparison.differing_count) == (32, 31)
    assert comparison.differing_texts == differing[:12]


def test_batch_timeout_is_not_retried():
    requests = []

    class HangingEngine(Engine):
        def _execute_request(self, request):
            requests.append(request)
            raise IncompleteRequestError("timed out")

    with pytest.raises(IncompleteRequestError):
        CorpusMeasurement(HangingEngine(), None).add_batch(TextBatch([1, 2], ["a", "b"]))
    assert len(requests) == 1
