"""A certification report as JUnit XML: a suite for each table, a test for each feature."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tokspec.certification.changes_text import format_outcome_change
from tokspec.certification.failed_cases import format_failed_case
from tokspec.certification.report import CertificationReport, FeatureResult
from tokspec.certification.report_text import format_outcome_counts
from tokspec.formatting import escape_text

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def format_junit(report: CertificationReport, failure_reasons: Sequence[str]) -> bytes:
    """Return `report` as XML. It contains a failure if and only if the run exits 1."""
    root = Element("testsuites", name=escape_text(f"tokspec {report.implementation.label}"))
    details = defaultdict(list)
    for failure in report.failures:
        details[failure.aspect, failure.feature].append(format_failed_case(failure))
    for aspect, table in report.get_tables().items():
        suite = SubElement(root, "testsuite", name=aspect)
        for feature, result in table.items():
            test = SubElement(suite, "testcase", classname=aspect, name=escape_text(feature))
            _add_status_element(
                test,
                result,
                details[aspect, feature],
                has_known_failures=report.changes is not None,
            )
    overall = SubElement(root, "testsuite", name="certification")
    verdict = SubElement(overall, "testcase", classname="certification", name="verdict")
    if failure_reasons:
        failed = SubElement(verdict, "failure", message="; ".join(failure_reasons))
        failed.text = "\n".join(format_outcome_change(change) for change in report.changes or [])
    for element in (root, *root):
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    del root.attrib["skipped"]  # xUnit's schema allows it only on a suite
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _add_status_element(
    test: Element, result: FeatureResult, details: list[str], has_known_failures: bool
) -> None:
    """Add a `failure` or `skipped` element to `test` unless `result` is conformant.

    With `has_known_failures`, only the verdict test fails, on any change from them.
    """
    if result.status == "conformant":
        return
    tag = "failure" if result.status == "nonconformant" and not has_known_failures else "skipped"
    element = SubElement(
        test, tag, message=f"{result.status}: {format_outcome_counts(result.counts)}"
    )
    element.text = "\n\n".join(details) or escape_text(result.reason or "")
