"""The recorded results on published tokenizers, as a row for each model."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import get_args

from msgspec.structs import replace

from tokspec.certification.model_results import (
    TEXT_CHECKS,
    FailingExample,
    LibraryMeasurement,
    MeasuredModel,
    ModelCheckName,
    ModelInputKind,
    ModelResults,
)
from tokspec.certification.report import FAILING_OUTCOMES, IDS, CertificationReport
from tokspec.certification.report_text import format_outcome_counts
from tokspec.certification.vectors import ORACLES
from tokspec.engines.catalog import REFERENCE, find_bundled_adapter, format_impl_argument
from tokspec.files.hub_addresses import is_on_hub
from tokspec.formatting import escape_text
from tokspec.matrix.cells import (
    CellLink,
    DisplayStruct,
    FailureView,
    LabeledValue,
    MatrixCell,
    MatrixColumn,
    MatrixRow,
    ModelMark,
    build_column,
)
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import TOKENIZERS_ORACLE

INDEPENDENT_SECTION = "Libraries that read the model's own files"
CONVERTED_SECTION = "Libraries that read a GGUF file converted from the model"
ORACLE_SECTION = "The oracles that define “correct”, by release, and tokspec's reference"
_SECTIONS = (INDEPENDENT_SECTION, CONVERTED_SECTION, ORACLE_SECTION)
_FAMILIES = {
    "byte-level-bpe": "Byte-level BPE",
    "sentencepiece-bpe": "SentencePiece BPE",
    "wordpiece": "WordPiece",
    "unigram": "Unigram",
}
_HUB_REPOSITORY_NAME = re.compile(r"^hf://[^/]+/([^@]+)")
_CHECK_TITLES: dict[ModelCheckName, str] = {
    "everyday": "Everyday texts",
    "awkward": "Edge-case texts",
    "vocabulary": "Texts from the vocabulary",
    "pairs": "Pairs of texts",
    "decode": "Decoding",
}
_INPUT_DESCRIPTIONS: dict[ModelInputKind, str] = {
    "tokenizer.json": "the model's tokenizer.json. "
    f"The expected ids are those of {TOKENIZERS_ORACLE}.",
    "folder": "the model directory. The expected ids are those of "
    f"{' and '.join(ORACLES['folder'])} or, if they differ, "
    f"of the one that agrees with {TOKENIZERS_ORACLE}.",
    "gguf": "a GGUF file from llama.cpp's converter, which may be the cause of a difference. "
    f"The expected ids are those of {TOKENIZERS_ORACLE} on the model's tokenizer.json.",
}


class ModelTable(DisplayStruct, frozen=True):
    """Each row has a cell for each of `libraries`, which are sorted by section and pass count."""

    libraries: list[MatrixColumn]
    rows: list[MatrixRow]
    texts: int  # the number of texts tested on each model


def build_model_table(
    results: ModelResults, reports: Iterable[CertificationReport] = ()
) -> ModelTable:
    """Return `results` as a table with a row for each published model and a cell per library.

    A cell is not marked "same" if the release's entry in `reports` fails the model's pipeline.
    """
    failing_features = {
        report.implementation.label: {
            name for name, result in report.features.items() if result.status == "nonconformant"
        }
        for report in reports
    }
    models = list(results.models.values())
    labels = {label for model in models for label in model.libraries}

    def get_sort_key(library: MatrixColumn) -> tuple[int, int, str]:
        measured = [m.libraries[library.label] for m in models if library.label in m.libraries]
        pass_count = (
            0
            if library.section == ORACLE_SECTION
            else sum(_count_texts(result)[0] for result in measured)
        )
        return _SECTIONS.index(library.section), -pass_count, library.label

    libraries = sorted(map(build_library_column, labels), key=get_sort_key)
    rows = [
        MatrixRow(
            name=model.title,
            section=_FAMILIES.get(model.profile, model.profile),
            cells=[
                _build_cell(
                    model, library, model.feature in failing_features.get(library.label, ())
                )
                for library in libraries
            ],
            keywords=[name, *_HUB_REPOSITORY_NAME.findall(model.origin)],
            profiles=[model.profile],
        )
        for name, model in results.models.items()
    ]
    text_counts = (
        _count_texts(measured)[1] for model in models for measured in model.libraries.values()
    )
    return ModelTable(libraries, rows, max(text_counts))


def build_library_column(label: str) -> MatrixColumn:
    """Return the column, with its section, for `label`: a bundled adapter's NAME@VERSION."""
    reader = ReaderId.parse(label)
    name, version = reader.library, reader.version
    oracles = {ReaderId.parse(oracle).library for names in ORACLES.values() for oracle in names}
    if name in (REFERENCE, *oracles):
        section = ORACLE_SECTION
    else:
        section = (
            CONVERTED_SECTION
            if find_bundled_adapter(name).manifest.reads_gguf
            else INDEPENDENT_SECTION
        )
    return replace(build_column(name, version, label), section=section)


def _count_texts(
    measurement: LibraryMeasurement, checks: tuple[ModelCheckName, ...] = TEXT_CHECKS
) -> tuple[int, int]:
    """Return the number of texts in `checks` that get the expected ids, and the total number."""
    results = [measurement.checks[check] for check in checks if check in measurement.checks]
    pass_count = sum(result.counts.get("pass", 0) for result in results)
    return pass_count, sum(sum(result.counts.values()) + result.untried for result in results)


