"""Build GitHub-flavoured Markdown in which untrusted text stays text."""

import re
from collections.abc import Iterable, Sequence

from tokspec.formatting import escape_text


def format_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], alignments: Sequence[str] | None = None
) -> str:
    lines = [headings, alignments or ["---"] * len(headings), *rows]
    escaped = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def escape_markdown(text: str) -> str:
    """Escape the characters of `text` that start inline markup, a link or a mention."""
    return re.sub(r"[\\`*_~\[\]<>&$@#:]", lambda match: f"\\{match[0]}", text)


def format_code(text: str) -> str:
    """Return `text` as a Markdown code span, even if it contains backticks."""
    text = escape_text(text) or " "
    fence = build_fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def build_fence(text: str, min_length: int) -> str:
    """Return at least `min_length` backticks, more than in any run of backticks in `text`."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])
