"""Targets, hub access and documents: reading, JSON parsing, source positions and edits."""
