"""The features that each template engine fails, according to its recorded certification report."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from tokspec import resources
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.readers.reader_id import ReaderId


class FeatureFailure(msgspec.Struct, frozen=True):
    """How an engine fails a feature. `case` is a vector that shows it."""

    case: str
    is_compile_error: bool = False
    expected: str | None = None
    actual: str | None = None  # None if the engine raises


class EngineResults(msgspec.Struct, frozen=True):
    adapter: str
    package: str
    version: str
    failures: dict[str, FeatureFailure]  # by feature
    tested_features: frozenset[str]

    @property
    def label(self) -> str:
        """PACKAGE@VERSION, as `compat` and `validate` name the engine."""
        return str(ReaderId(self.package, self.version))

    def has_name(self, name: str) -> bool:
        """Return whether `name` is the package or the adapter, with this version or with none."""
        return name.removesuffix(f"@{self.version}") in (self.package, self.adapter)


class _Implementation(msgspec.Struct):
    version: str


class _FailedCase(msgspec.Struct):
    case: str
    feature: str
    expected: Any
    actual: Any


class _Capability(msgspec.Struct):
    features: dict[str, Any]


class _Report(msgspec.Struct):
    """The part of a certification report that a prediction needs. `validate` imports no grader."""

    implementation: _Implementation
    capabilities: dict[str, _Capability]
    failures: list[_FailedCase]  # one for each nonconformant feature
    not_passing: dict[str, dict[str, dict[str, list[str]]]]  # aspect, group id, outcome: cases


@cache
def load_engine_results(adapter: str) -> list[EngineResults]:
    """Return the results of each recorded release of the template engine `adapter`."""
    paths = sorted(resources.RESULTS.glob(f"{adapter}@*.json"))
    return [_read_results(adapter, path) for path in paths]


def _read_results(adapter: str, path: Path) -> EngineResults:
    # json, unlike msgspec, reads the lone surrogates that a wrong output may contain.
    report = msgspec.convert(json.loads(path.read_bytes()), _Report)
    failures: dict[str, FeatureFailure] = {}
    for group_id, cases in report.not_passing.get("chat", {}).items():
        if names := cases.get("unsupported"):  # the outcome of a template that does not load
            failure = FeatureFailure(f"{group_id}/{names[0]}", is_compile_error=True)
            failures.setdefault(group_id.partition("/")[0], failure)
    for case in report.failures:
        failures[case.feature] = FeatureFailure(case.case, False, case.expected, case.actual)
    package = find_bundled_adapter(adapter).manifest.package
    tested = frozenset(report.capabilities["chat"].features)
    return EngineResults(adapter, package, report.implementation.version, failures, tested)
