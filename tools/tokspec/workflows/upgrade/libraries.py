"""The real libraries on both sides of an upgrade."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from tokspec.concurrency import map_in_threads
from tokspec.engines.protocol import Failure
from tokspec.engines.session import AdapterEngine, InMemoryDirectory, LoadOptions
from tokspec.engines.session_pool import SessionPool
from tokspec.errors import TokspecError
from tokspec.files.targets import Target
from tokspec.formatting import quote_text
from tokspec.readers.families import SOURCE_FAMILIES, find_family
from tokspec.readers.reader_id import ReaderId
from tokspec.validation.run.readers import RealReader, start_readers


@dataclass(frozen=True)
class Library:
    name: str  # as shown in the output
    reader: RealReader
    options: LoadOptions | None = field(default=None, hash=False)


@dataclass(frozen=True)
class Libraries:
    """The named releases, and the pool that runs them. It serves one thread."""

    old: Library
    new: list[Library]
    pool: SessionPool

    def with_options(self, options: LoadOptions | None) -> "Libraries":
        """Return a copy in which every named release loads with `options`."""
        old, *new = (replace(library, options=options) for library in (self.old, *self.new))
        return Libraries(old, new, self.pool)

    def load_baseline(
        self, library: Library, target: Target | InMemoryDirectory
    ) -> AdapterEngine | Failure:
        """Load the original files, in a process that keeps them while others are compared."""
        # With other options, the old release is a second baseline beside its first.
        is_second = library.reader == self.old.reader and library != self.old
        index = 2 if is_second else self._get_index(library)
        session = library.reader.get_session(self.pool, index=index)
        return session.load_target(target, options=library.options)

    def load_compared(
        self, library: Library, target: Target | InMemoryDirectory
    ) -> AdapterEngine | Failure:
        """Load files to compare with a baseline, in the library's other process."""
        session = library.reader.get_session(self.pool, index=1 - self._get_index(library))
        return session.load_target(target, options=library.options)

    def _get_index(self, library: Library) -> int:
        """Return the index of the baseline's process. Process 0 of a named release is running."""
        return int(library.reader != self.old.reader)


@contextlib.contextmanager
def start_libraries(old: str, new: Iterable[str]) -> Iterator[Libraries]:
    """Start `old` and `new`, each NAME@VERSION, a transformers version or a Python executable."""
    with SessionPool() as pool:
        new_specifiers = list(dict.fromkeys(new))
        specifiers = list(dict.fromkeys([old, *new_specifiers]))
        libraries = map_in_threads(lambda specifier: _start_library(specifier, pool), specifiers)
        started = dict(zip(specifiers, libraries, strict=True))
        old_library = started[old]
        new_libraries: dict[str, Library] = {}
        for specifier in new_specifiers:
            library = started[specifier]
            if library.reader.family is not old_library.reader.family:
                raise TokspecError(
                    f"{old_library.name} and {library.name} read different files. "
                    "To compare a directory with its tokenizer.json, use `tokspec validate --run`"
                )
            if library.reader.python and library.name in (old_library.name, *new_libraries):
                library = replace(library, name=f"{library.name} ({specifier})")
            new_libraries[library.name] = library
        if not new_libraries:
            raise TokspecError("no release to upgrade to: specify at least one")
        yield Libraries(old_library, list(new_libraries.values()), pool)


def _start_library(specifier: str, pool: SessionPool) -> Library:
    """Start the release that `specifier` names: NAME@VERSION, a version or a Python executable."""
    is_version = re.fullmatch(r"\d+\.\d\w*(\.\w+)*", specifier)
    reader_id = ReaderId("transformers", specifier) if is_version else ReaderId.parse(specifier)
    if find_family(reader_id) in SOURCE_FAMILIES:
        (reader,) = start_readers([str(reader_id)], None, pool)
    elif python := shutil.which(specifier):
        # Not resolved: the link is what makes it a virtual environment's interpreter.
        (reader,) = start_readers(["transformers"], os.path.abspath(python), pool)  # noqa: PTH100
    else:
        raise TokspecError(
            f"{quote_text(specifier, None)} is neither a release, such as transformers@4.57.6, "
            "nor a Python executable, such as .venv/bin/python"
        )
    return Library(reader.name, reader)
