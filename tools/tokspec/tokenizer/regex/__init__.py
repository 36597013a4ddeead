"""A platform-independent parser and matcher for the regex subset of SPEC.md.

`syntax` parses a regex into a `tree`. `translation` runs it on Python's `re` if its cost has a
known bound, and `backtracking` runs every other case, counting the steps.
"""
