"""Generate test inputs for a tokenizer, and find and shrink differences between two engines."""
