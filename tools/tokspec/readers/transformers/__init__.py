"""Models of how each transformers release loads a model directory."""

from tokspec.readers.transformers.load import predict_outcome, select_best_outcome
from tokspec.readers.transformers.load_errors import LoadIssue
from tokspec.readers.transformers.outcome import LoadFailure, LoadOutcome, LoadSuccess, LoadUnknown

__all__ = [
    "LoadFailure",
    "LoadIssue",
    "LoadOutcome",
    "LoadSuccess",
    "LoadUnknown",
    "predict_outcome",
    "select_best_outcome",
]
