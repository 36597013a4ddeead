"""The bundled adapters, as their adapter.toml files describe them."""

import difflib
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tokspec import resources
from tokspec.errors import TokspecError
from tokspec.formatting import quote_text
from tokspec.readers.reader_id import ReaderId

REFERENCE = "reference"
_RELEASE = re.compile(r"\d[\w.+-]*", re.ASCII)


class AdapterManifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An adapter.toml."""

    version: Literal[1]
    runtime: Literal["python", "node", "host"]  # host: tokspec's Python, and the user's library
    program: str
    package: str
    release: str
    homepage: str = ""
    release_ranges: tuple[str, ...] = ("",)  # version specifiers; the newest of each is recorded
    arguments: tuple[str, ...] = ()
    dependencies: bool = True
    requires: tuple[str, ...] = ()
    pins: dict[str, tuple[str, ...]] = {}
    binaries: dict[str, str] = {}  # by SYSTEM-MACHINE, in place of npm's optional dependencies
    reads_gguf: bool = False
    is_template_engine: bool = False  # it reads the chat-template layer, and no tokenizer
    aborts_on_invalid_input: bool = False  # the library rejects input with an assertion


@dataclass(frozen=True)
class BundledAdapter:
    """A bundled adapter at one release of its library."""

    name: str
    release: str
    manifest: AdapterManifest

    @property
    def program(self) -> Path:
        return (resources.ADAPTERS / self.name / self.manifest.program).resolve()

    @property
    def requirements(self) -> tuple[str, ...]:
        """The library, then its dependencies (pinned if the manifest lists this release)."""
        separator = "==" if self.manifest.runtime == "python" else "@"
        dependencies = self.manifest.pins.get(self.release, self.manifest.requires)
        binary = self.manifest.binaries.get(f"{platform.system()}-{platform.machine()}".lower())
        packages = filter(None, (self.manifest.package, binary))
        return (*(f"{package}{separator}{self.release}" for package in packages), *dependencies)


def list_adapter_names() -> list[str]:
    manifests = resources.ADAPTERS.glob("*/adapter.toml")
    return sorted([REFERENCE, *(path.parent.name for path in manifests)])


def list_graded_adapter_names() -> list[str]:
    """Return the adapters that the vectors grade. Most vectors cannot be expressed in GGUF."""
    return [
        n
        for n in list_adapter_names()
        if n == REFERENCE or not find_bundled_adapter(n).manifest.reads_gguf
    ]


def list_tokenizer_adapter_names(*, includes_gguf: bool) -> list[str]:
    """Return the adapters that encode text. With `includes_gguf`, also those that read GGUF."""
    names = list_adapter_names() if includes_gguf else list_graded_adapter_names()
    return sorted(set(names) - set(list_template_engine_names()))


def list_template_engine_names() -> list[str]:
    """Return the adapters that read the chat-template layer and no tokenizer."""
    names = (name for name in list_adapter_names() if name != REFERENCE)
    return [name for name in names if find_bundled_adapter(name).manifest.is_template_engine]


def find_bundled_adapter(impl: str) -> BundledAdapter:
    """Return the adapter for `impl`, which is `NAME` or `NAME@VERSION`."""
    reader = ReaderId.parse(impl)
    name, release, has_version = reader.library, reader.version, impl != reader.library
    names = list_adapter_names()
    if name == REFERENCE:
        raise TokspecError("reference is built in: it has no environment and takes no version")
    if name not in names:
        guess = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, names, 1))
        raise TokspecError(
            f"no adapter is named {quote_text(name)}.{guess}\nThe adapters are {', '.join(names)}; "
            "--command runs any other."
        )
    path = resources.ADAPTERS / name / "adapter.toml"
    manifest = msgspec.toml.decode(path.read_bytes(), type=AdapterManifest)
    if has_version and manifest.runtime == "host":
        raise TokspecError(f"{name} runs the build that you have installed: omit @{release}")
    if has_version and not _RELEASE.fullmatch(release):
        raise TokspecError(f"{quote_text(release)} is not an exact version, such as 0.23.3")
    return BundledAdapter(name, release or manifest.release, manifest)


def format_impl_argument(name: str, version: str) -> str:
    """Return the IMPL argument of `tokspec certify` for release `version` of the adapter `name`."""
    takes_version = name != REFERENCE and find_bundled_adapter(name).manifest.runtime != "host"
    return str(ReaderId(name, version)) if takes_version else name
