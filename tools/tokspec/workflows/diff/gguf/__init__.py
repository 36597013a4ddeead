"""`diff` with a GGUF file on one side, or on both."""