def _build_cell(model: MeasuredModel, library: MatrixColumn, fails_pipeline: bool) -> MatrixCell:
    """Return the cell for the recorded result of `library` on the tokenizer of `model`.

    `fails_pipeline` is whether the suite finds wrong ids for the pipeline of `model`.
    """
    if (measurement := model.libraries.get(library.label)) is None:
        return MatrixCell("not-run", verdict="Not run: no converted GGUF file was available.")
    if measurement.not_run:
        return MatrixCell("not-run", verdict=f"Not run. {escape_text(measurement.not_run)}")
    mark, verdict = _format_verdict(measurement, model.title)
    marks, remarks = [mark], []
    for check, checked in measurement.checks.items():
        if check not in TEXT_CHECKS and not checked.counts.keys().isdisjoint(FAILING_OUTCOMES):
            pass_count, total = _count_texts(measurement, (check,))
            marks.append("wrong" if 2 * pass_count < total else "close")
            remarks.append(f"{check} {pass_count}/{total}")
            verdict += f" {_CHECK_TITLES[check]}: only {pass_count} of {total} pass."
    if measurement.gaps:
        marks.append("close")
        verdict += " It cannot add the model's special tokens, so your code must add them."
    if mark == "same" and fails_pipeline:
        marks.append("close")
        remarks = remarks or ["fails rare texts"]
        verdict += " On this model's pipeline, the suite finds wrong ids for rarer texts."
    examples = (
        _build_failure_view(check, example)
        for check, checked in measurement.checks.items()
        for example in checked.examples
    )
    return MatrixCell(
        mark=max(marks, key=get_args(ModelMark).index),
        note="" if measurement.refusal is not None else str(_count_texts(measurement)[0]),
        remarks=remarks,
        verdict=verdict,
        facts=list(_iter_details(measurement)),
        method=_describe_method(model, measurement),
        failures=list({failure.case: failure for failure in examples}.values()),
        links=[CellLink(IDS, name) for name in (model.feature, model.profile) if name],
        command=_format_command(model, library, measurement),
        lacks_switch=bool(measurement.gaps),
    )


def _format_verdict(measurement: LibraryMeasurement, title: str) -> tuple[ModelMark, str]:
    """Return the mark and a summary of the token ids in `measurement`, on the model `title`."""
    if measurement.refusal is not None:
        return "refuses", f"The library fails to load the tokenizer of {title}."
    pass_count, text_count = _count_texts(measurement)
    if pass_count == text_count:
        return "same", f"Correct {title} token ids for all {text_count} tested texts."
    summary = f"Correct {title} token ids for {pass_count} of {text_count} texts."
    everyday_passed, everyday = _count_texts(measurement, ("everyday",))
    if everyday_passed == everyday:
        return "close", f"{summary} All {everyday} everyday texts are correct."
    return (
        "wrong",
        f"{summary} Wrong ids for {everyday - everyday_passed} of {everyday} everyday texts.",
    )


def _iter_details(measurement: LibraryMeasurement) -> Iterator[LabeledValue]:
    """Yield (label, text) rows for the load error, or for the outcome counts of each check."""
    if measurement.refusal is not None:
        yield "Load error", escape_text(measurement.refusal)
    else:
        for check, title in _CHECK_TITLES.items():
            if (checked := measurement.checks.get(check)) is None:
                yield title, "not offered"
            else:
                untried_note = (
                    f"; the other {checked.untried} were not run" if checked.untried else ""
                )
                yield title, format_outcome_counts(checked.counts) + untried_note


def _describe_method(model: MeasuredModel, measurement: LibraryMeasurement) -> str:
    """Describe the files that the library was given, and the source of the expected token ids."""
    source = f"from {model.origin}" if is_on_hub(model.origin) else "a third party's copy"
    digest = f"the SHA-256 of tokenizer.json starts with {model.sha256[:12]}"
    return (
        f"The library was given {_INPUT_DESCRIPTIONS[measurement.reads]} "
        f"The files are {source}; {digest}."
    )


def _build_failure_view(check: ModelCheckName, example: FailingExample) -> FailureView:
    """Return the input, outputs and error of the failing `example`, escaped for display."""
    fields = {
        "input": example.input,
        "expected": example.expected,
        "actual": example.actual,
        "error": example.error,
    }
    facts = [
        (label, escape_text(json.dumps(value, ensure_ascii=False)))
        for label, value in fields.items()
        if value is not None
    ]
    return FailureView(facts[0][1], "decode" if check == "decode" else "encode", facts)


def _format_command(
    model: MeasuredModel, library: MatrixColumn, measurement: LibraryMeasurement
) -> str:
    """Return the `tokspec certify` command line that tests `library` on the tokenizer of
    `model`.
    """
    target = model.origin if is_on_hub(model.origin) else "MODEL_DIRECTORY"
    converted = ["--gguf", "MODEL.gguf"] if measurement.reads == "gguf" else []
    impl = format_impl_argument(library.name, library.version)
    return shlex.join(["tokspec", "certify", impl, "--tokenizer", target, *converted])
