"""`tokspec report`: read certification reports, and write the page, the Markdown and the badge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tokspec.certification.model_results import load_model_results
from tokspec.certification.report import CertificationReport, load_recorded_reports, read_report
from tokspec.errors import TokspecError
from tokspec.matrix.badge import render_badge
from tokspec.matrix.layer_summaries import rank_reports, render_layer_summaries
from tokspec.matrix.matrix import build_matrix
from tokspec.matrix.matrix_html import render_html
from tokspec.matrix.matrix_markdown import render_markdown
from tokspec.matrix.model_table import build_model_table


class ReportSet:
    """The reports at `paths`, and the recorded ones if `include_recorded` or `paths` is empty."""

    def __init__(self, paths: Sequence[Path], *, include_recorded: bool) -> None:
        """Read the reports, and the results on published models if recorded ones are included."""
        self._paths = paths
        sources = [(str(path), read_report(path)) for path in dict.fromkeys(paths)]
        self._models = None
        if include_recorded or not paths:
            recorded = rank_reports(load_recorded_reports())
            self._models = build_model_table(load_model_results(), recorded)
            sources += [("recorded", report) for report in recorded]
        if not sources:
            raise TokspecError(
                "this copy of tokspec contains no recorded results: pass a REPORT file"
            )
        self._reports = _index_by_label(sources)

    def format_standings(self) -> str:
        """Return the terminal tables of each implementation's feature counts by status."""
        return render_layer_summaries(self._reports)

    def write_outputs(
        self, html_directory: Path | None, markdown: Path | None, badge: Path | None
    ) -> list[Path]:
        """Write the outputs that are not None, and return their paths."""
        outputs = list(self._iter_outputs(html_directory, markdown, badge))
        used_paths = {path.resolve() for path in self._paths}
        for path, _ in outputs:
            if path.resolve() in used_paths:
                raise TokspecError(
                    f"{path} is given twice and would be overwritten: choose another output path"
                )
            used_paths.add(path.resolve())
        for path, text in outputs:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode("utf-8"))
        return [path for path, _ in outputs]

    def _iter_outputs(
        self, html_directory: Path | None, markdown: Path | None, badge: Path | None
    ) -> Iterator[tuple[Path, str]]:
        """Yield the path and content of each requested output: HTML page, Markdown and
        SVG badge.
        """
        if html_directory or markdown:
            arguments = build_matrix(self._reports), self._reports, self._models
            if html_directory:
                yield html_directory / "index.html", render_html(*arguments)
            if markdown:
                yield markdown, render_markdown(*arguments)
        if badge:
            yield badge, render_badge(self._reports)


def _index_by_label(
    sources: list[tuple[str, CertificationReport]],
) -> dict[str, CertificationReport]:
    """Key the reports in `sources` by NAME@VERSION, appending the source if two share a release."""
    label_counts = Counter(report.implementation.label for _, report in sources)
    reports = {}
    for source, report in sources:
        label = report.implementation.label
        reports[label if label_counts[label] == 1 else f"{label} ({source})"] = report
    return reports
