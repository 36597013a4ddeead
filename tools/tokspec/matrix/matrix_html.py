"""The matrix as one HTML page that needs no server and no network."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template

import msgspec
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from tokspec.certification.report import CertificationReport
from tokspec.certification.requirements import load_requirements
from tokspec.certification.vectors import Suite, load_suite
from tokspec.matrix.case_views import CaseView, build_case_view
from tokspec.matrix.group_views import build_group_view
from tokspec.matrix.matrix import Matrix
from tokspec.matrix.matrix_outline import TEMPLATES_VIEW
from tokspec.matrix.model_table import ModelTable

_ASSETS = files("tokspec.matrix") / "matrix_page"
_SCRIPTS = ("elements", "url_state", "search", "filters", "table", "dialog", "notices", "page")
HtmlNode = str | tuple[str, list["HtmlNode"]]  # text, or a tag with its children


def render_html(
    matrix: Matrix, reports: Mapping[str, CertificationReport], models: ModelTable | None
) -> str:
    """Return the page. Report text is embedded only as JSON, which the script displays only as
    text.
    """
    style = _read_asset("page.css")
    script = "".join(_read_asset(f"{name}.js") for name in _SCRIPTS)
    failures = [
        failure
        for rows in matrix.views.values()
        for row in rows
        for cell in row.cells
        for failure in cell.failures
    ]
    suite = load_suite()
    cases = _build_case_views(matrix, suite)
    group_ids = {failure.group for failure in failures}
    group_ids.update(case.rpartition("/")[0] for views in cases.values() for case in views)
    groups = {group.id: build_group_view(group) for group in suite.groups if group.id in group_ids}
    requirement_ids = {name for failure in failures for name in failure.requirements}
    requirement_ids.update(name for group in groups.values() for name in group.requirements)
    requirement_ids.update(name for report in reports.values() for name in report.quirks)
    content = {
        "matrix": matrix,
        "models": models,
        "requirements": {
            n: _parse_markdown(r.text)
            for n, r in load_requirements().items()
            if n in requirement_ids
        },
        "groups": groups,
        "cases": cases,
    }
    data = json.dumps(msgspec.to_builtins(content), separators=(",", ":"))
    style_hash, script_hash = _format_csp_hash(style), _format_csp_hash(script)
    return Template(_read_asset("page.html")).substitute(
        policy=f"default-src 'none'; style-src {style_hash}; script-src {script_hash}",
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),  # so that nothing in it can end the element
    )


def _build_case_views(matrix: Matrix, suite: Suite) -> dict[str, dict[str, CaseView]]:
    """Return the cases in the `other_failures` of all cells of `matrix`, by view and case id."""
    vectors = {group.get_case_id(case): (group, case) for group, case in suite.iter_cases()}
    case_views = {}
    for view, rows in matrix.views.items():
        failures = (
            failure for row in rows for cell in row.cells for failure in cell.other_failures
        )
        case_ids = {failure.case for failure in failures if failure.is_published}
        aspect = "chat" if view == TEMPLATES_VIEW else view
        case_views[view] = {
            case_id: build_case_view(*vectors[case_id], aspect)
            for case_id in sorted(case_ids & vectors.keys())
        }
    return case_views


def _parse_markdown(markdown: str) -> list[HtmlNode]:
    """Return `markdown` as a tree of text and (tag, children) nodes. Raw HTML stays text."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return _convert_children(SyntaxTreeNode(parser.parse(markdown)))


def _convert_children(parent: SyntaxTreeNode) -> list[HtmlNode]:
    """Return the children of `parent`. A link becomes its text, since the page lacks its target."""
    nodes: list[HtmlNode] = []
    for node in parent.children:
        if node.type in ("inline", "link") or node.hidden:
            nodes += _convert_children(node)
        elif node.type in ("text", "softbreak"):
            nodes.append(node.content if node.type == "text" else " ")
        else:
            tag = "pre" if node.type in ("fence", "code_block") else node.tag
            nodes.append((tag, _convert_children(node) or [node.content]))
    return nodes


def _read_asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _format_csp_hash(source: str) -> str:
    """Return the Content-Security-Policy hash that allows the inline script or style `source`."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
