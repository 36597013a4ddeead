"""A certification report as an SVG badge."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from tokspec.certification.report import CertificationReport
from tokspec.formatting import escape_text
from tokspec.matrix.layer_summaries import (
    count_statuses,
    find_failing_features,
    list_certified_profiles,
)

_GREEN, _AMBER, _RED, _GRAY, _DARK = "#1a7f37", "#9a6700", "#cf222e", "#6e7781", "#3d444d"
_HEIGHT, _GAP, _MARGIN = 20, 4, 7
_CHARACTER_WIDTH = 6.6  # of a monospace font at 11 pixels
_FONT = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"


def render_badge(reports: Mapping[str, CertificationReport]) -> str:
    """Return an SVG badge for `reports`. Several reports give stacked badges, each with its
    label.
    """
    badges = [
        ("tokspec" if len(reports) == 1 else escape_text(label), *_format_verdict(report))
        for label, report in reports.items()
    ]
    left = max(_measure_width(label) for label, _, _ in badges)
    title = "\n".join(f"{label}: {message}" for label, message, _ in badges)
    svg = Element(
        "svg",
        {"font-family": _FONT, "font-size": "11", "aria-label": title},
        xmlns="http://www.w3.org/2000/svg",
        role="img",
        width=str(left + max(_measure_width(message) for _, message, _ in badges)),
        height=str(len(badges) * (_HEIGHT + _GAP) - _GAP),
    )
    SubElement(svg, "title").text = title
    for position, (label, message, color) in enumerate(badges):
        top = position * (_HEIGHT + _GAP)
        _add_box(svg, label, _DARK, 0, top, left)
        _add_box(svg, message, color, left, top, _measure_width(message))
    return tostring(svg, encoding="unicode") + "\n"


def _format_verdict(report: CertificationReport) -> tuple[str, str]:
    """Return the badge message and colour for `report`. A failure in any capability counts."""
    profiles = list_certified_profiles(report)
    failing_count = len(find_failing_features(report, report.get_tables()))
    counts = count_statuses(report)
    conformant = f"{counts['conformant']} of {counts.total() - counts['not read']} features"
    parts = [
        f"certified: {', '.join(_remove_implied_profiles(profiles))}" if profiles else conformant
    ]
    parts += [f"{failing_count} failing"] if failing_count else []
    if not report.profiles:
        parts.append("own vectors")
    elif report.suite.cases_run < report.suite.cases:
        parts.append("partial run")
    if profiles:
        return "; ".join(parts), _AMBER if failing_count else _GREEN
    return "; ".join(parts), _RED if failing_count else _GRAY


def _remove_implied_profiles(profiles: list[str]) -> list[str]:
    """Return `profiles` without those that `full` implies, which are all those of
    tokenizer.json.
    """
    return [name for name in profiles if "full" not in profiles or name in ("full", "folder")]


def _measure_width(text: str) -> int:
    """Return the width in pixels of a badge box for `text`, including margins."""
    return round(len(text) * _CHARACTER_WIDTH) + 2 * _MARGIN


def _add_box(svg: Element, text: str, color: str, x: int, y: int, width: int) -> None:
    """Append to `svg` a rectangle of `color` at (`x`, `y`), labeled with `text`."""
    SubElement(svg, "rect", x=str(x), y=str(y), width=str(width), height=str(_HEIGHT), fill=color)
    length = str(_measure_width(text) - 2 * _MARGIN)
    position = {"x": str(x + _MARGIN), "y": str(y + 14), "textLength": length}
    SubElement(svg, "text", position, fill="#fff").text = text
