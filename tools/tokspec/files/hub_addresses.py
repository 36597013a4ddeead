"""Parse hub model addresses: `hf://` labels and browser URLs."""

import os
import re
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

import msgspec

from tokspec.errors import TokspecError

HUB_PREFIX = "hf://"
_SITE = re.compile(r"(?i)(?P<scheme>https?://)?(?:www\.)?(?:huggingface|hf)\.co/")
_REPOSITORY = r"(?P<repository>[^/@]+(?:/[^/@]+)??)"
_REVISION = r"(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+)"
_HF_ADDRESS = re.compile(rf"(?P<repository>[^/@]+(?:/[^/@]+)?)(?:@{_REVISION})?(?:/(?P<path>.*))?")
_PAGE_URL = re.compile(
    rf"{_REPOSITORY}(?:/(?:tree|blob|resolve|raw|commit)/{_REVISION}(?:/(?P<path>.*))?)?/?"
)


class HubAddress(msgspec.Struct, frozen=True):
    repository: str
    revision: str | None
    path: PurePosixPath  # of a subdirectory or a file

    def __str__(self) -> str:
        revision = f"@{quote(self.revision, safe='')}" if self.revision else ""
        return "/".join([f"{HUB_PREFIX}{self.repository}{revision}", *self.path.parts])


def is_on_hub(label: str) -> bool:
    """Return whether `label` is an `hf://` address or a hub URL, and not a local path."""
    site = _SITE.match(label)
    return label.startswith(HUB_PREFIX) or bool(
        site and (site["scheme"] or not os.path.lexists(label))
    )


def parse_address(label: str) -> HubAddress:
    """Parse an `hf://` address or a hub URL into its repository, revision and path."""
    site = _SITE.match(label)
    text = re.split("[?#]", label[site.end() :])[0] if site else label.removeprefix(HUB_PREFIX)
    if text.startswith(("datasets/", "spaces/")):
        raise TokspecError(f"{label} is not a model. Download its files, and pass their directory")
    match = (_PAGE_URL if site else _HF_ADDRESS).fullmatch(text.removeprefix("models/"))
    raw_path = (match and match["path"]) or ""
    path = PurePosixPath(unquote(raw_path) if site else raw_path)
    if not match or ".." in path.parts or path.root:
        raise TokspecError(f"{label} is not of the form hf://org/name[@revision][/subfolder]")
    return HubAddress(match["repository"], match["revision"] and unquote(match["revision"]), path)
