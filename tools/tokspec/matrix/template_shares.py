"""How many published chat templates each template engine renders as transformers does."""

from functools import cache
from typing import Literal

import msgspec

from tokspec import resources
from tokspec.certification.report import CertificationReport, read_document

TEMPLATE_SHARES_PATH = resources.CONFORMANCE / "template-results.json"
ChatSet = Literal["ordinary", "all"]
SHARE_TITLES: dict[ChatSet, str] = {
    "ordinary": "Published templates, ordinary chats",
    "all": "Published templates, with edge cases",
}


class TemplateShare(msgspec.Struct, frozen=True):
    correct: int  # on every chat of the set that transformers renders
    total: int  # for which transformers renders at least one chat of the set

    def format_percentage(self) -> str:
        return f"{100 * self.correct // self.total}%"  # rounded down: 100% means all


class TemplateShares(msgspec.Struct, frozen=True):
    version: Literal[1]
    chats: dict[ChatSet, list[str]]
    engines: dict[str, dict[ChatSet, TemplateShare]]  # by NAME@VERSION


@cache
def load_template_shares() -> TemplateShares:
    return read_document(TEMPLATE_SHARES_PATH, TemplateShares, "record of published templates")


def get_template_shares(report: CertificationReport) -> dict[ChatSet, TemplateShare]:
    """Return the recorded shares of the release in `report`, if a bundled adapter ran it."""
    implementation = report.implementation
    if implementation.origin == "custom":
        return {}
    return load_template_shares().engines.get(implementation.label, {})
