"""Render docs/classes.md, which lists the modelled classes of each release."""

from collections import defaultdict

from scripts.record.reader_records import store
from tokspec import resources
from tokspec.readers.reader_id import ReaderId

PAGE = resources.ROOT / "docs" / "classes.md"
_IN_PYTHON = "it is written in Python"
# The root cause, from the class's source, of the mismatch that the probes record.
_CAUSES = {
    "CpmTokenizer": "it splits text into words with the Python package jieba",
    "EsmcTokenizer": "its post-processor takes its ids from a vocabulary in the class's code",
    "RoFormerTokenizer": "its pre-tokenizer is Python code, which calls the package rjieba",
    "SeamlessM4TTokenizer": "every call sets the language tokens again, in Python",
}
_INTRODUCTION = """\
# Tokenizer classes

<!-- Written by tools/scripts/record/record_reader.py. -->

`validate` predicts what a transformers class does from a [record](extending/reader.md) of it. For a
class that is not modelled, the verdict is `unknown`. It is also `unknown` for the few inputs on
which a modelled class is known to differ from its record, and the finding then names the input.
Each class name also covers its `Fast` variant.
"""


def render_page() -> str:
    """Return the Markdown of docs/classes.md, from the recorded transformers releases."""
    records = [store.read_record(reader) for reader in store.list_recorded_readers()]
    versions = [ReaderId.parse(record["reader"]).version for record in records]
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    reasons: dict[tuple[str, str], list[str]] = defaultdict(list)
    totals = []
    for version, record in zip(versions, records, strict=True):
        unmodelled = record["unmodelled"]
        for name in sorted({*record["classes"], *unmodelled}):
            stem, reason = name.removesuffix("Fast"), unmodelled.get(name)
            if cells[stem].get(version) != "yes":
                cells[stem][version] = {None: "yes", _IN_PYTHON: "Python"}.get(reason, "no")
            if reason not in (None, _IN_PYTHON):
                reasons[stem, _CAUSES.get(stem, reason)].append(version)
        modelled = [cls for name, cls in record["classes"].items() if name not in unmodelled]
        fast = sum(bool(cls["recipes"]) for cls in modelled)
        in_python = sum(reason == _IN_PYTHON for reason in unmodelled.values())
        totals.append(
            [
                version,
                f"{fast} of {fast + len(unmodelled) - in_python}",
                f"{len(modelled) - fast} of {len(modelled) - fast + in_python}",
            ]
        )
    rows = [[f"`{n}`", *(cells[n].get(v, "") for v in versions)] for n in sorted(cells)]
    reason_rows = [[f"`{name}`", ", ".join(reasons[name, r]), r] for name, r in sorted(reasons)]
    parts = (
        _INTRODUCTION.rstrip(),
        _format_table(
            ["Release", "Modelled classes backed by `tokenizers`", "Modelled Python classes"],
            totals,
        ),
        "## By class",
        '"Python" marks a class that is written in Python and not modelled. An empty cell means '
        "that the\nrelease has no such class, or keeps the name only as an alias of another class.",
        _format_table(["Class", *versions], rows),
        "## Why a class backed by `tokenizers` is not modelled",
        _format_table(["Class", "Releases", "Reason"], reason_rows),
    )
    return "\n\n".join(parts) + "\n"


def _format_table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
