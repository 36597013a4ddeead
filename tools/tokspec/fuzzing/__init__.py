"""Generate configs, compare implementations on them, and shrink each difference."""
