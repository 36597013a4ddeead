"""An edit to a directory shows in its own aspect, and in no other."""

import json

import pytest
from msgspec.structs import replace

from tokspec.comparison.aspect_search import Baseline, get_input, get_outputs
from tokspec.engines.engine import Engine
from tokspec.engines.requests import EncodeWindows
from tokspec.engines.session import InMemoryDirectory
from tokspec.engines.session_pool import SessionPool

pytestmark = pytest.mark.oracle
READER = "transformers@4.57.6"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "hello", "world", "a", ".", "'", "one"]
CONFIG = {
    "tokenizer_class": "BertTokenizer",
    "chat_template": "{{ messages[0].content }}",
    "clean_up_tokenization_spaces": True,
}


class StrideIgnoringEngine(Engine):
    """Splits a long text into windows that never overlap."""

    def __init__(self, engine):
        self._engine = engine

    def _execute_request(self, request):
        if isinstance(request, EncodeWindows):
            request = replace(request, stride=0)
        return self._engine.send_request(request)


@pytest.fixture(scope="module")
def compare_edit():
    """Yield a function that returns the differences caused by tokenizer_config.json edits.

    Its `wrap_engine` argument changes the behaviour of the edited tokenizer.
    """
    with SessionPool() as pool:

        def load_config(config, index):
            files = {"vocab.txt": "\n".join(WORDS), "tokenizer_config.json": json.dumps(config)}
            return pool.get_session(READER, index=index).load_target(InMemoryDirectory(files))

        baseline = Baseline(load_config(CONFIG, 0))
        yield lambda wrap_engine=lambda engine: engine, **edits: baseline.compare_engine(
            wrap_engine(load_config(CONFIG | edits, 1))
        ).require_complete()


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, set()),
        ({"model_input_names": ["input_ids", "attention_mask"]}, {("inputs", "names")}),
        ({"padding_side": "left"}, {("lengths", "padding_side"), ("lengths", "padding")}),
        ({"truncation_side": "left"}, {("lengths", "truncation_side"), ("lengths", "truncation")}),
        ({"model_max_length": 9000}, {("lengths", "model_max_length")}),
        ({"eos_token": "[SEP]"}, {("roles", "eos_token")}),
        ({"clean_up_tokenization_spaces": False}, {("decoding", "text")}),
        ({"chat_template": "a {{ messages[0].content }}"}, {("chat", "text")}),
        ({"chat_template": None}, {("chat", "raises")}),
    ],
)
def test_edit_differs_in_its_aspect(compare_edit, edits, expected):
    """Each tokenizer_config.json edit is reported only in the category that it affects."""
    assert {difference.mismatch[:2] for difference in compare_edit(**edits)} == expected


def test_ignored_stride_differs_only_in_overflow(compare_edit):
    (difference,) = compare_edit(wrap_engine=StrideIgnoringEngine)
    assert difference.mismatch == ("overflow", "windows", None)
    assert difference.request.stride > 0


def test_id_difference_is_shrunk_and_explains_secondary_ones(compare_edit):
    """Disabling lowercasing changes ids, which are marked as the cause for pairs and chats."""
    first, *others = compare_edit(do_lower_case=False)
    assert (first.mismatch.aspect, get_input(first.request)) == ("ids", "Hello")
    assert get_outputs(first) == ([2, 5, 3], [2, 1, 3])
    causes = [(other.mismatch.aspect, other.mismatch.follows) for other in others]
    # The offsets of an unknown word also differ, since it now includes its combining accent.
    assert causes == [("pairs", "ids"), ("chat", "ids"), ("words", "ids"), ("offsets", None)]
