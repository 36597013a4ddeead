"""Chat templates, rendered as transformers renders them but under limits."""
