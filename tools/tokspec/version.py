"""The version of tokspec. It imports nothing, so that any module can import it."""

__version__ = "0.2.0"
