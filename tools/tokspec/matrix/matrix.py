"""Build the matrix of certification reports that the HTML page and the Markdown both show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tokspec.certification.report import IDS, QUIRKS, CertificationReport
from tokspec.certification.requirements import load_requirements
from tokspec.engines.protocol import CAPABILITIES, CHAT_TEMPLATE_LAYER
from tokspec.formatting import escape_text, format_count
from tokspec.matrix.cells import DisplayStruct, MatrixColumn, MatrixRow, build_column
from tokspec.matrix.matrix_outline import TEMPLATES_VIEW, FeatureOutline
from tokspec.matrix.report_cells import ReportCells
from tokspec.matrix.template_shares import SHARE_TITLES, get_template_shares

PROFILES = "Profiles"
_SHARE_DESCRIPTIONS = {
    "ordinary": "Chats with text turns, a system prompt, tools and reasoning.",
    "all": "Also content parts, null content, Unicode spaces and typed or string tool arguments.",
}


class Matrix(DisplayStruct, frozen=True):
    """`views` contains the rows for ids, for each capability, for templates and for quirks."""

    suite: str
    cautions: list[str]
    columns: list[MatrixColumn]
    profiles: list[MatrixRow]
    shares: list[MatrixRow]  # of published templates
    views: dict[str, list[MatrixRow]]
    # By view. A tokenizer has no column for templates, and a template engine has no other.
    column_indices: dict[str, list[int]]


def build_matrix(reports: Mapping[str, CertificationReport]) -> Matrix:
    """Return the feature-by-implementation tables for `reports`, which are keyed by
    column label.
    """
    outline = FeatureOutline()
    columns = [ReportCells(report, outline) for report in reports.values()]
    views: dict[str, list[MatrixRow]] = {name: [] for name in (IDS, *CAPABILITIES, TEMPLATES_VIEW)}
    for aspect in (IDS, *CAPABILITIES):
        for row in _build_feature_rows(columns, aspect, outline):
            views[outline.get_view(aspect, row.name)].append(row)
    views[QUIRKS] = _build_quirk_rows(columns)
    views = {name: rows for name, rows in views.items() if rows} or {IDS: []}
    return Matrix(
        suite=describe_suites(reports.values()),
        cautions=list_comparison_warnings(reports),
        columns=[
            build_column(report.implementation.name, report.implementation.version, label)
            for label, report in reports.items()
        ],
        profiles=_build_profile_rows(columns, outline),
        shares=_build_share_rows(columns),
        views=views,
        column_indices={view: _select_columns(reports.values(), view) for view in views},
    )


def _select_columns(reports: Iterable[CertificationReport], view: str) -> list[int]:
    """Return the indices of the `reports` whose kind of implementation `view` grades."""
    return [
        index
        for index, implementation in enumerate(report.implementation for report in reports)
        if view == QUIRKS
        or (
            CHAT_TEMPLATE_LAYER in implementation.layers
            if view == TEMPLATES_VIEW
            else not implementation.is_template_engine
        )
    ]


def _build_share_rows(columns: Sequence[ReportCells]) -> list[MatrixRow]:
    """Return a row for each set of chats on which published templates were rendered, if any."""
    if not any(get_template_shares(column.report) for column in columns):
        return []
    return [
        MatrixRow(
            name=title,
            section="Share of published templates that render correctly",
            cells=[column.build_share_cell(chat_set) for column in columns],
            about=_SHARE_DESCRIPTIONS[chat_set],
            view=TEMPLATES_VIEW,
        )
        for chat_set, title in SHARE_TITLES.items()
    ]


def describe_suites(reports: Iterable[CertificationReport]) -> str:
    """Describe the test suite that `reports` ran, or give the count of suites if they differ."""
    suites = {report.suite.digest: report.suite for report in reports}
    if len(suites) > 1:
        return f"{len(suites)} different suites"
    [suite] = suites.values()
    return escape_text(
        f"suite {suite.version} ({format_count(suite.cases, 'case')}, {suite.digest[:12]})"
    )


def list_comparison_warnings(reports: Mapping[str, CertificationReport]) -> list[str]:
    """Return a warning if `reports` are from different suites, and one for each partial run."""
    warnings = []
    by_suite = defaultdict(list)
    for label, report in reports.items():
        by_suite[report.suite.digest].append(label)
    if len(by_suite) > 1:
        runs = "; ".join(
            f"{digest[:12]} for {', '.join(labels)}" for digest, labels in by_suite.items()
        )
        warnings.append(f"These reports are from different suites: {runs}.")
    warnings += [
        f"{label} ran only {report.suite.cases_run:,} "
        f"of {format_count(report.suite.cases, 'case')}."
        for label, report in reports.items()
        if report.suite.cases_run < report.suite.cases
    ]
    return [escape_text(warning) for warning in warnings]


def _build_feature_rows(
    columns: Sequence[ReportCells], aspect: str, outline: FeatureOutline
) -> list[MatrixRow]:
    """Return a row for each feature that any report grades in `aspect`, such as "ids"."""
    names = {name for column in columns for name in column.tables.get(aspect, ())}
    return [
        MatrixRow(
            name=escape_text(name),
            section=escape_text(outline.get_section(name)),
            cells=[column.build_feature_cell(aspect, name) for column in columns],
            about=escape_text(outline.describe_feature(name)),
            profiles=outline.list_profiles(name),
        )
        for name in outline.sort_features(names)
    ]


def _build_profile_rows(columns: Sequence[ReportCells], outline: FeatureOutline) -> list[MatrixRow]:
    """Return a row for each certification profile, with a cell for each report in `columns`."""
    names = dict.fromkeys(name for column in columns for name in column.report.profiles)
    return [
        MatrixRow(
            name=escape_text(name),
            section=PROFILES,
            cells=[column.build_profile_cell(name) for column in columns],
            about=outline.get_description(name),
            view=outline.get_profile_view(name),
        )
        for name in names
    ]


def _build_quirk_rows(columns: Sequence[ReportCells]) -> list[MatrixRow]:
    """Return a row for each quirk that any report grades, in specification order."""
    known = load_requirements()
    return [
        MatrixRow(
            name=escape_text(name),
            section=known[name].section.lstrip("0123456789. ") if name in known else "Quirks",
            cells=[column.build_quirk_cell(name) for column in columns],
        )
        for name in sorted(
            {name for column in columns for name in column.report.quirks},
            key=lambda name: (known[name].line if name in known else 0, name),
        )
    ]
