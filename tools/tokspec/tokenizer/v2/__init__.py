"""Parse a file of either version as tokenizers 1.0.0 does.

It converts every file to 2.0 first, so it accepts any mixture of the two versions. It is strict
about types and the pipeline structure, and lenient about optional values.
"""
