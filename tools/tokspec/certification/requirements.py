"""The requirements of SPEC.md, by their permanent ids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from tokspec.resources import SPEC

_HEADING = re.compile(r"(#+) (.+)")
_LINK = re.compile(r"\[([^]]+)\]\(#[\w-]+\)")
_REQUIREMENT_DEPTH = 4
_UNTESTABLE_MARK = "*No vector:"


@dataclass(frozen=True)
class Requirement:
    """A fourth-level heading of SPEC.md, which is the id, and the Markdown under it."""

    id: str
    section: str
    text: str
    testable: bool
    line: int

    @property
    def is_quirk(self) -> bool:
        return self.id.startswith("quirk-")

    @property
    def summary(self) -> str:
        """The first paragraph, on one line and with no link targets."""
        return _LINK.sub(r"\1", " ".join(self.text.partition("\n\n")[0].split()))


@cache
def load_requirements() -> dict[str, Requirement]:
    """Return the requirements by id, in document order."""
    return {
        requirement.id: requirement
        for requirement in parse_requirements(SPEC.read_text(encoding="utf-8"))
    }


def parse_requirements(markdown: str) -> Iterator[Requirement]:
    """Yield a requirement for each fourth-level heading in `markdown`, the text of SPEC.md."""
    lines = markdown.split("\n")
    headings = list(_iter_headings(lines))
    ends = [number - 1 for number, _, _ in headings[1:]] + [len(lines)]
    section = ""
    for (number, depth, title), end in zip(headings, ends, strict=False):
        if depth == _REQUIREMENT_DEPTH:
            text = "\n".join(lines[number:end]).strip()
            yield Requirement(title, section, text, _UNTESTABLE_MARK not in text, number)
        else:
            section = title


def _iter_headings(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """Yield the line number, depth and title of each heading outside code blocks."""
    in_code = False
    for number, line in enumerate(lines, start=1):
        if line.startswith("```"):
            in_code = not in_code
        elif not in_code and (heading := _HEADING.fullmatch(line)):
            yield number, len(heading[1]), heading[2]
