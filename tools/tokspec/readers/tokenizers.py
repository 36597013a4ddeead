"""The verdict of each tokenizers release on each file form, recorded by record_releases.py."""

from collections.abc import Collection, Mapping
from functools import cache

import msgspec

from tokspec.readers.registry import RECORDED, TOKENIZERS, TOKENIZERS_DATA


class Releases(msgspec.Struct, frozen=True):
    version: int
    # For each form, the releases that do not simply work, and their verdicts.
    forms: dict[str, dict[str, str]]


@cache
def _load_releases() -> Releases:
    return msgspec.json.decode(TOKENIZERS_DATA.read_bytes(), type=Releases)


def get_form_verdicts(form: str) -> Mapping[str, str]:
    """Return the verdict of each tokenizers release that mishandles the JSON variant `form`."""
    return _load_releases().forms[form]


def list_version_2_readers() -> tuple[str, ...]:
    """Return the releases that load format version 2.0. They convert a 1.0 file to it."""
    return tuple(
        reader for reader in TOKENIZERS if reader not in get_form_verdicts("version-2-file")
    )


def find_next_release(readers: Collection[str]) -> str | None:
    """Return the version of the first modelled release that is newer than all `readers`."""
    newest = max(map(TOKENIZERS.index, readers))
    return next((RECORDED[reader].id.version for reader in TOKENIZERS[newest + 1 :]), None)
