"""The published vectors: their form, their extent, and that the oracles still give them."""

import json
import re
import unicodedata

import jsonschema_rs
import pytest

from scripts.record import record_vectors
from tokspec import resources
from tokspec.certification.vectors import EncodeCase, LoadCase, format_vectors, load_suite

GOLDEN_FILES = sorted(resources.GOLDEN.rglob("*.json"))
CASE_DIRECTORIES = sorted(
    {path.parent.name for path in record_vectors.find_case_files([record_vectors.CASES])}
)
TEXT_CATEGORIES = {
    "whitespace runs": "   ",
    "CRLF": "\r\n",
    "NUL": "\0",
    "combining marks": "[\u0300-\u036f]",
    "emoji sequences": "[\U0001f300-\U0001faff]\u200d",
    "CJK": "[\u4e00-\u9fff]",
    "Thai": "[\u0e00-\u0e7f]",
    "Devanagari": "[\u0900-\u097f]",
    "Arabic": "[\u0600-\u06ff]",
    "Hausa": "[ɓɗƙ]",
    "special-token look-alikes": r"< s >",
    "long inputs": r"\A\S{40000}",
}


@pytest.mark.oracle
@pytest.mark.slow
@pytest.mark.parametrize("directory", CASE_DIRECTORIES)
def test_rerecording_changes_nothing(directory, capsys):
    """The real libraries still give the committed vectors of the case files in `directory`."""
    with pytest.raises(SystemExit) as exit_:
        record_vectors.main(["--check", str(record_vectors.CASES / directory)])
    assert not exit_.value.code, capsys.readouterr().err


def test_every_golden_file_has_its_case_file():
    written = record_vectors.find_case_files([record_vectors.CASES])
    assert sorted(map(record_vectors.get_golden_path, written)) == GOLDEN_FILES


def test_golden_files_match_schema_and_are_canonical():
    schemas = {n: (resources.SCHEMAS / "vectors" / f"v{n}.json").read_bytes() for n in (1, 2, 3)}
    validators = {n: jsonschema_rs.Draft7Validator(json.loads(s)) for n, s in schemas.items()}
    for path in GOLDEN_FILES:
        text = path.read_text(encoding="ascii")
        document = json.loads(text)
        for version in {document["version"], 3}:
            assert [e.message for e in validators[version].iter_errors(document)] == [], path
        assert format_vectors(load_suite(path).groups) == text, path


def test_golden_files_stay_under_32_megabytes():
    assert sum(path.stat().st_size for path in GOLDEN_FILES) < 32_000_000


def test_version_1_has_enough_cases_and_features_and_few_quirks(groups):
    cases = [case for group in groups for case in group.cases]
    assert len(cases) >= 3000
    assert len({group.feature for group in groups}) >= 120
    assert sum(case.quirk is not None for case in cases) < len(cases) / 10


def test_group_ids_are_unique(suite):
    assert len({group.id for group in suite.groups}) == len(suite.groups)


def test_load_cases_are_named_rejects_and_have_valid_control(groups):
    """Exactly the `rejects.*` groups have load cases, and their fixed files load."""
    for group in groups:
        loads = [case for case in group.cases if isinstance(case, LoadCase)]
        assert bool(loads) == group.feature.startswith("rejects."), group.id
        assert all(case.control and not case.control.error for case in loads), group.id


@pytest.mark.parametrize("kind", TEXT_CATEGORIES)
def test_texts_cover_category(groups, kind):
    """Some encode case has a text that matches the pattern `TEXT_CATEGORIES[kind]`."""
    texts = (case.text for group in groups for case in group.cases if isinstance(case, EncodeCase))
    assert any(re.search(TEXT_CATEGORIES[kind], text) for text in texts)


def test_vocabularies_include_unicode_equivalent_keys(groups):
    vocabularies = [
        json.loads(group.files["tokenizer.json"])["model"]["vocab"]
        for group in groups
        if group.feature == "document.strings"
    ]
    keyed = [vocab for vocab in vocabularies if isinstance(vocab, dict)]
    assert any(len({unicodedata.normalize("NFC", key) for key in v}) < len(v) for v in keyed)
    assert any("\ufeffa" in vocab and "a" in vocab for vocab in keyed)
