"""Workflows that combine validation, certification and comparison. Each returns a result."""
