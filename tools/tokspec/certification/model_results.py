"""Each library's results on published tokenizers (schemas/model-results/v1.json)."""

from typing import Literal

import msgspec

from tokspec import resources
from tokspec.certification.report import CaseOutcome, read_document

# The library's input: the model's tokenizer.json, its directory, or a converted GGUF file.
ModelInputKind = Literal["tokenizer.json", "folder", "gguf"]
# The ids of three kinds of text, the ids of pairs, and the decoding of the expected ids.
ModelCheckName = Literal["everyday", "awkward", "vocabulary", "pairs", "decode"]
TEXT_CHECKS: tuple[ModelCheckName, ...] = ("everyday", "awkward", "vocabulary")


class FailingExample(msgspec.Struct, frozen=True, omit_defaults=True):
    """A shrunk request that does not pass: a text, two texts, or ids to decode."""

    input: str | list[str | int]
    expected: str | list[int]
    actual: str | list[int] | None = None
    error: str | None = None


class ModelCheckResult(msgspec.Struct, frozen=True, omit_defaults=True):
    """The result of one check. `counts` excludes requests on which the oracles disagree."""

    counts: dict[CaseOutcome, int]
    examples: list[FailingExample] = []
    untried: int = 0  # requests that were not sent, after several crashes


class LibraryMeasurement(msgspec.Struct, frozen=True, omit_defaults=True):
    """One library on one model. A call that the library does not offer has no check."""

    reads: ModelInputKind
    refusal: str | None = None
    not_run: str | None = None  # why the library could not be run fairly
    gaps: list[str] = []  # unsupported options, which the requests omitted
    checks: dict[ModelCheckName, ModelCheckResult] = {}


class MeasuredModel(msgspec.Struct, frozen=True):
    title: str
    profile: str
    feature: str  # of the suite, which has the same pipeline on a small vocabulary
    origin: str
    sha256: str  # of its tokenizer.json
    libraries: dict[str, LibraryMeasurement]  # by NAME@VERSION


class ModelResults(msgspec.Struct, frozen=True):
    version: Literal[1]
    models: dict[str, MeasuredModel]


def load_model_results() -> ModelResults:
    """Return the model results that are bundled with tokspec."""
    return read_document(resources.MODEL_RESULTS, ModelResults, "model results file")
