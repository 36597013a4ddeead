"""Shared code of the certificate checks, and the bugs that they inject."""
