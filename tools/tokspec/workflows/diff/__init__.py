"""Explain how two tokenizers differ."""
