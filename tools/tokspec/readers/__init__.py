"""Models of how each library release loads a target's files."""
