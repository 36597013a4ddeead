"""The identifier of a library release, written LIBRARY@VERSION in options and results."""

from typing import Protocol, Self

import msgspec


class _Hello(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...


class ReaderId(msgspec.Struct, frozen=True):
    """`str(reader_id)` is the form that results and recorded data use as a key."""

    library: str
    version: str = ""  # empty if only the library was named

    @classmethod
    def parse(cls, name: str) -> Self:
        """Parse LIBRARY or LIBRARY@VERSION. A leading `@` is an npm scope, not the separator."""
        rest, _, version = name[1:].partition("@")
        return cls(name[:1] + rest, version)

    @classmethod
    def from_hello(cls, hello: _Hello) -> Self:
        """Return the release that an adapter reports in its handshake `hello`."""
        return cls(hello.name, hello.version)

    def __str__(self) -> str:
        return f"{self.library}@{self.version}" if self.version else self.library
