"""The recorder rejects vectors that test nothing. The reference replaces the oracles."""

import re

import pytest
import yaml
from msgspec.structs import replace

from scripts.record import record_vectors
from tokspec.engines.engine import Engine
from tokspec.engines.session import start_session
from tokspec.errors import TokspecError

LOWERCASE = {"normalizer": {"type": "Lowercase"}}


class UppercasingEngine(Engine):
    """A second oracle that disagrees on every text with a letter in it."""

    def __init__(self, adapter):
        self.session = adapter

    def load_target(self, target):
        self.engine = self.session.load_target(target)
        return self

    def _execute_request(self, request):
        return self.engine.send_request(replace(request, text=request.text.upper()))


@pytest.fixture(scope="module")
def reference():
    with start_session("reference") as adapter:
        yield adapter


@pytest.fixture
def record_text(reference, tmp_path):
    """A function that records the one group of a YAML `text`, with `second` as second oracle."""

    def record(text, second=reference):
        path = tmp_path / "cases.yaml"
        path.write_text(text, encoding="utf-8")
        oracles = {"tokenizers@0.23.3": reference, "tokenizers@1.0.0": second}
        (group,) = record_vectors.record_file(path, oracles.__getitem__)
        return group

    return record


def build_case_file(**keys):
    """Return a YAML case file with one minimal group, whose fields `keys` override."""
    group = {"about": "x", "requires": ["x"], "carrier": "bytes", "encode": {"word": "a"}} | keys
    return yaml.safe_dump({"version": 1, "groups": {"feature/name": group}})


def test_manual_example_records(record_text, repository):
    """The YAML example in docs/extending/vector.md records the expected token ids."""
    page = (repository / "docs" / "extending" / "vector.md").read_text(encoding="utf-8")
    leading, trailing = record_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1]).cases
    assert (leading.expected.ids, leading.control.ids) == ([97], [10, 10, 97])
    assert trailing.expected.ids == [97, 10]


def test_pieces_host_model_gives_one_id_per_piece(record_text):
    """The `pieces` test tokenizer emits one token for each pre-tokenizer split."""
    splitter = {"type": "CharDelimiterSplit", "delimiter": "-"}
    encode = {"word": "abab-é你 a-ab"}
    group = record_text(
        build_case_file(carrier="pieces", set={"splitter": splitter}, encode=encode)
    )
    assert group.cases[0].expected.offsets == [(0, 4), (5, 9), (10, 12)]


def test_fault_records_load_error_with_valid_control(record_text):
    """A group with a `fault` patch expects a load error, and its unpatched files load."""
    (case,) = record_text(build_case_file(encode={}, fault={"version": "3"})).cases
    assert (case.name, case.expected.error, case.control.error) == ("refused", True, False)


def test_only_oracle_disagreements_become_quirks(record_text, reference):
    text = build_case_file(encode={"letter": "a", "digit": "1"}, if_oracles_differ="quirk-x")
    digit, letter = record_text(text, UppercasingEngine(reference)).cases
    assert digit.quirk is None
    assert letter.quirk.reason == "quirk-x"
    assert [answer.ids for answer in letter.quirk.answers.values()] == [[97], [65]]


def test_disagreement_requires_reason(record_text, reference):
    """Recording fails if the oracles differ and the group has no `if_oracles_differ`."""
    with pytest.raises(TokspecError, match="word: the oracles differ, and no quirk says why"):
        record_text(build_case_file(), UppercasingEngine(reference))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"set": LOWERCASE, "control": {"normalizer": None}}, "control gives the same answers"),
        ({"encode": {"word": "A"}, "twin": LOWERCASE}, "twin gives another answer"),
        ({"twin": {"normalizer": None}}, "twin is the same file"),
        ({"twin": LOWERCASE, "control": LOWERCASE}, "a control or a twin"),
        ({"if_oracles_differ": "quirk-x"}, "the oracles agree"),
        ({"fails": ["word"]}, "no oracle raises"),
        ({"fails": ["typo"]}, "no case is named typo"),
        ({"encode": {}, "fault": LOWERCASE}, "no oracle raises"),
        ({"carrier": "wordlevel", "set": {"model.unk_token": "?"}, "encode": {"x": "x"}}, "fails"),
        ({"set": {"splitter": {"type": "FixedLength", "length": 0}}}, "crash"),
        ({"set": {"version": "3"}}, "does not load them"),
        ({"set": {"model.merges.3": "a b"}}, "nothing to patch at"),
        ({"carrier": "typo"}, "no carrier is named typo"),
        ({"texts": ["typo"]}, "no text set is named typo"),
        ({"decode": {"one": ["typo"]}}, "lacks the tokens"),
        ({"encode": {}}, "needs cases"),
        ({"expected": [1]}, "unknown field `expected`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_group_is_not_recorded(record_text, keys, message):
    with pytest.raises(TokspecError, match=message):
        record_text(build_case_file(**keys))


def test_duplicate_case_name_is_error(record_text):
    with pytest.raises(TokspecError, match="a key is repeated"):
        record_text(build_case_file().replace("word: a", "word: a\n      word: b"))


def test_check_detects_stale_golden_file(record_text):
    group = record_text(build_case_file())
    with pytest.raises(TokspecError, match="differs from the oracles' current output"):
        record_vectors.write_or_check_golden(
            record_vectors.CASES / "tokenizer" / "models.yaml", [group], check=True
        )
