"""Paths of the spec, schemas, vectors and adapters, in the wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "_data"
ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parents[1]

SPEC = ROOT / "SPEC.md"
SCHEMAS = ROOT / "schemas"
GOLDEN = ROOT / "vectors" / "golden"
CONFORMANCE = ROOT / "conformance"
ADAPTERS = CONFORMANCE / "adapters"
SUITE_HISTORY = CONFORMANCE / "suite-history.json"
RESULTS = CONFORMANCE / "results"
COMPAT = CONFORMANCE / "compat"  # additional data for `compat`
MODEL_RESULTS = CONFORMANCE / "model-results.json"
LICENSE = ROOT / "LICENSE"
VECTOR_FORMAT_PAGE = ROOT / "docs" / "vectors.md"
SCHEMA_INSTANCES = ROOT / "vectors" / "schemas"
EXPORT_FILES = CONFORMANCE / "export"  # the README and the runner of `export suite`
