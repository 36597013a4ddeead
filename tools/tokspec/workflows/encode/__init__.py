"""Run the reference on one text."""
