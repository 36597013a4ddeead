"""A file on the hub, read by range requests and never stored."""

from http import HTTPStatus
from pathlib import Path

from msgspec.structs import replace

from tokspec.errors import IncompleteCheckError
from tokspec.files.hub_addresses import HubAddress
from tokspec.files.hub_cache import list_cached_snapshots
from tokspec.files.hub_requests import (
    HubFileNotFoundError,
    HubUnreachableError,
    call_with_retries,
    iter_body,
    open_response,
)
from tokspec.files.ranges import LocalFile, RangedFile

_UNCOMPRESSED = {"Accept-Encoding": "identity"}


class HubFile:
    path: Path | None = None

    def __init__(self, address: HubAddress) -> None:
        """Request the size and commit of the file at `address`, without its content."""
        commit, self.size = call_with_retries(address, lambda: _request_metadata(address))
        # Pin the commit, so that a push between two reads cannot mix two files.
        self._address = replace(address, revision=commit or address.revision)
        self.name = address.path.name
        self.revision = self._address.revision

    def read(self, start: int, length: int) -> bytes:
        end = min(start + length, self.size)
        if end <= start:
            return b""
        return call_with_retries(self._address, lambda: self._request_range(start, end))

    def open_sibling(self, name: str) -> "HubFile | None":
        """Open the file `name` in the same directory and commit, or return None."""
        try:
            return HubFile(replace(self._address, path=self._address.path.with_name(name)))
        except HubFileNotFoundError:
            return None

    def _request_range(self, start: int, end: int) -> bytes:
        headers = {"Range": f"bytes={start}-{end - 1}", **_UNCOMPRESSED}
        data = bytearray()
        with open_response("GET", self._address, headers) as response:
            # A mirror that ignores the range sends the file from its start.
            first = 0 if response.status_code == HTTPStatus.PARTIAL_CONTENT else start
            last = first + end - start
            for chunk in iter_body(response):
                data += chunk
                if len(data) >= last:
                    return bytes(data[first:last])
        raise ConnectionError(f"received {len(data):,} of {last:,} bytes")


def open_hub_file(address: HubAddress) -> RangedFile:
    """Open the file at `address` or, if the hub is unreachable, its cached copy."""
    try:
        return HubFile(address)
    except HubUnreachableError:
        for root in list_cached_snapshots(address.repository, address.revision):
            if (root / address.path).is_file():
                return LocalFile(root / address.path, root.name)
        raise


def _request_metadata(address: HubAddress) -> tuple[str | None, int]:
    """Return the commit and size of `address`.

    The redirect for a large file has both, so it is not followed.
    """
    for follow_redirects in (False, True):
        with open_response(
            "HEAD", address, _UNCOMPRESSED, follow_redirects=follow_redirects
        ) as last:
            headers = {
                name.lower(): value
                for response in (*last.history, last)
                for name, value in response.headers.items()
            }
        is_file = last.status_code == HTTPStatus.OK
        if size := headers.get("x-linked-size") or (is_file and last.headers.get("Content-Length")):
            return headers.get("x-repo-commit"), int(size)
    raise IncompleteCheckError(f"the hub returned no size for {address}")
