"""Compare the verdicts of `validate` with the real readers."""
