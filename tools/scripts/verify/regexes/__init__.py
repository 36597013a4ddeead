"""Support for compare_regexes.py: random regexes, and Oniguruma as their oracle."""
