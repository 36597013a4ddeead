"""Select recorded releases by trait, for rules that inspect a file and no load outcome."""

from collections.abc import Collection
from itertools import groupby
from typing import TYPE_CHECKING

from tokspec.readers.registry import RECORDED, RECORDED_TRANSFORMERS

if TYPE_CHECKING:
    from tokspec.readers.transformers.traits import Traits

# Older than any recorded release.
WITHOUT_DECLARED_TOKENS = "transformers before 4.34"


def format_releases(readers: Collection[str]) -> str:
    """Format `readers` like `transformers 4, 5.3.0`, where `4` means all its recorded releases."""
    parts = []
    for major, names in groupby(RECORDED_TRANSFORMERS, lambda name: RECORDED[name].major):
        recorded = list(names)
        chosen = [RECORDED[name].id.version for name in recorded if name in readers]
        parts += [major] if len(chosen) == len(recorded) else chosen
    return f"transformers {', '.join(parts)}"


def list_bpe_cleanup_readers() -> list[str]:
    """Return the releases that apply `clean_up_tokenization_spaces` to a BPE model too."""
    return [name for name in RECORDED_TRANSFORMERS if not _get_traits(name).clean_up_skips_bpe]


def list_python_vocab_readers() -> list[str]:
    """Return the releases that parse vocab.json and merges.txt in Python."""
    return [name for name in RECORDED_TRANSFORMERS if _get_traits(name).converts_python_tokenizer]


def list_native_vocab_readers() -> list[str]:
    """Return the releases that pass vocab.json and merges.txt to tokenizers, which is stricter."""
    return [name for name in RECORDED_TRANSFORMERS if name not in list_python_vocab_readers()]


def _get_traits(reader: str) -> "Traits":
    # Imported here, since a single tokenizer.json needs no transformers data.
    from tokspec.readers.transformers.releases import load_release

    return load_release(reader).traits
