"""Chat templates in engines other than Jinja: predicted from recorded results, or run."""
