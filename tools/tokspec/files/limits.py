"""Size limits for untrusted files. docs/limits.md states these figures."""

MAX_FILE_BYTES = 256 * 1024 * 1024
# Parsed, a value takes up to 100 bytes. A vocabulary of 2.5 million pieces has 7.5 million.
MAX_JSON_VALUES = 12_000_000
MAX_LINES = 3_000_000
# In a GGUF header, whose bytes have the limit of a file.
MAX_GGUF_STRINGS = 3_000_000
MAX_GGUF_ENTRIES = 100_000  # keys, and tensors
# The JSON parser of tokenizers stops at the same depth.
MAX_NESTING = 127
# Limits on single values in a config.
MAX_GENERATED_TOKENS = 100_000
MAX_PADDING = 1_000_000
