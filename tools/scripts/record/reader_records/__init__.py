"""Record a transformers release: its data, and a check of that data."""
