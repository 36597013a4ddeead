"""Reader ids, and each reader family's predictions for a target."""

import pickle
from pathlib import Path

import pytest

import tokspec
from tokspec.files.opening import open_target
from tokspec.readers.families import FAMILIES, find_family
from tokspec.readers.reader_id import ReaderId

FAULTS = Path(__file__).parents[1] / "faults"


@pytest.mark.parametrize(
    ("name", "library", "version"),
    [
        ("tokenizers@0.23.3", "tokenizers", "0.23.3"),
        ("llama.cpp", "llama.cpp", ""),
        ("@scope/package@1.0", "@scope/package", "1.0"),
    ],
)
def test_reader_id_round_trips(name, library, version):
    reader = ReaderId.parse(name)
    assert (reader.library, reader.version, str(reader)) == (library, version, name)
    assert pickle.loads(pickle.dumps(reader)) == reader


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_oracles_are_recorded_default_readers_of_their_family(family):
    """A library's reference releases are validated by default, and have recorded data."""
    assert set(family.oracles) <= set(family.default_readers) <= set(family.recorded_readers)
    assert {find_family(ReaderId.parse(name)) for name in family.recorded_readers} == {family}


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("", ["tokenizers", "transformers"]),
        ("tokenizer.json", ["tokenizers"]),
        ("tokenizer_config.json", ["transformers"]),
    ],
)
def test_supporting_families_depend_on_target_type(tmp_path, file_name, expected):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).write_text("{}")
    target = open_target(tmp_path / file_name)
    assert [family.name for family in FAMILIES if family.supports(target)] == expected


def test_predicted_load_result_agrees_with_validate():
    statuses = set()
    for directory in sorted({path.parent for path in FAULTS.rglob("tokenizer*.json")}):
        target, verdicts = open_target(directory), tokspec.validate(directory).readers
        for family in (family for family in FAMILIES if family.supports(target)):
            oracle = family.get_oracle(target)
            statuses.add(status := family.predict_load(target, oracle).status)
            if status != "unknown":
                assert (status == "refuses") == (verdicts[oracle] == "refuses"), (directory, oracle)
    assert statuses >= {"loads", "refuses"}
