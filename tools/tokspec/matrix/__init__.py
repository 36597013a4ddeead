"""Show certification reports side by side."""
