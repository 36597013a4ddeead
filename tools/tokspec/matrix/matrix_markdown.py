"""Certification reports as GitHub-flavoured Markdown, for a job summary or a README."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from tokspec.certification.failed_cases import format_failed_case
from tokspec.certification.report import IDS, QUIRKS, CertificationReport
from tokspec.markdown import build_fence, escape_markdown, format_code, format_table
from tokspec.matrix.cells import CellMark, MatrixCell, MatrixColumn, MatrixRow
from tokspec.matrix.layer_summaries import LayerSummary, iter_layer_summaries
from tokspec.matrix.matrix import Matrix
from tokspec.matrix.matrix_outline import TEMPLATES_VIEW
from tokspec.matrix.model_table import (
    CONVERTED_SECTION,
    ModelTable,
)

MAX_FAILURES = 10
_MARK_LABELS: dict[CellMark, str] = {
    "conformant": "yes",
    "nonconformant": "**no**",
    "not-read": "not read",
    "not-offered": "not offered",
    "not-run": "not run",
}
_LEGEND = (
    "`yes` is conformant and `no` is nonconformant. `3/12` counts the core cases that pass; "
    "after `yes`, the other cases need an option that the library does not support."
)
_MODELS_LEGEND = (
    "**Bold**: wrong token ids for an everyday text, or most decodes or pairs fail. "
    "`decode 2/200`: 2 of 200 decodes pass.\n"
    "†: the library cannot add special tokens, and is compared without them. "
    "`refuses`: it fails to load the tokenizer.\n"
    "Empty: not run, because the files that the library reads were not available."
)


def render_markdown(
    matrix: Matrix, reports: Mapping[str, CertificationReport], models: ModelTable | None
) -> str:
    """Return the Markdown document: results by model, summaries, features, quirks and failures."""
    blocks = ["# Tokenizer conformance"]
    if models:
        blocks += ["The recorded results on published tokenizers.", format_models_table(models)]
    suite = escape_markdown(matrix.suite)
    blocks += [f"Features by their status in token ids, or in rendered text, on {suite}."]
    blocks += [f"> {escape_markdown(warning)}" for warning in matrix.cautions]
    blocks += [
        format_summary_tables(reports),
        "## Capabilities",
        _format_capabilities_table(matrix),
    ]
    blocks += ["## Features", _LEGEND]
    if IDS in matrix.views:
        blocks += [_format_rows(matrix, IDS, matrix.views[IDS])]
    for aspect, rows in matrix.views.items():
        failing = [row for row in rows if _has_failure(row, aspect)]
        if aspect not in (IDS, QUIRKS) and failing:
            blocks += [f"### Nonconformant in {aspect}", _format_rows(matrix, aspect, failing)]
    if QUIRKS in matrix.views:
        blocks += ["## Quirks", "Quirks do not affect certification."]
        blocks += [_format_rows(matrix, QUIRKS, matrix.views[QUIRKS])]
    for label, report in reports.items():
        blocks += _format_failures(label, report)
    return "\n\n".join(blocks) + "\n"


def format_models_table(models: ModelTable, excluded_section: str = "") -> str:
    """Return a table of `models` with one row for each library, followed by the legend."""
    lines = (
        [_format_library(library), *(_format_model_cell(row.cells[index]) for row in models.rows)]
        for index, library in enumerate(models.libraries)
        if library.section != excluded_section
    )
    headings = ["Library", *(row.name for row in models.rows)]
    table = format_table(headings, lines, ["---", *["--:"] * len(models.rows)])
    return f"{table}\n\n{_MODELS_LEGEND}"


def _format_library(library: MatrixColumn) -> str:
    """Return the package name of `library`, linked to its homepage, and its version."""
    name = f"[{library.package}]({library.homepage})" if library.homepage else library.package
    return f"{name} {library.version}" + (
        ", from GGUF" if library.section == CONVERTED_SECTION else ""
    )


def _format_model_cell(cell: MatrixCell) -> str:
    """Return the Markdown for one library on one model: its pass count with the legend's marks."""
    label = {"refuses": "refuses", "not-run": ""}.get(cell.mark, cell.note)
    text = ", ".join([label + "†" * cell.lacks_switch, *cell.remarks])
    return f"**{text}**" if cell.mark == "wrong" else text


def format_summary_tables(reports: Mapping[str, CertificationReport]) -> str:
    """Return one summary table of `reports` for each layer."""
    return "\n\n".join(map(_format_layer_table, iter_layer_summaries(reports)))


def _format_layer_table(table: LayerSummary) -> str:
    """Return `table` as a bold title and a Markdown table with a row for each implementation."""
    rows = (
        [
            format_code(row.label),
            *map(row.format_figure, table.figure_columns),
            ", ".join(map(format_code, row.profiles)) or "none",
            ", ".join(map(format_code, row.unsupported_options)),
        ]
        for row in table.rows
    )
    alignments = ["---", *["--:"] * len(table.figure_columns), "---", "---"]
    return f"**{table.title}**\n\n{format_table(table.headings, rows, alignments)}"


def _format_capabilities_table(matrix: Matrix) -> str:
    """Return a table with one row per aspect and layer, so that a row's counts cover the same
    features.
    """
    lines = (
        [
            f"{aspect} ({layer})",
            *map(_format_conformant_count, zip(*(row.cells for row in members), strict=True)),
        ]
        for aspect, rows in matrix.views.items()
        if aspect != QUIRKS
        for layer, members in groupby(rows, key=lambda row: row.section.partition(":")[0])
    )
    labels = (format_code(column.label) for column in matrix.columns)
    return format_table(["Features conformant in", *labels], lines)


def _format_conformant_count(cells: Sequence[MatrixCell]) -> str:
    """Return "N of M" conformant `cells`, or the reason if none of them has a result."""
    marks = [cell.mark for cell in cells]
    if set(marks) <= {"not-offered", "not-read", "not-run"}:
        return _MARK_LABELS[marks[0]]
    return f"{marks.count('conformant')} of {len(marks)}"


def _has_failure(row: MatrixRow, view: str) -> bool:
    """Return whether a cell of `row` fails. A template that does not compile is `unsupported`."""
    marks = ("nonconformant", "unsupported") if view == TEMPLATES_VIEW else ("nonconformant",)
    return any(cell.mark in marks for cell in row.cells)


def _format_rows(matrix: Matrix, view: str, rows: Iterable[MatrixRow]) -> str:
    """Return `rows` as a Markdown table, with the columns of `view`."""
    indices = matrix.column_indices[view]
    labels = (format_code(matrix.columns[index].label) for index in indices)
    lines = ([format_code(r.name), *(_format_cell(r.cells[i]) for i in indices)] for r in rows)
    return format_table(["Quirk" if view == QUIRKS else "Feature", *labels], lines)


def _format_cell(cell: MatrixCell) -> str:
    """Return the status label of `cell` and its note, as Markdown."""
    return f"{_MARK_LABELS.get(cell.mark, cell.mark)} {escape_markdown(cell.note)}".strip()


def _format_failures(label: str, report: CertificationReport) -> Iterator[str]:
    """Yield Markdown blocks for the shortest failure of each feature in `report`, ids first."""
    failures = sorted(report.to_compact().failures, key=lambda failure: failure.aspect != IDS)
    if not failures:
        return
    yield f"## Failures of {format_code(label)}"
    for failure in failures[:MAX_FAILURES]:
        text = format_failed_case(failure)
        fence = build_fence(text, 3)
        yield f"{fence}text\n{text}\n{fence}"
    if len(failures) > MAX_FAILURES:
        yield "More failures are omitted. `tokspec report --html` shows all of them."
