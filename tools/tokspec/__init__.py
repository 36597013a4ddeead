"""Validate Hugging Face tokenizer files and certify the libraries that read them.

The public API is what this module, `tokspec.strategies` and `tokspec.testing` export.
Every other module is private.
"""

import importlib

from tokspec.version import __version__ as __version__

# Not imported from `typing`: under `python -m`, the working directory is still on sys.path here.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from tokspec.errors import CheckFailed, TokspecError
    from tokspec.validation.api import validate, validate_many
    from tokspec.validation.results import Finding, Result
    from tokspec.workflows.diff.api import diff
    from tokspec.workflows.diff.results import Comparison
    from tokspec.workflows.upgrade.api import upgrade
    from tokspec.workflows.upgrade.results import UpgradeResult

__all__ = [
    "CheckFailed",
    "Comparison",
    "Finding",
    "Result",
    "TokspecError",
    "UpgradeResult",
    "diff",
    "upgrade",
    "validate",
    "validate_many",
]

# Imported on first use, so that each command starts with only the modules that it needs.
_EXPORT_MODULES = {
    "CheckFailed": "tokspec.errors",
    "Comparison": "tokspec.workflows.diff.results",
    "Finding": "tokspec.validation.results",
    "Result": "tokspec.validation.results",
    "TokspecError": "tokspec.errors",
    "UpgradeResult": "tokspec.workflows.upgrade.results",
    "diff": "tokspec.workflows.diff.api",
    "upgrade": "tokspec.workflows.upgrade.api",
    "validate": "tokspec.validation.api",
    "validate_many": "tokspec.validation.api",
}


def __getattr__(name: str) -> object:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_EXPORT_MODULES[name]), name)
