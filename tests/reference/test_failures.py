"""Cases that no vector can cover: undefined behaviour, and the reference's resource limits."""

import json

import pytest

from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Decode, Encode, RoundTrip
from tokspec.engines.session import InMemoryDirectory, start_session
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.reference import ReferenceLimitError, Tokenizer, UndefinedBehaviorError
from tokspec.tokenizer import parse_tokenizer

MODEL = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}
TEXT_A = {"Sequence": {"id": "A", "type_id": 0}}
TEXT_B = {"Sequence": {"id": "B", "type_id": 0}}
PADDING = {"direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "a"}


def build_added_token(content, **flags):
    default_flags = dict.fromkeys(
        ["single_word", "lstrip", "rstrip", "normalized", "special"], False
    )
    return {"id": 0, "content": content, **default_flags, **flags}


def build_replace(regex, content):
    return {"type": "Replace", "pattern": {"Regex": regex}, "content": content}


def build_normalizers(*steps):
    """Return tokenizer.json members with a Sequence normalizer of `steps`."""
    return {"normalizer": {"type": "Sequence", "normalizers": steps}}


def build_templates(*singles):
    """Return tokenizer.json members that chain one TemplateProcessing for each of `singles`."""
    empty = {"type": "TemplateProcessing", "pair": [], "special_tokens": {}}
    steps = [empty | {"single": single} for single in singles]
    return {"post_processor": {"type": "Sequence", "processors": steps}}


def build_truncation(max_length, stride):
    return {"truncation": {"max_length": max_length, "stride": stride, "strategy": "LongestFirst"}}


def build_tokenizer_json(overrides):
    return json.dumps({"model": MODEL, **overrides})


def run_round_trip(overrides, text, pair=None):
    """Encode and decode `text` with the reference and a small BPE file with `overrides`."""
    tokenizer = Tokenizer(parse_tokenizer(build_tokenizer_json(overrides)))
    return tokenizer.decode(tokenizer.encode(text, pair).ids)


PANICS = {
    "stride-too-long": (build_truncation(1, 1), "aa"),
    "lost-alignment": (build_normalizers(build_replace("^", "b"), {"type": "Lowercase"}), "a"),
    "added-tokens-overlap": (
        {
            "added_tokens": [
                build_added_token("x", rstrip=True),
                build_added_token(" ", lstrip=True),
            ]
        },
        "x  ",
    ),
    "added-token-normalizes-to-empty": (
        {
            "added_tokens": [build_added_token("x", normalized=True)],
            "normalizer": build_replace("x", ""),
        },
        "é",
    ),
    "fixed-length-zero": ({"pre_tokenizer": {"type": "FixedLength", "length": 0}}, "a"),
    "template-token-undeclared": (
        build_templates([{"SpecialToken": {"id": "x", "type_id": 0}}]),
        "a",
    ),
    "template-single-uses-b": (build_templates([TEXT_B]), "a"),
    "template-after-template": (build_templates([TEXT_A] * 3, [TEXT_A]), "a"),
    "strip-past-token": (
        {"decoder": {"type": "Strip", "content": "a", "start": 1, "stop": 1}},
        "a",
    ),
    "regex-gives-up": (build_normalizers(build_replace("(a|a)*$", "")), "a" * 40 + "b"),
    "corrupt-charsmap": (
        build_normalizers({"type": "Precompiled", "precompiled_charsmap": "AAAAAA=="}),
        "a",
    ),
}
RANDOM = {
    "dropout": ({"model": MODEL | {"dropout": 0.5}}, "ab"),
    "shared-id": ({"model": MODEL | {"vocab": {"a": 0, "b": 0}, "merges": []}}, "a"),
    "added-tokens-alike": (
        {
            "added_tokens": [
                build_added_token("X", normalized=True),
                build_added_token("x", normalized=True),
            ],
            "normalizer": {"type": "Lowercase"},
        },
        "x",
    ),
}


@pytest.fixture(scope="module")
def oracle():
    """A session of the tokenizers release that defines the expected behaviour."""
    with start_session(TOKENIZERS_ORACLE) as session:
        yield session


@pytest.mark.parametrize("cause", [kind.cause for kind in UndefinedBehaviorError.__subclasses__()])
def test_undefined_behavior_reports_cause(cause):
    """Each `UndefinedBehaviorError` subclass has an input on which the reference raises it."""
    with pytest.raises(UndefinedBehaviorError) as raised:
        run_round_trip(*(PANICS | RANDOM)[cause])
    assert raised.value.cause == cause


@pytest.mark.oracle
@pytest.mark.parametrize("cause", PANICS)
def test_oracle_panics_on_undefined_case(oracle, cause):
    """The real tokenizers library loads each file in `PANICS`, then crashes on its text."""
    overrides, text = PANICS[cause]
    engine = oracle.load_target(
        InMemoryDirectory({"tokenizer.json": build_tokenizer_json(overrides)}), is_graded=True
    )
    assert not isinstance(engine, Failure)
    assert engine.send_request(RoundTrip(text)).kind == "crash"


@pytest.mark.oracle
@pytest.mark.parametrize("cause", RANDOM)
def test_oracle_is_nondeterministic_on_random_case(oracle, cause):
    """The real tokenizers library gives varying output across loads of each file in `RANDOM`."""
    overrides, text = RANDOM[cause]
    outputs = set()
    for _ in range(60):
        engine = oracle.load_target(
            InMemoryDirectory({"tokenizer.json": build_tokenizer_json(overrides)})
        )
        ids = engine.send_request(Encode(text)).value.ids
        outputs.add(engine.send_request(Decode(ids)).value.text + str(ids))
    assert len(outputs) > 1


def test_dropout_is_defined_where_nothing_can_merge():
    """BPE dropout raises no nondeterminism error on a text to which no merge applies."""
    assert run_round_trip(RANDOM["dropout"][0], "ba") == "b a"


@pytest.mark.parametrize(
    ("overrides", "text", "pair"),
    [
        (build_normalizers(*[build_replace("a", "a" * 3000)] * 9), "a", None),
        ({"padding": PADDING | {"strategy": {"Fixed": 2**60}}}, "a", None),
        (build_truncation(3000, 2999), "a" * 6000, None),
        (build_truncation(2, 0), "a" * 3000, "a" * 3000),
        (build_truncation(1, 0) | build_templates([TEXT_A] * 40), "a" * 2000, None),
        (
            {"decoder": {"type": "Sequence", "decoders": [build_replace("a", "a" * 3000)] * 9}},
            "a",
            None,
        ),
        ({"added_tokens": [build_added_token(" ", rstrip=True)]}, " " * 30_000, None),
    ],
    ids=["normalizer", "padding", "windows", "pair-windows", "template", "decoder", "rstrip"],
)
def test_oversized_result_raises_limit_error(overrides, text, pair):
    with pytest.raises(ReferenceLimitError, match="limit of"):
        run_round_trip(overrides, text, pair)
