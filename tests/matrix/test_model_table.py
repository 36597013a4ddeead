import json

import pytest
from jsonschema import validate

from scripts.record.record_model_results import (
    MAX_CRASHES,
    MODELS,
    TEXTS_PER_MODEL,
    render_pages,
    run_check,
)
from scripts.support.real_models import load_real_models
from tokspec import resources
from tokspec.certification.model_results import (
    TEXT_CHECKS,
    FailingExample,
    LibraryMeasurement,
    MeasuredModel,
    ModelCheckResult,
    ModelResults,
    load_model_results,
)
from tokspec.engines.catalog import (
    find_bundled_adapter,
    list_tokenizer_adapter_names,
)
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import EncodeResponse, Failure, Ok
from tokspec.engines.requests import Encode
from tokspec.matrix.model_table import build_model_table

ALL_PASS = ModelCheckResult({"pass": 5})
ONE_WRONG = ModelCheckResult({"pass": 4, "wrong": 1}, [FailingExample("é", [1], [2])])
MOST_WRONG = ModelCheckResult({"pass": 2, "wrong": 3})


def build_cell(measurement):
    """Return the model table's cell for one library's `measurement` on a placeholder BERT model."""
    libraries = {"tokie@0.1.4": measurement}
    model = MeasuredModel("BERT", "wordpiece", "pipeline.bert", "hf://a/b@c", "0" * 64, libraries)
    return build_model_table(ModelResults(1, {"bert": model})).rows[0].cells[0]


@pytest.mark.parametrize(
    ("checks", "mark", "note", "remarks"),
    [
        ({"everyday": ALL_PASS, "awkward": ALL_PASS, "decode": ALL_PASS}, "same", "10", []),
        ({"everyday": ALL_PASS, "pairs": ONE_WRONG}, "close", "5", ["pairs 4/5"]),
        ({"everyday": ALL_PASS, "decode": MOST_WRONG}, "wrong", "5", ["decode 2/5"]),
        ({"everyday": ALL_PASS, "awkward": ONE_WRONG}, "close", "9", []),
        ({"everyday": ONE_WRONG, "decode": ONE_WRONG}, "wrong", "4", ["decode 4/5"]),
        ({"everyday": ModelCheckResult({"pass": 4, "unsupported": 1})}, "wrong", "4", []),
    ],
)
def test_cell_mark_reflects_worst_check(checks, mark, note, remarks):
    cell = build_cell(LibraryMeasurement("tokenizer.json", checks=checks))
    assert (cell.mark, cell.note, cell.remarks) == (mark, note, remarks)
    assert cell.command == "tokspec certify tokie@0.1.4 --tokenizer hf://a/b@c"


def test_load_error_is_marked():
    cell = build_cell(LibraryMeasurement("tokenizer.json", refusal="no WordPiece"))
    assert (cell.mark, cell.facts[0][1]) == ("refuses", "no WordPiece")


def test_missing_file_is_marked_not_run():
    assert build_cell(LibraryMeasurement("folder", not_run="No files.")).mark == "not-run"


class MockEngine(Engine):
    def __init__(self, get_reply):
        self._get_reply = get_reply

    def _execute_request(self, request):
        return self._get_reply(request.text)


def test_recorder_shrinks_difference_and_stops_after_crashes():
    """`run_check` records a minimal failing text, and sends no request after MAX_CRASHES
    crashes.
    """
    oracle = MockEngine(lambda text: Ok(EncodeResponse([*map(ord, text)])))
    lossy = MockEngine(lambda text: Ok(EncodeResponse([*map(ord, text.replace("é", "e"))])))
    requests = [Encode(text) for text in ("cafe", "café au lait", "a", "b", "c")]
    result = run_check(oracle, lossy, requests)
    assert result == ModelCheckResult({"pass": 4, "wrong": 1}, [FailingExample("é", [233], [101])])
    crashing = MockEngine(lambda _: Failure("crash", "panicked"))
    result = run_check(oracle, crashing, requests)
    assert (result.counts, result.untried) == ({"crash": MAX_CRASHES}, 5 - MAX_CRASHES)


def test_record_matches_schema():
    """The recorded results on published models are valid against the model-results schema."""
    schema = json.loads((resources.SCHEMAS / "model-results" / "v1.json").read_bytes())
    validate(json.loads(resources.MODEL_RESULTS.read_bytes()), schema)


def test_libraries_are_recorded_on_same_texts():
    pinned = {model.name: model.sha256 for model in load_real_models()}
    models = load_model_results().models
    assert list(models) == list(MODELS)
    for name, model in models.items():
        assert model.sha256 == pinned[name]
        adapters = list_tokenizer_adapter_names(includes_gguf=bool(MODELS[name][1]))
        assert {label.partition("@")[0] for label in model.libraries} == set(adapters)
        installed = (n for n in adapters if n not in ("reference", "llama.cpp"))
        assert {
            f"{n}@{find_bundled_adapter(n).release}" for n in installed
        } <= model.libraries.keys()
        for result in model.libraries.values():
            results = [result.checks[check] for check in TEXT_CHECKS if result.checks]
            total = sum(
                sum(check_result.counts.values()) + check_result.untried for check_result in results
            )
            assert total in (0, TEXTS_PER_MODEL)


def test_doc_tables_match_record():
    """The model tables in the docs equal those rendered from the recorded results."""
    for path, text in render_pages().items():
        assert "| Library | Llama 3.1 |" in text
        assert path.read_text(encoding="utf-8") == text
