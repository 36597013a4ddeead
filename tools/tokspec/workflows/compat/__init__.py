"""Assess which implementations handle a tokenizer."""
