"""Summary tables for each layer: one row per implementation, with status counts and profiles.

Layers are counted separately, so that every row of a table adds up to the same number of features.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import click

from tokspec.certification.report import IDS, CertificationReport
from tokspec.formatting import escape_text, format_count
from tokspec.matrix.matrix import describe_suites, list_comparison_warnings
from tokspec.matrix.matrix_outline import FeatureOutline
from tokspec.matrix.template_shares import SHARE_TITLES, get_template_shares

_STATUSES = ("conformant", "nonconformant", "blocked", "unsupported")
_NOT_RUN = "not run"


@dataclass(frozen=True)
class SummaryRow:
    label: str
    counts: dict[str, int]  # by the heading of their column
    unsupported_options: list[str]
    profiles: list[str]
    shares: dict[str, str]  # of published templates, by the heading of their column

    def format_figure(self, column: str) -> str:
        return str(self.counts.get(column, self.shares.get(column, "")))


@dataclass(frozen=True)
class LayerSummary:
    title: str
    rows: list[SummaryRow]

    @property
    def figure_columns(self) -> list[str]:
        """The columns that hold counts or shares."""
        is_partial = any(row.counts[_NOT_RUN] for row in self.rows)
        counts = (name for name in self.rows[0].counts if name != _NOT_RUN or is_partial)
        return [*counts, *dict.fromkeys(name for row in self.rows for name in row.shares)]

    @property
    def headings(self) -> list[str]:
        counts = map(str.capitalize, self.figure_columns)
        return ["Implementation", *counts, "Certified profiles", "Unsupported options"]


def count_statuses(report: CertificationReport) -> Counter[str]:
    """Count the features of `report` by status in ids, or for a template engine in chat.

    Those of an unread layer count as "not read".
    """
    results = report.features or report.get_tables().get("chat", {})
    return Counter("not read" if name in report.unread else r.status for name, r in results.items())


def find_failing_features(report: CertificationReport, aspects: Iterable[str]) -> set[str]:
    """Return the features of `report` that are nonconformant in any of `aspects`."""
    tables = report.get_tables()
    results = (entry for aspect in aspects for entry in tables[aspect].items())
    return {name for name, result in results if result.status == "nonconformant"}


def list_certified_profiles(report: CertificationReport) -> list[str]:
    return [escape_text(name) for name, profile in report.profiles.items() if profile.certified]


def rank_reports(reports: Iterable[CertificationReport]) -> list[CertificationReport]:
    """Return `reports` sorted by conformant features in the first layer. Later layers break
    ties.
    """
    reports = list(reports)
    layers = FeatureOutline().group_by_layer(name for report in reports for name in report.features)

    def get_sort_key(report: CertificationReport) -> list[int]:
        passed = {name for name, result in report.features.items() if result.status == "conformant"}
        return [*(-len(passed & set(names)) for names in layers.values()), len(report.failures)]

    return sorted(reports, key=get_sort_key)


def iter_layer_summaries(reports: Mapping[str, CertificationReport]) -> Iterator[LayerSummary]:
    """Yield a summary of each layer, with a row for each implementation that reads it."""
    outline = FeatureOutline()
    features_by_label = {
        label: {name for table in report.get_tables().values() for name in table}
        - set(report.unread)
        for label, report in reports.items()
    }
    for layer, names in outline.group_by_layer(set().union(*features_by_label.values())).items():
        aspect = outline.get_main_aspect(names[0])
        tables = [report.get_tables().get(aspect, {}) for report in reports.values()]
        main_features = [name for name in names if any(name in table for table in tables)]
        rows = [
            _build_row(label, report, aspect, set(names), main_features, outline)
            for label, report in reports.items()
            if not features_by_label[label].isdisjoint(names)
        ]
        rows.sort(key=lambda row: -row.counts["conformant"])
        yield LayerSummary(f"{layer}: {format_count(len(main_features), 'feature')}", rows)


def _build_row(
    label: str,
    report: CertificationReport,
    aspect: str,
    layer_features: set[str],
    main_features: list[str],
    outline: FeatureOutline,
) -> SummaryRow:
    """Return the summary of `report` on `layer_features`: status counts, options and profiles.

    Statuses are counted over `main_features`, those graded in the layer's main `aspect`.
    """
    statuses = {name: r.status for name, r in report.get_tables().get(aspect, {}).items()}
    status_counts = Counter(statuses.get(name, _NOT_RUN) for name in main_features)
    counts = {status: status_counts[status] for status in (*_STATUSES, _NOT_RUN)}
    shares = {}
    if aspect == IDS:
        failing = find_failing_features(report, report.capabilities) & layer_features
        counts["fail a capability"] = len(failing)
    else:
        recorded = get_template_shares(report)
        shares = {SHARE_TITLES[key]: share.format_percentage() for key, share in recorded.items()}
    results = (
        table[name]
        for table in report.get_tables().values()
        for name in layer_features & table.keys()
    )
    options = sorted({escape_text(option) for result in results for option in result.gaps})
    profiles = [
        name
        for name in list_certified_profiles(report)
        if outline.is_profile_of(name, layer_features)
    ]
    return SummaryRow(label, counts, options, profiles, shares)


def render_layer_summaries(reports: Mapping[str, CertificationReport]) -> str:
    """Return a terminal table of `reports` for each layer, followed by any warnings."""
    lines = [
        line for table in iter_layer_summaries(reports) for line in (*_format_table(table), "")
    ]
    suites = describe_suites(reports.values())
    lines.append(f"Features by their status in token ids, or in rendered text, on {suites}.")
    return "\n".join([*lines, *list_comparison_warnings(reports)])


def _format_table(table: LayerSummary) -> Iterator[str]:
    """Yield the title, heading and rows of `table` as aligned terminal lines."""
    width = max(map(len, [table.headings[0], *(escape_text(row.label) for row in table.rows)]))
    yield table.title
    yield click.style("  ".join([table.headings[0].ljust(width), *table.headings[1:-1]]), bold=True)
    for row in table.rows:
        counts = (row.format_figure(name).rjust(len(name)) for name in table.figure_columns)
        unsupported = (
            f"; unsupported options: {', '.join(row.unsupported_options)}"
            if row.unsupported_options
            else ""
        )
        profiles = ", ".join(row.profiles) or "none"
        yield "  ".join([escape_text(row.label).ljust(width), *counts, profiles + unsupported])
