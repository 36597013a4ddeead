"""The results of `validate` in each format."""
