"""The library releases that tokspec has records of. Results name each as LIBRARY@RELEASE."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from tokspec.readers.reader_id import ReaderId

ALL_READERS_KEYWORD = "all"
TOKENIZERS_DATA = Path(__file__).with_name("tokenizers.json")
_TRANSFORMERS_INDEX = Path(__file__).with_name("transformers") / "data" / "releases.json"


class Reader(msgspec.Struct, frozen=True):
    """One release of a library, and the release of tokenizers that it runs on, if any."""

    id: ReaderId
    backend: ReaderId | None = None

    @property
    def major(self) -> str:
        """The major version, for messages only. Behaviour is selected by trait, not by version."""
        return self.id.version.partition(".")[0]


class _Index(msgspec.Struct, frozen=True):
    backends: dict[str, str]


class _TokenizersIndex(msgspec.Struct, frozen=True):
    readers: tuple[str, ...]
    default_readers: tuple[str, ...]


_TOKENIZERS_INDEX = msgspec.json.decode(TOKENIZERS_DATA.read_bytes(), type=_TokenizersIndex)


def get_release_sort_key(name: str) -> tuple[str, list[int]]:
    """Return a key that sorts `name` by library, then oldest first."""
    reader = ReaderId.parse(name)
    # llama.cpp numbered its builds before it had versions.
    return reader.library, [-1] * reader.version.startswith("b") + [
        int(number) for number in re.findall(r"\d+", reader.version)
    ]


def _iter_recorded_readers() -> Iterable[Reader]:
    for name in _TOKENIZERS_INDEX.readers:
        yield Reader(ReaderId.parse(name))
    index = msgspec.json.decode(_TRANSFORMERS_INDEX.read_bytes(), type=_Index)
    for release, backend in index.backends.items():
        yield Reader(ReaderId("transformers", release), ReaderId("tokenizers", backend))


RECORDED = {
    str(r.id): r
    for r in sorted(_iter_recorded_readers(), key=lambda r: get_release_sort_key(str(r.id)))
}
TOKENIZERS = tuple(name for name in RECORDED if RECORDED[name].id.library == "tokenizers")
RECORDED_TRANSFORMERS = tuple(name for name in RECORDED if name not in TOKENIZERS)

TOKENIZERS_ORACLE = "tokenizers@0.23.3"
TOKENIZERS_V2_ORACLE = "tokenizers@1.0.0"
TRANSFORMERS_4 = "transformers@4.57.6"
TRANSFORMERS_5 = "transformers@5.27.1"
# The oracles of the `folder` layer.
TRANSFORMERS = (TRANSFORMERS_4, TRANSFORMERS_5)

# The default readers. Adding one would change users' CI results.
DEFAULT_TOKENIZERS = _TOKENIZERS_INDEX.default_readers
READERS = DEFAULT_TOKENIZERS + TRANSFORMERS
BACKEND = {name: str(reader.backend) for name, reader in RECORDED.items() if reader.backend}
# The only readers that GGUF files are validated for. The newer is the oracle.
LLAMA_CPP = ("llama.cpp@b9222", "llama.cpp@0.5.0")
# A finding that affects none of these is only a note.
CURRENT = frozenset(
    {TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE, *TRANSFORMERS, *(BACKEND[n] for n in TRANSFORMERS)}
).union(LLAMA_CPP)


def expand_reader_names(names: Iterable[str]) -> list[str]:
    """Return `names` with `all` replaced by every recorded release."""
    return [
        reader for name in names for reader in (RECORDED if name == ALL_READERS_KEYWORD else [name])
    ]
