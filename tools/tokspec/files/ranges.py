"""Read byte ranges of a file that is too large to read entirely. See `opening.open_ranged_file`."""

import stat
from pathlib import Path
from typing import Protocol

from tokspec.errors import TokspecError
from tokspec.files.documents import translate_os_errors


class RangedFile(Protocol):
    """A random-access file. Every method raises `TokspecError` if it is inaccessible."""

    name: str
    size: int
    path: Path | None  # the local path, if the entire file is local
    revision: str | None  # on the hub

    def read(self, start: int, length: int) -> bytes:
        """Return `length` bytes from `start`, or fewer at the end of the file."""

    def open_sibling(self, name: str) -> "RangedFile | None":
        """Open the file `name` in the same directory and revision, or return None."""


class LocalFile:
    def __init__(self, path: Path, revision: str | None = None) -> None:
        with translate_os_errors(path):
            status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TokspecError(f"{path} is not a regular file")
        self._path = path
        self.path: Path | None = path
        self.name, self.size, self.revision = path.name, status.st_size, revision

    def read(self, start: int, length: int) -> bytes:
        with translate_os_errors(self._path), self._path.open("rb") as file:
            file.seek(start)
            return file.read(length)

    def open_sibling(self, name: str) -> "LocalFile | None":
        path = self._path.with_name(name)
        return LocalFile(path, self.revision) if path.exists() else None
