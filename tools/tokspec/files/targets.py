"""The three types of target: one file, a model's directory, or a GGUF file."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from tokspec.files.cache import IdentityKey
from tokspec.files.documents import Document
from tokspec.files.families import FileFamily, is_loadable_file
from tokspec.files.gguf import Gguf
from tokspec.files.hub_addresses import is_on_hub, parse_address
from tokspec.files.ranges import LocalFile, RangedFile


class Target:
    """Base class of the targets: documents, keyed by the file names that readers look for."""

    def __init__(
        self, label: str, root: Path, documents: Mapping[str, Document], names: Iterable[str] = ()
    ) -> None:
        self.label = label  # as typed
        self.root = root  # the local directory that holds the files
        self.documents = dict(documents)
        self.names = frozenset(names).union(documents)  # every file name, read or not
        self.revision: str | None = None  # the hub commit that the files came from
        self.may_be_stale = False  # the hub was unreachable, so this is the cached copy
        self.hub_tags: tuple[str, ...] | None = None  # None unless it is read from the hub
        self.base: Target | None = None  # the base model, if it was read
        self.base_error: str | None = None  # why `--base auto` did not read it
        # The base model's files that apply to a LoRA adapter, which has none of these names.
        self.inherited: Mapping[str, Document] = {}

    @property
    def name(self) -> str:
        """The argument of `from_pretrained`: the repository id, or the path as typed."""
        return parse_address(self.label).repository if is_on_hub(self.label) else self.label

    @property
    def cache_key(self) -> Hashable:
        """Includes `label`, since a release may choose a class by the directory's name."""
        contents = [
            (name, document.name, document.cache_key) for name, document in self.documents.items()
        ]
        return (
            type(self).__name__,
            self.label,
            self.root,
            self.revision,
            self.hub_tags,
            self.names,
            tuple(contents),
            tuple((name, document.cache_key) for name, document in self.inherited.items()),
        )

    def get(self, name: str) -> Document | None:
        """Return the document for the standard file `name`, such as tokenizer.json, or None."""
        return self.documents.get(name)

    def find(self, name: str) -> Document | None:
        """Like `get`, but also match a single file by its actual name."""
        by_real_name = (document for document in self.documents.values() if document.name == name)
        return self.get(name) or next(by_real_name, None)

    def open_ranged_file(self, name: str) -> RangedFile:
        """Open the file `name`, which is too large to fetch, at the target's revision."""
        if self.revision is None or self.may_be_stale:
            return LocalFile(self.root / name)
        from tokspec.files.hub_ranges import HubFile

        address = parse_address(self.label)
        return HubFile(replace(address, revision=self.revision, path=address.path / name))

    def replace_documents(self, documents: Mapping[str, Document]) -> Self:
        """Return an in-memory copy with `documents`."""
        changed = copy.copy(self)
        changed.documents = dict(documents)
        return changed


class SingleFile(Target):
    """One tokenizer file, read without the other files of its directory."""

    def __init__(self, label: str, root: Path, name: str, document: Document) -> None:
        """Store `document` under `name`, the standard file name of its type."""
        super().__init__(label, root, {name: document})


class ModelDirectory(Target):
    """A local directory, or a directory of a hub repository."""

    def fetch_all_files(self) -> Path:
        """Return a local directory with every file that a real library may load, at `revision`."""
        paths = (self.root / name for name in self.names if is_loadable_file(name))
        if not is_on_hub(self.label) or all(path.exists() for path in paths):
            return self.root
        from tokspec.files.hub import fetch_snapshot  # its client takes 0.2 s to import

        return fetch_snapshot(
            replace(parse_address(self.label), revision=self.revision), is_loadable_file
        ).path


class GgufFile(Target):
    """A GGUF file. `gguf` holds its header, and its only document is empty."""

    def __init__(self, label: str, gguf: Gguf) -> None:
        file = gguf.file
        document = Document(file.name, b"", FileFamily.NOT_COVERED)
        super().__init__(label, (file.path or Path()).parent, {file.name: document})
        self.gguf = gguf
        self.revision = file.revision
        self.may_be_stale = is_on_hub(label) and file.path is not None

    @property
    def cache_key(self) -> Hashable:
        """The file is never read whole, so its content is no key."""
        return IdentityKey(self.gguf)
