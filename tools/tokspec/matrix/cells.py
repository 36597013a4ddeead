"""The rows, columns and cells that the page and the Markdown show."""

from typing import Literal

import msgspec

from tokspec.certification.report import FeatureStatus
from tokspec.engines.catalog import REFERENCE, find_bundled_adapter, list_adapter_names
from tokspec.formatting import escape_text
from tokspec.readers.reader_id import ReaderId

NoResultMark = Literal["not-read", "not-offered", "not-run"]
ModelMark = Literal["same", "close", "wrong", "refuses"]  # from best to worst
CellMark = (
    FeatureStatus
    | NoResultMark
    | ModelMark
    | Literal["certified", "uncertified", "follows", "departs"]
)
LabeledValue = tuple[str, str]
_RUNTIMES = {"python": "Python", "node": "JavaScript"}


class DisplayStruct(msgspec.Struct, frozen=True, omit_defaults=True):
    """Base class of display data. Every string in it is already escaped."""


class FailureView(DisplayStruct, frozen=True):
    """A failed case. `group` and `requirements` are keys into the page's shared tables."""

    case: str
    outcome: str
    facts: list[LabeledValue]
    rerun: str = ""
    group: str = ""
    requirements: list[str] = []


class OtherFailure(DisplayStruct, frozen=True):
    """A failed case of which a compacted report keeps only the outcome."""

    case: str
    outcome: str
    is_published: bool = False  # the installed suite has its input and expected output


class CellLink(DisplayStruct, frozen=True):
    """A link to another cell of the same implementation."""

    view: str
    row: str
    note: str = ""


class MatrixCell(DisplayStruct, frozen=True):
    mark: CellMark
    note: str = ""
    remarks: list[str] = []  # what lowers `mark`, if `note` does not show it
    verdict: str = ""
    facts: list[LabeledValue] = []
    method: str = ""
    failures: list[FailureView] = []
    other_failures: list[OtherFailure] = []
    command_prefix: str = ""  # with `--case`, runs one of `other_failures`
    links: list[CellLink] = []
    command: str = ""  # runs every case of the cell
    fails_elsewhere: bool = False  # in an aspect other than the one that `mark` describes
    lacks_switch: bool = False  # the library does not support a boolean option
    result: str = ""  # a digest of the outcome of each case, to compare the cells of a row


class MatrixRow(DisplayStruct, frozen=True):
    name: str
    section: str
    cells: list[MatrixCell]
    about: str = ""
    keywords: list[str] = []  # other names that a search finds
    profiles: list[str] = []
    view: str = ""  # of a summary row, such as a profile's: the view that it heads


class MatrixColumn(DisplayStruct, frozen=True):
    """`label` is unique among the columns. `release` is NAME@VERSION, which two runs may share."""

    name: str
    version: str
    label: str
    release: str
    package: str
    homepage: str = ""
    runtime: str = ""
    section: str = ""


def build_column(name: str, version: str, label: str) -> MatrixColumn:
    """Return the column for a release. A bundled adapter's library is shown by its package name."""
    package, homepage, runtime = name, "", ""
    if name == REFERENCE:
        package = "tokspec's reference"
    elif name in list_adapter_names():
        manifest = find_bundled_adapter(name).manifest
        package = " ".join([manifest.package, *(f"({a.lstrip('-')})" for a in manifest.arguments)])
        homepage, runtime = manifest.homepage, _RUNTIMES.get(manifest.runtime, "")
    return MatrixColumn(
        name=escape_text(name),
        version=escape_text(label.removeprefix(f"{name}@")),
        label=escape_text(label),
        release=escape_text(str(ReaderId(name, version))),
        package=escape_text(package),
        homepage=homepage,
        runtime=runtime,
    )
